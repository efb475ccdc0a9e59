//! MLIR's own dialects.

mod affine;
mod arith;
mod control;
mod linalg;
mod math;
mod memref;
mod quant;
mod shape;
mod tensor;

pub(crate) use self::control::branch;
pub(super) use self::shape::broadcast_shapes;
use super::{Call, Outcome};
use crate::machine::Machine;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    match call.op.name().dialect() {
        "arith" => arith::run(call),
        "math" => math::run(call),
        "affine" => affine::run(machine, call),
        "linalg" => linalg::run(machine, call),
        "memref" | "bufferization" => memref::run(machine, call),
        "quant" | "quantfork" | "quantization" => quant::run(call),
        "tensor" if call.op.regions().len() > 0 => tensor::generate(machine, call),
        _ if call.op.regions().len() > 0 => control::run(machine, call),
        "func" | "cf" => control::run(machine, call),
        "shape" => shape::run(call),
        "tensor" => tensor::run(call),
        _ => Ok(None),
    }
}
