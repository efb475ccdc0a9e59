//! Ops that pick or place parts of tensors by index.

use itertools::Itertools;
use mlir_analyzer_ir::Code;
use mlir_analyzer_tensor::{self as tensor, Dim, Pad, Shape, wrap_axis};

use crate::Hooks;
use crate::tf::checks::{constant, rank, result_fits, scalar, shape, sizes};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

/// A mask has a bit for each entry of a subscript.
const MASK_BITS: i64 = 32;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("Slice", slice);
    hooks.verify("StridedSlice StridedSliceGrad", strided_slice);
    hooks.verify("GatherV2", gather);
    hooks.verify("DynamicStitch", dynamic_stitch);
    hooks.verify("TensorScatterUpdate", |cx| {
        let (depth, rank) = (shape(cx, 1).dim_back(0).size().or_unchecked()?, rank(cx, 0)?);
        ensure!(cx at cx.at_operand(1), depth <= rank as i64, Code::ShapeMismatch,
            "coordinates of length {depth} cannot index a tensor of rank {rank}");
        Ok(())
    });
    hooks.verify(
        "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum",
        segments,
    );
    hooks.verify("BatchToSpace", batch_to_space);
    hooks.verify("BatchToSpaceND", |cx| {
        cx.operand(1)?.static_shape().and(cx.operand(2)?.static_shape()).or_unchecked()?;
        pairs_per_block(cx).map(drop)
    });
    hooks.verify("SpaceToBatchND", space_to_batch);
}

fn slice(cx: &Check<'_>) -> Verdict {
    let length = cx
        .shapes(shape(cx, 1).dim(0).meet(shape(cx, 2).dim(0), "the numbers of starts and sizes"))?;
    let input = shape(cx, 0);
    if let Some(rank) = input.rank() {
        cx.shapes(length.meet(rank as i64, "the number of starts and the operand's rank"))?;
        result_fits(cx, 0, &Shape::of_rank(rank))?;
    }
    let axes = cx.constant_ints(1).or_else(|| cx.constant_ints(2)).or_unchecked()?.len();
    let (starts, sizes) = (sizes(cx, 1, axes), sizes(cx, 2, axes));
    let cut = cx.shapes(tensor::slice_sized(&input, &starts, &sizes))?;
    // Upstream holds the result only to sizes that are spelled out, and only if the starts are too.
    constant(cx, 1).and(rank(cx, 0))?;
    result_fits(cx, 0, &cut.map(|axis, size| if sizes[axis].is(-1) { Dim::UNKNOWN } else { size }))
}

fn strided_slice(cx: &Check<'_>) -> Verdict {
    let mut length = Dim::UNKNOWN;
    for operand in 1..4 {
        let listed = cx.constant_ints(operand).map(|values| values.len() as i64);
        let own = shape(cx, operand).dim(0).size().or(listed);
        length = cx.shapes(length.meet(own, "the lengths of begin, end and strides"))?;
    }
    ensure!(
        cx,
        length.size().is_none_or(|length| length < MASK_BITS),
        Code::ShapeMismatch,
        "a subscript has fewer than {MASK_BITS} entries"
    );
    ensure!(cx at cx.at_attr("ellipsis_mask"), cx.int("ellipsis_mask")?.count_ones() <= 1, Code::InvalidAttribute,
        "a subscript has one ellipsis at most");
    ensure!(cx at cx.at_operand(3), !constant(cx, 3)?.contains(&0), Code::InvalidOp, "a stride cannot be 0");
    Ok(())
}

fn gather(cx: &Check<'_>) -> Verdict {
    let mut batch = cx.int("batch_dims")?;
    if let Some(rank) = cx.operand(1)?.rank().map(|rank| rank as i64) {
        ensure!(cx at cx.at_attr("batch_dims"), (-rank..=rank).contains(&batch), Code::InvalidAttribute,
            "indices of rank {rank} cannot have {batch} batch dimensions");
        batch += if batch < 0 { rank } else { 0 };
    }
    let axis = match (scalar(cx, 2)?, cx.operand(0)?.rank()) {
        (axis, Some(rank)) => cx.shapes(wrap_axis(axis, rank))? as i64,
        (axis, None) => axis,
    };
    ensure!(cx at cx.at_operand(2), axis < 0 || axis >= batch, Code::InvalidOp,
        "axis {axis} is among the {batch} batch dimensions");
    Ok(())
}

/// The rest of the shape of `data`, which must start with that of `indices`.
fn after_prefix(cx: &Check<'_>, indices: usize, data: usize) -> Verdict<Shape> {
    let (prefix, whole) = (shape(cx, indices), shape(cx, data));
    let Some((length, dims)) = prefix.rank().zip(whole.dims()) else { return Ok(Shape::UNRANKED) };
    let start = Shape::from(dims.get(..length).unwrap_or(dims));
    cx.shapes(prefix.meet(&start, "the shape of the indices and the start of the data's"))?;
    Ok(whole.skip(length))
}

fn dynamic_stitch(cx: &Check<'_>) -> Verdict {
    let inputs = cx.op.operands().len() / 2;
    ensure!(cx, inputs > 0, Code::Arity, "the op needs indices and data");
    let (mut row, mut rows) = (Shape::UNRANKED, Some(Vec::new()));
    for input in 0..inputs {
        let indices = cx.constant_ints(input);
        ensure!(cx at cx.at_operand(input), indices.iter().flatten().all(|&index| index >= 0), Code::InvalidOp,
            "an index cannot be negative");
        rows = rows.zip(indices).map(|(mut rows, indices)| {
            rows.extend(indices.into_iter().dedup());
            rows
        });
        row = cx.shapes(
            row.meet(&after_prefix(cx, input, inputs + input)?, "the shapes of the rows"),
        )?;
    }
    let mut rows = rows.or_unchecked()?;
    rows.sort_unstable();
    rows.dedup();
    let missing = (0..).zip(&rows).find(|(index, row)| index != *row);
    ensure!(
        cx,
        missing.is_none(),
        Code::InvalidOp,
        "no index names row {}",
        missing.map_or(0, |it| it.0)
    );
    result_fits(cx, 0, &Shape::new(&[rows.len() as i64]).then(&row))
}

fn segments(cx: &Check<'_>) -> Verdict {
    after_prefix(cx, 1, 0)?;
    ensure!(cx at cx.at_operand(2), scalar(cx, 2)? >= 0, Code::InvalidOp, "the number of segments cannot be negative");
    Ok(())
}

/// The constant amounts before and after each axis; unknown ones if they are not constant.
fn edges(cx: &Check<'_>, operand: usize, axes: usize) -> Verdict<Vec<Pad>> {
    let amounts = sizes(cx, operand, 2 * axes);
    ensure!(cx at cx.at_operand(operand), !amounts.iter().any(|amount| amount.is_negative()), Code::InvalidOp,
        "an amount to pad or crop cannot be negative");
    Ok(amounts.chunks_exact(2).map(|pair| Pad::edges(pair[0], pair[1])).collect())
}

fn batch_to_space(cx: &Check<'_>) -> Verdict {
    cx.shapes(
        shape(cx, 1).meet(&Shape::new(&[2, 2]), "the shape of the crops and that of two pairs"),
    )?;
    let (input, blocks) = (shape(cx, 0), [Dim::new(cx.int("block_size")?); 2]);
    result_fits(cx, 0, &cx.shapes(tensor::batch_to_space(&input, &blocks, &edges(cx, 1, 2)?))?)?;
    for axis in 1..3 {
        let (most, output) = (input.dim(axis) * blocks[0], Shape::of(cx.result(0)?).dim(axis));
        ensure!(
            cx,
            !(most - output).is_negative(),
            Code::ShapeMismatch,
            "axis {axis} of the result has the size {most} at most, not {output}"
        );
    }
    Ok(())
}

/// The number of spatial axes, each of which has a block size and a pair of amounts.
fn pairs_per_block(cx: &Check<'_>) -> Verdict<Dim> {
    let pairs = [shape(cx, 1).dim(0), Dim::new(2)].into();
    Ok(cx
        .shapes(
            shape(cx, 2).meet(&pairs, "the shape of the amounts and that of a pair for each block"),
        )?
        .dim(0))
}

fn space_to_batch(cx: &Check<'_>) -> Verdict {
    let axes = usize::try_from(pairs_per_block(cx)?.size().or_unchecked()?).ok();
    let axes = axes.filter(|&axes| axes <= tensor::MAX_RANK).or_unchecked()?;
    let (input, blocks) = (shape(cx, 0), sizes(cx, 1, axes));
    cx.shapes(tensor::space_to_batch(&input, &blocks, &edges(cx, 2, axes)?)).map(drop)
}
