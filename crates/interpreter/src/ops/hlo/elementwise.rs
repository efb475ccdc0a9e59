//! Constants, conversions and functions of elements.

use mlir_analyzer_ir::Type;

use crate::fault::Result;
use crate::kernels::{Binary, Comparison, Unary, special};
use crate::ops::{Call, Outcome, one};
use crate::tensor::Tensor;

fn unary(name: &str) -> Option<Unary> {
    Some(match name {
        "abs" => Unary::Abs,
        "acos" => Unary::Acos,
        "acosh" => Unary::Acosh,
        "asin" => Unary::Asin,
        "asinh" => Unary::Asinh,
        "atan" => Unary::Atan,
        "atanh" => Unary::Atanh,
        "bessel_i1e" => Unary::BesselI1e,
        "cbrt" => Unary::Cbrt,
        "ceil" => Unary::Ceil,
        "conj" => Unary::Conj,
        "cosh" => Unary::Cosh,
        "cosine" => Unary::Cos,
        "count_leading_zeros" => Unary::LeadingZeros,
        "digamma" => Unary::Digamma,
        "erf" => Unary::Erf,
        "erf_inv" => Unary::ErfInv,
        "erfc" => Unary::Erfc,
        "exponential" => Unary::Exp,
        "exponential_minus_one" => Unary::Expm1,
        "floor" => Unary::Floor,
        "lgamma" => Unary::Lgamma,
        "log" => Unary::Log,
        "log_plus_one" => Unary::Log1p,
        "logistic" => Unary::Logistic,
        "negate" => Unary::Neg,
        "not" => Unary::Not,
        "popcnt" => Unary::Popcount,
        "round_nearest_afz" => Unary::RoundAway,
        "round_nearest_even" => Unary::RoundEven,
        "rsqrt" => Unary::Rsqrt,
        "sign" => Unary::Sign,
        "sine" => Unary::Sin,
        "sinh" => Unary::Sinh,
        "sqrt" => Unary::Sqrt,
        "square" => Unary::Square,
        "tan" => Unary::Tan,
        "tanh" => Unary::Tanh,
        _ => return None,
    })
}

pub(super) fn binary(name: &str) -> Option<Binary> {
    Some(match name {
        "add" => Binary::Add,
        "and" => Binary::And,
        "atan2" => Binary::Atan2,
        "divide" => Binary::Div,
        "maximum" => Binary::Max,
        "minimum" => Binary::Min,
        "mulhi" => Binary::MulHigh,
        "multiply" => Binary::Mul,
        "or" => Binary::Or,
        "polygamma" => Binary::Polygamma,
        "power" => Binary::Pow,
        "remainder" => Binary::Rem,
        "shift_left" => Binary::ShiftLeft,
        "shift_right_arithmetic" => Binary::ShiftRightArithmetic,
        "shift_right_logical" => Binary::ShiftRightLogical,
        "subtract" => Binary::Sub,
        "xor" => Binary::Xor,
        "zeta" => Binary::Zeta,
        _ => return None,
    })
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    if let Some(plain) = call.name.strip_prefix("broadcast_").filter(|it| *it != "in_dim") {
        return run(&aligned(call.renamed(plain))?);
    }
    let x = || call.tensor(0);
    if call.name == "cosh" && x()?.element() == Type::f32() {
        return one(x()?.map_floats(&|x| special::expanded_cosh(x as f32))?);
    }
    if let Some(function) = unary(call.name) {
        return one(x()?.unary(function)?);
    }
    if let Some(function) = binary(call.name) {
        return one(x()?.binary(function, &call.tensor(1)?)?);
    }
    one(match call.name {
        "constant" => call.tensor_attr("value")?,
        "constant_like" => call.tensor_attr("value")?.broadcast_to(&call.shape(0)?)?,
        "convert" | "uniform_quantize" | "uniform_dequantize" => x()?.convert(call.element()?)?,
        "bitcast_convert" => call.value(0)?.tensor()?.bitcast(call.result_type()?.element())?,
        "real" => x()?.real()?,
        "imag" => x()?.imag()?,
        "complex" => x()?.with_imag(&call.tensor(1)?)?,
        "is_finite" => x()?.test_floats(f64::is_finite)?,
        "is_inf" => x()?.test_floats(f64::is_infinite)?,
        "is_pos_inf" => x()?.test_floats(|it| it == f64::INFINITY)?,
        "is_neg_inf" => x()?.test_floats(|it| it == f64::NEG_INFINITY)?,
        "compare" => compare(call)?,
        "select" => x()?.select(&call.tensor(1)?, &call.tensor(2)?)?,
        "clamp" => call.tensor(1)?.clamp(&x()?, &call.tensor(2)?)?,
        "next_after" => x()?.next_after(&call.tensor(1)?)?,
        "reduce_precision" => {
            let (x, exponent, mantissa) =
                (x()?, call.int_attr("exponent_bits")?, call.int_attr("mantissa_bits")?);
            let kind = x.element().as_float().ok_or_else(|| x.wrong_type())?;
            x.map_floats(&|value| special::reduce_precision(kind, value, exponent, mantissa))?
        }
        _ => return Ok(None),
    })
}

/// Places the operand of lower rank as `broadcast_dimensions` says.
fn aligned(mut call: Call<'_>) -> Result<Call<'_>> {
    if let Ok(axes) = call.ints_attr("broadcast_dimensions") {
        let [lhs, rhs] = call.first()?;
        let (index, lower, higher) =
            if lhs.rank() < rhs.rank() { (0, lhs, rhs) } else { (1, rhs, lhs) };
        if lower.rank() < higher.rank() {
            let size = |axis| {
                axes.iter().zip(lower.shape()).find(|it| *it.0 == axis).map_or(1, |it| *it.1)
            };
            let shape: Vec<_> = (0..higher.rank() as i64).map(size).collect();
            call.operands[index] = lower.broadcast_in_dim(&shape, &axes)?.into();
        }
    }
    Ok(call)
}

fn compare(call: &Call<'_>) -> Result<Tensor> {
    let comparison = Comparison::from_letters(call.text("comparison_direction"));
    let comparison = comparison.ok_or_else(|| call.unsupported("comparison_direction"))?;
    let [lhs, rhs] = call.first()?;
    match call.text("compare_type") {
        "TOTALORDER" => lhs.total_order()?.compare(comparison, &rhs.total_order()?),
        _ => lhs.compare(comparison, &rhs),
    }
}
