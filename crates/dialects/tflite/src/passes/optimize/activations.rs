//! Activations that are straight by pieces: recognizing them, and fusing them into their producer.

use mlir_analyzer_ir::{Attr, DYNAMIC};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::reading::{Read, can_absorb, covers, unary};
use crate::names::tfl;
use crate::passes::builders::ACTIVATION;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tfl::ADD], parametric_relu),
    pattern!(&[tfl::SELECT], leaky_select),
    pattern!(&[tfl::MAXIMUM], leaky_maximum),
    pattern!(&[tfl::MAXIMUM, tfl::MINIMUM, tfl::RELU], clamp),
    pattern!("maximum_to_relu", &[tfl::MAXIMUM], |m| {
        let [input, zero] = m.operands()?;
        require!(zero.is_near(0.0) && covers(input, zero));
        unary(m, tfl::RELU, input)?.replacing(m)
    }),
    pattern!("fold_relu", &[tfl::RELU], |m| {
        let square = m.operand(0)?;
        square.made_by(tfl::SQUARED_DIFFERENCE)?;
        m.fold_to(square)
    }),
    pattern!(&[tfl::RELU, tfl::RELU6, tfl::RELU_N1_TO_1], fuse_into_producer),
];

const FUSING: &[&str] = &[
    tfl::CONV_2D,
    tfl::DEPTHWISE_CONV_2D,
    tfl::FULLY_CONNECTED,
    tfl::AVERAGE_POOL_2D,
    tfl::MAX_POOL_2D,
    tfl::ADD,
    tfl::SUB,
    tfl::MUL,
    tfl::DIV,
];

fn fuse_into_producer(m: Match<'_>) -> Matched {
    let producer = m.operand(0)?.made_by(FUSING)?;
    can_absorb(producer)?;
    let activation = Attr::string(m.op.name().mnemonic().to_uppercase());
    let fused = m.build(producer.name(), producer.all_operands()).attrs_of(producer);
    fused.attr(ACTIVATION, activation).replacing(m)
}

/// What `op` bounds, and its bounds, one of which is infinite.
fn bounds(op: Match<'_>) -> Matched<(Val<'_>, f64, f64)> {
    let input = op.operand(0)?;
    require!(op.operand(1).ok().is_none_or(|bound| covers(input, bound)));
    match op.name() {
        tfl::RELU => Ok((input, 0.0, f64::INFINITY)),
        tfl::MAXIMUM => Ok((input, op.operand(1)?.real()?, f64::INFINITY)),
        _ => Ok((input, f64::NEG_INFINITY, op.operand(1)?.real()?)),
    }
}

/// A lower and an upper bound, in either order.
fn clamp(m: Match<'_>) -> Matched {
    let (bounded, outer_low, outer_high) = bounds(m)?;
    let (input, low, high) = bounds(bounded.made_by([tfl::MAXIMUM, tfl::MINIMUM, tfl::RELU])?)?;
    let activations =
        [(0.0, 6.0, tfl::RELU6), (-1.0, 1.0, tfl::RELU_N1_TO_1), (0.0, 1.0, tfl::RELU_0_TO_1)];
    let range = (low.max(outer_low), high.min(outer_high));
    let (.., name) = activations.into_iter().find(|it| (it.0, it.1) == range).or_unrelated()?;
    unary(m, name, input)?.replacing(m)
}

/// The slope of `scaled`, if that is a multiple of `input`.
fn slope(scaled: Val<'_>, input: Val<'_>) -> Matched<f64> {
    let [multiplied, slope] = scaled.sole()?.parts(tfl::MUL)?;
    require!(multiplied == input && slope.element().width() == Some(32));
    slope.real()
}

fn leaky_relu<'a>(m: Match<'a>, input: Val<'a>, slope: f64) -> Matched {
    unary(m, tfl::LEAKY_RELU, input)?
        .attr("alpha", Attr::float(slope, input.element()))
        .replacing(m)
}

/// `max(a * x, x)`.
fn leaky_maximum(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    let (input, slope) = slope(left, right)
        .map(|it| (right, it))
        .or_else(|_| slope(right, left).map(|it| (left, it)))?;
    require!(slope.abs() < 1.0, "a leaky ReLU has a slope below 1, and this is {slope}");
    leaky_relu(m, input, slope)
}

/// `x >= 0 ? x : a * x`.
fn leaky_select(m: Match<'_>) -> Matched {
    let [condition, input, scaled] = m.operands()?;
    let [compared, zero] = condition.sole()?.parts(tfl::GREATER_EQUAL)?;
    require!(compared == input && zero.is_near(0.0));
    leaky_relu(m, input, slope(scaled, input)?)
}

/// `relu(x) + relu(-x) * -a`, as Keras spells it.
fn parametric_relu(m: Match<'_>) -> Matched {
    let [positive, negative] = m.result()?.parts(tfl::ADD)?;
    let input = positive.sole()?.input_of(tfl::RELU)?;
    let [magnitude, slopes] = negative.sole()?.parts(tfl::MUL)?;
    require!(magnitude.input_of(tfl::RELU)?.sole()?.input_of(tfl::NEG)? == input);
    let (shape, sizes) = (input.shape()?, slopes.shape()?);
    require!(sizes.len() + 1 == shape.len() && m.ty()? == input.ty());
    require!(
        sizes
            .iter()
            .zip(&shape[1..])
            .all(|(&size, &own)| size == 1 || size == own && own != DYNAMIC)
    );
    m.build(tfl::PRELU, [input, m.build(tfl::NEG, [slopes]).value(slopes.ty())]).replacing(m)
}
