//! Products that sum over shared axes.

use std::num::Wrapping;
use std::ops::{Add, Mul};

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{self as algebra, DotDims, require};
use num_complex::Complex;

use crate::budget::work;
use crate::fault::Result;
use crate::tensor::{Data, Tensor, count, known, signed, sizes};

/// With up to this many terms, a product of `f32` has the very bits that a plain loop gives, as in
/// StableHLO's reference. A larger one is blocked.
const SMALL: usize = 1 << 18;

/// Fewer terms are not worth a thread.
const TERMS_FOR_A_THREAD: usize = 1 << 22;

static CORES: std::sync::LazyLock<usize> =
    std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// The sizes of `batch` products of `rows` by `depth` and `depth` by `columns`.
#[derive(Clone, Copy)]
struct Product {
    batch: usize,
    rows: usize,
    depth: usize,
    columns: usize,
}

impl Product {
    /// Adds the terms one by one, in the type that `read` gives.
    fn in_order<S: Copy, T: Copy + Default + Add<Output = T> + Mul<Output = T>>(
        self,
        lhs: &[S],
        rhs: &[S],
        read: fn(S) -> T,
    ) -> impl Iterator<Item = T> + use<S, T> {
        let Product { batch, rows, depth, columns } = self;
        let mut all = vec![T::default(); batch * rows * columns];
        for (row, sums) in all.chunks_mut(columns).enumerate() {
            let matrix = rhs[row / rows * depth * columns..].chunks(columns);
            for (&factor, others) in lhs[row * depth..][..depth].iter().zip(matrix) {
                sums.iter_mut()
                    .zip(others)
                    .for_each(|(sum, &other)| *sum = *sum + read(factor) * read(other));
            }
        }
        all.into_iter()
    }

    /// Threads share out the elements and never one sum, so their number does not change a bit.
    fn blocked<T: ndarray::NdFloat>(self, lhs: &[T], rhs: &[T]) -> Option<Vec<T>> {
        use ndarray::{ArrayView3, ArrayViewMut3, Axis};

        let Product { batch, rows, depth, columns } = self;
        let mut all = vec![T::zero(); batch * rows * columns];
        let lhs = ArrayView3::from_shape((batch, rows, depth), lhs).ok()?;
        let rhs = ArrayView3::from_shape((batch, depth, columns), rhs).ok()?;
        let threads = (all.len().saturating_mul(depth) / TERMS_FOR_A_THREAD).clamp(1, *CORES);
        let mut whole = ArrayViewMut3::from_shape((batch, rows, columns), &mut all).ok()?;
        let axis = Axis(if batch >= threads {
            0
        } else if rows >= columns {
            1
        } else {
            2
        });
        let share = whole.len_of(axis).div_ceil(threads);
        let multiply = |index: usize, mut part: ArrayViewMut3<'_, T>| {
            let own = ndarray::Slice::from(index * share..index * share + part.len_of(axis));
            let lhs = if axis == Axis(2) { lhs.view() } else { lhs.slice_axis(axis, own) };
            let rhs = if axis == Axis(1) { rhs.view() } else { rhs.slice_axis(axis, own) };
            for (mut product, a, b) in
                itertools::izip!(part.outer_iter_mut(), lhs.outer_iter(), rhs.outer_iter())
            {
                ndarray::linalg::general_mat_mul(T::one(), &a, &b, T::zero(), &mut product);
            }
        };
        // A pool's thread would take on other work while it waits, and the budget is the thread's.
        std::thread::scope(|scope| {
            let mut parts = whole.axis_chunks_iter_mut(axis, share).enumerate();
            let first = parts.next();
            parts.for_each(|(index, part)| _ = scope.spawn(move || multiply(index, part)));
            first.into_iter().for_each(|(index, part)| multiply(index, part));
        });
        Some(all)
    }
}

impl Tensor {
    /// `[batch, rows, depth]` by `[batch, depth, columns]`, in this tensor's type.
    pub(super) fn multiply_batches(&self, other: &Tensor) -> Result<Tensor> {
        let other = other.convert(self.element())?;
        let ([batch, rows, depth], [batches, height, columns]) = (self.sizes()?, other.sizes()?);
        require!(
            (batch, depth) == (batches, height),
            "{:?} and {:?} do not multiply",
            self.shape(),
            other.shape()
        );
        let (shape, element) = ([batch, rows, columns], self.element());
        if self.is_empty() || other.is_empty() {
            return Tensor::splat(element, &shape, 0.0);
        }
        if self.is_splat() && other.is_splat() {
            let term = self.at(0)?.widened()?.mul(&other.at(0)?)?;
            return term
                .broadcast_to(&[depth])?
                .sum(&[0], false)?
                .convert(element)?
                .broadcast_to(&shape);
        }
        let products = self.stored().room(count(&shape)?)?.saturating_mul(depth);
        // Blocked multiplication handles many terms in the time of one element.
        work(if element.is_float() { products / 16 } else { products })?;
        let product = Product { batch, rows, depth, columns };
        let is_small_f32 =
            products <= SMALL && element.as_complex().unwrap_or(element) == Type::f32();
        match (&*self.data()?, &*other.data()?) {
            (Data::Singles(lhs), Data::Singles(rhs)) if is_small_f32 => {
                self.with_data(&shape, Data::Singles(product.in_order(lhs, rhs, |it| it).collect()))
            }
            (Data::Singles(lhs), Data::Singles(rhs)) => {
                self.with_data(&shape, Data::Singles(product.blocked(lhs, rhs).unwrap_or_default()))
            }
            (Data::Complex(lhs), Data::Complex(rhs)) if is_small_f32 => {
                let sums =
                    product.in_order(lhs, rhs, |it| Complex::new(it.re as f32, it.im as f32));
                Tensor::from_complex(
                    element,
                    &shape,
                    sums.map(|it| Complex::new(it.re.into(), it.im.into())).collect(),
                )
            }
            (Data::Floats(lhs), Data::Floats(rhs)) => {
                Tensor::from_floats(element, &shape, product.blocked(lhs, rhs).unwrap_or_default())
            }
            (Data::Complex(lhs), Data::Complex(rhs)) => {
                Tensor::from_complex(element, &shape, product.in_order(lhs, rhs, |it| it).collect())
            }
            (Data::Ints(lhs), Data::Ints(rhs)) => {
                let sums = product.in_order(lhs, rhs, Wrapping).map(|it| it.0);
                Tensor::from_ints(element, &shape, sums.collect())
            }
            _ => Err(self.wrong_type()),
        }
    }

    /// Makes one axis of each group of axes.
    pub fn grouped(&self, groups: &[&[usize]]) -> Result<Tensor> {
        let arranged = self.transpose(&groups.concat())?;
        let size = |group: &&[usize]| group.iter().map(|&axis| self.shape()[axis]).product();
        arranged.reshape(&groups.iter().map(size).collect::<Vec<usize>>())
    }

    /// The batch axes, then the other axes of this tensor, then those of `other`.
    pub fn dot_general(&self, other: &Tensor, numbers: &DotDims) -> Result<Tensor> {
        let shape = known(algebra::dot_general(&self.dims(), &other.dims(), numbers)?)?;
        let roles = |tensor: &Tensor, batch: &[i64], summed: &[i64]| -> Result<_> {
            let is_free = |axis: &i64| !batch.contains(axis) && !summed.contains(axis);
            let free: Vec<_> = (0..tensor.rank() as i64).filter(is_free).collect();
            Ok((sizes(batch)?, sizes(summed)?, sizes(&free)?))
        };
        let (batch, summed, free) = roles(self, &numbers.lhs_batch, &numbers.lhs_contracting)?;
        let lhs = self.grouped(&[&batch, &free, &summed])?;
        let (batch, summed, free) = roles(other, &numbers.rhs_batch, &numbers.rhs_contracting)?;
        lhs.multiply_batches(&other.grouped(&[&batch, &summed, &free])?)?.reshape(&shape)
    }

    /// Multiplies the matrices in the last two axes. The others broadcast.
    pub fn matmul(&self, other: &Tensor) -> Result<Tensor> {
        let shape = known(algebra::matmul(&self.dims(), &other.dims(), false, false)?)?;
        let batch = &shape[..shape.len() - 2];
        let stacked = |tensor: &Tensor| {
            let matrix = &tensor.shape()[tensor.rank() - 2..];
            tensor
                .broadcast_to(&[batch, matrix].concat())?
                .reshape(&[&[count(batch)?], matrix].concat())
        };
        stacked(self)?.multiply_batches(&stacked(other)?)?.reshape(&shape)
    }

    /// A product written as an equation, such as `...ab,bc->...ac`.
    pub fn einsum(equation: &str, inputs: &[Tensor]) -> Result<Tensor> {
        let shapes: Vec<_> = inputs.iter().map(Tensor::dims).collect();
        let shape = known(algebra::einsum(equation, &shapes)?)?;
        let terms = equation.split("->").next().unwrap_or_default();
        let output =
            equation.split_once("->").map_or_else(|| implied_output(terms), |it| it.1.into());
        let output = labels(&output, shape.len());
        let mut product: Option<Term> = None;
        for (term, input) in terms.split(',').zip(inputs) {
            let term = Term::new(input, &labels(term, input.rank()))?;
            product = Some(match product {
                Some(earlier) => {
                    earlier.times(term, if inputs.len() == 2 { Some(&output) } else { None })?
                }
                None => term,
            });
        }
        let Some(Term { tensor, labels }) = product else { return Tensor::concat(&[], 0) };
        let place = |label: &i64| output.iter().position(|it| it == label);
        let summed: Vec<_> =
            (0..).zip(&labels).filter(|(_, it)| place(it).is_none()).map(|it| it.0).collect();
        let places: Vec<_> = labels.iter().filter_map(place).collect();
        tensor.sum(&summed, false)?.broadcast_in_dim(&shape, &signed(&places))
    }
}

fn implied_output(terms: &str) -> String {
    let mut once: Vec<_> =
        terms.chars().filter(|it| it.is_alphabetic() && terms.matches(*it).count() == 1).collect();
    once.sort_unstable();
    "...".chars().chain(once).collect()
}

/// A number for each axis. Those of an ellipsis are negative, and line up from the end.
fn labels(term: &str, rank: usize) -> Vec<i64> {
    let named = |text: &str| {
        text.chars().filter(|it| !it.is_whitespace()).map(|it| it as i64).collect::<Vec<_>>()
    };
    let (before, after) = term.split_once("...").unwrap_or((term, ""));
    let (before, after) = (named(before), named(after));
    let unnamed = rank.saturating_sub(before.len() + after.len()) as i64;
    before.into_iter().chain(-unnamed..0).chain(after).collect()
}

/// A tensor with a distinct label for each axis.
struct Term {
    tensor: Tensor,
    labels: Vec<i64>,
}

impl Term {
    /// Takes the diagonal where a label repeats, and drops axes of size 1, which broadcast.
    fn new(tensor: &Tensor, written: &[i64]) -> Result<Term> {
        let (mut view, mut labels) = (tensor.view().select([]), Vec::new());
        for (&label, axis) in written.iter().zip(tensor.view().axes).filter(|(_, axis)| axis.0 != 1)
        {
            match labels.iter().position(|&it| it == label) {
                Some(earlier) => view.axes[earlier].1 += axis.1,
                None => {
                    labels.push(label);
                    view.axes.push(axis);
                }
            }
        }
        Ok(Term { tensor: tensor.read(&view)?, labels })
    }

    /// Sums over the shared labels that are not in `kept`, if that is known.
    fn times(self, other: Term, kept: Option<&[i64]>) -> Result<Term> {
        let (mut numbers, mut labels) = (DotDims::default(), Vec::new());
        for (ours, label) in (0..).zip(&self.labels) {
            let Some(theirs) = other.labels.iter().position(|it| it == label) else { continue };
            if kept.is_none_or(|kept| kept.contains(label)) {
                labels.push(*label);
                numbers.lhs_batch.push(ours);
                numbers.rhs_batch.push(theirs as i64);
            } else {
                numbers.lhs_contracting.push(ours);
                numbers.rhs_contracting.push(theirs as i64);
            }
        }
        labels.extend(self.labels.iter().filter(|it| !other.labels.contains(it)));
        labels.extend(other.labels.iter().filter(|it| !self.labels.contains(it)));
        Ok(Term { tensor: self.tensor.dot_general(&other.tensor, &numbers)?, labels })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_share_batches_rows_or_columns() {
        let mut rng = fastrand::Rng::with_seed(1);
        for [batch, rows, depth, columns] in
            [[65, 51, 51, 51], [1, 301, 290, 99], [1, 99, 290, 301]]
        {
            let mut numbers =
                |count| (0..count).map(|_| f32::from(rng.i8(-3..=3))).collect::<Vec<_>>();
            let (lhs, rhs) = (numbers(batch * rows * depth), numbers(batch * depth * columns));
            let product = Product { batch, rows, depth, columns };
            assert!(product.in_order(&lhs, &rhs, |it| it).eq(product.blocked(&lhs, &rhs).unwrap()));
        }
    }
}
