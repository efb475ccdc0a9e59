//! Products that sum over shared axes.

use crate::shape::without;
use crate::{Result, Shape, broadcast, distinct_axes, require};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DotDims {
    pub lhs_batch: Vec<i64>,
    pub rhs_batch: Vec<i64>,
    pub lhs_contracting: Vec<i64>,
    pub rhs_contracting: Vec<i64>,
}

/// The batch axes, then the other axes of `lhs`, then those of `rhs`.
pub fn dot_general(lhs: &Shape, rhs: &Shape, dims: &DotDims) -> Result<Shape> {
    let batch = dims.lhs_batch.len();
    require!(batch == dims.rhs_batch.len(), "the operands need equally many batch axes");
    require!(
        dims.lhs_contracting.len() == dims.rhs_contracting.len(),
        "the operands need equally many contracted axes"
    );
    let paired = |shape: &Shape, batch: &[i64], contracting: &[i64], side| {
        let what = format!("the {side} operand's batch and contracted axes");
        distinct_axes(&[batch, contracting].concat(), shape.rank(), &what)
    };
    let ours = paired(lhs, &dims.lhs_batch, &dims.lhs_contracting, "left")?;
    let theirs = paired(rhs, &dims.rhs_batch, &dims.rhs_contracting, "right")?;
    let mut sizes = Vec::new();
    for (index, (&a, &b)) in ours.iter().zip(&theirs).enumerate() {
        let what = if index < batch { "the batch sizes" } else { "the contracted sizes" };
        sizes.push(lhs.dim(a).meet(rhs.dim(b), what)?);
    }
    let (Some(lhs), Some(rhs)) = (lhs.dims(), rhs.dims()) else { return Ok(Shape::UNRANKED) };
    Ok([&sizes[..batch], &without(lhs, &ours), &without(rhs, &theirs)].concat().into())
}

/// Multiplies the matrices in the last two axes, each transposed if asked. The rest broadcast.
pub fn matmul(lhs: &Shape, rhs: &Shape, transpose_lhs: bool, transpose_rhs: bool) -> Result<Shape> {
    lhs.require_min_rank(2, "the left operand")?;
    rhs.require_min_rank(2, "the right operand")?;
    let matrix = |shape: &Shape, transposed: bool| {
        (shape.dim_back(usize::from(!transposed)), shape.dim_back(usize::from(transposed)))
    };
    let ((rows, ours), (theirs, columns)) =
        (matrix(lhs, transpose_lhs), matrix(rhs, transpose_rhs));
    ours.meet(theirs, "the contracted sizes")?;
    Ok(broadcast(&lhs.skip_back(2), &rhs.skip_back(2))?.then(&[rows, columns].into()))
}
