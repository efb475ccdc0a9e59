//! The passes for any dialect, and the rewrites that dialects share.

pub mod canonicalize;
mod cse;
pub mod evaluate;
pub mod regions;
pub mod symbol_dce;
mod traits;
pub mod unchanged;

use crate::{Family, Patterns};

pub(crate) const GENERAL: Family = Family {
    passes: &[canonicalize::PASS, cse::PASS, symbol_dce::PASS],
    folds: &[&FOLDS],
    ..Family::EMPTY
};

static FOLDS: Patterns = Patterns::new(&[traits::FOLDS]);
