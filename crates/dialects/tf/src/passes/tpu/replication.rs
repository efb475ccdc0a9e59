//! Wraps a cluster in a `tf_device.replicate`, in place of its replicated inputs and outputs.

use std::iter::repeat_n;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, BlockId, Body, NewOp, Op, OpId, Place, Value, ValueId};
use mlir_analyzer_rewrite::{Fallible, failure, insert_for};
use mlir_analyzer_schema::OPERAND_SEGMENTS;
use mlir_analyzer_semantics::types::is_resource;

use crate::names::{tf, tf_device};
use crate::passes::ops::{ancestor_in, insert_wrapper, op_failure, types_of};
use crate::passes::resources::Resources;

const INPUT: &str = tf::TPU_REPLICATED_INPUT;
const OUTPUT: &str = tf::TPU_REPLICATED_OUTPUT;
const JOIN: &str = tf::TPU_PARTITIONED_INPUT_V2;
const SPLIT: &str = tf::TPU_PARTITIONED_OUTPUT_V2;
const MOST_RESULTS: usize = 1 << 22;

fn flag(op: Op<'_>, name: &str) -> bool {
    op.attr(name).and_then(Attr::as_bool) == Some(true)
}

pub(super) fn replicate(
    body: &mut Body,
    resources: &mut Resources,
    cluster: OpId,
    replicas: usize,
    cores: i64,
) -> Fallible {
    let results = body.op(cluster).result_ids().to_vec();
    let splits = results.iter().map(|&result| splits_of(body, result, replicas));
    let splits: Vec<_> = splits.collect::<Fallible<_>>()?;
    if replicas == 1 {
        return Ok(());
    }
    if replicas.saturating_mul(results.len()) > MOST_RESULTS {
        return Err(failure(cluster, "the replicas would have too many results"));
    }
    let (joins, inputs) = inputs_of(body.op(cluster), replicas, cores)?;
    let (replicate, block) = open(body, cluster, replicas, &inputs);
    joins.into_iter().chain([cluster]).for_each(|op| body.move_op(op, Place::End(block)));
    for input in inputs {
        let (sources, old) =
            (body.op(input).operand_ids().to_vec(), body.op(input).result_ids()[0]);
        let argument = body.add_argument(block, body.value(sources[0]).ty(), None);
        body.replace_uses_if(old, argument, |user| ancestor_in(block, user).is_some());
        if is_resource(body.value(old).ty()) {
            resources.inherit(argument, &sources);
        }
    }
    let mut returned = Vec::new();
    for (result, splits) in results.into_iter().zip(splits) {
        match splits.is_empty() {
            true => returned.push(give_whole(body, replicate, result, replicas)?),
            false => returned.extend(give_split(body, replicate, block, result, &splits)),
        }
    }
    insert_for(body, cluster, Place::End(block), NewOp::new(tf_device::RETURN).operands(returned));
    Ok(())
}

/// The op named `name` that is the only user of `value`, perhaps after identities, and those.
fn reached<'a>(mut value: Value<'a>, name: &str) -> Option<(Op<'a>, Vec<OpId>)> {
    let mut identities = Vec::new();
    loop {
        let user = value.sole_user()?;
        if user.is(name) {
            return Some((user, identities));
        }
        value = user.result(0).filter(|_| user.is(tf::IDENTITY))?;
        identities.push(user.id());
    }
}

/// The op of each replica that splits `result` among its cores, if it is split. The identities
/// before those ops go.
fn splits_of(body: &mut Body, result: ValueId, replicas: usize) -> Fallible<Vec<OpId>> {
    let Some((output, _)) = reached(body.value(result), OUTPUT) else { return Ok(Vec::new()) };
    let (splits, identities): (Vec<_>, Vec<_>) =
        output.results().filter_map(|replica| reached(replica, SPLIT)).unzip();
    let Some(&first) = splits.first() else { return Ok(Vec::new()) };
    if splits.len() != replicas {
        let message = format!("expected zero or {replicas} 'TPUPartitionedOutput' op(s)");
        return Err(op_failure(first, format!("{message}, instead got {}", splits.len())));
    }
    if let Some(&odd) = splits.iter().find(|split| !split.result_types().eq(first.result_types())) {
        return Err(op_failure(odd, "gives other parts than that of the first replica"));
    }
    let splits = splits.into_iter().map(Op::id).collect();
    for identity in identities.into_iter().flatten() {
        let op = body.op(identity);
        body.replace_uses(op.result_ids()[0], op.operand_ids()[0]);
        body.erase(identity);
    }
    Ok(splits)
}

/// The ops that join the parts of replicated inputs for the cluster, and all its replicated inputs
/// in the order of their first use, with the packed ones last.
fn inputs_of(cluster: Op<'_>, replicas: usize, cores: i64) -> Fallible<(Vec<OpId>, Vec<OpId>)> {
    let used = cluster.walk().flat_map(Op::operands).filter_map(Value::producer);
    let outside = used.unique_by(|op| op.id()).filter(|op| !op.ancestors().contains(&cluster));
    let (mut joins, mut inputs) = (Vec::new(), Vec::new());
    for op in outside {
        inputs.extend(op.is(INPUT).then_some(op));
        if op.is(JOIN) {
            let (wanted, found) =
                (if flag(op, "is_packed") { 1 } else { cores }, op.operands().len());
            if wanted != found as i64 {
                return Err(op_failure(
                    op,
                    format!("requires {wanted} operands but found {found}"),
                ));
            }
            let parts = op.operands().filter_map(Value::producer).filter(|it| it.is(INPUT));
            joins.extend(parts.clone().next().map(|_| op.id()));
            inputs.extend(parts);
        }
    }
    inputs.sort_by_key(|&input| flag(input, "is_packed"));
    for &input in &inputs {
        let wanted = if flag(input, "is_packed") { 1 } else { replicas };
        if input.operands().len() != wanted {
            return Err(op_failure(input, format!("requires {wanted} operands")));
        }
    }
    Ok((joins, inputs.into_iter().map(Op::id).unique().collect()))
}

/// A replicate op before `cluster`, with operands but as yet no arguments or results.
fn open(body: &mut Body, cluster: OpId, replicas: usize, inputs: &[OpId]) -> (OpId, BlockId) {
    let inputs = inputs.iter().map(|&input| body.op(input));
    let packed = inputs.clone().filter(|&input| flag(input, "is_packed")).count();
    let sizes = [(inputs.len() - packed) * replicas, packed].map(|size| size as i64);
    let mut new = NewOp::new(tf_device::REPLICATE)
        .operands(inputs.clone().flat_map(Op::operand_ids).copied())
        .attr("n", Attr::i32(replicas as i32))
        .attr(OPERAND_SEGMENTS, Attr::i32_array(sizes));
    let mirrored = inputs.positions(|input| flag(input, "is_mirrored_variable")).collect_vec();
    if !mirrored.is_empty() {
        let indices = mirrored.into_iter().map(|index| index as i64);
        new = new.attr("_mirrored_variable_indices", Attr::i64_list(indices));
    }
    insert_wrapper(body, cluster, Place::Before(cluster), new)
}

/// Gives the users of `result` what the replicas make of it. One that is no replicated output gets
/// that of the first.
fn give_whole(
    body: &mut Body,
    replicate: OpId,
    result: ValueId,
    replicas: usize,
) -> Fallible<ValueId> {
    let types = repeat_n(body.value(result).ty(), replicas);
    let copies = types.map(|ty| body.add_result(replicate, ty)).collect_vec();
    for output in body.value(result).users().filter(|it| it.is(OUTPUT)).map(Op::id).collect_vec() {
        let old = body.op(output).result_ids().to_vec();
        if old.len() != replicas {
            return Err(op_failure(body.op(output), format!("requires {replicas} results")));
        }
        old.into_iter().zip(&copies).for_each(|(old, &new)| body.replace_uses(old, new));
    }
    body.replace_uses(result, copies[0]);
    Ok(result)
}

/// Splits `result` at the end of `block`, in place of `splits`, and gives the parts.
fn give_split(
    body: &mut Body,
    replicate: OpId,
    block: BlockId,
    result: ValueId,
    splits: &[OpId],
) -> Vec<ValueId> {
    let (first, types) = (body.op(splits[0]), types_of(body, body.op(splits[0]).result_ids()));
    let new = NewOp { attrs: first.attrs().clone(), ..NewOp::new(SPLIT) };
    for (core, &ty) in types.iter().enumerate() {
        for &split in splits {
            let part = body.add_result(replicate, ty);
            body.replace_uses(body.op(split).result_ids()[core], part);
        }
    }
    splits.iter().for_each(|&split| body.erase(split));
    // What led from the result to those ops is unused now.
    let next = |&op: &OpId| body.op(op).result(0)?.sole_user().map(Op::id);
    let chain = std::iter::successors(body.value(result).sole_user().map(Op::id), next);
    chain.collect_vec().into_iter().rev().for_each(|op| body.erase(op));
    let split =
        insert_for(body, splits[0], Place::End(block), new.operands([result]).results(types));
    body.op(split).result_ids().to_vec()
}
