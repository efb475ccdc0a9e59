//! Convolutions, products, losses and quantization.

use mlir_analyzer_ir::{Attr, Code, count};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape};

use crate::Hooks;
use crate::tf::checks::{rank, result_fits, shape};
use crate::tf::shapes::nn::conv_sizes;
use crate::tf_type::elements_compatible;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("Conv2D", convolution::<2>);
    hooks.verify("Conv3D", convolution::<3>);
    hooks.verify("Conv2DBackpropInput", |cx| window_attrs(cx, 4));
    hooks.verify("BiasAdd", |cx| {
        let channels = shape(cx, 0).dim(channel_axis(cx)?);
        cx.shapes(
            channels.meet(shape(cx, 1).dim(0), "the number of channels and the length of the bias"),
        )
        .map(drop)
    });
    hooks.verify("BiasAddGrad", |cx| channel_axis(cx).map(drop));
    hooks.verify("BatchMatMul", |cx| {
        let (lhs, rhs) = (shape(cx, 0).skip_back(2), shape(cx, 1).skip_back(2));
        let mut pairs = lhs.dims().or_unchecked()?.iter().zip(rhs.dims().or_unchecked()?);
        pairs.try_for_each(|(lhs, &rhs)| cx.shapes(lhs.meet(rhs, "the batch sizes")).map(drop))
    });
    hooks.verify("BatchMatMul BatchMatMulV2", batch_matmul);
    hooks.verify("Einsum", |cx| {
        ensure!(
            cx,
            (1..=2).contains(&cx.op.operands().len()),
            Code::Arity,
            "the op takes one or two operands"
        );
        Ok(())
    });
    hooks.verify("Qr", |cx| {
        let sizes = [0, 1].map(|axis| shape(cx, 0).dim_back(axis).size());
        ensure!(
            cx,
            sizes.iter().flatten().all(|&size| size <= i32::MAX.into()),
            Code::ShapeMismatch,
            "the sizes of the matrices must fit in 32 bits"
        );
        Ok(())
    });
    hooks.verify("SoftmaxCrossEntropyWithLogits", |cx| {
        let both = cx.shapes(tensor::broadcast(&shape(cx, 0), &shape(cx, 1)))?;
        cx.shapes(both.with_rank(2, "the broadcast of features and labels")).map(drop)
    });
    hooks.verify("SparseSoftmaxCrossEntropyWithLogits", |cx| {
        cx.shapes(
            shape(cx, 0).dim(0).meet(shape(cx, 1).dim(0), "the batch sizes of features and labels"),
        )
        .map(drop)
    });
    hooks.verify("FakeQuantWithMinMaxArgs", |cx| {
        let end = |name| cx.attr(name).and_then(Attr::as_float).or_unchecked();
        let (min, max) = (end("min")?, end("max")?);
        ensure!(cx at cx.at_attr("min"), min.partial_cmp(&max).is_none_or(|order| order.is_lt()),
            Code::InvalidAttribute, "the range from {min} to {max} is empty");
        Ok(())
    });
    hooks.verify("FakeQuantWithMinMaxVarsPerChannel", |cx| {
        let channels = shape(cx, 0).dim_back(0);
        let fits =
            |end| channels.meet(shape(cx, end).dim(0), "the numbers of channels and of ranges");
        cx.shapes(fits(1).and(fits(2))).map(drop)
    });
    hooks.verify(
        "UniformDequantize UniformQuantize UniformQuantizedAdd UniformQuantizedClipByValue UniformQuantizedConvolution
         UniformQuantizedConvolutionHybrid UniformQuantizedDot UniformQuantizedDotHybrid UniformRequantize",
        quantization_parameters,
    );
}

fn is_channels_first(cx: &Check<'_>) -> bool {
    cx.case("data_format").is_ok_and(|layout| layout.starts_with("NC"))
}

fn channel_axis(cx: &Check<'_>) -> Verdict<usize> {
    let rank = rank(cx, 0)?;
    if !is_channels_first(cx) {
        return rank.checked_sub(1).or_unchecked();
    }
    cx.shapes(shape(cx, 0).require_min_rank(3, "an operand with its channels first"))?;
    Ok(1)
}

fn window_attrs(cx: &Check<'_>, rank: usize) -> Verdict {
    for name in ["strides", "dilations"] {
        let steps = cx.ints(name)?;
        ensure!(cx at cx.at_attr(name), steps.len() == rank && steps.iter().all(|&step| step > 0),
            Code::InvalidAttribute, "`{name}` needs {}", count(rank, "positive number"));
    }
    Ok(())
}

fn convolution<const SPATIAL: usize>(cx: &Check<'_>) -> Verdict {
    let rank = SPATIAL + 2;
    if cx.case("padding")? == "EXPLICIT" {
        let amounts = cx.ints("explicit_paddings")?;
        ensure!(cx at cx.at_attr("explicit_paddings"), amounts.len() == 2 * rank && amounts.iter().all(|&it| it >= 0),
            Code::InvalidAttribute, "`explicit_paddings` needs {} numbers that are not negative", 2 * rank);
    }
    window_attrs(cx, rank)?;
    let channels = shape(cx, 0).dim(if is_channels_first(cx) { 1 } else { rank - 1 });
    cx.shapes(channels.divide(shape(cx, 1).dim(SPATIAL), "the number of input channels"))?;
    cx.shape_rule(conv_sizes::<SPATIAL>)?;
    super::passed_on(cx, |input, output| elements_compatible(input.element(), output.element()))
}

/// As TFLite has it too. Neither compares the sizes that are contracted.
pub(crate) fn batch_matmul(cx: &Check<'_>) -> Verdict {
    let (flip_lhs, flip_rhs) = (cx.flag("adj_x"), cx.flag("adj_y"));
    let contracted = rank(cx, 0)?.saturating_sub(if flip_lhs { 2 } else { 1 });
    rank(cx, 1)?;
    let lhs = shape(cx, 0).with_dim(contracted, Dim::UNKNOWN);
    result_fits(cx, 0, &cx.shapes(tensor::matmul(&lhs, &shape(cx, 1), flip_lhs, flip_rhs))?)
}

/// The operands `*scales` and `*zero_points` after them are scalars, or vectors if `*quantization_axis` is not -1.
fn quantization_parameters(cx: &Check<'_>) -> Verdict {
    for (index, operand) in cx.def.operands.iter().enumerate() {
        let Some(prefix) = operand.name.strip_suffix("scales") else { continue };
        let per_axis = cx.int(&format!("{prefix}quantization_axis"))? != -1;
        let what = if per_axis {
            "a parameter for each channel"
        } else {
            "a parameter for the whole tensor"
        };
        let [scales, zero_points] =
            [index, index + 1].map(|at| shape(cx, at).with_rank(per_axis.into(), what));
        let (scales, zero_points) =
            (Shape::from(cx.shapes(scales)?), Shape::from(cx.shapes(zero_points)?));
        cx.shapes(scales.meet(&zero_points, "the shapes of the scales and the zero points"))?;
    }
    Ok(())
}
