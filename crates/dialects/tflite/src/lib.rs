//! TFLite's dialect, and the ways to it.

mod ops;
pub mod passes;
mod syntax;

use mlir_analyzer_rewrite::Family;
use mlir_analyzer_semantics::Bundle;

/// A constant for the name of each op, by its dialect.
pub mod names {
    include!(concat!(env!("OUT_DIR"), "/names.rs"));
}

pub const FAMILY: Family = Family {
    dialects: &[Bundle {
        name: "tfl",
        definitions: || include_str!("../definitions/tfl.dialect").into(),
        hooks: &[syntax::register, ops::register],
    }],
    passes: passes::PASSES,
    pipelines: &[passes::HLO_TO_TFL, passes::TF_TO_TFL],
    canonical: &[&passes::CANONICAL],
    ..Family::EMPTY
};
