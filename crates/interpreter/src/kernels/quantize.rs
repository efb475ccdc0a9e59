//! Uniform quantization.

use mlir_analyzer_ir::Type;
use mlir_analyzer_semantics::types::Uniform;

use crate::fault::{Fault, Result};
use crate::tensor::Tensor;
use crate::tensor::element::round;

/// Where a value goes that is halfway between two steps.
#[derive(Clone, Copy)]
pub enum Rounding {
    ToEven,
    AwayFromZero,
}

pub fn is_quantized(element: Type) -> bool {
    element.is("quant.uniform")
}

impl Tensor {
    /// The element type; if that is quantized, the integers in which it is stored.
    pub fn storage_type(&self) -> Type {
        Uniform::of(self.element()).map_or(self.element(), |it| it.storage)
    }

    /// The scales and zero points, shaped to broadcast against this tensor.
    fn parameters(&self, uniform: &Uniform) -> Result<[Tensor; 2]> {
        let count = [uniform.scales.len()];
        let scales = Tensor::from_floats(uniform.expressed, &count, uniform.scales.clone())?;
        let zeros = Tensor::from_ints(Type::f64(), &count, uniform.zero_points.clone())?;
        let Some(axis) = uniform.axis else {
            return Ok([scales.reshape(&[])?, zeros.reshape(&[])?]);
        };
        let axis = self.axis(axis)?;
        Ok([scales.along(axis, self)?, zeros.along(axis, self)?])
    }

    /// The numbers that a quantized tensor stands for. Any other stays as it is.
    pub fn dequantize(&self) -> Result<Tensor> {
        let Some(uniform) = Uniform::of(self.element()) else { return Ok(self.clone()) };
        let [scale, zero] = self.parameters(&uniform)?;
        let stored = self.convert(uniform.storage)?.convert(Type::f64())?;
        let real =
            Tensor::formula([&scale, &stored, &zero], &|[scale, q, zero]| (q - zero) * scale);
        real?.reshape(self.shape())
    }

    pub fn quantize(&self, element: Type, rounding: Rounding) -> Result<Tensor> {
        let (Some(uniform), Some(kind)) = (Uniform::of(element), self.element().as_float()) else {
            return Err(Fault::unsupported(format!(
                "quantizing `{}` to `{element}`",
                self.element()
            )));
        };
        let [scale, zero] = self.parameters(&uniform)?;
        let stored = Tensor::formula([&zero, self, &scale], &|[zero, value, scale]| {
            let steps = round(kind, value / scale);
            let nearest = match rounding {
                Rounding::ToEven => round(kind, steps + zero).round_ties_even(),
                Rounding::AwayFromZero => steps.round() + zero,
            };
            nearest.max(uniform.min as f64).min(uniform.max as f64)
        })?;
        stored.reshape(self.shape())?.convert(uniform.storage)?.convert(element)
    }

    /// Whether one of these floats is more than a step outside the range of a quantized type.
    pub fn exceeds(&self, element: Type) -> Result<bool> {
        let Some(uniform) = Uniform::of(element) else { return Ok(false) };
        let [scale, zero] = self.parameters(&uniform)?;
        let range = uniform.min as f64 - 1.0..=uniform.max as f64 + 1.0;
        let is_outside =
            |[zero, value, scale]: [f64; 3]| f64::from(!range.contains(&(value / scale + zero)));
        Ok(Tensor::formula([&zero, self, &scale], &is_outside)?.to_floats()?.contains(&1.0))
    }

    /// Moves each element a step of its type up or down: a quantized one within its range, and a
    /// float unless it is whole, since that may be an index or a count.
    pub fn jitter(&self, rng: &mut fastrand::Rng) -> Result<Tensor> {
        if let Some(kind) = self.element().as_float() {
            let step = (1.0 - f64::from(kind.precision())).exp2();
            let is_count = |it: f64| it.fract() == 0.0 && it.abs() * step < 0.5;
            let nudge = |it: f64| match is_count(it) {
                true => it,
                false => it * if rng.bool() { 1.0 + step } else { 1.0 - step },
            };
            let moved = self.to_floats()?.into_iter().map(nudge).collect();
            return Tensor::from_floats(self.element(), self.shape(), moved);
        }
        let Some(Uniform { min, max, .. }) = Uniform::of(self.element()) else {
            return Ok(self.clone());
        };
        let moved = self
            .to_ints()?
            .into_iter()
            .map(|it| (it + if rng.bool() { 1 } else { -1 }).max(min).min(max));
        Tensor::from_ints(self.element(), self.shape(), moved.collect())
    }

    /// Rounds to `bits` bits over a range that is first moved so that it holds zero exactly.
    pub fn fake_quantize(
        &self,
        min: &Tensor,
        max: &Tensor,
        bits: i64,
        narrow: bool,
    ) -> Result<Tensor> {
        let (lowest, highest) = (f32::from(u8::from(narrow)), (bits as f32).exp2() - 1.0);
        Tensor::formula([self, min, max], &|numbers| {
            let [value, min, max] = numbers.map(|number| number as f32);
            if min == 0.0 && max == 0.0 {
                return 0.0;
            }
            let (scale, inverse) =
                ((max - min) / (highest - lowest), (highest - lowest) / (max - min));
            let zero = (lowest - min / scale).max(lowest).min(highest).round();
            let (low, high) = ((lowest - zero) * scale, (highest - zero) * scale);
            (((value.max(low).min(high) - low) * inverse + 0.5).floor() * scale + low).into()
        })
    }
}
