//! The `math` dialect.

use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Runs, Tensor, many};
use mlir_analyzer_rewrite::Rewrites;
use mlir_analyzer_rewrite::passes::evaluate::on_constants;
use mlir_analyzer_semantics::Hooks;

use crate::names::math::*;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.row(&[ABSF, ABSI]).unary(Unary::Abs);
    hooks.row(&[ACOS]).unary(Unary::Acos);
    hooks.row(&[ACOSH]).unary(Unary::Acosh);
    hooks.row(&[ASIN]).unary(Unary::Asin);
    hooks.row(&[ASINH]).unary(Unary::Asinh);
    hooks.row(&[ATAN]).unary(Unary::Atan);
    hooks.row(&[ATAN2]).binary(Binary::Atan2);
    hooks.row(&[ATANH]).unary(Unary::Atanh);
    hooks.row(&[CBRT]).unary(Unary::Cbrt);
    hooks.row(&[CEIL]).unary(Unary::Ceil);
    hooks.row(&[CLAMPF]).kernel(|call| call.tensor(0)?.clamp(&call.tensor(1)?, &call.tensor(2)?));
    hooks.row(&[COPYSIGN]).binary(Binary::CopySign);
    hooks.row(&[COS]).unary(Unary::Cos);
    hooks.row(&[COSH]).unary(Unary::Cosh);
    hooks.row(&[CTLZ]).unary(Unary::LeadingZeros);
    hooks.row(&[CTPOP]).unary(Unary::Popcount);
    hooks.row(&[CTTZ]).unary(Unary::TrailingZeros);
    hooks.row(&[ERF]).unary(Unary::Erf);
    hooks.row(&[ERFC]).unary(Unary::Erfc);
    hooks.row(&[EXP]).unary(Unary::Exp);
    hooks.row(&[EXP2]).unary(Unary::Exp2);
    hooks.row(&[EXPM1]).unary(Unary::Expm1);
    hooks.row(&[FLOOR]).unary(Unary::Floor);
    hooks
        .row(&[FMA])
        .kernel(|call| Tensor::formula(call.first()?.each_ref(), &|[a, b, c]| a.mul_add(b, c)));
    hooks
        .row(&[FPOWI, IPOWI, POWF])
        .kernel(|call| call.tensor(0)?.widened()?.binary(Binary::Pow, &call.tensor(1)?));
    hooks.row(&[ISFINITE]).kernel(|call| call.tensor(0)?.test_floats(f64::is_finite));
    hooks.row(&[ISINF]).kernel(|call| call.tensor(0)?.test_floats(f64::is_infinite));
    hooks.row(&[ISNAN]).kernel(|call| call.tensor(0)?.test_floats(f64::is_nan));
    hooks.row(&[LOG]).unary(Unary::Log);
    hooks.row(&[LOG10]).unary(Unary::Log10);
    hooks.row(&[LOG1P]).unary(Unary::Log1p);
    hooks.row(&[LOG2]).unary(Unary::Log2);
    hooks.row(&[ROUND]).unary(Unary::RoundAway);
    hooks.row(&[ROUNDEVEN]).unary(Unary::RoundEven);
    hooks.row(&[RSQRT]).unary(Unary::Rsqrt);
    hooks.row(&[SIN]).unary(Unary::Sin);
    hooks.row(&[SINCOS]).kernel_values(|call| {
        many([call.tensor(0)?.unary(Unary::Sin)?, call.tensor(0)?.unary(Unary::Cos)?])
    });
    hooks.row(&[SINH]).unary(Unary::Sinh);
    hooks.row(&[SQRT]).unary(Unary::Sqrt);
    hooks.row(&[TAN]).unary(Unary::Tan);
    hooks.row(&[TANH]).unary(Unary::Tanh);
    hooks.row(&[TRUNC]).unary(Unary::Trunc);
    hooks.every_op().fold(on_constants);
}
