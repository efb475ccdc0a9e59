//! Functions of two elements.

use num_complex::Complex64;

use super::special;
use crate::budget::{room, work};
use crate::fault::{Fault, Result};
use crate::tensor::element::round;
use crate::tensor::element::{narrow, widen};
use crate::tensor::{Data, Int, Kind, Tensor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    And,
    Atan2,
    CeilDiv,
    CopySign,
    /// Integers round toward zero.
    Div,
    FloorDiv,
    FloorMod,
    /// A NaN wins.
    Max,
    /// A NaN loses.
    MaxNumber,
    Min,
    MinNumber,
    Mul,
    /// The upper half of the product.
    MulHigh,
    Or,
    Polygamma,
    Pow,
    /// Has the sign of the dividend.
    Rem,
    ShiftLeft,
    ShiftRightArithmetic,
    ShiftRightLogical,
    SquaredDifference,
    Sub,
    TruncateDiv,
    Xor,
    Zeta,
}

/// Gives `None` for a division by zero.
type OnInts = fn(i128, i128, Int) -> Option<i128>;

fn floor_div(a: i128, b: i128) -> Option<i128> {
    Some(a.checked_div(b)? - i128::from(a % b != 0 && (a < 0) != (b < 0)))
}

fn power(base: i128, exponent: i128) -> i128 {
    if exponent < 0 && base.abs() != 1 {
        return 0;
    }
    let step = |all: i128, bit: u32| {
        all.wrapping_mul(all).wrapping_mul(if exponent.abs() >> bit & 1 == 1 { base } else { 1 })
    };
    (0..64).rev().fold(1, step)
}

/// A shift by the width or more moves every bit out.
fn distance(amount: i128, int: Int) -> u32 {
    int.read_as(false, amount).min(int.width.into()) as u32
}

fn complex_div(a: Complex64, b: Complex64) -> Complex64 {
    match b.norm_sqr() {
        0.0 if b == Complex64::ZERO => a / b.re,
        size if size.is_normal() => a / b,
        _ if b.is_infinite() && a.is_finite() => Complex64::ZERO,
        _ => a.fdiv(b),
    }
}

impl Binary {
    fn on_floats(self) -> Option<fn(f64, f64) -> f64> {
        Some(match self {
            Binary::Add => |a, b| a + b,
            Binary::Atan2 => f64::atan2,
            Binary::CopySign => f64::copysign,
            Binary::Div | Binary::FloorDiv | Binary::TruncateDiv => |a, b| a / b,
            Binary::FloorMod => |a, b| match a % b {
                rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
                rest => rest,
            },
            Binary::Max => super::native::maximum,
            Binary::MaxNumber => f64::max,
            Binary::Min => super::native::minimum,
            Binary::MinNumber => f64::min,
            Binary::Mul => |a, b| a * b,
            Binary::Polygamma => special::polygamma,
            Binary::Pow => f64::powf,
            Binary::Rem => |a, b| a % b,
            Binary::SquaredDifference => |a, b| (a - b) * (a - b),
            Binary::Sub => |a, b| a - b,
            Binary::Zeta => special::zeta,
            _ => return None,
        })
    }

    fn on_ints(self) -> Option<OnInts> {
        Some(match self {
            Binary::Add => |a, b, int| Some(if int.is_bool { a | b } else { a + b }),
            Binary::And => |a, b, _| Some(a & b),
            Binary::CeilDiv => |a, b, _| Some(-floor_div(-a, b)?),
            Binary::Div | Binary::TruncateDiv => |a, b, _| a.checked_div(b),
            Binary::FloorDiv => |a, b, _| floor_div(a, b),
            Binary::FloorMod => |a, b, _| Some(a - floor_div(a, b)? * b),
            Binary::Max => |a, b, _| Some(a.max(b)),
            Binary::Min => |a, b, _| Some(a.min(b)),
            Binary::Mul => |a, b, _| Some(a.wrapping_mul(b)),
            Binary::MulHigh => |a, b, int| Some(a.wrapping_mul(b) >> int.width),
            Binary::Or => |a, b, _| Some(a | b),
            Binary::Pow => |a, b, _| Some(power(a, b)),
            Binary::Rem => |a, b, _| a.checked_rem(b),
            Binary::ShiftLeft => |a, b, int| Some(a << distance(b, int)),
            Binary::ShiftRightArithmetic => {
                |a, b, int| Some(int.read_as(true, a) >> distance(b, int))
            }
            Binary::ShiftRightLogical => {
                |a, b, int| Some(int.read_as(false, a) >> distance(b, int))
            }
            Binary::SquaredDifference => |a, b, _| Some((a - b).wrapping_mul(a - b)),
            Binary::Sub => |a, b, _| Some(a - b),
            Binary::Xor => |a, b, _| Some(a ^ b),
            _ => return None,
        })
    }

    fn on_complex(self) -> Option<fn(Complex64, Complex64) -> Complex64> {
        Some(match self {
            Binary::Add => |a, b| a + b,
            Binary::Atan2 => |y, x| {
                -Complex64::I * complex_div(x + Complex64::I * y, (x * x + y * y).sqrt()).ln()
            },
            Binary::Div => complex_div,
            Binary::Max => |a, b| if (a.re, a.im) > (b.re, b.im) { a } else { b },
            Binary::Min => |a, b| if (a.re, a.im) < (b.re, b.im) { a } else { b },
            Binary::Mul => |a, b| a * b,
            Binary::Pow => |a, b| if a == Complex64::ZERO && b.re > 0.0 { a } else { a.powc(b) },
            Binary::SquaredDifference => |a, b| (a - b).norm_sqr().into(),
            Binary::Sub => |a, b| a - b,
            _ => return None,
        })
    }

    /// For each `(to, from)` in turn, combines that element of `source`, which may be a splat, into
    /// `target`. Both hold elements of the type of `source`.
    pub(super) fn combine(
        self,
        target: &mut Data,
        source: &Tensor,
        moves: impl Iterator<Item = (usize, usize)>,
    ) -> Result<()> {
        let missing = || source.wrong_type();
        let last = source.stored().len().saturating_sub(1);
        let moves = moves.map(|(to, from)| (to, from.min(last)));
        match (source.kind(), target, source.stored()) {
            (Kind::Float(kind), ours, theirs) => {
                let apply = self.on_floats().ok_or_else(missing)?;
                // A quotient is rounded to its type before it is made whole.
                let finish: fn(f64) -> f64 = match self {
                    Binary::FloorDiv => f64::floor,
                    Binary::TruncateDiv => f64::trunc,
                    _ => |value| value,
                };
                let is_series = matches!(self, Binary::Polygamma | Binary::Zeta);
                let apply = |a: f64, b: f64| -> Result<f64> {
                    if is_series {
                        work(special::zeta_terms(b) as usize)?;
                    }
                    Ok(finish(round(kind, apply(a, b))))
                };
                match (ours, theirs) {
                    (Data::Singles(ours), Data::Singles(theirs)) => {
                        for (to, from) in moves {
                            ours[to] = narrow(apply(widen(ours[to]), widen(theirs[from]))?);
                        }
                    }
                    (Data::Floats(ours), Data::Floats(theirs)) => {
                        for (to, from) in moves {
                            ours[to] = apply(ours[to], theirs[from])?;
                        }
                    }
                    _ => return Err(missing()),
                }
            }
            (Kind::Int(int), Data::Ints(ours), Data::Ints(theirs)) => {
                let apply = self.on_ints().ok_or_else(missing)?;
                for (to, from) in moves {
                    let value = apply(int.widen(ours[to]), int.widen(theirs[from]), int);
                    ours[to] = int.wrap(value.ok_or_else(|| Fault::trap("division by zero"))?);
                }
            }
            (Kind::Complex(kind), Data::Complex(ours), Data::Complex(theirs)) => {
                let apply = self.on_complex().ok_or_else(missing)?;
                for (to, from) in moves {
                    let value = apply(ours[to], theirs[from]);
                    ours[to] = Complex64::new(round(kind, value.re), round(kind, value.im));
                }
            }
            _ => return Err(missing()),
        }
        Ok(())
    }
}

/// Pairs up two lists, either of which may be a splat.
pub(super) fn zip<T: Clone, R>(ours: &[T], theirs: &[T], apply: impl Fn(T, T) -> R) -> Vec<R> {
    let item = |items: &[T], at: usize| items[at.min(items.len() - 1)].clone();
    (0..ours.len().max(theirs.len())).map(|at| apply(item(ours, at), item(theirs, at))).collect()
}

impl Tensor {
    /// The operands broadcast, and the result has this one's type.
    pub fn binary(&self, function: Binary, other: &Tensor) -> Result<Tensor> {
        let other = other.convert(self.element())?;
        if let Some(result) = self.native_binary(function, &other)? {
            return Ok(result);
        }
        let [ours, theirs] = Tensor::broadcast_all([self, &other])?;
        if let Some(result) = ours.native_binary(function, &theirs)? {
            return Ok(result);
        }
        let mut data = match theirs.is_splat() {
            true => room(ours.stored().len()).map(|_| ours.stored().clone())?,
            false => ours.data()?.into_owned(),
        };
        let count = data.len();
        function.combine(&mut data, &theirs, (0..count).map(|at| (at, at)))?;
        ours.with_data(ours.shape(), data)
    }

    pub fn add(&self, other: &Tensor) -> Result<Tensor> {
        self.binary(Binary::Add, other)
    }

    pub fn sub(&self, other: &Tensor) -> Result<Tensor> {
        self.binary(Binary::Sub, other)
    }

    pub fn mul(&self, other: &Tensor) -> Result<Tensor> {
        self.binary(Binary::Mul, other)
    }

    pub fn div(&self, other: &Tensor) -> Result<Tensor> {
        self.binary(Binary::Div, other)
    }

    pub fn next_after(&self, toward: &Tensor) -> Result<Tensor> {
        let kind = self.element().as_float().ok_or_else(|| self.wrong_type())?;
        Tensor::formula([self, toward], &|[from, to]| special::next_after(kind, from, to))
    }

    pub fn clamp(&self, low: &Tensor, high: &Tensor) -> Result<Tensor> {
        self.binary(Binary::Max, low)?.binary(Binary::Min, high)
    }

    pub fn clamp_between(&self, low: f64, high: f64) -> Result<Tensor> {
        if high == f64::INFINITY && matches!(self.stored(), Data::Singles(_)) {
            return self.binary(Binary::Max, &self.scalar(low)?);
        }
        self.clamp(&self.scalar(low)?, &self.scalar(high)?)
    }
}
