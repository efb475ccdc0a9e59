//! Runs a pipeline on a fixture.

use std::fmt::Write;

use expect_test::Expect;
use mlir_analyzer_dialects::Registry;
use mlir_analyzer_syntax::{PrintOptions, parse_module, print_module};

use crate::parse_pipeline;

/// Compares what the passes report, and then the module that they leave.
pub(crate) fn check(pipeline: &str, text: &str, expected: Expect) {
    let registry = Registry::bundled();
    let (mut body, errors) = parse_module(text, registry);
    assert_eq!(errors, []);
    let mut shown = String::new();
    for step in parse_pipeline(pipeline).unwrap() {
        let before = body.clone();
        let outcome = step.run(&mut body, registry);
        assert!(outcome.changed || before == body, "a change went unreported");
        for diagnostic in outcome.diagnostics {
            writeln!(shown, "{:?}: {}", diagnostic.severity, diagnostic.message).unwrap();
        }
        for (_, reason) in outcome.misses {
            writeln!(shown, "miss: {reason}").unwrap();
        }
    }
    shown += &print_module(&body, registry, PrintOptions::default()).text;
    expected.assert_eq(&shown);
}
