//! Rearranging, repeating and joining.

use mlir_analyzer_tensor::{self as algebra, Shape, distinct_axes, require};

use super::view::View;
use crate::budget::{TENSOR_WEIGHT, room};
use crate::fault::{Fault, Result};
use crate::tensor::{Kind, Tensor, count, dims, known, signed, size, sizes};

/// The positions in `order`, sorted by what is there.
pub fn inverse_permutation(order: &[usize]) -> Vec<usize> {
    let mut inverse: Vec<_> = (0..order.len()).collect();
    inverse.sort_by_key(|&at| order[at]);
    inverse
}

impl Tensor {
    /// Axis `i` of the result is axis `permutation[i]` of this tensor.
    pub fn transpose(&self, permutation: &[usize]) -> Result<Tensor> {
        algebra::transpose(&self.dims(), &signed(permutation))?;
        if permutation.is_sorted() {
            return Ok(self.clone());
        }
        self.read(&self.view().select(permutation.iter().copied()))
    }

    pub fn move_axis(&self, from: usize, to: usize) -> Result<Tensor> {
        require!(from.max(to) < self.rank(), "rank {} has no axis {}", self.rank(), from.max(to));
        let mut order: Vec<_> = (0..self.rank()).filter(|&axis| axis != from).collect();
        order.insert(to, from);
        self.transpose(&order)
    }

    /// Swaps the last two axes.
    pub fn transpose_matrices(&self) -> Result<Tensor> {
        self.move_axis(self.axis(-1)?, self.axis(-2)?)
    }

    /// One of the sizes may be -1, for "the rest".
    pub fn reshape_inferring(&self, shape: &[i64]) -> Result<Tensor> {
        self.reshape(&known(algebra::reshape(&self.dims(), &dims(shape))?)?)
    }

    pub fn flatten(&self) -> Result<Tensor> {
        self.reshape(&[self.len()])
    }

    pub fn expand_dims(&self, axis: i64) -> Result<Tensor> {
        self.reshape(&known(algebra::expand_dims(&self.dims(), axis, 1.into())?)?)
    }

    pub fn squeeze(&self, axes: &[i64]) -> Result<Tensor> {
        self.reshape(&known(algebra::squeeze(&self.dims(), axes)?)?)
    }

    /// NumPy's rule: the last axes line up.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Tensor> {
        if self.shape() == shape {
            return Ok(self.clone());
        }
        let first = shape.len() as i64 - self.rank() as i64;
        require!(first >= 0, "{:?} does not broadcast to {shape:?}", self.shape());
        self.broadcast_in_dim(shape, &(first..shape.len() as i64).collect::<Vec<_>>())
    }

    /// Axis `i` of this tensor becomes axis `axes[i]`.
    pub fn broadcast_in_dim(&self, shape: &[usize], axes: &[i64]) -> Result<Tensor> {
        algebra::broadcast_in_dim(&self.dims(), &Shape::new(&signed(shape)), axes)?;
        let mut view = View { start: 0, axes: shape.iter().map(|&size| (size, 0)).collect() };
        for (&axis, (size, stride)) in axes.iter().zip(self.view().axes) {
            view.axes[axis as usize].1 = if size == 1 { 0 } else { stride };
        }
        self.read(&view)
    }

    /// A vector, shaped to broadcast along `axis` of `like`.
    pub fn along(&self, axis: usize, like: &Tensor) -> Result<Tensor> {
        let size = |at| if at == axis { self.len() } else { 1 };
        self.reshape(&(0..like.rank()).map(size).collect::<Vec<_>>())
    }

    /// The tensors, each stretched to the shape to which all broadcast.
    pub fn broadcast_all<const N: usize>(tensors: [&Tensor; N]) -> Result<[Tensor; N]> {
        let mut all = tensors.map(Tensor::clone);
        if all.iter().any(|it| it.shape() != tensors[0].shape()) {
            let meet = |shape, it: &Tensor| algebra::broadcast(&shape, &it.dims());
            let shape = known(all.iter().try_fold(Shape::SCALAR, meet)?)?;
            for tensor in &mut all {
                *tensor = tensor.broadcast_to(&shape)?;
            }
        }
        Ok(all)
    }

    pub fn reverse(&self, axes: &[i64]) -> Result<Tensor> {
        let axes: Vec<_> = axes.iter().map(|&axis| self.axis(axis)).collect::<Result<_>>()?;
        let mut view = self.view();
        for axis in distinct_axes(&signed(&axes), None, "the reversed axes")? {
            let size = self.shape()[axis];
            view.narrow(axis, size.saturating_sub(1), size, -1);
        }
        self.read(&view)
    }

    pub fn tile(&self, multiples: &[i64]) -> Result<Tensor> {
        let shape = known(algebra::tile(&self.dims(), &dims(multiples))?)?;
        let pairs = sizes(multiples)?.into_iter().zip(self.view().axes);
        let axes = pairs.flat_map(|(times, axis)| [(times, 0), axis]).collect();
        self.read(&View { start: 0, axes })?.reshape(&shape)
    }

    pub fn concat(parts: &[Tensor], axis: i64) -> Result<Tensor> {
        let first = parts.first().ok_or_else(|| Fault::trap("there is nothing to join"))?;
        let shapes: Vec<_> = parts.iter().map(Tensor::dims).collect();
        let (shape, axis) = (known(algebra::concat(&shapes, axis)?)?, first.axis(axis)?);
        let parts = parts.iter().filter(|it| !it.is_empty()).map(|it| it.convert(first.element()));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        let seed = parts.first().unwrap_or(first).stored();
        if parts.iter().all(|part| part.is_same_splat(&parts[0])) {
            return first.with_data(&shape, seed.repeat_first(1));
        }
        let (mut data, mut start) = (seed.repeat_first(room(count(&shape)?)?), 0);
        for part in &parts {
            let mut view = View::of(&shape);
            view.narrow(axis, start, part.shape()[axis], 1);
            view.write(&mut data, part.stored())?;
            start += part.shape()[axis];
        }
        first.with_data(&shape, data)
    }

    pub(super) fn is_same_splat(&self, other: &Tensor) -> bool {
        let bits =
            |it: &Tensor| (it.is_splat() && it.kind() != Kind::Text).then(|| it.stored_bits());
        bits(self).is_some_and(|ours| Some(ours) == bits(other))
    }

    pub fn stack(parts: &[Tensor], axis: i64) -> Result<Tensor> {
        let parts: Vec<_> = parts.iter().map(|it| it.expand_dims(axis)).collect::<Result<_>>()?;
        Tensor::concat(&parts, axis)
    }

    pub fn unstack(&self, axis: i64) -> Result<Vec<Tensor>> {
        let at = self.axis(axis)?;
        room(self.shape()[at].saturating_mul(TENSOR_WEIGHT))?;
        (0..self.shape()[at]).map(|index| self.narrow(at, index, 1)?.squeeze(&[axis])).collect()
    }

    /// Pieces of those sizes, of which one may be -1 for "the rest".
    pub fn split(&self, axis: i64, pieces: &[i64]) -> Result<Vec<Tensor>> {
        let axis = self.axis(axis)?;
        let whole = self.shape()[axis];
        let given =
            pieces.iter().filter(|&&it| it > 0).fold(0i64, |all, &it| all.saturating_add(it));
        let mut start = 0;
        let mut parts = Vec::new();
        for &piece in pieces {
            let size = size(if piece == -1 { whole as i64 - given } else { piece })?;
            parts.push(self.narrow(axis, start, size)?);
            start += size;
        }
        require!(start == whole, "the sizes {pieces:?} do not add up to {whole}");
        Ok(parts)
    }

    pub fn split_evenly(&self, axis: i64, parts: usize) -> Result<Vec<Tensor>> {
        let size = self.shape()[self.axis(axis)?].checked_div(parts).unwrap_or(0);
        self.split(axis, &vec![size as i64; parts])
    }

    /// Each element is its index along `axis`, as an `i64`.
    pub fn iota(shape: &[usize], axis: i64) -> Result<Tensor> {
        let size = shape[algebra::wrap_axis(axis, shape.len())?];
        let size = if shape.contains(&0) { 1 } else { size };
        Tensor::positions(&[size])?.broadcast_in_dim(shape, &[axis.rem_euclid(shape.len() as i64)])
    }
}
