//! Rules for array ops that take their axes and sizes as operands, as TensorFlow's and TFLite's do.

use mlir_analyzer_tensor::{self as tensor, Dim, Pad, Shape, StridedSlice, require, wrap_axis};

use super::context::Context;
use super::fact::MAX_VALUES;
use super::rules::{self, set_reshaped};
use super::{Known, Outcome, Stop, values};

/// Unknown sizes, `extra` more of them than `shape` has.
pub fn rank_only(shape: &Shape, extra: isize) -> Shape {
    shape
        .rank()
        .and_then(|rank| rank.checked_add_signed(extra))
        .map_or(Shape::UNRANKED, Shape::of_rank)
}

/// The elements of an operand that has one for each axis of `shape`.
pub fn per_axis(cx: &Context<'_>, operand: usize, shape: &Shape) -> Outcome<Vec<Dim>> {
    cx.values(operand).or_else(|_| Ok(vec![Dim::UNKNOWN; shape.rank().known()?]))
}

/// The rows of an operand with two columns; `count` unknown ones if its size is not known.
pub fn pads(cx: &Context<'_>, operand: usize, count: Option<usize>) -> Outcome<Vec<Pad>> {
    let Ok(amounts) = cx.values(operand) else {
        let rows = cx.shape(operand).dim(0).size().and_then(|rows| usize::try_from(rows).ok());
        let count = count.or(rows.filter(|&rows| rows <= tensor::MAX_RANK)).known()?;
        return Ok(vec![Pad::edges(Dim::UNKNOWN, Dim::UNKNOWN); count]);
    };
    Ok(amounts.chunks_exact(2).map(|row| Pad::edges(row[0], row[1])).collect())
}

/// `(input, axis)`.
pub fn expand_dims(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, rank_only(&cx.shape(0), 1))?;
    set_reshaped(cx, tensor::expand_dims(&cx.shape(0), cx.int(1)?, Dim::ONE)?)
}

pub fn squeeze(cx: &mut Context<'_>) -> Outcome {
    let axes = cx.attr_ints("squeeze_dims").unwrap_or_default();
    set_reshaped(cx, tensor::squeeze(&cx.shape(0), &axes)?)
}

/// `(input, permutation)`.
pub fn transpose(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let Ok(permutation) = cx.ints(1) else {
        let rank = input.rank().or(cx.values(1).ok().map(|axes| axes.len())).known()?;
        return cx.set(
            0,
            if rank <= 1 && input.rank().is_some() { input } else { Shape::of_rank(rank) },
        );
    };
    let rank = permutation.len();
    let axes: Result<Vec<_>, _> =
        permutation.iter().map(|&a| wrap_axis(a, rank).map(|a| a as i64)).collect();
    cx.set(0, tensor::transpose(&input, &axes?)?)
}

/// `(input, shape)`.
pub fn broadcast_to(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::broadcast_to(&cx.shape(0), &cx.shape_from(1))?)
}

/// Two shapes as lists, and the list of the shape to which they broadcast.
pub fn broadcast_args(cx: &mut Context<'_>) -> Outcome {
    rules::set_listed(cx, 0, &tensor::broadcast(&cx.shape_from(0), &cx.shape_from(1))?)
}

/// `(input, multiples)`.
pub fn tile(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let shape = tensor::tile(&input, &per_axis(cx, 1, &input)?)?;
    values::fill(cx, shape, cx.value(0))
}

/// `(shape, value)`.
pub fn fill(cx: &mut Context<'_>) -> Outcome {
    values::fill(cx, cx.shape_from(0), cx.value(1))
}

/// `(start, limit, step)`.
pub fn range(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::of_rank(1))?;
    let float = |operand| cx.fact(operand).literal()?.as_dense()?.float(0);
    if let [Some(start), Some(limit), Some(step)] = [0, 1, 2].map(float) {
        // The op divides in its own precision, which decides a quotient that is nearly whole.
        let narrow = cx.fact(0).base_type().element().width() == Some(32);
        let round = |value: f64| if narrow { f64::from(value as f32) } else { value };
        let count = round(round(limit - start) / step).ceil();
        return cx.set(0, [Dim::from((0.0..1e15).contains(&count).then_some(count as i64))]);
    }
    let (start, limit, step) = (cx.value(0), cx.value(1), cx.int(2)?);
    require!(step != 0, "the step of a range is 0");
    let Some((start, limit)) = start.size().zip(limit.size()) else {
        return cx
            .set(0, [if start.is(0) && step > 0 { limit.div_ceil(step) } else { Dim::UNKNOWN }]);
    };
    let count = tensor::range_length(start, limit, step).known()?;
    cx.set(0, [Dim::new(count)])?;
    let listed = (0..count).take(MAX_VALUES + 1);
    cx.set_values(0, listed.map(|index| Dim::new(index) * step + start).collect())
}

/// `(indices, depth, ...)`.
pub fn one_hot(cx: &mut Context<'_>) -> Outcome {
    let depth = cx.value(1);
    require!(!depth.is_negative(), [depth], "the depth {depth} is negative");
    cx.set(0, tensor::expand_dims(&cx.shape(0), cx.attr_int("axis")?, depth)?)
}

pub fn pack(cx: &mut Context<'_>) -> Outcome {
    values::stack(cx, 0..cx.operand_count(), cx.attr_int("axis")?)
}

pub fn unpack(cx: &mut Context<'_>) -> Outcome {
    let (input, axis, count) = (cx.shape(0), cx.attr_int("axis")?, cx.result_count());
    let size = input.dim(wrap_axis(axis, input.rank().known()?)?);
    size.meet(count as i64, "the unpacked size and the number of results")?;
    cx.set_all(tensor::reduce(&input, &[axis], false)?)?;
    (0..count).try_for_each(|result| values::pick(cx, 0, result, [result as i64]))
}

/// `(axis, input)`.
pub fn split(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(rank_only(&cx.shape(1), 0))?;
    let count = cx.result_count();
    let part = tensor::split(&cx.shape(1), cx.int(0)?, count as i64)?;
    cx.set_all(part.clone())?;
    let length = part.element_count().size().known()?;
    let start = |result: usize| length.saturating_mul(result as i64);
    (0..count).try_for_each(|result| values::pick(cx, 1, result, start(result)..start(result + 1)))
}

/// `(input, sizes, axis)`, where one size may be -1 for "the rest".
pub fn split_sized(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    cx.set_all(rank_only(&input, 0))?;
    let axis = wrap_axis(cx.int(2)?, input.rank().known()?)?;
    let sizes = cx.values(1).unwrap_or_else(|_| vec![Dim::UNKNOWN; cx.result_count()]);
    let given: Dim = sizes.iter().copied().filter(|size| !size.is_negative()).sum();
    let rest = input.dim(axis) - given;
    require!(
        if sizes.iter().any(|size| size.is(-1)) {
            !rest.is_negative()
        } else {
            rest.size().unwrap_or(0) == 0
        },
        [input.dim(axis)],
        "parts of {given} in all do not split the size {}",
        input.dim(axis)
    );
    let part =
        |size: Dim| input.clone().with_dim(axis, if size.is_negative() { rest } else { size });
    cx.set_each(sizes.into_iter().map(part))
}

/// `(input, starts, sizes)`.
pub fn slice(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let sizes = per_axis(cx, 2, &input)
        .or_else(|_| Ok::<_, Stop>(vec![Dim::UNKNOWN; cx.values(1)?.len()]))?;
    let starts = per_axis(cx, 1, &Shape::of_rank(sizes.len()))?;
    let shape = tensor::slice_sized(&input, &starts, &sizes)?;
    cx.set(0, shape.clone())?;
    let (start, length) = cx.value(1).size().zip(shape.dim(0).size()).known()?;
    values::pick(cx, 0, 0, start..start.saturating_add(length))
}

/// `(input, begin, end, strides)`. With the `offset` flag, `end` counts from `begin`.
pub fn strided_slice(cx: &mut Context<'_>) -> Outcome {
    let count = (1..4).find_map(|operand| cx.values(operand).ok()).known()?.len();
    let [begin, mut end, steps] =
        [1, 2, 3].map(|operand| cx.values(operand).unwrap_or_else(|_| vec![Dim::UNKNOWN; count]));
    if cx.flag("offset") {
        end.iter_mut().zip(&begin).for_each(|(end, &begin)| *end = *end + begin);
    }
    let masks = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"];
    let masks = masks.map(|name| cx.attr_int(name).unwrap_or(0));
    let subscript = StridedSlice::from_masks(&begin, &end, &steps, masks)?;
    cx.set(0, subscript.apply(&cx.shape(0))?)?;
    let &[entry] = &subscript.0[..] else { return Err(Stop::Unknown) };
    let (first, step, count) = entry.positions(cx.values(0)?.len() as i64).known()?;
    values::pick(cx, 0, 0, (0..count).map(|index| first + index * step))
}

/// The indices are the second operand, and pick along `axis` of `params`.
pub fn take(cx: &mut Context<'_>, params: &Shape, axis: Outcome<i64>) -> Outcome {
    let (indices, batch_dims) = (cx.shape(1), cx.attr_int("batch_dims").unwrap_or(0));
    let Ok(axis) = axis else {
        let wrap = if batch_dims < 0 { indices.rank().known()? as i64 } else { 0 };
        let kept = isize::try_from(batch_dims + wrap).ok().filter(|&count| count >= 0).known()?;
        return cx.set(0, rank_only(&params.then(&indices), -1 - kept));
    };
    cx.set(0, tensor::take(params, &indices, axis, batch_dims)?)?;
    values::pick(cx, 0, 0, cx.ints(1)?)
}

/// `(params, indices)`.
pub fn gather_nd(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::gather_nd(&cx.shape(0), &cx.shape(1))?)
}

/// `(indices, updates, shape)`.
pub fn scatter_nd(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::scatter_nd(&cx.shape_from(2), &cx.shape(0), &cx.shape(1))?)
}

/// `(input, paddings, ...)`.
pub fn pad(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    cx.set(0, tensor::pad(&input, &pads(cx, 1, input.rank())?)?)
}

/// `(input, block sizes, paddings)`.
pub fn space_to_batch(cx: &mut Context<'_>) -> Outcome {
    move_blocks(cx, tensor::space_to_batch)
}

/// `(input, block sizes, crops)`.
pub fn batch_to_space(cx: &mut Context<'_>) -> Outcome {
    move_blocks(cx, tensor::batch_to_space)
}

pub type BlockMove = fn(&Shape, &[Dim], &[Pad]) -> tensor::Result<Shape>;

fn move_blocks(cx: &mut Context<'_>, apply: BlockMove) -> Outcome {
    cx.set(0, rank_only(&cx.shape(0), 0))?;
    let blocks = cx.values(1)?;
    let pads = pads(cx, 2, Some(blocks.len()))?;
    require!(pads.len() == blocks.len(), "each block size needs one pair of amounts");
    cx.set(0, apply(&cx.shape(0), &blocks, &pads)?)
}

/// `(input, axes)`.
pub fn reduce(cx: &mut Context<'_>) -> Outcome {
    let (input, keep_dims) = (cx.shape(0), cx.flag("keep_dims"));
    match cx.ints(1) {
        Ok(axes) => cx.set(0, tensor::reduce(&input, &axes, keep_dims)?),
        Err(_) if keep_dims => cx.set(0, input.map(|_, dim| dim.join(Dim::ONE).with_bound(None))),
        // Several axes might repeat.
        Err(_) if cx.values(1)?.len() == 1 => cx.set(0, rank_only(&input, -1)),
        Err(stop) => Err(stop),
    }
}

/// As [`reduce`]. The product of a shape is its number of elements.
pub fn reduce_product(cx: &mut Context<'_>) -> Outcome {
    reduce(cx)?;
    cx.result(0).shape().element_count().size().filter(|&count| count == 1).known()?;
    cx.set_values(0, vec![cx.values(0)?.into_iter().fold(Dim::ONE, values::times)])
}

/// `(input, axis)`.
pub fn arg_extreme(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    if input.rank().known()? <= 1 {
        return rules::scalar(cx);
    }
    cx.set(0, rank_only(&input, -1))?;
    cx.set(0, tensor::reduce(&input, &[cx.int(1)?], false)?)
}

/// `(data, sorted segment ids)`.
pub fn sorted_segments(cx: &mut Context<'_>) -> Outcome {
    let last = cx.values(1).ok().and_then(|ids| ids.last().copied()).unwrap_or(Dim::UNKNOWN);
    cx.set(0, cx.shape(0).with_dim(0, count(last + 1)))
}

/// `(data, segment ids, number of segments)`.
pub fn unsorted_segments(cx: &mut Context<'_>) -> Outcome {
    let rest = cx.shape(0).skip(cx.shape(1).rank().known()?);
    cx.set(0, Shape::from([count(cx.value(2))]).then(&rest))
}

/// An operand's element as a size: unknown if it is negative.
pub fn count(value: Dim) -> Dim {
    if value.is_negative() { Dim::UNKNOWN } else { value }
}

/// `(input, k)`.
pub fn top_k(cx: &mut Context<'_>) -> Outcome {
    let (input, k) = (cx.shape(0), count(cx.value(1)));
    input.require_min_rank(1, "the input")?;
    let size = input.dim_back(0);
    require!(!(size - k).is_negative(), [k, size], "there are no {k} largest among {size}");
    cx.set_all(input.skip_back(1).then(&[k].into()))
}

/// The distinct elements of a list, the index of each element among them, and their counts.
pub fn unique(cx: &mut Context<'_>) -> Outcome {
    cx.set_each([Shape::of_rank(1), cx.shape(0), Shape::of_rank(1)])
}

/// The indices of the true elements.
pub fn where_true(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, [Dim::UNKNOWN, cx.shape(0).rank().map(|rank| rank as i64).into()])
}

/// `(condition, then, else)`, where the condition may have fewer axes.
pub fn select(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, rules::common_shape(&cx.shapes(1..3))?)?;
    if cx.shape(0).rank() > Some(1) {
        cx.set(0, cx.shape(0))?;
    }
    Ok(())
}

/// A batch of square matrices from their diagonals.
pub fn matrix_diag(cx: &mut Context<'_>) -> Outcome {
    let diagonals = cx.shape(0);
    diagonals.require_min_rank(1, "the diagonal")?;
    cx.set(0, diagonals.then(&[diagonals.dim_back(0)].into()))
}

/// `(input, lengths)`: the transform of real numbers along the last `AXES` axes, or its inverse.
pub fn real_fft<const AXES: usize, const INVERSE: bool>(cx: &mut Context<'_>) -> Outcome {
    let mut lengths = cx.shape_from(1).with_rank(AXES, "the transform")?;
    if let Some(last) = lengths.last_mut().filter(|_| !INVERSE) {
        *last = last.map(|length| Some(if length == 0 { 0 } else { length / 2 + 1 }));
    }
    cx.shape(0).require_min_rank(AXES, "the input")?;
    cx.set(0, cx.shape(0).skip_back(AXES).then(&lengths.into()))
}

/// `(logits, number of samples, ...)`.
pub fn multinomial(cx: &mut Context<'_>) -> Outcome {
    let [batch, _] = cx.shape(0).unpack("the logits")?;
    cx.set(0, [batch, count(cx.value(1))])
}

/// `(images, size)`, with the channels last.
pub fn resize(cx: &mut Context<'_>) -> Outcome {
    let [batch, _, _, channels] = cx.shape(0).unpack("the images")?;
    let [height, width] = cx.shape_from(1).unpack("the new size")?;
    cx.set(0, [batch, height, width, channels])
}

/// Lists of at most as many entries as the third operand says, and then their number.
pub fn non_max_suppression(cx: &mut Context<'_>, is_padded: bool) -> Outcome {
    let length = if is_padded { count(cx.value(2)) } else { Dim::UNKNOWN };
    let lists = vec![Shape::from([length]); cx.result_count().saturating_sub(1)];
    cx.set_each(lists.into_iter().chain([Shape::SCALAR]))
}
