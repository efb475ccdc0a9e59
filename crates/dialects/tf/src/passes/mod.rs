//! The passes over TensorFlow's graphs.

mod broadcast_fold;
mod builders;
mod constant_devices;
mod containers;
mod einsum;
mod executor;
mod freezing;
mod fused_kernel_matcher;
mod gpu_fusion;
mod handles;
mod layout;
mod lowering;
mod ops;
mod resource_ops;
mod shape_inference;
mod tpu;

use mlir_analyzer_rewrite::PassSet;

pub use self::builders::TfBuilders;
pub use self::einsum::EINSUM;
pub use self::lowering::LOWERINGS;

pub const SET: PassSet = PassSet {
    passes: &[
        broadcast_fold::PASS,
        constant_devices::PASS,
        containers::LISTS,
        containers::STACKS,
        einsum::PASS,
        executor::coarsening::PASS,
        executor::pruning::DEAD,
        executor::pruning::UNNEEDED,
        executor::replicas::PASS,
        freezing::globals::PASS,
        freezing::variables::PASS,
        fused_kernel_matcher::PASS,
        gpu_fusion::PASS,
        layout::ASSIGNMENT,
        layout::MOVE_TRANSPOSES,
        layout::OPTIMIZATION,
        lowering::PASS,
        resource_ops::IN_CLUSTER,
        resource_ops::PASS,
        shape_inference::PASS,
        tpu::clusters::PASS,
        tpu::merge_variables::PASS,
        tpu::space_to_depth::PASS,
    ],
    unlisted: &[lowering::UPSTREAM_NAME],
    ..PassSet::EMPTY
};
