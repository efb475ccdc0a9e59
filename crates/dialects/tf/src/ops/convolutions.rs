//! Convolutions and pools, with their gradients.

use mlir_analyzer_interpreter::kernels::special;
use mlir_analyzer_interpreter::{self as interpreter, Call, Fault, Result, Runs, Tensor, sizes};
use mlir_analyzer_ir::{Attr, Code, count};
use mlir_analyzer_semantics::shape::rules::like;
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, Stop, array, products};
use mlir_analyzer_semantics::types::elements_compatible;
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{
    self as tensor, ConvDims, Convolution, Dim, Padding, Shape, Window, require,
};

use super::arrays::passed_on;
use super::checks::shape;
use super::elementwise::leak;
use super::layers::{add_bias, channels, is_channels_first};
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[AVG_POOL, AVG_POOL3D]).shape(infer_pool).kernel(|call| {
        actual_pool(call, 0)
            .and_then(|(size, windows)| call.tensor(0)?.average_pool(&size, &windows))
    });
    rows.row(&[AVG_POOL3D_GRAD]).shape(gradient::<0, 5>).kernel(run_average_pool_gradient);
    rows.row(&[AVG_POOL_GRAD]).shape(gradient::<0, 4>).kernel(run_average_pool_gradient);
    rows.row(&[CONV]).shape(conv_any).products(products::kernel::<-1>);
    rows.row(&[CONV2D])
        .verify(verify_convolution::<2>)
        .lenient()
        .shape(conv::<2>)
        .products(products::kernel::<-1>)
        .kernel(convolve);
    rows.row(&[CONV2D_BACKPROP_FILTER])
        .shape(gradient::<1, 4>)
        .products(|cx| gradient_products(cx, cx.result(0).shape()))
        .kernel(run_filter_gradient);
    rows.row(&[
        CONV2D_BACKPROP_FILTER_V2, CONV3D_BACKPROP_FILTER, DILATION2D_BACKPROP_FILTER,
        MAX_POOL3D_GRAD_GRAD, MAX_POOL_GRAD_GRAD, MAX_POOL_GRAD_GRAD_V2,
    ])
    .shape(like::<1>);
    rows.row(&[CONV2D_BACKPROP_INPUT])
        .verify(|cx| window_attrs(cx, 4))
        .shape(conv_input_gradient)
        .products(|cx| gradient_products(cx, cx.shape(1)))
        .kernel(input_gradient);
    rows.row(&[
        CONV2D_BACKPROP_INPUT_V2, CONV3D_BACKPROP_INPUT, DILATION2D_BACKPROP_INPUT,
        FRACTIONAL_MAX_POOL_GRAD, MAX_POOL_GRAD_V2, MAX_POOL_GRAD_WITH_ARGMAX,
    ])
    .shape(like::<0>);
    rows.row(&[CONV3D])
        .verify(verify_convolution::<3>)
        .lenient()
        .shape(conv::<3>)
        .products(products::kernel::<-1>)
        .kernel(convolve);
    rows.row(&[CONV3D_BACKPROP_FILTER_V2])
        .shape(gradient::<1, 5>)
        .products(|cx| gradient_products(cx, cx.result(0).shape()))
        .kernel(run_filter_gradient);
    rows.row(&[CONV3D_BACKPROP_INPUT_V2])
        .shape(gradient::<0, 5>)
        .products(|cx| gradient_products(cx, cx.shape(1)))
        .kernel(input_gradient);
    rows.row(&[DEPTHWISE_CONV2D_NATIVE])
        .shape(depthwise_conv)
        .products(products::depthwise)
        .kernel(convolve);
    rows.row(&[DEPTHWISE_CONV2D_NATIVE_BACKPROP_FILTER])
        .shape(gradient::<1, 4>)
        .products(|cx| gradient_products(cx, cx.result(0).shape().skip_back(1)))
        .kernel(run_filter_gradient);
    rows.row(&[DEPTHWISE_CONV2D_NATIVE_BACKPROP_INPUT])
        .shape(gradient::<0, 4>)
        .products(|cx| gradient_products(cx, cx.shape(1).skip_back(1)))
        .kernel(input_gradient);
    rows.row(&[DILATION2D]).shape(dilation);
    rows.row(&[EXTRACT_IMAGE_PATCHES, EXTRACT_VOLUME_PATCHES]).shape(patches);
    rows.row(&[_FUSED_CONV2D])
        .shape(conv::<2>)
        .products(products::kernel::<-1>)
        .kernel(|call| fused(call, convolve(call)?));
    rows.row(&[_FUSED_CONV3D, _FUSED_DEPTHWISE_CONV2D_NATIVE])
        .kernel(|call| fused(call, convolve(call)?));
    rows.row(&[MAX_POOL, MAX_POOL3D]).shape(infer_pool).kernel(|call| {
        actual_pool(call, 0).and_then(|(size, windows)| call.tensor(0)?.max_pool(&size, &windows))
    });
    rows.row(&[MAX_POOL3D_GRAD, MAX_POOL_GRAD]).shape(like::<0>).kernel(|call| {
        actual_pool(call, 0).and_then(|(size, windows)| {
            call.tensor(2)?.max_pool_back(&call.tensor(0)?, &size, &windows)
        })
    });
    rows.row(&[MAX_POOL_V2]).shape(pool_by_operands).kernel(|call| {
        call.tensor(0)?
            .max_pool(&call.sizes(1)?, &actual_windows(call, call.rank(0)?, &call.ints(2)?)?)
    });
    rows.row(&[MAX_POOL_WITH_ARGMAX]).shape(infer_pool);
}

fn run_average_pool_gradient(call: &Call<'_>) -> Result<Tensor> {
    actual_pool(call, 1).and_then(|(size, windows)| {
        call.tensor(1)?.average_pool_back(&call.sizes(0)?, &size, &windows)
    })
}

fn run_filter_gradient(call: &Call<'_>) -> Result<Tensor> {
    let shape = call.sizes(1)?;
    call.tensor(2)?
        .kernel_gradient(
            &call.tensor(0)?,
            &grouped(call, &shape)?,
            &actual_convolution(call, &call.tensor(0)?)?,
        )?
        .reshape(&shape)
}

fn window_attrs(cx: &Check<'_>, rank: usize) -> Verdict {
    for name in ["strides", "dilations"] {
        let steps = cx.ints(name)?;
        ensure!(cx at cx.at_attr(name), steps.len() == rank && steps.iter().all(|&step| step > 0),
            Code::InvalidAttribute, "`{name}` needs {}", count(rank, "positive number"));
    }
    Ok(())
}

fn verify_convolution<const SPATIAL: usize>(cx: &Check<'_>) -> Verdict {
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
    passed_on(cx, |input, output| elements_compatible(input.element(), output.element()))
}

/// The layout that `data_format` names.
pub(crate) fn layout(cx: &Context<'_>, spatial: usize) -> Outcome<ConvDims> {
    match cx.attr_str("data_format").unwrap_or("NHWC") {
        "NHWC" | "NDHWC" | "CHANNELS_LAST" => Ok(ConvDims::channels_last(spatial)),
        "NCHW" | "NCDHW" | "CHANNELS_FIRST" => Ok(ConvDims::channels_first(spatial)),
        _ => Err(Stop::Unknown),
    }
}

/// The windows along `axes`, from attributes that have an entry for every axis of the input.
fn inferred_windows(cx: &Context<'_>, strides: &[i64], axes: &[i64]) -> Outcome<Vec<Window>> {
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
pub(crate) fn padding(cx: &Context<'_>, explicit: &[i64]) -> Outcome<Padding> {
    match (cx.attr_str("padding")?, explicit) {
        ("SAME", _) => Ok(Padding::Same),
        ("VALID", _) => Ok(Padding::VALID),
        ("EXPLICIT", &[low, high, ..]) => Ok(Padding::Explicit(low, high)),
        _ => Err(Stop::Unknown),
    }
}

fn inferred_convolution(cx: &Context<'_>, spatial: usize) -> Outcome<Convolution> {
    let data = layout(cx, spatial)?;
    let windows = inferred_windows(cx, &cx.attr_ints("strides")?, &data.spatial)?;
    let kernel = match cx.attr_str("filter_format") {
        Ok("OIHW") => ConvDims::channels_first(spatial),
        Ok("HWIO") | Err(_) => ConvDims::spatial_first(spatial),
        Ok(_) => return Err(Stop::Unknown),
    };
    Ok(Convolution::new(data, kernel, windows))
}

fn conv<const SPATIAL: usize>(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, inferred_convolution(cx, SPATIAL)?.apply(&cx.shape(0), &cx.shape(1))?)
}

/// As much of [`conv`] as TensorFlow's verifier asks: it does not compare the channels.
fn conv_sizes<const SPATIAL: usize>(cx: &mut Context<'_>) -> Outcome {
    let conv = inferred_convolution(cx, SPATIAL)?;
    let mut filter = conv.kernel.read(&cx.shape(1), "the kernel")?;
    filter[1] = Dim::UNKNOWN;
    if cx.attr_str("padding") == Ok("SAME") {
        // The window's sizes do not matter, and the op loads even if they are 0.
        filter[2..].fill(Dim::UNKNOWN);
    }
    cx.set(0, conv.apply(&cx.shape(0), &conv.kernel.write(filter)?)?)
}

/// With any number of spatial axes, and one batch axis.
fn conv_any(cx: &mut Context<'_>) -> Outcome {
    let spatial = cx.shape(1).rank().and_then(|rank| rank.checked_sub(2));
    let spatial = spatial.filter(|_| cx.attr_int("batch_dims") == Ok(1)).known()?;
    cx.set(0, inferred_convolution(cx, spatial)?.apply(&cx.shape(0), &cx.shape(1))?)
}

fn depthwise_conv(cx: &mut Context<'_>) -> Outcome {
    let conv = inferred_convolution(cx, 2)?;
    let [height, width, channels, multiplier] = cx.shape(1).unpack("the filter")?;
    let features = conv.input.read(&cx.shape(0), "the input")?[1];
    let channels = features.meet(channels, "the input's and the filter's channels")?;
    cx.set(0, conv.apply(&cx.shape(0), &[height, width, Dim::ONE, channels * multiplier].into())?)
}

/// A window that takes the most of the input plus a filter for each channel.
fn dilation(cx: &mut Context<'_>) -> Outcome {
    let [height, width, channels] = cx.shape(1).unpack("the filter")?;
    cx.set(
        0,
        inferred_convolution(cx, 2)?
            .apply(&cx.shape(0), &[height, width, Dim::ONE, channels].into())?,
    )
}

/// `(input sizes, filter, gradient)`, where the sizes may be the spatial ones alone.
fn conv_input_gradient(cx: &mut Context<'_>) -> Outcome {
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
fn gradient_products(cx: &Context<'_>, kernel: Shape) -> Outcome<Dim> {
    Ok(cx.shape(2).element_count() * kernel.skip_back(1).element_count())
}

/// The result has that rank, and the shape that an operand spells.
pub(crate) fn gradient<const OPERAND: usize, const RANK: usize>(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape_from(OPERAND).with_rank(RANK, "the gradient")?)
}

fn pool_with(cx: &mut Context<'_>, sizes: &[i64], strides: &[i64]) -> Outcome {
    layout(cx, 2)?;
    let axes: Vec<_> = (0..sizes.len() as i64).collect();
    let sizes: Vec<_> = sizes.iter().copied().map(Dim::new).collect();
    cx.set_all(tensor::pool(&cx.shape(0), &sizes, &inferred_windows(cx, strides, &axes)?)?)
}

fn infer_pool(cx: &mut Context<'_>) -> Outcome {
    pool_with(cx, &cx.attr_ints("ksize")?, &cx.attr_ints("strides")?)
}

/// `(input, sizes, strides)`.
fn pool_by_operands(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, array::rank_only(&cx.shape(0), 0))?;
    pool_with(cx, &cx.ints(1)?, &cx.ints(2)?)
}

/// Each place of a window, with the window's elements in the channels.
fn patches(cx: &mut Context<'_>) -> Outcome {
    let sizes = Shape::new(&cx.attr_ints("ksizes")?);
    let dims = sizes.dims().known()?;
    let axes: Vec<_> = (0..dims.len() as i64).collect();
    let places =
        tensor::pool(&cx.shape(0), dims, &inferred_windows(cx, &cx.attr_ints("strides")?, &axes)?)?;
    cx.set(0, places.skip_back(1).then(&[places.dim_back(0) * sizes.element_count()].into()))
}

/// Applies the op that `call` has fused under that mnemonic.
pub(crate) fn activate(call: &Call<'_>, name: &str, x: Tensor) -> Result<Tensor> {
    match name {
        "LeakyRelu" => leak(&x, call.float_attr("leakyrelu_alpha").unwrap_or(0.2)),
        "GeluExact" | "GeluApproximate" => x.map_floats(&|x| special::gelu(x, name != "GeluExact")),
        _ => call.apply(&format!("tf.{name}"), x),
    }
}

/// Applies the ops in `fused_ops`, which take the operands after the first two.
pub(crate) fn fused(call: &Call<'_>, mut x: Tensor) -> Result<Tensor> {
    let mut arguments = call.tensors(2..)?.into_iter();
    let mut argument =
        || arguments.next().ok_or_else(|| Fault::trap("a fused op lacks an operand"));
    for name in call.read("fused_ops", Attr::as_array)? {
        x = match name.as_str().unwrap_or_default() {
            "BiasAdd" => add_bias(call, &x, &argument()?)?,
            "Add" => x.add(&argument()?)?,
            "FusedBatchNorm" => {
                let vectors = [argument()?, argument()?, argument()?, argument()?];
                x.batch_norm(channels(call, &x)?, vectors.each_ref(), call.float_attr("epsilon")?)?
            }
            name => activate(call, name, x)?,
        };
    }
    Ok(x)
}

/// One for every axis.
fn actual_windows(call: &Call<'_>, rank: usize, strides: &[i64]) -> Result<Vec<Window>> {
    let dilations = call.ints_attr("dilations").unwrap_or_else(|_| vec![1; rank]);
    let edges = match call.text("padding") {
        "EXPLICIT" => call.ints_attr("explicit_paddings")?,
        _ => vec![0; 2 * rank],
    };
    require!(
        strides.len() == rank && dilations.len() == rank && edges.len() == 2 * rank,
        "the strides, dilations or paddings do not suit rank {rank}"
    );
    let window = |axis: usize| {
        let padding = match call.text("padding") {
            "SAME" => Padding::Same,
            _ => Padding::Explicit(edges[2 * axis], edges[2 * axis + 1]),
        };
        Window { stride: strides[axis], dilation: dilations[axis], input_dilation: 1, padding }
    };
    Ok((0..rank).map(window).collect())
}

fn actual_convolution(call: &Call<'_>, data: &Tensor) -> Result<Convolution> {
    require!(data.rank() > 2, "the input has no spatial axis");
    let spatial = data.rank() - 2;
    let layout = if channels(call, data)? == 1 {
        ConvDims::channels_first(spatial)
    } else {
        ConvDims::channels_last(spatial)
    };
    let all = actual_windows(call, data.rank(), &call.ints_attr("strides")?)?;
    let windows = layout.spatial.iter().map(|&axis| all[axis as usize]).collect();
    Ok(Convolution::new(layout, ConvDims::spatial_first(spatial), windows))
}

/// A depthwise filter's shape as that of a convolution with a group for each channel.
fn grouped(call: &Call<'_>, filter: &[usize]) -> Result<Vec<usize>> {
    Ok(match *filter {
        [height, width, _, _] if call.name.contains("Depthwise") => {
            vec![height, width, 1, interpreter::count(&filter[2..])?]
        }
        _ => filter.to_vec(),
    })
}

fn convolve(call: &Call<'_>) -> Result<Tensor> {
    if !matches!(call.text("filter_format"), "" | "HWIO") {
        return Err(call.unsupported("filter_format"));
    }
    let [x, filter] = call.first()?;
    x.convolve(&filter.reshape(&grouped(call, filter.shape())?)?, &actual_convolution(call, &x)?)
}

/// The sizes and the windows of a pool over that operand.
fn actual_pool(call: &Call<'_>, operand: usize) -> Result<(Vec<usize>, Vec<Window>)> {
    Ok((
        sizes(&call.ints_attr("ksize")?)?,
        actual_windows(call, call.rank(operand)?, &call.ints_attr("strides")?)?,
    ))
}

fn input_gradient(call: &Call<'_>) -> Result<Tensor> {
    let ([_, filter, gradient], mut shape) = (call.first()?, call.sizes(0)?);
    let kernel = filter.reshape(&grouped(call, filter.shape())?)?;
    if let ([_, _], [_, _, features, _]) = (&shape[..], filter.shape()) {
        shape.insert(0, gradient.sizes::<4>()?[0]);
        shape.insert(channels(call, &gradient)?, *features);
    }
    gradient.convolve_back(&kernel, &shape, &actual_convolution(call, &gradient)?)
}
