//! Reading and writing at computed indices.

use mlir_analyzer_tensor::{self as algebra, GatherDims, require};

use super::binary::Binary;
use super::reduce::{Combine, Moves, accumulate};
use super::view::{View, coordinates};
use crate::budget::room;
use crate::fault::Result;
use crate::tensor::{Tensor, count, dims, known, signed, sizes};

/// The slices of an operand that XLA's gather and scatter name.
struct Slices {
    /// For each slice, its start along every axis of the operand, and in the other tensor.
    starts: Vec<(Vec<i64>, usize)>,
    /// The axes of the operand along which a slice runs.
    axes: Vec<usize>,
    /// One slice in the other tensor: the result, or the updates.
    window: View,
}

impl Slices {
    /// The shape algebra must have accepted the numbers.
    fn new(rank: usize, indices: &Tensor, other: &[usize], numbers: &GatherDims) -> Result<Slices> {
        let vector = numbers.index_vector_dim as usize;
        let indices =
            if vector == indices.rank() { indices.expand_dims(-1)? } else { indices.clone() };
        let indices = indices.move_axis(vector, indices.rank() - 1)?;
        let (values, depth) = (indices.to_indices()?, numbers.index_map.len());
        let is_outer = |axis: &usize| !numbers.window.contains(&(*axis as i64));
        let outer = View::of(other).select((0..other.len()).filter(is_outer));
        let batch = outer.shape();
        room(count(&batch)?.saturating_mul(rank + 4))?;
        let start = |(slice, place): (usize, usize)| {
            let mut start = vec![0; rank];
            for (&axis, &index) in numbers.index_map.iter().zip(&values[slice * depth..]) {
                start[axis as usize] = index;
            }
            for (&ours, &theirs) in numbers.operand_batching.iter().zip(&numbers.indices_batching) {
                let theirs = theirs as usize - usize::from(theirs as usize > vector);
                start[ours as usize] = coordinates(&batch, slice)[theirs] as i64;
            }
            (start, place)
        };
        let is_kept = |axis: &i64| {
            !numbers.collapsed.contains(axis) && !numbers.operand_batching.contains(axis)
        };
        Ok(Slices {
            starts: outer.positions()?.into_iter().enumerate().map(start).collect(),
            axes: (0..rank as i64).filter(is_kept).map(|axis| axis as usize).collect(),
            window: View::of(other).select(sizes(&numbers.window)?),
        })
    }
}

impl Tensor {
    /// XLA's gather. A slice that would overrun is moved back in.
    pub fn gather(&self, indices: &Tensor, slice: &[i64], numbers: &GatherDims) -> Result<Tensor> {
        let shape = known(algebra::gather(&self.dims(), &indices.dims(), &dims(slice), numbers)?)?;
        if shape.contains(&0) || self.is_splat() {
            return self.pick(&shape, &[]);
        }
        require!(!slice.contains(&0), "a collapsed slice is empty");
        let (slices, block) = (Slices::new(self.rank(), indices, &shape, numbers)?, sizes(slice)?);
        let theirs = slices.window.positions()?;
        let ours = self.clamped(&vec![0; self.rank()], &block)?.positions()?;
        let mut positions = vec![0; room(count(&shape)?)?];
        for (start, place) in &slices.starts {
            let first = self.clamped(start, &block)?.start;
            theirs.iter().zip(&ours).for_each(|(to, from)| positions[place + to] = first + from);
        }
        self.pick(&shape, &positions)
    }

    /// Where XLA's scatter puts each of `updates`. Those that fall outside are dropped.
    pub fn scatter_moves(
        &self,
        indices: &Tensor,
        updates: &Tensor,
        numbers: &GatherDims,
    ) -> Result<Moves> {
        algebra::scatter(&self.dims(), &indices.dims(), &updates.dims(), numbers)?;
        let slices = Slices::new(self.rank(), indices, updates.shape(), numbers)?;
        let mut block = vec![1; self.rank()];
        slices
            .axes
            .iter()
            .zip(slices.window.shape())
            .for_each(|(&axis, size)| block[axis] = size as i64);
        let mut moves = Moves::new();
        for (start, place) in &slices.starts {
            let (mut ours, mut theirs) =
                (self.view(), View { start: *place, ..slices.window.clone() });
            for (axis, whole) in signed(self.shape()).into_iter().enumerate() {
                let first = start[axis].clamp(0, whole);
                let size =
                    (start[axis].saturating_add(block[axis]).clamp(0, whole) - first) as usize;
                ours.narrow(axis, first as usize, size, 1);
                if let Some(along) = slices.axes.iter().position(|&it| it == axis) {
                    theirs.narrow(along, first.wrapping_sub(start[axis]) as usize, size, 1);
                }
            }
            moves.extend(ours.positions()?.into_iter().zip(theirs.positions()?));
        }
        moves.sort_by_key(|&(_, from)| from);
        Ok(moves)
    }

    /// Replaces `axis` by the axes of `indices` that follow `batch_dims` shared ones.
    pub fn take(&self, indices: &Tensor, axis: i64, batch_dims: i64) -> Result<Tensor> {
        let shape = known(algebra::take(&self.dims(), &indices.dims(), axis, batch_dims)?)?;
        let (ours, axis) = (self.shape(), self.axis(axis)?);
        let shared =
            if batch_dims < 0 { batch_dims + indices.rank() as i64 } else { batch_dims } as usize;
        require!(ours[..shared] == indices.shape()[..shared], "the batch sizes differ");
        let (size, inner) = (ours[axis], count(&ours[axis + 1..])?);
        let (between, each) = (count(&ours[shared..axis])?, count(&indices.shape()[shared..])?);
        let values = indices.to_indices()?;
        values.iter().try_for_each(|&index| check_index(index, size))?;
        if shape.contains(&0) || self.is_splat() {
            return self.pick(&shape, &[]);
        }
        let mut positions = Vec::with_capacity(room(count(&shape)?)?);
        for (batch, values) in values.chunks(each).enumerate() {
            for outer in batch * between..(batch + 1) * between {
                let firsts = values.iter().map(|&index| (outer * size + index as usize) * inner);
                firsts.for_each(|first| positions.extend(first..first + inner));
            }
        }
        self.pick(&shape, &positions)
    }

    /// The shape and the positions of the slices that the last axis of `indices` names.
    fn named_slices(&self, indices: &Tensor) -> Result<(Vec<usize>, Vec<usize>)> {
        let shape = known(algebra::gather_nd(&self.dims(), &indices.dims())?)?;
        let (values, depth) = (indices.to_indices()?, indices.shape()[indices.rank() - 1]);
        let (inner, axes) = (count(&self.shape()[depth..])?, self.view().axes);
        let mut positions = Vec::with_capacity(room(count(&shape)?)?);
        for slice in 0..room(count(&indices.shape()[..indices.rank() - 1])?)? {
            let mut first = 0;
            for (&index, &(size, stride)) in values[slice * depth..][..depth].iter().zip(&axes) {
                check_index(index, size)?;
                first += index as usize * stride;
            }
            positions.extend(first..first + inner);
        }
        Ok((shape, positions))
    }

    pub fn gather_nd(&self, indices: &Tensor) -> Result<Tensor> {
        let (shape, positions) = self.named_slices(indices)?;
        self.pick(&shape, &positions)
    }

    /// Combines `updates`, which may be a scalar, into the slices that [`Tensor::gather_nd`] reads.
    /// Without a function it replaces them.
    pub fn scatter_nd(
        &self,
        indices: &Tensor,
        updates: &Tensor,
        function: Option<Binary>,
    ) -> Result<Tensor> {
        let (shape, positions) = self.named_slices(indices)?;
        let updates = if updates.rank() == 0 {
            updates.broadcast_to(&shape)
        } else {
            updates.reshape(&shape)
        }?;
        self.accumulate(&updates, &positions.into_iter().zip(0..).collect(), function)
    }

    /// [`accumulate`] for one tensor.
    pub fn accumulate(
        &self,
        source: &Tensor,
        moves: &Moves,
        function: Option<Binary>,
    ) -> Result<Tensor> {
        let (targets, sources) = (std::slice::from_ref(self), std::slice::from_ref(source));
        Ok(accumulate(targets, sources, moves, function.map_or(Combine::Replace, Combine::With))?
            .remove(0))
    }
}

fn check_index(index: i64, size: usize) -> Result<()> {
    require!(
        (0..size as i64).contains(&index),
        "index {index} is out of range for the size {size}"
    );
    Ok(())
}
