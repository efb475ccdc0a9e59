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

const DIALECTS: &[Bundle] = &[
    Bundle {
        name: "affine",
        definitions: || include_str!("../definitions/affine.dialect").into(),
        hooks: &[syntax::affine_access::register, syntax::affine::register, ops::affine::register],
    },
    Bundle {
        name: "arith",
        definitions: || include_str!("../definitions/arith.dialect").into(),
        hooks: &[syntax::arith::register, ops::arith::register],
    },
    Bundle {
        name: "bufferization",
        definitions: || include_str!("../definitions/bufferization.dialect").into(),
        hooks: &[syntax::bufferization::register, ops::bufferization::register],
    },
    Bundle {
        name: "cf",
        definitions: || include_str!("../definitions/cf.dialect").into(),
        hooks: &[syntax::cf::register, ops::cf::register],
    },
    Bundle {
        name: "complex",
        definitions: || include_str!("../definitions/complex.dialect").into(),
        hooks: &[syntax::complex::register, ops::complex::register],
    },
    Bundle {
        name: "func",
        definitions: || include_str!("../definitions/func.dialect").into(),
        hooks: &[syntax::func::register, ops::func::register],
    },
    Bundle {
        name: "index",
        definitions: || include_str!("../definitions/index.dialect").into(),
        hooks: &[syntax::index::register, ops::index::register],
    },
    Bundle {
        name: "linalg",
        definitions: || include_str!("../definitions/linalg.dialect").into(),
        hooks: &[syntax::linalg::register, ops::linalg::register],
    },
    Bundle {
        name: "math",
        definitions: || include_str!("../definitions/math.dialect").into(),
        hooks: &[ops::math::register],
    },
    Bundle {
        name: "memref",
        definitions: || include_str!("../definitions/memref.dialect").into(),
        hooks: &[syntax::memref::register, ops::memref::register],
    },
    Bundle {
        name: "ml_program",
        definitions: || include_str!("../definitions/ml_program.dialect").into(),
        hooks: &[syntax::ml_program::register, ops::ml_program::register],
    },
    Bundle {
        name: "quant",
        definitions: || include_str!("../definitions/quant.dialect").into(),
        hooks: &[types::quant::register, ops::quant::register],
    },
    Bundle {
        name: "scf",
        definitions: || include_str!("../definitions/scf.dialect").into(),
        hooks: &[syntax::scf::register, ops::scf::register],
    },
    Bundle {
        name: "shape",
        definitions: || include_str!("../definitions/shape.dialect").into(),
        hooks: &[syntax::shape::register, ops::shape::register],
    },
    Bundle {
        name: "tensor",
        definitions: || include_str!("../definitions/tensor.dialect").into(),
        hooks: &[ops::tensor::register],
    },
    Bundle {
        name: "tosa",
        definitions: || include_str!("../definitions/tosa.dialect").into(),
        hooks: &[syntax::tosa::register, ops::tosa::register],
    },
    Bundle {
        name: "ub",
        definitions: || include_str!("../definitions/ub.dialect").into(),
        hooks: &[],
    },
    Bundle {
        name: "vector",
        definitions: || include_str!("../definitions/vector.dialect").into(),
        hooks: &[syntax::vector::register, ops::vector::register],
    },
];
