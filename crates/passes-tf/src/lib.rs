//! The passes over TensorFlow's graphs.

mod broadcast_fold;
mod builders;
mod einsum;
mod fused_kernel_matcher;
mod lowering;
mod shape_inference;

use mlir_analyzer_rewrite::PassSet;

pub use self::builders::TfBuilders;
pub use self::einsum::EINSUM;
pub use self::lowering::LOWERINGS;

pub const SET: PassSet = PassSet {
    passes: &[
        broadcast_fold::PASS,
        einsum::PASS,
        fused_kernel_matcher::PASS,
        lowering::PASS,
        shape_inference::PASS,
    ],
    unlisted: &[lowering::UPSTREAM_NAME],
    ..PassSet::EMPTY
};
