//! Fourier transforms over the last axes.

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::require;
use rustfft::{FftDirection, FftPlanner};

use super::unary::Unary;
use crate::budget::room;
use crate::fault::Result;
use crate::tensor::Tensor;

/// For a prime length, the tables of a transform take about this much room for each element.
const PLAN_WEIGHT: usize = 16;

impl Tensor {
    /// Applies the transform, as `complex<f64>`, along the axis that is `back` from the last.
    fn transform(&self, back: usize, inverse: bool) -> Result<Tensor> {
        let axis = self.axis(-1 - back as i64)?;
        let (lines, length) = (self.move_axis(axis, self.rank() - 1)?, self.shape()[axis]);
        let mut values = lines.to_complex()?;
        if !values.is_empty() {
            room(length.saturating_mul(PLAN_WEIGHT))?;
            let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
            FftPlanner::new().plan_fft(length, direction).process(&mut values);
        }
        if inverse {
            values.iter_mut().for_each(|value| *value /= length as f64);
        }
        Tensor::from_complex(Type::complex(Type::f64()), lines.shape(), values)?
            .move_axis(self.rank() - 1, axis)
    }

    pub fn fft(&self, axes: usize, inverse: bool) -> Result<Tensor> {
        (0..axes).try_fold(self.clone(), |tensor, back| tensor.transform(back, inverse))
    }

    /// Keeps the half of the last axis that a real input determines the rest from.
    pub fn real_fft(&self, axes: usize) -> Result<Tensor> {
        let last = self.axis(-1)?;
        let length = self.shape()[last];
        self.fft(axes, false)?.narrow(last, 0, (length / 2 + 1).min(length))
    }

    /// The inverse of [`Tensor::real_fft`], whose last axis had that length.
    pub fn inverse_real_fft(&self, axes: usize, length: usize) -> Result<Tensor> {
        let last = self.axis(-1)?;
        require!(
            self.shape()[last] == (length / 2 + 1).min(length),
            "the last axis does not suit the length {length}"
        );
        let half = (1..axes).try_fold(self.clone(), |tensor, back| tensor.transform(back, true))?;
        let missing = length - self.shape()[last];
        let mirrored =
            half.narrow(last, missing.min(1), missing)?.reverse(&[-1])?.unary(Unary::Conj)?;
        Tensor::concat(&[half, mirrored], -1)?.transform(0, true)?.real()
    }
}
