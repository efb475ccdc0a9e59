//! Follows the axis of per-channel parameters through the ops that move it.

use mlir_analyzer_ir::{Attr, Op, Type};
use mlir_analyzer_rewrite::sizes::product;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;

use super::Settings;
use crate::names::tfl;
use crate::passes::quantization::casts::{DEQUANTIZE, QUANTIZE};

pub(super) fn follow(m: Match<'_>) -> Matched {
    let params = Uniform::of(m.operand(0)?.made_by(DEQUANTIZE)?.operand(0)?.ty()).or_unrelated()?;
    let axis = params.axis.or_unrelated()?;
    require!(m.result()?.used_by(QUANTIZE).is_err());
    let axis =
        after(m.op, axis).because("no axis of the result holds just the quantized channels")?;
    m.state::<Settings>()?.casts.pair_after(m, Uniform { axis: Some(axis), ..params }.to_type())
}

/// Where the result of an op that keeps scales has the channels that its input has along `axis`.
pub(super) fn after(op: Op<'_>, axis: i64) -> Option<i64> {
    let position = match op.name().as_str() {
        tfl::TRANSPOSE | tf::TRANSPOSE => {
            let permutation = op.operand(1)?.producer()?.attr("value").and_then(Attr::as_ints)?;
            permutation.iter().position(|from| from.rem_euclid(permutation.len() as i64) == axis)?
        }
        tfl::RESHAPE | tf::RESHAPE => {
            after_reshape(op.operand(0)?.ty(), op.result(0)?.ty(), usize::try_from(axis).ok()?)?
        }
        _ => return Some(axis),
    };
    Some(position as i64)
}

/// The axis of that size that has as many elements inside each of its slices.
fn after_reshape(from: Type, to: Type, axis: usize) -> Option<usize> {
    let slice = |ty: Type, axis: usize| ty.dim(axis).zip(product(ty.shape()?.get(axis + 1..)?));
    let wanted = slice(from, axis)?;
    (0..to.rank()?).find(|&axis| slice(to, axis) == Some(wanted))
}
