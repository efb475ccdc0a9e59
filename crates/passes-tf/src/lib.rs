//! The passes over TensorFlow's graphs.

mod broadcast_fold;
mod fused_kernel_matcher;
mod shape_inference;

use mlir_analyzer_rewrite::PassSet;

pub const SET: PassSet = PassSet {
    passes: &[broadcast_fold::PASS, fused_kernel_matcher::PASS, shape_inference::PASS],
    ..PassSet::EMPTY
};
