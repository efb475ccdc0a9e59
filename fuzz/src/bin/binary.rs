//! Any binary file is refused, or read as a text that can be checked and written again.
#![no_main]

use mlir_analyzer_driver::{Emit, Optimization, Settings, optimize};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let settings = Settings::new(mlir_analyzer::bundled());
    if let Some(contents) = settings.read(bytes.into()).ok().filter(|it| it.format.is_some()) {
        let document = settings.open_with(&contents.text, &contents.weights, Default::default());
        for emit in [Emit::Text, Emit::Bytecode, Emit::Tflite] {
            optimize(&document, Optimization { emit, ..Optimization::default() });
        }
    }
});
