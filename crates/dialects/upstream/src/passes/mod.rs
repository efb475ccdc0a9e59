//! The passes that follow calls, branches and loops, and the canonical forms.

pub(crate) mod canonical;
pub(crate) mod control;
pub(crate) mod inline;
pub(crate) mod sccp;

use mlir_analyzer_rewrite::Patterns;

pub(crate) static CANONICAL: Patterns =
    Patterns::new(&[canonical::ARITH, control::CANONICAL, canonical::TENSOR]);
