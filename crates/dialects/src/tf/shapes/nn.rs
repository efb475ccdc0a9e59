//! Convolutions, pooling, normalization and losses.

use mlir_analyzer_tensor::{
    self as tensor, ConvDims, Convolution, Dim, Padding, Shape, Window, require,
};

use crate::shape::{Context, Known, Outcome, Stop, array, rules};

/// The layout that `data_format` names.
fn layout(cx: &Context<'_>, spatial: usize) -> Outcome<ConvDims> {
    match cx.attr_str("data_format").unwrap_or("NHWC") {
        "NHWC" | "NDHWC" | "CHANNELS_LAST" => Ok(ConvDims::channels_last(spatial)),
        "NCHW" | "NCDHW" | "CHANNELS_FIRST" => Ok(ConvDims::channels_first(spatial)),
        _ => Err(Stop::Unknown),
    }
}

/// The windows along `axes`, from attributes that have an entry for every axis of the input.
fn windows(cx: &Context<'_>, strides: &[i64], axes: &[i64]) -> Outcome<Vec<Window>> {
    let dilations =
        cx.attr_ints("dilations").or_else(|_| cx.attr_ints("rates")).unwrap_or_default();
    let explicit = cx.attr_ints("explicit_paddings").unwrap_or_default();
    let window = |&axis: &i64| {
        let axis = axis as usize;
        let padding = padding(cx, explicit.get(2 * axis..).unwrap_or_default())?;
        let dilation = dilations.get(axis).copied().unwrap_or(1);
        Ok(Window { stride: *strides.get(axis).known()?, dilation, padding, ..Window::default() })
    };
    axes.iter().map(window).collect()
}

/// What the `padding` attribute says of an axis whose explicit amounts start `explicit`.
pub(super) fn padding(cx: &Context<'_>, explicit: &[i64]) -> Outcome<Padding> {
    match (cx.attr_str("padding")?, explicit) {
        ("SAME", _) => Ok(Padding::Same),
        ("VALID", _) => Ok(Padding::VALID),
        ("EXPLICIT", &[low, high, ..]) => Ok(Padding::Explicit(low, high)),
        _ => Err(Stop::Unknown),
    }
}

fn convolution(cx: &Context<'_>, spatial: usize) -> Outcome<Convolution> {
    let data = layout(cx, spatial)?;
    let windows = windows(cx, &cx.attr_ints("strides")?, &data.spatial)?;
    let kernel = match cx.attr_str("filter_format") {
        Ok("OIHW") => ConvDims::channels_first(spatial),
        Ok("HWIO") | Err(_) => ConvDims::spatial_first(spatial),
        Ok(_) => return Err(Stop::Unknown),
    };
    Ok(Convolution::new(data, kernel, windows))
}

pub(super) fn conv<const SPATIAL: usize>(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, convolution(cx, SPATIAL)?.apply(&cx.shape(0), &cx.shape(1))?)
}

/// As much of [`conv`] as TensorFlow's verifier asks: it does not compare the channels.
pub(crate) fn conv_sizes<const SPATIAL: usize>(cx: &mut Context<'_>) -> Outcome {
    let conv = convolution(cx, SPATIAL)?;
    let mut filter = conv.kernel.read(&cx.shape(1), "the kernel")?;
    filter[1] = Dim::UNKNOWN;
    if cx.attr_str("padding") == Ok("SAME") {
        // The window's sizes do not matter, and the op loads even if they are 0.
        filter[2..].fill(Dim::UNKNOWN);
    }
    cx.set(0, conv.apply(&cx.shape(0), &conv.kernel.write(filter)?)?)
}

/// With any number of spatial axes, and one batch axis.
pub(super) fn conv_any(cx: &mut Context<'_>) -> Outcome {
    let spatial = cx.shape(1).rank().and_then(|rank| rank.checked_sub(2));
    let spatial = spatial.filter(|_| cx.attr_int("batch_dims") == Ok(1)).known()?;
    cx.set(0, convolution(cx, spatial)?.apply(&cx.shape(0), &cx.shape(1))?)
}

pub(super) fn depthwise_conv(cx: &mut Context<'_>) -> Outcome {
    let conv = convolution(cx, 2)?;
    let [height, width, channels, multiplier] = cx.shape(1).unpack("the filter")?;
    let features = conv.input.read(&cx.shape(0), "the input")?[1];
    let channels = features.meet(channels, "the input's and the filter's channels")?;
    cx.set(0, conv.apply(&cx.shape(0), &[height, width, Dim::ONE, channels * multiplier].into())?)
}

/// A window that takes the most of the input plus a filter for each channel.
pub(super) fn dilation(cx: &mut Context<'_>) -> Outcome {
    let [height, width, channels] = cx.shape(1).unpack("the filter")?;
    cx.set(0, convolution(cx, 2)?.apply(&cx.shape(0), &[height, width, Dim::ONE, channels].into())?)
}

/// `(input sizes, filter, gradient)`, where the sizes may be the spatial ones alone.
pub(super) fn conv_input_gradient(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::of_rank(4))?;
    let (data, sizes) = (layout(cx, 2)?, cx.shape_from(0));
    let batch = data.read(&cx.shape(2), "the gradient")?[0];
    if let Some(&[height, width]) = sizes.dims() {
        return cx.set(0, data.write([batch, cx.shape(1).dim(2), height, width])?);
    }
    cx.set(0, sizes)?;
    cx.set(0, data.write([batch])?)
}

/// Either gradient of a convolution takes as many multiply-adds as the convolution itself.
pub(super) fn gradient_products(cx: &Context<'_>, kernel: Shape) -> Outcome<Dim> {
    Ok(cx.shape(2).element_count() * kernel.skip_back(1).element_count())
}

/// The result has that rank, and the shape that an operand spells.
pub(super) fn gradient<const OPERAND: usize, const RANK: usize>(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape_from(OPERAND).with_rank(RANK, "the gradient")?)
}

fn pool_with(cx: &mut Context<'_>, sizes: &[i64], strides: &[i64]) -> Outcome {
    layout(cx, 2)?;
    let axes: Vec<_> = (0..sizes.len() as i64).collect();
    let sizes: Vec<_> = sizes.iter().copied().map(Dim::new).collect();
    cx.set_all(tensor::pool(&cx.shape(0), &sizes, &windows(cx, strides, &axes)?)?)
}

pub(super) fn pool(cx: &mut Context<'_>) -> Outcome {
    pool_with(cx, &cx.attr_ints("ksize")?, &cx.attr_ints("strides")?)
}

/// `(input, sizes, strides)`.
pub(super) fn pool_by_operands(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, array::rank_only(&cx.shape(0), 0))?;
    pool_with(cx, &cx.ints(1)?, &cx.ints(2)?)
}

/// Each place of a window, with the window's elements in the channels.
pub(super) fn patches(cx: &mut Context<'_>) -> Outcome {
    let sizes = Shape::new(&cx.attr_ints("ksizes")?);
    let dims = sizes.dims().known()?;
    let axes: Vec<_> = (0..dims.len() as i64).collect();
    let places = tensor::pool(&cx.shape(0), dims, &windows(cx, &cx.attr_ints("strides")?, &axes)?)?;
    cx.set(0, places.skip_back(1).then(&[places.dim_back(0) * sizes.element_count()].into()))
}

fn channel_axis(cx: &Context<'_>, rank: usize) -> Outcome<usize> {
    Ok(layout(cx, rank.checked_sub(2).known()?)?.feature as usize)
}

pub(super) fn bias_add(cx: &mut Context<'_>) -> Outcome {
    let (input, [bias]) = (cx.shape(0), cx.shape(1).unpack("the bias")?);
    cx.set(0, input.clone())?;
    let axis = channel_axis(cx, input.rank().known()?)?;
    let channels = input.dim(axis).meet(bias, "the number of channels and the size of the bias")?;
    cx.set(0, input.with_dim(axis, channels))
}

pub(super) fn bias_gradient(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::of_rank(1))?;
    let input = cx.shape(0);
    cx.set(0, [input.dim(channel_axis(cx, input.rank().known()?)?)])
}

/// The shape of a normalized operand, and that of a list with an entry for each of its channels,
/// such as the operand after it.
fn normalized(cx: &Context<'_>, operand: usize) -> Outcome<(Shape, Shape)> {
    let rank = cx.attr_str("data_format").map_or(4, str::len);
    let axis = channel_axis(cx, rank)?;
    let input = Shape::from(cx.shape(operand).with_rank(rank, "the input")?);
    let [scale] = cx.shape(operand + 1).unpack("the scale")?;
    let channels =
        input.dim(axis).meet(scale, "the number of channels and the size of the scale")?;
    Ok((input.with_dim(axis, channels), [channels].into()))
}

pub(super) fn batch_norm(cx: &mut Context<'_>) -> Outcome {
    let (output, list) = normalized(cx, 0)?;
    cx.set_each([output].into_iter().chain(vec![list; 4]))
}

pub(super) fn batch_norm_gradient(cx: &mut Context<'_>) -> Outcome {
    let (input, list) = normalized(cx, 1)?;
    let input = rules::common_shape(&[cx.shape(0), input])?;
    (3..5).for_each(|unused| cx.suggest(unused, Shape::new(&[0])));
    cx.set_each([input, list.clone(), list])
}

/// Labels with a weight for each class.
pub(super) fn cross_entropy(cx: &mut Context<'_>) -> Outcome {
    let matrix = |shape: Shape| if shape.rank().is_some() { shape } else { Shape::of_rank(2) };
    let both = tensor::broadcast(&matrix(cx.shape(0)), &matrix(cx.shape(1)))?;
    let [batch, _] = both.unpack("the logits")?;
    cx.set_each([[batch].into(), both])
}

/// Labels that each name a class.
pub(super) fn sparse_cross_entropy(cx: &mut Context<'_>) -> Outcome {
    let ([batch, classes], [labels]) =
        (cx.shape(0).unpack("the logits")?, cx.shape(1).unpack("the labels")?);
    let batch = batch.meet(labels, "the batch sizes")?;
    cx.set_each([[batch].into(), [batch, classes].into()])
}

pub(super) fn space_to_depth(cx: &mut Context<'_>) -> Outcome {
    let channels = channel_axis(cx, 4)?;
    cx.set(0, tensor::space_to_depth(&cx.shape(0), cx.attr_int("block_size")?, channels)?)
}

pub(super) fn depth_to_space(cx: &mut Context<'_>) -> Outcome {
    let channels = channel_axis(cx, 4)?;
    cx.set(0, tensor::depth_to_space(&cx.shape(0), cx.attr_int("block_size")?, channels)?)
}

/// `(images, amounts)`, with square blocks.
pub(super) fn move_square_blocks(cx: &mut Context<'_>, apply: array::BlockMove) -> Outcome {
    let images = Shape::from(cx.shape(0).with_rank(4, "the input")?);
    let pads = array::pads(cx, 1, Some(2))?;
    require!(pads.len() == 2, "each spatial axis needs one pair of amounts");
    cx.set(0, apply(&images, &[Dim::new(cx.attr_int("block_size")?); 2], &pads)?)
}

/// `(image, boxes, box indices, size)`.
pub(super) fn crop_and_resize(cx: &mut Context<'_>) -> Outcome {
    let [height, width] = cx.shape_from(3).unpack("the crop")?;
    cx.set(0, [cx.shape(1).dim(0), height, width, cx.shape(0).dim(3)])
}

/// `(images, transforms, size, ...)`.
pub(super) fn transform_images(cx: &mut Context<'_>) -> Outcome {
    let [height, width] = cx.shape_from(2).unpack("the output")?;
    cx.set(0, [cx.shape(0).dim(0), height, width, cx.shape(0).dim(3)])
}

pub(super) fn decode_image(cx: &mut Context<'_>) -> Outcome {
    let channels = cx.attr_int("channels").ok().filter(|&channels| channels > 0);
    cx.set(0, [Dim::UNKNOWN, Dim::UNKNOWN, channels.into()])
}
