//! The passes over TensorFlow's graphs.

mod broadcast_fold;
mod builders;
pub(crate) mod canonical;
mod constant_devices;
mod containers;
pub mod conventions;
mod einsum;
mod executor;
mod freezing;
mod fused_kernel_matcher;
mod gpu_fusion;
mod handles;
mod layout;
pub(crate) mod lowering;
mod ops;
mod resource_ops;
mod resources;
mod shape_inference;
mod tpu;

use mlir_analyzer_rewrite::PassInfo;

use self::executor::{coarsening, pruning, replicas};
use self::freezing::{globals, variables};
use self::tpu::{clusters, merge_variables, space_to_depth};

pub use self::builders::TfBuilders;
pub use self::einsum::EINSUM;
pub use self::lowering::LOWERINGS;

pub(crate) const PASSES: &[PassInfo] = &[
    broadcast_fold::PASS,
    constant_devices::PASS,
    containers::LISTS,
    containers::STACKS,
    einsum::PASS,
    coarsening::PASS,
    pruning::DEAD,
    pruning::UNNEEDED,
    replicas::PASS,
    executor::structure::PASS,
    globals::PASS,
    globals::UNWRITTEN,
    variables::PASS,
    fused_kernel_matcher::PASS,
    gpu_fusion::PASS,
    layout::ASSIGNMENT,
    layout::MOVE_TRANSPOSES,
    layout::OPTIMIZATION,
    lowering::PASS,
    resource_ops::IN_CLUSTER,
    resource_ops::PASS,
    shape_inference::PASS,
    clusters::PASS,
    merge_variables::PASS,
    space_to_depth::PASS,
];
