//! Functions of one element.

use num_complex::Complex64;

use super::special;
use crate::budget::room;
use crate::fault::Result;
use crate::tensor::element::{narrow, widen};
use crate::tensor::{Data, Int, Kind, Tensor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Abs,
    Acos,
    Acosh,
    Asin,
    Asinh,
    Atan,
    Atanh,
    BesselI0e,
    BesselI1e,
    Cbrt,
    Ceil,
    Conj,
    Cos,
    Cosh,
    Digamma,
    Erf,
    Erfc,
    ErfInv,
    Exp,
    Exp2,
    Expm1,
    Floor,
    LeadingZeros,
    Lgamma,
    Log,
    Log10,
    Log1p,
    Log2,
    Logistic,
    Neg,
    Not,
    Popcount,
    Reciprocal,
    RoundAway,
    RoundEven,
    Rsqrt,
    Sign,
    Sin,
    Sinh,
    Sqrt,
    Square,
    Tan,
    Tanh,
    TrailingZeros,
    Trunc,
}

impl Unary {
    fn on_floats(self) -> Option<fn(f64) -> f64> {
        Some(match self {
            Unary::Abs => f64::abs,
            Unary::Acos => f64::acos,
            Unary::Acosh => libm::acosh,
            Unary::Asin => f64::asin,
            Unary::Asinh => libm::asinh,
            Unary::Atan => f64::atan,
            Unary::Atanh => libm::atanh,
            Unary::BesselI0e => |x| special::scaled_bessel(0, x),
            Unary::BesselI1e => |x| special::scaled_bessel(1, x),
            Unary::Cbrt => f64::cbrt,
            Unary::Ceil => f64::ceil,
            Unary::Conj => |x| x,
            Unary::Cos => f64::cos,
            Unary::Cosh => f64::cosh,
            Unary::Digamma => special::digamma,
            Unary::Erf => libm::erf,
            Unary::Erfc => libm::erfc,
            Unary::ErfInv => special::erf_inv,
            Unary::Exp => f64::exp,
            Unary::Exp2 => f64::exp2,
            Unary::Expm1 => f64::exp_m1,
            Unary::Floor => f64::floor,
            Unary::Lgamma => libm::lgamma,
            Unary::Log => f64::ln,
            Unary::Log10 => f64::log10,
            Unary::Log1p => f64::ln_1p,
            Unary::Log2 => f64::log2,
            Unary::Logistic => special::logistic,
            Unary::Neg => |x| -x,
            Unary::Reciprocal => f64::recip,
            Unary::RoundAway => f64::round,
            Unary::RoundEven => f64::round_ties_even,
            Unary::Rsqrt => |x| x.sqrt().recip(),
            Unary::Sign => |x| if x == 0.0 || x.is_nan() { x } else { x.signum() },
            Unary::Sin => f64::sin,
            Unary::Sinh => f64::sinh,
            Unary::Sqrt => f64::sqrt,
            Unary::Square => |x| x * x,
            Unary::Tan => f64::tan,
            Unary::Tanh => f64::tanh,
            Unary::Trunc => f64::trunc,
            Unary::LeadingZeros | Unary::Not | Unary::Popcount | Unary::TrailingZeros => {
                return None;
            }
        })
    }

    fn on_ints(self) -> Option<fn(i128, Int) -> i128> {
        Some(match self {
            Unary::Abs => |x, _| x.abs(),
            Unary::Ceil | Unary::Conj | Unary::Floor | Unary::RoundAway | Unary::RoundEven => {
                |x, _| x
            }
            Unary::LeadingZeros => {
                |x, int| (int.read_as(false, x).leading_zeros() + int.width - 128).into()
            }
            Unary::Neg => |x, _| -x,
            Unary::Not => |x, _| !x,
            Unary::Popcount => |x, int| int.read_as(false, x).count_ones().into(),
            Unary::Sign => |x, _| x.signum(),
            Unary::Square => |x, _| x.wrapping_mul(x),
            Unary::TrailingZeros => |x, int| x.trailing_zeros().min(int.width).into(),
            _ => return None,
        })
    }

    fn on_complex(self) -> Option<fn(Complex64) -> Complex64> {
        Some(match self {
            Unary::Acos => Complex64::acos,
            Unary::Acosh => Complex64::acosh,
            Unary::Asin => Complex64::asin,
            Unary::Asinh => Complex64::asinh,
            Unary::Atan => Complex64::atan,
            Unary::Atanh => Complex64::atanh,
            Unary::Cbrt => Complex64::cbrt,
            Unary::Conj => |z| z.conj(),
            Unary::Cos => Complex64::cos,
            Unary::Cosh => Complex64::cosh,
            Unary::Exp => Complex64::exp,
            Unary::Expm1 => special::complex_expm1,
            Unary::Log => Complex64::ln,
            Unary::Log1p => special::complex_log1p,
            Unary::Logistic => |z| ((-z).exp() + 1.0).finv(),
            Unary::Neg => |z| -z,
            Unary::Reciprocal => Complex64::finv,
            Unary::Rsqrt => |z| z.sqrt().finv(),
            Unary::Sign => |z| if z == Complex64::ZERO { z } else { z / z.norm() },
            Unary::Sin => Complex64::sin,
            Unary::Sinh => Complex64::sinh,
            Unary::Sqrt => Complex64::sqrt,
            Unary::Square => |z| z * z,
            Unary::Tan => |z| -Complex64::I * special::complex_tanh(Complex64::I * z),
            Unary::Tanh => special::complex_tanh,
            _ => return None,
        })
    }
}

impl Tensor {
    pub fn unary(&self, function: Unary) -> Result<Tensor> {
        let missing = || self.wrong_type();
        self.stored().room(self.stored().len())?;
        match (self.kind(), self.stored()) {
            (Kind::Int(int), Data::Ints(values)) => {
                let apply = function.on_ints().ok_or_else(missing)?;
                let values = values.iter().map(|&it| int.wrap(apply(int.widen(it), int)));
                self.with_data(self.shape(), Data::Ints(values.collect()))
            }
            (_, Data::Complex(_)) if function == Unary::Abs => self.complex_part(Complex64::norm),
            (_, Data::Complex(values)) => {
                let values = values.iter().copied().map(function.on_complex().ok_or_else(missing)?);
                Tensor::from_complex(self.element(), self.shape(), values.collect())
            }
            _ => self.map_floats(&function.on_floats().ok_or_else(missing)?),
        }
    }

    pub fn map_floats(&self, apply: &dyn Fn(f64) -> f64) -> Result<Tensor> {
        self.stored().room(self.stored().len())?;
        if let Data::Singles(values) = self.stored() {
            let values = values.iter().map(|&it| narrow(apply(widen(it))));
            return self.with_data(self.shape(), Data::Singles(values.collect()));
        }
        let Data::Floats(values) = self.stored() else { return Err(self.wrong_type()) };
        Tensor::from_floats(
            self.element(),
            self.shape(),
            values.iter().map(|&it| apply(it)).collect(),
        )
    }

    pub fn test_floats(&self, test: fn(f64) -> bool) -> Result<Tensor> {
        let Data::Floats(values) = &*self.stored().wide() else { return Err(self.wrong_type()) };
        Tensor::from_bools(self.shape(), values.iter().map(|&it| test(it)).collect())
    }

    /// A function of floats that broadcast together. The result has the first one's type.
    pub fn formula<const N: usize>(
        inputs: [&Tensor; N],
        apply: &dyn Fn([f64; N]) -> f64,
    ) -> Result<Tensor> {
        let inputs = Tensor::broadcast_all(inputs)?;
        let mut columns = [&[][..]; N];
        let wide = inputs.each_ref().map(|it| it.stored().wide());
        for ((column, input), data) in columns.iter_mut().zip(&inputs).zip(&wide) {
            let Data::Floats(values) = &**data else { return Err(input.wrong_type()) };
            *column = values;
        }
        let count = room(columns.iter().map(|it| it.len()).max().unwrap_or(0))?;
        let values = (0..count).map(|at| apply(columns.map(|it| it[at.min(it.len() - 1)])));
        Tensor::from_floats(inputs[0].element(), inputs[0].shape(), values.collect())
    }
}
