//! Any definition file is read or refused. MLIR after a `// -----` line is then checked and printed
//! with it.
#![no_main]

use mlir_analyzer_driver::diagnostics;
use mlir_analyzer_fuzz::{mutate, print};
use mlir_analyzer_ide::{Document, Options};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (definitions, program) = text.split_once("// -----\n").unwrap_or((text, ""));
    let mut registry = mlir_analyzer::bundled().new_registry();
    if registry.add(definitions.to_owned()).is_ok() {
        let options = Options { parallel: false, ..Options::default() };
        let document = Document::new(program, registry.into(), options);
        let _ = (diagnostics(&document), print(&document, false));
    }
});
