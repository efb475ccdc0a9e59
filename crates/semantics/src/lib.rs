//! The bundled dialects: definitions, syntax, verifiers and shape rules. Knows no salsa and no pass.

mod affine;
mod arith;
mod bufferization;
mod builtin;
mod cf;
mod check;
mod chlo;
mod complex;
mod func;
pub mod hlo;
mod index;
pub mod linalg;
mod math;
mod memref;
mod mhlo;
mod ml_program;
pub mod quant;
mod quantfork;
mod scf;
mod shape_dialect;
mod stablehlo;
mod tensor;
mod tf;
mod tf_device;
pub mod tf_executor;
mod tf_saved_model;
pub mod tf_type;
mod tfl;
mod tosa;
mod ub;
mod upstream;
mod vector;

mod hooks;
mod lists;
mod registry;
pub mod shape;
mod symbols;
pub mod verify;

use self::hooks::Hooks;
use self::registry::Bundle;

pub use self::hooks::Semantics;
pub use self::registry::{OpInfo, Registry};
pub use self::symbols::Symbols;
pub use self::tf::host_module;
pub use self::tf::shapes::proto::Message as XlaNumbers;

static BUNDLED: &[Bundle] = &[
    affine::DIALECT,
    arith::DIALECT,
    bufferization::DIALECT,
    builtin::DIALECT,
    cf::DIALECT,
    check::DIALECT,
    chlo::DIALECT,
    complex::DIALECT,
    func::DIALECT,
    index::DIALECT,
    linalg::DIALECT,
    math::DIALECT,
    memref::DIALECT,
    mhlo::DIALECT,
    ml_program::DIALECT,
    quant::DIALECT,
    quantfork::DIALECT,
    quantfork::RENAMED,
    scf::DIALECT,
    shape_dialect::DIALECT,
    stablehlo::DIALECT,
    tensor::DIALECT,
    tf::DIALECT,
    tf_device::DIALECT,
    tf_executor::DIALECT,
    tf_saved_model::DIALECT,
    tf_type::DIALECT,
    tfl::DIALECT,
    tosa::DIALECT,
    ub::DIALECT,
    vector::DIALECT,
];
