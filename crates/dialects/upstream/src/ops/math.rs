//! The `math` dialect.

use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Runs, Tensor, many};
use mlir_analyzer_rewrite::Rewrites;
use mlir_analyzer_rewrite::passes::evaluate::on_constants;
use mlir_analyzer_semantics::Hooks;

use crate::names::math::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ABSF, ABSI]).unary(Unary::Abs);
    rows.row(&[ACOS]).unary(Unary::Acos);
    rows.row(&[ACOSH]).unary(Unary::Acosh);
    rows.row(&[ASIN]).unary(Unary::Asin);
    rows.row(&[ASINH]).unary(Unary::Asinh);
    rows.row(&[ATAN]).unary(Unary::Atan);
    rows.row(&[ATAN2]).binary(Binary::Atan2);
    rows.row(&[ATANH]).unary(Unary::Atanh);
    rows.row(&[CBRT]).unary(Unary::Cbrt);
    rows.row(&[CEIL]).unary(Unary::Ceil);
    rows.row(&[CLAMPF]).kernel(|call| call.tensor(0)?.clamp(&call.tensor(1)?, &call.tensor(2)?));
    rows.row(&[COPYSIGN]).binary(Binary::CopySign);
    rows.row(&[COS]).unary(Unary::Cos);
    rows.row(&[COSH]).unary(Unary::Cosh);
    rows.row(&[CTLZ]).unary(Unary::LeadingZeros);
    rows.row(&[CTPOP]).unary(Unary::Popcount);
    rows.row(&[CTTZ]).unary(Unary::TrailingZeros);
    rows.row(&[ERF]).unary(Unary::Erf);
    rows.row(&[ERFC]).unary(Unary::Erfc);
    rows.row(&[EXP]).unary(Unary::Exp);
    rows.row(&[EXP2]).unary(Unary::Exp2);
    rows.row(&[EXPM1]).unary(Unary::Expm1);
    rows.row(&[FLOOR]).unary(Unary::Floor);
    rows.row(&[FMA])
        .kernel(|call| Tensor::formula(call.first()?.each_ref(), &|[a, b, c]| a.mul_add(b, c)));
    rows.row(&[FPOWI, IPOWI, POWF])
        .kernel(|call| call.tensor(0)?.widened()?.binary(Binary::Pow, &call.tensor(1)?));
    rows.row(&[ISFINITE]).kernel(|call| call.tensor(0)?.test_floats(f64::is_finite));
    rows.row(&[ISINF]).kernel(|call| call.tensor(0)?.test_floats(f64::is_infinite));
    rows.row(&[ISNAN]).kernel(|call| call.tensor(0)?.test_floats(f64::is_nan));
    rows.row(&[LOG]).unary(Unary::Log);
    rows.row(&[LOG10]).unary(Unary::Log10);
    rows.row(&[LOG1P]).unary(Unary::Log1p);
    rows.row(&[LOG2]).unary(Unary::Log2);
    rows.row(&[ROUND]).unary(Unary::RoundAway);
    rows.row(&[ROUNDEVEN]).unary(Unary::RoundEven);
    rows.row(&[RSQRT]).unary(Unary::Rsqrt);
    rows.row(&[SIN]).unary(Unary::Sin);
    rows.row(&[SINCOS]).kernel_values(|call| {
        many([call.tensor(0)?.unary(Unary::Sin)?, call.tensor(0)?.unary(Unary::Cos)?])
    });
    rows.row(&[SINH]).unary(Unary::Sinh);
    rows.row(&[SQRT]).unary(Unary::Sqrt);
    rows.row(&[TAN]).unary(Unary::Tan);
    rows.row(&[TANH]).unary(Unary::Tanh);
    rows.row(&[TRUNC]).unary(Unary::Trunc);
    rows.every_op().fold(on_constants);
}
