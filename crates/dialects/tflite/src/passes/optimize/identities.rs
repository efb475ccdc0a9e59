//! Ops that do nothing, or that a cheaper op can do.

use mlir_analyzer_ir::Dense;
use mlir_analyzer_rewrite::{Match, Matched, Miss, Pattern, Val, note_reciprocal, pattern};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::require;

use super::reading::{Read, axes_of, covers, is_unfused, spans, unary};
use super::weights::stored;
use crate::names::tfl;
use crate::passes::builders::{ACTIVATION, Tfl};

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!("fold_mul", &[tfl::MUL], |m| {
        let [input, one] = m.result()?.parts(tfl::MUL)?;
        require!(one.real()? == 1.0 && covers(input, one));
        m.fold_to(input)
    }),
    pattern!(&[tfl::ADD, tfl::SUB], computed_zero),
    pattern!(&[tfl::DIV], reciprocal),
    pattern!(&[tfl::POW], power),
    pattern!(&[tfl::SELECT, tfl::SELECT_V2], select),
    pattern!(&[tfl::LOGICAL_AND, tfl::LOGICAL_OR], logic),
    pattern!(
        &[tfl::EQUAL, tfl::NOT_EQUAL, tfl::LESS, tfl::LESS_EQUAL, tfl::GREATER, tfl::GREATER_EQUAL],
        boolean_against_zero
    ),
    pattern!(
        &[
            tfl::SUM,
            tfl::MEAN,
            tfl::REDUCE_MIN,
            tfl::REDUCE_MAX,
            tfl::REDUCE_PROD,
            tfl::REDUCE_ANY,
            tfl::REDUCE_ALL,
            tfl::CUMSUM
        ],
        along_unit_axes
    ),
    pattern!(&[tfl::CAST], shape_cast),
    pattern!("fold_quantize", &[tfl::QUANTIZE], |m| m
        .fold_to(m.operand(0)?.input_of(tfl::DEQUANTIZE)?)),
];

/// The `y` of `y - y` or of `zeros_like(y)`.
fn zeroed(value: Val<'_>) -> Matched<Val<'_>> {
    if let Ok(zeros) = value.made_by(tfl::ZEROS_LIKE) {
        return zeros.operand(0);
    }
    let [minuend, subtrahend] = value.made_by(tfl::SUB)?.operands()?;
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
    if m.is(tfl::ADD) { m.fold_to(right) } else { m.build(tfl::NEG, [right]).replacing(m) }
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
    m.build(tfl::MUL, [dividend, inverse]).copy(m, ACTIVATION).replacing(m)
}

fn power(m: Match<'_>) -> Matched {
    let [base, exponent] = m.operands()?;
    require!(exponent.rank()? == 0);
    if exponent.real()?.abs() == 0.5 {
        m.inexact("if the base is -0 or -infinity");
    }
    match exponent.real()? {
        1.0 => m.fold_to(base),
        2.0 => m.unfused(tfl::MUL, [base, base]).replacing(m),
        0.5 => unary(m, tfl::SQRT, base)?.replacing(m),
        -0.5 => unary(m, tfl::RSQRT, base)?.replacing(m),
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
        m.is(tfl::SELECT) || [condition, if_true, if_false].iter().all(|&it| spans(kept, it))
    };
    let keeps_type = condition.ty() == m.ty()? && decides_shape(condition);
    match (truth(condition), truth(if_true), truth(if_false)) {
        (_, Ok(true), Ok(false)) if keeps_type => m.fold_to(condition),
        (_, Ok(false), Ok(true)) if keeps_type => {
            m.build(tfl::LOGICAL_NOT, [condition]).replacing(m)
        }
        (Ok(true), ..) if decides_shape(if_true) => m.fold_to(if_true),
        (Ok(false), ..) if decides_shape(if_false) => m.fold_to(if_false),
        _ => m.set_operands([condition.input_of(tfl::LOGICAL_NOT)?, if_false, if_true]),
    }
}

fn logic(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    let is_neutral = truth(right)? == m.is(tfl::LOGICAL_AND);
    let (kept, other) = if is_neutral { (left, right) } else { (right, left) };
    require!(spans(kept, other));
    m.fold_to(kept)
}

/// A comparison of zero with a boolean that was cast to a number.
fn boolean_against_zero(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    let is_zero = |value: Val<'_>| value.literal().is_ok_and(|it| it.is_splat_of(0.0));
    let (number, sign) = if is_zero(right) { (left, 1) } else { (right, -1) };
    let boolean = number.input_of(tfl::CAST)?;
    require!((is_zero(left) || is_zero(right)) && boolean.ty() == m.ty()?);
    require!(spans(number, left) && spans(number, right));
    let holds = |difference: i32| match m.name() {
        tfl::EQUAL => difference == 0,
        tfl::NOT_EQUAL => difference != 0,
        tfl::LESS => difference < 0,
        tfl::LESS_EQUAL => difference <= 0,
        tfl::GREATER => difference > 0,
        _ => difference >= 0,
    };
    let apply = |name, value| m.build(name, [value]).value(boolean.ty());
    let varying = if holds(0) == holds(sign) { apply(tfl::ZEROS_LIKE, boolean) } else { boolean };
    m.replace([if holds(0) { apply(tfl::LOGICAL_NOT, varying) } else { varying }])
}

/// A reduction or a running sum along axes of size 1.
fn along_unit_axes(m: Match<'_>) -> Matched {
    let [input, axes] = m.operands()?;
    let shape = axes.literal().and(input.shape())?;
    let are_units = axes_of(input, axes).is_ok_and(|it| it.iter().all(|&axis| shape[axis] == 1));
    // A reduction that keeps a static shape has had nothing to reduce.
    let keeps_size = input.static_shape().is_ok() && !m.is(tfl::CUMSUM);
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
