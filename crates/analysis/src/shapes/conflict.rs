//! Contradictions between inferred sizes, and where each size came from.

use itertools::Itertools;
use mlir_analyzer_ir::{Code, Diagnostic, Name, Op, OpId, Value};
use mlir_analyzer_semantics::shape::{self, Fact};
use mlir_analyzer_tensor::{Axis, Dim, ShapeError, Source};

/// More labels than this explain nothing.
const MAX_LABELS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// With labels on the operands whose written types are at fault.
    pub diagnostic: Diagnostic,
    pub op: OpId,
    /// Further labels, each for the last definition of that value's name before the op.
    pub origins: Vec<(Name, String)>,
}

impl Conflict {
    pub(super) fn new(op: Op<'_>, error: &ShapeError) -> Conflict {
        let mut diagnostic = Diagnostic::new(Code::ShapeConflict, op, &error.message);
        diagnostic.labels = shape::mismatch(op, error).labels;
        diagnostic.labels.truncate(MAX_LABELS);
        let origin = |&size: &Dim| match size.source()? {
            Source::Size(axis) | Source::Element(axis) => Some((axis.value, shape::explain(size)?)),
            _ => None,
        };
        let origins = error.sizes.iter().filter_map(origin).unique().take(MAX_LABELS).collect();
        Conflict { diagnostic, op: op.id(), origins }
    }
}

/// Turns the sources that mean something only at `op` into names. A size with no source gets
/// one from the first op that passes it on.
pub(super) fn name_sources(fact: Fact, op: Op<'_>) -> Fact {
    let axis = |value: Value<'_>, index| {
        (!value.name().is_empty()).then(|| Axis { value: value.name().into(), index })
    };
    fact.map_dims(&|dim| match dim.source() {
        Some(Source::Operand { operand, axis: index }) => dim.with_source(
            op.operand(operand as usize).and_then(|it| axis(it, index)).map(Source::Size),
        ),
        Some(Source::OperandElement { operand, index }) => dim.with_source(
            op.operand(operand as usize).and_then(|it| axis(it, index)).map(Source::Element),
        ),
        _ => dim,
    })
}
