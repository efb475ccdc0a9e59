//! Element-wise ops, and the gradients that are simple formulas.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::{is_numeric, numbers};
use crate::names::tf;
use crate::passes::builders::TfBuilders;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!("lower_add", &[tf::ADD], |m| m.replace_with(tf::ADD_V2, numbers::<2>(m)?)),
    pattern!(&[tf::ADD_N], add_in_pairs),
    pattern!("lower_square", &[tf::SQUARE], |m| m.replace_with(tf::MUL, [m.operand(0)?; 2])),
    pattern!(&[tf::SQUARED_DIFFERENCE], squared_difference),
    pattern!(&[tf::RECIPROCAL, tf::INV], reciprocal),
    pattern!("lower_div_no_nan", &[tf::DIV_NO_NAN], |m| zero_where_right_is(m, tf::DIV)),
    pattern!("lower_mul_no_nan", &[tf::MUL_NO_NAN], |m| zero_where_right_is(m, tf::MUL)),
    pattern!(&[tf::XDIVY, tf::XLOGY, tf::XLOG1PY], zero_where_left_is),
    pattern!(&[tf::TRUNCATE_DIV], truncate_div),
    pattern!("lower_rint", &[tf::RINT], |m| m.replace_with(tf::ROUND, numbers::<1>(m)?)),
    pattern!(&[tf::ROUND], round_half_to_even),
    pattern!("lower_is_nan", &[tf::IS_NAN], |m| m
        .equality(tf::NOT_EQUAL, m.operand(0)?, m.operand(0)?)
        .replacing(m)),
    pattern!(&[tf::SELU], selu),
    pattern!(&[tf::SELU_GRAD], selu_grad),
    pattern!(&[tf::RSQRT_GRAD], rsqrt_grad),
    pattern!(&[tf::SQRT_GRAD], sqrt_grad),
    pattern!(&[tf::TANH_GRAD], tanh_grad),
    pattern!(&[tf::_UNARY_OPS_COMPOSITION], unroll_composition),
];

pub(super) const SPECIAL_VALUES: &[Pattern] = &[
    pattern!(&[tf::IS_INF], is_inf),
    pattern!(&[tf::IS_FINITE], is_finite),
    pattern!(&[tf::EXPM1], expm1),
];

const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_SCALED_ALPHA: f64 = 1.758_099_340_847_376_8;

/// A balanced tree keeps the rounding error, and the longest path, small.
fn add_in_pairs(m: Match<'_>) -> Matched {
    require!(is_numeric(m.ty()?.element()));
    let mut terms = m.all_operands();
    while terms.len() > 2 {
        let sum = |pair: &[_]| pair.iter().copied().reduce(|x, y| m.add(x, y));
        terms = terms.chunks(2).filter_map(sum).collect();
    }
    match terms[..] {
        [only] if only.ty() == m.ty()? => m.replace([only]),
        [only] => m.replace_with(tf::IDENTITY, [only]),
        _ => m.replace_with(tf::ADD_V2, terms),
    }
}

fn squared_difference(m: Match<'_>) -> Matched {
    let [x, y] = numbers(m)?;
    let difference = m.sub(x, y);
    match x.element().as_complex() {
        Some(_) => m.replace_with(tf::MUL, [difference, m.apply(tf::CONJ, [difference])]),
        None => m.replace_with(tf::SQUARE, [difference]),
    }
}

fn reciprocal(m: Match<'_>) -> Matched {
    let [x] = numbers(m)?;
    m.replace_with(tf::DIV, [m.scalar_like(x, 1.0), x])
}

fn zero_where_right_is(m: Match<'_>, name: &str) -> Matched {
    let [x, y] = numbers(m)?;
    let zero = m.scalar_like(y, 0.0);
    m.replace_with(tf::SELECT_V2, [m.equal(y, zero), zero, m.apply(name, [x, y])])
}

fn zero_where_left_is(m: Match<'_>) -> Matched {
    let [x, y] = numbers(m)?;
    let is_zero = m.equal(x, m.scalar_like(x, 0.0));
    let otherwise = match m.name() {
        tf::XDIVY => m.div(x, y),
        tf::XLOGY => m.mul(x, m.apply(tf::LOG, [y])),
        _ => m.mul(x, m.apply(tf::LOG1P, [y])),
    };
    m.replace_with(tf::SELECT_V2, [is_zero, x, otherwise])
}

fn truncate_div(m: Match<'_>) -> Matched {
    let [x, y] = numbers(m)?;
    if x.element().is_integer() {
        return m.replace_with(tf::DIV, [x, y]);
    }
    require!(x.element().is_float());
    let quotient = m.div(x, y);
    let is_negative = m.compare(tf::LESS, quotient, m.scalar_like(x, 0.0));
    let [up, down] = [tf::CEIL, tf::FLOOR].map(|name| m.apply(name, [quotient]));
    m.replace_with(tf::SELECT_V2, [is_negative, up, down])
}

fn round_half_to_even(m: Match<'_>) -> Matched {
    let [x] = numbers(m)?;
    if x.element().is_integer() {
        return m.replace_with(tf::IDENTITY, [x]);
    }
    require!(x.element().is_float());
    let [zero, half, one, two] = [0.0, 0.5, 1.0, 2.0].map(|number| m.scalar_like(x, number));
    let below = m.apply(tf::FLOOR, [x]);
    let fraction = m.sub(x, below);
    let is_nearer_above = m.compare(tf::GREATER, fraction, half);
    let is_tie = m.equal(fraction, half);
    let even_below = m.mul(m.apply(tf::FLOOR, [m.mul(x, half)]), two);
    let is_odd = m.equal(m.sub(below, even_below), one);
    let goes_up =
        m.apply(tf::LOGICAL_OR, [is_nearer_above, m.apply(tf::LOGICAL_AND, [is_tie, is_odd])]);
    let rounded = m.select(goes_up, m.add(below, one), below);
    m.replace_with(tf::SELECT_V2, [m.equal(rounded, zero), zero, rounded])
}

fn is_inf(m: Match<'_>) -> Matched {
    let [x] = numbers(m)?;
    m.equality(tf::EQUAL, m.apply(tf::ABS, [x]), m.scalar_like(x, f64::INFINITY)).replacing(m)
}

/// `x - x` is a NaN for just the values that are not finite.
fn is_finite(m: Match<'_>) -> Matched {
    let [x] = numbers(m)?;
    m.equality(tf::EQUAL, m.sub(x, x), m.scalar_like(x, 0.0)).replacing(m)
}

fn expm1(m: Match<'_>) -> Matched {
    let [x] = numbers(m)?;
    if m.has_fast_math() || !x.element().is_float() {
        m.inexact("if x is near 0");
        return m.replace_with(tf::SUB, [m.apply(tf::EXP, [x]), m.scalar_like(x, 1.0)]);
    }
    // tanh(x / 2) (eˣ + 1), in which nothing cancels.
    let ratio = m.apply(tf::TANH, [m.mul(x, m.scalar_like(x, 0.5))]);
    m.replace_with(tf::MUL, [ratio, m.add(m.apply(tf::EXP, [x]), m.scalar_like(x, 1.0))])
}

fn is_positive<'a>(m: Match<'a>, x: Val<'a>) -> Val<'a> {
    m.compare(tf::GREATER, x, m.scalar_like(x, 0.0))
}

fn selu(m: Match<'_>) -> Matched {
    let [x] = numbers(m)?;
    let [scale, alpha, one] = [SELU_SCALE, SELU_SCALED_ALPHA, 1.0].map(|it| m.scalar_like(x, it));
    let (is_positive, linear) = (is_positive(m, x), m.mul(x, scale));
    let curve = match m.has_fast_math() {
        true => m.sub(m.apply(tf::EXP, [x]), one),
        false => m.apply(tf::EXPM1, [x]),
    };
    let saturating = m.mul(curve, alpha);
    m.replace_with(tf::SELECT_V2, [is_positive, linear, saturating])
}

fn selu_grad(m: Match<'_>) -> Matched {
    let [dy, y] = numbers(m)?;
    let [scale, alpha] = [SELU_SCALE, SELU_SCALED_ALPHA].map(|it| m.scalar_like(y, it));
    // At 0 the op has the slope of the straight part, and upstream's lowering that of the other.
    let order = if m.has_fast_math() { tf::GREATER } else { tf::GREATER_EQUAL };
    let is_straight = m.compare(order, y, m.scalar_like(y, 0.0));
    m.replace_with(tf::SELECT_V2, [is_straight, m.mul(dy, scale), m.mul(dy, m.add(y, alpha))])
}

/// The gradient of a root, from `formula` of its result `y` and the gradient `dy` of that. It is 0
/// where `dy` is, even if `y` is 0 or infinite.
fn root_grad<'a>(m: Match<'a>, formula: impl Fn(Val<'a>, Val<'a>) -> Val<'a>) -> Matched {
    let [y, dy] = numbers(m)?;
    let y = if y.element().as_complex().is_some() { m.apply(tf::CONJ, [y]) } else { y };
    let zero = m.scalar_like(dy, 0.0);
    m.replace_with(tf::SELECT_V2, [m.equal(dy, zero), zero, formula(y, dy)])
}

fn rsqrt_grad(m: Match<'_>) -> Matched {
    let [y, dy] = numbers(m)?;
    let halved = |dy| m.div(dy, m.scalar_like(dy, -2.0));
    if m.has_fast_math() {
        return m.replace_with(tf::MUL, [m.mul(m.mul(y, y), y), halved(dy)]);
    }
    // The cube alone may overflow where the gradient does not.
    root_grad(m, |y, dy| m.mul(m.mul(m.mul(halved(dy), y), y), y))
}

fn sqrt_grad(m: Match<'_>) -> Matched {
    let [y, dy] = numbers(m)?;
    let halved = |dy| m.mul(dy, m.scalar_like(dy, 0.5));
    if m.has_fast_math() {
        return m.replace_with(tf::DIV, [halved(dy), y]);
    }
    root_grad(m, |y, dy| m.div(halved(dy), y))
}

fn tanh_grad(m: Match<'_>) -> Matched {
    let [y, dy] = numbers(m)?;
    m.replace_with(tf::MUL, [dy, m.sub(m.scalar_like(y, 1.0), m.apply(tf::SQUARE, [y]))])
}

fn unroll_composition(m: Match<'_>) -> Matched {
    let names = m.attr("op_names")?.as_array().or_unrelated()?;
    let names: Option<Vec<_>> = names.iter().map(Attr::as_str).collect();
    let ty = m.ty()?;
    let step = |x, name| m.build(&format!("tf.{name}"), [x]).value(ty);
    m.fold_to(names.or_unrelated()?.into_iter().fold(m.operand(0)?, step))
}
