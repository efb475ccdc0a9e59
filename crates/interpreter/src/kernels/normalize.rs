//! Normalizing along axes, and the gradients of that.

use mlir_analyzer_tensor::{Padding, Window};

use super::{Binary, Unary};
use crate::fault::Result;
use crate::tensor::Tensor;

impl Tensor {
    /// Along the last axis, as `f64`.
    pub fn log_softmax(&self) -> Result<Tensor> {
        let shifted = self.widened()?.sub(&self.reduce(Binary::Max, &[-1], true)?)?;
        shifted.sub(&shifted.unary(Unary::Exp)?.sum(&[-1], true)?.unary(Unary::Log)?)
    }

    pub fn softmax(&self) -> Result<Tensor> {
        self.log_softmax()?.unary(Unary::Exp)
    }

    /// The mean and the variance for each index along `feature`, as `f64`.
    pub fn moments(&self, feature: usize) -> Result<[Tensor; 2]> {
        let (wide, axes) = (self.widened()?, self.axes_but(feature));
        let mean = wide.mean(&axes, false)?;
        let variance = wide
            .binary(Binary::SquaredDifference, &mean.along(feature, self)?)?
            .mean(&axes, false)?;
        Ok([mean, variance])
    }

    /// `vectors` are the scale, the offset, the mean and the variance.
    pub fn batch_norm(
        &self,
        feature: usize,
        vectors: [&Tensor; 4],
        epsilon: f64,
    ) -> Result<Tensor> {
        let [scale, offset, mean, variance] = vectors.map(|it| it.along(feature, self));
        let normalize = |[x, scale, offset, mean, variance]: [f64; 5]| {
            (x - mean) / (variance + epsilon).sqrt() * scale + offset
        };
        Tensor::formula([self, &scale?, &offset?, &mean?, &variance?], &normalize)
    }

    /// From the gradient of the output to those of the input, the scale and the offset. `vectors`
    /// are the scale, the mean and the variance, which in `training` depend on the input.
    pub fn batch_norm_gradients(
        &self,
        input: &Tensor,
        feature: usize,
        vectors: [&Tensor; 3],
        epsilon: f64,
        training: bool,
    ) -> Result<[Tensor; 3]> {
        let [scale, mean, variance] = vectors.map(|it| it.along(feature, self)?.widened());
        let inverse = variance?.map_floats(&|variance| (variance + epsilon).sqrt().recip())?;
        let (normal, axes) = (input.widened()?.sub(&mean?)?.mul(&inverse)?, self.axes_but(feature));
        let (mut gradient, weighted) = (self.widened()?, normal.mul(self)?);
        let (of_scale, of_offset) = (weighted.sum(&axes, false)?, gradient.sum(&axes, false)?);
        if training {
            gradient = gradient
                .sub(&gradient.mean(&axes, true)?)?
                .sub(&normal.mul(&weighted.mean(&axes, true)?)?)?;
        }
        Ok([gradient.mul(&scale?)?.mul(&inverse)?, of_scale, of_offset])
    }

    /// Divides by a power of the sum of the squares within `radius` along the last axis.
    pub fn local_response_norm(
        &self,
        radius: usize,
        [bias, alpha, beta]: [f64; 3],
    ) -> Result<Tensor> {
        let (last, wide) = (self.axis(-1)?, self.widened()?);
        let radius = radius.min(self.shape()[last]);
        let (mut size, mut windows) = (vec![1; self.rank()], vec![Window::default(); self.rank()]);
        size[last] = 2 * radius + 1;
        windows[last].padding = Padding::Same;
        let sums = wide
            .unary(Unary::Square)?
            .windows(&size, &windows, &wide.scalar(0.0)?)?
            .sum(&[-1], false)?;
        Tensor::formula([self, &sums], &|[x, sum]| x / (bias + alpha * sum).powf(beta))
    }
}
