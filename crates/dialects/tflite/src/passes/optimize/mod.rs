//! Peephole optimizations of `tfl` ops.

mod activations;
mod affine_input;
mod affine_output;
mod fully_connected;
mod identities;
mod indexing;
mod matmul;
mod movement;
mod normalization;
mod one_hot;
mod reading;
mod reordering;
mod smooth_activations;
mod weights;

use mlir_analyzer_rewrite::{Fallible, OptionInfo, PassInfo, Patterns, Run, Scope};

use super::kernels::check_kernel;

const CANONICALIZE: OptionInfo =
    OptionInfo::flag("enable-canonicalization", true, "Canonicalize as well.");

const KEEP_INPUT_SCALE: OptionInfo = OptionInfo::flag(
    "disable-fuse-mul-and-fc",
    false,
    "Leave a multiplication by a vector out of the fully connected layer that follows it.",
);

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-optimize",
    summary: "Fuses activations, biases and scales into TFLite's layers, and simplifies the rest.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tfl"],
    options: &[CANONICALIZE, KEEP_INPUT_SCALE],
    run,
};

/// These go first, while the reshapes are still next to the products.
static AROUND_PRODUCTS: Patterns = Patterns::new(&[
    matmul::RESHAPES,
    fully_connected::SQUEEZED_INPUT,
    fully_connected::RESHAPES,
    movement::EARLY,
]);

static MAIN: Patterns = Patterns::new(&[
    smooth_activations::PATTERNS,
    normalization::PATTERNS,
    activations::PATTERNS,
    affine_output::CONVOLUTIONS,
    one_hot::PATTERNS,
    matmul::RESHAPES,
    matmul::TRANSPOSES,
    reordering::PATTERNS,
    identities::PATTERNS,
    indexing::PATTERNS,
    movement::PATTERNS,
    fully_connected::SQUEEZED_INPUT,
    fully_connected::PATTERNS,
    affine_output::FULLY_CONNECTED,
    affine_input::PATTERNS,
]);

/// These wait until the idioms have taken the ops that they need.
static LATE: Patterns = Patterns::new(&[
    normalization::LATE,
    affine_input::LATE,
    affine_output::LATE,
    fully_connected::RESHAPES,
    indexing::LATE,
    matmul::LATE,
    fully_connected::LATE,
    movement::LATE,
]);

fn run(run: &mut Run<'_>) -> Fallible {
    let canonical = if run.options.flag(&CANONICALIZE) { run.catalog.canonical() } else { &[] };
    run.check = (!run.catalog.has_fast_math()).then_some(check_kernel);
    let mut apply = |patterns: &[&Patterns]| {
        // Each run tries again all that is left.
        run.outcome.misses.clear();
        run.greedily(patterns)
    };
    apply(&[&AROUND_PRODUCTS])?;
    apply(&[&[&MAIN], canonical].concat())?;
    apply(&[&[&MAIN, &LATE], canonical].concat())
}
