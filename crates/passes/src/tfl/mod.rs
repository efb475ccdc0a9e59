//! The folds and canonical forms of TFLite's dialect.

pub(crate) mod canonical;
pub(crate) mod folds;
