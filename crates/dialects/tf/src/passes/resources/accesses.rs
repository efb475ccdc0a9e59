//! What each op reads and writes.

use itertools::Itertools;
use mlir_analyzer_analysis::wraps_results;
use mlir_analyzer_ir::{Attr, Block, Op, Region, with_stack};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::is_resource;

use super::calls::{Invocation, Manner, endings};
use super::{Resource, Resources};
use crate::names::{tf, tf_device};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub resource: Resource,
    pub writes: bool,
}

/// A function that names more resources is taken to write any, so that summaries stay small.
const MOST_NAMED: usize = 1 << 12;

/// Whether TensorFlow runs `op` even if nothing waits for it.
pub(crate) fn must_execute(op: Op<'_>) -> bool {
    let ("tf", name) = op.name().parts() else { return false };
    let moves_embeddings = ["Load", "Retrieve", "Send", "Recv", "XlaSend", "XlaRecv"]
        .iter()
        .any(|verb| name.strip_prefix(verb).is_some_and(|rest| rest.starts_with("TPUEmbedding")));
    moves_embeddings || only_checks(op)
}

/// These may stop a run, but touch no state.
fn only_checks(op: Op<'_>) -> bool {
    let checks = [
        tf::CHECK_NUMERICS,
        tf::TPU_COMPILATION_RESULT,
        tf::TPU_COMPILE_SUCCEEDED_ASSERT,
        tf::_TPU_COMPILE_MLIR,
        tf::_INTERNAL_TEST_MUST_EXECUTE_TRAIT_,
    ];
    checks.contains(&op.name().as_str())
}

fn draws_numbers(op: Op<'_>) -> bool {
    let ("tf", name) = op.name().parts() else { return false };
    name.starts_with("Random") || name.ends_with("TruncatedNormal") || name == "Multinomial"
}

impl Resources {
    /// What `op` may access, with the ops in it and the functions that it calls.
    pub(crate) fn accesses(&self, op: Op<'_>, registry: &Registry) -> Vec<Access> {
        if let Some(invocation) = self.callees.invocation(op) {
            return self.accesses_of_callees(op, &invocation);
        }
        let holders = [tf::WHILE_REGION, tf_device::REPLICATE, tf_device::PARALLEL_EXECUTE];
        if wraps_results(op, registry) || holders.contains(&op.name().as_str()) {
            return self.accesses_inside(op, registry);
        }
        let has = |wanted| registry.has_trait(op, wanted);
        let is_silent = has(Trait::Pure) || has(Trait::Terminator) || only_checks(op);
        if is_silent || op.name().dialect() == "tf_executor" {
            return Vec::new();
        }
        let handles = op.operands().filter(|operand| is_resource(operand.ty()));
        let targets = handles.flat_map(|handle| self.targets(handle.id())).cloned();
        let writes = !has(Trait::ReadOnly);
        let mut accesses: Vec<_> = targets.map(|resource| Access { resource, writes }).collect();
        let is_stateless = op.attr("is_stateless").and_then(Attr::as_bool) == Some(true);
        let is_explained =
            has(Trait::RecursiveEffects) || !accesses.is_empty() && registry.info_of(op).is_some();
        if writes && !is_stateless && !is_explained {
            let resource = if draws_numbers(op) { Resource::Randomness } else { Resource::World };
            accesses.push(Access { resource, writes });
        }
        accesses.extend(self.accesses_inside(op, registry));
        accesses
    }

    pub(super) fn accesses_inside(&self, op: Op<'_>, registry: &Registry) -> Vec<Access> {
        let inner = op.regions().flat_map(Region::blocks).flat_map(Block::ops);
        inner.flat_map(|op| with_stack(|| self.accesses(op, registry))).unique().collect()
    }

    fn accesses_of_callees(&self, op: Op<'_>, invocation: &Invocation) -> Vec<Access> {
        let anything = || {
            let write = |resource| Access { resource, writes: true };
            vec![write(Resource::Unknown), write(Resource::World)]
        };
        let is_shuffled = invocation.manner == Manner::Loop && self.shuffles(op, invocation);
        let mut accesses = Vec::new();
        for callee in &invocation.callees {
            let Some(Some(summary)) = self.summaries.get(callee) else { return anything() };
            if summary.len() > MOST_NAMED + 2 * op.operand_ids().len() {
                return anything();
            }
            for &Access { ref resource, writes } in summary {
                let resource = match resource {
                    Resource::Argument(_) if is_shuffled => &Resource::Unknown,
                    other => other,
                };
                let outside = self.in_caller(op, invocation, resource);
                accesses.extend(outside.into_iter().map(|resource| Access { resource, writes }));
            }
        }
        accesses
    }

    /// Whether a loop's body may hand on other handles than it was given.
    fn shuffles(&self, op: Op<'_>, invocation: &Invocation) -> bool {
        let body = op.body().op(invocation.callees[0]);
        let taken = || body.entry(0).into_iter().flat_map(Block::arguments);
        let mut pairs = endings(body).flat_map(|last| last.operands().zip(taken()));
        pairs.any(|(a, b)| is_resource(b.ty()) && self.targets(a.id()) != self.targets(b.id()))
    }
}
