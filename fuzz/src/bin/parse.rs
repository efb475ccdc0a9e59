//! Any text is lexed, parsed, verified and analysed, and its trees keep every byte.
#![no_main]

use mlir_analyzer_fuzz::{TINY, mutate, open};
use mlir_analyzer_ide::TextRange;
use mlir_analyzer_ide::TextSize;
use mlir_analyzer_driver::decode;
use mlir_analyzer_driver::diagnostics;
use mlir_analyzer_driver::shapes;
use mlir_analyzer_driver::summaries;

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
    let _ = (shapes(&document), summaries(&document));
    let whole = |segment| TextRange::up_to(TextSize::of(document.segment_text(segment)));
    let trees = document.segments().map(|it| document.tree(it, whole(it)).to_string().len());
    assert_eq!(trees.sum::<usize>(), text.len());
});
