//! Folding, validation and limits on whole texts, and the laws that the kernels obey.

mod fold;
mod ill_formed;
mod limits;
mod validate;

use mlir_analyzer_ir::Body;

fn parse(text: &str) -> Body {
    let (body, errors) =
        mlir_analyzer_syntax::parse_module(text, &**mlir_analyzer::bundled().registry());
    assert_eq!(errors, [], "{text}");
    body
}
