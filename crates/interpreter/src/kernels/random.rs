//! Random numbers.

use std::f64::consts::TAU;

use fastrand::Rng;
use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::require;

use super::binary::Binary;
use super::unary::Unary;
use crate::budget::room;
use crate::fault::Result;
use crate::tensor::{Tensor, count};

impl Tensor {
    pub fn sample(shape: &[usize], draw: &mut dyn FnMut() -> f64) -> Result<Tensor> {
        Tensor::from_floats(Type::f64(), shape, (0..room(count(shape)?)?).map(|_| draw()).collect())
    }

    /// As `f64`, with mean 0 and variance 1.
    pub fn normal(rng: &mut Rng, shape: &[usize]) -> Result<Tensor> {
        Tensor::sample(shape, &mut || standard_normal(rng))
    }

    /// From `low` up to but without `high`, in their type.
    pub fn uniform_between(
        rng: &mut Rng,
        shape: &[usize],
        low: &Tensor,
        high: &Tensor,
    ) -> Result<Tensor> {
        let (from, to) = (low.to_float()?, high.to_float()?);
        require!(from < to, "the range from {from} to {to} is empty");
        let values = Tensor::sample(shape, &mut || from + (to - from) * rng.f64())?;
        match low.element().is_float() {
            true => values.convert(low.element())?.binary(Binary::Min, &high.next_after(low)?),
            false => values.unary(Unary::Floor)?.convert(low.element()),
        }
    }
}

/// Numbers that depend on nothing but these words.
pub fn keyed_by(words: impl IntoIterator<Item = u64>) -> Rng {
    Rng::with_seed(words.into_iter().fold(0, |seed, word| Rng::with_seed(seed ^ word).u64(..)))
}

pub fn standard_normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()
}
