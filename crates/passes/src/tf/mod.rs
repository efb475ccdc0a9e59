//! The passes over TensorFlow's dialect.

pub(crate) mod broadcast_fold;
pub(crate) mod folds;
pub(crate) mod fused_kernel_matcher;
