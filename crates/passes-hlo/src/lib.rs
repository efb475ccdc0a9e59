//! The passes over StableHLO and MHLO.

mod refine_shapes;

use mlir_analyzer_rewrite::PassSet;

pub const SET: PassSet = PassSet { passes: &[refine_shapes::PASS], ..PassSet::EMPTY };
