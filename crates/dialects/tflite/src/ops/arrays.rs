//! Ops that make, measure and rearrange tensors.

use itertools::Itertools;
use mlir_analyzer_interpreter::kernels::slice::Padding;
use mlir_analyzer_interpreter::{Runs, Tensor};
use mlir_analyzer_ir::{Code, Type};
use mlir_analyzer_rewrite::passes::unchanged::{same_static_shape, same_type};
use mlir_analyzer_rewrite::{Match, Matched, Rewrites, Val};
use mlir_analyzer_semantics::shape::rules::{self, like, shaped_by};
use mlir_analyzer_semantics::shape::{Context, Outcome, array, values};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Pad, Shape, distinct_axes, require, wrap_axis};
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::ops::arrays::verify_reshape;
use mlir_analyzer_tf::ops::checks::{
    attr_counts, constant, parts_of, rank, result_fits, scalar, shape, sizes,
};

use super::elementwise::{has_no_activation, is_alike, is_stored_alike, operands_agree};
use super::layers::gives_element_of;
use crate::names::tfl::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BROADCAST_ARGS])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .shape(array::broadcast_args)
        .runs_as(tf::BROADCAST_ARGS);
    rows.row(&[BROADCAST_TO])
        .verify(keeps_scale)
        .verify(|cx| at_most(cx, 1, 0, 8))
        .shape(array::broadcast_to)
        .runs_as(tf::BROADCAST_TO);
    rows.row(&[CONCATENATION])
        .verify(keeps_scale)
        .verify(concatenation)
        .shape(|cx| values::concat(cx, 0..cx.operand_count(), cx.attr_int("axis")?))
        .kernel(|call| Tensor::concat(&call.tensors(..)?, call.int_attr("axis")?))
        .fold(without_empty_parts);
    rows.row(&[DILATE]).shape(dilate).kernel(|call| {
        let gap = |by: i64| Padding { interior: by.saturating_sub(1), ..Padding::default() };
        call.tensor(0)?
            .pad(&call.ints(1)?.into_iter().map(gap).collect::<Vec<_>>(), &call.tensor(2)?)
    });
    rows.row(&[DYNAMIC_UPDATE_SLICE])
        .verify(keeps_scale)
        .shape(like::<0>)
        .runs_as(tf::XLA_DYNAMIC_UPDATE_SLICE)
        .fold(whole_update);
    rows.row(&[EXPAND_DIMS]).verify(keeps_scale).shape(array::expand_dims).runs_as(tf::EXPAND_DIMS);
    rows.row(&[FILL])
        .verify(gives_element_of::<1>)
        .verify(keeps_scale)
        .shape(array::fill)
        .runs_as(tf::FILL);
    rows.row(&[GATHER]).verify(keeps_scale).verify(|cx| {
        ensure!(cx at cx.at_operand(0), !cx.operand(0)?.element().is("tf_type.string") || rank(cx, 0)? == 1,
            Code::OperandType, "strings can be gathered only from a vector");
        Ok(())
    }).shape(|cx| array::take(cx, &cx.shape(0), cx.attr_int("axis"))).runs_as(tf::GATHER);
    rows.row(&[GATHER_ND]).verify(keeps_scale).shape(array::gather_nd).runs_as(tf::GATHER_ND);
    rows.row(&[MATRIX_DIAG]).shape(array::matrix_diag).runs_as(tf::MATRIX_DIAG);
    rows.row(&[MATRIX_SET_DIAG]).shape(like::<0>).runs_as(tf::MATRIX_SET_DIAG);
    rows.row(&[MIRROR_PAD]).verify(keeps_scale).shape(array::pad).runs_as(tf::MIRROR_PAD);
    rows.row(&[MULTINOMIAL]).shape(array::multinomial);
    rows.row(&[ONE_HOT]).shape(array::one_hot).runs_as(tf::ONE_HOT);
    rows.row(&[PACK]).verify(keeps_scale).verify(pack).shape(array::pack).runs_as(tf::PACK);
    rows.row(&[PAD])
        .verify(keeps_scale)
        .verify(verify_paddings)
        .shape(array::pad)
        .runs_as(tf::PAD)
        .fold(without_padding);
    rows.row(&[PADV2])
        .verify(|cx| operands_agree(cx, 0, 2, is_alike))
        .verify(keeps_scale)
        .verify(verify_paddings)
        .shape(array::pad)
        .runs_as(tf::PAD_V2)
        .fold(without_padding);
    rows.row(&[RANDOM_STANDARD_NORMAL]).shape(shaped_by::<0>).runs_as(tf::RANDOM_STANDARD_NORMAL);
    rows.row(&[RANDOM_UNIFORM]).shape(shaped_by::<0>).runs_as(tf::RANDOM_UNIFORM);
    rows.row(&[RANGE]).shape(array::range).runs_as(tf::RANGE);
    rows.row(&[RANK])
        .shape(rules::rank_of)
        .runs_as(tf::RANK)
        .fold(|m| integers(m, &[m.operand(0)?.rank()? as i64]));
    rows.row(&[RESHAPE])
        .verify(keeps_scale)
        .verify(verify_reshape)
        .shape(rules::reshape)
        .runs_as(tf::RESHAPE)
        .fold(same_static_shape);
    rows.row(&[REVERSE_SEQUENCE]).shape(like::<0>).runs_as(tf::REVERSE_SEQUENCE);
    rows.row(&[REVERSE_V2]).shape(like::<0>).runs_as(tf::REVERSE_V2);
    rows.row(&[SCATTER_ND])
        .verify(gives_element_of::<1>)
        .verify(keeps_scale)
        .verify(scatter)
        .shape(array::scatter_nd)
        .runs_as(tf::SCATTER_ND);
    rows.row(&[SHAPE])
        .shape(rules::shape_of)
        .runs_as(tf::SHAPE)
        .fold(|m| integers(m, m.operand(0)?.static_shape()?));
    rows.row(&[SLICE])
        .verify(keeps_scale)
        .verify(slice)
        .shape(array::slice)
        .runs_as(tf::SLICE)
        .fold(same_static_shape);
    rows.row(&[SPARSE_TO_DENSE])
        .verify(gives_element_of::<2>)
        .verify(gives_element_of::<3>)
        .verify(|cx| {
            cx.operand(0)?.static_shape().or_unchecked()?;
            at_most(cx, 0, 1, 4)
        })
        .shape(shaped_by::<1>)
        .runs_as(tf::SPARSE_TO_DENSE);
    rows.row(&[SPLIT]).verify(keeps_scale).verify(split).shape(array::split).runs_as(tf::SPLIT);
    rows.row(&[SPLIT_V])
        .verify(keeps_scale)
        .verify(split_sizes)
        .shape(array::split_sized)
        .runs_as(tf::SPLIT_V);
    rows.row(&[SQUEEZE])
        .verify(keeps_scale)
        .shape(array::squeeze)
        .runs_as(tf::SQUEEZE)
        .fold(|m| m.result()?.rank().and_then(|_| same_type(m)));
    rows.row(&[STRIDED_SLICE])
        .verify(keeps_scale)
        .shape(array::strided_slice)
        .runs_as(tf::STRIDED_SLICE)
        .fold(whole_strided_slice);
    rows.row(&[TILE]).verify(keeps_scale).shape(array::tile).runs_as(tf::TILE);
    rows.row(&[TRANSPOSE])
        .verify(keeps_scale)
        .verify(transpose)
        .shape(array::transpose)
        .runs_as(tf::TRANSPOSE);
    rows.row(&[UNPACK]).verify(keeps_scale).verify(unpack).shape(array::unpack).runs_as(tf::UNPACK);
    rows.row(&[ZEROS_LIKE]).runs_as(tf::ZEROS_LIKE);
}

fn verify_paddings(cx: &Check<'_>) -> Verdict {
    at_most(cx, 1, 0, 5)?;
    cx.operand(1)?.static_shape().or_unchecked()?;
    let pairs = shape(cx, 1).dim(0);
    cx.shapes(pairs.meet(rank(cx, 0)? as i64, "the number of paddings and the operand's rank"))
        .map(drop)
}

fn without_padding(m: Match<'_>) -> Matched {
    require!(m.operand(1)?.is_splat_of(0.0));
    same_type(m)
}

/// The size along `axis` of an operand counts dimensions, of which the op handles only so many.
fn at_most(cx: &Check<'_>, operand: usize, axis: usize, most: i64) -> Verdict {
    ensure!(cx at cx.at_operand(operand), cx.operand(operand)?.dim(axis).is_none_or(|size| size <= most),
        Code::ShapeMismatch, "the op handles {most} dimensions at most");
    Ok(())
}

fn operand_shapes(cx: &Check<'_>) -> Vec<Shape> {
    (0..cx.op.operands().len()).map(|operand| shape(cx, operand)).collect()
}

fn transpose(cx: &Check<'_>) -> Verdict {
    let (input, output) = (cx.operand(0)?, cx.result(0)?);
    let moved = input.shape().unwrap_or_default().iter().filter(|&&size| size != 1).count();
    ensure!(cx at cx.at_operand(0), moved <= 6, Code::ShapeMismatch, "the op handles 6 dimensions at most, but for those of size 1");
    if let Some(sizes) = input.static_shape() {
        let length = shape(cx, 1).dim(0);
        cx.shapes(
            length.meet(sizes.len() as i64, "the length of the permutation and the operand's rank"),
        )?;
    }
    let (written, rank) = (constant(cx, 1)?, rank(cx, 0)?);
    let axes: Vec<i64> = cx.shapes(
        written.iter().map(|&axis| wrap_axis(axis, rank).map(|it| it as i64)).try_collect(),
    )?;
    cx.shapes(distinct_axes(&axes, Some(rank), "the permutation"))?;
    input.static_shape().and(output.static_shape()).or_unchecked()?;
    result_fits(cx, 0, &cx.shapes(tensor::transpose(&shape(cx, 0), &axes))?)?;
    let quantized_axis = |ty| Uniform::of(ty).and_then(|it| it.axis).or_unchecked();
    let (from, to) = (quantized_axis(input)?, quantized_axis(output)?);
    ensure!(
        cx,
        usize::try_from(to).ok().and_then(|to| axes.get(to)) == Some(&from),
        Code::TypeMismatch,
        "the permutation does not take the quantized axis from {from} to {to}"
    );
    Ok(())
}

fn concatenation(cx: &Check<'_>) -> Verdict {
    let rank = cx.result(0)?.rank().or_unchecked()?;
    let axis = cx.shapes(wrap_axis(cx.int("axis")?, rank))?;
    result_fits(cx, 0, &cx.shapes(tensor::concat(&operand_shapes(cx), axis as i64))?)
}

fn pack(cx: &Check<'_>) -> Verdict {
    attr_counts(cx, "values_count", cx.op.operands().len(), "operand")?;
    let first = shape(cx, 0);
    cx.shapes(tensor::expand_dims(&first, cx.int("axis")?, Dim::UNKNOWN))?;
    operand_shapes(cx)
        .iter()
        .try_for_each(|other| cx.shapes(first.meet(other, "the shapes of the operands")).map(drop))
}

fn unpack(cx: &Check<'_>) -> Verdict {
    attr_counts(cx, "num", cx.op.results().len(), "result")?;
    let axis = cx.shapes(wrap_axis(cx.int("axis")?, rank(cx, 0)?))?;
    let results = cx.op.results().len() as i64;
    cx.shapes(
        shape(cx, 0).dim(axis).meet(results, "the size of the axis and the number of results"),
    )?;
    ensure!(cx at cx.at_operand(0), cx.operand(0)?.element_count() != Some(0), Code::ShapeMismatch,
        "an empty tensor cannot be unpacked");
    let each = cx.shapes(tensor::reduce(&shape(cx, 0), &[axis as i64], false))?;
    (0..cx.op.results().len()).try_for_each(|result| result_fits(cx, result, &each))
}

fn split(cx: &Check<'_>) -> Verdict {
    ensure!(cx at cx.at_operand(0), cx.operand(0)?.element_count() == Some(1), Code::OperandType,
        "the axis is a tensor of one element");
    attr_counts(cx, "num_splits", cx.op.results().len(), "result")?;
    let (axis, input) = (scalar(cx, 0)?, shape(cx, 1));
    input.dim(cx.shapes(wrap_axis(axis, rank(cx, 1)?))?).size().or_unchecked()?;
    let each = cx.shapes(tensor::split(&input, axis, cx.int("num_splits")?))?;
    (0..cx.op.results().len()).try_for_each(|result| result_fits(cx, result, &each))
}

fn split_sizes(cx: &Check<'_>) -> Verdict {
    attr_counts(cx, "num_splits", cx.op.results().len(), "result")?;
    let axis = cx.shapes(wrap_axis(scalar(cx, 2)?, rank(cx, 0)?))?;
    let whole = shape(cx, 0).dim(axis);
    let parts = constant(cx, 1)?.len();
    attr_counts(cx, "num_splits", parts, "size")?;
    whole.size().or_unchecked()?;
    let mut parts = parts_of(cx, whole)?.into_iter().enumerate();
    parts.try_for_each(|(result, size)| result_fits(cx, result, &shape(cx, 0).with_dim(axis, size)))
}

fn slice(cx: &Check<'_>) -> Verdict {
    let (input, lengths) = (shape(cx, 0), [1, 2].map(|operand| shape(cx, operand).element_count()));
    if input.is_static() && lengths.iter().all(|length| length.is_static()) {
        for length in lengths {
            cx.shapes(length.meet(
                rank(cx, 0)? as i64,
                "the number of starts or sizes and the operand's rank",
            ))?;
        }
    }
    let axes = cx.constant_ints(1).or_else(|| cx.constant_ints(2)).or_unchecked()?.len();
    // Upstream holds the box against the operand only if all three are known in full.
    let is_known = input.is_static() && cx.constant_ints(1).and(cx.constant_ints(2)).is_some();
    let bounds = if is_known { input } else { Shape::UNRANKED };
    cx.shapes(tensor::slice_sized(&bounds, &sizes(cx, 1, axes), &sizes(cx, 2, axes))).map(drop)
}

fn scatter(cx: &Check<'_>) -> Verdict {
    let (indices, updates) = (shape(cx, 0), shape(cx, 1));
    (indices.is_static() && updates.is_static()).then_some(()).or_unchecked()?;
    let (batch, depth) = (indices.skip_back(1), indices.dim_back(0));
    for (axis, size) in batch.dims().or_unchecked()?.iter().enumerate() {
        cx.shapes(
            size.meet(updates.dim(axis), "the leading sizes of the indices and the updates"),
        )?;
    }
    let slice = updates.skip(batch.rank().or_unchecked()?);
    let rank = depth + slice.rank().or_unchecked()? as i64;
    cx.shapes(
        shape(cx, 2)
            .dim(0)
            .meet(rank, "the length of the shape and the rank that the updates imply"),
    )?;
    let result_rank = cx.result(0)?.rank().map(|rank| rank as i64);
    cx.shapes(
        shape(cx, 2).dim(0).meet(result_rank, "the length of the shape and the result's rank"),
    )?;
    let sizes = constant(cx, 2)?;
    ensure!(cx at cx.at_operand(2), sizes.iter().all(|&size| size > 0), Code::InvalidOp, "the sizes must be positive");
    let (whole, depth) =
        (Shape::new(&sizes), depth.size().and_then(|it| it.try_into().ok()).or_unchecked()?);
    cx.shapes(slice.meet(&whole.skip(depth), "the trailing sizes of the updates and the shape"))?;
    cx.result(0)?.static_shape().or_unchecked()?;
    result_fits(cx, 0, &whole)
}

/// An op that only moves stored values cannot change what they stand for.
pub(crate) fn keeps_scale(cx: &Check<'_>) -> Verdict {
    let elements = cx.op.operand_types().chain(cx.op.result_types()).map(Type::element);
    let mut quantized = elements.filter(|element| element.is("quant.uniform"));
    let first = quantized.next().or_unchecked()?;
    for other in quantized.filter(|&other| other != first) {
        let (ours, theirs) = Uniform::of(first).zip(Uniform::of(other)).or_unchecked()?;
        let moves_axis = matches!(
            cx.op.name().mnemonic(),
            "reshape" | "transpose" | "broadcast_to" | "dynamic_update_slice"
        ) && ours.axis.and(theirs.axis).is_some()
            && (&ours.scales, &ours.zero_points, ours.expressed)
                == (&theirs.scales, &theirs.zero_points, theirs.expressed);
        // This one kernel rescales its inputs.
        let rescales = cx.op.is(CONCATENATION)
            && ours.storage.is_unsigned()
            && ours.storage.width() == Some(8);
        ensure!(
            cx,
            moves_axis && is_stored_alike(first, other)
                || rescales && ours.storage == theirs.storage,
            Code::TypeMismatch,
            "the op cannot change how values are quantized, but has `{first}` and `{other}`"
        );
    }
    Ok(())
}

fn dilate(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let spread = |by: Dim| Pad { interior: by - 1, ..Pad::edges(0, 0) };
    let pads: Vec<_> = array::per_axis(cx, 1, &input)?.into_iter().map(spread).collect();
    cx.set(0, tensor::pad(&input, &pads)?)
}

fn whole_strided_slice(m: Match<'_>) -> Matched {
    require!(m.operand(3)?.is_splat_of(1.0));
    require!(
        ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]
            .iter()
            .all(|mask| m.int(mask).is_ok_and(|it| it == 0))
    );
    same_static_shape(m)
}

/// The start is clamped so that the update fits, so one of the whole size starts at 0.
fn whole_update(m: Match<'_>) -> Matched {
    let [input, update, start] = m.operands()?;
    require!(input.static_shape()? == update.static_shape()? && start.is_splat_of(0.0));
    m.fold_to(update)
}

fn without_empty_parts(m: Match<'_>) -> Matched {
    let is_kept = |part: &Val<'_>| part.ty().element_count() != Some(0);
    let kept: Vec<_> = m.all_operands().into_iter().filter(is_kept).collect();
    require!(
        m.ty()?.element_count() != Some(0) && m.result()?.shape().is_ok_and(|it| !it.contains(&0))
    );
    match *kept {
        [only] if has_no_activation(m) && only.ty() == m.ty()? => m.fold_to(only),
        [_, ..] if kept.len() < m.op.operand_ids().len() => m.set_operands(kept),
        _ => Ok(()),
    }
}

fn integers(m: Match<'_>, values: &[i64]) -> Matched {
    let ty = m.ty()?;
    require!(ty.element().is_integer() && ty.element_count() == Some(values.len() as i64));
    m.fold_to_constant(m.indices(ty, values.iter().copied()))
}
