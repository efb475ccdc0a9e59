//! Folds of an op to its first operand, where the types show that it does nothing.

use crate::{Match, Matched};

pub fn same_type(m: Match<'_>) -> Matched {
    m.fold_to(m.operand(0)?)
}

/// For an op that could give other sizes than it takes, behind a `?`.
pub fn same_static_shape(m: Match<'_>) -> Matched {
    m.result()?.static_shape()?;
    same_type(m)
}
