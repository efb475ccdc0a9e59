//! Reshapes, broadcasts and other ops that rearrange a whole tensor.

use mlir_analyzer_interpreter::{Call, Result, Runs, Tensor, size, sizes};
use mlir_analyzer_ir::Code;
use mlir_analyzer_semantics::shape::fact::MAX_VALUES;
use mlir_analyzer_semantics::shape::{Context, Fact, Flow, Known, Outcome, rules, values};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict, by_rule};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, distinct_axes, require, wrap_axis};

use super::products::lists_are_flat;
use super::quantized::{verify_broadcast, verify_reshape, verify_transpose};
use super::types::{all_elements, result_element};
use crate::names::hlo::*;
use crate::names::{mhlo, stablehlo};

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BROADCAST]).verify(by_rule).shape(infer_broadcast).kernel(|call| {
        call.tensor(0)?
            .broadcast_to(&[sizes(&call.ints_attr("broadcast_sizes")?)?, call.shape(0)?].concat())
    });
    rows.row(&[BROADCAST_IN_DIM])
        .verify(verify_broadcast)
        .verify(all_elements)
        .verify(at_most_one_bounded_size)
        .verify(by_rule)
        .shape(broadcast_in_dim)
        .kernel(|call| {
            call.tensor(0)?
                .broadcast_in_dim(&call.result_shape()?, &call.ints_attr("broadcast_dimensions")?)
        });
    rows.row(&[CONCATENATE])
        .verify(by_rule)
        .shape(concatenate)
        .kernel(|call| Tensor::concat(&call.tensors(..)?, call.int_attr("dimension")?));
    rows.row(&[DYNAMIC_BROADCAST_IN_DIM])
        .verify(verify_broadcast)
        .verify(|cx| result_element(cx, 0, cx.operand(0)?))
        .verify(|cx| cx.shape_rule(broadcast_in_dim))
        .verify(|cx| constant_shape(cx, 1))
        .verify(|cx| cx.constant_ints(1).or_unchecked().and_then(|_| by_rule_with_constants(cx)))
        .verify(expansion_hints)
        .shape(dynamic_broadcast_in_dim)
        .kernel(dynamic_broadcast);
    rows.row(&[DYNAMIC_IOTA]).shape(dynamic_iota).kernel(|call| {
        Tensor::iota(&call.sizes(0)?, call.int_attr("iota_dimension")?)?.convert(call.element()?)
    });
    rows.row(&[DYNAMIC_RESHAPE])
        .verify(verify_reshape)
        .verify(|cx| result_element(cx, 0, cx.operand(0)?))
        .verify(|cx| constant_shape(cx, 1))
        .verify(verify_dynamic_reshape)
        .shape(infer_dynamic_reshape)
        .kernel(|call| call.tensor(0)?.reshape(&call.sizes(1)?));
    rows.row(&[GET_DIMENSION_SIZE])
        .verify(by_rule)
        .shape(get_dimension_size)
        .kernel(|call| Tensor::from_size(dimension_size(call)?));
    rows.row(&[IOTA]).verify(by_rule).shape(iota).kernel(|call| {
        Tensor::iota(&call.result_shape()?, call.int_attr("iota_dimension")?)?
            .convert(call.element()?)
    });
    rows.row(&[MINIMUM_BROADCAST_SHAPES])
        .verify(|cx| {
            let count = cx.op.operand_ids().len();
            ensure!(
                cx,
                count >= 2 && count == cx.op.result_ids().len(),
                Code::Arity,
                "the op takes two or more shapes, and gives as many"
            );
            Ok(())
        })
        .shape(rules::ranked::<1>);
    rows.row(&[RESHAPE])
        .verify(verify_reshape)
        .verify(all_elements)
        .verify(at_most_one_bounded_size)
        .verify(static_reshape)
        .shape(infer_reshape)
        .kernel(|call| call.tensor(0)?.reshape(&call.result_shape()?));
    rows.row(&[REVERSE])
        .verify(by_rule)
        .shape(reverse)
        .kernel(|call| call.tensor(0)?.reverse(&call.ints_attr("dimensions")?));
    rows.row(&[SET_DIMENSION_SIZE])
        .verify(|cx| result_element(cx, 0, cx.operand(0)?))
        .verify(by_rule_with_constants)
        .shape(set_dimension_size)
        .kernel(|call| {
            call.tensor(0)?.narrow(call.size_attr("dimension")?, 0, size(call.int(1)?)?)
        });
    rows.row(&[TRANSPOSE])
        .verify(verify_transpose)
        .verify(all_elements)
        .verify(by_rule)
        .shape(infer_transpose)
        .kernel(|call| call.tensor(0)?.transpose(&sizes(&call.ints_attr("permutation")?)?));
    rows.row(&[mhlo::BROADCAST, mhlo::REVERSE, mhlo::TRANSPOSE]).verify(lists_are_flat);
    rows.row(&[stablehlo::DYNAMIC_IOTA])
        .verify(|cx| cx.shape_rule(iota))
        .verify(|cx| constant_shape(cx, 0));
}

struct Constants<'c, 'a>(&'c Check<'a>);

impl Flow for Constants<'_, '_> {
    fn fact(&self, value: mlir_analyzer_ir::Value<'_>) -> Fact {
        let constant = self.0.constant(self.0.op.body().value(value.id()));
        constant
            .map_or(Fact::of(value.ty()), |constant| Fact::constant(constant).as_type(value.ty()))
    }
}

/// For the ops whose constant operands upstream looks at too.
pub(crate) fn by_rule_with_constants(cx: &Check<'_>) -> Verdict {
    cx.shapes(Context::run(cx.own_shape_rule()?, cx.op, Some(cx.def), &mut Constants(cx))).map(drop)
}

/// The op has no operand that could say what a dynamic size is.
fn at_most_one_bounded_size(cx: &Check<'_>) -> Verdict {
    let result = cx.result(0)?;
    if result.static_shape().is_some() {
        return Ok(());
    }
    let shape = Shape::of(result);
    let dynamic: Vec<_> =
        shape.dims().or_unchecked()?.iter().filter(|dim| !dim.is_static()).collect();
    ensure!(
        cx,
        matches!(dynamic[..], [dim] if dim.bound().is_some()),
        Code::ResultType,
        "the result's sizes must be static, but for at most one with a bound; it is `{result}`"
    );
    Ok(())
}

/// Where a size is dynamic, upstream does not count the elements.
fn static_reshape(cx: &Check<'_>) -> Verdict {
    let counts = cx.operand(0)?.element_count().zip(cx.result(0)?.element_count());
    if counts.is_some_and(|(from, to)| from != to) { by_rule(cx) } else { Ok(()) }
}

fn verify_dynamic_reshape(cx: &Check<'_>) -> Verdict {
    cx.shape_rule(rules::shaped_by::<1>)?;
    static_reshape(cx)?;
    cx.operand(0)?.static_shape().and(cx.constant_ints(1)).or_unchecked()?;
    by_rule_with_constants(cx)
}

/// If the operand is a constant, it spells the result's shape.
pub(crate) fn constant_shape(cx: &Check<'_>, operand: usize) -> Verdict {
    let sizes = cx.constant_ints(operand).or_unchecked()?;
    ensure!(cx at cx.at_operand(operand), sizes.iter().all(|&size| size >= 0), Code::ShapeMismatch,
        "the shape {sizes:?} has a negative size");
    let what = "the result's written and computed shapes";
    cx.shapes(Shape::of(cx.result(0)?).meet(&Shape::new(&sizes), what)).map(drop)
}

fn expansion_hints(cx: &Check<'_>) -> Verdict {
    let hints = ["known_expanding_dimensions", "known_nonexpanding_dimensions"];
    let axes = hints.map(|name| cx.ints(name).unwrap_or_default()).concat();
    cx.shapes(distinct_axes(&axes, cx.operand(0)?.rank(), "the expansion hints")).map(drop)
}

/// The axis of `shape` that an attribute names.
pub(crate) fn axis_of(cx: &Context<'_>, name: &str, shape: &Shape) -> Outcome<usize> {
    let axis = cx.attr_int(name)?;
    require!(
        axis >= 0 && shape.rank().is_none_or(|rank| axis < rank as i64),
        "`{name}` is {axis}, but the shape {shape} has no such axis"
    );
    Ok(axis as usize)
}

/// A list of sizes in an attribute.
pub(crate) fn inferred_sizes(cx: &Context<'_>, name: &str) -> Outcome<Vec<Dim>> {
    let sizes = cx.attr_ints(name)?;
    require!(sizes.iter().all(|&size| size >= 0), "`{name}` has a negative size: {sizes:?}");
    Ok(sizes.into_iter().map(Dim::new).collect())
}

/// The shape that an operand spells, with what the result's type adds.
fn target(cx: &Context<'_>, operand: usize) -> Outcome<Shape> {
    let what = "the result's written and computed shapes";
    Ok(cx.result(0).shape().meet(&cx.shape_from(operand), what)?)
}

fn iota(cx: &mut Context<'_>) -> Outcome {
    let shape = cx.result(0).shape();
    axis_of(cx, "iota_dimension", &shape)?;
    let count = shape.dim(0).size().filter(|&count| count <= MAX_VALUES as i64);
    cx.set_values(
        0,
        (0..count.filter(|_| shape.rank() == Some(1)).known()?).map(Dim::new).collect(),
    )
}

fn dynamic_iota(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape_from(0))?;
    iota(cx)
}

fn infer_reshape(cx: &mut Context<'_>) -> Outcome {
    reshape_to(cx, &cx.result(0).shape())
}

fn infer_dynamic_reshape(cx: &mut Context<'_>) -> Outcome {
    reshape_to(cx, &target(cx, 1)?)
}

fn reshape_to(cx: &mut Context<'_>, target: &Shape) -> Outcome {
    rules::set_reshaped(cx, tensor::reshape(&cx.shape(0), target.dims().known()?)?)
}

fn infer_broadcast(cx: &mut Context<'_>) -> Outcome {
    repeat(cx, Shape::from(inferred_sizes(cx, "broadcast_sizes")?).then(&cx.shape(0)))
}

fn broadcast_in_dim(cx: &mut Context<'_>) -> Outcome {
    let (input, axes) = (cx.shape(0), cx.attr_ints("broadcast_dimensions")?);
    let mut shape = tensor::broadcast_in_dim(&input, &cx.result(0).shape(), &axes)?;
    // Nothing says how far to stretch along a dynamic axis, so that is the operand's own.
    for (from, &axis) in axes.iter().enumerate() {
        if !shape.dim(axis as usize).is_static() && !input.dim(from).is_static() {
            shape = shape.with_dim(axis as usize, input.dim(from));
        }
    }
    repeat(cx, shape)
}

fn dynamic_broadcast_in_dim(cx: &mut Context<'_>) -> Outcome {
    let axes = cx.attr_ints("broadcast_dimensions")?;
    repeat(cx, tensor::broadcast_in_dim(&cx.shape(0), &target(cx, 1)?, &axes)?)
}

/// Says that the result is the first operand, broadcast to `shape`.
fn repeat(cx: &mut Context<'_>, shape: Shape) -> Outcome {
    match cx.fact(0).values() {
        Some(&[value]) => values::fill(cx, shape, value),
        Some(_) if cx.shape(0).rank() == Some(1) && shape.is_static() => {
            rules::set_reshaped(cx, shape)
        }
        _ => cx.set(0, shape),
    }
}

fn infer_transpose(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::transpose(&cx.shape(0), &cx.attr_ints("permutation")?)?)
}

fn reverse(cx: &mut Context<'_>) -> Outcome {
    distinct_axes(&cx.attr_ints("dimensions")?, cx.shape(0).rank(), "the reversed axes")?;
    cx.set(0, cx.shape(0))
}

fn concatenate(cx: &mut Context<'_>) -> Outcome {
    require!(cx.operand_count() > 0, "there is nothing to concatenate");
    values::concat(cx, 0..cx.operand_count(), cx.attr_int("dimension")?)
}

fn get_dimension_size(cx: &mut Context<'_>) -> Outcome {
    let shape = cx.shape(0);
    rules::set_scalar(cx, shape.dim(axis_of(cx, "dimension", &shape)?))
}

fn set_dimension_size(cx: &mut Context<'_>) -> Outcome {
    let shape = cx.shape(0);
    let axis = axis_of(cx, "dimension", &shape)?;
    cx.shape(1).with_rank(0, "the size")?;
    // Below its bound a size stays dynamic, since the storage keeps the bound's size.
    let (size, bound) = (cx.value(1), shape.dim(axis).upper());
    let is_full = size.is_static() && size.size() == bound;
    cx.set(0, shape.with_dim(axis, if is_full { size } else { Dim::UNKNOWN.with_bound(bound) }))
}

/// Rewrites rely on what the op claims to know about its axes, so a false claim traps.
fn dynamic_broadcast(call: &Call<'_>) -> Result<Tensor> {
    let (x, axes) = (call.tensor(0)?, call.ints_attr("broadcast_dimensions")?);
    let result = x.broadcast_in_dim(&call.sizes(1)?, &axes)?;
    let known = |name| call.ints_attr(name).unwrap_or_default().into_iter().map(|it| x.axis(it));
    for axis in known("known_nonexpanding_dimensions") {
        let axis = axis?;
        let is_kept = x.shape()[axis] == result.shape()[axes[axis] as usize];
        require!(is_kept, "axis {axis} expands, but is stated not to");
    }
    for axis in known("known_expanding_dimensions") {
        let axis = axis?;
        require!(x.shape()[axis] == 1, "axis {axis} is stated to expand, but its size is not 1");
    }
    Ok(result)
}

fn dimension_size(call: &Call<'_>) -> Result<usize> {
    let axis = wrap_axis(call.int_attr("dimension")?, call.rank(0)?)?;
    match call.op.operand(0).and_then(|operand| operand.ty().dim(axis)) {
        Some(written) => size(written),
        None => Ok(call.shape(0)?[axis]),
    }
}
