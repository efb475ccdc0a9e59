//! The passes over StableHLO and MHLO.

mod fuse_convolution;
pub mod matching;
pub mod reducer;
mod refine_arguments;
mod refine_shapes;
pub mod simplify;
mod transposes;

use mlir_analyzer_rewrite::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    fuse_convolution::PASS,
    refine_arguments::PASS,
    refine_shapes::PASS,
    simplify::DYNAMISM,
    simplify::FOLDER,
    simplify::OPTIMIZATION,
    simplify::SIMPLIFICATION,
    transposes::COMMUTE,
    transposes::FOLD_CONSTANT,
];
