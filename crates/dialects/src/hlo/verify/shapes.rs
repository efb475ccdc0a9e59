//! The written shapes, held against the ops' shape rules.

use mlir_analyzer_ir::{Code, Value};
use mlir_analyzer_tensor::{Shape, distinct_axes};

use crate::Hooks;
use crate::hlo::shapes::{self, unless_scalar};
use crate::shape::{self, Context, Fact, Flow};
use crate::verify::{Check, OrUnchecked, Verdict, by_rule, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("reshape broadcast_in_dim", at_most_one_bounded_size);
    hooks.verify(
        "bitcast_convert iota broadcast broadcast_in_dim transpose reverse \
         concatenate slice dynamic_slice dynamic_update_slice pad gather get_dimension_size dot \
         dot_general convolution cholesky triangular_solve fft batch_norm_inference \
         batch_norm_training batch_norm_grad reduce reduce_window select_and_scatter scatter \
         get_tuple_element rng_bit_generator partition_id replica_id all_gather reduce_scatter \
         all_to_all all_reduce collective_reduce collective_broadcast collective_permute",
        by_rule,
    );
    hooks.verify("dynamic_pad dynamic_gather rng set_dimension_size", by_rule_with_constants);
    // Upstream checks these less than their rules do; inference warns of the rest.
    hooks.verify("select", |cx| {
        cx.shape_rule(|cx| {
            unless_scalar(&cx.shape(1), &cx.shape(0))?;
            cx.set(0, shape::rules::common_shape(&cx.shapes(1..3))?)
        })
    });
    hooks.verify("clamp", |cx| {
        cx.shape_rule(|cx| {
            unless_scalar(&cx.shape(1), &cx.shape(0))?;
            unless_scalar(&cx.shape(1), &cx.shape(2))?;
            cx.set(0, cx.shape(1))
        })
    });
    hooks.verify("real_dynamic_slice", |cx| {
        cx.shape_rule(|cx| {
            Ok(cx.shape(0).with_rank(cx.values(1)?.len(), "the operand").map(drop)?)
        })
    });
    hooks.verify("dynamic_broadcast_in_dim", |cx| cx.shape_rule(shapes::broadcast_in_dim));
    hooks.verify("dynamic_reshape dynamic_broadcast_in_dim", |cx| constant_shape(cx, 1));
    hooks.verify("dynamic_broadcast_in_dim", |cx| {
        cx.constant_ints(1).or_unchecked().and_then(|_| by_rule_with_constants(cx))
    });
    hooks.verify("rng", |cx| constant_shape(cx, 2));
    hooks.verify("abs real imag complex compare map sort", |cx| match cx.operand(0)?.encoding() {
        // Without bounds, the ops' traits have checked the shapes.
        None if cx.op.result_types().all(|ty| ty.encoding().is_none()) => Ok(()),
        _ => cx.shape_rule(shape::rules::same_shape),
    });
    hooks.verify("reshape", static_reshape);
    hooks.verify("dynamic_reshape", dynamic_reshape);
    hooks.verify("dynamic_broadcast_in_dim", expansion_hints);
}

/// For the ops whose constant operands upstream looks at too.
fn by_rule_with_constants(cx: &Check<'_>) -> Verdict {
    cx.shapes(Context::run(cx.own_shape_rule()?, cx.op, Some(cx.def), &mut Constants(cx))).map(drop)
}

struct Constants<'c, 'a>(&'c Check<'a>);

impl Flow for Constants<'_, '_> {
    fn fact(&self, value: Value<'_>) -> Fact {
        let constant = self.0.constant(self.0.op.body().value(value.id()));
        constant
            .map_or(Fact::of(value.ty()), |constant| Fact::constant(constant).as_type(value.ty()))
    }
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

fn dynamic_reshape(cx: &Check<'_>) -> Verdict {
    cx.shape_rule(shape::rules::shaped_by::<1>)?;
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
