//! Arithmetic on the constants of a layer, channel by channel.

use mlir_analyzer_ir::{Dense, FloatKind, Type};
use mlir_analyzer_rewrite::sizes::product;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::require;

use super::reading::{Read, outer};
use crate::names::tfl;

const TOO_LARGE: &str = "the weights are too large to be computed anew";
pub(super) type Operation = fn(f64, f64) -> f64;

/// What one of the four arithmetic ops computes.
pub(super) fn operation(op: Match<'_>) -> Operation {
    match op.name() {
        tfl::ADD => |a, b| a + b,
        tfl::SUB => |a, b| a - b,
        tfl::MUL => |a, b| a * b,
        _ => |a, b| a / b,
    }
}

/// The stored elements: one for a splat.
pub(super) fn stored(dense: &Dense) -> Matched<Vec<f64>> {
    dense.splat_value().map(|one| vec![one]).or_else(|| dense.to_floats()).because(TOO_LARGE)
}

/// The numbers of a constant that varies along its last axis alone: one, or one for each channel.
pub(super) fn per_channel(constant: &Dense, channels: Option<i64>) -> Matched<Vec<f64>> {
    let shape = constant.ty().shape().or_unrelated()?;
    let length = shape.last().copied().unwrap_or(1);
    require!(
        outer(shape).iter().all(|&size| size == 1) && (length == 1 || Some(length) == channels),
        "the constant is neither a scalar nor a vector with an element for each channel"
    );
    stored(constant)
}

/// For each element in order, its index along `axis`.
fn channels_of(ty: Type, axis: usize) -> Matched<impl Iterator<Item = usize>> {
    let (&size, inner) = ty.shape().and_then(|it| it.get(axis..)?.split_first()).or_unrelated()?;
    let run = product(inner).filter(|&run| run > 0 && size > 0).or_unrelated()?;
    Ok((0..size as usize)
        .flat_map(move |channel| std::iter::repeat_n(channel, run as usize))
        .cycle())
}

/// `apply` of each weight and of the number for its index along `axis`, or of the only number.
pub(super) fn combine(
    weights: &Dense,
    axis: usize,
    numbers: &[f64],
    apply: Operation,
) -> Matched<Dense> {
    let ty = weights.ty();
    if let &[number] = numbers {
        return in_range(ty, stored(weights)?.into_iter().map(|it| (it, apply(it, number))));
    }
    require!(ty.dim(axis) == Some(numbers.len() as i64));
    let pairs = weights.to_floats().because(TOO_LARGE)?.into_iter().zip(channels_of(ty, axis)?);
    in_range(ty, pairs.map(|(weight, channel)| (weight, apply(weight, numbers[channel]))))
}

/// The second of each pair of an old and a new weight, unless one overflows or underflows. Trained
/// models have weights that are all but zero already, and those may vanish.
fn in_range(ty: Type, changes: impl Iterator<Item = (f64, f64)>) -> Matched<Dense> {
    let (least, greatest) = match ty.element().as_float() {
        Some(FloatKind::F64) => (f64::MIN_POSITIVE, f64::MAX),
        Some(FloatKind::F16) => (0.5f64.powi(14), 65504.0),
        _ => (f32::MIN_POSITIVE.into(), f32::MAX.into()),
    };
    let mut fits = true;
    let new = changes.map(|(old, new)| {
        let vanishes = new != 0.0 && new.abs() < least && old.abs() > least * 1e7;
        fits &= new.abs() <= greatest && !vanishes;
        new
    });
    let new = Dense::from_floats(ty, new);
    require!(fits, "the new weights would leave the range of {}", ty.element());
    Ok(new)
}

/// The same along the last axis of a bias, which may be one number for all channels.
pub(super) fn combine_bias(bias: &Dense, numbers: &[f64], apply: Operation) -> Matched<Dense> {
    match bias.splat_value().filter(|_| bias.len() == 1 && numbers.len() > 1) {
        Some(one) => in_range(
            bias.ty().with_shape([numbers.len() as i64]),
            numbers.iter().map(|&it| (one, apply(one, it))),
        ),
        None => combine(bias, bias.ty().rank().unwrap_or(0).saturating_sub(1), numbers, apply),
    }
}

/// A bias as a vector of that length. One that is left out is zero.
pub(super) fn bias_vector(bias: Val<'_>, element: Type, channels: i64) -> Matched<Dense> {
    let ty = Type::tensor([channels], element);
    if bias.ty().is_none() {
        return Ok(Dense::splat(ty, 0.0));
    }
    let bias = bias.weights()?;
    require!(bias.ty().element() == element);
    let numbers =
        bias.splat_value().map_or_else(|| per_channel(bias, Some(channels)), |it| Ok(vec![it]));
    Ok(Dense::from_floats(ty, numbers?))
}

/// For each index along `axis`, the sum of the weights there. One number if they are a splat.
pub(super) fn channel_sums(weights: &Dense, axis: usize) -> Matched<Vec<f64>> {
    let channels = weights.ty().dim(axis).filter(|&size| size > 0).or_unrelated()?;
    if let Some(weight) = weights.splat_value() {
        let count = weights.ty().element_count().because(TOO_LARGE)?;
        return Ok(vec![weight * (count / channels) as f64]);
    }
    let pairs = stored(weights)?.into_iter().zip(channels_of(weights.ty(), axis)?);
    require!(!weights.is_empty());
    let mut sums = vec![0.0; channels as usize];
    pairs.for_each(|(weight, channel)| sums[channel] += weight);
    Ok(sums)
}

/// The constant and the `tfl.quantize` behind a `tfl.dequantize`.
pub(super) fn fake_quantized(value: Val<'_>) -> Matched<(&Dense, Match<'_>)> {
    let quantize = value.input_of(tfl::DEQUANTIZE)?.made_by(tfl::QUANTIZE)?;
    Ok((quantize.operand(0)?.weights()?, quantize))
}

/// The numbers that a constant has, after any quantization and dequantization.
pub(super) fn effective(value: Val<'_>) -> Matched<Dense> {
    let Ok((weights, quantize)) = fake_quantized(value) else { return value.weights().cloned() };
    let Uniform { min, max, axis, scales, zero_points, .. } =
        Uniform::of(quantize.ty()?).or_unrelated()?;
    let axis = usize::try_from(axis.unwrap_or(0)).ok().or_unrelated()?;
    let bounds = |bound: i64| zero_points.iter().map(|&zero| bound as f64 - zero as f64).collect();
    let (lows, highs): (Vec<_>, Vec<_>) = (bounds(min), bounds(max));
    let steps = combine(weights, axis, &scales, |weight, scale| (weight / scale).round())?;
    let steps = combine(&combine(&steps, axis, &lows, f64::max)?, axis, &highs, f64::min)?;
    combine(&steps, axis, &scales, |steps, scale| steps * scale)
}
