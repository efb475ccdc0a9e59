//! The rules of the casts.

use mlir_analyzer_ir::{Code, Type};

use super::Uniform;
use crate::Hooks;
use crate::upstream::rules::{from_and_to, has_type};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("dcast qcast scast", cast);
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
    let wanted = if cx.op.is("quant.scast") {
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
