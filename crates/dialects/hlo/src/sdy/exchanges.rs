//! What collectives give each device. The devices are the partitions of one replica.

use itertools::Itertools;
use mlir_analyzer_interpreter::Machine;
use mlir_analyzer_interpreter::Tensor;
use mlir_analyzer_interpreter::one;
use mlir_analyzer_interpreter::{Call, Fault, Result, Value};
use mlir_analyzer_ir::Op;
use mlir_analyzer_tensor::require;
use rustc_hash::FxHashMap;

use super::devices::Spread;
use crate::names::hlo::*;
use crate::ops::reductions::Body;
use crate::passes::matching::is_hlo;

pub(super) fn is_exchange(op: Op<'_>) -> bool {
    const EXCHANGES: [&str; 7] = [
        ALL_GATHER, ALL_REDUCE, ALL_TO_ALL, COLLECTIVE_BROADCAST, COLLECTIVE_PERMUTE, PARTITION_ID,
        REDUCE_SCATTER,
    ];
    is_hlo(op) && EXCHANGES.contains(&op.name().mnemonic())
}

pub(super) fn operand(all: &Spread, place: usize, index: usize) -> Result<&Value> {
    let values = all.get(&place).ok_or_else(|| {
        Fault::trap(format!(
            "device {place} has taken another path, so the others would wait for ever"
        ))
    })?;
    values.get(index).ok_or_else(|| Fault::trap(format!("value {index} is missing")))
}

/// `ids` has the id of the device at each place.
pub(super) fn exchange<'a>(
    machine: &mut Machine<'a>,
    call: &Call<'a>,
    ids: &[i64],
    operands: &Spread,
) -> Result<Spread> {
    if call.is(PARTITION_ID) {
        let id = |&place: &usize| {
            Ok((place, one(Tensor::from_ints(call.element()?, &[], vec![ids[place]])?)?))
        };
        return operands.keys().map(id).collect();
    }
    if call.flag("has_dynamic_root") {
        return Err(call.unsupported("has_dynamic_root"));
    }
    let groups = groups(call, ids)?;
    let mut results: Spread = operands.keys().map(|&place| (place, Vec::new())).collect();
    for index in 0..call.op.result_ids().len() {
        let tensor = |place: usize| operand(operands, place, index)?.tensor()?.dequantize();
        let mut received = FxHashMap::default();
        for group in groups.iter().filter(|group| group.iter().any(|it| operands.contains_key(it)))
        {
            let parts: Vec<_> = group.iter().map(|&place| tensor(place)).try_collect()?;
            match (call.is(COLLECTIVE_PERMUTE), &group[..]) {
                (true, &[_, target]) => received.extend([(target, parts[0].clone())]),
                _ => received.extend(group.iter().copied().zip(shares(machine, call, &parts)?)),
            }
        }
        for (&place, values) in &mut results {
            let own = tensor(place)?;
            let may_lack = call.is(COLLECTIVE_PERMUTE) || call.is(COLLECTIVE_BROADCAST);
            require!(
                may_lack || received.contains_key(&place),
                "device {} is in no group",
                ids[place]
            );
            let zeros = || Tensor::splat(own.element(), own.shape(), 0.0);
            values.push(received.remove(&place).map_or_else(zeros, Ok)?.into());
        }
    }
    Ok(results)
}

/// What each member of a group gets, from what each gives.
fn shares<'a>(machine: &mut Machine<'a>, call: &Call<'a>, parts: &[Tensor]) -> Result<Vec<Tensor>> {
    let count = parts.len();
    match call.name.mnemonic() {
        ALL_GATHER => Ok(vec![Tensor::concat(parts, call.int_attr("all_gather_dim")?)?; count]),
        ALL_REDUCE => Ok(vec![Body { machine, call }.fold(parts)?; count]),
        REDUCE_SCATTER => Body { machine, call }
            .fold(parts)?
            .split_evenly(call.int_attr("scatter_dimension")?, count),
        ALL_TO_ALL => {
            let (split, joined) =
                (call.int_attr("split_dimension")?, call.int_attr("concat_dimension")?);
            let pieces: Vec<_> =
                parts.iter().map(|it| it.split_evenly(split, count)).try_collect()?;
            let share = |to: usize| {
                Tensor::concat(&pieces.iter().map(|it| it[to].clone()).collect_vec(), joined)
            };
            (0..count).map(share).collect()
        }
        _ => Ok(vec![parts[0].clone(); count]),
    }
}

/// The places of the members of each group, or of each source and its target.
fn groups(call: &Call<'_>, ids: &[i64]) -> Result<Vec<Vec<usize>>> {
    let name = if call.is(COLLECTIVE_PERMUTE) { "source_target_pairs" } else { "replica_groups" };
    let listed = call.ints_attr(name).map_err(|_| call.unsupported(name))?;
    let width = call.read(name, |it| usize::try_from(it.value_type()?.dim(1)?).ok())?.max(1);
    let has_channel =
        call.find("channel_handle").and_then(|it| crate::numbers::int(it, "handle")) > Some(0);
    let lists_replicas = !has_channel
        || [ALL_GATHER, ALL_REDUCE, REDUCE_SCATTER].iter().any(|it| call.is(it))
            && !call.flag("use_global_device_ids");
    if lists_replicas && listed.iter().any(|&id| id > 0) {
        return Err(Fault::unsupported("more than one replica"));
    }
    let everyone = (0..ids.len()).sorted_by_key(|&place| ids[place]);
    let places: FxHashMap<_, _> = ids.iter().copied().zip(0..).collect();
    let place = |id: &i64| {
        places.get(id).copied().ok_or_else(|| Fault::trap(format!("the mesh has no device {id}")))
    };
    match (has_channel, call.is(COLLECTIVE_PERMUTE)) {
        (_, true) if listed.is_empty() => Ok(Vec::new()),
        (false, _) => Ok(everyone.map(|place| vec![place]).collect()),
        _ if lists_replicas || listed.is_empty() => Ok(vec![everyone.collect()]),
        _ => listed
            .chunks(width)
            .map(|group| group.iter().filter(|&&id| id >= 0).map(place).collect())
            .collect(),
    }
}
