//! The passes that take TensorFlow and HLO to TFLite, and that optimize, quantize and place a model.

mod builders;
mod canonical;
mod composite_funcs;
mod composites;
mod control_flow;
mod kernels;
mod legalize;
mod legalize_hlo;
mod lists;
mod optimize;
mod pooling;
mod prepare;
pub mod quantization;
mod reasons;
mod regions;
mod state;
pub mod targets;
mod tensor_list;
mod variables;
mod windows;

use mlir_analyzer_rewrite::{PassInfo, Patterns, PipelineInfo};

pub use self::builders::{ACTIVATION, Tfl, i32_attr};
pub use self::composite_funcs::custom_op;
pub use self::kernels::broadcast_limit;

pub(crate) const TF_TO_TFL: PipelineInfo = PipelineInfo {
    name: "tf-to-tfl",
    summary: "Takes a TensorFlow export to TFLite's ops, and leaves those that TFLite lacks.",
    passes: "tf-executor-graph-pruning, tf-executor-structure-control-flow, \
             tf-executor-island-coarsening, canonicalize, tf-saved-model-freeze-unwritten-tensors, \
             tf-shape-inference, tfl-open-calls, inline, tf-shape-inference, \
             tf-device-decompose-resource-ops, canonicalize, tfl-lower-lists, \
             tfl-legalize-tf-regions, tfl-prepare-tf, canonicalize, cse, tfl-legalize-variables-tf, \
             tfl-legalize-tf{widen-halves=true}, tfl-optimize, cse, symbol-dce, \
             tfl-legalize-saved-state, tfl-runtime-verify",
};

pub(crate) const HLO_TO_TFL: PipelineInfo = PipelineInfo {
    name: "hlo-to-tfl",
    summary: "Takes a JAX export, or other StableHLO or MHLO, to TFLite's ops.",
    passes: "composite-lowering, tfl-open-calls, inline, tfl-legalize-hlo{expand=true}, \
             canonicalize, cse, tfl-optimize, cse, symbol-dce, tfl-runtime-verify",
};

pub(crate) const PASSES: &[PassInfo] = &[
    composite_funcs::PASS,
    control_flow::BRANCHES,
    control_flow::LOOPS,
    kernels::PASS,
    lists::PASS,
    regions::LEGALIZE,
    regions::OPEN,
    state::PASS,
    legalize::PASS,
    optimize::PASS,
    prepare::PASS,
    tensor_list::PASS,
    variables::PASS,
    composites::PASS,
    legalize_hlo::PASS,
    quantization::dynamic_range::PASS,
    quantization::fake_quant::PASS,
    quantization::main_function::PASS,
    quantization::prepare::TF_PASS,
    quantization::prepare::TFL_PASS,
    quantization::quantize::PASS,
    quantization::sink_dequantize::PASS,
    quantization::sparse::PASS,
    targets::alternatives::PASS,
    targets::annotate::PASS,
    targets::cost::FUNCTION_PASS,
    targets::cost::OP_PASS,
    targets::pick::PASS,
    targets::raise::PASS,
    targets::transforms::GPU_PASS,
    targets::transforms::NNAPI_PASS,
];

pub(crate) static CANONICAL: Patterns = Patterns::new(&[canonical::CANONICAL]);
