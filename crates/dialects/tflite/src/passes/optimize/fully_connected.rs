//! The reshapes around a `tfl.fully_connected`, and its odd cases.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Building, Match, Matched, Miss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::affine_output::Layer;
use super::reading::{Read, outer, spans, without_leading_ones};
use crate::names::tfl;
use crate::passes::builders::{ACTIVATION, Tfl};

const LAYER: &str = tfl::FULLY_CONNECTED;
pub(super) const SQUEEZED_INPUT: &[Pattern] = &[pattern!(&[LAYER], squeezed_input)];
pub(super) const RESHAPES: &[Pattern] =
    &[pattern!(&[tfl::RESHAPE], restored_batch), pattern!(&[LAYER], reshaped_batch)];

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tfl::SELECT_V2], masked_twice::<1>),
    pattern!(&[tfl::SELECT_V2], masked_twice::<2>),
    pattern!(&[LAYER], outer_product),
];

pub(super) const LATE: &[Pattern] = &[
    pattern!(&[tfl::RESHAPE], gather_reshapes),
    pattern!(&[tfl::RESHAPE], keep_batch_before_reshape),
    pattern!(&[LAYER], constant_input),
];

/// Starts `layer` again on another input.
fn again<'a>(m: Match<'a>, layer: Layer<'a>, input: Val<'a>, keeps_batch: bool) -> Building<'a> {
    let new = m.build(LAYER, [input, layer.filter, layer.bias]).attrs_of(layer.op);
    new.attr("keep_num_dims", Attr::bool(keeps_batch))
}

/// The layer whose result the reshape `m` alone takes, and its input, if the rows of that are its
/// last axis.
fn layer_before(m: Match<'_>) -> Matched<(Layer<'_>, Val<'_>)> {
    let layer = Layer::new(m.operand(0)?.sole()?.made_by(LAYER)?)?;
    let input = layer.op.result().and(layer.op.operand(0))?;
    require!(input.last_size()? == layer.filter.last_size()?);
    Ok((layer, input))
}

fn squeezed_input(m: Match<'_>) -> Matched {
    let (layer, matrix) = (Layer::new(m)?, m.operand(0)?);
    let input = matrix.reshaped()?;
    let (before, after) = (input.static_shape()?, matrix.static_shape()?);
    require!(m.flag("keep_num_dims") && before.len() > 2 && after.len() == 2);
    require!(after.ends_with(without_leading_ones(before)) && layer.filter.rank()? == 2);
    again(m, layer, input, false).replacing(m)
}

/// A layer that flattens its batch needs no reshape of that.
fn reshaped_batch(m: Match<'_>) -> Matched {
    let reshaped = Layer::new(m).and(m.operand(0))?;
    let input = reshaped.input_of(tfl::RESHAPE)?;
    require!(!m.flag("keep_num_dims") && m.result()?.static_shape()?.len() == 2);
    require!(input.static_shape()?.last() == reshaped.static_shape()?.last());
    m.set_operand(0, input)
}

fn restored_batch(m: Match<'_>) -> Matched {
    let (layer, input) = layer_before(m)?;
    require!(!layer.op.flag("keep_num_dims"));
    require!(outer(input.static_shape()?) == outer(m.result()?.static_shape()?));
    require!(m.result()?.last_size()? == m.operand(0)?.last_size()?);
    again(m, layer, input, true).replacing(m)
}

/// A reshape after the layer joins the one before it.
fn gather_reshapes(m: Match<'_>) -> Matched {
    let (layer, input) = layer_before(m)?;
    input.made_by(tfl::RESHAPE).and(input.static_shape())?;
    let batch = outer(m.result()?.static_shape()?);
    require!(!batch.is_empty() && m.result()?.last_size()? == m.operand(0)?.last_size()?);
    let input = m.reshape(input, &[batch, &[input.last_size()?]].concat());
    again(m, layer, input, true).replacing(m)
}

/// Where the shape does not matter, delegates plan their layouts better with the batch kept.
fn keep_batch_before_reshape(m: Match<'_>) -> Matched {
    let ((layer, input), output) = (layer_before(m)?, m.operand(0)?);
    require!(!layer.op.flag("keep_num_dims") && input.rank()? != 2);
    let ty = output.ty().with_shape([outer(input.shape()?), &[output.last_size()?]].concat());
    m.set_operand(0, again(m, layer, input, true).value(ty))
}

/// Rows that are zeroed after the layer need not be zeroed before it. `KEPT` is the operand of the
/// selects that is not zero.
fn masked_twice<const KEPT: usize>(m: Match<'_>) -> Matched {
    let (mask, output) = (m.operand(0)?, m.operand(KEPT)?);
    let layer = Layer::new(output.made_by(LAYER)?)?;
    let inner = layer.op.operand(0)?.made_by(tfl::SELECT_V2)?;
    let is_zeroing =
        |select: Match<'_>| select.operand(3 - KEPT).is_ok_and(|it| it.is_splat_of(0.0));
    require!(inner.operand(0)? == mask && is_zeroing(m) && is_zeroing(inner));
    let input = inner.operand(KEPT)?;
    require!(layer.op.flag("keep_num_dims") && mask.last_size()? == 1 && input.ty() == inner.ty()?);
    require!(spans(input, inner.operand(3 - KEPT)?));
    m.set_operand(KEPT, again(m, layer, input, true).value(output.ty()))
}

/// With rows of one element, there is nothing to add up.
fn outer_product(m: Match<'_>) -> Matched {
    let (layer, input) = (Layer::new(m)?, m.operand(0)?);
    let filter = layer.filter.literal()?.dense()?;
    let (&[units, 1], &[.., 1]) = (layer.filter.shape()?, input.static_shape()?) else {
        return Err(Miss::Unrelated);
    };
    require!(m.flag("keep_num_dims") && layer.bias.ty().is_none() && input.has_rank_up_to(4));
    require!(input.element() == layer.filter.element());
    let factors = m.tfl_constant(filter.with_type(filter.ty().with_shape([units])));
    m.build(tfl::MUL, [input, factors]).copy(m, ACTIVATION).replacing(m)
}

/// The kernels cache a constant filter, but not a constant input.
fn constant_input(m: Match<'_>) -> Matched {
    let (layer, input) = (Layer::new(m)?, m.operand(0)?);
    require!(input.constant().is_ok() && layer.filter.constant().is_err());
    let (&[rows, depth], &[units, filter_depth]) = (input.shape()?, layer.filter.shape()?) else {
        return Err(Miss::Unrelated);
    };
    require!(layer.bias.ty().is_none() && depth == filter_depth);
    require!(input.element() == layer.filter.element());
    let swapped =
        m.rebuild([layer.filter, input, layer.bias]).attr("keep_num_dims", Attr::bool(false));
    let swapped = swapped.value(m.ty()?.with_shape([units, rows]));
    m.build(tfl::TRANSPOSE, [swapped, m.i32s([1, 0])]).replacing(m)
}
