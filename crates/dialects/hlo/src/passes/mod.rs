//! The passes over StableHLO and MHLO, and their way to TFLite.

mod composites;
mod fuse_convolution;
mod hlo;
mod legalize;
mod pooling;
mod reducer;
mod refine_shapes;
mod simplify;
mod transposes;

use mlir_analyzer_rewrite::PassSet;

pub const SET: PassSet = PassSet {
    passes: &[
        composites::PASS,
        fuse_convolution::PASS,
        legalize::PASS,
        refine_shapes::PASS,
        simplify::FOLDER,
        simplify::OPTIMIZATION,
        simplify::SIMPLIFICATION,
        transposes::COMMUTE,
        transposes::FOLD_CONSTANT,
    ],
    folds: &[&simplify::MHLO_FOLDS],
    canonical: &[&simplify::MHLO_CANONICAL],
    ..PassSet::EMPTY
};
