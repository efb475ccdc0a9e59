//! The ops that work element by element. Where TFLite's nearest op differs for negative numbers,
//! its result is corrected.

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::passes::matching::{BROADCASTS, Hlo, HloVal, has_usual_order};
use mlir_analyzer_hlo::passes::reducer::integer_range;
use mlir_analyzer_ir::{Dense, Type};
use mlir_analyzer_rewrite::sizes::stored_indices;
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::movement::is_trailing;
use crate::names::tfl;
use crate::passes::builders::Tfl;
use crate::passes::kernels::broadcast_limit;

pub(super) const RULES: &[Pattern] = &[
    pattern!(&[hlo::ABS, hlo::REAL, hlo::IMAG], of_complex),
    pattern!(
        &[
            hlo::ABS,
            hlo::BITCAST_CONVERT,
            hlo::CEIL,
            hlo::CONVERT,
            hlo::COSINE,
            hlo::EXPONENTIAL,
            hlo::FLOOR,
            hlo::LOG,
            hlo::LOGISTIC,
            hlo::NEGATE,
            hlo::ROUND_NEAREST_EVEN,
            hlo::RSQRT,
            hlo::SIGN,
            hlo::SINE,
            hlo::SQRT,
            hlo::TANH
        ],
        unary
    ),
    pattern!(&[hlo::EXPONENTIAL_MINUS_ONE], exponential_minus_one),
    pattern!(&[hlo::LOG_PLUS_ONE], log_plus_one),
    pattern!(&[hlo::IS_FINITE], is_finite),
    pattern!(&[hlo::CBRT], cube_root),
    pattern!(&[hlo::NOT], not),
    pattern!(
        "legalize_add",
        &[
            hlo::ADD,
            hlo::AND,
            hlo::ATAN2,
            hlo::DIVIDE,
            hlo::MAXIMUM,
            hlo::MINIMUM,
            hlo::MULTIPLY,
            hlo::OR,
            hlo::POWER,
            hlo::SUBTRACT,
            hlo::XOR
        ],
        |m| binary(m, m.mnemonic(), m.operands()?)?.replacing(m)
    ),
    pattern!(&[hlo::REMAINDER], remainder),
    pattern!(&[hlo::SHIFT_RIGHT_ARITHMETIC, hlo::SHIFT_RIGHT_LOGICAL], shift_right),
    pattern!(&[hlo::COMPARE], compare),
    pattern!("legalize_select", &[hlo::SELECT], |m| m
        .build(tfl::SELECT, m.all_operands())
        .replacing(m)),
    pattern!(&[hlo::CLAMP], clamp),
];

fn of_complex(m: Match<'_>) -> Matched {
    let [x] = m.operands()?;
    x.element().as_complex().or_unrelated()?;
    let name = if m.mnemonic() == hlo::ABS { "complex_abs" } else { m.mnemonic() };
    m.build(&format!("tfl.{name}"), [x]).replacing(m)
}

/// The operand, if it has plain numbers and the op asks for no special accuracy.
fn plain_operand(m: Match<'_>) -> Matched<Val<'_>> {
    let [x] = m.operands()?;
    require!(x.element().width().is_some(), "TFLite's op does not take {}", x.element());
    require!(m.op.attr("result_accuracy").is_none(), "TFLite promises no accuracy");
    Ok(x)
}

fn unary(m: Match<'_>) -> Matched {
    let name = match m.mnemonic() {
        hlo::BITCAST_CONVERT => hlo::BITCAST,
        hlo::CONVERT => "cast",
        hlo::COSINE => "cos",
        hlo::EXPONENTIAL => "exp",
        hlo::NEGATE => "neg",
        hlo::ROUND_NEAREST_EVEN => "round",
        hlo::SINE => "sin",
        same => same,
    };
    m.build(&format!("tfl.{name}"), [plain_operand(m)?]).replacing(m)
}

fn exponential_minus_one(m: Match<'_>) -> Matched {
    let x = plain_operand(m)?;
    let power = m.build(tfl::EXP, [x]).value(x.ty());
    let [one, half] = [1.0, 0.5].map(|number| move || m.scalar(x.element(), number));
    if m.has_fast_math() {
        return m.unfused(tfl::SUB, [power, one()]).replacing(m);
    }
    // tanh(x / 2) (eˣ + 1), in which nothing cancels.
    let ratio = m.build(tfl::TANH, [m.unfused(tfl::MUL, [x, half()]).value(x.ty())]);
    let sum = m.unfused(tfl::ADD, [power, one()]).value(x.ty());
    m.unfused(tfl::MUL, [ratio.value(x.ty()), sum]).replacing(m)
}

fn log_plus_one(m: Match<'_>) -> Matched {
    let x = plain_operand(m)?;
    let one = m.scalar(x.element(), 1.0);
    let apply = |name, operands: [_; 2]| m.unfused(name, operands).value(x.ty());
    let sum = apply(tfl::ADD, [x, one]);
    if m.has_fast_math() {
        return m.build(tfl::LOG, [sum]).replacing(m);
    }
    // `1 + x` keeps only a part of `x`, so its logarithm is scaled by the whole over that part.
    let equal = |sides: [_; 2]| m.build(tfl::EQUAL, sides).value(x.ty().with_element(Type::int(1)));
    let (kept, log) = (apply(tfl::SUB, [sum, one]), m.build(tfl::LOG, [sum]).value(x.ty()));
    let scaled = apply(tfl::MUL, [log, apply(tfl::DIV, [x, kept])]);
    let scaled = m.build(tfl::SELECT, [equal([kept, x]), log, scaled]).value(x.ty());
    m.build(tfl::SELECT, [equal([sum, one]), x, scaled]).replacing(m)
}

/// `x - x` is a NaN unless `x` is finite.
fn is_finite(m: Match<'_>) -> Matched {
    let x = plain_operand(m)?;
    let difference = m.unfused(tfl::SUB, [x, x]).value(x.ty());
    m.build(tfl::EQUAL, [difference, m.scalar(x.element(), 0.0)]).replacing(m)
}

pub(super) fn against_zero<'a>(m: Match<'a>, comparison: &str, x: Val<'a>) -> Val<'a> {
    let zero = m.scalar(x.element(), 0.0);
    m.build(comparison, [x, zero]).value(x.ty().with_element(Type::int(1)))
}

fn cube_root(m: Match<'_>) -> Matched {
    let x = plain_operand(m)?;
    require!(x.element() == Type::f32(), "a cube root is taken only of f32");
    let [one, three] = [1.0, 3.0].map(|number| m.scalar(x.element(), number));
    let third = m.unfused(tfl::DIV, [one, three]).value(one.ty());
    let root = m.build(tfl::POW, [x, third]).value(x.ty());
    let opposite = m.build(tfl::NEG, [x]).value(x.ty());
    let opposite = m.build(tfl::POW, [opposite, third]).value(x.ty());
    let negative_root = m.build(tfl::NEG, [opposite]).value(x.ty());
    m.build(tfl::SELECT, [against_zero(m, tfl::LESS, x), negative_root, root]).replacing(m)
}

fn not(m: Match<'_>) -> Matched {
    let [x] = m.operands()?;
    if x.element().is_int(1) {
        return m.build(tfl::LOGICAL_NOT, [x]).replacing(m);
    }
    require!(matches!(x.element().width(), Some(8 | 16 | 32)), "TFLite has no XOR of that width");
    let ones = m.tfl_constant(Dense::from_ints(Type::tensor([], x.element()), [-1]));
    m.build(tfl::BITWISE_XOR, [x, ones]).replacing(m)
}

fn binary_name(mnemonic: &str, element: Type) -> Matched<&'static str> {
    let is_wide_unsigned = element.is_unsigned() && element.width() == Some(32);
    Ok(match (mnemonic, element.is_int(1)) {
        (hlo::AND | hlo::MULTIPLY, true) => tfl::LOGICAL_AND,
        (hlo::OR | hlo::ADD, true) => tfl::LOGICAL_OR,
        (hlo::ADD, _) if !is_wide_unsigned => tfl::ADD,
        (hlo::SUBTRACT, _) if !is_wide_unsigned => tfl::SUB,
        (hlo::MULTIPLY, _) => tfl::MUL,
        (hlo::DIVIDE, _) => tfl::DIV,
        (hlo::MAXIMUM, _) => tfl::MAXIMUM,
        (hlo::MINIMUM, false) => tfl::MINIMUM,
        (hlo::POWER, _) => tfl::POW,
        (hlo::ATAN2, _) => tfl::ATAN2,
        (hlo::XOR, false) => tfl::BITWISE_XOR,
        _ => return None.because(&format!("TFLite has no `{mnemonic}` of {element}")),
    })
}

/// Starts the TFLite op for the HLO op of that mnemonic.
pub(super) fn binary<'a>(
    m: Match<'a>,
    mnemonic: &str,
    operands: [Val<'a>; 2],
) -> Matched<Building<'a>> {
    Ok(match binary_name(mnemonic, operands[0].element())? {
        tfl::POW if may_be_negative(m, operands[1]) => integer_power(m, operands),
        tfl::DIV if may_be_zero(m, operands[1]) => {
            let (is_zero, divisor) = without_zeros(m, operands[1]);
            let quotient = m.unfused(tfl::DIV, [operands[0], divisor]).inferred();
            m.build(tfl::SELECT_V2, [is_zero, m.scalar(divisor.element(), -1.0), quotient])
        }
        name @ (tfl::ADD | tfl::SUB | tfl::MUL | tfl::DIV) => m.unfused(name, operands),
        name => m.build(name, operands),
    })
}

/// Of an integer divisor, at which TFLite's kernels stop. XLA's quotient is then -1, and its
/// remainder the dividend. Fast math takes it that one which is not constant never is.
fn may_be_zero(m: Match<'_>, divisor: Val<'_>) -> bool {
    let has_zero = |known| stored_indices(known).any(|at| Dense::int(known, at) == Some(0));
    divisor.element().is_integer() && divisor.source_elements().map_or(!m.has_fast_math(), has_zero)
}

/// Where it is 0, and itself with 1 there.
fn without_zeros<'a>(m: Match<'a>, divisor: Val<'a>) -> (Val<'a>, Val<'a>) {
    let is_zero = against_zero(m, tfl::EQUAL, divisor);
    (
        is_zero,
        m.build(tfl::SELECT_V2, [is_zero, m.scalar(divisor.element(), 1.0), divisor])
            .value(divisor.ty()),
    )
}

/// TFLite rounds a tie to the even side, so ties are moved away from zero by themselves.
pub(super) fn round_away_from_zero(m: Match<'_>) -> Matched {
    let x = plain_operand(m)?;
    let (half, apply) = (m.scalar(x.element(), 0.5), |name, it| m.build(name, [it]).value(x.ty()));
    let even = apply(tfl::ROUND, x);
    let distance = apply(tfl::ABS, m.unfused(tfl::SUB, [x, even]).value(x.ty()));
    let is_tie = m.build(tfl::EQUAL, [distance, half]).value(x.ty().with_element(Type::int(1)));
    let step = m.unfused(tfl::MUL, [apply(tfl::SIGN, x), half]).value(x.ty());
    m.build(tfl::SELECT, [is_tie, m.unfused(tfl::ADD, [x, step]).value(x.ty()), even]).replacing(m)
}

/// Of an integer exponent. Fast math takes it that one which is not constant never is.
fn may_be_negative(m: Match<'_>, exponent: Val<'_>) -> bool {
    let has_negative = |known| stored_indices(known).any(|at| Dense::int(known, at) < Some(0));
    exponent.element().is_integer()
        && !exponent.element().is_unsigned()
        && exponent.source_elements().map_or(!m.has_fast_math(), has_negative)
}

/// TFLite's kernel stops at a negative exponent. In HLO the power is then 0, but for a base of ±1,
/// where only the exponent's parity counts.
fn integer_power<'a>(m: Match<'a>, [base, exponent]: [Val<'a>; 2]) -> Building<'a> {
    let number = |value| m.scalar(base.element(), value);
    let is_negative = against_zero(m, tfl::LESS, exponent);
    let parity = m.build(tfl::FLOOR_MOD, [exponent, number(2.0)]).value(exponent.ty());
    let exponent = m.build(tfl::SELECT, [is_negative, parity, exponent]).value(exponent.ty());
    let [not_one, not_minus_one] = [1.0, -1.0].map(|unit| {
        m.build(tfl::NOT_EQUAL, [base, number(unit)]).value(base.ty().with_element(Type::int(1)))
    });
    let shrinks = m.build(tfl::LOGICAL_AND, [not_one, not_minus_one]).value(not_one.ty());
    let vanishes = m.build(tfl::LOGICAL_AND, [is_negative, shrinks]).inferred();
    let power = m.build(tfl::POW, [base, exponent]).inferred();
    m.build(tfl::SELECT_V2, [vanishes, number(0.0), power])
}

fn before_broadcast(operand: Val<'_>) -> Matched<Val<'_>> {
    let broadcast = operand.result_of(BROADCASTS)?;
    require!(is_trailing(&broadcast.ints("broadcast_dimensions")?, operand.rank()?));
    broadcast.operand(0)
}

/// Leaves one operand's broadcast to the op. The other operand still has the result's shape.
pub(super) fn implicit_broadcast(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    let operands = match before_broadcast(left) {
        Ok(left) => [left, right],
        Err(_) => [left, before_broadcast(right)?],
    };
    let limit = broadcast_limit(binary_name(m.mnemonic(), left.element())?).unwrap_or(4);
    require!(left.rank()? <= limit, "TFLite's op broadcasts up to rank {limit}");
    binary(m, m.mnemonic(), operands)?.replacing(m)
}

/// HLO's remainder has the sign of the dividend, and TFLite's that of the divisor.
fn remainder(m: Match<'_>) -> Matched {
    let ([x, y], ty) = (m.operands()?, m.ty()?);
    if x.element().is_float() {
        let sizes = [x, y].map(|it| m.build(tfl::ABS, [it]).value(it.ty()));
        let size = m.build(tfl::FLOOR_MOD, sizes).value(ty);
        return m.unfused(tfl::MUL, [size, m.build(tfl::SIGN, [x]).value(x.ty())]).replacing(m);
    }
    require!(x.element().is_integer(), "TFLite has no remainder of {}", x.element());
    let guarded = may_be_zero(m, y).then(|| without_zeros(m, y));
    let y = guarded.map_or(y, |it| it.1);
    let floored = m.build(tfl::FLOOR_MOD, [x, y]).value(ty);
    let floored = guarded
        .map_or(floored, |(is_zero, _)| m.build(tfl::SELECT, [is_zero, x, floored]).value(ty));
    if x.element().is_unsigned() {
        return m.replace([floored]);
    }
    let is_inexact = against_zero(m, tfl::NOT_EQUAL, floored);
    let are_negative = [x, y].map(|it| against_zero(m, tfl::LESS, it));
    let signs_differ = m.build(tfl::NOT_EQUAL, are_negative).value(is_inexact.ty());
    let both = |it: [_; 2]| m.build(tfl::LOGICAL_AND, it).value(is_inexact.ty());
    let has_wrapped = both([is_inexact, signs_differ]);
    let has_wrapped = guarded.map_or(has_wrapped, |(is_zero, _)| {
        both([has_wrapped, m.build(tfl::LOGICAL_NOT, [is_zero]).value(is_zero.ty())])
    });
    let unwrapped = m.unfused(tfl::SUB, [floored, y]).value(ty);
    m.build(tfl::SELECT, [has_wrapped, unwrapped, floored]).replacing(m)
}

/// TFLite fills with the sign of a signed type, and with zeros otherwise. It also clamps the count,
/// where HLO shifts all bits out by one that is negative or too large.
fn shift_right(m: Match<'_>) -> Matched {
    let ([x, count], ty) = (m.operands()?, m.ty()?);
    let (element, is_logical) = (x.element(), m.mnemonic() == hlo::SHIFT_RIGHT_LOGICAL);
    require!(is_logical || !element.is_unsigned(), "TFLite shifts zeros into unsigned numbers");
    let mut shifted = m.build(tfl::RIGHT_SHIFT, [x, count]).value(ty);
    if is_logical && !element.is_unsigned() {
        shifted = without_sign_bits(m, shifted)?;
    }
    let most = element.width().or_unrelated()?.saturating_sub(1);
    let is_in_range = |it: &Dense| {
        stored_indices(it).all(|at| it.int(at).is_some_and(|n| (0..=most.into()).contains(&n)))
    };
    if count.source_elements().is_ok_and(is_in_range) {
        return m.replace([shifted]);
    }
    let most = m.scalar(element, most.into());
    let is_beyond = match element.is_unsigned() {
        true => m.build(tfl::GREATER, [count, most]).value(ty.with_element(Type::int(1))),
        false => against_zero(m, tfl::LESS, count),
    };
    let filling = match is_logical {
        true => m.scalar(element, 0.0),
        false => m.build(tfl::RIGHT_SHIFT, [x, most]).value(ty),
    };
    m.build(tfl::SELECT_V2, [is_beyond, filling, shifted]).replacing(m)
}

/// Clears the bits that an arithmetic shift has copied from the sign.
fn without_sign_bits<'a>(m: Match<'a>, shifted: Val<'a>) -> Matched<Val<'a>> {
    let ([x, count], ty, element) = (m.operands()?, shifted.ty(), shifted.element());
    let least = integer_range(element).or_unrelated()?.0 as i64;
    let sign_bit = m.tfl_constant(Dense::from_ints(Type::tensor([], element), [least]));
    let fewer = m.unfused(tfl::SUB, [count, m.scalar(element, 1.0)]).value(ty);
    let filling = m.build(tfl::RIGHT_SHIFT, [sign_bit, fewer]).value(ty);
    let cleared = m.build(tfl::BITWISE_XOR, [shifted, filling]).value(ty);
    let conditions = [against_zero(m, tfl::LESS, x), against_zero(m, tfl::GREATER, count)];
    let is_filled = m.build(tfl::LOGICAL_AND, conditions).value(conditions[0].ty());
    Ok(m.build(tfl::SELECT, [is_filled, cleared, shifted]).value(ty))
}

fn compare(m: Match<'_>) -> Matched {
    require!(has_usual_order(m), "TFLite compares only in the order of the element type");
    let name = match m.text("comparison_direction")? {
        "EQ" => tfl::EQUAL,
        "NE" => tfl::NOT_EQUAL,
        "GE" => tfl::GREATER_EQUAL,
        "GT" => tfl::GREATER,
        "LE" => tfl::LESS_EQUAL,
        _ => tfl::LESS,
    };
    m.build(name, m.all_operands()).replacing(m)
}

/// Where the bounds cross the upper one wins, so it goes first only if they are known not to.
fn clamp(m: Match<'_>) -> Matched {
    let [low, x, high] = m.operands()?;
    let [(first, inner), (second, outer)] = match low.repeated().zip(high.repeated()) {
        Some((least, most)) if least <= most => [(tfl::MINIMUM, high), (tfl::MAXIMUM, low)],
        _ => [(tfl::MAXIMUM, low), (tfl::MINIMUM, high)],
    };
    m.build(second, [m.build(first, [x, inner]).value(m.ty()?), outer]).replacing(m)
}
