//! The shape rule of each `tosa` op. Those that work element by element follow from their traits.

use mlir_analyzer_tensor::{self as tensor, ConvDims, Convolution, Dim, Padding, Shape, Window};

use crate::Hooks;
use crate::shape::rules::{self, like};
use crate::shape::values::{self, combine};
use crate::shape::{Context, Fact, Known, Outcome, Rule, array, products};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
    hooks.products("conv2d conv3d", products::kernel::<0>);
    hooks.products("depthwise_conv2d", products::depthwise);
    hooks.products("matmul", products::matmul);
}

const RULES: &[(&str, Rule)] = &[
    ("const const_shape", |cx| cx.set_fact(0, &Fact::constant(cx.attr("values")?))),
    ("identity", rules::identity),
    ("negate rescale reverse scatter table cast_from_block_scaled", like::<0>),
    ("cast_to_block_scaled", |cx| {
        let (input, block) = (cx.shape(0), block_size(cx)?);
        let blocks = input.dim_back(0).divide(block, "the last size")?;
        cx.set_each([input.clone(), input.skip_back(1).then(&[blocks].into())])
    }),
    ("mul", |cx| cx.set(0, tensor::broadcast(&cx.shape(0), &cx.shape(1))?)),
    ("argmax", |cx| cx.set(0, tensor::reduce(&cx.shape(0), &[cx.attr_int("axis")?], false)?)),
    ("reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum", |cx| {
        cx.set(0, tensor::reduce(&cx.shape(0), &[cx.attr_int("axis")?], true)?)
    }),
    ("avg_pool2d max_pool2d", pool),
    ("conv2d", |cx| conv(cx, 2, &cx.shape(1))),
    ("conv3d", |cx| conv(cx, 3, &cx.shape(1))),
    ("depthwise_conv2d", depthwise_conv),
    ("transpose_conv2d", transposed_conv),
    ("matmul", |cx| matmul(cx, 1, false)),
    ("matmul_t_block_scaled", |cx| matmul(cx, 2, true)),
    ("rfft2d", |cx| {
        let [batch, height, width] = cx.shape(0).unpack("the input")?;
        cx.set_all([batch, height, width.map(|width| Some(width / 2 + 1))])
    }),
    ("concat", |cx| {
        cx.set(0, tensor::concat(&cx.shapes(0..cx.operand_count()), cx.attr_int("axis")?)?)
    }),
    ("pad", array::pad),
    ("reshape", rules::reshape),
    ("slice", array::slice),
    ("tile", |cx| {
        let input = cx.shape(0);
        let multiples: Vec<_> =
            array::per_axis(cx, 1, &input)?.into_iter().map(array::count).collect();
        cx.set(0, tensor::tile(&input, &multiples)?)
    }),
    ("transpose", |cx| cx.set(0, tensor::transpose(&cx.shape(0), &cx.attr_ints("perms")?)?)),
    ("gather", |cx| cx.set(0, tensor::take(&ranked(cx, 0, 3)?, &ranked(cx, 1, 2)?, 1, 1)?)),
    ("resize", resize),
    ("cond_if", |cx| {
        let arguments = cx.facts_from(1);
        cx.branches(2, |cx, index| cx.region(index, &arguments))
    }),
    ("while_loop", rules::while_regions),
    ("dim", |cx| cx.set_values(0, vec![cx.shape(0).dim(cx.attr_int("axis")? as usize)])),
    ("add_shape", |cx| combine(cx, |a, b| a + b)),
    ("sub_shape", |cx| combine(cx, |a, b| a - b)),
    ("mul_shape", |cx| combine(cx, values::times)),
    ("div_floor_shape", |cx| combine(cx, values::quotient)),
    ("div_ceil_shape", |cx| combine(cx, values::ceiling_quotient)),
    ("mod_shape", |cx| combine(cx, values::modulus)),
    ("max_shape", |cx| combine(cx, values::greater)),
    ("min_shape", |cx| combine(cx, values::lesser)),
    ("concat_shape", |cx| {
        let lists = (0..cx.operand_count()).map(|operand| cx.values(operand));
        cx.set_values(0, lists.collect::<Outcome<Vec<_>>>()?.concat())
    }),
    ("slice_shape", |cx| {
        let start = cx.int(1)?;
        values::pick(cx, 0, 0, start..start.saturating_add(cx.int(2)?))
    }),
];

fn ranked(cx: &Context<'_>, operand: usize, rank: usize) -> Outcome<Shape> {
    Ok(cx.shape(operand).with_rank(rank, &format!("operand {operand}"))?.into())
}

fn block_size(cx: &Context<'_>) -> Outcome<i64> {
    cx.attr_str("block_size")?.rsplit('_').next().and_then(|size| size.parse().ok()).known()
}

/// The windows of the spatial axes, whose padding is in the attribute `pad`.
fn windows(cx: &Context<'_>, pad: &str) -> Outcome<Vec<Window>> {
    let (pads, dilations) = (cx.attr_ints(pad)?, cx.attr_ints("dilation").unwrap_or_default());
    let window = |(axis, (stride, pad)): (usize, (i64, &[i64]))| {
        let dilation = dilations.get(axis).copied().unwrap_or(1);
        Window { stride, dilation, padding: Padding::Explicit(pad[0], pad[1]), ..Window::default() }
    };
    Ok(cx
        .attr_ints("stride")?
        .into_iter()
        .zip(pads.chunks_exact(2))
        .enumerate()
        .map(window)
        .collect())
}

fn pool(cx: &mut Context<'_>) -> Outcome {
    let sizes: Vec<_> =
        [vec![1], cx.attr_ints("kernel")?, vec![1]].concat().into_iter().map(Dim::new).collect();
    let windows = [vec![Window::default()], windows(cx, "pad")?, vec![Window::default()]].concat();
    cx.set(0, tensor::pool(&cx.shape(0), &sizes, &windows)?)
}

fn conv(cx: &mut Context<'_>, spatial: usize, kernel: &Shape) -> Outcome {
    let layout = ConvDims::channels_last(spatial);
    let conv = Convolution::new(layout.clone(), layout, windows(cx, "pad")?);
    cx.set(0, conv.apply(&cx.shape(0), kernel)?)?;
    set_biased_features(cx, spatial + 2)
}

fn depthwise_conv(cx: &mut Context<'_>) -> Outcome {
    let [height, width, channels, multiplier] = cx.shape(1).unpack("the weights")?;
    let channels = cx.shape(0).dim(3).meet(channels, "the input's and the weights' channels")?;
    conv(cx, 2, &[channels * multiplier, height, width, Dim::ONE].into())
}

fn transposed_conv(cx: &mut Context<'_>) -> Outcome {
    let (input, kernel) =
        (cx.shape(0).unpack::<4>("the input")?, cx.shape(1).unpack::<4>("the weights")?);
    let mut output = [input[0], Dim::UNKNOWN, Dim::UNKNOWN, kernel[0]];
    for (axis, mut window) in (1..3).zip(windows(cx, "out_pad")?) {
        // The amounts are added to the output, where a window's padding would crop it.
        if let Padding::Explicit(low, high) = window.padding {
            window.padding = Padding::Explicit(low.saturating_neg(), high.saturating_neg());
        }
        output[axis] = window.transposed_output(input[axis], kernel[axis])?;
    }
    cx.set(0, output)?;
    set_biased_features(cx, 4)
}

/// The bias has one entry, or one for each feature of the result.
fn set_biased_features(cx: &mut Context<'_>, rank: usize) -> Outcome {
    let bias = Some(cx.shape(2).dim(0)).filter(|size| size.size() > Some(1)).known()?;
    cx.set(0, Shape::of_rank(rank).with_dim(rank - 1, bias))
}

fn matmul(cx: &mut Context<'_>, rhs: usize, is_transposed: bool) -> Outcome {
    cx.set(0, tensor::matmul(&ranked(cx, 0, 3)?, &ranked(cx, rhs, 3)?, false, is_transposed)?)
}

/// `(input, scale, offset, border)`, where the scale of each axis is a fraction.
fn resize(cx: &mut Context<'_>) -> Outcome {
    let [batch, height, width, channels] = cx.shape(0).unpack("the input")?;
    cx.set(0, [batch, Dim::UNKNOWN, Dim::UNKNOWN, channels])?;
    let (scale, offset, border) = (cx.ints(1)?, cx.ints(2)?, cx.ints(3)?);
    let scaled = |axis: usize, size: Dim| {
        let span = (size - 1) * *scale.get(2 * axis)? - *offset.get(axis)? + *border.get(axis)?;
        span.size()?
            .checked_div(*scale.get(2 * axis + 1)?)?
            .checked_add(1)
            .filter(|&size| size >= 0)
    };
    cx.set(0, [batch, scaled(0, height).into(), scaled(1, width).into(), channels])
}
