//! The passes that share a TFLite model out among devices.

mod alternatives;
mod annotate;
mod builtin;
mod cost;
mod pick;
mod placement;
mod raise;
mod target;
mod to_float;
mod transforms;

use mlir_analyzer_rewrite::PassSet;

pub use self::target::Target;

pub const SET: PassSet = PassSet {
    passes: &[
        alternatives::PASS,
        annotate::PASS,
        cost::FUNCTION_PASS,
        cost::OP_PASS,
        pick::PASS,
        raise::PASS,
        transforms::GPU_PASS,
        transforms::NNAPI_PASS,
    ],
    ..PassSet::EMPTY
};
