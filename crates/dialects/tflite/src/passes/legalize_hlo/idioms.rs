//! The several ops in which JAX spells what TFLite has one op for.

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::passes::matching::{HloVal, either};
use mlir_analyzer_ir::Dense;
use mlir_analyzer_rewrite::sizes::stored_indices;
use mlir_analyzer_rewrite::{Match, Matched, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use crate::names::tfl;

pub(super) const RULES: &[Pattern] = &[
    pattern!(&[hlo::SELECT], round),
    pattern!(&[hlo::SELECT], floor_mod),
    pattern!(&[hlo::ROUND_NEAREST_AFZ], floor_div),
];

/// `x`, of a commutative `operation(x, number)`.
fn beside<'a>(value: Val<'a>, operation: &str, number: f64) -> Matched<Val<'a>> {
    either(value.parts(operation)?, |x, constant| {
        require!(constant.repeats(number));
        Ok(x)
    })
}

/// `x`, of a comparison of `x` with `number`.
fn tested<'a>(value: Val<'a>, direction: &str, number: f64) -> Matched<Val<'a>> {
    let [x, constant] = value.compared(direction)?;
    require!(constant.repeats(number));
    Ok(x)
}

fn are_same<'a>(a: Val<'a>, b: Val<'a>) -> bool {
    let splat =
        |it: Val<'a>| it.source_elements().ok().filter(|it| it.is_splat()).map(Dense::bytes);
    a == b || splat(a).is_some() && splat(a) == splat(b)
}

/// `floor(x) + 1` if the fraction is over a half, or is a half and the floor is odd.
fn round(m: Match<'_>) -> Matched {
    let [rounds_up, above, floor] = m.operands()?;
    let [x] = floor.parts(hlo::FLOOR)?;
    require!(beside(above, hlo::ADD, 1.0)? == floor);
    either(rounds_up.parts(hlo::OR)?, |is_over, is_odd_tie| {
        let fraction = tested(is_over, "GT", 0.5)?;
        require!(fraction.parts(hlo::SUBTRACT)? == [x, floor]);
        either(is_odd_tie.parts(hlo::AND)?, |is_tie, is_odd| {
            let [whole, even] = tested(is_odd, "EQ", 1.0)?.parts(hlo::SUBTRACT)?;
            let [half] = beside(even, hlo::MULTIPLY, 2.0)?.parts(hlo::FLOOR)?;
            require!(tested(is_tie, "EQ", 0.5)? == fraction && whole == floor);
            require!(beside(half, hlo::MULTIPLY, 0.5)? == x);
            Ok(())
        })
    })?;
    m.build(tfl::ROUND, [x]).replacing(m)
}

/// The remainder, plus the divisor if it is not zero and their signs differ.
fn floor_mod(m: Match<'_>) -> Matched {
    let [wraps, wrapped, remainder] = m.operands()?;
    let [x, y] = remainder.parts(hlo::REMAINDER)?;
    either(wrapped.parts(hlo::ADD)?, |base, step| {
        require!(base == remainder && are_same(step, y));
        Ok(())
    })?;
    either(wraps.parts(hlo::AND)?, |signs_differ, is_inexact| {
        require!(tested(is_inexact, "NE", 0.0)? == remainder);
        if y.repeated().is_some_and(|divisor| divisor > 0.0)
            && tested(signs_differ, "LT", 0.0).is_ok_and(|it| it == remainder)
        {
            return Ok(());
        }
        either(signs_differ.compared("NE")?, |ours, theirs| {
            require!(tested(ours, "LT", 0.0)? == remainder);
            require!(are_same(tested(theirs, "LT", 0.0)?, y));
            Ok(())
        })
    })?;
    m.build(tfl::FLOOR_MOD, [x, y]).replacing(m)
}

/// `(x - remainder) / y`, less one if the remainder is not zero and its sign is not that of `y`.
fn floor_div(m: Match<'_>) -> Matched {
    let [wraps, lowered, quotient] = m.operand(0)?.parts(hlo::SELECT)?;
    let is_lowered = beside(lowered, hlo::ADD, -1.0).is_ok_and(|it| it == quotient)
        || lowered.parts(hlo::SUBTRACT).is_ok_and(|[it, one]| it == quotient && one.repeats(1.0));
    require!(is_lowered);
    let [multiple, factor] = quotient.parts([hlo::DIVIDE, hlo::MULTIPLY])?;
    let [x, remainder] = multiple.parts(hlo::SUBTRACT)?;
    let [dividend, y] = remainder.parts(hlo::REMAINDER)?;
    require!(dividend == x);
    require!(match quotient.result_of(hlo::DIVIDE) {
        Ok(_) => are_same(factor, y),
        Err(_) => factor.repeated().zip(y.repeated()).is_some_and(|(a, b)| a * b == 1.0),
    });
    either(wraps.parts(hlo::AND)?, |is_inexact, signs_differ| {
        require!(tested(is_inexact, "NE", 0.0)? == remainder);
        either(signs_differ.compared("NE")?, |ours, theirs| {
            require!(ours.parts(hlo::SIGN)? == [remainder] && is_sign_of(theirs, y));
            Ok(())
        })
    })?;
    m.build(tfl::FLOOR_DIV, [x, y]).replacing(m)
}

fn is_sign_of<'a>(sign: Val<'a>, value: Val<'a>) -> bool {
    let is_right = |x: f64| x != 0.0 && sign.repeats(x.signum());
    let has_sign = |it: &Dense| stored_indices(it).all(|at| it.float(at).is_some_and(is_right));
    sign.parts(hlo::SIGN).is_ok_and(|[it]| are_same(it, value))
        || value.source_elements().is_ok_and(has_sign)
}
