//! The ops that are marked for one TPU program become a `tf_device.cluster`.

use std::collections::BTreeSet;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, BlockId, Body, Dict, NewOp, Op, OpId, Place, Value, with_stack};
use mlir_analyzer_rewrite::{
    Fallible, Functions, OptionInfo, PassInfo, Run, Scope, failure, insert_for,
};
use mlir_analyzer_semantics::types::is_resource;
use mlir_analyzer_upstream::names::func;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependencies::followers;
use super::replication::replicate;
use crate::names::{tf, tf_device};
use crate::passes::ops::{ancestor_in, device_parts, insert_wrapper, op_failure, text, types_of};
use crate::passes::resources::Resources;

pub(super) const STRICT: OptionInfo = OptionInfo::flag(
    "strict-clusters",
    false,
    "Fail, instead of warning, where an op both needs a cluster and is needed by it.",
);

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-tpu-cluster-formation",
    summary: "Gathers the ops of each TPU program in a cluster, and replicates that.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[STRICT],
    run: form_all,
};

const INFO: &str = "_replication_info";
const DEVICE_TYPE: &str = "_xla_compile_device_type";

fn form_all(run: &mut Run<'_>) -> Fallible {
    // Equal constants are merged whatever their other attributes, so those cannot be trusted.
    for constant in run.ops_named(&[tf::CONST]) {
        let attrs = run.body.attrs_mut(constant);
        *attrs = attrs.remove("value").map(|value| ("value", value)).into_iter().collect();
    }
    let mut resources = Resources::of(run.body, run.registry);
    for function in Functions::of(run.body, run.registry).defined {
        form_inside(run, &mut resources, function)?;
    }
    let marks = run.ops_named(&[tf::TPU_REPLICATED_INPUT, tf::TPU_REPLICATED_OUTPUT]);
    marks.into_iter().try_for_each(|op| drop_mark(run.body, op))
}

fn form_inside(run: &mut Run<'_>, resources: &mut Resources, id: OpId) -> Fallible {
    let op = run.body.op(id);
    if op.regions().any(|region| region.blocks().len() > 1) {
        let is_function = op.is(func::FUNC);
        let expected = if is_function {
            "Expecting a single block function"
        } else {
            "Expected single block region"
        };
        return Err(op_failure(op, expected));
    }
    for block in op.regions().filter_map(|region| Some(region.entry()?.id())).collect_vec() {
        let metadata = take_metadata(run.body, block)?;
        if metadata.is_empty() {
            for inner in run.body.block(block).ops().map(Op::id).collect_vec() {
                with_stack(|| form_inside(run, resources, inner))?;
            }
            continue;
        }
        for (name, members) in group(run.body.op(id), block)? {
            match metadata.get(&name) {
                Some(attrs) => form(run, resources, block, &members, attrs.clone())?,
                None => run.warn(
                    id,
                    format!(
                        "TPUReplicateMetadata for associated '{INFO}' attribute '{name}' is missing"
                    ),
                ),
            }
        }
    }
    Ok(())
}

/// Erases the metadata ops of `block`, and gives their attributes by the name of their cluster.
fn take_metadata(body: &mut Body, block: BlockId) -> Fallible<FxHashMap<String, Dict>> {
    let ops = body.block(block).ops().filter(|op| op.is(tf::TPU_REPLICATE_METADATA));
    let mut metadata = FxHashMap::default();
    for id in ops.map(Op::id).collect_vec() {
        let op = body.op(id);
        let name = text(op, INFO).filter(|name| !name.is_empty());
        let name =
            name.ok_or_else(|| failure(id, format!("requires '{INFO}' string attribute")))?;
        if metadata.insert(name.to_owned(), op.attrs().clone()).is_some() {
            let what =
                format!("multiple TPUReplicateMetadata ops with the same '{INFO}' attribute");
            return Err(failure(id, format!("{what} '{name}' found")));
        }
        body.erase(id);
    }
    Ok(metadata)
}

/// The members of each cluster in `block`, a block of `parent`, in the order of the text.
fn group(parent: Op<'_>, block: BlockId) -> Fallible<Vec<(String, Vec<OpId>)>> {
    let ops = parent.body().block(block).ops();
    let types = ops.clone().filter_map(|op| text(op, DEVICE_TYPE));
    let types: BTreeSet<_> = types.filter(|name| !name.is_empty()).collect();
    if types.len() > 1 {
        let found = format!(
            "found different '{DEVICE_TYPE}' attribute values ({})",
            types.iter().join(",")
        );
        return Err(failure(parent.id(), found + " in same block which is not supported"));
    }
    let (mut clusters, mut indices) = (Vec::new(), FxHashMap::default());
    for op in ops {
        let Some(name) = cluster_of(op)? else { continue };
        let index = *indices.entry(name).or_insert(clusters.len());
        clusters.resize_with(clusters.len().max(index + 1), || (name.to_owned(), Vec::new()));
        clusters[index].1.push(op.id());
    }
    Ok(clusters)
}

fn cluster_of(op: Op<'_>) -> Fallible<Option<&str>> {
    let problem = match (text(op, INFO), text(op, DEVICE_TYPE)) {
        (None, None | Some("")) => return Ok(None),
        (None, _) | (_, None) => {
            format!(
                "is expected to have either both or none of '{INFO}' and '{DEVICE_TYPE}' attributes"
            )
        }
        (Some(""), _) => format!("has an empty '{INFO}' attribute"),
        (name, Some("TPU")) => return Ok(name),
        (_, Some("" | "CPU" | "GPU")) => return Ok(None),
        (_, Some(other)) => format!("has invalid '{DEVICE_TYPE}' value '{other}'"),
    };
    Err(op_failure(op, problem))
}

fn form(
    run: &mut Run<'_>,
    resources: &mut Resources,
    block: BlockId,
    members: &[OpId],
    mut attrs: Dict,
) -> Fallible {
    let Some(&last) = members.last() else { return Ok(()) };
    let followers = followers(run, resources, members)?;
    let body = &mut *run.body;
    let is_member: FxHashSet<_> = members.iter().copied().collect();
    let is_outside =
        |op: Op<'_>| ancestor_in(block, op).is_some_and(|it| !is_member.contains(&it.id()));
    let results = members.iter().flat_map(|&member| body.op(member).results());
    let results =
        results.filter(|result| result.users().any(is_outside)).map(Value::id).collect_vec();

    let new = NewOp::new(tf_device::CLUSTER).results(types_of(body, &results));
    let (cluster, inside) = insert_wrapper(body, last, Place::After(last), new);
    for (&inner, outer) in results.iter().zip(body.op(cluster).result_ids().to_vec()) {
        body.replace_uses_if(inner, outer, is_outside);
        if is_resource(body.value(inner).ty()) {
            resources.inherit(outer, &[inner]);
        }
    }
    members.iter().for_each(|&member| body.move_op(member, Place::End(inside)));
    body.block(inside).walk().map(Op::id).collect_vec().into_iter().for_each(|op| unmark(body, op));
    insert_for(body, last, Place::End(inside), NewOp::new(tf_device::RETURN).operands(results));
    followers.into_iter().rev().for_each(|op| body.move_op(op, Place::After(cluster)));

    attrs.remove("name");
    let replicas = attrs.remove("num_replicas").and_then(|count| count.as_int());
    let replicas = replicas.and_then(|count| usize::try_from(i32::try_from(count).ok()?).ok());
    let replicas = replicas
        .filter(|&count| count > 0)
        .ok_or_else(|| failure(last, "requires 'num_replicas' int attribute to be at least 1"))?;
    let cores = attrs.get("num_cores_per_replica").and_then(Attr::as_int).unwrap_or(1);
    *body.attrs_mut(cluster) = attrs;
    replicate(body, resources, cluster, replicas, cores)
}

/// Removes what the cluster now says. A replicated core stays, since sharding is read from it.
fn unmark(body: &mut Body, op: OpId) {
    let kind = text(body.op(op), "device").and_then(device_parts);
    let keeps_device = kind.is_some_and(|(kind, _)| kind.starts_with("TPU_REPLICATED_CORE"))
        || body.op(op).is(tf_device::LAUNCH);
    for name in [INFO, DEVICE_TYPE].into_iter().chain((!keeps_device).then_some("device")) {
        body.attrs_mut(op).remove(name);
    }
}

/// Erases a replicated input or output, which is unused by now or has just one replica.
fn drop_mark(body: &mut Body, id: OpId) -> Fallible {
    if let (&[operand], &[result]) = (body.op(id).operand_ids(), body.op(id).result_ids()) {
        body.replace_uses(result, operand);
    }
    let op = body.op(id);
    if let Some(usage) = op.results().flat_map(Value::uses).next() {
        let (user, index) = (body.op(usage.op), usage.operand);
        let message =
            format!("is expected to have no uses, but it is operand#{index} of {}", user.name());
        return Err(op_failure(op, message).label(user, "this is in no replicated cluster").into());
    }
    body.erase(id);
    Ok(())
}
