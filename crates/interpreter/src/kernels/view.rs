//! Strided views, through which most kernels rearrange elements.

use crate::budget::room;
use crate::fault::Result;
use crate::tensor::{Data, Tensor, count, rearranged};

/// Positions in a flat list. The arithmetic wraps, so that a stride may stand for a negative one.
#[derive(Clone, Debug)]
pub struct View {
    pub start: usize,
    /// The size and the stride of each axis.
    pub axes: Vec<(usize, usize)>,
}

impl View {
    /// All the elements of a shape that [`count`] accepts, in order.
    pub fn of(shape: &[usize]) -> View {
        let mut stride = 1;
        let axis = |&size: &usize| {
            let own = stride;
            stride *= size.max(1);
            (size, own)
        };
        let mut axes: Vec<_> = shape.iter().rev().map(axis).collect();
        axes.reverse();
        View { start: 0, axes }
    }

    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|&(size, _)| size).collect()
    }

    /// Keeps `size` positions of an axis, from `first` on by `step`.
    pub fn narrow(&mut self, axis: usize, first: usize, size: usize, step: i64) {
        let stride = self.axes[axis].1;
        self.start = self.start.wrapping_add(first.wrapping_mul(stride));
        self.axes[axis] = (size, stride.wrapping_mul(step as usize));
    }

    /// Just these axes, in this order; the others stay at their first position.
    pub fn select(&self, axes: impl IntoIterator<Item = usize>) -> View {
        View { start: self.start, axes: axes.into_iter().map(|axis| self.axes[axis]).collect() }
    }

    pub fn positions(&self) -> Result<Vec<usize>> {
        let mut positions = Vec::with_capacity(room(count(&self.shape())?)?);
        self.for_each_row(&mut |start, size, stride| {
            positions.extend((0..size).map(|at| start.wrapping_add(at.wrapping_mul(stride))));
        });
        Ok(positions)
    }

    fn read<T: Clone>(&self, items: &[T], count: usize) -> Vec<T> {
        let mut read = Vec::with_capacity(count);
        self.for_each_row(&mut |start, size, stride| match stride {
            0 => read.resize(read.len() + size, items[start].clone()),
            1 => read.extend_from_slice(&items[start..start + size]),
            _ => {
                let item = |at: usize| items[start.wrapping_add(at.wrapping_mul(stride))].clone();
                read.extend((0..size).map(item));
            }
        });
        read
    }

    /// Sets its elements of `data` to those of `update`, which may be a splat.
    pub(super) fn write(&self, data: &mut Data, update: &Data) -> Result<()> {
        crate::budget::work(count(&self.shape())?)?;
        let (mut done, mut outcome) = (0, Ok(()));
        self.for_each_row(&mut |start, size, stride| {
            match (&mut *data, update) {
                (Data::Singles(ours), Data::Singles(theirs)) if stride == 1 && theirs.len() > 1 => {
                    ours[start..][..size].copy_from_slice(&theirs[done..][..size]);
                }
                _ => {
                    let moves = (0..size)
                        .map(|at| (start.wrapping_add(at.wrapping_mul(stride)), done + at));
                    outcome = data.copy_from(update, moves);
                }
            }
            done += size;
        });
        outcome
    }

    /// Visits the start, size and stride of each evenly spaced run, in order.
    pub(super) fn for_each_row(&self, visit: &mut dyn FnMut(usize, usize, usize)) {
        let mut axes: Vec<(usize, usize)> = Vec::new();
        for &(size, stride) in self.axes.iter().filter(|(size, _)| *size != 1) {
            match axes.last_mut() {
                _ if size == 0 => return,
                Some(outer) if outer.1 == stride.wrapping_mul(size) => {
                    *outer = (outer.0 * size, stride)
                }
                _ => axes.push((size, stride)),
            }
        }
        let (size, stride) = axes.pop().unwrap_or((1, 1));
        let (mut index, mut start) = (vec![0; axes.len()], self.start);
        'rows: loop {
            visit(start, size, stride);
            for (at, &(size, stride)) in index.iter_mut().zip(&axes).rev() {
                (*at, start) = (*at + 1, start.wrapping_add(stride));
                if *at < size {
                    continue 'rows;
                }
                (*at, start) = (0, start.wrapping_sub(size.wrapping_mul(stride)));
            }
            return;
        }
    }
}

/// The index along each axis of the element at `position`.
pub fn coordinates(shape: &[usize], mut position: usize) -> Vec<usize> {
    let mut index = vec![0; shape.len()];
    for (at, &size) in index.iter_mut().zip(shape).rev() {
        (*at, position) = (position % size.max(1), position / size.max(1));
    }
    index
}

impl Tensor {
    pub fn view(&self) -> View {
        View::of(self.shape())
    }

    /// The elements of a view that stays within this tensor.
    pub fn read(&self, view: &View) -> Result<Tensor> {
        let shape = view.shape();
        if self.is_splat() {
            return self.with_data(&shape, self.stored().clone());
        }
        let count = count(&shape)?;
        let is_in_order =
            |(ours, whole): (&(usize, usize), (usize, usize))| ours.0 == 1 || *ours == whole;
        if count == self.len()
            && view.start == 0
            && view.axes.iter().zip(View::of(&shape).axes).all(is_in_order)
        {
            return self.reshape(&shape);
        }
        self.stored().room(count)?;
        self.with_data(&shape, rearranged!(self.stored(), |items| view.read(items, count)))
    }

    /// The elements at `positions`, which are within this tensor.
    pub fn pick(&self, shape: &[usize], positions: &[usize]) -> Result<Tensor> {
        let data =
            if self.is_splat() { self.stored().clone() } else { self.stored().pick(positions) };
        self.with_data(shape, data)
    }

    /// One element, as a scalar.
    pub fn at(&self, position: usize) -> Result<Tensor> {
        self.pick(&[], &[position])
    }

    /// A copy in which a view that stays within this tensor holds the elements of `update`.
    pub fn write(&self, view: &View, update: &Tensor) -> Result<Tensor> {
        let mut data = self.data()?.into_owned();
        let update = update.convert(self.element())?.broadcast_to(&view.shape())?;
        view.write(&mut data, update.stored())?;
        self.with_data(self.shape(), data)
    }

    /// Each element is its own position.
    pub fn positions(shape: &[usize]) -> Result<Tensor> {
        count(shape)?;
        Tensor::from_sizes(&View::of(shape).positions()?)?.reshape(shape)
    }
}
