//! Shapes of elements that are rearranged, joined, padded or reduced.

use crate::shape::without;
use crate::{Dim, Result, Shape, ShapeError, distinct_axes, require, wrap_axis};

/// The elements of `input` under the sizes `target`, of which one may be -1 for "the rest".
pub fn reshape(input: &Shape, target: &[Dim]) -> Result<Shape> {
    let mut dims = target.to_vec();
    let wanted = Shape::from(target);
    let positions = |test: fn(Dim) -> bool| -> Vec<usize> {
        (0..target.len()).filter(|&axis| test(target[axis])).collect()
    };
    let mut open = positions(Dim::is_negative);
    require!(open.len() <= 1, "only one size of {wanted} may be negative");
    if let Some(&axis) = open.first() {
        require!(dims[axis].is(-1), [dims[axis]], "{wanted} has a size below -1");
        dims[axis] = Dim::UNKNOWN;
    } else {
        open = positions(|dim| !dim.is_static());
    }
    let count = input.element_count();
    let misfit = |other: Dim| {
        let message = format!("the {count} elements of {input} do not fit the shape {wanted}");
        let sizes = input.dims().unwrap_or_default().iter().chain(target).copied();
        ShapeError::new(message).blame([count, other]).blame(sizes)
    };
    let rest: Dim = without(&dims, &open).into_iter().product();
    match open[..] {
        [] if !count.may_equal(rest) => return Err(misfit(rest)),
        [axis] if !rest.is(0) => {
            let size = count.divide(rest, "").map_err(|_| misfit(rest))?;
            dims[axis] = dims[axis].meet(size, "").map_err(|_| misfit(rest))?;
        }
        _ => {}
    }
    Ok(dims.into())
}

/// Axis `i` of the result is axis `permutation[i]` of `input`.
pub fn transpose(input: &Shape, permutation: &[i64]) -> Result<Shape> {
    let dims = input.with_rank(permutation.len(), "the transposed operand")?;
    let axes = distinct_axes(permutation, Some(dims.len()), "the permutation")?;
    Ok(axes.into_iter().map(|axis| dims[axis]).collect())
}

/// A negative `axis` counts from the end, here and below.
pub fn concat(inputs: &[Shape], axis: i64) -> Result<Shape> {
    let Some(rank) = inputs.iter().find_map(Shape::rank) else { return Ok(Shape::UNRANKED) };
    let axis = wrap_axis(axis, rank)?;
    let mut dims = vec![Dim::UNKNOWN; rank];
    dims[axis] = Dim::new(0);
    for input in inputs {
        for (index, dim) in input.with_rank(rank, "each joined operand")?.into_iter().enumerate() {
            dims[index] = match index == axis {
                true => dims[index] + dim,
                false => dims[index].meet(dim, "the sizes off the joined axis")?,
            };
        }
    }
    Ok(dims.into())
}

/// Tensors of one shape, along a new axis.
pub fn stack(inputs: &[Shape], axis: i64) -> Result<Shape> {
    let meet = |all: Shape, input| all.meet(input, "the stacked shapes");
    let item = inputs.iter().try_fold(Shape::UNRANKED, meet)?;
    expand_dims(&item, axis, Dim::new(inputs.len() as i64))
}

/// Adds an axis of that size, which is `axis` in the result.
pub fn expand_dims(input: &Shape, axis: i64, size: Dim) -> Result<Shape> {
    input.edit(|dims| {
        dims.insert(wrap_axis(axis, dims.len() + 1)?, size);
        Ok(())
    })
}

/// Drops `axes`, whose sizes must be 1; with none given, every axis of size 1.
pub fn squeeze(input: &Shape, axes: &[i64]) -> Result<Shape> {
    let Some(dims) = input.dims() else { return Ok(Shape::UNRANKED) };
    if axes.is_empty() && input.is_static() {
        return Ok(dims.iter().copied().filter(|dim| !dim.is(1)).collect());
    }
    for &axis in axes {
        let dim = dims[wrap_axis(axis, dims.len())?];
        require!(dim.may_equal(1), [dim], "axis {axis} of {input} is squeezed, but is not 1");
    }
    if axes.is_empty() { Ok(Shape::UNRANKED) } else { reduce(input, axes, false) }
}

/// One of `parts` equal pieces along `axis`.
pub fn split(input: &Shape, axis: i64, parts: i64) -> Result<Shape> {
    input.edit(|dims| {
        let axis = wrap_axis(axis, dims.len())?;
        dims[axis] = dims[axis].divide(parts, "the size that is split")?;
        Ok(())
    })
}

pub fn tile(input: &Shape, multiples: &[Dim]) -> Result<Shape> {
    let dims = input.with_rank(multiples.len(), "the tiled operand")?;
    let repeat = |(dim, &times): (Dim, &Dim)| {
        require!(!times.is_negative(), [times], "a tensor cannot be repeated {times} times");
        Ok(dim * times)
    };
    dims.into_iter().zip(multiples).map(repeat).collect()
}

/// Drops `axes`, which may repeat, or with `keep_dims` sets their sizes to 1.
pub fn reduce(input: &Shape, axes: &[i64], keep_dims: bool) -> Result<Shape> {
    input.edit(|dims| {
        let axes: Vec<_> = axes.iter().map(|&a| wrap_axis(a, dims.len())).collect::<Result<_>>()?;
        match keep_dims {
            true => axes.into_iter().for_each(|axis| dims[axis] = Dim::ONE),
            false => *dims = without(dims, &axes),
        }
        Ok(())
    })
}

/// What is added along one axis. Negative edges crop.
#[derive(Clone, Copy, Debug)]
pub struct Pad {
    pub low: Dim,
    pub high: Dim,
    /// Between each two elements.
    pub interior: Dim,
}

impl Pad {
    pub fn edges(low: impl Into<Dim>, high: impl Into<Dim>) -> Pad {
        Pad { low: low.into(), high: high.into(), interior: Dim::new(0) }
    }

    pub(crate) fn apply(self, dim: Dim) -> Dim {
        let spread = match self.interior.size() {
            Some(0) => dim,
            Some(gap) => dim.map(|size| size.checked_add((size - 1).max(0).checked_mul(gap)?)),
            None => Dim::UNKNOWN,
        };
        spread + (self.low + self.high)
    }
}

pub fn pad(input: &Shape, pads: &[Pad]) -> Result<Shape> {
    let dims = input.with_rank(pads.len(), "the padded operand")?;
    let grow = |(dim, pad): (Dim, &Pad)| {
        require!(!pad.interior.is_negative(), "interior padding of {} is negative", pad.interior);
        let padded = pad.apply(dim);
        require!(!padded.is_negative(), [dim], "padding turns the size {dim} into {padded}");
        Ok(padded)
    };
    dims.into_iter().zip(pads).map(grow).collect()
}
