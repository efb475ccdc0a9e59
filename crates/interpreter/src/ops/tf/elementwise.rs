//! Functions of elements.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_tensor::require;

use crate::budget::work;
use crate::fault::Result;
use crate::kernels::{Binary, Comparison, Unary, special};
use crate::ops::{Call, Outcome, is_true, one};
use crate::tensor::Tensor;
use crate::value::Value;

const SELU_SCALE: f64 = 1.0507009873554805;
const SELU_ALPHA: f64 = 1.6732632423543772;

fn unary(name: &str) -> Option<Unary> {
    Some(match name {
        "Abs" | "ComplexAbs" => Unary::Abs,
        "Acos" => Unary::Acos,
        "Acosh" => Unary::Acosh,
        "Asin" => Unary::Asin,
        "Asinh" => Unary::Asinh,
        "Atan" => Unary::Atan,
        "Atanh" => Unary::Atanh,
        "BesselI0e" => Unary::BesselI0e,
        "BesselI1e" => Unary::BesselI1e,
        "Ceil" => Unary::Ceil,
        "Conj" => Unary::Conj,
        "Cos" => Unary::Cos,
        "Cosh" => Unary::Cosh,
        "Digamma" => Unary::Digamma,
        "Erf" => Unary::Erf,
        "Erfc" => Unary::Erfc,
        "Erfinv" => Unary::ErfInv,
        "Exp" => Unary::Exp,
        "Expm1" => Unary::Expm1,
        "Floor" => Unary::Floor,
        "Inv" | "Reciprocal" => Unary::Reciprocal,
        "Invert" | "LogicalNot" => Unary::Not,
        "Lgamma" => Unary::Lgamma,
        "Log" => Unary::Log,
        "Log1p" => Unary::Log1p,
        "Neg" => Unary::Neg,
        "PopulationCount" => Unary::Popcount,
        "Rint" | "Round" => Unary::RoundEven,
        "Rsqrt" => Unary::Rsqrt,
        "Sigmoid" => Unary::Logistic,
        "Sign" => Unary::Sign,
        "Sin" => Unary::Sin,
        "Sinh" => Unary::Sinh,
        "Sqrt" => Unary::Sqrt,
        "Square" => Unary::Square,
        "Tan" => Unary::Tan,
        "Tanh" => Unary::Tanh,
        _ => return None,
    })
}

pub(super) fn binary(name: &str) -> Option<Binary> {
    Some(match name {
        "Add" | "AddV2" => Binary::Add,
        "Atan2" => Binary::Atan2,
        "BitwiseAnd" | "LogicalAnd" => Binary::And,
        "BitwiseOr" | "LogicalOr" => Binary::Or,
        "BitwiseXor" => Binary::Xor,
        "Div" | "RealDiv" => Binary::Div,
        "FloorDiv" => Binary::FloorDiv,
        "FloorMod" => Binary::FloorMod,
        "Max" | "Maximum" => Binary::Max,
        "Min" | "Minimum" => Binary::Min,
        "Mod" | "TruncateMod" => Binary::Rem,
        "Mul" => Binary::Mul,
        "Polygamma" => Binary::Polygamma,
        "Pow" => Binary::Pow,
        "SquaredDifference" => Binary::SquaredDifference,
        "Sub" => Binary::Sub,
        "TruncateDiv" => Binary::TruncateDiv,
        "Zeta" => Binary::Zeta,
        _ => return None,
    })
}

fn comparison(name: &str) -> Option<Comparison> {
    Some(match name {
        "Equal" => Comparison::Equal,
        "NotEqual" => Comparison::NotEqual,
        "Less" => Comparison::Less,
        "LessEqual" => Comparison::LessOrEqual,
        "Greater" => Comparison::Greater,
        "GreaterEqual" => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

/// The formula of a gradient's two operands, in the op's order.
fn gradient(name: &str) -> Option<fn([f64; 2]) -> f64> {
    Some(match name {
        "ReluGrad" => |[dy, x]| if x > 0.0 { dy } else { 0.0 },
        "Relu6Grad" => |[dy, x]| if x > 0.0 && x < 6.0 { dy } else { 0.0 },
        "EluGrad" => |[dy, y]| if y < 0.0 { dy * (y + 1.0) } else { dy },
        "SeluGrad" => |[dy, y]| dy * if y < 0.0 { y + SELU_SCALE * SELU_ALPHA } else { SELU_SCALE },
        "SoftplusGrad" => |[dy, x]| dy * special::logistic(x),
        "SoftsignGrad" => |[dy, x]| dy / (1.0 + x.abs()).powi(2),
        "InvGrad" | "ReciprocalGrad" => |[y, dy]| -dy * y * y,
        "RsqrtGrad" => |[y, dy]| if dy == 0.0 { 0.0 } else { -0.5 * dy * y * y * y },
        "SigmoidGrad" => |[y, dy]| dy * y * (1.0 - y),
        "SqrtGrad" => |[y, dy]| if dy == 0.0 { 0.0 } else { 0.5 * dy / y },
        "TanhGrad" => |[y, dy]| dy * (1.0 - y * y),
        _ => return None,
    })
}

/// A function of one tensor that may also be fused into another op. `alpha` is a leak's slope.
pub(super) fn activate(name: &str, x: &Tensor, alpha: f64) -> Option<Result<Tensor>> {
    Some(match name {
        "Relu" => x.clamp_between(0.0, f64::INFINITY),
        "Relu6" => x.clamp_between(0.0, 6.0),
        "LeakyRelu" => x.map_floats(&|x| if x > 0.0 { x } else { alpha * x }),
        "Elu" => x.map_floats(&|x| if x < 0.0 { x.exp_m1() } else { x }),
        "Selu" => x.map_floats(&|x| SELU_SCALE * if x < 0.0 { SELU_ALPHA * x.exp_m1() } else { x }),
        "Softplus" => x.map_floats(&|x| x.max(0.0) + (-x.abs()).exp().ln_1p()),
        "Softsign" => x.map_floats(&|x| x / (1.0 + x.abs())),
        "GeluExact" | "GeluApproximate" => x.map_floats(&|x| special::gelu(x, name != "GeluExact")),
        "Inv" | "Reciprocal" if x.element().is_integer() => {
            x.scalar(1.0).and_then(|one| one.div(x))
        }
        _ => x.unary(unary(name)?),
    })
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let (x, y) = (|| call.tensor(0), || call.tensor(1));
    if call.operands.len() == 1
        && let Ok(x) = x()
    {
        let alpha = call.find("alpha").and_then(Attr::as_float).unwrap_or(0.2);
        if let Some(result) = activate(call.name, &x, alpha) {
            return one(result?);
        }
    }
    if let Some(function) = binary(call.name).filter(|_| !matches!(call.name, "Max" | "Min")) {
        let (x, y) = (x()?, y()?);
        if function == Binary::Pow && x.element().is_integer() && call.op.is("tf.Pow") {
            let is_negative = y.compare(Comparison::Less, &y.scalar(0.0)?)?;
            require!(!is_negative.stored_bits().contains(&1), "an integer has a negative exponent");
        }
        if function == Binary::SquaredDifference && x.element().is_float() {
            // The difference is rounded before it is squared.
            return one(x.sub(&y)?.unary(Unary::Square)?);
        }
        return one(x.binary(function, &y)?);
    }
    if let Some(formula) = gradient(call.name) {
        return one(Tensor::formula([&x()?, &y()?], &formula)?);
    }
    if let Some(comparison) = comparison(call.name) {
        return one(compare(call, comparison)?);
    }
    one(match call.name {
        "Cast" if matches!(call.value(0)?, Value::Resource(_) | Value::List(_)) => {
            return call.values(..).map(Some);
        }
        "Cast"
            if call.flag("Truncate")
                && x()?.element().is_float()
                && call.element()?.is_float()
                && call.element()?.width() < x()?.element().width() =>
        {
            return Err(call.unsupported("Truncate"));
        }
        "Cast" => x()?.convert(call.element()?)?,
        "Bitcast" => call.value(0)?.tensor()?.bitcast(call.result_type()?.element())?,
        "AddN" => call.tensors(1..)?.iter().try_fold(x()?, |sum, term| sum.add(term))?,
        "MulNoNan" => zero_where_zero(&y()?, &x()?.mul(&y()?)?)?,
        "DivNoNan" => zero_where_zero(&y()?, &x()?.div(&y()?)?)?,
        "Xdivy" => zero_where_zero(&x()?, &x()?.div(&y()?)?)?,
        "Xlogy" => zero_where_zero(&x()?, &x()?.mul(&y()?.unary(Unary::Log)?)?)?,
        "Xlog1py" => zero_where_zero(&x()?, &x()?.mul(&y()?.unary(Unary::Log1p)?)?)?,
        "LeftShift" | "RightShift" => shift(call)?,
        "NextAfter" => x()?.next_after(&y()?)?,
        "LeakyReluGrad" => {
            let alpha = call.float_attr("alpha")?;
            Tensor::formula([&x()?, &y()?], &|[dy, x]| if x > 0.0 { dy } else { alpha * dy })?
        }
        "ApproximateEqual" => {
            let distance = x()?.sub(&y()?)?.unary(Unary::Abs)?;
            distance.compare(Comparison::Less, &distance.scalar(call.float_attr("tolerance")?)?)?
        }
        "ClipByValue" => clip(call.first()?)?,
        "IsFinite" => x()?.test_floats(f64::is_finite)?,
        "IsInf" => x()?.test_floats(f64::is_infinite)?,
        "IsNan" => x()?.test_floats(f64::is_nan)?,
        "Real" => x()?.real()?,
        "Imag" => x()?.imag()?,
        "Angle" => x()?.complex_part(|z| z.arg())?,
        "Complex" => x()?.with_imag(&y()?)?,
        "Select" if call.rank(0)? == 1 => x()?.along(0, &y()?)?.select(&y()?, &call.tensor(2)?)?,
        "Select" | "SelectV2" => x()?.select(&y()?, &call.tensor(2)?)?,
        "ToBool" => Tensor::from_bools(&[], vec![is_true(&call.operands)?])?,
        "Bucketize" => {
            let bounds: Vec<_> =
                call.read("boundaries", |it| it.as_array()?.iter().map(Attr::as_float).collect())?;
            work(x()?.len().saturating_mul(bounds.len()))?;
            let bucket =
                |value: f64| bounds.iter().filter(|&&bound: &&f64| bound <= value).count() as i64;
            Tensor::from_ints(
                call.element()?,
                &call.shape(0)?,
                x()?.to_floats()?.into_iter().map(bucket).collect(),
            )?
        }
        _ => return Ok(None),
    })
}

/// The parts of a complex number are clipped each by itself.
fn clip([x, low, high]: [Tensor; 3]) -> Result<Tensor> {
    if x.element().as_complex().is_none() {
        return x.binary(Binary::Min, &high)?.binary(Binary::Max, &low);
    }
    let real = clip([x.real()?, low.real()?, high.real()?])?;
    real.with_imag(&clip([x.imag()?, low.imag()?, high.imag()?])?)
}

fn zero_where_zero(guard: &Tensor, value: &Tensor) -> Result<Tensor> {
    let zero = guard.scalar(0.0)?;
    guard.compare(Comparison::Equal, &zero)?.select(&zero, value)
}

fn compare(call: &Call<'_>, comparison: Comparison) -> Result<Tensor> {
    let [x, y] = call.first()?;
    let is_lenient = call.find("incompatible_shape_error").and_then(Attr::as_bool) == Some(false);
    if is_lenient && mlir_analyzer_tensor::broadcast(&x.dims(), &y.dims()).is_err() {
        return Tensor::from_bools(&[], vec![comparison == Comparison::NotEqual]);
    }
    x.compare(comparison, &y)
}

/// The distance is clamped to less than the width.
fn shift(call: &Call<'_>) -> Result<Tensor> {
    let [x, y] = call.first()?;
    let function = match call.name {
        "LeftShift" => Binary::ShiftLeft,
        _ if x.element().is_unsigned() => Binary::ShiftRightLogical,
        _ => Binary::ShiftRightArithmetic,
    };
    x.binary(function, &y.clamp_between(0.0, f64::from(x.element().width().unwrap_or(1) - 1))?)
}
