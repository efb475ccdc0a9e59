//! The folds and canonical forms of TensorFlow's dialects.

pub(crate) mod folds;
