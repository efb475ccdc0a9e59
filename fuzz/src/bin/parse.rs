//! Any text is lexed, parsed, verified and analysed, and its trees keep every byte.
#![no_main]

use mlir_analyzer_driver::{decode, diagnostics, shapes, summary};
use mlir_analyzer_fuzz::{TINY, mutate, open};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = decode(bytes.to_vec()) else { return };
    let document = open(&text, TINY);
    for found in diagnostics(&document) {
        for range in found.labels.iter().map(|label| label.0).chain([found.at]) {
            assert!(text.get(std::ops::Range::from(range)).is_some(), "{found:?} is off the text");
        }
    }
    shapes(&document);
    for function in document.functions() {
        summary(&document, function);
    }
    let tokens = document.tokens(document.range(), "").map(|token| token.syntax.to_string());
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    assert_eq!(squeezed(&tokens.collect::<String>()), squeezed(&text));
});
