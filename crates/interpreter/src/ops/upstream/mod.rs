//! MLIR's own dialects.

mod arith;
mod control;
mod math;
mod shape;
mod tensor;

pub(crate) use self::control::branch;
pub(super) use self::shape::broadcast_shapes;
use super::{Call, Outcome};

pub(super) fn run(call: &Call<'_>) -> Outcome {
    match call.op.name().dialect() {
        "arith" => arith::run(call),
        "math" => math::run(call),
        "shape" => shape::run(call),
        "tensor" => tensor::run(call),
        _ => Ok(None),
    }
}
