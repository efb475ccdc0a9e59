//! Conversions between element types, by value and by bits.

use mlir_analyzer_ir::{FloatKind, Type};
use mlir_analyzer_tensor::require;
use num_complex::Complex64;

use super::binary::zip;
use super::quantize::{Rounding, is_quantized};
use crate::budget::room;
use crate::fault::{Fault, Result};
use crate::tensor::element::round;
use crate::tensor::{Data, Int, Kind, Tensor};

fn int_to_float(value: i128, kind: FloatKind) -> f64 {
    // By way of `f64`, a long integer would be rounded twice.
    if kind == FloatKind::F32 { (value as f32).into() } else { round(kind, value as f64) }
}

fn float_to_int(value: f64, int: Int) -> i64 {
    match int.is_bool {
        true => (value != 0.0).into(),
        false => (value as i128).clamp(int.min(), int.max()) as i64,
    }
}

impl Tensor {
    /// Integers wrap, floats round to nearest, floats saturate as integers, and complex numbers lose
    /// their imaginary parts. Floats are quantized, but integers are taken as the stored values.
    pub fn convert(&self, element: Type) -> Result<Tensor> {
        if element == self.element() {
            return Ok(self.clone());
        }
        if is_quantized(self.element()) && !element.is_integer() {
            return self.dequantize()?.convert(element);
        }
        if is_quantized(element) && self.element().is_float() {
            return self.quantize(element, Rounding::ToEven);
        }
        room(self.stored().len())?;
        if element == Type::f64() && matches!(self.stored(), Data::Singles(_)) {
            return Tensor::new(element, self.shape(), self.stored().wide().into_owned());
        }
        let data = match (self.kind(), &*self.stored().wide(), Kind::of(element)?) {
            (Kind::Int(from), Data::Ints(values), to) => {
                let numbers = values.iter().map(|&it| from.widen(it));
                match to {
                    Kind::Int(Int::BOOL) => {
                        Data::Ints(numbers.map(|it| (it != 0).into()).collect())
                    }
                    Kind::Int(int) => Data::Ints(numbers.map(|it| int.wrap(it)).collect()),
                    Kind::Float(kind) => {
                        Data::Floats(numbers.map(|it| int_to_float(it, kind)).collect())
                    }
                    Kind::Complex(kind) => {
                        Data::Complex(numbers.map(|it| int_to_float(it, kind).into()).collect())
                    }
                    Kind::Text => return Err(self.wrong_type()),
                }
            }
            (_, Data::Floats(values), Kind::Int(int)) => {
                Data::Ints(values.iter().map(|&it| float_to_int(it, int)).collect())
            }
            (_, Data::Floats(values), Kind::Float(kind)) => {
                Data::Floats(values.iter().map(|&it| round(kind, it)).collect())
            }
            (_, Data::Floats(values), Kind::Complex(kind)) => {
                Data::Complex(values.iter().map(|&it| round(kind, it).into()).collect())
            }
            (_, Data::Complex(values), Kind::Complex(kind)) => {
                let fit = |it: &Complex64| Complex64::new(round(kind, it.re), round(kind, it.im));
                Data::Complex(values.iter().map(fit).collect())
            }
            (_, Data::Complex(_), _) => return self.real()?.convert(element),
            _ => return Err(self.wrong_type()),
        };
        Tensor::new(element, self.shape(), data)
    }

    /// Floats as `f64`, so that a formula of several steps is rounded only when it is done.
    pub fn widened(&self) -> Result<Tensor> {
        match self.kind() {
            Kind::Float(_) => self.convert(Type::f64()),
            Kind::Complex(_) => self.convert(Type::complex(Type::f64())),
            _ => Ok(self.clone()),
        }
    }

    /// The same bits as another type. A narrower one adds a last axis, and a wider one takes it.
    pub fn bitcast(&self, element: Type) -> Result<Tensor> {
        let layout = |kind| match kind {
            Kind::Int(Int { width, .. }) => Ok((width as usize, width as usize)),
            Kind::Float(kind) => Ok((kind.width() as usize, kind.width() as usize)),
            Kind::Complex(kind) => Ok((kind.width() as usize, 2 * kind.width() as usize)),
            Kind::Text => Err(Fault::trap("strings have no bits")),
        };
        let ((our_part, ours), (their_part, theirs)) =
            (layout(self.kind())?, layout(Kind::of(element)?)?);
        if (our_part, ours) == (their_part, theirs) {
            return Tensor::from_bits(element, self.shape(), self.stored_bits());
        }
        let mut shape = self.shape().to_vec();
        require!(
            ours.max(theirs).is_multiple_of(ours.min(theirs)),
            "{ours} bits do not regroup as {theirs}"
        );
        if ours > theirs {
            shape.push(ours / theirs);
        } else if ours < theirs {
            require!(
                shape.pop() == Some(theirs / ours),
                "the last axis must have the size {}",
                theirs / ours
            );
        }
        let mut words = Vec::with_capacity(room(self.len().saturating_mul(ours) / their_part)?);
        let (mut pending, mut filled) = (0u128, 0);
        for bits in self.expanded()?.stored_bits() {
            (pending, filled) = (pending | u128::from(bits) << filled, filled + our_part);
            while filled >= their_part {
                words.push((pending & ((1 << their_part) - 1)) as u64);
                (pending, filled) = (pending >> their_part, filled - their_part);
            }
        }
        Tensor::from_bits(element, &shape, words)
    }

    /// A real number from each complex one.
    pub fn complex_part(&self, part: fn(Complex64) -> f64) -> Result<Tensor> {
        match (self.kind(), self.stored()) {
            (Kind::Complex(kind), Data::Complex(values)) => {
                let parts = values.iter().copied().map(part).collect();
                Tensor::from_floats(Type::float(kind), self.shape(), parts)
            }
            _ => self.map_floats(&|value| part(value.into())),
        }
    }

    pub fn real(&self) -> Result<Tensor> {
        self.complex_part(|it| it.re)
    }

    pub fn imag(&self) -> Result<Tensor> {
        self.complex_part(|it| it.im)
    }

    pub fn with_imag(&self, imag: &Tensor) -> Result<Tensor> {
        let [real, imag] = Tensor::broadcast_all([self, imag])?;
        let (Data::Floats(reals), Data::Floats(imags)) =
            (&*real.stored().wide(), &*imag.stored().wide())
        else {
            return Err(self.wrong_type());
        };
        let values = zip(reals, imags, Complex64::new);
        Tensor::from_complex(Type::complex(self.element()), real.shape(), values)
    }
}
