//! Calls, random numbers, and collectives among the one device that there is.

use fastrand::Rng;
use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::require;

use crate::budget::room;
use crate::fault::{Fault, Result};
use crate::kernels::random::keyed_by;
use crate::machine::Machine;
use crate::ops::{Call, Outcome, check, many, one};
use crate::tensor::{Tensor, count, sizes};

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    match call.name {
        "composite" => call.invoke(machine, "decomposition", call.values(..)?).map(Some),
        "custom_call" => custom_call(machine, call),
        "rng" => one(random(call, &mut machine.world()?.rng(call.op))?),
        "rng_bit_generator" => machine.world().and_then(|_| random_bits(call)),
        "replica_id" | "partition_id" => machine.world().and_then(|_| one(Tensor::from_size(0)?)),
        "all_gather"
        | "all_reduce"
        | "all_to_all"
        | "reduce_scatter"
        | "collective_broadcast"
        | "cross-replica-sum" => {
            alone(machine, call, "replica_groups")?;
            call.values(..).map(Some)
        }
        "collective_permute" => match alone(machine, call, "source_target_pairs")?.is_empty() {
            true => one(Tensor::splat(call.element()?, &call.shape(0)?, 0.0)?),
            false => call.values(..).map(Some),
        },
        "trace" => Ok(Some(Vec::new())),
        _ => Ok(None),
    }
}

/// The devices in the attribute `name`, if all are the first.
fn alone(machine: &Machine<'_>, call: &Call<'_>, name: &str) -> Result<Vec<i64>> {
    machine.world()?;
    let devices = call.ints_attr(name).ok().filter(|all| all.iter().all(|&it| it <= 0));
    devices.ok_or_else(|| Fault::unsupported("more than one device"))
}

fn custom_call<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let target = call.text("call_target_name");
    let results = match target.split_once('.') {
        Some(("check", name)) => check::run(machine, &call.renamed(name))?,
        Some(("mhlo", name @ ("erf" | "tan"))) => super::elementwise::run(&call.renamed(name))?,
        Some(("mhlo", "topk")) => {
            let k = call.result_shape()?.pop().unwrap_or(0);
            let is_largest =
                call.find("mhlo.attributes").and_then(|it| it.as_dict()?.get("largest")?.as_bool());
            many(call.tensor(0)?.top_k(k, is_largest != Some(false))?)?
        }
        _ if matches!(target, "Sharding" | "annotate_device_placement") => Some(call.values(..)?),
        Some(("stablehlo", "shape_refinement_operand_wrapper")) => Some(call.values(..1)?),
        _ if target == "shape_assertion" => {
            require!(call.int(0)? != 0, "{}", call.text("error_message"));
            Some(Vec::new())
        }
        _ => None,
    };
    results.map(Some).ok_or_else(|| Fault::unsupported(format!("the custom call `{target}`")))
}

fn random(call: &Call<'_>, rng: &mut Rng) -> Result<Tensor> {
    let ([a, b], shape) = (call.first()?, call.sizes(2)?);
    match call.text("rng_distribution") {
        "NORMAL" => Tensor::normal(rng, &shape)?.mul(&b)?.add(&a),
        _ => Tensor::uniform_between(rng, &shape, &a, &b),
    }
}

/// The bits depend on the state alone, but are not those of the algorithm that the op names.
fn random_bits(call: &Call<'_>) -> Outcome {
    let state = call.tensor(0)?.expanded()?;
    let mut rng = keyed_by(state.stored_bits());
    let mut bits = |ty: Type, shape: &[usize]| {
        let unused = 64 - ty.element().width().unwrap_or(64).clamp(1, 64);
        let words = (0..room(count(shape)?)?).map(|_| rng.u64(..) >> unused);
        Tensor::from_bits(ty.element(), shape, words.collect())
    };
    let output = call.op.result_types().next_back().and_then(|ty| Some((ty, ty.static_shape()?)));
    let (ty, shape) =
        output.ok_or_else(|| Fault::unsupported("a result whose shape is not static here"))?;
    many([bits(state.element(), state.shape())?, bits(ty, &sizes(shape)?)?])
}
