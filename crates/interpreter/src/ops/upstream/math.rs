//! `math`.

use crate::kernels::{Binary, Unary};
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::Tensor;

fn unary(name: &str) -> Option<Unary> {
    Some(match name {
        "absf" | "absi" => Unary::Abs,
        "acos" => Unary::Acos,
        "acosh" => Unary::Acosh,
        "asin" => Unary::Asin,
        "asinh" => Unary::Asinh,
        "atan" => Unary::Atan,
        "atanh" => Unary::Atanh,
        "cbrt" => Unary::Cbrt,
        "ceil" => Unary::Ceil,
        "cos" => Unary::Cos,
        "cosh" => Unary::Cosh,
        "ctlz" => Unary::LeadingZeros,
        "ctpop" => Unary::Popcount,
        "cttz" => Unary::TrailingZeros,
        "erf" => Unary::Erf,
        "erfc" => Unary::Erfc,
        "exp" => Unary::Exp,
        "exp2" => Unary::Exp2,
        "expm1" => Unary::Expm1,
        "floor" => Unary::Floor,
        "log" => Unary::Log,
        "log10" => Unary::Log10,
        "log1p" => Unary::Log1p,
        "log2" => Unary::Log2,
        "round" => Unary::RoundAway,
        "roundeven" => Unary::RoundEven,
        "rsqrt" => Unary::Rsqrt,
        "sin" => Unary::Sin,
        "sinh" => Unary::Sinh,
        "sqrt" => Unary::Sqrt,
        "tan" => Unary::Tan,
        "tanh" => Unary::Tanh,
        "trunc" => Unary::Trunc,
        _ => return None,
    })
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let x = || call.tensor(0);
    if let Some(function) = unary(call.name) {
        return one(x()?.unary(function)?);
    }
    one(match call.name {
        "atan2" => x()?.binary(Binary::Atan2, &call.tensor(1)?)?,
        "copysign" => x()?.binary(Binary::CopySign, &call.tensor(1)?)?,
        "powf" | "ipowi" | "fpowi" => x()?.widened()?.binary(Binary::Pow, &call.tensor(1)?)?,
        "clampf" => x()?.clamp(&call.tensor(1)?, &call.tensor(2)?)?,
        "fma" => Tensor::formula(call.first()?.each_ref(), &|[a, b, c]| a.mul_add(b, c))?,
        "isfinite" => x()?.test_floats(f64::is_finite)?,
        "isinf" => x()?.test_floats(f64::is_infinite)?,
        "isnan" => x()?.test_floats(f64::is_nan)?,
        "sincos" => return many([x()?.unary(Unary::Sin)?, x()?.unary(Unary::Cos)?]),
        _ => return Ok(None),
    })
}
