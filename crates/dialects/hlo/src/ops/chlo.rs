//! The `chlo` dialect: what clients write before it is decomposed into `stablehlo`.

use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::special;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Result, Runs, many};
use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::{Context, Known, Outcome};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict, by_rule};
use mlir_analyzer_tensor::{self as tensor, Shape, distinct_axes, require};

use super::products::{precision_config, ragged_dot};
use super::reductions::{Body, infer_scan, infer_top_k, verify_scan, verify_top_k};
use super::types::{all_elements, operand_element, result_element, same_types};
use crate::names::chlo::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.verify_trait(Trait::CompatibleOperandsAndResultType, same_types);
    rows.row(&[ACOS]).unary(Unary::Acos);
    rows.row(&[ACOSH]).unary(Unary::Acosh);
    rows.row(&[ASIN]).unary(Unary::Asin);
    rows.row(&[ASINH]).unary(Unary::Asinh);
    rows.row(&[ATAN]).unary(Unary::Atan);
    rows.row(&[ATANH]).unary(Unary::Atanh);
    rows.row(&[BESSEL_I1E]).unary(Unary::BesselI1e);
    rows.row(&[
        BROADCAST_ADD, BROADCAST_AND, BROADCAST_MAXIMUM, BROADCAST_MINIMUM, BROADCAST_OR,
        BROADCAST_XOR,
    ])
    .verify(broadcast_result)
    .verify(all_elements)
    .shape(|cx| cx.set(0, broadcast_operands(cx)?))
    .kernel_values(|call| {
        aligned(call.renamed(&call.name.replace("chlo.broadcast_", "stablehlo.")))?.run()
    });
    rows.row(&[
        BROADCAST_ATAN2, BROADCAST_DIVIDE, BROADCAST_MULTIPLY, BROADCAST_POWER,
        BROADCAST_REMAINDER, BROADCAST_SHIFT_LEFT, BROADCAST_SHIFT_RIGHT_ARITHMETIC,
        BROADCAST_SHIFT_RIGHT_LOGICAL, BROADCAST_SUBTRACT,
    ])
    .verify(broadcast_result)
    .shape(|cx| cx.set(0, broadcast_operands(cx)?))
    .kernel_values(|call| {
        aligned(call.renamed(&call.name.replace("chlo.broadcast_", "stablehlo.")))?.run()
    });
    rows.row(&[BROADCAST_COMPARE])
        .verify(broadcast_result)
        .verify(|cx| operand_element(cx, 1, cx.operand(0)?))
        .shape(|cx| cx.set(0, broadcast_operands(cx)?))
        .kernel_values(|call| {
            aligned(call.renamed(&call.name.replace("chlo.broadcast_", "stablehlo.")))?.run()
        });
    rows.row(&[BROADCAST_COMPLEX])
        .verify(broadcast_result)
        .verify(|cx| operand_element(cx, 1, cx.operand(0)?))
        .verify(|cx| result_element(cx, 0, Type::complex(cx.operand(0)?.element())))
        .shape(|cx| cx.set(0, broadcast_operands(cx)?))
        .kernel_values(|call| {
            aligned(call.renamed(&call.name.replace("chlo.broadcast_", "stablehlo.")))?.run()
        });
    rows.row(&[BROADCAST_NEXT_AFTER, BROADCAST_POLYGAMMA, BROADCAST_ZETA])
        .verify(broadcast_result)
        .shape(|cx| cx.set(0, broadcast_operands(cx)?))
        .kernel_values(|call| aligned(call.renamed(&call.name.replace("broadcast_", "")))?.run());
    rows.row(&[BROADCAST_SELECT])
        .verify(broadcast_result)
        .verify(|cx| (1..3).try_for_each(|choice| result_element(cx, 0, cx.operand(choice)?)))
        .shape(|cx| cx.set(0, broadcast_operands(cx)?))
        .kernel_values(|call| {
            aligned(call.renamed(&call.name.replace("chlo.broadcast_", "stablehlo.")))?.run()
        });
    rows.row(&[CONJ]).unary(Unary::Conj);
    rows.row(&[CONSTANT]).kernel(|call| call.tensor_attr("value"));
    rows.row(&[CONSTANT_LIKE])
        .verify(|cx| {
            result_element(cx, 0, cx.attr("value").and_then(Attr::value_type).or_unchecked()?)
        })
        .kernel(|call| call.tensor_attr("value")?.broadcast_to(&call.shape(0)?));
    rows.row(&[COSH]).kernel(|call| match call.tensor(0)? {
        x if x.element() == Type::f32() => x.map_floats(&|x| special::expanded_cosh(x as f32)),
        x => x.unary(Unary::Cosh),
    });
    rows.row(&[DIGAMMA]).unary(Unary::Digamma);
    rows.row(&[ERF]).unary(Unary::Erf);
    rows.row(&[ERF_INV]).unary(Unary::ErfInv);
    rows.row(&[ERFC]).unary(Unary::Erfc);
    rows.row(&[IS_INF]).kernel(|call| call.tensor(0)?.test_floats(f64::is_infinite));
    rows.row(&[IS_NEG_INF])
        .kernel(|call| call.tensor(0)?.test_floats(|it| it == f64::NEG_INFINITY));
    rows.row(&[IS_POS_INF]).kernel(|call| call.tensor(0)?.test_floats(|it| it == f64::INFINITY));
    rows.row(&[LGAMMA]).unary(Unary::Lgamma);
    rows.row(&[MULHI]).binary(Binary::MulHigh);
    rows.row(&[NEXT_AFTER]).kernel(|call| call.tensor(0)?.next_after(&call.tensor(1)?));
    rows.row(&[POLYGAMMA]).binary(Binary::Polygamma);
    rows.row(&[RAGGED_DOT]).verify(by_rule).verify(precision_config).shape(ragged_dot);
    rows.row(&[SCAN])
        .verify(verify_scan)
        .shape(infer_scan)
        .control(|machine, call| many(Body { machine, call }.scan()?));
    rows.row(&[SINH]).unary(Unary::Sinh);
    rows.row(&[SQUARE]).unary(Unary::Square);
    rows.row(&[TAN]).unary(Unary::Tan);
    rows.row(&[TOP_K])
        .verify(by_rule)
        .verify(verify_top_k)
        .shape(infer_top_k)
        .kernel_values(|call| many(call.tensor(0)?.top_k(call.size_attr("k")?, true)?));
    rows.row(&[ZETA]).binary(Binary::Zeta);
}

/// Upstream loads operands and dimensions that do not broadcast, so those are left to inference.
fn broadcast_result(cx: &Check<'_>) -> Verdict {
    if let Ok(axes) = cx.ints("broadcast_dimensions") {
        let (lhs, rhs) = (cx.operand(0)?.rank(), cx.operand(1)?.rank());
        if Some(axes.len()) != lhs.min(rhs) || distinct_axes(&axes, lhs.max(rhs), "").is_err() {
            return Ok(());
        }
    }
    cx.shape_rule(|cx| broadcast_operands(cx).map_or(Ok(()), |shape| cx.set(0, shape)))
}

/// The shape that the operands of a `chlo.broadcast_*` op stretch to.
fn broadcast_operands(cx: &Context<'_>) -> Outcome<Shape> {
    let mut shapes = cx.shapes(0..cx.operand_count());
    if let (Ok(axes), [lhs, rhs]) = (cx.attr_ints("broadcast_dimensions"), &mut shapes[..])
        && lhs.rank().known()? != rhs.rank().known()?
    {
        let (low, high) = if lhs.rank() < rhs.rank() { (lhs, rhs) } else { (rhs, lhs) };
        let count = axes.len();
        require!(low.rank() == Some(count), "{count} broadcast dimensions do not fit {low}");
        *low = tensor::raise_rank(low, &axes, high.rank().known()?)?;
    }
    Ok(shapes.iter().try_fold(Shape::SCALAR, |all, shape| tensor::broadcast(&all, shape))?)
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
