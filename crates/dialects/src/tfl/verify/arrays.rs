//! Ops that move data about.

use itertools::Itertools;
use mlir_analyzer_ir::Code;
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, distinct_axes, wrap_axis};

use crate::Hooks;
use crate::quant::Uniform;
use crate::tf::checks::{attr_counts, constant, parts_of, rank, result_fits, scalar, shape, sizes};
use crate::tf::verify::reshape;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("reshape", reshape);
    hooks.verify("transpose", transpose);
    hooks.verify("bitcast", bitcast);
    hooks.verify("concatenation", concatenation);
    hooks.verify("pack", pack);
    hooks.verify("unpack", unpack);
    hooks.verify("split", split);
    hooks.verify("split_v", split_sizes);
    hooks.verify("slice", slice);
    hooks.verify("scatter_nd", scatter);
    hooks.verify("pad padv2", |cx| {
        at_most(cx, 1, 0, 5)?;
        cx.operand(1)?.static_shape().or_unchecked()?;
        let pairs = shape(cx, 1).dim(0);
        cx.shapes(pairs.meet(rank(cx, 0)? as i64, "the number of paddings and the operand's rank"))
            .map(drop)
    });
    hooks.verify("broadcast_to", |cx| at_most(cx, 1, 0, 8));
    hooks.verify("sparse_to_dense", |cx| {
        cx.operand(0)?.static_shape().or_unchecked()?;
        at_most(cx, 0, 1, 4)
    });
    hooks.verify("gather", |cx| {
        ensure!(cx at cx.at_operand(0), !cx.operand(0)?.element().is("tf_type.string") || rank(cx, 0)? == 1,
            Code::OperandType, "strings can be gathered only from a vector");
        Ok(())
    });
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

/// Upstream asks only that the narrower elements make up whole wider ones.
fn bitcast(cx: &Check<'_>) -> Verdict {
    let (from, to) =
        cx.operand(0)?.element().width().zip(cx.result(0)?.element().width()).or_unchecked()?;
    let ratio = to.checked_div(from).filter(|&ratio| ratio > 1).or_unchecked()?;
    cx.shapes(shape(cx, 0).dim_back(0).divide(i64::from(ratio), "the last size")).map(drop)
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
