//! An island that holds a `tf_device.replicate` becomes an island for each replica.

use itertools::Itertools;
use mlir_analyzer_ir::{
    Attr, Block, BlockId, Body, Dense, Location, NewOp, Op, OpId, Place, Substitution, Type,
    ValueId,
};
use mlir_analyzer_rewrite::{
    Fallible, OptionInfo, PassInfo, Run, Scope, children, failure, insert_for, insert_value,
};
use mlir_analyzer_semantics::types::is_resource;

use super::{ISLAND, Island};
use crate::names::{tf, tf_device};
use crate::passes::ops::{device_parts, op_failure, sole_op, text};
use crate::passes::resources::{Resources, predecessors};

const LEGACY: OptionInfo = OptionInfo::flag(
    "legacy-graph-export",
    true,
    "Keep each replica in one island that the fetch waits for, instead of marking and splitting it.",
);

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-replicate-to-island",
    summary: "Gives each replica of a `tf_device.replicate` an island of its own.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf_executor"],
    options: &[LEGACY],
    run: expand_all,
};

const PARALLEL_IDS: &str = "_parallel_execution_ids";
const MOST_OPS: usize = 1 << 22;
/// The ops that must know which replica they are in.
const ENQUEUERS: &[&str] = &[
    tf::ENQUEUE_TPU_EMBEDDING_SPARSE_TENSOR_BATCH,
    tf::ENQUEUE_TPU_EMBEDDING_RAGGED_TENSOR_BATCH,
    tf::ENQUEUE_TPU_EMBEDDING_ARBITRARY_TENSOR_BATCH,
];

/// A replicate op, and the island that holds just it.
struct Group {
    island: OpId,
    replicate: OpId,
    count: usize,
    /// Which of the function's groups it is.
    number: usize,
}

/// The values that one replica gives, and the tokens that say that it is done.
type Replica = (Vec<ValueId>, Vec<ValueId>);

fn expand_all(run: &mut Run<'_>) -> Fallible {
    let mut resources = Resources::of(run.body, run.registry);
    let (mut number, mut unawaited) = (0, Vec::new());
    for island in run.ops_named(&[ISLAND]) {
        let sole = run.body.op(island).entry(0).and_then(sole_op);
        let Some(op) = sole.filter(|op| op.is(tf_device::REPLICATE) && op.is_exact()) else {
            continue;
        };
        let count = op.attr("n").and_then(Attr::as_int).and_then(|it| usize::try_from(it).ok());
        let count = count.filter(|count| count.saturating_mul(op.walk().count()) <= MOST_OPS);
        let count = count.ok_or_else(|| failure(op.id(), "there are too many replicas to copy"))?;
        let group = Group { island, replicate: op.id(), count, number };
        unawaited.extend(group.expand(run, &mut resources)?);
        number += 1;
    }
    let fetch = |&token: &ValueId| Some(run.body.value(token).block()?.last()?.id());
    for (fetch, tokens) in unawaited.into_iter().into_group_map_by(fetch) {
        let Some(fetch) = fetch else { continue };
        run.body.set_operands(fetch, [run.body.op(fetch).operand_ids(), &tokens].concat());
    }
    Ok(())
}

impl Group {
    /// Gives the tokens that the fetch must wait for, lest their replicas be pruned.
    fn expand(&self, run: &mut Run<'_>, resources: &mut Resources) -> Fallible<Vec<ValueId>> {
        let replicas = (0..self.count).map(|replica| self.copy(run, resources, replica));
        let replicas: Vec<Replica> = replicas.collect::<Fallible<_>>()?;
        let old = run.body.op(self.island).result_ids().to_vec();
        let Some((&control, outputs)) = old.split_last() else { return Ok(Vec::new()) };
        for (index, &output) in outputs.iter().enumerate() {
            run.body.replace_uses(output, replicas[index % self.count].0[index / self.count]);
        }
        if !run.body.value(control).is_unused() {
            let tokens = replicas.iter().flat_map(|it| &it.1).copied().collect_vec();
            let join = Island::new(run.body, self.island, Place::Before(self.island), &tokens);
            let (_, joined) = join.finish(run.body, &[]);
            run.body.replace_uses(control, joined);
        }
        run.body.erase(self.island);
        let is_unused = |&it: &ValueId| run.body.value(it).producer().is_some_and(Op::is_unused);
        let tokens = replicas.into_iter().flat_map(|it| it.1);
        Ok(tokens.filter(is_unused).filter(|_| run.options.flag(&LEGACY)).collect())
    }

    fn copy(
        &self,
        run: &mut Run<'_>,
        resources: &mut Resources,
        replica: usize,
    ) -> Fallible<Replica> {
        let controls = run.body.op(self.island).operand_ids().to_vec();
        let island = Island::new(run.body, self.island, Place::Before(self.island), &controls);
        let mut substitution = self.inputs(run.body.op(self.replicate), replica);
        for op in children(run.body.op(self.replicate)) {
            run.body.duplicate(op, Place::End(island.block), &mut substitution);
        }
        for value in run.body.op(self.replicate).walk().flat_map(Op::results) {
            if is_resource(value.ty()) {
                resources.inherit(substitution.get(value.id()), &[value.id()]);
            }
        }
        for op in run.body.block(island.block).walk().map(Op::id).collect_vec() {
            self.specialize(run, op, replica)?;
        }
        let last = run.body.block(island.block).last();
        let yielded = last.map(|it| it.operand_ids().to_vec()).unwrap_or_default();
        if run.options.flag(&LEGACY) {
            last.map(Op::id).into_iter().for_each(|last| run.body.erase(last));
            let (results, control) = island.finish(run.body, &yielded);
            return Ok((results, vec![control]));
        }
        Ok(self.split(run, resources, island, replica))
    }

    /// What the arguments of the body are for one replica.
    fn inputs(&self, replicate: Op<'_>, replica: usize) -> Substitution {
        let arguments = replicate.entry(0).map_or(&[][..], Block::argument_ids);
        let operands = replicate.operand_ids();
        let replicated = operands.len().saturating_sub(arguments.len()) / (self.count - 1).max(1);
        let (own, packed) = operands.split_at((replicated * self.count).min(operands.len()));
        let inputs = own.iter().skip(replica).step_by(self.count).chain(packed);
        arguments.iter().copied().zip(inputs.copied()).collect()
    }

    fn specialize(&self, run: &mut Run<'_>, id: OpId, replica: usize) -> Fallible {
        let op = run.body.op(id);
        let devices = run.body.op(self.replicate).attr("devices").and_then(Attr::as_dict);
        let resolve = |alias: &str| devices?.get(alias)?.as_array()?.get(replica).cloned();
        if ENQUEUERS.contains(&op.name().as_str()) {
            run.body.attrs_mut(id).set("_xla_replica_id", Attr::i64(replica as i64));
        } else if op.is(tf_device::LAUNCH) {
            if let Some(device) = text(op, "device").and_then(resolve) {
                run.body.attrs_mut(id).set("device", device);
            }
        } else if let (tf::_TPU_DEVICE_ORDINAL_PLACEHOLDER, &[old]) =
            (op.name().as_str(), op.result_ids())
        {
            devices.ok_or_else(|| op_failure(op, "devices attribute is not present"))?;
            let core = op.attr("logical_core").and_then(Attr::as_int).unwrap_or(0);
            let alias = format!("TPU_REPLICATED_CORE_{core}");
            let ordinal = resolve(&alias).and_then(|device| device_parts(device.as_str()?)?.1);
            let ordinal = ordinal.ok_or_else(|| {
                let needed = format!("requires device ordinal from device {alias}");
                op_failure(op, needed + " to be present in 'tf.device.replicate' op")
            })?;
            let ty = Type::tensor([], Type::int(64));
            let new = NewOp::new(tf::CONST).attr("value", Dense::from_ints(ty, [ordinal]));
            let new = insert_value(run.body, id, Place::Before(id), new.results([ty]));
            run.body.replace_uses(old, new);
            run.body.erase(id);
        }
        Ok(())
    }

    /// Gives each op of `whole` an island, and marks it with its replica. Control edges keep the
    /// order of the ops that share a resource.
    fn split(
        &self,
        run: &mut Run<'_>,
        resources: &Resources,
        whole: Island,
        replica: usize,
    ) -> Replica {
        let outer = text(run.body.op(self.replicate), PARALLEL_IDS).map(str::to_owned);
        let own = format!("r{}:{replica}", self.number);
        let mark = Attr::string(outer.into_iter().chain([own]).join(","));
        if run.body.block(whole.block).ops().nth(1).is_none() {
            insert_for(run.body, whole.op, Place::Start(whole.block), NewOp::new(tf::NO_OP));
        }
        let mut ops = children(run.body.op(whole.op));
        let last = ops.pop();
        let accesses = ops.iter().map(|&op| run.body.op(op)).map(|op| {
            let has_handle = op.walk().flat_map(Op::operand_types).any(is_resource);
            if has_handle { resources.accesses(op, run.registry) } else { Vec::new() }
        });
        let mut tokens: Vec<ValueId> = Vec::new();
        for (&op, earlier) in ops.iter().zip(predecessors(accesses)) {
            let awaited = earlier.into_iter().map(|index| tokens[index]);
            let controls = run.body.op(whole.op).operand_ids().iter().copied().chain(awaited);
            let controls = controls.collect_vec();
            let island = Island::new(run.body, op, Place::Before(whole.op), &controls);
            let (block, inner) = (island.block, run.body.op(op).result_ids().to_vec());
            run.body.move_op(op, Place::End(block));
            run.body.attrs_mut(op).set(PARALLEL_IDS, mark.clone());
            let (results, token) = island.finish(run.body, &inner);
            for (old, new) in inner.into_iter().zip(results) {
                run.body
                    .replace_uses_if(old, new, |user| user.block().map(Block::id) != Some(block));
            }
            share_location(run.body, block);
            tokens.push(token);
        }
        let given = last.map(|last| run.body.op(last).operand_ids().to_vec()).unwrap_or_default();
        run.body.erase(whole.op);
        (given, tokens)
    }
}

/// An island is printed as `wraps` if its terminator has a location, be that the unknown one.
fn share_location(body: &mut Body, island: BlockId) {
    if let Some(last) = body.block(island).last().filter(|last| last.location().is_none()) {
        body.set_location(last.id(), Some(Location::Unknown.into()));
    }
}
