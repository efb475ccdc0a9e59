//! Folding, validation and limits on whole texts, and the laws that the kernels obey.

mod fold;
mod ill_formed;
mod laws;
mod limits;
mod validate;

use mlir_analyzer_dialects::Registry;
use mlir_analyzer_ir::Body;

fn parse(text: &str) -> Body {
    let (body, errors) = mlir_analyzer_syntax::parse_module(text, Registry::bundled());
    assert_eq!(errors, [], "{text}");
    body
}
