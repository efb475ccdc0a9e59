//! Finding the op that makes a NaN or an infinity, as against those that pass one on.

use mlir_analyzer_ir::OpId;
use mlir_analyzer_semantics::Registry;

use super::summary::{Summary, tensors};
use super::trace::{Event, Frame};
use crate::compare::Number;
use crate::dispatch::Kernel;
use crate::kernels::coordinates;
use crate::tensor::Tensor;
use crate::value::Value;

#[derive(Clone, Debug)]
pub struct FirstNan {
    pub op: OpId,
    /// The first such element, and its index.
    pub element: Number,
    pub index: Vec<usize>,
    pub result: Summary,
    /// The range of each operand that is a tensor; for an element-wise op, also its element there.
    pub operands: Vec<Option<(Summary, Option<Number>)>>,
    pub frames: Vec<Frame>,
}

/// Each is worse than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    Finite,
    Infinite,
    Nan,
}

fn class(tensor: &Tensor, position: usize) -> Class {
    let parts = Number::at(tensor, position).parts();
    match (parts.iter().any(|it| it.is_nan()), parts.iter().any(|it| it.is_infinite())) {
        (true, _) => Class::Nan,
        (_, true) => Class::Infinite,
        _ => Class::Finite,
    }
}

pub(super) fn worst(tensor: &Tensor) -> Class {
    if tensor.stored().is_finite() {
        return Class::Finite;
    }
    (0..tensor.stored().len()).map(|at| class(tensor, at)).max().unwrap_or(Class::Finite)
}

impl FirstNan {
    /// An op makes an element that is worse than all that it is computed from. So a mask of
    /// infinities is let through, but not the NaN that two of them give.
    pub(super) fn made_in(event: &Event<'_>, registry: &Registry) -> Option<FirstNan> {
        let op = event.op.filter(|_| !event.is_passed_on)?;
        let mut results =
            event.values.iter().flat_map(tensors).filter(|it| !it.stored().is_finite()).peekable();
        results.peek()?;
        // A constant, or what is read from a variable, a list or memory, was there before.
        let is_plain =
            |it: &Value| matches!(it, Value::Tensor(_) | Value::Tuple(_) | Value::Nothing);
        let operands: Vec<_> = event.operands.iter().flat_map(tensors).collect();
        if operands.is_empty() || !event.operands.iter().all(is_plain) {
            return None;
        }
        let is_map =
            matches!(Kernel::of(registry, op.name()), Some(Kernel::Unary(_) | Kernel::Binary(_)));
        let overall = operands.iter().map(worst).max()?;
        results.find_map(|result| {
            let is_aligned =
                is_map && operands.iter().all(|it| it.is_splat() || it.shape() == result.shape());
            let given = |at| {
                if is_aligned {
                    operands.iter().map(|it| class(it, at)).max()
                } else {
                    Some(overall)
                }
            };
            let at = (0..result.stored().len()).find(|&at| Some(class(&result, at)) > given(at))?;
            let operand = |value: &Value| {
                let tensor = value.tensor().ok()?;
                Some((
                    Summary::of(tensor),
                    (is_aligned && tensor.len() > 1).then(|| Number::at(tensor, at)),
                ))
            };
            Some(FirstNan {
                op: op.id(),
                element: Number::at(&result, at),
                index: coordinates(result.shape(), at),
                result: Summary::of(&result),
                operands: event.operands.iter().map(operand).collect(),
                frames: event.frames(),
            })
        })
    }
}
