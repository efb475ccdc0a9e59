//! What is printed, in custom or in generic syntax, is read again without an error.
#![no_main]

use mlir_analyzer_fuzz::{mutate, open, print};
use mlir_analyzer_syntax::Grain;

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let document = open(text, Grain::default());
    for generic in [false, true] {
        let Ok(printed) = print(&document, generic) else { return };
        if let Err(error) = print(&open(&printed, Grain::default()), !generic) {
            panic!("{error}, in\n{printed}");
        }
    }
});
