//! A pass refuses valid input, or turns it into valid output. The pipeline is that of a
//! `// PASSES:` line, and then one pass at random.
#![no_main]

use mlir_analyzer::bundled;
use mlir_analyzer_driver::{Optimization, optimize};
use mlir_analyzer_fuzz::{choices, mutate, open, print};
use mlir_analyzer_syntax::Grain;

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let document = open(text, Grain::default());
    let named = text.lines().find_map(|line| line.strip_prefix("// PASSES:"));
    let any = choices(text).choice(bundled().passes()).map(|pass| pass.name);
    for pipeline in named.into_iter().chain(any) {
        let Ok(steps) = bundled().parse_pipeline(pipeline) else { continue };
        let printed =
            optimize(&document, Optimization { steps: &steps, ..Optimization::default() }).text;
        if let Err(error) = print(&open(&printed, Grain::default()), false) {
            panic!("{error}, after {pipeline}, in\n{printed}");
        }
    }
});
