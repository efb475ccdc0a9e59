//! Folds of an op to its first operand, where the types show that it does nothing.

use mlir_analyzer_rewrite::{Match, Matched};

pub(crate) fn same_type(m: Match<'_>) -> Matched {
    m.fold_to(m.operand(0)?)
}

/// For an op that could give other sizes than it takes, behind a `?`.
pub(crate) fn same_static_shape(m: Match<'_>) -> Matched {
    m.result()?.static_shape()?;
    same_type(m)
}
