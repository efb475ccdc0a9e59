//! Rules on the written types alone, as a verifier needs them, and the wording of their errors.

use itertools::Itertools;
use mlir_analyzer_ir::{Anchor, Code, Diagnostic, Op};
use mlir_analyzer_schema::OpDef;
use mlir_analyzer_tensor::{Dim, Shape, ShapeError, Source};

use super::Rule;
use super::context::{Context, traced};
use super::fact::Fact;
use super::flow::Flow;

struct Written;

impl Flow for Written {}

/// The facts that `rule` gives the results when it knows only the operands' written types.
pub fn infer_written(rule: Rule, op: Op<'_>, def: &OpDef) -> Result<Vec<Fact>, ShapeError> {
    Context::run(rule, op, Some(def), &mut Written)
}

/// The written shape of an operand, whose sizes [`mismatch`] can trace.
pub fn operand_shape(op: Op<'_>, operand: usize) -> Shape {
    op.operand(operand).map_or(Shape::UNRANKED, |value| traced(&Shape::of(value.ty()), operand))
}

/// A verifier's error, with a label on each operand whose size is at fault.
pub fn mismatch(op: Op<'_>, error: &ShapeError) -> Diagnostic {
    let mut diagnostic = Diagnostic::new(Code::ShapeMismatch, op, &error.message);
    for &size in error.sizes.iter().unique() {
        if let Some(Source::Operand { operand, .. } | Source::OperandElement { operand, .. }) =
            size.source()
        {
            let at = Anchor::Operand(op.id(), operand as usize);
            diagnostic.labels.extend(explain(size).map(|text| (at, text)));
        }
    }
    diagnostic
}

/// The label for the place where a size comes from.
pub fn explain(size: Dim) -> Option<String> {
    Some(match size.source()? {
        Source::Operand { axis, .. } => format!("dimension {axis} is {size}"),
        Source::OperandElement { index, .. } => format!("element {index} is {size}"),
        Source::Size(axis) => {
            format!("{size} comes from dimension {} of %{}", axis.index, axis.value)
        }
        Source::Element(at) => format!("{size} comes from element {} of %{}", at.index, at.value),
    })
}
