//! Ops between devices. They run if the only member is device 0.

use itertools::Itertools;
use mlir_analyzer_interpreter::{Call, Fault, Machine, Result, Runs, Tensor, one};
use mlir_analyzer_ir::{Attr, Code, Type};
use mlir_analyzer_semantics::lists::listed_ints;
use mlir_analyzer_semantics::shape::{Context, Outcome, rules};
use mlir_analyzer_semantics::types::{Uniform, stored_width};
use mlir_analyzer_semantics::verify::{Check, Lookup, OrUnchecked, Verdict, by_rule};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Dim, Shape, require};

use super::movement::axis_of;
use super::reductions::reducer;
use super::types::{pairwise, require_compatible, result_count, result_element, scalar};
use crate::names::hlo::*;
use crate::numbers;

/// The types of channel.
const DEVICE_TO_DEVICE: i64 = 1;
const DEVICE_TO_HOST: i64 = 2;
const HOST_TO_DEVICE: i64 = 3;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ALL_GATHER])
        .verify(|cx| pairwise(cx, cx.op.operand_ids().len()))
        .verify(by_rule)
        .verify(|cx| replica_groups(cx, Groups::Equal))
        .verify(|cx| global_channel(cx, 0))
        .shape(all_gather)
        .control(|machine, call| alone(machine, call, "replica_groups").and(call.values(..)));
    rows.row(&[ALL_REDUCE])
        .verify(by_rule)
        .verify(|cx| replica_groups(cx, Groups::Padded))
        .verify(|cx| global_channel(cx, 1))
        .verify(reduction)
        .shape(rules::pairwise)
        .control(|machine, call| alone(machine, call, "replica_groups").and(call.values(..)));
    rows.row(&[ALL_TO_ALL])
        .verify(|cx| pairwise(cx, cx.op.operand_ids().len()))
        .verify(by_rule)
        .verify(split_count)
        .shape(all_to_all)
        .control(|machine, call| alone(machine, call, "replica_groups").and(call.values(..)));
    rows.row(&[COLLECTIVE_BROADCAST])
        .verify(by_rule)
        .verify(|cx| replica_groups(cx, Groups::Partial))
        .verify(|cx| pairwise(cx, data_operands(cx)?))
        .shape(rules::pairwise)
        .control(|machine, call| alone(machine, call, "replica_groups").and(call.values(..)));
    rows.row(&[COLLECTIVE_PERMUTE])
        .verify(by_rule)
        .verify(source_target_pairs)
        .shape(rules::pairwise)
        .control(|machine, call| match alone(machine, call, "source_target_pairs")?.is_empty() {
            true => one(Tensor::splat(call.element()?, &call.shape(0)?, 0.0)?),
            false => call.values(..),
        });
    rows.row(&[COLLECTIVE_REDUCE])
        .verify(by_rule)
        .verify(|cx| replica_groups(cx, Groups::Padded))
        .verify(|cx| global_channel(cx, 1))
        .verify(reduction)
        .shape(rules::pairwise);
    rows.row(&[CROSS_REPLICA_SUM])
        .control(|machine, call| alone(machine, call, "replica_groups").and(call.values(..)));
    rows.row(&[INFEED]).verify(tensors_then_token).verify(infeed_layout);
    rows.row(&[PARTITION_ID, REPLICA_ID])
        .verify(by_rule)
        .shape(rules::scalar)
        .control(|machine, _| machine.world().and(one(Tensor::from_size(0)?)));
    rows.row(&[RECV]).verify(|cx| channel_type(cx, HOST_TO_DEVICE)).verify(tensors_then_token);
    rows.row(&[REDUCE_SCATTER])
        .verify(by_rule)
        .verify(|cx| replica_groups(cx, Groups::Equal))
        .verify(|cx| global_channel(cx, 1))
        .verify(reduction)
        .shape(reduce_scatter)
        .control(|machine, call| alone(machine, call, "replica_groups").and(call.values(..)));
    rows.row(&[SEND]).verify(|cx| channel_type(cx, DEVICE_TO_HOST));
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Groups {
    /// They are of one size, and hold each id from 0 up.
    Equal,
    /// The same, but -1 fills the shorter ones.
    Padded,
    /// They may leave ids out.
    Partial,
}

fn replica_groups(cx: &Check<'_>, kind: Groups) -> Verdict {
    let groups = cx.attr("replica_groups").or_unchecked()?;
    if let Some(mesh) = groups.param("mesh") {
        ensure!(
            cx,
            !matches!(cx.lookup(mesh), Lookup::Missing(_)),
            Code::UndefinedSymbol,
            "the mesh `{mesh}` is not defined"
        );
        return Ok(());
    }
    let rank = groups.value_type().and_then(Type::rank);
    ensure!(
        cx,
        rank == Some(2),
        Code::InvalidAttribute,
        "`replica_groups` must have rank 2: a row for each group"
    );
    let mut ids = listed_ints(groups).or_unchecked()?;
    ensure!(
        cx,
        !ids.is_empty() || !cx.flag("use_global_device_ids"),
        Code::InvalidAttribute,
        "with global device ids, `replica_groups` cannot be empty"
    );
    ids.retain(|&id| id != -1 || kind != Groups::Padded);
    distinct_ids(cx, "`replica_groups`", &mut ids)?;
    for (wanted, id) in (0..).zip(ids).filter(|_| kind != Groups::Partial) {
        ensure!(cx, id == wanted, Code::InvalidAttribute, "`replica_groups` lacks the id {wanted}");
    }
    Ok(())
}

/// Sorts `ids`.
fn distinct_ids(cx: &Check<'_>, what: &str, ids: &mut [i64]) -> Verdict {
    ids.sort_unstable();
    if let Some(id) = ids.first() {
        ensure!(cx, *id >= 0, Code::InvalidAttribute, "the id {id} in {what} is negative");
    }
    for (id, next) in ids.iter().tuple_windows() {
        ensure!(cx, id != next, Code::InvalidAttribute, "the id {id} is repeated in {what}");
    }
    Ok(())
}

fn channel(cx: &Check<'_>, field: &str) -> i64 {
    cx.attr("channel_handle").and_then(|channel| numbers::int(channel, field)).unwrap_or(0)
}

fn global_channel(cx: &Check<'_>, least: i64) -> Verdict {
    let handle = channel(cx, "handle");
    ensure!(
        cx,
        handle >= least || !cx.flag("use_global_device_ids"),
        Code::InvalidAttribute,
        "with global device ids, the channel's handle must be {least} or more, not {handle}"
    );
    Ok(())
}

/// The number of operands but for the one that names the roots.
fn data_operands(cx: &Check<'_>) -> Verdict<usize> {
    let count = cx.op.operand_ids().len();
    if !cx.flag("has_dynamic_root") {
        return Ok(count);
    }
    ensure!(
        cx,
        count >= 2,
        Code::Arity,
        "with a dynamic root, the op needs data and then the roots"
    );
    let (roots, wanted) = (cx.operand(count - 1)?, Type::tensor([count as i64 - 1], Type::int(32)));
    require_compatible(cx.at_operand(count - 1), "the list of roots", roots, wanted)?;
    Ok(count - 1)
}

fn reduction(cx: &Check<'_>) -> Verdict {
    let inputs = data_operands(cx)?;
    result_count(cx, inputs)?;
    for (index, input) in cx.op.operand_types().take(inputs).enumerate() {
        let sums = reducer(cx, 0, &[input], &[scalar(input.element())], &[])?;
        result_element(cx, index, sums[0])?;
    }
    Ok(())
}

fn split_count(cx: &Check<'_>) -> Verdict {
    let given =
        ["split_dimension", "concat_dimension", "split_count"].map(|name| cx.attr(name).is_some());
    ensure!(
        cx,
        given.iter().all_equal(),
        Code::InvalidAttribute,
        "`split_dimension`, `concat_dimension` and `split_count` are given together or not at all"
    );
    let count = cx.int("split_count")?;
    replica_groups(cx, Groups::Equal)?;
    let size = cx.attr("replica_groups").and_then(|it| it.value_type()?.dim(1)).or_unchecked()?;
    ensure!(
        cx,
        size == count,
        Code::InvalidAttribute,
        "`split_count` is {count}, but a group has {size} processes"
    );
    Ok(())
}

fn source_target_pairs(cx: &Check<'_>) -> Verdict {
    let shape = cx.attr("source_target_pairs").and_then(|pairs| pairs.value_type()?.shape());
    ensure!(
        cx,
        matches!(shape, Some([_, 2])),
        Code::InvalidAttribute,
        "`source_target_pairs` must have a row of two ids for each pair"
    );
    let pairs = cx.ints("source_target_pairs")?.into_iter().tuples();
    let (mut sources, mut targets): (Vec<i64>, Vec<i64>) = pairs.unzip();
    distinct_ids(cx, "the sources", &mut sources)?;
    distinct_ids(cx, "the targets", &mut targets)
}

fn channel_type(cx: &Check<'_>, with_host: i64) -> Verdict {
    let (wanted, peer) = match cx.flag("is_host_transfer") {
        true => (with_host, "the host"),
        false => (DEVICE_TO_DEVICE, "another device"),
    };
    let actual = channel(cx, "type");
    ensure!(
        cx,
        actual == wanted,
        Code::InvalidAttribute,
        "for a transfer with {peer}, the channel's type must be {wanted}, not {actual}"
    );
    Ok(())
}

fn tensors_then_token(cx: &Check<'_>) -> Verdict {
    let tensors = cx.op.result_types().take_while(|ty| ty.is_tensor()).count();
    ensure!(
        cx,
        tensors + 1 == cx.op.result_ids().len(),
        Code::ResultType,
        "the results must be tensors, and then one token"
    );
    Ok(())
}

fn infeed_layout(cx: &Check<'_>) -> Verdict {
    let layouts = cx.attr("layout").and_then(Attr::as_array).or_unchecked()?;
    let tensors = cx.op.result_ids().len() - 1;
    let is_order = |layout: &Attr| layout.as_array().is_some() && layout.as_ints().is_some();
    ensure!(
        cx,
        layouts.len() == tensors && layouts.iter().all(is_order),
        Code::InvalidAttribute,
        "`layout` must have a list of integers for each of the {tensors} tensors"
    );
    Ok(())
}

/// Whether a value of `from` can be widened to `to`. Floats may narrow too.
pub(crate) fn is_promotable(from: Type, to: Type) -> bool {
    let (from, to) = (from.element(), to.element());
    let expressed = |ty| Uniform::of(ty).map(|it| it.expressed);
    let is_akin = from.is_integer() && to.is_integer()
        || from.as_complex().is_some() && to.as_complex().is_some()
        || expressed(from).is_some() && expressed(from) == expressed(to);
    from.is_float() && to.is_float() || is_akin && stored_width(from) <= stored_width(to)
}

/// The number of processes in a group, unless the program's number of partitions decides it.
fn group_size(cx: &Context<'_>) -> Dim {
    let groups = cx.attr("replica_groups").ok().and_then(|groups| groups.value_type());
    let is_listed = cx.attr("channel_handle").is_err() || cx.flag("use_global_device_ids");
    groups.and_then(|groups| groups.dim(1)).filter(|&size| size > 0 && is_listed).into()
}

/// Checks that `whole` is made of parts of the shape `part`, and gives the axis that joins them.
fn joined_axis(cx: &Context<'_>, name: &str, part: &Shape, whole: &Shape) -> Outcome<usize> {
    let axis = axis_of(cx, name, part)?;
    let (size, total) = (part.dim(axis), whole.dim(axis));
    require!(!size.is(0), [size], "a part has the size 0 along `{name}`");
    total.divide(size, "the joined size")?;
    Ok(axis)
}

fn all_gather(cx: &mut Context<'_>) -> Outcome {
    for index in 0..cx.result_count() {
        let (part, whole) = (cx.shape(index), cx.result(index).shape());
        let axis = joined_axis(cx, "all_gather_dim", &part, &whole)?;
        let total = unless_written(whole.dim(axis), part.dim(axis) * group_size(cx));
        cx.set(index, part.with_dim(axis, total))?;
    }
    Ok(())
}

fn reduce_scatter(cx: &mut Context<'_>) -> Outcome {
    let (whole, part) = (cx.shape(0), cx.result(0).shape());
    let axis = joined_axis(cx, "scatter_dimension", &part, &whole)?;
    require!(!whole.dim(axis).is(0), "the operand has the size 0 along `scatter_dimension`");
    let share = whole.dim(axis).checked_div(group_size(cx)).unwrap_or(Dim::UNKNOWN);
    cx.set(0, whole.with_dim(axis, unless_written(part.dim(axis), share)))
}

/// Upstream does not hold a written size against the groups, so neither does this.
fn unless_written(written: Dim, inferred: Dim) -> Dim {
    if written.upper().is_some() { written } else { inferred }
}

fn all_to_all(cx: &mut Context<'_>) -> Outcome {
    let Ok(count) = cx.attr_int("split_count") else { return rules::pairwise(cx) };
    for index in 0..cx.result_count() {
        let shape = cx.shape(index);
        let split = axis_of(cx, "split_dimension", &shape)?;
        let joined = axis_of(cx, "concat_dimension", &shape)?;
        let share = shape.dim(split).divide(count, "the size that is split")?;
        let part = shape.with_dim(split, share);
        let total = part.dim(joined) * count;
        cx.set(index, part.with_dim(joined, total))?;
    }
    Ok(())
}

/// The devices in the attribute `name`, if all are the first.
fn alone(machine: &Machine<'_>, call: &Call<'_>, name: &str) -> Result<Vec<i64>> {
    machine.world()?;
    let devices = call.ints_attr(name).ok().filter(|all| all.iter().all(|&it| it <= 0));
    devices.ok_or_else(|| Fault::unsupported("more than one device"))
}
