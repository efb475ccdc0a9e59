//! Broadcasting: sizes of 1 stretch to fit.

use crate::{Dim, Result, Shape, ShapeError, distinct_axes, require};

/// NumPy's rule: the last axes line up.
pub fn broadcast(lhs: &Shape, rhs: &Shape) -> Result<Shape> {
    let (Some(ours), Some(theirs)) = (lhs.dims(), rhs.dims()) else { return Ok(Shape::UNRANKED) };
    let at = |dims: &[Dim], back| dims.iter().nth_back(back).copied().unwrap_or(Dim::ONE);
    let stretch = |back| {
        let (a, b) = (at(ours, back), at(theirs, back));
        match (a.size(), b.size()) {
            (Some(1), Some(1)) if back >= ours.len() => Ok(b),
            (_, Some(1)) => Ok(a),
            (Some(1), _) => Ok(b),
            (Some(x), Some(y)) if x != y => {
                let message = format!("{lhs} and {rhs} do not broadcast: {x} and {y} differ");
                Err(ShapeError::new(message).blame([a, b]))
            }
            (Some(_), _) => Ok(a),
            (_, Some(_)) => Ok(b),
            (None, None) => Ok(a.join(b)),
        }
    };
    (0..ours.len().max(theirs.len())).rev().map(stretch).collect()
}

/// The shape of that rank which has the sizes of `input` at `axes`, and 1 elsewhere.
pub fn raise_rank(input: &Shape, axes: &[i64], rank: usize) -> Result<Shape> {
    let axes = distinct_axes(axes, Some(rank), "the broadcast dimensions")?;
    let mut dims = vec![Dim::ONE; rank];
    axes.into_iter().enumerate().for_each(|(from, to)| dims[to] = input.dim(from));
    Ok(dims.into())
}

/// `target`, with what `input` adds to it by stretching along the last axes.
pub fn broadcast_to(input: &Shape, target: &Shape) -> Result<Shape> {
    let (Some(from), Some(to)) = (input.rank(), target.rank()) else { return Ok(target.clone()) };
    require!(from <= to, "{input} does not broadcast to {target}, which has a lower rank");
    broadcast_in_dim(input, target, &((to - from) as i64..to as i64).collect::<Vec<_>>())
}

/// `target`, with what `input` adds to it when its axes go to `axes`.
pub fn broadcast_in_dim(input: &Shape, target: &Shape, axes: &[i64]) -> Result<Shape> {
    let dims = input.with_rank(axes.len(), "the broadcast operand")?;
    let axes = distinct_axes(axes, target.rank(), "the broadcast dimensions")?;
    target.edit(|target_dims| {
        for (&dim, axis) in dims.iter().zip(axes) {
            if dim.is_static() && !dim.is(1) {
                let wanted = target_dims[axis];
                require!(
                    dim.may_equal(wanted),
                    [dim, wanted],
                    "{input} does not broadcast to {target}: {dim} and {wanted} differ"
                );
                target_dims[axis] = dim;
            }
        }
        Ok(())
    })
}
