//! The ops that work element by element. Where TFLite's nearest op differs for negative numbers,
//! its result is corrected.

use mlir_analyzer_ir::{Dense, Type};
use mlir_analyzer_passes_tfl::{Tfl, broadcast_limit};
use mlir_analyzer_rewrite::sizes::stored_indices;
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Val, require};

use super::movement::is_trailing;
use crate::hlo::{BROADCASTS, Hlo, HloVal, Rules, has_usual_order, rules};
use crate::reducer::integer_range;

pub(super) const RULES: Rules = rules![
    abs real imag => of_complex,
    abs bitcast_convert ceil convert cosine exponential floor log logistic negate
        round_nearest_even rsqrt sign sine sqrt tanh => unary,
    exponential_minus_one => exponential_minus_one,
    log_plus_one => log_plus_one,
    is_finite => is_finite,
    cbrt => cube_root,
    not => not,
    add and atan2 divide maximum minimum multiply or power subtract xor
        => |m| binary(m, m.mnemonic(), m.operands()?)?.replacing(m),
    remainder => remainder,
    shift_right_arithmetic shift_right_logical => shift_right,
    compare => compare,
    select => |m| m.build("tfl.select", m.all_operands()).replacing(m),
    clamp => clamp,
];

fn of_complex(m: Match<'_>) -> Matched {
    let [x] = m.operands()?;
    x.element().as_complex().or_unrelated()?;
    let name = if m.mnemonic() == "abs" { "complex_abs" } else { m.mnemonic() };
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
        "bitcast_convert" => "bitcast",
        "convert" => "cast",
        "cosine" => "cos",
        "exponential" => "exp",
        "negate" => "neg",
        "round_nearest_even" => "round",
        "sine" => "sin",
        same => same,
    };
    m.build(&format!("tfl.{name}"), [plain_operand(m)?]).replacing(m)
}

fn exponential_minus_one(m: Match<'_>) -> Matched {
    let x = plain_operand(m)?;
    let power = m.build("tfl.exp", [x]).value(x.ty());
    let [one, half] = [1.0, 0.5].map(|number| move || m.scalar(x.element(), number));
    if m.has_fast_math() {
        return m.unfused("tfl.sub", [power, one()]).replacing(m);
    }
    // tanh(x / 2) (eˣ + 1), in which nothing cancels.
    let ratio = m.build("tfl.tanh", [m.unfused("tfl.mul", [x, half()]).value(x.ty())]);
    let sum = m.unfused("tfl.add", [power, one()]).value(x.ty());
    m.unfused("tfl.mul", [ratio.value(x.ty()), sum]).replacing(m)
}

fn log_plus_one(m: Match<'_>) -> Matched {
    let x = plain_operand(m)?;
    let one = m.scalar(x.element(), 1.0);
    let apply = |name, operands: [_; 2]| m.unfused(name, operands).value(x.ty());
    let sum = apply("tfl.add", [x, one]);
    if m.has_fast_math() {
        return m.build("tfl.log", [sum]).replacing(m);
    }
    // `1 + x` keeps only a part of `x`, so its logarithm is scaled by the whole over that part.
    let equal =
        |sides: [_; 2]| m.build("tfl.equal", sides).value(x.ty().with_element(Type::int(1)));
    let (kept, log) = (apply("tfl.sub", [sum, one]), m.build("tfl.log", [sum]).value(x.ty()));
    let scaled = apply("tfl.mul", [log, apply("tfl.div", [x, kept])]);
    let scaled = m.build("tfl.select", [equal([kept, x]), log, scaled]).value(x.ty());
    m.build("tfl.select", [equal([sum, one]), x, scaled]).replacing(m)
}

/// `x - x` is a NaN unless `x` is finite.
fn is_finite(m: Match<'_>) -> Matched {
    let x = plain_operand(m)?;
    let difference = m.unfused("tfl.sub", [x, x]).value(x.ty());
    m.build("tfl.equal", [difference, m.scalar(x.element(), 0.0)]).replacing(m)
}

pub(super) fn against_zero<'a>(m: Match<'a>, comparison: &str, x: Val<'a>) -> Val<'a> {
    let zero = m.scalar(x.element(), 0.0);
    m.build(comparison, [x, zero]).value(x.ty().with_element(Type::int(1)))
}

fn cube_root(m: Match<'_>) -> Matched {
    let x = plain_operand(m)?;
    require!(x.element() == Type::f32(), "a cube root is taken only of f32");
    let [one, three] = [1.0, 3.0].map(|number| m.scalar(x.element(), number));
    let third = m.unfused("tfl.div", [one, three]).value(one.ty());
    let root = m.build("tfl.pow", [x, third]).value(x.ty());
    let opposite = m.build("tfl.neg", [x]).value(x.ty());
    let opposite = m.build("tfl.pow", [opposite, third]).value(x.ty());
    let negative_root = m.build("tfl.neg", [opposite]).value(x.ty());
    m.build("tfl.select", [against_zero(m, "tfl.less", x), negative_root, root]).replacing(m)
}

fn not(m: Match<'_>) -> Matched {
    let [x] = m.operands()?;
    if x.element().is_int(1) {
        return m.build("tfl.logical_not", [x]).replacing(m);
    }
    require!(matches!(x.element().width(), Some(8 | 16 | 32)), "TFLite has no XOR of that width");
    let ones = m.tfl_constant(Dense::from_ints(Type::tensor([], x.element()), [-1]));
    m.build("tfl.bitwise_xor", [x, ones]).replacing(m)
}

fn binary_name(mnemonic: &str, element: Type) -> Matched<&'static str> {
    let is_wide_unsigned = element.is_unsigned() && element.width() == Some(32);
    Ok(match (mnemonic, element.is_int(1)) {
        ("and" | "multiply", true) => "tfl.logical_and",
        ("or" | "add", true) => "tfl.logical_or",
        ("add", _) if !is_wide_unsigned => "tfl.add",
        ("subtract", _) if !is_wide_unsigned => "tfl.sub",
        ("multiply", _) => "tfl.mul",
        ("divide", _) => "tfl.div",
        ("maximum", _) => "tfl.maximum",
        ("minimum", false) => "tfl.minimum",
        ("power", _) => "tfl.pow",
        ("atan2", _) => "tfl.atan2",
        ("xor", false) => "tfl.bitwise_xor",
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
        "tfl.pow" if may_be_negative(m, operands[1]) => integer_power(m, operands),
        name @ ("tfl.add" | "tfl.sub" | "tfl.mul" | "tfl.div") => m.unfused(name, operands),
        name => m.build(name, operands),
    })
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
    let is_negative = against_zero(m, "tfl.less", exponent);
    let parity = m.build("tfl.floor_mod", [exponent, number(2.0)]).value(exponent.ty());
    let exponent = m.build("tfl.select", [is_negative, parity, exponent]).value(exponent.ty());
    let [not_one, not_minus_one] = [1.0, -1.0].map(|unit| {
        m.build("tfl.not_equal", [base, number(unit)]).value(base.ty().with_element(Type::int(1)))
    });
    let shrinks = m.build("tfl.logical_and", [not_one, not_minus_one]).value(not_one.ty());
    let vanishes = m.build("tfl.logical_and", [is_negative, shrinks]).inferred();
    let power = m.build("tfl.pow", [base, exponent]).inferred();
    m.build("tfl.select_v2", [vanishes, number(0.0), power])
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
        let sizes = [x, y].map(|it| m.build("tfl.abs", [it]).value(it.ty()));
        let size = m.build("tfl.floor_mod", sizes).value(ty);
        return m.unfused("tfl.mul", [size, m.build("tfl.sign", [x]).value(x.ty())]).replacing(m);
    }
    require!(x.element().is_integer(), "TFLite has no remainder of {}", x.element());
    let floored = m.build("tfl.floor_mod", [x, y]).value(ty);
    if x.element().is_unsigned() {
        return m.replace([floored]);
    }
    let is_inexact = against_zero(m, "tfl.not_equal", floored);
    let are_negative = [x, y].map(|it| against_zero(m, "tfl.less", it));
    let signs_differ = m.build("tfl.not_equal", are_negative).value(is_inexact.ty());
    let has_wrapped = m.build("tfl.logical_and", [is_inexact, signs_differ]).value(is_inexact.ty());
    let unwrapped = m.unfused("tfl.sub", [floored, y]).value(ty);
    m.build("tfl.select", [has_wrapped, unwrapped, floored]).replacing(m)
}

/// TFLite fills with the sign of a signed type, and with zeros otherwise. It also clamps the count,
/// where HLO shifts all bits out by one that is negative or too large.
fn shift_right(m: Match<'_>) -> Matched {
    let ([x, count], ty) = (m.operands()?, m.ty()?);
    let (element, is_logical) = (x.element(), m.mnemonic() == "shift_right_logical");
    require!(is_logical || !element.is_unsigned(), "TFLite shifts zeros into unsigned numbers");
    let mut shifted = m.build("tfl.right_shift", [x, count]).value(ty);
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
        true => m.build("tfl.greater", [count, most]).value(ty.with_element(Type::int(1))),
        false => against_zero(m, "tfl.less", count),
    };
    let filling = match is_logical {
        true => m.scalar(element, 0.0),
        false => m.build("tfl.right_shift", [x, most]).value(ty),
    };
    m.build("tfl.select_v2", [is_beyond, filling, shifted]).replacing(m)
}

/// Clears the bits that an arithmetic shift has copied from the sign.
fn without_sign_bits<'a>(m: Match<'a>, shifted: Val<'a>) -> Matched<Val<'a>> {
    let ([x, count], ty, element) = (m.operands()?, shifted.ty(), shifted.element());
    let least = integer_range(element).or_unrelated()?.0 as i64;
    let sign_bit = m.tfl_constant(Dense::from_ints(Type::tensor([], element), [least]));
    let fewer = m.unfused("tfl.sub", [count, m.scalar(element, 1.0)]).value(ty);
    let filling = m.build("tfl.right_shift", [sign_bit, fewer]).value(ty);
    let cleared = m.build("tfl.bitwise_xor", [shifted, filling]).value(ty);
    let conditions = [against_zero(m, "tfl.less", x), against_zero(m, "tfl.greater", count)];
    let is_filled = m.build("tfl.logical_and", conditions).value(conditions[0].ty());
    Ok(m.build("tfl.select", [is_filled, cleared, shifted]).value(ty))
}

fn compare(m: Match<'_>) -> Matched {
    require!(has_usual_order(m), "TFLite compares only in the order of the element type");
    let name = match m.text("comparison_direction")? {
        "EQ" => "tfl.equal",
        "NE" => "tfl.not_equal",
        "GE" => "tfl.greater_equal",
        "GT" => "tfl.greater",
        "LE" => "tfl.less_equal",
        _ => "tfl.less",
    };
    m.build(name, m.all_operands()).replacing(m)
}

/// Where the bounds cross the upper one wins, so it goes first only if they are known not to.
fn clamp(m: Match<'_>) -> Matched {
    let [low, x, high] = m.operands()?;
    let [(first, inner), (second, outer)] = match low.repeated().zip(high.repeated()) {
        Some((least, most)) if least <= most => [("tfl.minimum", high), ("tfl.maximum", low)],
        _ => [("tfl.maximum", low), ("tfl.minimum", high)],
    };
    m.build(second, [m.build(first, [x, inner]).value(m.ty()?), outer]).replacing(m)
}
