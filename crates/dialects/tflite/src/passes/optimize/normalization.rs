//! L2 normalization, softmax and the mean, from the reductions in which frameworks spell them.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::sizes::product;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::reading::{Read, axes_of, is_last_axis, is_near, is_unfused, outer, spans, unary};
use crate::names::tfl;
use crate::passes::builders::ACTIVATION;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tfl::MUL, tfl::DIV], l2_normalization),
    pattern!(&[tfl::DIV], softmax),
    pattern!("softmax_without_maximum", &[tfl::SOFTMAX], |m| m
        .set_operand(0, without_maximum(m.operand(0)?.sole()?)?)),
    pattern!(&[tfl::ARG_MAX, tfl::ARG_MIN], skip_softmax),
    pattern!(&[tfl::MUL, tfl::DIV], mean),
    pattern!(&[tfl::RESHAPE], keep_dimensions),
];

pub(super) const LATE: &[Pattern] = &[pattern!(&[tfl::SUB], log_softmax)];
/// The kernel divides by this where the norm is less.
const LEAST_NORM: f64 = 1e-6;

/// What `value` is before a small constant is added to it or bounds it, and that constant.
fn before_epsilon(value: Val<'_>) -> (Val<'_>, f64) {
    let guarded = value.parts([tfl::ADD, tfl::MAXIMUM]);
    guarded.and_then(|[inner, epsilon]| Ok((inner, epsilon.real()?))).unwrap_or((value, 0.0))
}

/// `x * rsqrt(sum(x²))` or `x / sqrt(sum(x²))`, along the last axis.
fn l2_normalization(m: Match<'_>) -> Matched {
    let [input, scale] = m.operands()?;
    let unreshaped = scale.reshaped().ok();
    let (root, outer_epsilon) = before_epsilon(unreshaped.unwrap_or(scale));
    let (sum, epsilon) =
        before_epsilon(root.input_of(if m.is(tfl::MUL) { tfl::RSQRT } else { tfl::SQRT })?);
    let [squares, axes] = sum.parts(tfl::SUM)?;
    let is_square = squares.input_of(tfl::SQUARE).is_ok_and(|it| it == input)
        || squares.parts(tfl::MUL).is_ok_and(|factors| factors == [input; 2]);
    require!(is_square && is_unfused(m));
    require!(is_last_axis(input, axes), "an L2 normalization works along the last axis alone");
    // The norms must line up with the rows that they come from.
    let rows = outer(input.shape()?);
    require!(rows.iter().all(|&size| size == 1) || scale.shape()? == [rows, &[1]].concat());
    require!(
        epsilon.abs().max(outer_epsilon.abs()) <= LEAST_NORM,
        "its epsilon is over {LEAST_NORM:e}, and `tfl.l2_normalization` would drop it"
    );
    let is_bounded = |value: Val<'_>| value.made_by(tfl::MAXIMUM).is_ok();
    let bounds_square = is_bounded(root.producer()?.operand(0)?)
        && is_near(epsilon, LEAST_NORM * LEAST_NORM)
        && outer_epsilon == 0.0;
    let bounds_norm = m.is(tfl::DIV)
        && is_bounded(unreshaped.unwrap_or(scale))
        && is_near(outer_epsilon, LEAST_NORM)
        && epsilon == 0.0;
    if !bounds_square && !bounds_norm {
        m.inexact("if a norm is small, since the kernel has another epsilon");
    }
    unary(m, tfl::L2_NORMALIZATION, input)?.attr(ACTIVATION, Attr::string("NONE")).replacing(m)
}

/// What `name` reduces along its last axis to give `value`, keeping that axis or not.
fn reduced<'a>(value: Val<'a>, name: &str, keeps_axis: bool) -> Matched<Val<'a>> {
    let reduction = value.sole()?.made_by(name)?;
    let [input, axes] = reduction.operands()?;
    require!(reduction.flag("keep_dims") == keeps_axis && is_last_axis(input, axes));
    Ok(input)
}

/// `exp(x) / sum(exp(x))`.
fn softmax(m: Match<'_>) -> Matched {
    let [powers, sum] = m.result()?.parts(tfl::DIV)?;
    require!(reduced(sum, tfl::SUM, true)? == powers && powers.use_count() == 2);
    let softmax = unary(m, tfl::SOFTMAX, powers.input_of(tfl::EXP)?)?;
    softmax.attr("beta", Attr::float(1.0, Type::f32())).replacing(m)
}

/// Whether `column` has an element for each row of `input`, in that row.
fn spans_rows(input: Val<'_>, column: Val<'_>) -> bool {
    column.reshaped().is_err() || input.shape().ok().map(outer) == column.shape().ok().map(outer)
}

/// The `x` of `x - max(x)`, a shift that the softmax kernels make themselves.
fn without_maximum(shifted: Val<'_>) -> Matched<Val<'_>> {
    let [input, maximum] = shifted.parts(tfl::SUB)?;
    let source = reduced(maximum, tfl::REDUCE_MAX, true).or_else(|_| {
        // JAX starts from negative infinity, and puts the axis back afterwards.
        let [unkept, start] = maximum.sole()?.reshaped()?.sole()?.parts(tfl::MAXIMUM)?;
        require!(start.real()? <= f32::MIN.into() && maximum.last_size()? == 1);
        reduced(unkept, tfl::REDUCE_MAX, false)
    })?;
    require!(source == input && input.ty() == shifted.ty() && spans_rows(input, maximum));
    Ok(input)
}

/// `s - log(sum(exp(s)))`, where `s` is `x - max(x)`.
fn log_softmax(m: Match<'_>) -> Matched {
    let [shifted, logarithm] = m.result()?.parts(tfl::SUB)?;
    let powers = reduced(logarithm.sole()?.input_of(tfl::LOG)?, tfl::SUM, true)?;
    require!(powers.sole()?.input_of(tfl::EXP)? == shifted && shifted.use_count() == 2);
    unary(m, tfl::LOG_SOFTMAX, without_maximum(shifted)?)?.replacing(m)
}

/// A softmax keeps the order of each row.
fn skip_softmax(m: Match<'_>) -> Matched {
    let [scores, axis] = m.operands()?;
    let softmax = scores.sole()?.made_by([tfl::SOFTMAX, tfl::LOG_SOFTMAX])?;
    let logits = softmax.operand(0)?;
    require!(is_last_axis(logits, axis));
    require!(softmax.is(tfl::LOG_SOFTMAX) || softmax.float("beta")? > 0.0);
    m.inexact("if the softmax rounds two scores to one number");
    m.set_operand(0, logits)
}

/// `sum(x) * (1 / n)` or `sum(x) / n`.
fn mean(m: Match<'_>) -> Matched {
    let [total, factor] = m.result()?.parts([tfl::MUL, tfl::DIV])?;
    let sum = total.sole()?.made_by(tfl::SUM)?;
    let ([input, axes], shape) = (sum.operands()?, sum.operand(0)?.shape()?);
    let summed = axes_of(input, axes)?;
    let sizes = shape.iter().enumerate().filter(|(axis, _)| summed.contains(axis)).map(|it| *it.1);
    let count = product(&sizes.collect::<Vec<_>>()).filter(|&count| count > 0).or_unrelated()?;
    let wanted = if m.is(tfl::MUL) { 1.0 / count as f64 } else { count as f64 };
    require!(factor.is_near(wanted) && total.ty() == m.ty()? && spans(total, factor));
    m.build(tfl::MEAN, [input, axes]).attrs_of(sum).replacing(m)
}

/// A reshape that puts back the axes which a reduction has dropped.
fn keep_dimensions(m: Match<'_>) -> Matched {
    let [result, shape] = m.operands()?;
    let names = [tfl::MEAN, tfl::SUM, tfl::REDUCE_MAX, tfl::REDUCE_MIN, tfl::REDUCE_PROD];
    let reduction = result.sole()?.made_by(names)?;
    let [input, axes] = reduction.operands()?;
    let mut kept = input.shape()?.to_vec();
    axes_of(input, axes.literal()?)?.into_iter().for_each(|axis| kept[axis] = 1);
    require!(!reduction.flag("keep_dims") && shape.literal()?.ints()? == kept);
    m.build(reduction.name(), [input, axes]).attr("keep_dims", Attr::bool(true)).replacing(m)
}
