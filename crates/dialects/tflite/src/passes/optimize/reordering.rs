//! Element-wise ops move ahead of the ops that only move data, where they may fuse or fold.

use mlir_analyzer_rewrite::{Match, Matched, Miss, Pattern, Val, pattern};
use mlir_analyzer_tensor::{Shape, broadcast, require};

use super::reading::{ARITHMETIC, Read, SAMPLED_USES, permutation, without_leading_ones};
use crate::names::tfl;
use crate::passes::builders::Tfl;

const BINARY: &[&str] = &[
    tfl::ADD,
    tfl::SUB,
    tfl::MUL,
    tfl::DIV,
    tfl::FLOOR_DIV,
    tfl::FLOOR_MOD,
    tfl::MINIMUM,
    tfl::MAXIMUM,
    tfl::LESS,
    tfl::LESS_EQUAL,
    tfl::GREATER,
    tfl::GREATER_EQUAL,
];

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(BINARY, before_two_reshapes),
    pattern!(BINARY, constant_before_reshape),
    pattern!(&[tfl::ADD], gather_constants),
    pattern!(&[tfl::ADD], bias_before_transpose),
    pattern!(ARITHMETIC, skip_tile::<0>),
    pattern!(ARITHMETIC, skip_tile::<1>),
    pattern!(ARITHMETIC, skip_reshape::<0>),
    pattern!(ARITHMETIC, skip_reshape::<1>),
    pattern!(
        &[
            tfl::CEIL,
            tfl::FLOOR,
            tfl::ROUND,
            tfl::EXP,
            tfl::NEG,
            tfl::SQRT,
            tfl::SQUARE,
            tfl::RELU,
            tfl::RELU6,
            tfl::RELU_N1_TO_1,
            tfl::TANH,
            tfl::LOGISTIC
        ],
        before_movement
    ),
    pattern!(&[tfl::GATHER], cast_after_gather),
];

/// Every kernel broadcasts up to this rank.
const BROADCAST_RANK: usize = 4;

fn can_broadcast(values: &[Val<'_>]) -> bool {
    values.iter().all(|value| value.has_rank_up_to(BROADCAST_RANK))
}

/// Replaces `m` by the same op on `operands`, whose result `reshaped`'s reshape then takes.
fn then_reshape<'a>(m: Match<'a>, operands: [Val<'a>; 2], reshaped: Val<'a>) -> Matched {
    let element = m.ty()?.element();
    require!(operands[0].element() == operands[1].element());
    require!(element == operands[0].element() || element.is_int(1));
    let result = m.rebuild(operands).value(operands[0].ty().with_element(element));
    m.build(tfl::RESHAPE, [result, reshaped.producer()?.operand(1)?]).replacing(m)
}

fn before_two_reshapes(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    let inputs = [left.reshaped()?, right.reshaped()?];
    require!(left.static_shape()? == right.static_shape()?);
    require!(inputs[0].static_shape()? == inputs[1].static_shape()?);
    let own_uses = if left == right { 2 } else { 1 };
    require!(left.use_count() == own_uses && right.use_count() == own_uses);
    then_reshape(m, inputs, left)
}

fn constant_before_reshape(m: Match<'_>) -> Matched {
    let [reshaped, constant] = m.operands()?;
    let (input, sizes) = (reshaped.sole()?.reshaped()?, constant.literal()?.shape()?);
    require!(can_broadcast(&[input, reshaped]));
    if reshaped.shape()?.ends_with(sizes) && input.shape()?.ends_with(sizes) {
        return then_reshape(m, [input, constant], reshaped);
    }
    // After a fully connected layer, a constant that covers one row may yet become its bias.
    let (values, row) = (constant.dense()?, input.last_size()?);
    input.made_by(tfl::FULLY_CONNECTED).and(input.static_shape())?;
    require!(values.len() as i64 == row && sizes.len() <= reshaped.rank()?);
    require!(reshaped.shape()?.ends_with(without_leading_ones(sizes)));
    let flat = m.tfl_constant(values.with_type(constant.ty().with_shape([row])));
    then_reshape(m, [input, flat], reshaped)
}

/// `(x + a) + b` is `x + (a + b)`.
fn gather_constants(m: Match<'_>) -> Matched {
    let [sum, second] = m.operands()?;
    let [input, first] = sum.sole()?.parts(tfl::ADD)?;
    first.literal()?.dense().and(second.literal()?.dense())?;
    require!(can_broadcast(&[input, first, second]));
    if !input.element().is_integer() {
        m.inexact("if the first sum rounds");
    }
    m.rebuild([input, m.unfused(tfl::ADD, [first, second]).inferred()]).replacing(m)
}

/// A bias that is added to a convolution's result once that is in NCHW.
fn bias_before_transpose(m: Match<'_>) -> Matched {
    let [transposed, bias] = m.operands()?;
    let [output, order] = transposed.sole()?.parts(tfl::TRANSPOSE)?;
    output.made_by(tfl::CONV_2D)?;
    let values = bias.literal()?.weights()?;
    let &[batch, channels, 1, 1] = bias.shape()? else { return Err(Miss::Unrelated) };
    require!(permutation(order)? == [0, 3, 1, 2] && transposed.ty() == m.ty()?);
    let bias = m.tfl_constant(values.with_type(bias.ty().with_shape([batch, 1, 1, channels])));
    m.build(tfl::TRANSPOSE, [m.rebuild([output, bias]).value(output.ty()), order]).replacing(m)
}

/// A tile whose work broadcasting does.
fn skip_tile<const SIDE: usize>(m: Match<'_>) -> Matched {
    let [input, multiples] = m.operand(SIDE)?.parts(tfl::TILE)?;
    let other = multiples.literal().and(m.operand(1 - SIDE))?;
    require!(can_broadcast(&[input, other]));
    let result = broadcast(&Shape::of(input.ty()), &Shape::of(other.ty())).ok();
    input.static_shape().and(other.static_shape())?;
    require!(result == Some(Shape::of(m.ty()?)));
    m.set_operand(SIDE, input)
}

/// A reshape that only adds leading dimensions of size 1, as broadcasting does.
fn skip_reshape<const SIDE: usize>(m: Match<'_>) -> Matched {
    let (reshaped, other) = (m.operand(SIDE)?, m.operand(1 - SIDE)?);
    let input = reshaped.reshaped()?;
    let (before, after) = (input.static_shape()?, reshaped.shape()?);
    require!([before.len(), after.len(), other.static_shape()?.len(), BROADCAST_RANK].is_sorted());
    let sizes = without_leading_ones(after);
    require!(!sizes.is_empty() && before.ends_with(sizes) && input.element() == reshaped.element());
    require!(reshaped.users().take(SAMPLED_USES).all(|user| user.is(ARITHMETIC)));
    m.set_operand(SIDE, input)
}

fn before_movement(m: Match<'_>) -> Matched {
    let names = [tfl::RESHAPE, tfl::TRANSPOSE, tfl::SQUEEZE, tfl::EXPAND_DIMS, tfl::DEPTH_TO_SPACE];
    let movement = m.operand(0)?.sole()?.made_by(names)?;
    let mut operands = movement.all_operands();
    let input = movement.operand(0)?;
    require!(input.element() == m.ty()?.element());
    operands[0] = m.rebuild([input]).value(input.ty());
    m.build(movement.name(), operands).attrs_of(movement).replacing(m)
}

/// Only the elements that are picked need to be cast.
fn cast_after_gather(m: Match<'_>) -> Matched {
    let [table, indices] = m.operands()?;
    let uncast = table.sole()?.input_of(tfl::CAST)?;
    let picked = m.rebuild([uncast, indices]).value(m.ty()?.with_element(uncast.element()));
    m.build(tfl::CAST, [picked]).replacing(m)
}
