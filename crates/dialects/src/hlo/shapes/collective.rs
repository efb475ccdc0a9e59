//! Ops that split and join tensors among processes.

use mlir_analyzer_tensor::{Dim, Shape, require};

use super::movement::axis_of;
use crate::shape::{Context, Outcome, rules};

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

pub(super) fn all_gather(cx: &mut Context<'_>) -> Outcome {
    for index in 0..cx.result_count() {
        let (part, whole) = (cx.shape(index), cx.result(index).shape());
        let axis = joined_axis(cx, "all_gather_dim", &part, &whole)?;
        let total = unless_written(whole.dim(axis), part.dim(axis) * group_size(cx));
        cx.set(index, part.with_dim(axis, total))?;
    }
    Ok(())
}

pub(super) fn reduce_scatter(cx: &mut Context<'_>) -> Outcome {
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

pub(super) fn all_to_all(cx: &mut Context<'_>) -> Outcome {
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
