//! Combining many elements into few: what reductions and scatters share.

use mlir_analyzer_tensor::{self as algebra, require};

use super::binary::Binary;
use super::view::View;
use crate::fault::{Fault, Result};
use crate::tensor::{Tensor, known};

/// Pairs of a position in the target and one in the source, in the order in which they combine.
pub type Moves = Vec<(usize, usize)>;

/// How a source's element joins the target's.
pub enum Combine<'a> {
    Replace,
    With(Binary),
    /// From a scalar of each target and then of each source, to one for each target.
    Scalars(&'a mut dyn FnMut(Vec<Tensor>) -> Result<Vec<Tensor>>),
}

pub fn accumulate(
    targets: &[Tensor],
    sources: &[Tensor],
    moves: &Moves,
    combine: Combine<'_>,
) -> Result<Vec<Tensor>> {
    require!(targets.len() == sources.len(), "there must be as many sources as targets");
    for all in [targets, sources] {
        require!(all.iter().all(|it| it.shape() == all[0].shape()), "the operands' shapes differ");
    }
    let converted = sources.iter().zip(targets).map(|(it, target)| it.convert(target.element()));
    let sources: Vec<_> = converted.collect::<Result<_>>()?;
    let mut all: Vec<_> =
        targets.iter().map(|it| Ok(it.data()?.into_owned())).collect::<Result<_>>()?;
    match combine {
        Combine::Replace => {
            for (data, source) in all.iter_mut().zip(&sources) {
                data.copy_from(source.stored(), moves.iter().copied())?;
            }
        }
        Combine::With(function) => {
            for (data, source) in all.iter_mut().zip(&sources) {
                function.combine(data, source, moves.iter().copied())?;
            }
        }
        Combine::Scalars(run) => {
            for &(to, from) in moves {
                let ours =
                    targets.iter().zip(&all).map(|(it, data)| it.with_data(&[], data.pick(&[to])));
                let results = run(ours
                    .chain(sources.iter().map(|it| it.at(from)))
                    .collect::<Result<_>>()?)?;
                for ((data, result), target) in all.iter_mut().zip(results).zip(targets) {
                    let result = result.reshape(&[])?.convert(target.element())?;
                    data.copy_from(result.stored(), std::iter::once((to, 0)))?;
                }
            }
        }
    }
    targets.iter().zip(all).map(|(target, data)| target.with_data(target.shape(), data)).collect()
}

/// Drops `axes`, starting from a scalar for each input.
pub fn reduce(
    inputs: &[Tensor],
    initial: &[Tensor],
    axes: &[i64],
    combine: Combine<'_>,
) -> Result<Vec<Tensor>> {
    let first = inputs.first().ok_or_else(|| Fault::trap("there is nothing to reduce"))?;
    let shape = known(algebra::reduce(&first.dims(), axes, false)?)?;
    let mut landing = View::of(&known(algebra::reduce(&first.dims(), axes, true)?)?);
    for &axis in axes {
        let axis = first.axis(axis)?;
        landing.axes[axis] = (first.shape()[axis], 0);
    }
    let targets: Vec<_> =
        initial.iter().map(|it| it.broadcast_to(&shape)).collect::<Result<_>>()?;
    if let (Combine::With(function), [target], [_]) = (&combine, &targets[..], inputs)
        && let Some(reduced) = target.native_fold(*function, first, &landing)?
    {
        return Ok(vec![reduced]);
    }
    accumulate(&targets, inputs, &landing.positions()?.into_iter().zip(0..).collect(), combine)
}

impl Tensor {
    /// The scalar that `function` leaves every other element alone with.
    pub fn identity(&self, function: Binary) -> Result<Tensor> {
        let is_bool = self.element().is_int(1);
        self.scalar(match function {
            Binary::Mul | Binary::And => 1.0,
            Binary::Max if !is_bool => f64::NEG_INFINITY,
            Binary::Min => f64::INFINITY,
            _ => 0.0,
        })
    }

    /// Floats are rounded once, at the end.
    pub fn reduce(&self, function: Binary, axes: &[i64], keep_dims: bool) -> Result<Tensor> {
        let shape = known(algebra::reduce(&self.dims(), axes, keep_dims)?)?;
        let is_exact = matches!(function, Binary::Max | Binary::Min)
            && self.element() == mlir_analyzer_ir::Type::f32();
        let wide = if is_exact { self.clone() } else { self.widened()? };
        let reduced = if self.is_splat() && shape.iter().product::<usize>() > 0 {
            wide.at(0)?
                .combine_copies(function, self.len() / shape.iter().product::<usize>())?
                .broadcast_to(&shape)?
        } else {
            let initial = [wide.identity(function)?];
            reduce(&[wide], &initial, axes, Combine::With(function))?.remove(0)
        };
        reduced.reshape(&shape)?.convert(self.element())
    }

    /// That many copies of a scalar, combined by doubling.
    fn combine_copies(&self, function: Binary, copies: usize) -> Result<Tensor> {
        if copies <= 1 {
            return Ok(self.clone());
        }
        let half = self.combine_copies(function, copies / 2)?;
        let even = half.binary(function, &half)?;
        if copies % 2 == 1 { even.binary(function, self) } else { Ok(even) }
    }

    pub fn sum(&self, axes: &[i64], keep_dims: bool) -> Result<Tensor> {
        self.reduce(Binary::Add, axes, keep_dims)
    }

    pub fn mean(&self, axes: &[i64], keep_dims: bool) -> Result<Tensor> {
        let is_int = self.element().is_integer();
        let wide =
            if is_int { self.convert(mlir_analyzer_ir::Type::int(64))? } else { self.widened()? };
        let sum = wide.sum(axes, keep_dims)?;
        let count = self.len().checked_div(sum.len()).unwrap_or(1);
        sum.div(&sum.scalar(count as f64)?)?.convert(self.element())
    }

    /// Every axis but `kept`.
    pub fn axes_but(&self, kept: usize) -> Vec<i64> {
        (0..self.rank() as i64).filter(|&axis| axis != kept as i64).collect()
    }

    /// The running total along `axis`; if `exclusive`, of the elements before each.
    pub fn scan(&self, function: Binary, axis: i64, exclusive: bool) -> Result<Tensor> {
        let slices = self.widened()?.unstack(axis)?;
        let Some(first) = slices.first() else { return Ok(self.clone()) };
        let mut totals = vec![first.identity(function)?.broadcast_to(first.shape())?];
        for (at, slice) in slices.iter().enumerate() {
            totals.push(totals[at].binary(function, slice)?);
        }
        Tensor::stack(&totals[usize::from(!exclusive)..][..slices.len()], axis)?
            .convert(self.element())
    }
}
