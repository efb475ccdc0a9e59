//! `tfl`. A quantized op computes on the floats that its operands stand for.

mod aliases;
mod control;
mod layers;
mod recurrent;
mod sparse;

use super::{Call, Outcome, tf};
use crate::fault::Result;
use crate::kernels::Unary;
use crate::machine::Machine;
use crate::tensor::Tensor;
use crate::value::Value;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    if let Some(results) = control::run(machine, call)? {
        return Ok(Some(results));
    }
    // In these the activation is that of an inner step.
    if let Some(results) = recurrent::run(call)? {
        return Ok(Some(results));
    }
    let results = match aliases::in_tf(call.name) {
        Some(name) => tf::run(machine, &call.renamed(name))?,
        None => layers::run(call)?,
    };
    let finish = |value| match value {
        Value::Tensor(tensor) => activate(call, tensor).map(Value::from),
        other => Ok(other),
    };
    results.map(|all| all.into_iter().map(finish).collect()).transpose()
}

fn activate(call: &Call<'_>, x: Tensor) -> Result<Tensor> {
    match call.text("fused_activation_function") {
        "" | "NONE" => Ok(x),
        "RELU" => x.clamp_between(0.0, f64::INFINITY),
        "RELU6" => x.clamp_between(0.0, 6.0),
        "RELU_N1_TO_1" => x.clamp_between(-1.0, 1.0),
        "TANH" => x.unary(Unary::Tanh),
        _ => Err(call.unsupported("fused_activation_function")),
    }
}
