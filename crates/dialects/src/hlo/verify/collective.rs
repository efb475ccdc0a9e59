//! Ops that talk to other processes or to the host.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, Type};

use super::elements::{pairwise, result_count, result_element};
use super::reducers::reducer;
use super::types::{require_compatible, scalar};
use crate::Hooks;
use crate::hlo::numbers;
use crate::lists::listed_ints;
use crate::verify::{Check, Lookup, OrUnchecked, Verdict, ensure};

/// The types of channel.
const DEVICE_TO_DEVICE: i64 = 1;
const DEVICE_TO_HOST: i64 = 2;
const HOST_TO_DEVICE: i64 = 3;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("all_gather reduce_scatter", |cx| replica_groups(cx, Groups::Equal));
    hooks.verify("all_reduce collective_reduce", |cx| replica_groups(cx, Groups::Padded));
    hooks.verify("collective_broadcast", |cx| replica_groups(cx, Groups::Partial));
    hooks.verify("collective_broadcast", |cx| pairwise(cx, data_operands(cx)?));
    hooks.verify("all_gather", |cx| global_channel(cx, 0));
    hooks.verify("all_reduce collective_reduce reduce_scatter", |cx| global_channel(cx, 1));
    hooks.verify("all_reduce collective_reduce reduce_scatter", reduction);
    hooks.verify("all_to_all", split_count);
    hooks.verify("collective_permute", source_target_pairs);
    hooks.verify("send", |cx| channel_type(cx, DEVICE_TO_HOST));
    hooks.verify("recv", |cx| channel_type(cx, HOST_TO_DEVICE));
    hooks.verify("recv infeed", tensors_then_token);
    hooks.verify("infeed", infeed_layout);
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
