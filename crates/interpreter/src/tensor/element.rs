//! Element types, and how numbers are cut to fit them.

use mlir_analyzer_ir::{FloatKind, Signedness, Type, TypeKind};
use mlir_analyzer_semantics::types::Uniform;

use crate::fault::{Fault, Result};

/// How an element is stored. A quantized one is an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int(Int),
    Float(FloatKind),
    Complex(FloatKind),
    Text,
}

impl Kind {
    pub fn of(element: Type) -> Result<Kind> {
        Kind::find(element).ok_or_else(|| Fault::unsupported(format!("elements of `{element}`")))
    }

    fn find(element: Type) -> Option<Kind> {
        let float = |ty: Type| ty.as_float().filter(|kind| kind.width() <= 64);
        let int = |width, signed| Kind::Int(Int { width, signed, is_bool: false });
        Some(match *element.kind() {
            TypeKind::Integer { width: 1, signedness: Signedness::Signless } => {
                Kind::Int(Int::BOOL)
            }
            TypeKind::Integer { width: width @ 1..=64, signedness } => {
                int(width, signedness != Signedness::Unsigned)
            }
            TypeKind::Index => int(64, true),
            TypeKind::Float(_) => Kind::Float(float(element)?),
            TypeKind::Complex(part) => Kind::Complex(float(part)?),
            _ => match element.as_dialect()?.name().as_str() {
                "tf_type.string" => Kind::Text,
                "tf_type.qint8" => int(8, true),
                "tf_type.qint16" => int(16, true),
                "tf_type.qint32" => int(32, true),
                "tf_type.quint8" => int(8, false),
                "tf_type.quint16" => int(16, false),
                _ => Kind::find(Uniform::of(element)?.storage)?,
            },
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    pub width: u32,
    pub signed: bool,
    pub is_bool: bool,
}

impl Int {
    pub const BOOL: Int = Int { width: 1, signed: false, is_bool: true };

    /// The stored form of the low bits of `value`.
    pub fn wrap(self, value: i128) -> i64 {
        let unused = 64 - self.width;
        let high = (value as i64) << unused;
        if self.signed { high >> unused } else { (high as u64 >> unused) as i64 }
    }

    /// The number that a stored value stands for.
    pub fn widen(self, stored: i64) -> i128 {
        if self.signed { stored.into() } else { (stored as u64).into() }
    }

    /// The bits of `value`, read with or without a sign.
    pub fn read_as(self, signed: bool, value: i128) -> i128 {
        let view = Int { signed, ..self };
        view.widen(view.wrap(value))
    }

    pub fn min(self) -> i128 {
        if self.signed { -1 << (self.width - 1) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.width) - 1
    }
}

/// The nearest value of `kind`. A NaN keeps its payload.
pub(crate) fn round(kind: FloatKind, value: f64) -> f64 {
    match kind {
        FloatKind::F64 => value,
        _ if value.is_nan() => decode(kind, encode(kind, value)),
        FloatKind::F32 => (value as f32).into(),
        _ => kind.decode(kind.encode(value)),
    }
}

/// A plain cast would change the bits of a signalling NaN.
#[inline]
pub(crate) fn widen(value: f32) -> f64 {
    if value.is_nan() { decode(FloatKind::F32, value.to_bits().into()) } else { value.into() }
}

#[inline]
pub(crate) fn narrow(value: f64) -> f32 {
    if value.is_nan() { f32::from_bits(encode(FloatKind::F32, value) as u32) } else { value as f32 }
}

/// The mask of the bits in which the NaNs of `kind` differ, if it has more than one or two.
fn payload(kind: FloatKind) -> Option<u64> {
    let has_infinity = kind.decode(kind.encode(f64::INFINITY)).is_infinite();
    has_infinity.then(|| (1 << (kind.precision() - 1)) - 1)
}

/// As [`FloatKind::decode`], but a NaN keeps its sign and payload, so that bit casts lose nothing.
pub(crate) fn decode(kind: FloatKind, bits: u64) -> f64 {
    let value = kind.decode(bits.into());
    if !value.is_nan() {
        return value;
    }
    let sign = bits >> (kind.width() - 1) << 63;
    let fraction = payload(kind).map_or(1 << 51, |mask| (bits & mask) << (53 - kind.precision()));
    f64::from_bits(sign | f64::INFINITY.to_bits() | fraction)
}

pub(crate) fn encode(kind: FloatKind, value: f64) -> u64 {
    let bits = kind.encode(value) as u64;
    let Some(mask) = value.is_nan().then(|| payload(kind)).flatten() else { return bits };
    match value.to_bits() >> (53 - kind.precision()) & mask {
        0 => bits,
        fraction => bits & !mask | fraction,
    }
}

/// How many floats of `kind` lie from zero to `value`; negative for a negative one.
pub fn ordinal(kind: FloatKind, value: f64) -> i128 {
    let magnitude = i128::from(encode(kind, value.abs()));
    if value.is_sign_negative() { -magnitude } else { magnitude }
}
