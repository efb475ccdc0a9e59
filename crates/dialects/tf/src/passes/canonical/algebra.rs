//! Identities among TensorFlow's element-wise ops.

use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_rewrite::sizes::stored_indices;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, note_reciprocal, pattern};
use mlir_analyzer_tensor::require;

use super::{constant, heir};
use crate::names::tf;

pub(crate) const CANONICAL: &[Pattern] = &[
    pattern!("add_of_negation", &[tf::ADD_V2], |m| with_negated(m, 0, tf::SUB)),
    pattern!("add_of_negation", &[tf::ADD_V2], |m| with_negated(m, 1, tf::SUB)),
    pattern!("sub_of_negation", &[tf::SUB], |m| with_negated(m, 1, tf::ADD_V2)),
    pattern!(&[tf::SQUARE], square_of_difference),
    pattern!("merged_log", &[tf::LOG], |m| {
        m.inexact("if the softmax rounds to 0 or 1");
        merged(m, tf::SOFTMAX, tf::LOG_SOFTMAX)
    }),
    pattern!(&[tf::LOG], log_of_one_plus),
    pattern!(&[tf::BITCAST], bitcast),
    pattern!(&[tf::LOGICAL_NOT], opposite_comparison),
    pattern!(&[tf::DIV, tf::REAL_DIV, tf::XDIVY], division_by_root),
    pattern!(&[tf::REAL_DIV], division_by_constant),
    pattern!(&[tf::DIV_NO_NAN, tf::MUL_NO_NAN], guarded_by_constant),
    pattern!(&[tf::MAXIMUM], maximum_with_zero),
    pattern!(&[tf::RELU], relu_of_minimum),
    pattern!(&[tf::EQUAL, tf::NOT_EQUAL], shapes_known_to_fit),
    pattern!(&[tf::TO_BOOL], to_bool),
];

/// `a + -b` is `a - b`, and `a - -b` is `a + b`.
fn with_negated(m: Match<'_>, side: usize, name: &str) -> Matched {
    let negated = m.operand(side)?.made_by(tf::NEG)?.operand(0)?;
    heir(m, name, [m.operand(1 - side)?, negated]).replacing(m)
}

/// An op of the result of `inner` is one op on the operands of that.
fn merged(m: Match<'_>, inner: &str, name: &str) -> Matched {
    heir(m, name, m.operand(0)?.made_by(inner)?.all_operands()).replacing(m)
}

fn square_of_difference(m: Match<'_>) -> Matched {
    let element = m.operand(0)?.made_by(tf::SUB)?.ty()?.element();
    require!(element.as_complex().is_none(), "a SquaredDifference conjugates one of its factors");
    require!(element.is_float() || element.is_int(32) || element.is_int(64));
    merged(m, tf::SUB, tf::SQUARED_DIFFERENCE)
}

/// The sign of a zero counts.
fn is_scalar(value: Val<'_>, number: f64) -> bool {
    value.splat().is_ok_and(|it| it.total_cmp(&number).is_eq()) && value.ty().rank() == Some(0)
}

fn log_of_one_plus(m: Match<'_>) -> Matched {
    let [input, one] = m.operand(0)?.made_by(tf::ADD_V2)?.operands()?;
    require!(is_scalar(one, 1.0) && one.element() == Type::f32());
    m.inexact("if the sum rounds");
    heir(m, tf::LOG1P, [input]).replacing(m)
}

fn bitcast(m: Match<'_>) -> Matched {
    let input = m.operand(0)?;
    m.fold_to(input).or_else(|_| {
        // A cast to another width adds or takes one dimension, so two in a row may add or take two.
        let source = input.made_by(tf::BITCAST)?.operand(0)?;
        let [first, middle, last] =
            [source.ty(), input.ty(), m.ty()?].map(|ty| Dense::element_bytes(ty.element()));
        require!(first == middle || middle == last || first == last);
        merged(m, tf::BITCAST, tf::BITCAST)
    })
}

const OPPOSITES: [(&str, &str); 3] =
    [(tf::EQUAL, tf::NOT_EQUAL), (tf::LESS, tf::GREATER_EQUAL), (tf::GREATER, tf::LESS_EQUAL)];

fn opposite_comparison(m: Match<'_>) -> Matched {
    let comparison = m.operand(0)?.producer()?;
    let mut pairs = OPPOSITES.iter().flat_map(|&(one, other)| [(one, other), (other, one)]);
    let (_, opposite) = pairs.find(|(name, _)| comparison.is(*name)).or_unrelated()?;
    if !comparison.is([tf::EQUAL, tf::NOT_EQUAL]) && comparison.operand(0)?.element().is_float() {
        m.inexact("if an operand is NaN");
    }
    heir(m, opposite, comparison.all_operands())
        .copy(comparison, "incompatible_shape_error")
        .replacing(m)
}

fn division_by_root(m: Match<'_>) -> Matched {
    let [dividend, root] = m.operands()?;
    let inverse = heir(m, tf::RSQRT, root.made_by(tf::SQRT)?.all_operands()).value(root.ty());
    m.inexact("in its last bit");
    match m.is(tf::XDIVY) {
        true => heir(m, tf::MUL_NO_NAN, [inverse, dividend]).replacing(m),
        false => heir(m, tf::MUL, [dividend, inverse]).replacing(m),
    }
}

fn division_by_constant(m: Match<'_>) -> Matched {
    let [dividend, divisor] = m.operands()?;
    divisor.made_by(tf::CONST)?;
    require!(divisor.element() == Type::f32() && divisor.dense().is_ok());
    note_reciprocal(m, divisor.dense()?);
    let inverse = heir(m, tf::RECIPROCAL, [divisor]).value(divisor.ty());
    heir(m, tf::MUL, [dividend, inverse]).replacing(m)
}

/// These give 0 where the second operand is 0, which a constant tells.
fn guarded_by_constant(m: Match<'_>) -> Matched {
    let [input, guard] = m.operands()?;
    let dense = guard.dense()?;
    let parts = if guard.element().as_complex().is_some() { 2 } else { 1 };
    let is_zero =
        |index: usize| (0..parts).all(|part| dense.float(index * parts + part) == Some(0.0));
    let mut stored = stored_indices(dense);
    if stored.clone().all(is_zero) {
        let is_negative = |part| dense.float(part).is_some_and(f64::is_sign_negative);
        return match (0..stored.len() * parts).any(is_negative) {
            true => m.fold_to_constant(Dense::splat(guard.ty(), 0.0)),
            false => m.fold_to(guard),
        };
    }
    require!(!stored.any(is_zero));
    heir(m, if m.is(tf::DIV_NO_NAN) { tf::DIV } else { tf::MUL }, [input, guard]).replacing(m)
}

fn maximum_with_zero(m: Match<'_>) -> Matched {
    let [input, zero] = m.operands()?;
    require!(is_scalar(zero, 0.0));
    let is_on_gpu = m.text("device").is_ok_and(|device| device.contains("GPU"));
    require!(!(is_on_gpu && input.element().is_int(32)), "a GPU has no Relu of i32");
    heir(m, tf::RELU, [input]).replacing(m)
}

fn relu_of_minimum(m: Match<'_>) -> Matched {
    let [input, six] = m.operand(0)?.made_by(tf::MINIMUM)?.operands()?;
    require!(is_scalar(six, 6.0));
    heir(m, tf::RELU6, [input]).replacing(m)
}

/// Without `incompatible_shape_error`, shapes that do not broadcast give a scalar.
fn shapes_known_to_fit(m: Match<'_>) -> Matched {
    let ([left, right], result) = (m.operands()?, m.ty()?);
    require!(!m.flag("incompatible_shape_error"));
    let is_scalar = |value: Val<'_>| value.ty().rank() == Some(0);
    let are_alike = left.static_shape().is_ok() && left.ty() == right.ty();
    require!(
        result.rank().is_some_and(|rank| rank > 0)
            || are_alike
            || is_scalar(left)
            || is_scalar(right)
    );
    heir(m, m.name(), [left, right]).attr("incompatible_shape_error", Attr::bool(true)).replacing(m)
}

/// A scalar is true unless it is zero or empty, and any other tensor if it has elements.
fn to_bool(m: Match<'_>) -> Matched {
    let input = m.operand(0)?;
    if input.rank()? > 0 {
        let has_elements = input.ty().element_count().or_unrelated()? > 0;
        return m.fold_to_constant(Dense::scalar(Type::int(1), f64::from(has_elements)));
    }
    let zero = match input.element() {
        element if element.is_int(1) => return m.fold_to(input),
        element if element.is("tf_type.string") => {
            Dense::from_strings(input.ty(), vec![Box::default()])
        }
        element => {
            Dense::element_bytes(element).map(|_| Dense::scalar(element, 0.0)).or_unrelated()?
        }
    };
    heir(m, tf::NOT_EQUAL, [input, constant(m, zero)])
        .attr("incompatible_shape_error", Attr::bool(true))
        .replacing(m)
}
