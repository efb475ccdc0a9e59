//! The rules that stablehlo has and mhlo lacks.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, Type};
use mlir_analyzer_tensor::Shape;

use crate::Hooks;
use crate::hlo::verify::{
    all_elements, body_of, constant_shape, operand_element, precision_config, require_results,
    same_types,
};
use crate::hlo::{numbers, shapes};
use crate::quant::Uniform;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

/// The ops that can run asynchronously.
const ASYNCHRONOUS: [&str; 10] = [
    "all_gather",
    "all_reduce",
    "all_to_all",
    "collective_broadcast",
    "collective_permute",
    "collective_reduce",
    "reduce_scatter",
    "slice",
    "dynamic_slice",
    "dynamic_update_slice",
];

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("add", add);
    hooks.verify("dynamic_conv", precision_config);
    hooks.verify("convolution dynamic_conv", kernel_element);
    hooks.verify("dynamic_conv", dynamic_conv);
    hooks.verify("dynamic_iota", |cx| cx.shape_rule(shapes::iota));
    hooks.verify("dynamic_iota", |cx| constant_shape(cx, 0));
    hooks.verify("batch_norm_inference batch_norm_training batch_norm_grad", all_elements);
    hooks.verify("async_start", async_start);
    hooks.verify("async_done", |cx| require_results(cx, &held_types(cx.operand(0)?)?));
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

/// Upstream looks at the window only where the padding is a constant, and never at the result.
fn dynamic_conv(cx: &Check<'_>) -> Verdict {
    cx.shape_rule(|cx| {
        let convolution = numbers::windowless_convolution(cx.op())?;
        convolution.apply(&cx.shape(0), &cx.shape(1))?;
        let table = Shape::new(&[convolution.windows.len() as i64, 2]);
        Ok(cx.shape(2).meet(&table, "the actual and expected shapes of the padding").map(drop)?)
    })?;
    cx.constant_ints(2).or_unchecked()?;
    cx.shape_rule(|cx| {
        Ok(numbers::convolution(cx.op())?.apply(&cx.shape(0), &cx.shape(1)).map(drop)?)
    })
}

/// Floats of 8 bits may be mixed, and a quantized kernel has its own rules.
fn kernel_element(cx: &Check<'_>) -> Verdict {
    let (input, kernel) = (cx.operand(0)?, cx.operand(1)?);
    let is_small = |ty: Type| ty.element().as_float().is_some_and(|kind| kind.width() == 8);
    let is_exempt = Uniform::of(kernel).is_some() || is_small(input) && is_small(kernel);
    if is_exempt { Ok(()) } else { operand_element(cx, 1, input) }
}

fn held_types(future: Type) -> Verdict<Vec<Type>> {
    let types = future.as_dialect().and_then(|it| it.param("types")?.as_array()).or_unchecked()?;
    Ok(types.iter().filter_map(Attr::as_type).collect())
}

fn async_start(cx: &Check<'_>) -> Verdict {
    let (arguments, results) = body_of(cx, 0)?;
    cx.operands_match(0, cx.op.operand_ids().len(), &arguments, "the region")?;
    let future = cx.result(0)?;
    ensure!(
        cx,
        held_types(future)? == results,
        Code::TypeMismatch,
        "the region gives ({}), which `{future}` does not hold",
        results.iter().format(", ")
    );
    let block = cx.op.entry(0).filter(|&block| cx.sees_all_of(block)).or_unchecked()?;
    let is_allowed = block.ops().collect_tuple().is_some_and(|(started, _)| {
        started.name().dialect() == "stablehlo" && ASYNCHRONOUS.contains(&started.name().mnemonic())
    });
    ensure!(
        cx,
        is_allowed,
        Code::InvalidRegion,
        "the region must hold just one collective or slicing op, and a return"
    );
    Ok(())
}
