//! Constants, conversions and functions of elements.

use itertools::Itertools;
use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::compare::Comparison;
use mlir_analyzer_interpreter::kernels::special;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Result, Runs, Tensor};
use mlir_analyzer_ir::{Attr, Code, Type};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, Rule, rules, values};
use mlir_analyzer_semantics::types::{Uniform, stored_width};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict, by_rule};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape};

use super::quantized::expressed;
use super::types::{all_elements, operand_element, result_element, same_types};
use crate::names::hlo::*;
use crate::names::stablehlo;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks
        .row(&[ABS])
        .verify(gives_real_element)
        .verify(keeps_bounds)
        .shape(|cx| unary(cx, i64::checked_abs))
        .unary(Unary::Abs);
    hooks.row(&[ACOS]).unary(Unary::Acos);
    hooks.row(&[ACOSH]).unary(Unary::Acosh);
    hooks.row(&[ADD]).shape(|cx| arithmetic(cx, values::add)).binary(Binary::Add);
    hooks
        .row(&[AND])
        .shape(|cx| {
            symbolic(cx, |a, b| {
                if a.is(0) || b.is(0) {
                    Dim::new(0)
                } else {
                    values::on_static(a, b, |a, b| Some(a & b))
                }
            })
        })
        .binary(Binary::And);
    hooks.row(&[ASIN]).unary(Unary::Asin);
    hooks.row(&[ASINH]).unary(Unary::Asinh);
    hooks.row(&[ATAN2]).binary(Binary::Atan2);
    hooks.row(&[ATANH]).unary(Unary::Atanh);
    hooks
        .row(&[BITCAST_CONVERT])
        .verify(bitcast)
        .verify(by_rule)
        .shape(rules::bitcast)
        .kernel(|call| call.value(0)?.tensor()?.bitcast(call.result_type()?.element()));
    hooks.row(&[CBRT]).verify(result_accuracy).unary(Unary::Cbrt);
    hooks.row(&[CEIL]).unary(Unary::Ceil);
    hooks
        .row(&[CLAMP])
        .verify(all_elements)
        .verify(|cx| {
            cx.shape_rule(|cx| {
                unless_scalar(&cx.shape(1), &cx.shape(0))?;
                unless_scalar(&cx.shape(1), &cx.shape(2))?;
                cx.set(0, cx.shape(1))
            })
        })
        .shape(clamp)
        .kernel(|call| call.tensor(1)?.clamp(&call.tensor(0)?, &call.tensor(2)?));
    hooks
        .row(&[COMPARE])
        .verify(|cx| operand_element(cx, 1, cx.operand(0)?))
        .verify(keeps_bounds)
        .shape(infer_compare)
        .kernel(run_compare);
    hooks
        .row(&[COMPLEX])
        .verify(|cx| result_element(cx, 0, Type::complex(cx.operand(0)?.element())))
        .verify(keeps_bounds)
        .kernel(|call| call.tensor(0)?.with_imag(&call.tensor(1)?));
    hooks.row(&[CONSTANT]).verify(constant).kernel(|call| call.tensor_attr("value"));
    hooks
        .row(&[CONVERT])
        .shape(rules::cast)
        .kernel(|call| call.tensor(0)?.convert(call.element()?));
    hooks.row(&[COSH]).kernel(|call| match call.tensor(0)? {
        x if x.element() == Type::f32() => x.map_floats(&|x| special::expanded_cosh(x as f32)),
        x => x.unary(Unary::Cosh),
    });
    hooks.row(&[COSINE]).verify(result_accuracy).unary(Unary::Cos);
    hooks.row(&[COUNT_LEADING_ZEROS]).unary(Unary::LeadingZeros);
    hooks
        .row(&[DIVIDE])
        .shape(|cx| {
            symbolic(cx, |a, b| {
                named_quotient(a, b).unwrap_or_else(|| values::on_static(a, b, i64::checked_div))
            })
        })
        .kernel(|call| divide(call, Binary::Div));
    hooks.row(&[ERF]).unary(Unary::Erf);
    hooks.row(&[EXPONENTIAL]).verify(result_accuracy).unary(Unary::Exp);
    hooks.row(&[EXPONENTIAL_MINUS_ONE]).verify(result_accuracy).unary(Unary::Expm1);
    hooks.row(&[FLOOR]).unary(Unary::Floor);
    hooks
        .row(&[IMAG])
        .verify(gives_real_element)
        .verify(keeps_bounds)
        .kernel(|call| call.tensor(0)?.imag());
    hooks.row(&[IS_FINITE]).kernel(|call| call.tensor(0)?.test_floats(f64::is_finite));
    hooks.row(&[LOG]).verify(result_accuracy).unary(Unary::Log);
    hooks.row(&[LOG_PLUS_ONE]).verify(result_accuracy).unary(Unary::Log1p);
    hooks.row(&[LOGISTIC]).verify(result_accuracy).unary(Unary::Logistic);
    hooks.row(&[MAXIMUM]).shape(|cx| arithmetic(cx, values::maximum)).binary(Binary::Max);
    hooks.row(&[MINIMUM]).shape(|cx| arithmetic(cx, values::minimum)).binary(Binary::Min);
    hooks.row(&[MULHI]).binary(Binary::MulHigh);
    hooks.row(&[MULTIPLY]).shape(|cx| arithmetic(cx, values::multiply)).binary(Binary::Mul);
    hooks.row(&[NEGATE]).shape(values::negate).unary(Unary::Neg);
    hooks.row(&[NOT]).unary(Unary::Not);
    hooks.row(&[OR]).shape(|cx| integers(cx, |a, b| Some(a | b))).binary(Binary::Or);
    hooks.row(&[POPCNT]).unary(Unary::Popcount);
    hooks.row(&[POWER]).binary(Binary::Pow);
    hooks
        .row(&[REAL])
        .verify(gives_real_element)
        .verify(keeps_bounds)
        .kernel(|call| call.tensor(0)?.real());
    hooks.row(&[REDUCE_PRECISION]).kernel(|call| {
        let (x, exponent, mantissa) =
            (call.tensor(0)?, call.int_attr("exponent_bits")?, call.int_attr("mantissa_bits")?);
        let kind = x.element().as_float().ok_or_else(|| x.wrong_type())?;
        x.map_floats(&|value| special::reduce_precision(kind, value, exponent, mantissa))
    });
    hooks
        .row(&[REMAINDER])
        .shape(|cx| {
            symbolic(cx, |a, b| {
                named_quotient(a, b)
                    .map_or_else(|| values::on_static(a, b, i64::checked_rem), |_| Dim::new(0))
            })
        })
        .kernel(|call| divide(call, Binary::Rem));
    hooks.row(&[ROUND_NEAREST_AFZ]).unary(Unary::RoundAway);
    hooks.row(&[ROUND_NEAREST_EVEN]).unary(Unary::RoundEven);
    hooks.row(&[RSQRT]).verify(result_accuracy).unary(Unary::Rsqrt);
    // Upstream checks these less than their rules do; inference warns of the rest.
    hooks
        .row(&[SELECT])
        .verify(|cx| {
            operand_element(cx, 2, cx.operand(1)?)?;
            result_element(cx, 0, cx.operand(1)?)
        })
        .verify(|cx| {
            cx.shape_rule(|cx| {
                unless_scalar(&cx.shape(1), &cx.shape(0))?;
                cx.set(0, rules::common_shape(&cx.shapes(1..3))?)
            })
        })
        .shape(select)
        .kernel(|call| call.tensor(0)?.select(&call.tensor(1)?, &call.tensor(2)?));
    hooks.row(&[SHIFT_LEFT]).binary(Binary::ShiftLeft);
    hooks.row(&[SHIFT_RIGHT_ARITHMETIC]).binary(Binary::ShiftRightArithmetic);
    hooks.row(&[SHIFT_RIGHT_LOGICAL]).binary(Binary::ShiftRightLogical);
    hooks.row(&[SIGN]).shape(|cx| unary(cx, |value| Some(value.signum()))).unary(Unary::Sign);
    hooks.row(&[SINE]).verify(result_accuracy).unary(Unary::Sin);
    hooks.row(&[SINH]).unary(Unary::Sinh);
    hooks.row(&[SQRT]).verify(result_accuracy).unary(Unary::Sqrt);
    hooks.row(&[STOCHASTIC_CONVERT]).verify(stochastic_convert);
    hooks.row(&[SUBTRACT]).shape(|cx| arithmetic(cx, values::subtract)).binary(Binary::Sub);
    hooks.row(&[TAN]).verify(result_accuracy).unary(Unary::Tan);
    hooks.row(&[TANH]).verify(result_accuracy).unary(Unary::Tanh);
    hooks
        .row(&[UNIFORM_DEQUANTIZE, UNIFORM_QUANTIZE])
        .verify(|cx| {
            let (from, to) = (expressed(cx.operand(0)?), expressed(cx.result(0)?));
            ensure!(
                cx,
                from == to,
                Code::TypeMismatch,
                "the operand stands for `{from}`, so the result cannot stand for `{to}`"
            );
            Ok(())
        })
        .kernel(|call| call.tensor(0)?.convert(call.element()?));
    hooks.row(&[XOR]).shape(|cx| integers(cx, |a, b| Some(a ^ b))).binary(Binary::Xor);
    hooks.row(&[stablehlo::ADD]).verify(add);
    hooks.row(&[stablehlo::CONVERT]).verify(|cx| {
        for ty in [cx.operand(0)?, cx.result(0)?] {
            ensure!(
                cx,
                Uniform::of(ty).is_none(),
                Code::OperandType,
                "`{ty}` is quantized, and so needs `uniform_quantize` or `uniform_dequantize`"
            );
        }
        Ok(())
    });
}

fn gives_real_element(cx: &Check<'_>) -> Verdict {
    let element = cx.operand(0)?.element();
    result_element(cx, 0, element.as_complex().unwrap_or(element))
}

pub(super) fn keeps_bounds(cx: &Check<'_>) -> Verdict {
    match cx.operand(0)?.encoding() {
        // Without bounds, the ops' traits have checked the shapes.
        None if cx.op.result_types().all(|ty| ty.encoding().is_none()) => Ok(()),
        _ => cx.shape_rule(rules::same_shape),
    }
}

fn bitcast(cx: &Check<'_>) -> Verdict {
    let (from, to) = (cx.operand(0)?.element(), cx.result(0)?.element());
    ensure!(
        cx,
        from.as_complex().is_some() == to.as_complex().is_some(),
        Code::TypeMismatch,
        "the bits of `{from}` cannot be read as `{to}`: both must be complex, or neither"
    );
    let (a, b) = stored_width(from).zip(stored_width(to)).or_unchecked()?;
    ensure!(
        cx,
        a.is_multiple_of(b) || b.is_multiple_of(a),
        Code::TypeMismatch,
        "neither of `{from}` and `{to}` is a whole number of the other"
    );
    Ok(())
}

fn constant(cx: &Check<'_>) -> Verdict {
    let (value, result) =
        (cx.attr("value").and_then(Attr::value_type).or_unchecked()?, cx.result(0)?);
    // Quantized values are written as they are stored.
    let is_stored = Uniform::of(result).is_some_and(|quantized| {
        let signless = quantized.storage.width().map(Type::int);
        [Some(quantized.storage), signless].contains(&Some(value.element()))
            && value.shape() == result.shape()
    });
    ensure!(
        cx,
        value.may_equal(result) || is_stored,
        Code::TypeMismatch,
        "the value is `{value}`, but the result is `{result}`"
    );
    Ok(())
}

fn result_accuracy(cx: &Check<'_>) -> Verdict {
    let accuracy = cx.op.attr("result_accuracy").or_unchecked()?;
    let number = |name| {
        let value = accuracy.param(name)?;
        value.as_float().or(value.as_int().map(|ulps| ulps as f64))
    };
    let tolerances = ["atol", "rtol", "ulps"].map(|name| number(name).unwrap_or_default());
    let mode = accuracy.param("mode").and_then(Attr::as_case).or_unchecked()?;
    let at = cx.at_attr("result_accuracy");
    ensure!(cx at at, !tolerances.iter().any(|&it| it < 0.0), Code::InvalidAttribute,
        "a tolerance cannot be negative");
    ensure!(cx at at, tolerances == [0.0; 3] || mode == "TOLERANCE", Code::InvalidAttribute,
        "only the mode `TOLERANCE` takes a tolerance");
    Ok(())
}

fn stochastic_convert(cx: &Check<'_>) -> Verdict {
    let (value, random) = (cx.operand(0)?.element(), cx.operand(1)?.element());
    ensure!(cx at cx.at_operand(1), random.is_unsigned() && random.width() == value.width(), Code::OperandType,
        "the random bits must be unsigned and as wide as `{value}`, but are `{random}`");
    Ok(())
}

/// Unlike other arithmetic, it may mix per-tensor and per-axis quantization.
fn add(cx: &Check<'_>) -> Verdict {
    let types = [cx.operand(0)?, cx.operand(1)?, cx.result(0)?];
    let [Some(lhs), Some(rhs), Some(result)] = types.map(Uniform::of) else {
        return same_types(cx);
    };
    ensure!(
        cx,
        [&lhs, &rhs, &result].map(|it| (it.storage, it.expressed)).iter().all_equal(),
        Code::TypeMismatch,
        "the operands and the result must have one storage type and one expressed type"
    );
    let axes = [lhs.axis, rhs.axis];
    let agree = axes.contains(&result.axis)
        && axes.iter().all(|&axis| axis.is_none() || axis == result.axis);
    ensure!(
        cx,
        agree,
        Code::TypeMismatch,
        "the result must be quantized along an axis exactly if an operand is, and along the same"
    );
    Ok(())
}

/// HLO does not broadcast, so `rule` is only asked for the elements.
fn arithmetic(cx: &mut Context<'_>, rule: Rule) -> Outcome {
    rules::same_shape(cx)?;
    cx.fact(0).values().or(cx.fact(1).values()).known()?;
    rule(cx)
}

fn integers(cx: &mut Context<'_>, apply: fn(i64, i64) -> Option<i64>) -> Outcome {
    symbolic(cx, |lhs, rhs| values::on_static(lhs, rhs, apply))
}

fn symbolic(cx: &mut Context<'_>, apply: impl Fn(Dim, Dim) -> Dim) -> Outcome {
    rules::same_shape(cx)?;
    values::combine(cx, apply)
}

/// The quotient of a size that the program names, where it is whole.
fn named_quotient(lhs: Dim, rhs: Dim) -> Option<Dim> {
    lhs.checked_div(rhs).filter(|_| lhs.is_named())
}

/// As in XLA, an integer divided by zero has every bit set, and leaves all of itself.
fn divide(call: &Call<'_>, function: Binary) -> Result<Tensor> {
    let [lhs, rhs] = call.first()?;
    if !rhs.element().is_integer() {
        return lhs.binary(function, &rhs);
    }
    let is_zero = rhs.compare(Comparison::Equal, &rhs.scalar(0.0)?)?;
    let result = lhs.binary(function, &is_zero.select(&rhs.scalar(1.0)?, &rhs)?)?;
    let instead = if function == Binary::Rem {
        lhs
    } else {
        Tensor::from_ints(lhs.element(), &[], vec![-1])?
    };
    is_zero.select(&instead, &result)
}

fn unary(cx: &mut Context<'_>, apply: fn(i64) -> Option<i64>) -> Outcome {
    rules::same_shape(cx)?;
    let fact = cx.fact(0);
    let values = fact.values().known()?.iter().map(|value| value.size().and_then(apply).into());
    cx.set_values(0, values.collect())
}

fn infer_compare(cx: &mut Context<'_>) -> Outcome {
    rules::same_shape(cx)?;
    let holds: fn(&i64, &i64) -> bool = match cx.attr_str("comparison_direction")? {
        "EQ" => i64::eq,
        "NE" => i64::ne,
        "GE" => i64::ge,
        "GT" => i64::gt,
        "LE" => i64::le,
        _ => i64::lt,
    };
    let is_unsigned = cx.attr_str("compare_type") == Ok("UNSIGNED");
    let compare = |a: i64, b: i64| (!is_unsigned || a.min(b) >= 0).then(|| holds(&a, &b).into());
    values::combine(cx, |lhs, rhs| values::on_static(lhs, rhs, compare))
}

fn select(cx: &mut Context<'_>) -> Outcome {
    let shape = rules::common_shape(&cx.shapes(1..3))?;
    cx.set(0, unless_scalar(&shape, &cx.shape(0))?)?;
    cx.fact(1).values().or(cx.fact(2).values()).known()?;
    let choices = cx.values(1)?.into_iter().zip(cx.values(2)?);
    let pick = |((on_true, on_false), pred): ((Dim, Dim), Dim)| match pred.size() {
        Some(0) => on_false,
        Some(_) => on_true,
        None => on_true.join(on_false),
    };
    cx.set_values(0, choices.zip(cx.values(0)?.into_iter().cycle()).map(pick).collect())
}

fn clamp(cx: &mut Context<'_>) -> Outcome {
    let shape = unless_scalar(&cx.shape(1), &cx.shape(0))?;
    cx.set(0, unless_scalar(&shape, &cx.shape(2))?)?;
    let limits = cx.ints(0)?.into_iter().cycle().zip(cx.ints(2)?.into_iter().cycle());
    let clamp = |(value, (min, max)): (i64, (i64, i64))| Dim::new(value.max(min).min(max));
    cx.set_values(0, cx.ints(1)?.into_iter().zip(limits).map(clamp).collect())
}

/// `shape`, which `other` has too unless it is a scalar.
fn unless_scalar(shape: &Shape, other: &Shape) -> tensor::Result<Shape> {
    let what = "the shapes of the operands that are not scalars";
    if other.rank() == Some(0) { Ok(shape.clone()) } else { shape.meet(other, what) }
}

fn run_compare(call: &Call<'_>) -> Result<Tensor> {
    let comparison = Comparison::from_letters(call.text("comparison_direction"));
    let comparison = comparison.ok_or_else(|| call.unsupported("comparison_direction"))?;
    let [lhs, rhs] = call.first()?;
    match call.text("compare_type") {
        "TOTALORDER" => lhs.total_order()?.compare(comparison, &rhs.total_order()?),
        _ => lhs.compare(comparison, &rhs),
    }
}
