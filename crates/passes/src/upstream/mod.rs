//! The common folds and canonical forms of MLIR's own dialects.

pub(crate) mod arith;
pub(crate) mod control;
pub(crate) mod tensor;
