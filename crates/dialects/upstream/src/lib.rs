//! MLIR's own dialects.

mod ops;
mod passes;
pub mod syntax;

use mlir_analyzer_rewrite::Family;
use mlir_analyzer_semantics::{Bundle, Hooks, types};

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

/// For a dialect whose formats gain keywords with each release of LLVM.
fn evolving(hooks: &mut Hooks) {
    hooks.every_op().syntax(|p, state| p.format_or_later(state), |p, op| p.format(op));
}

const DIALECTS: &[Bundle] = bundles! {
    "acc": [evolving],
    "affine": [syntax::affine_access::register, syntax::affine::register, ops::affine::register, ops::affine_values::register],
    "amdgpu": [evolving],
    "amx": [evolving],
    "arith": [syntax::arith::register, ops::arith::register],
    "arm_neon": [evolving],
    "arm_sme": [evolving],
    "arm_sve": [evolving],
    "async": [evolving],
    "bufferization": [syntax::bufferization::register, ops::bufferization::register],
    "cf": [syntax::cf::register, ops::cf::register],
    "complex": [syntax::complex::register, ops::complex::register],
    "emitc": [evolving],
    "func": [syntax::func::register, ops::func::register],
    "gpu": [evolving, syntax::gpu::register],
    "index": [syntax::index::register, ops::index::register],
    "irdl": [evolving],
    "linalg": [syntax::linalg::register, ops::linalg::register],
    "llvm": [evolving, syntax::llvm::register],
    "math": [ops::math::register],
    "memref": [syntax::memref::register, ops::memref::register],
    "ml_program": [syntax::ml_program::register, ops::ml_program::register],
    "mpi": [evolving],
    "nvgpu": [evolving],
    "nvvm": [evolving],
    "omp": [evolving],
    "pdl": [evolving],
    "pdl_interp": [evolving],
    "ptr": [evolving],
    "quant": [types::quant::register, ops::quant::register],
    "rocdl": [evolving],
    "scf": [syntax::scf::register, ops::scf::register],
    "shape": [syntax::shape::register, ops::shape::register],
    "shard": [evolving],
    "smt": [evolving],
    "sparse_tensor": [evolving],
    "spirv": [evolving],
    "tensor": [ops::tensor::register],
    "tosa": [syntax::tosa::register, ops::tosa::register],
    "transform": [evolving, syntax::func::register_sequences],
    "ub": [],
    "vector": [syntax::vector::register, ops::vector::register],
    "wasmssa": [evolving],
    "x86vector": [evolving],
    "xegpu": [evolving],
    "xevm": [evolving],
};
