//! The floating-point formats, and conversion between their bits and `f64`.

use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    F4E2M1FN,
    F6E2M3FN,
    F6E3M2FN,
    F8E3M4,
    F8E4M3,
    F8E4M3FN,
    F8E4M3FNUZ,
    F8E4M3B11FNUZ,
    F8E5M2,
    F8E5M2FNUZ,
    F8E8M0FNU,
    BF16,
    F16,
    TF32,
    F32,
    F64,
    F80,
    F128,
}

/// How a format spells what is not a finite number.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// The highest exponent holds infinities and NaNs.
    Ieee,
    /// No infinity; all ones is NaN.
    AllOnes,
    /// No infinity; negative zero is NaN.
    NegativeZero,
    None,
}

struct Format {
    kind: FloatKind,
    name: &'static str,
    width: u32,
    mantissa: u32,
    bias: i32,
    specials: Specials,
}

const fn format(
    kind: FloatKind,
    name: &'static str,
    [width, mantissa]: [u32; 2],
    bias: i32,
    specials: Specials,
) -> Format {
    Format { kind, name, width, mantissa, bias, specials }
}

/// In the order of [`FloatKind`].
static FORMATS: [Format; 18] = [
    format(FloatKind::F4E2M1FN, "f4E2M1FN", [4, 1], 1, Specials::None),
    format(FloatKind::F6E2M3FN, "f6E2M3FN", [6, 3], 1, Specials::None),
    format(FloatKind::F6E3M2FN, "f6E3M2FN", [6, 2], 3, Specials::None),
    format(FloatKind::F8E3M4, "f8E3M4", [8, 4], 3, Specials::Ieee),
    format(FloatKind::F8E4M3, "f8E4M3", [8, 3], 7, Specials::Ieee),
    format(FloatKind::F8E4M3FN, "f8E4M3FN", [8, 3], 7, Specials::AllOnes),
    format(FloatKind::F8E4M3FNUZ, "f8E4M3FNUZ", [8, 3], 8, Specials::NegativeZero),
    format(FloatKind::F8E4M3B11FNUZ, "f8E4M3B11FNUZ", [8, 3], 11, Specials::NegativeZero),
    format(FloatKind::F8E5M2, "f8E5M2", [8, 2], 15, Specials::Ieee),
    format(FloatKind::F8E5M2FNUZ, "f8E5M2FNUZ", [8, 2], 16, Specials::NegativeZero),
    format(FloatKind::F8E8M0FNU, "f8E8M0FNU", [8, 0], 127, Specials::AllOnes),
    format(FloatKind::BF16, "bf16", [16, 7], 127, Specials::Ieee),
    format(FloatKind::F16, "f16", [16, 10], 15, Specials::Ieee),
    format(FloatKind::TF32, "tf32", [19, 10], 127, Specials::Ieee),
    format(FloatKind::F32, "f32", [32, 23], 127, Specials::Ieee),
    format(FloatKind::F64, "f64", [64, 52], 1023, Specials::Ieee),
    format(FloatKind::F80, "f80", [80, 63], 16383, Specials::Ieee),
    format(FloatKind::F128, "f128", [128, 112], 16383, Specials::Ieee),
];

impl FloatKind {
    pub fn all() -> impl Iterator<Item = FloatKind> {
        FORMATS.iter().map(|format| format.kind)
    }

    pub fn from_name(name: &str) -> Option<FloatKind> {
        FORMATS.iter().rev().find(|format| format.name == name).map(|format| format.kind)
    }

    fn format(self) -> &'static Format {
        &FORMATS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.format().name
    }

    pub fn width(self) -> u32 {
        self.format().width
    }

    /// Bits of the significand, the implied one included.
    pub fn precision(self) -> u32 {
        self.format().mantissa + 1
    }

    /// The bits of the nearest value, ties to even.
    pub fn encode(self, value: f64) -> u128 {
        let double = || Double::from_bits(value.to_bits().into());
        match self {
            FloatKind::F32 => (value as f32).to_bits().into(),
            FloatKind::F64 => value.to_bits().into(),
            FloatKind::F80 => convert::<_, X87DoubleExtended>(double()).to_bits(),
            FloatKind::F128 => convert::<_, Quad>(double()).to_bits(),
            FloatKind::F8E8M0FNU => encode_power_of_two(value).into(),
            _ => self.format().encode(value).into(),
        }
    }

    /// Exact for every format up to `f64`.
    pub fn decode(self, bits: u128) -> f64 {
        let native = |double: Double| f64::from_bits(double.to_bits() as u64);
        match self {
            FloatKind::F32 => f32::from_bits(bits as u32).into(),
            FloatKind::F64 => f64::from_bits(bits as u64),
            FloatKind::F80 => native(convert(X87DoubleExtended::from_bits(bits))),
            FloatKind::F128 => native(convert(Quad::from_bits(bits))),
            FloatKind::F8E8M0FNU if bits == 0xFF => f64::NAN,
            FloatKind::F8E8M0FNU => 2f64.powi(bits as i32 - 127),
            _ => self.format().decode(bits as u32),
        }
    }
}

fn convert<From: FloatConvert<To>, To: Float>(value: From) -> To {
    value.convert(&mut false).value
}

fn encode_power_of_two(value: f64) -> u32 {
    if !value.is_finite() || value < 0.0 {
        return 0xFF;
    }
    let exponent = binary_exponent(value);
    let nearest = exponent + i32::from(value >= 1.5 * 2f64.powi(exponent));
    (nearest + 127).clamp(0, 0xFF) as u32
}

fn binary_exponent(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7FF) as i32 - 1023
}

impl Format {
    fn sign_bit(&self) -> u32 {
        1 << (self.width - 1)
    }

    fn largest_finite(&self) -> u32 {
        let all_ones = self.sign_bit() - 1;
        match self.specials {
            Specials::Ieee => all_ones - (1 << self.mantissa),
            Specials::AllOnes => all_ones - 1,
            Specials::NegativeZero | Specials::None => all_ones,
        }
    }

    fn encode(&self, value: f64) -> u32 {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let largest = self.largest_finite();
        let exponent = binary_exponent(value).max(1 - self.bias);
        let steps = (value.abs() * 2f64.powi(self.mantissa as i32 - exponent)).round_ties_even();
        // A significand that rounds up to 2 carries into the exponent by itself.
        let magnitude = f64::from(exponent + self.bias - 1) * f64::from(1 << self.mantissa) + steps;
        if value.is_finite() && magnitude <= largest.into() {
            let unsigned_zero = magnitude == 0.0 && self.specials == Specials::NegativeZero;
            return if unsigned_zero { 0 } else { sign | magnitude as u32 };
        }
        match self.specials {
            Specials::Ieee if value.is_nan() => sign | (largest + 1) | 1 << (self.mantissa - 1),
            Specials::Ieee | Specials::AllOnes => sign | (largest + 1),
            Specials::NegativeZero => self.sign_bit(),
            Specials::None => sign | largest,
        }
    }

    fn decode(&self, bits: u32) -> f64 {
        let magnitude = bits & (self.sign_bit() - 1);
        let sign = if bits & self.sign_bit() == 0 { 1.0 } else { -1.0 };
        if self.specials == Specials::Ieee && magnitude == self.largest_finite() + 1 {
            return sign * f64::INFINITY;
        }
        let negative_zero = self.specials == Specials::NegativeZero && bits == self.sign_bit();
        if negative_zero || magnitude > self.largest_finite() {
            return f64::NAN;
        }
        let exponent = (magnitude >> self.mantissa) as i32;
        let implied = u32::from(exponent > 0) << self.mantissa;
        let significand = implied | magnitude & ((1 << self.mantissa) - 1);
        let scale = exponent.max(1) - self.bias - self.mantissa as i32;
        sign * f64::from(significand) * 2f64.powi(scale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_of_a_small_format_survives_a_round_trip() {
        for kind in FloatKind::all().filter(|kind| kind.width() <= 16) {
            assert_eq!(FloatKind::from_name(kind.name()), Some(kind));
            for bits in (0..1 << kind.width()).filter(|&bits| !kind.decode(bits).is_nan()) {
                assert_eq!(kind.encode(kind.decode(bits)), bits, "{kind:?}");
            }
        }
    }

    #[test]
    fn half_precision_rounds_as_apfloat_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let value = (rng.f64() - 0.5) * 2f64.powi(rng.i32(-30..20));
            let double = Double::from_bits(value.to_bits().into());
            let expected = convert::<_, rustc_apfloat::ieee::Half>(double).to_bits();
            assert_eq!(FloatKind::F16.encode(value), expected, "{value}");
        }
    }

    #[test]
    fn largest_values() {
        assert_eq!(FloatKind::F8E4M3FN.decode(0x7E), 448.0);
        assert_eq!(FloatKind::F8E4M3FNUZ.decode(0x7F), 240.0);
        assert_eq!(FloatKind::F4E2M1FN.decode(FloatKind::F4E2M1FN.encode(100.0)), 6.0);
        assert!(FloatKind::F8E4M3FN.decode(FloatKind::F8E4M3FN.encode(1000.0)).is_nan());
    }
}
