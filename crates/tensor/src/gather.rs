//! Reading and writing at computed indices.

use crate::shape::without;
use crate::{Dim, Result, Shape, distinct_axes, require, wrap_axis};

/// The dimension numbers of XLA's gather, or of its scatter under the names in brackets.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GatherDims {
    /// The axes of the result (the updates) that run within a slice: `offset_dims`
    /// (`update_window_dims`).
    pub window: Vec<i64>,
    /// `collapsed_slice_dims` (`inserted_window_dims`).
    pub collapsed: Vec<i64>,
    /// `operand_batching_dims` (`input_batching_dims`).
    pub operand_batching: Vec<i64>,
    /// `start_indices_batching_dims` (`scatter_indices_batching_dims`).
    pub indices_batching: Vec<i64>,
    /// `start_index_map` (`scatter_dims_to_operand_dims`).
    pub index_map: Vec<i64>,
    pub index_vector_dim: i64,
}

impl GatherDims {
    /// The rank of the operand.
    fn rank(&self) -> usize {
        self.window.len() + self.collapsed.len() + self.operand_batching.len()
    }

    /// The axes of the operand that a slice lacks.
    fn dropped(&self) -> Result<Vec<usize>> {
        let axes = [&self.collapsed[..], &self.operand_batching].concat();
        distinct_axes(&axes, Some(self.rank()), "the collapsed and batching axes")
    }

    /// Checks the numbers, and gives the sizes of `indices` but for the index vector.
    fn positions(&self, operand: &Shape, indices: &Shape) -> Result<Shape> {
        operand.with_rank(
            self.rank(),
            "with these window, collapsed and batching axes, the operand",
        )?;
        for (axes, what) in [
            (&self.window, "window"),
            (&self.collapsed, "collapsed"),
            (&self.operand_batching, "operand's batching"),
        ] {
            require!(axes.is_sorted(), "the {what} axes {axes:?} are not sorted");
        }
        let indexed = [&self.index_map[..], &self.operand_batching].concat();
        distinct_axes(&indexed, Some(self.rank()), "the index map and batching axes")?;
        let vector = self.index_vector_dim;
        require!(
            vector >= 0 && indices.rank().is_none_or(|rank| vector <= rank as i64),
            "index_vector_dim {vector} is out of range for indices of shape {indices}"
        );
        let batching =
            distinct_axes(&self.indices_batching, indices.rank(), "the indices' batching axes")?;
        require!(!self.indices_batching.contains(&vector), "index_vector_dim is a batching axis");
        require!(
            batching.len() == self.operand_batching.len(),
            "the operand and the indices need equally many batching axes"
        );
        for (&ours, theirs) in self.operand_batching.iter().zip(batching) {
            operand.dim(ours as usize).meet(indices.dim(theirs), "the batch sizes")?;
        }
        indices.edit(|dims| {
            let vector = vector as usize;
            let length = if vector < dims.len() { dims.remove(vector) } else { Dim::ONE };
            length.meet(
                self.index_map.len() as i64,
                "the lengths of an index and of the index map",
            )?;
            Ok(())
        })
    }
}

/// XLA's gather of slices of `slice_sizes`.
pub fn gather(
    operand: &Shape,
    indices: &Shape,
    slice_sizes: &[Dim],
    dims: &GatherDims,
) -> Result<Shape> {
    let positions = dims.positions(operand, indices)?;
    let (rank, count) = (dims.rank(), slice_sizes.len());
    require!(count == rank, "there are {count} slice sizes for an operand of rank {rank}");
    for (axis, &size) in slice_sizes.iter().enumerate() {
        require!(!size.is_negative(), [size], "a slice has the size {size}");
        require_within(size, operand.dim(axis))?;
    }
    let dropped = dims.dropped()?;
    for &axis in &dropped {
        let size = slice_sizes[axis];
        require!(
            size.size().is_none_or(|n| n <= 1),
            [size],
            "a slice of {size} cannot be collapsed"
        );
    }
    let result_rank = positions.rank().map(|rank| rank + dims.window.len());
    let window = distinct_axes(&dims.window, result_rank, "the window axes")?;
    positions.edit(|sizes| {
        let slice = window.into_iter().zip(without(slice_sizes, &dropped));
        slice.for_each(|(axis, size)| sizes.insert(axis, size));
        Ok(())
    })
}

/// XLA's scatter, whose result has the operand's shape.
pub fn scatter(
    operand: &Shape,
    indices: &Shape,
    updates: &Shape,
    dims: &GatherDims,
) -> Result<Shape> {
    let positions = dims.positions(operand, indices)?;
    let window = distinct_axes(&dims.window, updates.rank(), "the window axes")?;
    let room = without(&operand.with_rank(dims.rank(), "the operand")?, &dims.dropped()?);
    for (&axis, most) in window.iter().zip(room) {
        require_within(updates.dim(axis), most)?;
    }
    if let Some(sizes) = updates.dims() {
        let what = "the positions in the updates and in the indices";
        Shape::from(without(sizes, &window)).meet(&positions, what)?;
    }
    Ok(operand.clone())
}

fn require_within(size: Dim, most: Dim) -> Result<()> {
    require!(
        size.size().zip(most.upper()).is_none_or(|(size, most)| size <= most),
        [size, most],
        "a slice of {size} does not fit the size {most}"
    );
    Ok(())
}

/// Replaces `axis` of `params` by the axes of `indices` that follow `batch_dims` shared ones.
pub fn take(params: &Shape, indices: &Shape, axis: i64, batch_dims: i64) -> Result<Shape> {
    let Some(dims) = params.dims() else { return Ok(Shape::UNRANKED) };
    let axis = wrap_axis(axis, dims.len())?;
    let Some(positions) = indices.dims() else { return Ok(Shape::UNRANKED) };
    let batch = if batch_dims < 0 { batch_dims + positions.len() as i64 } else { batch_dims };
    require!(
        (0..=axis.min(positions.len()) as i64).contains(&batch),
        "batch_dims {batch_dims} is out of range for axis {axis} and indices of shape {indices}"
    );
    let batch = batch as usize;
    let shared = Shape::from(&dims[..batch]).meet(&positions[..batch].into(), "the batch sizes")?;
    Ok(shared.then(&[&dims[batch..axis], &positions[batch..], &dims[axis + 1..]].concat().into()))
}

/// The last axis of `indices` holds indices into the first axes of `params`.
pub fn gather_nd(params: &Shape, indices: &Shape) -> Result<Shape> {
    indices.require_min_rank(1, "the indices")?;
    let depth = indices.dim_back(0);
    let Some(count) = depth.size() else { return Ok(Shape::UNRANKED) };
    require!(
        params.rank().is_none_or(|rank| count <= rank as i64),
        [depth],
        "an index of length {depth} is too long for the shape {params}"
    );
    Ok(indices.skip_back(1).then(&params.skip(count as usize)))
}

/// The inverse of [`gather_nd`], whose result has the shape `target`.
pub fn scatter_nd(target: &Shape, indices: &Shape, updates: &Shape) -> Result<Shape> {
    // A list of numbers stands for indices of length 1, and a scalar update is repeated.
    if indices.rank().is_some_and(|rank| rank >= 2) && updates.rank() != Some(0) {
        gather_nd(target, indices)?.meet(updates, "the shapes of the slices and the updates")?;
    }
    Ok(target.clone())
}
