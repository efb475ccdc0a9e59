//! The `quant` dialect.

use mlir_analyzer_interpreter::Runs;
use mlir_analyzer_ir::{Code, Type};
use mlir_analyzer_semantics::shape::rules;
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};

use super::rules::{from_and_to, has_type};
use crate::names::quant::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[DCAST, QCAST]).verify(cast).shape(rules::like::<0>).kernel(|call| call.tensor(0));
    rows.row(&[SCAST])
        .verify(cast)
        .shape(rules::like::<0>)
        .kernel(|call| call.value(0)?.tensor()?.bitcast(call.result_type()?.element()));
}

fn cast(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    ensure!(
        cx,
        from.is_tensor() == to.is_tensor() && from.shape() == to.shape(),
        Code::ShapeMismatch,
        "`{from}` and `{to}` must have the same shape"
    );
    let is_quantized = |ty: Type| ty.element().as_dialect().is_some();
    ensure!(
        cx,
        is_quantized(from) != is_quantized(to),
        Code::TypeMismatch,
        "just one of `{from}` and `{to}` must be quantized"
    );
    let (quantized, plain) = if is_quantized(from) { (from, to) } else { (to, from) };
    let uniform = Uniform::of(quantized).or_unchecked()?;
    let wanted = if cx.op.is(SCAST) {
        Type::int(uniform.storage.width().or_unchecked()?)
    } else {
        uniform.expressed
    };
    has_type(cx, "the element type", plain.element(), wanted)?;
    let axis = usize::try_from(uniform.axis.or_unchecked()?).ok().or_unchecked()?;
    let fits = quantized.is_tensor()
        && quantized.rank().is_none_or(|rank| axis < rank)
        && quantized.dim(axis).is_none_or(|size| size == uniform.scales.len() as i64);
    ensure!(
        cx,
        fits,
        Code::ShapeMismatch,
        "the type has {} scales along axis {axis}, which the shape does not fit",
        uniform.scales.len()
    );
    Ok(())
}
