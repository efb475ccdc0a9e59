//! The passes that take TensorFlow to TFLite, and optimize the result.

mod builders;
mod composite_funcs;
mod control_flow;
mod kernels;
mod legalize;
mod optimize;
mod prepare;
mod reasons;
mod tensor_list;
mod variables;
mod windows;

use mlir_analyzer_rewrite::{PassSet, PipelineInfo};

pub use self::builders::{ACTIVATION, Tfl, i32_attr};
pub use self::composite_funcs::custom_op;
pub use self::kernels::broadcast_limit;

const TF_TO_TFL: PipelineInfo = PipelineInfo {
    name: "tf-to-tfl",
    summary: "Takes a TensorFlow export to TFLite's ops, and leaves those that TFLite lacks.",
    passes: "tf-executor-graph-pruning, tf-executor-island-coarsening, canonicalize, \
             tf-shape-inference, inline, tf-shape-inference, tf-device-decompose-resource-ops, \
             canonicalize, tfl-optimize-functional-ops, tfl-legalize-tf-while, inline, \
             tfl-prepare-tf, canonicalize, cse, tfl-legalize-variables-tf, tfl-legalize-tf, \
             tfl-optimize, cse, symbol-dce, tfl-runtime-verify",
};

pub const SET: PassSet = PassSet {
    passes: &[
        composite_funcs::PASS,
        control_flow::BRANCHES,
        control_flow::LOOPS,
        kernels::PASS,
        legalize::PASS,
        optimize::PASS,
        prepare::PASS,
        tensor_list::PASS,
        variables::PASS,
    ],
    pipelines: &[TF_TO_TFL],
    ..PassSet::EMPTY
};
