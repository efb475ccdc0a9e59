//! `tfl`. A quantized op computes on the floats that its operands stand for.

mod aliases;
mod layers;

use mlir_analyzer_dialects::quant::Uniform;

use super::{Call, Outcome, tf};
use crate::fault::Result;
use crate::kernels::{Rounding, Unary};
use crate::tensor::Tensor;
use crate::value::Value;

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let results = match aliases::in_tf(call.name) {
        Some(name) => tf::run(&call.renamed(name))?,
        None => layers::run(call)?,
    };
    let finish = |(value, ty): (Value, _)| {
        let Value::Tensor(tensor) = value else { return Ok(value) };
        let tensor = activate(call, tensor)?;
        match Uniform::of(ty) {
            Some(_) if tensor.element().is_float() => {
                Ok(tensor.quantize(ty.element(), Rounding::AwayFromZero)?.into())
            }
            _ => Ok(tensor.into()),
        }
    };
    results.map(|all| all.into_iter().zip(call.op.result_types()).map(finish).collect()).transpose()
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
