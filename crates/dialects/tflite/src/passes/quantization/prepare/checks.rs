//! Mends or points out the casts that will cost precision.

use mlir_analyzer_ir::{Body, Op, OpId, Value};
use mlir_analyzer_rewrite::{Run, returns};

use crate::names::tfl;
use crate::passes::quantization::casts::{
    after_quantize, before_dequantize, is_dequantize, is_quantize,
};
use crate::passes::quantization::params::is_float_tensor;

/// An op whose result is both returned and quantized could not be quantized itself. No error builds
/// up after a return, so that may as well take the quantized value.
pub(super) fn return_through_casts(body: &mut Body, function: OpId) {
    let mut changes = Vec::new();
    for last in returns(body.op(function)) {
        for (index, value) in last.operands().enumerate() {
            let mut pairs = value.users().filter_map(dequantized_again);
            if let (Some(only), None) = (pairs.next(), pairs.next())
                && only.block() == last.block()
                && only.ty() == value.ty()
            {
                changes.push((last.id(), index, only.id()));
            }
        }
    }
    changes.into_iter().for_each(|(last, index, value)| body.set_operand(last, index, value));
}

fn dequantized_again(cast: Op<'_>) -> Option<Value<'_>> {
    let quantized = cast.result(0).filter(|_| is_quantize(cast))?;
    quantized.users().find(|&user| is_dequantize(user))?.result(0)
}

pub(super) fn warn_of_lost_precision(run: &mut Run<'_>, function: OpId) {
    let warnings: Vec<_> = run.body.op(function).walk().filter_map(warning).collect();
    warnings.into_iter().for_each(|(op, message)| run.warn(op, message));
}

fn warning(op: Op<'_>) -> Option<(OpId, &'static str)> {
    let result = op.result(0)?;
    if op.is(tfl::CONCATENATION) {
        let is_quantized = op.operands().any(|operand| before_dequantize(operand).is_some());
        let message = "Missing quantization parameter on the output: the range comes from the inputs, and may not hold them all";
        return (is_quantized && is_float_tensor(result.ty()) && after_quantize(result).is_none())
            .then_some((op.id(), message));
    }
    let earlier = before_dequantize(op.operand(0).filter(|_| is_quantize(op))?)?;
    let cast =
        earlier.producer().filter(|&cast| is_quantize(cast) && earlier.sole_user().is_some())?;
    let message = "this quantizer's output has another quantizer as its consumer, so values are rounded twice";
    (earlier.ty() != result.ty()).then_some((cast.id(), message))
}
