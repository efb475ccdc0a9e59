//! The CPU, the GPU and NNAPI. Their costs are rough guesses that only serve to rank choices.

use std::sync::LazyLock;

use mlir_analyzer_ir::{Op, Type};

use super::placement::{Inference, is_cast};
use super::target::{CPU, Target};
use super::transforms;
use crate::names::tfl;

/// The cost of an op of which a device has no model.
pub(crate) const UNMODELLED: f32 = 1e6;
/// The cost of an op whose sizes are not known.
const UNSIZED: f32 = 1e4;
const QUANTIZED_ON_CPU: f32 = 0.3;
const GPU_UNIT: f32 = 0.2;
const NNAPI_SPEEDUP: f32 = 5.0;
/// The ops that the GPU runs at a cost too small to count.
const FREE_ON_GPU: &[&str] = &[
    "abs", "average_pool_2d", "cos", "custom", "div", "exp", "hard_swish", "log", "logistic",
    "max_pool_2d", "maximum", "mean", "minimum", "mirror_pad", "pad", "pow", "prelu", "relu",
    "relu6", "rsqrt", "sin", "slice", "softmax", "space_to_depth", "sqrt", "square",
    "squared_difference", "strided_slice", "tanh", "transpose", "transpose_conv",
];

pub(crate) static BUILT_IN: LazyLock<[Target; 3]> = LazyLock::new(|| {
    let gpu = Target::new("GPU", runs_on_gpu, |op| cost_on_gpu(op).unwrap_or(UNMODELLED));
    let nnapi = Target::new("NNAPI", is_tfl, |op| cost_on_cpu(op) / NNAPI_SPEEDUP);
    [
        Target::new(CPU, is_tfl, cost_on_cpu),
        Target { transformations: vec![&transforms::GPU], ..gpu },
        Target { transformations: vec![&transforms::NNAPI], ..nnapi },
    ]
});

fn is_tfl(op: Op<'_>) -> bool {
    op.name().dialect() == "tfl"
}

/// What an op spends its time on, and how much of it if the shapes tell.
enum Work {
    Arithmetic(Option<i64>),
    Copying(Option<i64>),
}

impl Work {
    fn of(op: Op<'_>) -> Option<Work> {
        Some(match op.name().as_str() {
            tfl::ADD | tfl::MUL => Work::Arithmetic(op.result(0)?.ty().element_count()),
            tfl::CONV_2D | tfl::DEPTHWISE_CONV_2D | tfl::FULLY_CONNECTED => {
                Work::Arithmetic(layer_arithmetic(op))
            }
            tfl::CONCATENATION | tfl::RESHAPE | tfl::PACK => Work::Copying(
                op.operand_types().try_fold(0i64, |sum, ty| sum.checked_add(ty.element_count()?)),
            ),
            _ => return None,
        })
    }
}

/// A product and a sum for each weight at each position, and a sum for each biased output.
fn layer_arithmetic(op: Op<'_>) -> Option<i64> {
    let (weights, output) = (op.operand(1)?.ty().element_count()?, op.result(0)?.ty());
    let mut positions = output.static_shape()?.iter().rev().skip(1);
    let products = positions.try_fold(weights, |count, &size| count.checked_mul(size))?;
    let is_biased = op.operand_types().nth(2).and_then(Type::static_shape).is_some();
    products.checked_mul(2)?.checked_add(if is_biased { output.element_count()? } else { 0 })
}

fn priced(count: Option<i64>, unit: f32) -> f32 {
    count.map_or(UNSIZED, |count| count as f32 * unit)
}

fn cost_on_cpu(op: Op<'_>) -> f32 {
    let cost = match Work::of(op) {
        Some(Work::Arithmetic(count)) => priced(count, 1.0),
        Some(Work::Copying(count)) => priced(count, 0.5),
        None => return UNMODELLED,
    };
    if Inference::of(op).is_quantized() { cost * QUANTIZED_ON_CPU } else { cost }
}

fn cost_on_gpu(op: Op<'_>) -> Option<f32> {
    if is_tfl(op) && FREE_ON_GPU.contains(&op.name().mnemonic()) {
        return Some(0.0);
    }
    let (Work::Arithmetic(count) | Work::Copying(count)) =
        Work::of(op).filter(|_| !op.is(tfl::PACK))?;
    Some(priced(count, GPU_UNIT))
}

fn runs_on_gpu(op: Op<'_>) -> bool {
    is_cast(op) || cost_on_gpu(op).is_some() && Inference::of(op) == Inference::Float
}
