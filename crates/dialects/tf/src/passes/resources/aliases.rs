//! Which resources each handle may stand for.

use itertools::Itertools;
use mlir_analyzer_analysis::{argument_attrs, wraps_results};
use mlir_analyzer_ir::{Attr, Block, Op, Region, Value, with_stack};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::{ANONYMOUS, is_resource};
use rustc_hash::FxHashMap;

use super::calls::{Invocation, Manner, endings};
use super::{Resource, Resources, Targets};
use crate::names::{tf, tf_device};

/// A handle with more targets is taken to have any.
const MOST_TARGETS: usize = 64;

pub(super) fn union(all: impl IntoIterator<Item = Resource>) -> Targets {
    let all: Targets = all.into_iter().unique().take(MOST_TARGETS + 1).collect();
    let is_vague = all.len() > MOST_TARGETS || all.contains(&Resource::Unknown);
    if is_vague { Targets::from([Resource::Unknown]) } else { all }
}

fn handles<'a>(
    values: impl Iterator<Item = Value<'a>>,
) -> impl Iterator<Item = (usize, Value<'a>)> {
    values.enumerate().filter(|(_, value)| is_resource(value.ty()))
}

impl Resources {
    pub(super) fn analyse(&mut self, function: Op<'_>, registry: &Registry) {
        let Some(entry) = function.entry(0) else { return };
        if self.summaries.contains_key(&function.id()) {
            return;
        }
        self.summaries.insert(function.id(), None);
        let mut firsts = FxHashMap::default();
        for (index, argument) in handles(entry.arguments()) {
            let attrs = argument_attrs(function, index);
            let id = attrs.and_then(|it| it.get("tf._resource_arg_unique_id")?.as_int());
            let first = id.map_or(argument.id(), |id| *firsts.entry(id).or_insert(argument.id()));
            self.targets.insert(argument.id(), Targets::from([Resource::Argument(first)]));
        }
        self.visit_inside(function, registry);
        let summary = self.accesses_inside(function, registry);
        self.summaries.insert(function.id(), Some(summary));
    }

    fn visit_inside(&mut self, op: Op<'_>, registry: &Registry) {
        for inner in op.regions().flat_map(Region::blocks).flat_map(Block::ops) {
            with_stack(|| self.visit(inner, registry));
        }
    }

    fn visit(&mut self, op: Op<'_>, registry: &Registry) {
        if let Some(invocation) = self.callees.invocation(op) {
            invocation.callees.iter().for_each(|&id| self.analyse(op.body().op(id), registry));
            return self.visit_invocation(op, &invocation);
        }
        match op.name().as_str() {
            tf::WHILE_REGION => return self.visit_loop(op, registry),
            tf_device::REPLICATE => _ = self.enter_replicas(op),
            _ => {}
        }
        self.visit_inside(op, registry);
        let operands = op.operand_ids();
        for (index, result) in handles(op.results()) {
            let sources = match op.name().as_str() {
                tf::IDENTITY | tf::IDENTITY_N | tf::CAST | tf::STOP_GRADIENT => {
                    operands.get(index).copied().into_iter().collect()
                }
                tf::TPU_REPLICATED_INPUT | tf::TPU_PARTITIONED_INPUT_V2 => operands.to_vec(),
                _ if wraps_results(op, registry) => {
                    endings(op).filter_map(|it| it.operand_ids().get(index).copied()).collect()
                }
                _ => Vec::new(),
            };
            if !sources.is_empty() {
                self.inherit(result.id(), &sources);
            } else if registry.has_trait(op, Trait::ReadOnly) && handles(op.operands()).count() == 0
            {
                self.targets.insert(result.id(), Targets::from([allocated(op, result)]));
            }
        }
    }

    fn visit_invocation(&mut self, op: Op<'_>, invocation: &Invocation) {
        for (index, result) in handles(op.results()) {
            let returns = invocation.givers().iter().flat_map(|&id| endings(op.body().op(id)));
            let given = returns.flat_map(|it| self.targets(it.operand_ids()[index]));
            let targets = union(given.flat_map(|it| self.in_caller(op, invocation, it)));
            let is_settled = invocation.manner != Manner::Loop
                || *targets == *self.targets(op.operand_ids()[index]);
            if is_settled {
                self.targets.insert(result.id(), targets);
            }
        }
    }

    /// What a resource of a callee is for `op`, which calls it.
    pub(super) fn in_caller(&self, op: Op<'_>, call: &Invocation, inner: &Resource) -> Targets {
        let Resource::Argument(argument) = inner else { return Targets::from([inner.clone()]) };
        let position = op.body().value(*argument).position();
        let operand = position.and_then(|index| op.operand(call.skipped + index));
        operand.map_or(&[Resource::Unknown][..], |it| self.targets(it.id())).into()
    }

    /// Takes each handle to come around unchanged, and knows nothing if one does not.
    fn visit_loop(&mut self, op: Op<'_>, registry: &Registry) {
        let entries = || op.regions().filter_map(Region::entry);
        for (index, operand) in handles(op.operands()) {
            let takers = entries().filter_map(|entry| entry.argument(index));
            takers.chain(op.result(index)).for_each(|it| self.inherit(it.id(), &[operand.id()]));
        }
        self.visit_inside(op, registry);
        let last = op.entry(1).and_then(Block::last);
        let comes_around = |(index, operand): (usize, Value<'_>)| {
            let given = last.and_then(|last| last.operand(index));
            given.is_some_and(|given| self.targets(given.id()) == self.targets(operand.id()))
        };
        if !handles(op.operands()).all(comes_around) {
            let blocks = op.walk().flat_map(Op::regions).flat_map(Region::blocks);
            for value in op.walk().flat_map(Op::results).chain(blocks.flat_map(Block::arguments)) {
                self.targets.remove(&value.id());
            }
        }
    }

    fn enter_replicas(&mut self, op: Op<'_>) -> Option<()> {
        let count = usize::try_from(op.attr("n")?.as_int()?).ok().filter(|&it| it > 0)?;
        let replicated = usize::try_from(*op.attr("operandSegmentSizes")?.as_ints()?.first()?);
        let (replicated, packed) = op.operand_ids().split_at_checked(replicated.ok()?)?;
        let sources = replicated.chunks(count).chain(packed.chunks(1));
        for (argument, sources) in op.entry(0)?.arguments().zip(sources) {
            if is_resource(argument.ty()) {
                self.inherit(argument.id(), sources);
            }
        }
        Some(())
    }
}

fn allocated(op: Op<'_>, handle: Value<'_>) -> Resource {
    let key = ["container", "shared_name", "device"]
        .map(|name| op.attr(name).cloned().unwrap_or_else(|| Attr::string("")));
    match key[1].as_str() {
        Some("" | ANONYMOUS) => Resource::Made(handle.id()),
        _ => Resource::Shared(key),
    }
}
