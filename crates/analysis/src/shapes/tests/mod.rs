//! Inference on whole texts: single rules, and then control flow, calls and conflicts.

mod flow;
mod rules;

use itertools::Itertools;
use mlir_analyzer_ir::Op;
use mlir_analyzer_semantics::shape::Fact;

use super::Inference;
use super::module::infer_module;

/// Calls `show` on each function of `text`, and joins the lines that it gives.
fn infer(text: &str, show: impl Fn(Op<'_>, &Inference) -> Vec<String>) -> String {
    let registry = &**mlir_analyzer::bundled().registry();
    let (body, errors) = mlir_analyzer_syntax::parse_module(text, registry);
    assert_eq!(errors, [], "{text}");
    let functions = infer_module(body.top(), registry).into_iter();
    functions.flat_map(|(function, inference)| show(function, &inference)).join("\n")
}

/// The refined type, and the identity of each dynamic size that has one.
fn describe(fact: &Fact) -> String {
    let shape = fact.shape();
    let symbols = shape.dims().unwrap_or_default().iter().filter_map(|dim| dim.symbol());
    format!("{}{}", fact.refined_type(), symbols.map(|symbol| format!("; {symbol}")).join(""))
}
