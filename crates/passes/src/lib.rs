//! The passes for any dialect, and the folds and canonical forms that all passes use.

mod tf;
mod traits;

use mlir_analyzer_rewrite::{PassSet, Patterns};

static FOLDS: Patterns = Patterns::new(&[tf::folds::FOLDS, traits::FOLDS]);

pub const SET: PassSet = PassSet { folds: &[&FOLDS], ..PassSet::EMPTY };
