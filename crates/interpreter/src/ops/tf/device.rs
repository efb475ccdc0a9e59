//! `tf_device`. Every device is this one.

use mlir_analyzer_tensor::require;

use crate::budget;
use crate::fault::Result;
use crate::machine::Machine;
use crate::ops::{Call, Outcome};
use crate::value::Value;

pub(in crate::ops) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    Ok(Some(match call.name {
        "launch" | "cluster" | "parallel_execute" => {
            let results =
                call.op.regions().map(|region| machine.run_region(Some(region), Vec::new()));
            results.collect::<Result<Vec<_>>>()?.concat()
        }
        "launch_func" | "cluster_func" => call.invoke(machine, "func", call.values(..)?)?,
        "replicate" => replicate(machine, call)?,
        _ => return Ok(None),
    }))
}

/// Operands and results list all replicas of one value, and then those of the next.
fn replicate<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Result<Vec<Value>> {
    let count = call.size_attr("n")?;
    let replicated = call.first_group_size()?;
    let mut replicas = Vec::new();
    for replica in 0..count {
        budget::iteration()?;
        let own = call.values(..replicated)?.into_iter().skip(replica).step_by(count);
        replicas.push(
            machine
                .run_region(call.op.region(0), own.chain(call.values(replicated..)?).collect())?,
        );
    }
    let each = replicas.first().map_or(0, Vec::len);
    require!(
        replicas.iter().all(|it| it.len() == each),
        "the replicas give different numbers of results"
    );
    Ok((0..each).flat_map(|at| replicas.iter().map(move |results| results[at].clone())).collect())
}
