//! Flat lists of elements, and the few ways in which kernels move them.

use std::borrow::Cow;
use std::sync::Arc;

use super::element::widen;
use crate::budget::{room, room_for_halves};

use num_complex::Complex64;

use crate::budget::{Held, TENSOR_WEIGHT};
use crate::fault::{Fault, Result};

/// An `f32` is held as it is. Any other number is held in the widest type of its class, already cut
/// to fit its own.
#[derive(Clone, Debug)]
pub enum Data {
    Ints(Vec<i64>),
    Singles(Vec<f32>),
    Floats(Vec<f64>),
    Complex(Vec<Complex64>),
    Text(Vec<Arc<[u8]>>),
}

/// Builds a list of the same class from the one in `$data`.
macro_rules! rearranged {
    ($data:expr, |$items:ident| $new:expr) => {
        match $data {
            Data::Ints($items) => Data::Ints($new),
            Data::Singles($items) => Data::Singles($new),
            Data::Floats($items) => Data::Floats($new),
            Data::Complex($items) => Data::Complex($new),
            Data::Text($items) => Data::Text($new),
        }
    };
}
pub(crate) use rearranged;

impl Data {
    pub fn len(&self) -> usize {
        match self {
            Data::Ints(items) => items.len(),
            Data::Singles(items) => items.len(),
            Data::Floats(items) => items.len(),
            Data::Complex(items) => items.len(),
            Data::Text(items) => items.len(),
        }
    }

    /// Whether there is no NaN and no infinity.
    pub(crate) fn is_finite(&self) -> bool {
        match self {
            // With no early exit, the loop is vectorized.
            Data::Singles(items) => items.iter().fold(true, |all, it| all & it.is_finite()),
            Data::Floats(items) => items.iter().all(|it| it.is_finite()),
            Data::Complex(items) => items.iter().all(|it| it.is_finite()),
            Data::Ints(_) | Data::Text(_) => true,
        }
    }

    /// With any `f32` as `f64`.
    pub(crate) fn wide(&self) -> Cow<'_, Data> {
        match self {
            Data::Singles(items) => {
                Cow::Owned(Data::Floats(items.iter().map(|&it| widen(it)).collect()))
            }
            _ => Cow::Borrowed(self),
        }
    }

    /// Comes before allocating that many elements of this class.
    pub(crate) fn room(&self, count: usize) -> Result<usize> {
        if matches!(self, Data::Singles(_)) { room_for_halves(count) } else { room(count) }
    }

    pub fn pick(&self, positions: &[usize]) -> Data {
        fn pick<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
            positions.iter().map(|&at| items[at].clone()).collect()
        }
        rearranged!(self, |items| pick(items, positions))
    }

    /// The first element, that many times.
    pub fn repeat_first(&self, count: usize) -> Data {
        fn repeat<T: Clone>(items: &[T], count: usize) -> Vec<T> {
            items.first().map_or(Vec::new(), |first| vec![first.clone(); count])
        }
        rearranged!(self, |items| repeat(items, count))
    }

    /// For each `(to, from)` in turn, copies that element of `source`, which may be a splat.
    pub fn copy_from(
        &mut self,
        source: &Data,
        moves: impl Iterator<Item = (usize, usize)>,
    ) -> Result<()> {
        fn copy<T: Clone>(
            ours: &mut [T],
            theirs: &[T],
            moves: impl Iterator<Item = (usize, usize)>,
        ) {
            moves.for_each(|(to, from)| ours[to] = theirs[from.min(theirs.len() - 1)].clone());
        }
        match (self, source) {
            (Data::Ints(ours), Data::Ints(theirs)) => copy(ours, theirs, moves),
            (Data::Singles(ours), Data::Singles(theirs)) => copy(ours, theirs, moves),
            (Data::Floats(ours), Data::Floats(theirs)) => copy(ours, theirs, moves),
            (Data::Complex(ours), Data::Complex(theirs)) => copy(ours, theirs, moves),
            (Data::Text(ours), Data::Text(theirs)) => copy(ours, theirs, moves),
            _ => return Err(Fault::trap("the operands' element types differ")),
        }
        Ok(())
    }
}

/// Elements that count against the memory limit while they live.
#[derive(Debug)]
pub(super) struct Buffer {
    pub(super) data: Data,
    _held: Held,
}

impl Buffer {
    /// For a tensor of that rank.
    pub(super) fn new(data: Data, rank: usize) -> Result<Arc<Buffer>> {
        let words = match data {
            Data::Singles(_) => data.len().div_ceil(2),
            Data::Ints(_) | Data::Floats(_) => data.len(),
            Data::Complex(_) | Data::Text(_) => 2 * data.len(),
        };
        let mut held = Held::default();
        held.grow(words + rank + TENSOR_WEIGHT)?;
        Ok(Arc::new(Buffer { data, _held: held }))
    }

    pub(super) fn data(&self) -> &Data {
        &self.data
    }
}
