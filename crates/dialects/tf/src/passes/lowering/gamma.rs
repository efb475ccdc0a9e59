//! `Lgamma`, by Lanczos's approximation with g = 7 and nine terms.

use std::f64::consts::{PI, TAU};

use mlir_analyzer_ir::Type;
use mlir_analyzer_rewrite::{Match, Matched, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use crate::names::tf;
use crate::passes::builders::TfBuilders;

pub(super) const PATTERNS: &[Pattern] = &[pattern!(&[tf::LGAMMA], lgamma)];
const G: f64 = 7.0;
const LEADING_TERM: f64 = 0.999_999_999_999_809_9;
const COEFFICIENTS: [f64; 8] = [
    676.520_368_121_885_1, -1_259.139_216_722_402_8, 771.323_428_777_653_1, -176.615_029_162_140_6,
    12.507_343_278_686_905, -0.138_571_095_265_720_12, 9.984_369_578_019_572e-6,
    1.505_632_735_149_311_6e-7,
];

fn lgamma(m: Match<'_>) -> Matched {
    let [input] = m.operands()?;
    require!(input.element().is_float());
    // The terms nearly cancel, which 16 bits cannot follow.
    let is_narrow = input.element().width() < Some(32);
    let x = if is_narrow { m.cast(input, Type::f32()) } else { input };
    let number = |value| m.scalar_like(x, value);

    // The series holds from 1/2 on. Below that, Γ(x) Γ(1 − x) = π / sin(πx).
    let is_reflected = m.compare(tf::LESS, x, number(0.5));
    let z = m.select(is_reflected, m.apply(tf::NEG, [x]), m.sub(x, number(1.0)));
    let direct = log_factorial(m, z);
    let reflected = m.sub(m.sub(number(PI.ln()), log_sine(m, x)), direct);
    let finite = m.select(is_reflected, reflected, direct);
    let is_infinite = m.build(tf::IS_INF, [x]).inferred_as(Type::int(1));
    let result = m.select(is_infinite, number(f64::INFINITY), finite);
    m.replace([m.cast_to(result, m.ty()?)])
}

/// log Γ(z + 1), grouped so that no step overflows before the result does.
fn log_factorial<'a>(m: Match<'a>, z: Val<'a>) -> Val<'a> {
    let number = |value| m.scalar_like(z, value);
    let term =
        |(coefficient, k): (f64, i32)| m.div(number(coefficient), m.add(z, number(k.into())));
    let terms = COEFFICIENTS.into_iter().zip(1..).map(term);
    let series = terms.fold(number(LEADING_TERM), |sum, term| m.add(sum, term));
    let t = m.add(z, number(G + 0.5));
    let log_t = m.apply(tf::LOG, [t]);
    let power = m.mul(m.sub(m.add(z, number(0.5)), m.div(t, log_t)), log_t);
    m.add(m.add(power, number(TAU.ln() / 2.0)), m.apply(tf::LOG, [series]))
}

/// log |sin πx|, from the distance to the nearest integer, so that it is exact at the poles.
fn log_sine<'a>(m: Match<'a>, x: Val<'a>) -> Val<'a> {
    let size = m.apply(tf::ABS, [x]);
    let fraction = m.sub(size, m.apply(tf::FLOOR, [size]));
    let distance = m.apply(tf::MINIMUM, [fraction, m.sub(m.scalar_like(x, 1.0), fraction)]);
    m.apply(tf::LOG, [m.apply(tf::SIN, [m.mul(distance, m.scalar_like(x, PI))])])
}
