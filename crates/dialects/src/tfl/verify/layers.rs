//! Convolutions, products and other layers that keep no state.

use mlir_analyzer_ir::Code;
use mlir_analyzer_tensor::{Dim, Shape};

use crate::Hooks;
use crate::tf::checks::{constant, rank, result_fits, shape};
use crate::tf::verify::batch_matmul;
use crate::tfl::shapes::conv_sizes;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("conv_2d", |cx| {
        rank(cx, 0).and(rank(cx, 1)).and_then(|_| cx.shape_rule(conv_sizes))
    });
    hooks.verify("conv_3d", |cx| volume_channels(cx, 0, 3, 2));
    hooks.verify("conv_3d_transpose", |cx| {
        cx.shapes(
            shape(cx, 0).dim(0).meet(5, "the length of the output shape and the rank of a volume"),
        )?;
        volume_channels(cx, 2, 4, 3)
    });
    hooks.verify("transpose_conv", |cx| {
        let rank = cx.result(0)?.rank().map(|rank| rank as i64);
        cx.shapes(
            shape(cx, 0).dim(0).meet(rank, "the length of the output shape and the result's rank"),
        )?;
        let size = |size| if size == -1 { Dim::UNKNOWN } else { Dim::new(size) };
        result_fits(cx, 0, &constant(cx, 0)?.into_iter().map(size).collect())
    });
    hooks.verify("fully_connected", fully_connected);
    hooks.verify("batch_matmul", batch_matmul);
    hooks.verify("prelu", prelu);
    hooks.verify("non_max_suppression_v4 non_max_suppression_v5", |cx| {
        ensure!(cx at cx.at_operand(0), cx.operand(0)?.dim(1) == Some(4), Code::ShapeMismatch, "a box has 4 coordinates");
        Ok(())
    });
    hooks.verify("blockwise_quantize blockwise_dequantize", blocks);
}

/// The shape of an operand, or nothing unless all of it is known: these rules ask for no less.
fn static_shape(cx: &Check<'_>, operand: usize) -> Shape {
    Some(shape(cx, operand)).filter(Shape::is_static).unwrap_or_default()
}

fn volume_channels(cx: &Check<'_>, input: usize, filter_axis: usize, bias: usize) -> Verdict {
    let filter = static_shape(cx, 1);
    cx.shapes(
        static_shape(cx, input)
            .dim(4)
            .meet(filter.dim(filter_axis), "the input's and the filter's channels"),
    )?;
    let biases = static_shape(cx, bias).element_count();
    cx.shapes(biases.meet(filter.dim(4), "the number of biases and the filter's last size"))
        .map(drop)
}

fn fully_connected(cx: &Check<'_>) -> Verdict {
    let (inputs, filter) = (static_shape(cx, 0).element_count(), static_shape(cx, 1));
    inputs.size().and(filter.dim(1).size()).filter(|&features| features != 0).or_unchecked()?;
    let rows = cx.shapes(inputs.divide(filter.dim(1), "the number of input elements"))?;
    let outputs = cx
        .result(0)?
        .element_count()
        .filter(|_| cx.case("weights_format").is_ok_and(|it| it == "DEFAULT"));
    cx.shapes(
        (rows * filter.dim(0))
            .meet(outputs, "the numbers of elements that the product and the result have"),
    )
    .map(drop)
}

fn prelu(cx: &Check<'_>) -> Verdict {
    let (input, slopes) = (static_shape(cx, 0), static_shape(cx, 1));
    if let Some(rank) = input.rank().and_then(|rank| rank.checked_sub(1)) {
        cx.shapes(slopes.with_rank(rank, "`alpha`, which has no batch,"))?;
    }
    cx.result(0)?.static_shape().or_unchecked()?;
    result_fits(cx, 0, &input)
}

fn blocks(cx: &Check<'_>) -> Verdict {
    let (block, input) = (cx.ints("block_shape")?, shape(cx, 0));
    ensure!(cx at cx.at_attr("block_shape"), block.iter().all(|&size| size > 0), Code::InvalidAttribute,
        "the sizes of a block must be positive");
    let sizes = cx.shapes(input.with_rank(block.len(), "a tensor with such blocks"))?;
    sizes
        .into_iter()
        .zip(block)
        .try_for_each(|(size, block)| cx.shapes(size.divide(block, "a size")).map(drop))
}
