//! The passes for any dialect, and the folds and canonical forms that all passes use.

mod canonicalize;
mod cse;
mod evaluate;
mod inline;
mod regions;
mod sccp;
mod symbol_dce;
mod tf;
mod tfl;
mod traits;
mod unchanged;
mod upstream;

use mlir_analyzer_rewrite::{PassSet, Patterns};

pub const SET: PassSet = PassSet {
    passes: &[canonicalize::PASS, cse::PASS, inline::PASS, sccp::PASS, symbol_dce::PASS],
    folds: &[&FOLDS],
    canonical: &[&CANONICAL],
    ..PassSet::EMPTY
};

static FOLDS: Patterns = Patterns::new(&[
    tf::folds::FOLDS,
    tf::shapes::FOLDS,
    tf::executor::FOLDS,
    tfl::folds::FOLDS,
    upstream::arith::FOLDS,
    upstream::tensor::FOLDS,
    evaluate::FOLDS,
    traits::FOLDS,
]);

static CANONICAL: Patterns = Patterns::new(&[
    tf::algebra::CANONICAL,
    tf::concat::CANONICAL,
    tf::control::CANONICAL,
    tf::executor::CANONICAL,
    tf::shapes::CANONICAL,
    tf::versions::CANONICAL,
    tfl::canonical::CANONICAL,
    upstream::arith::CANONICAL,
    upstream::control::CANONICAL,
    upstream::tensor::CANONICAL,
]);
