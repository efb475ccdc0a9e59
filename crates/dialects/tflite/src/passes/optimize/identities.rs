//! Ops that do nothing, or that a cheaper op can do.

use mlir_analyzer_ir::Dense;
use mlir_analyzer_rewrite::{
    Match, Matched, Miss, Pattern, Val, note_reciprocal, pattern, require,
};
use mlir_analyzer_schema::Trait;

use super::reading::{Read, axes_of, covers, is_unfused, spans, unary};
use super::weights::stored;
use crate::{ACTIVATION, Tfl};

pub(super) const PATTERNS: &[Pattern] = &[
    pattern("tfl.mul", |m| {
        let [input, one] = m.result()?.parts("tfl.mul")?;
        require!(one.real()? == 1.0 && covers(input, one));
        m.fold_to(input)
    }),
    pattern("tfl.add tfl.sub", computed_zero),
    pattern("tfl.div", reciprocal),
    pattern("tfl.pow", power),
    pattern("tfl.select tfl.select_v2", select),
    pattern("tfl.logical_and tfl.logical_or", logic),
    pattern(
        "tfl.equal tfl.not_equal tfl.less tfl.less_equal tfl.greater tfl.greater_equal",
        boolean_against_zero,
    ),
    pattern(
        "tfl.sum tfl.mean tfl.reduce_min tfl.reduce_max tfl.reduce_prod tfl.reduce_any \
         tfl.reduce_all tfl.cumsum",
        along_unit_axes,
    ),
    pattern("tfl.cast", shape_cast),
    pattern("tfl.quantize", |m| m.fold_to(m.operand(0)?.input_of("tfl.dequantize")?)),
];

/// The `y` of `y - y` or of `zeros_like(y)`.
fn zeroed(value: Val<'_>) -> Matched<Val<'_>> {
    if let Ok(zeros) = value.made_by("tfl.zeros_like") {
        return zeros.operand(0);
    }
    let [minuend, subtrahend] = value.made_by("tfl.sub")?.operands()?;
    require!(minuend == subtrahend);
    Ok(minuend)
}

/// A gradient is stopped with `x + (y - y)`.
fn computed_zero(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    require!(is_unfused(m));
    if !m.ty()?.element().is_integer() {
        m.inexact("if an operand is NaN, infinite or a zero");
    }
    if zeroed(right).is_ok_and(|other| spans(left, other)) {
        return m.fold_to(left);
    }
    require!(spans(right, zeroed(left)?) && right.ty() == m.ty()?);
    if m.is("tfl.add") { m.fold_to(right) } else { m.build("tfl.neg", [right]).replacing(m) }
}

/// A multiplication is several times as fast as a division.
fn reciprocal(m: Match<'_>) -> Matched {
    let [dividend, divisor] = m.operands()?;
    require!(divisor.element().width() == Some(32));
    let inverses: Vec<_> =
        stored(divisor.literal()?.weights()?)?.iter().map(|it| it.recip()).collect();
    require!(inverses.iter().all(|&inverse| (inverse as f32).is_normal()));
    note_reciprocal(m, divisor.dense()?);
    let inverse = m.tfl_constant(Dense::from_floats(divisor.ty(), inverses));
    m.build("tfl.mul", [dividend, inverse]).copy(m, ACTIVATION).replacing(m)
}

fn power(m: Match<'_>) -> Matched {
    let [base, exponent] = m.operands()?;
    require!(exponent.rank()? == 0);
    if exponent.real()?.abs() == 0.5 {
        m.inexact("if the base is -0 or -infinity");
    }
    match exponent.real()? {
        1.0 => m.fold_to(base),
        2.0 => m.unfused("tfl.mul", [base, base]).replacing(m),
        0.5 => unary(m, "tfl.sqrt", base)?.replacing(m),
        -0.5 => unary(m, "tfl.rsqrt", base)?.replacing(m),
        _ => Err(Miss::Unrelated),
    }
}

/// The boolean that all elements of a literal are.
fn truth(value: Val<'_>) -> Matched<bool> {
    require!(value.element().is_int(1));
    Ok(value.literal()?.int()? != 0)
}

fn select(m: Match<'_>) -> Matched {
    let [condition, if_true, if_false] = m.operands()?;
    let decides_shape = |kept| {
        m.is("tfl.select") || [condition, if_true, if_false].iter().all(|&it| spans(kept, it))
    };
    let keeps_type = condition.ty() == m.ty()? && decides_shape(condition);
    match (truth(condition), truth(if_true), truth(if_false)) {
        (_, Ok(true), Ok(false)) if keeps_type => m.fold_to(condition),
        (_, Ok(false), Ok(true)) if keeps_type => {
            m.build("tfl.logical_not", [condition]).replacing(m)
        }
        (Ok(true), ..) if decides_shape(if_true) => m.fold_to(if_true),
        (Ok(false), ..) if decides_shape(if_false) => m.fold_to(if_false),
        _ => m.set_operands([condition.input_of("tfl.logical_not")?, if_false, if_true]),
    }
}

fn logic(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    let is_neutral = truth(right)? == m.is("tfl.logical_and");
    let (kept, other) = if is_neutral { (left, right) } else { (right, left) };
    require!(spans(kept, other));
    m.fold_to(kept)
}

/// A comparison of zero with a boolean that was cast to a number.
fn boolean_against_zero(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    let is_zero = |value: Val<'_>| value.literal().is_ok_and(|it| it.is_splat_of(0.0));
    let (number, sign) = if is_zero(right) { (left, 1) } else { (right, -1) };
    let boolean = number.input_of("tfl.cast")?;
    require!((is_zero(left) || is_zero(right)) && boolean.ty() == m.ty()?);
    require!(spans(number, left) && spans(number, right));
    let holds = |difference: i32| match m.name() {
        "tfl.equal" => difference == 0,
        "tfl.not_equal" => difference != 0,
        "tfl.less" => difference < 0,
        "tfl.less_equal" => difference <= 0,
        "tfl.greater" => difference > 0,
        _ => difference >= 0,
    };
    let apply = |name, value| m.build(name, [value]).value(boolean.ty());
    let varying = if holds(0) == holds(sign) { apply("tfl.zeros_like", boolean) } else { boolean };
    m.replace([if holds(0) { apply("tfl.logical_not", varying) } else { varying }])
}

/// A reduction or a running sum along axes of size 1.
fn along_unit_axes(m: Match<'_>) -> Matched {
    let [input, axes] = m.operands()?;
    let shape = axes.literal().and(input.shape())?;
    let are_units = axes_of(input, axes).is_ok_and(|it| it.iter().all(|&axis| shape[axis] == 1));
    // A reduction that keeps a static shape has had nothing to reduce.
    let keeps_size = input.static_shape().is_ok() && !m.is("tfl.cumsum");
    require!((are_units || keeps_size) && !m.flag("exclusive"));
    m.fold_to(input)
}

/// A cast of the shape alone, which TensorFlow's and TFLite's ops do not need.
fn shape_cast(m: Match<'_>) -> Matched {
    let (input, result) = (m.operand(0)?, m.result()?);
    let is_lenient = |user: Match<'_>| {
        matches!(user.op.name().dialect(), "tf" | "tfl")
            && user.op.regions().len() == 0
            && !user.has(Trait::Terminator)
            && !user.has(Trait::SameOperandsAndResultType)
    };
    require!(input.element() == result.element() && result.users().all(is_lenient));
    m.replace([input])
}
