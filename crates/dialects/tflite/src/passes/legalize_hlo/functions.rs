//! CHLO's functions, and the tangent, as formulas of TFLite's ops.

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::passes::matching::{Hlo, filled};
use mlir_analyzer_ir::Type;
use mlir_analyzer_rewrite::{Match, Matched, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use crate::names::tfl;
use crate::passes::builders::{Tfl, in_single_precision};

const FORMULAS: &[&str] =
    &[hlo::TAN, "chlo.tan", "chlo.atan", "chlo.cosh", "chlo.sinh", "chlo.erf", "chlo.erfc"];

pub(super) const RULES: &[Pattern] = &[
    pattern!(FORMULAS, in_single_precision),
    pattern!(FORMULAS, formula),
    pattern!("square", &["chlo.square"], |m| m
        .build("stablehlo.multiply", [m.operand(0)?; 2])
        .replacing(m)),
    pattern!("top_k", &["chlo.top_k"], |m| {
        m.build(tfl::TOPK_V2, [m.operand(0)?, m.scalar(Type::int(32), m.int("k")? as f64)])
            .replacing(m)
    }),
];

/// For `t = 1 / (1 + x / 2)` and `x >= 0`, `erfc(x)` is `t exp(p(t) - x²)` to seven digits.
/// These are the coefficients of the Chebyshev fit `p`, from the highest power down.
const ERFC: [f64; 10] = [
    0.17087277, -0.82215223, 1.48851587, -1.13520398, 0.27886807, -0.18628806, 0.09678418,
    0.37409196, 1.00002368, -1.26551223,
];

/// The series of `erf(x) √π / 2x` in `x²`, which has seven digits below 1/2.
const ERF: [f64; 6] = [-1.0 / 1320.0, 1.0 / 216.0, -1.0 / 42.0, 0.1, -1.0 / 3.0, 1.0];

fn formula<'a>(m: Match<'a>) -> Matched {
    let [x] = m.operands()?;
    require!(x.element() == Type::f32(), "the formula is for `f32`");
    let number = |value| m.scalar(Type::f32(), value);
    let of = |name, value: Val<'a>| m.build(name, [value]).value(x.ty());
    let [add, sub, mul, div] = [tfl::ADD, tfl::SUB, tfl::MUL, tfl::DIV]
        .map(|name| move |a: Val<'a>, b: Val<'a>| m.unfused(name, [a, b]).value(x.ty()));
    let below = |value: Val<'a>, bound, yes, no| {
        let test =
            m.build(tfl::LESS, [value, number(bound)]).value(x.ty().with_element(Type::int(1)));
        m.build(tfl::SELECT, [test, yes, no]).value(x.ty())
    };
    let polynomial = |at, terms: &[f64]| {
        terms[1..].iter().fold(number(terms[0]), |sum, &term| add(mul(at, sum), number(term)))
    };
    let cosh = || {
        let half = |power| of(tfl::EXP, sub(power, number(std::f64::consts::LN_2)));
        add(half(x), half(of(tfl::NEG, x)))
    };
    let erfc = || {
        let t = div(number(2.0), add(of(tfl::ABS, x), number(2.0)));
        let tail = mul(t, of(tfl::EXP, sub(polynomial(t, &ERFC), mul(x, x))));
        below(x, 0.0, sub(number(2.0), tail), tail)
    };
    m.replace([match m.mnemonic() {
        hlo::TAN => div(of(tfl::SIN, x), of(tfl::COS, x)),
        "atan" => m.build(tfl::ATAN2, [x, m.tfl_constant(filled(x.ty(), 1.0)?)]).value(x.ty()),
        "cosh" => cosh(),
        "sinh" => mul(of(tfl::TANH, x), cosh()),
        "erfc" => erfc(),
        _ => {
            let near_zero =
                mul(mul(x, number(std::f64::consts::FRAC_2_SQRT_PI)), polynomial(mul(x, x), &ERF));
            below(of(tfl::ABS, x), 0.5, near_zero, sub(number(1.0), erfc()))
        }
    }])
}
