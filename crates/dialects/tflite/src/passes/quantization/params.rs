//! From ranges of real numbers to scales and zero points.

use mlir_analyzer_ir::{Signedness, Type};
use mlir_analyzer_semantics::types::Uniform;

/// A narrower range would give a scale so small that products overflow.
pub(crate) const NARROWEST: f64 = 1e-6;
/// The most channels that get a scale each.
pub(crate) const MOST_CHANNELS: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Range {
    pub(crate) min: f64,
    pub(crate) max: f64,
}

impl Range {
    pub(crate) const ZERO: Range = Range::point(0.0);

    pub(crate) const fn point(value: f64) -> Range {
        Range { min: value, max: value }
    }

    pub(crate) fn union(self, other: Range) -> Range {
        Range { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn width(self) -> f64 {
        self.max - self.min
    }

    pub(crate) fn magnitude(self) -> f64 {
        self.min.abs().max(self.max.abs())
    }

    pub(crate) fn symmetric(self) -> Range {
        Range { min: -self.magnitude(), max: self.magnitude() }
    }

    pub(crate) fn not_too_narrow(self) -> Range {
        match self.width() > NARROWEST {
            true => self,
            false => self.union(Range::point(NARROWEST / 2.0).symmetric()),
        }
    }
}

/// How quantized values are stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    /// Rounded up to 4, 8, 16 or 32.
    pub(crate) bits: u32,
    pub(crate) is_signed: bool,
    /// Leaves out the lowest integer.
    pub(crate) is_narrow: bool,
    /// Computes scales in `f32`, as TFLite's first quantizer did.
    pub(crate) is_legacy: bool,
    /// Gives values of 16 bits the zero point 0, without which no kernel takes them.
    pub(crate) is_centred: bool,
}

impl Format {
    pub(crate) const fn signed(bits: u32) -> Format {
        Format { bits, is_signed: true, is_narrow: false, is_legacy: false, is_centred: false }
    }

    pub(crate) const fn narrow(self) -> Format {
        Format { is_narrow: true, ..self }
    }

    /// The parameters of a whole tensor.
    pub(crate) fn with_scale(self, expressed: Type, scale: f64, zero_point: i64) -> Uniform {
        let width = self.bits.clamp(4, 32).next_power_of_two();
        let (signedness, lowest) = match self.is_signed {
            true => (Signedness::Signless, -1 << (width - 1)),
            false => (Signedness::Unsigned, 0),
        };
        Uniform {
            storage: Type::integer(width, signedness),
            min: lowest + i64::from(self.is_narrow),
            max: lowest + (1 << width) - 1,
            expressed,
            axis: None,
            scales: vec![scale],
            zero_points: vec![zero_point],
        }
    }

    /// The element type that covers one range, or one for each index along `axis`. `None` if a
    /// range is empty or not finite.
    pub(crate) fn covering(
        self,
        expressed: Type,
        ranges: &[Range],
        axis: Option<i64>,
    ) -> Option<Type> {
        let shell = self.with_scale(expressed, 1.0, 0);
        let bounds = Range { min: shell.min as f64, max: shell.max as f64 };
        let fit = match self.is_legacy {
            _ if self.is_centred && self.bits == 16 => {
                |real: Range, stored: Range| (real.magnitude() / stored.max, 0)
            }
            true => fit_in_f32,
            false => fit,
        };
        let (scales, zero_points) = ranges.iter().map(|&range| fit(range, bounds)).unzip();
        checked(&Uniform { axis, scales, zero_points, ..shell })
    }
}

/// The type, if it is a valid one.
pub(crate) fn checked(uniform: &Uniform) -> Option<Type> {
    let is_valid = uniform.expressed.is_float()
        && (uniform.scales.len() == 1 || uniform.axis.is_some() && !uniform.scales.is_empty())
        && uniform.scales.iter().all(|scale| scale.is_finite() && *scale > 0.0);
    is_valid.then(|| uniform.to_type())
}

/// The zero point comes from the end of the range at which it has the smaller rounding error.
fn fit(real: Range, stored: Range) -> (f64, i64) {
    let scale = real.width() / stored.width();
    let (low, high) = (real.min / scale, real.max / scale);
    let zero_point = match stored.min.abs() + low.abs() < stored.max.abs() + high.abs() {
        true => stored.min - low,
        false => stored.max - high,
    };
    (scale, zero_point.clamp(stored.min, stored.max).round() as i64)
}

fn fit_in_f32(real: Range, stored: Range) -> (f64, i64) {
    let scale = f64::from((real.max as f32 - real.min as f32) / stored.width() as f32);
    if stored.min == -stored.max {
        return (scale, fit(real, stored).1);
    }
    let zero_point = f64::from((stored.min - real.min / scale) as f32);
    (scale, zero_point.clamp(stored.min, stored.max).round() as i64)
}

pub(crate) fn is_quantized(ty: Type) -> bool {
    ty.element().is("quant.uniform")
}

pub(crate) fn is_float_tensor(ty: Type) -> bool {
    ty.is_tensor() && ty.element().is_float()
}

/// The signed integers of the same width that stand for the same numbers.
pub(crate) fn to_signed(unsigned: Uniform) -> Option<Uniform> {
    let width = unsigned.storage.width().filter(|_| unsigned.storage.is_unsigned())?;
    // A model that was trained for fewer bits uses only the low ones of each byte.
    let bits = if width == 8 { unsigned.max.max(1).ilog2() + 1 } else { width };
    let offset = 1 << (bits - 1);
    Some(Uniform {
        storage: Type::int(width),
        min: unsigned.min - offset,
        max: unsigned.max - offset,
        zero_points: unsigned.zero_points.iter().map(|it| it.saturating_sub(offset)).collect(),
        ..unsigned
    })
}

/// The parameters of what sums up products of values with the parameters `factors`, with one scale
/// for each index along `axis` if they have several.
pub(crate) fn accumulator(factors: &[Uniform], axis: i64, is_legacy: bool) -> Option<Uniform> {
    let widest = factors.iter().max_by_key(|factor| factor.scales.len())?;
    let channels = widest.scales.len();
    let agrees = |factor: &Uniform| {
        factor.expressed == widest.expressed
            && (factor.scales.len() == 1
                || (factor.axis, factor.scales.len()) == (widest.axis, channels))
    };
    if !factors.iter().all(agrees) {
        return None;
    }
    let scale = |channel: usize| {
        let product: f64 = factors.iter().map(|it| it.scales[channel % it.scales.len()]).product();
        if is_legacy { f64::from(product as f32) } else { product }
    };
    Some(Uniform {
        axis: (channels > 1).then_some(axis),
        scales: (0..channels).map(scale).collect(),
        zero_points: vec![0; channels],
        ..Format::signed(32).with_scale(widest.expressed, 1.0, 0)
    })
}

/// The parameters for a whole tensor that cover all that those of `parts` do.
pub(crate) fn envelope(parts: &[Uniform]) -> Option<Uniform> {
    let [first, rest @ ..] = parts else { return None };
    if rest.iter().all(|part| part == first) {
        return Some(first.clone());
    }
    let range = |part: &Uniform| {
        let real = |stored: i64| (stored as f64 - part.zero_points[0] as f64) * part.scales[0];
        Range { min: real(part.min), max: real(part.max) }
    };
    let range = parts.iter().map(range).reduce(Range::union)?;
    let scale = range.width() / (first.max - first.min) as f64;
    let zero_point = (first.min as f64 - range.min / scale) as i64;
    Some(Uniform { scales: vec![scale], zero_points: vec![zero_point], ..first.clone() })
}
