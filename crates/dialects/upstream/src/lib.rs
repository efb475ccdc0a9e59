//! MLIR's own dialects.

mod ops;
mod passes;
pub mod syntax;

use mlir_analyzer_rewrite::Family;
use mlir_analyzer_semantics::{Bundle, types};

/// A constant for the name of each op, by its dialect.
pub mod names {
    include!(concat!(env!("OUT_DIR"), "/names.rs"));
}

pub const FAMILY: Family = Family {
    dialects: DIALECTS,
    passes: &[passes::inline::PASS, passes::sccp::PASS],
    canonical: &[&passes::CANONICAL],
    ..Family::EMPTY
};

macro_rules! bundles {
    ($($name:literal: [$($hooks:path),*],)*) => {
        &[$(Bundle {
            name: $name,
            definitions: || include_str!(concat!("../definitions/", $name, ".dialect")).into(),
            hooks: &[$($hooks),*],
        }),*]
    };
}

const DIALECTS: &[Bundle] = bundles! {
    "acc": [],
    "affine": [syntax::affine_access::register, syntax::affine::register, ops::affine::register, ops::affine_values::register],
    "amdgpu": [],
    "amx": [],
    "arith": [syntax::arith::register, ops::arith::register],
    "arm_neon": [],
    "arm_sme": [],
    "arm_sve": [],
    "async": [],
    "bufferization": [syntax::bufferization::register, ops::bufferization::register],
    "cf": [syntax::cf::register, ops::cf::register],
    "complex": [syntax::complex::register, ops::complex::register],
    "emitc": [],
    "func": [syntax::func::register, ops::func::register],
    "gpu": [syntax::gpu::register],
    "index": [syntax::index::register, ops::index::register],
    "irdl": [],
    "linalg": [syntax::linalg::register, ops::linalg::register],
    "llvm": [syntax::llvm::register],
    "math": [ops::math::register],
    "memref": [syntax::memref::register, ops::memref::register],
    "ml_program": [syntax::ml_program::register, ops::ml_program::register],
    "mpi": [],
    "nvgpu": [],
    "nvvm": [],
    "omp": [],
    "pdl": [],
    "pdl_interp": [],
    "ptr": [],
    "quant": [types::quant::register, ops::quant::register],
    "rocdl": [],
    "scf": [syntax::scf::register, ops::scf::register],
    "shape": [syntax::shape::register, ops::shape::register],
    "shard": [],
    "smt": [],
    "sparse_tensor": [],
    "spirv": [],
    "tensor": [ops::tensor::register],
    "tosa": [syntax::tosa::register, ops::tosa::register],
    "transform": [syntax::func::register_sequences],
    "ub": [],
    "vector": [syntax::vector::register, ops::vector::register],
    "wasmssa": [],
    "x86vector": [],
    "xegpu": [],
    "xevm": [],
};
