//! What the quantized kernel of each op asks of its operands and results.

use mlir_analyzer_ir::{Attr, Op, Type};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tf::names::tf;

use super::params::{Format, is_float_tensor};
use crate::names::tfl;

/// The ops that only move or pick values, which therefore keep their parameters.
const SAME_SCALE: &[&str] = &[
    "add_n", "average_pool_2d", "batch_to_space_nd", "broadcast_to", "concatenation",
    "depth_to_space", "dynamic_update_slice", "expand_dims", "fill", "gather", "gather_nd",
    "max_pool_2d", "maximum", "minimum", "mirror_pad", "pack", "pad", "padv2", "reduce_max",
    "reduce_min", "reshape", "resize_bilinear", "resize_nearest_neighbor", "scatter_nd", "select",
    "select_v2", "slice", "space_to_batch_nd", "space_to_depth", "split", "split_v", "squeeze",
    "strided_slice", "tile", "topk_v2", "transpose", "unpack",
];

/// The other ops that have a quantized kernel.
const RESCALING: &[&str] = &[
    "abs", "add", "basic_lstm", "batch_matmul", "bidirectional_sequence_lstm", "conv_2d",
    "depthwise_conv_2d", "div", "embedding_lookup", "equal", "exp", "fake_quant",
    "fully_connected", "gelu", "greater", "greater_equal", "hard_swish", "l2_normalization",
    "leaky_relu", "less", "less_equal", "log", "log_softmax", "logistic", "lstm", "mean", "mul",
    "one_hot", "prelu", "rank", "reduce_prod", "relu", "relu6", "relu_0_to_1", "relu_n1_to_1",
    "reverse_sequence", "reverse_v2", "rsqrt", "shape", "softmax", "sparse_to_dense", "sqrt",
    "squared_difference", "sub", "sum", "svdf", "tanh", "transpose_conv",
    "unidirectional_sequence_lstm", "unidirectional_sequence_rnn",
];

const TF_SAME_SCALE: &[&str] = &[
    "AvgPool", "Concat", "ConcatV2", "ExpandDims", "Identity", "IdentityN", "MaxPool", "PadV2",
    "Rank", "Reshape", "Select", "SelectV2", "Shape", "ShapeN", "Size", "Squeeze", "Transpose",
];

/// The name of a `tfl` op without its dialect; empty for any other op.
pub(crate) fn tfl_name(op: Op<'_>) -> &'static str {
    if op.is_exact() && op.name().dialect() == "tfl" { op.name().mnemonic() } else { "" }
}

pub(crate) fn has_quantized_kernel(op: Op<'_>) -> bool {
    let name = tfl_name(op);
    SAME_SCALE.contains(&name) && name != "add_n"
        || RESCALING.contains(&name)
        || op.attr("_tfl_quant_trait").and_then(Attr::as_str) == Some("fully_quantizable")
        || gives_floats_when_quantized(op)
}

/// A custom op can say that it takes quantized operands and keeps the types of its results.
pub(crate) fn gives_floats_when_quantized(op: Op<'_>) -> bool {
    let is_set = |name| op.attr(name).and_then(Attr::as_bool) == Some(true);
    let results = op.result_types().map(|ty| Some(ty.element()));
    is_set("_output_quantized")
        && is_set("_support_output_type_float_in_quantized_op")
        && (op.attr("_output_types").and_then(Attr::as_array))
            .is_some_and(|types| types.iter().map(Attr::as_type).eq(results))
}

/// Whose kernels a model is prepared for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Runtime {
    TfLite,
    TensorFlow,
}

/// An operand that is stored narrow, and symmetric where it can be.
#[derive(Clone, Copy)]
pub(crate) struct Filter {
    pub(crate) operand: usize,
    /// Along which it can have a scale for each channel.
    pub(crate) axis: Option<i64>,
}

/// An operand whose scale is the product of those of others, and of a number.
pub(crate) struct Bias {
    pub(crate) operand: usize,
    pub(crate) factors: Vec<usize>,
    pub(crate) multiplier: f64,
}

impl Bias {
    fn new(operand: usize, factors: impl Into<Vec<usize>>) -> Bias {
        Bias { operand, factors: factors.into(), multiplier: 1.0 }
    }
}

impl Runtime {
    pub(crate) fn keeps_scale(self, op: Op<'_>) -> bool {
        match self {
            Runtime::TfLite => SAME_SCALE.contains(&tfl_name(op)),
            Runtime::TensorFlow => {
                op.is_exact()
                    && op.name().dialect() == "tf"
                    && TF_SAME_SCALE.contains(&op.name().mnemonic())
            }
        }
    }

    pub(crate) fn filter(self, op: Op<'_>) -> Option<Filter> {
        let (operand, axis) = match (self, tfl_name(op)) {
            (Runtime::TensorFlow, _) => return composite_filter(composite_name(op)?),
            (_, "conv_2d" | "fully_connected" | "transpose_conv") => (1, Some(0)),
            (_, "depthwise_conv_2d") => (1, Some(3)),
            (_, "prelu") => (1, None),
            _ => return None,
        };
        Some(Filter { operand, axis })
    }

    pub(crate) fn biases(self, op: Op<'_>) -> Vec<Bias> {
        let has_bias = |name: &str| name.contains("with_bias") || name.contains("and_bias");
        match tfl_name(op) {
            "conv_2d" | "depthwise_conv_2d" | "fully_connected" | "conv_3d" => {
                vec![Bias::new(2, [0, 1])]
            }
            "transpose_conv" | "conv_3d_transpose" => vec![Bias::new(3, [1, 2])],
            "svdf" => vec![Bias::new(3, [2, 4])],
            "lstm" | "unidirectional_sequence_lstm" => lstm_biases(op),
            _ if self.filter(op).and(composite_name(op)).is_some_and(has_bias) => {
                vec![Bias::new(2, [0, 1])]
            }
            _ => Vec::new(),
        }
    }
}

/// TensorFlow's quantizer outlines each layer into a function whose name says what it does.
fn composite_name(op: Op<'_>) -> Option<&str> {
    op.attr("f").filter(|_| op.is(tf::PARTITIONED_CALL))?.as_symbol()?.strip_prefix("composite_")
}

fn composite_filter(name: &str) -> Option<Filter> {
    let layers = [
        ("conv2d", 1, Some(3)),
        ("matmul", 1, None),
        ("einsum", 1, None),
        ("conv3d", 1, Some(4)),
        ("gather", 0, None),
    ];
    let (_, operand, axis) = layers.into_iter().find(|(layer, ..)| name.contains(layer))?;
    Some(Filter { operand, axis })
}

pub(crate) const HIDDEN_INTERMEDIATE: &str = "effective_hidden_scale_intermediate";

pub(crate) fn has_operand(op: Op<'_>, index: usize) -> bool {
    op.operand(index).is_some_and(|operand| !operand.ty().is_none())
}

pub(crate) fn has_layer_norm(lstm: Op<'_>) -> bool {
    has_operand(lstm, 21)
}

fn lstm_biases(lstm: Op<'_>) -> Vec<Bias> {
    let gates = (0..4).map(|gate| match has_layer_norm(lstm) {
        true => Bias { multiplier: 1.0 / 1024.0, ..Bias::new(12 + gate, [20 + gate]) },
        false => Bias::new(12 + gate, [0, 1 + gate]),
    });
    let hidden = lstm.attr(HIDDEN_INTERMEDIATE).and_then(Attr::as_type).and_then(Uniform::of);
    let projection = hidden.map(|it| Bias { multiplier: it.scales[0], ..Bias::new(17, [16]) });
    gates.chain(projection).collect()
}

/// The parameters that the op's result has whatever its operands are.
pub(crate) fn fixed_output(op: Op<'_>, format: Format) -> Option<Uniform> {
    let half = 1i64 << (format.bits - 1);
    let (steps_in_one, zero_point) = match tfl_name(op) {
        "softmax" if format.bits > 8 => (half, 0),
        "logistic" if format.bits > 8 && format.is_centred => (half, 0),
        "log_softmax" if format.bits > 8 && format.is_centred => return None,
        "softmax" | "logistic" => (2 * half, -half),
        "tanh" | "l2_normalization" => (half, 0),
        "log_softmax" => (16, 127),
        _ => return None,
    };
    let result: Type = op.result_types().next().filter(|&ty| is_float_tensor(ty))?;
    let zero_point = if format.is_signed { zero_point } else { zero_point + half };
    Some(format.with_scale(result.element(), 1.0 / steps_in_one as f64, zero_point))
}

/// What an op can do with quantized weights while its activations stay floats.
pub(crate) struct Hybrid {
    pub(crate) weights: &'static [usize],
    pub(crate) axis: Option<i64>,
    /// Without one, the weights are dequantized before the op runs.
    pub(crate) has_kernel: bool,
    /// Whether it has `asymmetric_quantize_inputs`.
    pub(crate) quantizes_inputs: bool,
}

impl Hybrid {
    pub(crate) fn of(op: Op<'_>) -> Option<Hybrid> {
        const CELL: &[usize] = &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 16];
        const TWO_CELLS: &[usize] = &[
            1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 16, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 33,
            40, 41, 42, 43, 44, 45, 46, 47,
        ];
        let (weights, axis, has_kernel, quantizes_inputs): (&[usize], _, _, _) = match tfl_name(op)
        {
            "conv_2d" => (&[1], Some(0), true, false),
            "depthwise_conv_2d" => (&[1], Some(3), true, false),
            "fully_connected" => (&[1], Some(0), true, true),
            "batch_matmul" => (&[1], None, true, true),
            "transpose_conv" | "embedding_lookup" => (&[1], Some(0), false, false),
            "gather" => (&[0], None, false, false),
            "svdf" | "unidirectional_sequence_rnn" => (&[1, 2], None, true, true),
            "lstm" | "unidirectional_sequence_lstm" => (CELL, None, true, true),
            "bidirectional_sequence_lstm" => (TWO_CELLS, None, true, true),
            _ => return None,
        };
        Some(Hybrid { weights, axis, has_kernel, quantizes_inputs })
    }
}

pub(crate) fn custom_code(op: Op<'_>) -> Option<&str> {
    op.attr("custom_code").filter(|_| op.is(tfl::CUSTOM))?.as_str()
}
