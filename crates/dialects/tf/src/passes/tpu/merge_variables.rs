//! A `TPUExecute` takes over the reads of its operands and the assignments of its results, so that
//! the variables stay on the device.

use std::collections::BTreeSet;
use std::ops::Bound::Excluded;

use itertools::Itertools;
use mlir_analyzer_analysis::argument_attrs;
use mlir_analyzer_ir::{Attr, Block, BlockId, Body, Dict, Op, OpId, Value, ValueId};
use mlir_analyzer_rewrite::{Fallible, Match, Matched, OrMiss, PassInfo, Run, Scope};
use mlir_analyzer_semantics::types::is_resource;
use mlir_analyzer_tensor::require;
use rustc_hash::FxHashMap;

use crate::names::{tf, tf_device};
use crate::passes::ops::{sole_op, text};
use crate::passes::resources::{Resource, Resources};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-tpu-merge-variables-with-execute",
    summary: "Folds the reads and assignments around a TPUExecute into it.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf_device"],
    options: &[],
    run: merge_all,
};

/// Where in a block each resource is accessed.
#[derive(Default)]
struct Timeline {
    positions: FxHashMap<OpId, usize>,
    accesses: FxHashMap<Resource, BTreeSet<usize>>,
    any: BTreeSet<usize>,
}

impl Timeline {
    fn of(block: Block<'_>, run: &Run<'_>, resources: &Resources) -> Timeline {
        let mut timeline = Timeline::default();
        for (position, op) in block.ops().enumerate() {
            timeline.positions.insert(op.id(), position);
            let accessed = resources.accesses(op, run.registry).into_iter().map(|it| it.resource);
            let handled =
                accessed.filter(|it| !matches!(it, Resource::World | Resource::Randomness));
            timeline.add(op.id(), &handled.collect_vec());
        }
        timeline
    }

    fn add(&mut self, op: OpId, targets: &[Resource]) {
        for target in targets {
            self.accesses.entry(target.clone()).or_default().insert(self.positions[&op]);
            self.any.insert(self.positions[&op]);
        }
    }

    fn remove(&mut self, op: OpId, targets: &[Resource]) {
        for target in targets {
            self.accesses.entry(target.clone()).or_default().remove(&self.positions[&op]);
        }
        self.any.remove(&self.positions[&op]);
    }

    /// Whether both ops are in the block, in this order, and none between may access `targets`.
    fn is_quiet(&self, from: OpId, to: OpId, targets: &[Resource]) -> bool {
        let ends = self.positions.get(&from).zip(self.positions.get(&to));
        let Some((&from, &to)) = ends.filter(|(from, to)| from < to) else { return false };
        let is_clear = |at: &BTreeSet<_>| at.range((Excluded(from), Excluded(to))).next().is_none();
        if targets.contains(&Resource::Unknown) {
            return is_clear(&self.any);
        }
        let rivals = targets.iter().chain([&Resource::Unknown]);
        rivals.filter_map(|rival| self.accesses.get(rival)).all(is_clear)
    }
}

/// A variable that the execution takes over.
struct Merged {
    handle: ValueId,
    operand: usize,
    read: OpId,
    /// The result that is assigned to it, and the op that does so.
    update: Option<(usize, OpId)>,
}

/// An execution, and the ops around it whose results are just its own.
struct Site {
    execute: OpId,
    launch: OpId,
    /// The launch, or the `parallel_execute` around it.
    outermost: OpId,
    block: BlockId,
    /// Where its results start among those of `outermost`.
    offset: usize,
}

impl Site {
    fn of(execute: Op<'_>) -> Option<Site> {
        let is_wrapped = |op: Op<'_>| op.block().and_then(sole_op) == Some(op);
        let launch =
            execute.parent().filter(|it| it.is(tf_device::LAUNCH) && is_wrapped(execute))?;
        let (mut outermost, mut offset) = (launch, 0);
        if let Some(parallel) = launch.parent().filter(|it| it.is(tf_device::PARALLEL_EXECUTE)) {
            outermost = is_wrapped(launch).then_some(parallel)?;
            let blocks = parallel.regions().filter_map(|region| region.entry());
            let earlier =
                blocks.take_while(|&it| Some(it) != launch.block()).filter_map(Block::last);
            offset = earlier.map(|last| last.operands().len()).sum();
        }
        let block = outermost.block()?.id();
        Some(Site {
            execute: execute.id(),
            launch: launch.id(),
            outermost: outermost.id(),
            block,
            offset,
        })
    }
}

fn merge_all(run: &mut Run<'_>) -> Fallible {
    let resources = Resources::of(run.body, run.registry);
    let mut timelines = FxHashMap::default();
    for execute in run.ops_named(&[tf::TPU_EXECUTE]) {
        let Some(site) = Site::of(run.body.op(execute)) else {
            let reason = "the execution is not alone in a `tf_device.launch`";
            run.outcome.misses.push((run.body.op(execute).origin(), reason.into()));
            continue;
        };
        let timeline = timelines.entry(site.block);
        let timeline =
            timeline.or_insert_with(|| Timeline::of(run.body.block(site.block), run, &resources));
        let Some(merged) = run.try_edit(execute, |m| plan(m, &site, timeline, &resources))? else {
            continue;
        };
        apply(run.body, &site, &merged);
        for variable in merged {
            let targets = resources.targets(variable.handle);
            timeline.add(site.outermost, targets);
            let is_unread = run.body.op(variable.read).is_unused();
            for op in
                variable.update.map(|it| it.1).into_iter().chain(is_unread.then_some(variable.read))
            {
                timeline.remove(op, targets);
                run.body.erase(op);
            }
        }
    }
    Ok(())
}

fn plan(
    m: Match<'_>,
    site: &Site,
    timeline: &Timeline,
    resources: &Resources,
) -> Matched<Vec<Merged>> {
    let outermost = m.at(site.outermost).op;
    let is_replicated = outermost.ancestors().any(|op| op.is(tf_device::REPLICATE));
    let device = m.at(site.launch).text("device")?;
    let mut merged = Vec::new();
    for (operand, value) in m.op.operands().enumerate() {
        let read = value.producer().filter(|op| op.is(tf::READ_VARIABLE_OP));
        let Some((read, handle)) = read.and_then(|read| Some((read.id(), read.operand(0)?))) else {
            continue;
        };
        if is_replicated
            || device_of(handle).is_some_and(|it| it == device || it.contains("COMPOSITE"))
        {
            merged.push(Merged { handle: handle.id(), operand, read, update: None });
        }
    }
    require!(!merged.is_empty(), "no operand is read from a variable on the same device");
    require!(merged.iter().map(|it| it.handle).all_unique(), "a variable is read twice");
    merged.retain(|it| timeline.is_quiet(it.read, site.outermost, resources.targets(it.handle)));
    require!(!merged.is_empty(), "each read is in another block, or its variable is used since");

    let indices: FxHashMap<_, usize> = merged.iter().map(|it| it.handle).zip(0..).collect();
    for (index, result) in
        outermost.results().skip(site.offset).take(m.op.results().len()).enumerate()
    {
        let Some(assign) = result.sole_user().filter(|op| op.is(tf::ASSIGN_VARIABLE_OP)) else {
            continue;
        };
        if let Some(&at) = indices.get(assign.operand_ids().first().or_unrelated()?) {
            let earlier = merged[at].update.replace((index, assign.id()));
            require!(earlier.is_none(), "a variable is assigned twice");
        }
    }
    for variable in &mut merged {
        let targets = resources.targets(variable.handle);
        variable.update.take_if(|(_, assign)| !timeline.is_quiet(site.outermost, *assign, targets));
    }
    match m.op.operand_types().position(is_resource) {
        None => Ok(merged),
        Some(index) => Err(m.failure(format!(
            "operand #{index} is a resource that was neither read nor written to; this resource \
             potentially failed to be hoisted"
        ))),
    }
}

fn device_of(handle: Value<'_>) -> Option<&str> {
    if let Some(producer) = handle.producer() {
        return text(producer, "device");
    }
    let function = handle.block().filter(|block| block.is_entry())?.parent_op()?;
    argument_attrs(function, handle.position()?)?.get("tf.device")?.as_str()
}

fn apply(body: &mut Body, site: &Site, merged: &[Merged]) {
    let reads = merged.iter().map(|it| it.operand as i64);
    let updates = merged.iter().map(|it| it.update.map_or(-1, |(result, _)| result as i64));
    body.rename_op(site.execute, tf::TPU_EXECUTE_AND_UPDATE_VARIABLES);
    *body.attrs_mut(site.execute) = Dict::default()
        .with("device_var_reads_indices", Attr::i64_list(reads))
        .with("device_var_updates_indices", Attr::i64_list(updates));
    merged.iter().for_each(|it| body.set_operand(site.execute, it.operand, it.handle));

    let absorbed = merged.iter().filter_map(|it| it.update).sorted().rev().collect_vec();
    absorbed.iter().for_each(|&(_, assign)| body.erase(assign));
    for op in [site.execute, site.launch, site.outermost].into_iter().dedup() {
        let offset = if op == site.outermost { site.offset } else { 0 };
        absorbed.iter().for_each(|&(result, _)| body.remove_result(op, offset + result));
        if let Some(last) = body.op(op).next().filter(|_| op != site.outermost) {
            body.set_operands(last.id(), body.op(op).result_ids().to_vec());
        }
    }
}
