//! Ops that join, regroup and parse data, and have no counterpart in other dialects.

use std::ops::Range;

use mlir_analyzer_ir::Attr;
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, wrap_axis};

use super::attr_shape;
use crate::shape::{Context, Fact, Known, MAX_VALUES, Outcome, array, rules, values};

/// The written type counts where the value has another shape, as older exporters' lone numbers do.
pub(super) fn constant(cx: &mut Context<'_>) -> Outcome {
    let value = Fact::constant(cx.attr("value")?);
    cx.suggest(0, value.shape());
    cx.set_fact(0, &value.with_shape(Shape::UNRANKED))
}

pub(super) fn concat(cx: &mut Context<'_>, operands: Range<usize>, axis: usize) -> Outcome {
    match cx.int(axis) {
        Ok(axis) => values::concat(cx, operands, axis),
        Err(_) => {
            cx.set(0, Shape::of_rank(cx.shapes(operands).iter().find_map(Shape::rank).known()?))
        }
    }
}

/// Without `incompatible_shape_error`, operands that do not broadcast give a scalar.
pub(super) fn equal(cx: &mut Context<'_>) -> Outcome {
    let (lhs, rhs) = (cx.shape(0), cx.shape(1));
    if cx.flag("incompatible_shape_error") || lhs.rank() == Some(0) || rhs.rank() == Some(0) {
        return rules::broadcast(cx);
    }
    (lhs.is_static() && rhs.is_static()).then_some(()).known()?;
    cx.set(0, tensor::broadcast(&lhs, &rhs).unwrap_or(Shape::SCALAR))
}

/// For each of two shapes, the axes along which a gradient of their broadcast must be summed.
pub(super) fn broadcast_gradient_args(cx: &mut Context<'_>) -> Outcome {
    rules::ranked::<1>(cx)?;
    let shapes = [cx.ints(0)?, cx.ints(1)?];
    let rank = shapes[0].len().max(shapes[1].len());
    for (result, sizes) in shapes.iter().enumerate() {
        let is_stretched =
            |axis: &usize| (axis + sizes.len()).checked_sub(rank).is_none_or(|at| sizes[at] == 1);
        let axes = (0..rank).filter(is_stretched).filter(|_| shapes[0] != shapes[1]);
        let axes: Vec<_> = axes.map(|axis| Dim::new(axis as i64)).collect();
        cx.set(result, [Dim::new(axes.len() as i64)])?;
        cx.set_values(result, axes)?;
    }
    Ok(())
}

/// Lists of indices, and then as many tensors whose slices go there.
pub(super) fn stitch(cx: &mut Context<'_>) -> Outcome {
    let count = cx.operand_count() / 2;
    let slice = |list| {
        cx.shape(list).rank().map_or(Shape::UNRANKED, |rank| cx.shape(count + list).skip(rank))
    };
    let slice = rules::common_shape(&(0..count).map(slice).collect::<Vec<_>>())?;
    let indices = (0..count).map(|list| cx.ints(list)).collect::<Outcome<Vec<_>>>();
    let last =
        indices.as_ref().ok().map(|lists| lists.iter().flatten().copied().max().unwrap_or(-1));
    let length = array::count(Dim::from(last) + 1);
    cx.set(0, Shape::from([length]).then(&slice))?;
    let length =
        length.size().filter(|&length| length <= MAX_VALUES as i64 && slice.rank() == Some(0));
    let mut merged = vec![Dim::UNKNOWN; length.known()? as usize];
    for (list, indices) in indices?.into_iter().enumerate() {
        for (index, value) in indices.into_iter().zip(cx.values(count + list)?) {
            *merged.get_mut(index as usize).known()? = value;
        }
    }
    cx.set_values(0, merged)
}

/// `(data, partitions)`.
pub(super) fn partition(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(Shape::of_rank(1).then(&cx.shape(0).skip(cx.shape(1).rank().known()?)))
}

/// `(input, axes)`, with one axis or none.
pub(super) fn unique_along(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    cx.set_each([array::rank_only(&input, 0), Shape::of_rank(1), Shape::of_rank(1)])?;
    let axis = wrap_axis(cx.ints(1)?.pop().unwrap_or(0), input.rank().known()?)?;
    cx.set_each([input.clone().with_dim(axis, Dim::UNKNOWN), [input.dim(axis)].into()])
}

/// The first operand, with as many rows as another says. One that the op lacks says nothing.
pub(super) fn with_rows<const OPERAND: usize>(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape(0).with_dim(0, array::count(cx.value(OPERAND))))
}

/// `(input, paddings)`, of which the result is the part that was not padding.
pub(super) fn unpad(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let crop = |pad: tensor::Pad| tensor::Pad::edges(Dim::new(0) - pad.low, Dim::new(0) - pad.high);
    let crops: Vec<_> = array::pads(cx, 1, input.rank())?.into_iter().map(crop).collect();
    cx.set(0, tensor::pad(&input, &crops)?)
}

/// The results have the shapes that an attribute states: one for all, or a list.
pub(super) fn stated(cx: &mut Context<'_>) -> Outcome {
    let names = ["shape", "shapes", "output_shapes", "result_shapes", "full_shape", "Sout"];
    let attr = names.into_iter().find_map(|name| cx.attr(name).ok()).known()?;
    cx.set_each(attr.as_array().unwrap_or(std::slice::from_ref(attr)).iter().map(attr_shape))
}

/// The indices, the values and the shapes of the sparse features; the dense ones; the values and
/// the splits of the ragged ones.
pub(super) fn parse_example(cx: &mut Context<'_>) -> Outcome {
    let groups = cx.def()?.result_groups(cx.op()).known()?;
    let batch = cx.shape(0);
    let rank = Dim::from(batch.rank().map(|rank| rank as i64 + 1));
    let dense = cx.attr("dense_shapes").ok().and_then(Attr::as_array).unwrap_or_default();
    for (group, results) in groups.into_iter().enumerate() {
        for (index, result) in results.enumerate() {
            let shape = match group {
                0 => [Dim::UNKNOWN, rank].into(),
                2 => [rank].into(),
                3 => batch.then(&dense.get(index).map_or(Shape::UNRANKED, attr_shape)),
                5 if batch.rank() == Some(1) => [batch.dim(0) + 1].into(),
                _ => Shape::of_rank(1),
            };
            cx.set(result, shape)?;
        }
    }
    Ok(())
}

/// The results have these shapes, where a negative size is unknown.
pub(super) fn fixed(cx: &mut Context<'_>, shapes: &[&[i64]]) -> Outcome {
    cx.set_each(shapes.iter().map(|sizes| Shape::new(sizes).map(|_, size| array::count(size))))
}

/// The first operand, and then the least and the greatest of its values, and their histogram.
pub(super) fn with_range(cx: &mut Context<'_>) -> Outcome {
    let per_axis = cx.attr_int("axis").is_ok_and(|axis| axis != -1);
    let range = if per_axis { Shape::of_rank(1) } else { Shape::SCALAR };
    let bins = array::count(cx.attr_int("num_bins").ok().into());
    cx.suggest(3, [bins]);
    cx.set_each([cx.shape(0), range.clone(), range])
}

/// `(table, keys, default)`: for each key, a value like the default.
pub(crate) fn lookup(cx: &mut Context<'_>) -> Outcome {
    (cx.shape(2).rank() == Some(0)).then_some(()).known()?;
    cx.set(0, cx.shape(1))
}
