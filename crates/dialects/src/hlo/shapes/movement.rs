//! Ops that make, rearrange, cut or pad tensors.

use itertools::izip;
use mlir_analyzer_tensor::{self as tensor, Dim, Pad, Shape, distinct_axes, require};

use crate::hlo::numbers;
use crate::shape::{Context, Known, MAX_VALUES, Outcome, rules, values};

/// The axis of `shape` that an attribute names.
pub(super) fn axis_of(cx: &Context<'_>, name: &str, shape: &Shape) -> Outcome<usize> {
    let axis = cx.attr_int(name)?;
    require!(
        axis >= 0 && shape.rank().is_none_or(|rank| axis < rank as i64),
        "`{name}` is {axis}, but the shape {shape} has no such axis"
    );
    Ok(axis as usize)
}

/// A list of sizes in an attribute.
pub(super) fn sizes(cx: &Context<'_>, name: &str) -> Outcome<Vec<Dim>> {
    let sizes = cx.attr_ints(name)?;
    require!(sizes.iter().all(|&size| size >= 0), "`{name}` has a negative size: {sizes:?}");
    Ok(sizes.into_iter().map(Dim::new).collect())
}

/// The shape that an operand spells, with what the result's type adds.
fn target(cx: &Context<'_>, operand: usize) -> Outcome<Shape> {
    let what = "the result's written and computed shapes";
    Ok(cx.result(0).shape().meet(&cx.shape_from(operand), what)?)
}

pub(crate) fn iota(cx: &mut Context<'_>) -> Outcome {
    let shape = cx.result(0).shape();
    axis_of(cx, "iota_dimension", &shape)?;
    let count = shape.dim(0).size().filter(|&count| count <= MAX_VALUES as i64);
    cx.set_values(
        0,
        (0..count.filter(|_| shape.rank() == Some(1)).known()?).map(Dim::new).collect(),
    )
}

pub(super) fn dynamic_iota(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape_from(0))?;
    iota(cx)
}

pub(super) fn reshape(cx: &mut Context<'_>) -> Outcome {
    reshape_to(cx, &cx.result(0).shape())
}

pub(super) fn dynamic_reshape(cx: &mut Context<'_>) -> Outcome {
    reshape_to(cx, &target(cx, 1)?)
}

fn reshape_to(cx: &mut Context<'_>, target: &Shape) -> Outcome {
    rules::set_reshaped(cx, tensor::reshape(&cx.shape(0), target.dims().known()?)?)
}

pub(super) fn broadcast(cx: &mut Context<'_>) -> Outcome {
    repeat(cx, Shape::from(sizes(cx, "broadcast_sizes")?).then(&cx.shape(0)))
}

pub(crate) fn broadcast_in_dim(cx: &mut Context<'_>) -> Outcome {
    let (input, axes) = (cx.shape(0), cx.attr_ints("broadcast_dimensions")?);
    let mut shape = tensor::broadcast_in_dim(&input, &cx.result(0).shape(), &axes)?;
    // Nothing says how far to stretch along a dynamic axis, so that is the operand's own.
    for (from, &axis) in axes.iter().enumerate() {
        if !shape.dim(axis as usize).is_static() && !input.dim(from).is_static() {
            shape = shape.with_dim(axis as usize, input.dim(from));
        }
    }
    repeat(cx, shape)
}

pub(super) fn dynamic_broadcast_in_dim(cx: &mut Context<'_>) -> Outcome {
    let axes = cx.attr_ints("broadcast_dimensions")?;
    repeat(cx, tensor::broadcast_in_dim(&cx.shape(0), &target(cx, 1)?, &axes)?)
}

/// Says that the result is the first operand, broadcast to `shape`.
fn repeat(cx: &mut Context<'_>, shape: Shape) -> Outcome {
    match cx.fact(0).values() {
        Some(&[value]) => values::fill(cx, shape, value),
        Some(_) if cx.shape(0).rank() == Some(1) && shape.is_static() => {
            rules::set_reshaped(cx, shape)
        }
        _ => cx.set(0, shape),
    }
}

pub(super) fn transpose(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::transpose(&cx.shape(0), &cx.attr_ints("permutation")?)?)
}

pub(super) fn reverse(cx: &mut Context<'_>) -> Outcome {
    distinct_axes(&cx.attr_ints("dimensions")?, cx.shape(0).rank(), "the reversed axes")?;
    cx.set(0, cx.shape(0))
}

pub(super) fn concatenate(cx: &mut Context<'_>) -> Outcome {
    require!(cx.operand_count() > 0, "there is nothing to concatenate");
    values::concat(cx, 0..cx.operand_count(), cx.attr_int("dimension")?)
}

pub(super) fn slice(cx: &mut Context<'_>) -> Outcome {
    let (starts, limits) = (cx.attr_ints("start_indices")?, cx.attr_ints("limit_indices")?);
    let strides = cx.attr_ints("strides")?;
    cx.set(0, tensor::slice(&cx.shape(0), &starts, &limits, &strides)?)?;
    let values = cx.values(0)?;
    // The row-major positions of the kept elements, one axis at a time.
    let mut positions = vec![0];
    for (axis, (&start, (&limit, &stride))) in
        starts.iter().zip(limits.iter().zip(&strides)).enumerate()
    {
        let size = cx.shape(0).dim(axis).size().filter(|_| !values.is_empty()).known()?;
        let kept = (start..limit).step_by(stride as usize);
        positions = positions
            .iter()
            .flat_map(|outer| kept.clone().map(move |at| outer * size + at))
            .collect();
    }
    let picked: Option<_> =
        positions.into_iter().map(|at| values.get(at as usize).copied()).collect();
    cx.set_values(0, picked.known()?)
}

pub(super) fn dynamic_slice(cx: &mut Context<'_>) -> Outcome {
    // The starts are clamped, so none is out of range.
    let starts = vec![Dim::UNKNOWN; cx.operand_count().saturating_sub(1)];
    cx.set(0, tensor::slice_sized(&cx.shape(0), &starts, &sizes(cx, "slice_sizes")?)?)
}

pub(super) fn real_dynamic_slice(cx: &mut Context<'_>) -> Outcome {
    let starts = cx.values(1)?;
    cx.shape(0).with_rank(starts.len(), "the sliced operand")?;
    let length = |(start, limit, stride): (Dim, Dim, Dim)| match stride.size() {
        Some(stride @ 1..) if !(limit - start).is_negative() => (limit - start).div_ceil(stride),
        _ => Dim::UNKNOWN,
    };
    cx.set(0, izip!(starts, cx.values(2)?, cx.values(3)?).map(length).collect::<Shape>())
}

pub(super) fn dynamic_update_slice(cx: &mut Context<'_>) -> Outcome {
    let rank = cx.operand_count().saturating_sub(2);
    let room = cx.shape(0).with_rank(rank, "with this many start indices, the operand")?;
    for (size, most) in cx.shape(1).with_rank(rank, "the update")?.into_iter().zip(room) {
        require!(
            size.size().zip(most.size()).is_none_or(|(size, most)| size <= most),
            [size, most],
            "an update of size {size} does not fit the size {most}"
        );
    }
    cx.set(0, cx.shape(0))
}

pub(super) fn pad(cx: &mut Context<'_>) -> Outcome {
    let list = |name| -> Outcome<_> { Ok(cx.attr_ints(name)?.into_iter().map(Dim::new).collect()) };
    let lists = [list("edge_padding_low")?, list("edge_padding_high")?, list("interior_padding")?];
    pad_by(cx, lists)
}

pub(super) fn dynamic_pad(cx: &mut Context<'_>) -> Outcome {
    pad_by(cx, [cx.values(2)?, cx.values(3)?, cx.values(4)?])
}

fn pad_by(cx: &mut Context<'_>, [low, high, interior]: [Vec<Dim>; 3]) -> Outcome {
    require!(
        low.len() == high.len() && low.len() == interior.len(),
        "the low, high and interior padding must be for equally many axes"
    );
    let pads = izip!(low, high, interior).map(|(low, high, interior)| Pad { low, high, interior });
    cx.set(0, tensor::pad(&cx.shape(0), &pads.collect::<Vec<_>>())?)
}

pub(super) fn gather(cx: &mut Context<'_>) -> Outcome {
    let dims = numbers::gather_dims(cx.attr("dimension_numbers")?).known()?;
    let sizes = match cx.op().operand(2) {
        Some(_) => cx
            .values(2)
            .or_else(|_| cx.shape(0).rank().map(|rank| vec![Dim::UNKNOWN; rank]).known())?,
        None => sizes(cx, "slice_sizes")?,
    };
    cx.set(0, tensor::gather(&cx.shape(0), &cx.shape(1), &sizes, &dims)?)
}

pub(super) fn torch_index_select(cx: &mut Context<'_>) -> Outcome {
    let (axis, batch) = (cx.attr_int("dim")?, cx.attr_int("batch_dims")?);
    cx.set(0, tensor::take(&cx.shape(0), &cx.shape(1), axis, batch)?)
}

pub(super) fn get_dimension_size(cx: &mut Context<'_>) -> Outcome {
    let shape = cx.shape(0);
    rules::set_scalar(cx, shape.dim(axis_of(cx, "dimension", &shape)?))
}

pub(super) fn set_dimension_size(cx: &mut Context<'_>) -> Outcome {
    let shape = cx.shape(0);
    let axis = axis_of(cx, "dimension", &shape)?;
    cx.shape(1).with_rank(0, "the size")?;
    // Below its bound a size stays dynamic, since the storage keeps the bound's size.
    let (size, bound) = (cx.value(1), shape.dim(axis).upper());
    let is_full = size.is_static() && size.size() == bound;
    cx.set(0, shape.with_dim(axis, if is_full { size } else { Dim::UNKNOWN.with_bound(bound) }))
}

pub(super) fn top_k(cx: &mut Context<'_>) -> Outcome {
    let (shape, k) = (cx.shape(0), cx.attr_int("k")?);
    shape.require_min_rank(1, "the operand")?;
    let size = shape.dim_back(0);
    require!(
        k >= 0 && size.upper().is_none_or(|most| k <= most),
        [size],
        "cannot take {k} of {size} elements"
    );
    cx.set_all(shape.skip_back(1).then(&Shape::new(&[k])))
}
