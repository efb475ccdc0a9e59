//! The rules for quantized tensors.

use mlir_analyzer_ir::{Code, Type};
use mlir_analyzer_semantics::ensure;
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};

use crate::numbers;

/// The float type that a tensor's elements are or stand for.
pub(crate) fn expressed(ty: Type) -> Type {
    Uniform::of(ty).map_or(ty.element(), |it| it.expressed)
}

pub(crate) fn well_formed(cx: &Check<'_>, ty: Type) -> Verdict {
    let Some(quantized) = Uniform::of(ty) else { return Ok(()) };
    let (min, max) = (quantized.min, quantized.max);
    ensure!(
        cx,
        quantized.zero_points.iter().all(|point| (min..=max).contains(point)),
        Code::InvalidType,
        "the zero points of `{ty}` must be from {min} to {max}"
    );
    let kind = quantized.expressed.as_float().or_unchecked()?;
    let is_held = |&scale: &f64| {
        let rounded = kind.decode(kind.encode(scale));
        rounded.is_finite() && rounded > 0.0
    };
    ensure!(
        cx,
        quantized.scales.iter().all(is_held),
        Code::InvalidType,
        "the scales of `{ty}` must be positive and finite as `{}`",
        quantized.expressed
    );
    let Some((axis, rank)) = quantized.axis.zip(ty.rank()) else { return Ok(()) };
    let has_scales = |size| size == quantized.scales.len() as i64;
    ensure!(
        cx,
        (0..rank as i64).contains(&axis) && ty.dim(axis as usize).is_none_or(has_scales),
        Code::InvalidType,
        "`{ty}` must have an axis {axis}, and a scale for each index along it"
    );
    Ok(())
}

/// The quantization of the first operand and of the result.
fn from_and_to(cx: &Check<'_>) -> Verdict<(Uniform, Uniform)> {
    Uniform::of(cx.operand(0)?).zip(Uniform::of(cx.result(0)?)).or_unchecked()
}

fn same_scales(cx: &Check<'_>, from: &Uniform, to: &Uniform) -> Verdict {
    ensure!(
        cx,
        from.scales == to.scales && from.zero_points == to.zero_points,
        Code::TypeMismatch,
        "the op moves values, so the result must have the operand's scales and zero points"
    );
    Ok(())
}

pub(crate) fn verify_reshape(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    same_scales(cx, &from, &to)?;
    let before = |ty: Type, axis: Option<i64>| {
        let sizes = ty.static_shape()?.get(..usize::try_from(axis?).ok()?)?;
        sizes.iter().try_fold(1i64, |count, &size| count.checked_mul(size))
    };
    let counts = before(cx.operand(0)?, from.axis).zip(before(cx.result(0)?, to.axis));
    let (ours, theirs) = counts.or_unchecked()?;
    ensure!(
        cx,
        ours == theirs,
        Code::ShapeMismatch,
        "the sizes before the quantized axis make {ours} in the operand, but {theirs} in the result"
    );
    Ok(())
}

/// The entry of a list attribute at `index`.
fn entry(cx: &Check<'_>, name: &str, index: Option<i64>) -> Verdict<i64> {
    let index = index.and_then(|index| usize::try_from(index).ok()).or_unchecked()?;
    cx.ints(name)?.get(index).copied().or_unchecked()
}

pub(crate) fn verify_transpose(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    same_scales(cx, &from, &to)?;
    let source = entry(cx, "permutation", to.axis)?;
    ensure!(
        cx,
        from.axis == Some(source),
        Code::TypeMismatch,
        "the result's quantized axis is axis {source} of the operand, which is not its quantized one"
    );
    Ok(())
}

pub(crate) fn verify_broadcast(cx: &Check<'_>) -> Verdict {
    let (mut from, to) = from_and_to(cx)?;
    if from.axis.is_some() {
        let target = entry(cx, "broadcast_dimensions", from.axis)?;
        ensure!(
            cx,
            to.axis == Some(target),
            Code::TypeMismatch,
            "the operand's quantized axis becomes axis {target}, so the result must be quantized along that"
        );
        let (&[scale], &[point]) = (&from.scales[..], &from.zero_points[..]) else { return Ok(()) };
        (from.scales, from.zero_points) =
            (vec![scale; to.scales.len()], vec![point; to.scales.len()]);
    }
    same_scales(cx, &from, &to)
}

/// The rules that products and convolutions share. Gives the quantization of `rhs` and the result.
fn product(cx: &Check<'_>) -> Verdict<(Uniform, Option<Uniform>)> {
    let types = [cx.operand(0)?, cx.operand(1)?, cx.result(0)?];
    let [lhs, rhs, result] = types.map(Uniform::of);
    lhs.as_ref().or(rhs.as_ref()).or(result.as_ref()).or_unchecked()?;
    ensure!(
        cx,
        rhs.is_some() && lhs.is_some() == result.is_some(),
        Code::TypeMismatch,
        "either the right operand alone is quantized, or both operands and the result are"
    );
    let rhs = rhs.or_unchecked()?;
    ensure!(
        cx,
        types.into_iter().all(|ty| expressed(ty) == rhs.expressed),
        Code::TypeMismatch,
        "the operands and the result must all be, or stand for, `{}`",
        rhs.expressed
    );
    if let Some((lhs, result)) = lhs.zip(result.as_ref()) {
        ensure!(
            cx,
            lhs.storage.width() == rhs.storage.width(),
            Code::TypeMismatch,
            "the operands are stored as `{}` and `{}`, which differ in width",
            lhs.storage,
            rhs.storage
        );
        ensure!(
            cx,
            rhs.axis.is_some() || result.axis.is_none(),
            Code::TypeMismatch,
            "the result can be quantized per axis only if the right operand is"
        );
    }
    Ok((rhs, result))
}

pub(crate) fn verify_dot_general(cx: &Check<'_>) -> Verdict {
    let (rhs, _) = product(cx)?;
    ensure!(cx at cx.at_operand(1), rhs.zero_points.iter().all(|&point| point == 0), Code::OperandType,
        "the right operand's zero points must be 0");
    let dims = cx.attr("dot_dimension_numbers").and_then(numbers::dot_dims).or_unchecked()?;
    ensure!(cx at cx.at_operand(1), !dims.rhs_contracting.contains(&rhs.axis.or_unchecked()?), Code::OperandType,
        "the right operand cannot be quantized along a contracted axis");
    Ok(())
}

pub(crate) fn convolution(cx: &Check<'_>) -> Verdict {
    let (rhs, result) = product(cx)?;

    let [_, kernel, output] =
        cx.attr("dimension_numbers").and_then(numbers::conv_dims).or_unchecked()?;
    let axes = [
        ("kernel", rhs.axis, kernel.batch),
        ("result", result.and_then(|it| it.axis), output.feature),
    ];
    for (what, axis, features) in axes {
        ensure!(
            cx,
            axis.is_none_or(|axis| axis == features),
            Code::TypeMismatch,
            "the {what} can be quantized only along its output features, which are axis {features}"
        );
    }
    Ok(())
}
