//! Shardy, the dialect in which JAX says how values are spread over devices.

mod devices;
mod exchanges;
mod placement;
mod sharding;
mod syntax;
mod verify;

use mlir_analyzer_interpreter::flow::{pass_through, run_inline};
use mlir_analyzer_interpreter::{Runs, many};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::Type;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::Context;
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_semantics::shape::Known;
use mlir_analyzer_semantics::shape::Outcome;
use mlir_analyzer_semantics::shape::rules;
use mlir_analyzer_tensor::Dim;

pub use self::sharding::{Axis, Mesh, Sharding};
use crate::names::sdy::*;

pub(crate) fn register(hooks: &mut Hooks) {
    syntax::register(hooks);
    verify::register(hooks);
    hooks.extend(mlir_analyzer_analysis::placement::Placement(placement::shard));
    hooks.extend(mlir_analyzer_rewrite::Conventions {
        constant: |_, _| CONSTANT,
        folded_bytes: |_| None,
        ..mlir_analyzer_rewrite::Conventions::DEFAULT
    });
    hooks.row(&[CONSTANT]).shape(rules::constant).kernel(|call| call.tensor_attr("value"));
    // Outside a manual computation a value is whole, however it is spread.
    hooks
        .row(&[
            ALL_GATHER, ALL_REDUCE, ALL_SLICE, ALL_TO_ALL, COLLECTIVE_PERMUTE, DATA_FLOW_EDGE,
            FUNC_DATA_FLOW_EDGE, PROPAGATION_BARRIER, REDUCE_SCATTER, REPLICATED_TO_UNREDUCED,
            RESHARD, SHARDED_TO_UNREDUCED, SHARDING_CONSTRAINT,
        ])
        .shape(rules::identity)
        .kernel_values(pass_through);
    hooks.row(&[MANUAL_COMPUTATION]).shape(manual_shapes).control(devices::run);
    hooks.row(&[NAMED_COMPUTATION]).shape(rules::inline_region).control(run_inline);
    hooks.row(&[SHARDING_GROUP]).kernel_values(|_| many([]));
}

/// A dimension that no manual axis cuts has one size inside the region and outside.
fn manual_shapes(cx: &mut Context<'_>) -> Outcome {
    let manual = sharding::manual_axes(cx.op());
    let across = |facts: Vec<Fact>, shardings: &Attr| -> Outcome<Vec<Fact>> {
        let kept = |(fact, sharding): (Fact, Sharding)| {
            let is_cut = |axis| {
                sharding
                    .dims
                    .get(axis)
                    .is_none_or(|it: &Vec<Axis>| it.iter().any(|it| it.is_among(&manual)))
            };
            if !(0..sharding.dims.len()).any(is_cut) && sharding.unreduced.is_empty() {
                return fact;
            }
            let shape = fact.shape().map(|axis, dim| if is_cut(axis) { Dim::UNKNOWN } else { dim });
            Fact::of(Type::unranked_tensor(fact.base_type().element())).with_shape(shape)
        };
        Ok(facts.into_iter().zip(Sharding::each(shardings).known()?).map(kept).collect())
    };
    let arguments = across(cx.facts_from(0), cx.attr("in_shardings")?)?;
    let results = cx.region(0, &arguments)?;
    cx.set_facts(&across(results, cx.attr("out_shardings")?)?)
}
