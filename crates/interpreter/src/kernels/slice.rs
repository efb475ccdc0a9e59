//! Slices and padding.

use mlir_analyzer_tensor::{self as algebra, Pad, Stride, StridedSlice, require};

use super::view::View;
use crate::fault::{Fault, Result};
use crate::tensor::{Tensor, dims, known, signed};

/// What is added along one axis. Negative edges crop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Padding {
    pub low: i64,
    pub high: i64,
    /// Between each two elements.
    pub interior: i64,
}

impl Padding {
    pub fn edges(low: i64, high: i64) -> Padding {
        Padding { low, high, interior: 0 }
    }
}

impl Tensor {
    /// `size` positions of one axis.
    pub fn narrow(&self, axis: usize, start: usize, size: usize) -> Result<Tensor> {
        let shape = self.shape();
        require!(
            shape.get(axis).is_some_and(|&whole| start.saturating_add(size) <= whole),
            "{size} elements from {start} overrun axis {axis} of {shape:?}"
        );
        let mut view = self.view();
        view.narrow(axis, start, size, 1);
        self.read(&view)
    }

    pub fn slice(&self, starts: &[i64], limits: &[i64], steps: &[i64]) -> Result<Tensor> {
        let shape = known(algebra::slice(&self.dims(), starts, limits, steps)?)?;
        let mut view = self.view();
        for (axis, size) in shape.into_iter().enumerate() {
            view.narrow(axis, starts[axis] as usize, size, steps[axis]);
        }
        self.read(&view)
    }

    /// A size of -1 means "to the end".
    pub fn slice_sized(&self, starts: &[i64], sizes: &[i64]) -> Result<Tensor> {
        let shape = known(algebra::slice_sized(&self.dims(), &dims(starts), &dims(sizes))?)?;
        self.read(&self.clamped(starts, &shape)?)
    }

    /// The block of that shape from `starts`, which move as far as it takes for it to fit.
    pub fn clamped(&self, starts: &[i64], block: &[usize]) -> Result<View> {
        let shape = self.shape();
        let fits = block.len() == shape.len() && block.iter().zip(shape).all(|(a, b)| a <= b);
        require!(
            fits && starts.len() == shape.len(),
            "{block:?} at {starts:?} does not fit in {shape:?}"
        );
        let mut view = self.view();
        for (axis, &size) in block.iter().enumerate() {
            view.narrow(axis, starts[axis].clamp(0, (shape[axis] - size) as i64) as usize, size, 1);
        }
        Ok(view)
    }

    /// What a subscript in Python's notation picks.
    pub fn subscript(&self, slice: &StridedSlice) -> Result<View> {
        let shape = known(slice.apply(&self.dims())?)?;
        let picks = |entry: &&Stride| matches!(entry, Stride::Range { .. } | Stride::Index(_));
        let skipped = self.rank() - slice.0.iter().filter(picks).count();
        let (mut view, mut axis) = (self.view(), 0);
        for &entry in &slice.0 {
            match entry {
                Stride::Ellipsis => axis += skipped,
                Stride::NewAxis => {
                    view.axes.insert(axis, (1, 0));
                    axis += 1;
                }
                _ => {
                    let positions = entry.positions(view.axes[axis].0 as i64);
                    let (first, step, size) =
                        positions.ok_or_else(|| Fault::trap("a slice is out of range"))?;
                    view.narrow(axis, first as usize, size as usize, step);
                    match entry {
                        Stride::Index(_) => drop(view.axes.remove(axis)),
                        _ => axis += 1,
                    }
                }
            }
        }
        require!(view.shape() == shape, "the slice does not have the shape {shape:?}");
        Ok(view)
    }

    pub fn pad(&self, paddings: &[Padding], fill: &Tensor) -> Result<Tensor> {
        let pad =
            |it: &Padding| Pad { interior: it.interior.into(), ..Pad::edges(it.low, it.high) };
        let pads: Vec<_> = paddings.iter().map(pad).collect();
        let shape = known(algebra::pad(&self.dims(), &pads)?)?;
        if paddings.iter().all(|it| *it == Padding::default()) {
            return Ok(self.clone());
        }
        let canvas = fill.convert(self.element())?.reshape(&[])?.broadcast_to(&shape)?;
        if self.is_same_splat(&canvas) {
            return Ok(canvas);
        }
        let (mut source, mut target) = (self.view(), canvas.view());
        for (axis, padding) in paddings.iter().enumerate() {
            let (low, step) = (i128::from(padding.low), i128::from(padding.interior) + 1);
            // The first element that lands at `place` or beyond.
            let reaching = |place: i128| {
                (place - low + step - 1).div_euclid(step).clamp(0, self.shape()[axis] as i128)
            };
            let (first, end) = (reaching(0), reaching(shape[axis] as i128));
            source.narrow(axis, first as usize, (end - first) as usize, 1);
            target.narrow(axis, (low + first * step) as usize, (end - first) as usize, step as i64);
        }
        canvas.write(&target, &self.read(&source)?)
    }

    /// Pads with the mirror image, which repeats the edge if it is `symmetric`.
    pub fn mirror_pad(&self, paddings: &[Padding], symmetric: bool) -> Result<Tensor> {
        require!(paddings.len() == self.rank(), "there must be a padding for each axis");
        let skip = i64::from(!symmetric);
        let mut padded = self.clone();
        for (axis, (it, size)) in paddings.iter().zip(signed(self.shape())).enumerate() {
            let allowed = 0..=(size - skip).max(0);
            require!(
                allowed.contains(&it.low) && allowed.contains(&it.high),
                "the padding of axis {axis} exceeds its size"
            );
            let mirrored = |start: i64, count: i64| {
                let start = if count == 0 { 0 } else { start as usize };
                padded.narrow(axis, start, count as usize)?.reverse(&[axis as i64])
            };
            let parts = [
                mirrored(skip, it.low)?,
                padded.clone(),
                mirrored(size - skip - it.high, it.high)?,
            ];
            padded = Tensor::concat(&parts, axis as i64)?;
        }
        Ok(padded)
    }

    /// Moves elements `shift` places up along `axis`, wrapping around.
    pub fn roll(&self, axis: i64, shift: i64) -> Result<Tensor> {
        let size = self.shape()[self.axis(axis)?] as i64;
        let mut parts = self.split(axis, &[-1, shift.rem_euclid(size.max(1))])?;
        parts.reverse();
        Tensor::concat(&parts, axis)
    }
}
