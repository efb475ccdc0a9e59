//! Convolutions, pools, products and normalization.

use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Result, Runs, Tensor};
use mlir_analyzer_ir::{Code, Diagnostic, Type};
use mlir_analyzer_semantics::shape::rules::like;
use mlir_analyzer_semantics::shape::{Context, Outcome, Stop, array, products};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{
    self as algebra, self as tensor, ConvDims, Convolution, Dim, Padding, Shape, Window, require,
};
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::ops::checks::{constant, rank, result_fits, shape};
use mlir_analyzer_tf::ops::matrices::{infer_batch_matmul, verify_batch_matmul};

use super::arrays::keeps_scale;
use super::elementwise::{is_alike, is_stored_alike, operands_agree, storage};
use super::recurrent::set_features;
use crate::names::tfl::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[AVERAGE_POOL_2D, MAX_POOL_2D])
        .verify(keeps_scale)
        .shape(infer_pool)
        .kernel(run_pool);
    rows.row(&[BATCH_MATMUL])
        .verify(verify_batch_matmul)
        .shape(infer_batch_matmul)
        .products(products::matmul)
        .runs_as(tf::BATCH_MAT_MUL_V2);
    rows.row(&[BATCH_TO_SPACE_ND])
        .verify(keeps_scale)
        .shape(array::batch_to_space)
        .runs_as(tf::BATCH_TO_SPACE_ND);
    rows.row(&[CONV_2D])
        .verify(|cx| rank(cx, 0).and(rank(cx, 1)).and_then(|_| cx.shape_rule(conv_sizes)))
        .shape(|cx| conv(cx, &["h", "w"], ConvDims::channels_last(2)))
        .products(products::kernel::<0>)
        .kernel(run_convolution);
    rows.row(&[CONV_3D])
        .verify(gives_element_of::<2>)
        .verify(|cx| volume_channels(cx, 0, 3, 2))
        .shape(|cx| conv(cx, &["d", "h", "w"], ConvDims::spatial_first(3)))
        .products(products::kernel::<-1>)
        .kernel(run_convolution);
    rows.row(&[CONV_3D_TRANSPOSE])
        .verify(gives_element_of::<2>)
        .verify(gives_element_of::<3>)
        .verify(|cx| {
            cx.shapes(
                shape(cx, 0)
                    .dim(0)
                    .meet(5, "the length of the output shape and the rank of a volume"),
            )?;
            volume_channels(cx, 2, 4, 3)
        })
        .shape(|cx| transposed_conv(cx, 5, cx.shape(1).dim(3)))
        .kernel(run_transposed_convolution);
    rows.row(&[DEPTH_TO_SPACE])
        .verify(keeps_scale)
        .shape(|cx| cx.set(0, tensor::depth_to_space(&cx.shape(0), cx.attr_int("block_size")?, 3)?))
        .runs_as(tf::DEPTH_TO_SPACE);
    rows.row(&[DEPTHWISE_CONV_2D])
        .shape(|cx| conv(cx, &["h", "w"], ConvDims { batch: 3, feature: 0, spatial: vec![1, 2] }))
        .products(products::kernel::<-1>)
        .kernel(run_convolution);
    rows.row(&[EMBEDDING_LOOKUP])
        .shape(|cx| cx.set(0, tensor::take(&cx.shape(1), &cx.shape(0), 0, 0)?))
        .kernel(|call| call.tensor(1)?.take(&call.tensor(0)?, 0, 0));
    rows.row(&[FULLY_CONNECTED])
        .verify(verify_fully_connected)
        .shape(infer_fully_connected)
        .products(products::kernel::<0>)
        .kernel(|call| with_bias(call, 2, run_fully_connected(call)?));
    rows.row(&[L2_NORMALIZATION]).shape(like::<0>).kernel(|call| {
        let norm = call
            .tensor(0)?
            .widened()?
            .unary(Unary::Square)?
            .sum(&[-1], true)?
            .unary(Unary::Sqrt)?;
        call.tensor(0)?.widened()?.div(&norm.binary(Binary::Max, &norm.scalar(1e-6)?)?)
    });
    rows.row(&[LOCAL_RESPONSE_NORMALIZATION]).shape(like::<0>).runs_as(tf::LRN);
    rows.row(&[LOG_SOFTMAX]).runs_as(tf::LOG_SOFTMAX);
    rows.row(&[NON_MAX_SUPPRESSION_V4])
        .verify(boxes_have_corners)
        .shape(|cx| array::non_max_suppression(cx, true))
        .runs_as(tf::NON_MAX_SUPPRESSION_V4);
    rows.row(&[NON_MAX_SUPPRESSION_V5])
        .verify(boxes_have_corners)
        .shape(|cx| array::non_max_suppression(cx, true));
    rows.row(&[PRELU]).verify(|cx| operands_agree(cx, 0, 1, is_stored_alike)).verify(prelu).kernel(
        |call| {
            Tensor::formula([&call.tensor(0)?, &call.tensor(1)?], &|[x, alpha]| {
                if x >= 0.0 { x } else { alpha * x }
            })
        },
    );
    rows.row(&[RESIZE_BILINEAR])
        .verify(keeps_scale)
        .shape(array::resize)
        .runs_as(tf::RESIZE_BILINEAR);
    rows.row(&[RESIZE_NEAREST_NEIGHBOR])
        .verify(keeps_scale)
        .shape(array::resize)
        .runs_as(tf::RESIZE_NEAREST_NEIGHBOR);
    rows.row(&[RFFT2D]).shape(array::real_fft::<2, false>).runs_as(tf::RFFT2D);
    rows.row(&[SOFTMAX])
        .kernel(|call| call.tensor(0)?.widened()?.mul(&call.tensor_attr("beta")?)?.softmax());
    rows.row(&[SPACE_TO_BATCH_ND])
        .verify(keeps_scale)
        .shape(array::space_to_batch)
        .runs_as(tf::SPACE_TO_BATCH_ND);
    rows.row(&[SPACE_TO_DEPTH])
        .verify(keeps_scale)
        .shape(|cx| cx.set(0, tensor::space_to_depth(&cx.shape(0), cx.attr_int("block_size")?, 3)?))
        .runs_as(tf::SPACE_TO_DEPTH);
    rows.row(&[TRANSPOSE_CONV])
        .verify(gives_element_of::<2>)
        .verify(|cx| {
            let rank = cx.result(0)?.rank().map(|rank| rank as i64);
            cx.shapes(
                shape(cx, 0)
                    .dim(0)
                    .meet(rank, "the length of the output shape and the result's rank"),
            )?;
            let size = |size| if size == -1 { Dim::UNKNOWN } else { Dim::new(size) };
            result_fits(cx, 0, &constant(cx, 0)?.into_iter().map(size).collect())
        })
        .shape(|cx| transposed_conv(cx, 4, cx.shape(1).dim(0)))
        .products(|cx| Ok(cx.shape(2).element_count() * products::per_feature(cx.shape(1), -1)?))
        .kernel(run_transposed_convolution);
}

fn run_convolution(call: &Call<'_>) -> Result<Tensor> {
    with_bias(call, 2, call.tensor(0)?.widened()?.convolve(&call.tensor(1)?, &convolution(call)?)?)
}

fn run_transposed_convolution(call: &Call<'_>) -> Result<Tensor> {
    with_bias(
        call,
        3,
        call.tensor(2)?.widened()?.convolve_back(
            &call.tensor(1)?,
            &call.sizes(0)?,
            &convolution(call)?,
        )?,
    )
}

fn boxes_have_corners(cx: &Check<'_>) -> Verdict {
    ensure!(cx at cx.at_operand(0), cx.operand(0)?.dim(1) == Some(4), Code::ShapeMismatch, "a box has 4 coordinates");
    Ok(())
}

pub(crate) fn gives_element_of<const OPERAND: usize>(cx: &Check<'_>) -> Verdict {
    let operand =
        cx.op.operand(OPERAND).filter(|operand| !operand.ty().is_none()).or_unchecked()?;
    let (given, result) = (operand.ty().element(), cx.result(0)?.element());
    let is_nibble =
        |ty: Type| storage(ty).unwrap_or(ty).as_integer().is_some_and(|(width, _)| width == 4);
    if is_alike(given, result) || is_nibble(given) && is_nibble(result) {
        return Ok(());
    }
    let message =
        format!("the result must have this operand's element type, `{given}`, not `{result}`");
    Err(Diagnostic::new(Code::TypeMismatch, cx.at_operand(OPERAND), message)
        .label(operand, "defined here")
        .into())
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

fn verify_fully_connected(cx: &Check<'_>) -> Verdict {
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

/// The window along the axis whose attributes have that letter.
fn inferred_window(cx: &Context<'_>, axis: &str) -> Outcome<Window> {
    let padding = match cx.attr_str("padding")? {
        "SAME" => Padding::Same,
        "VALID" => Padding::VALID,
        _ => return Err(Stop::Unknown),
    };
    let stride = cx.attr_int(&format!("stride_{axis}"))?;
    let dilation = cx.attr_int(&format!("dilation_{axis}_factor")).unwrap_or(1);
    Ok(Window { stride, dilation, padding, ..Window::default() })
}

fn infer_pool(cx: &mut Context<'_>) -> Outcome {
    let sizes = [1, cx.attr_int("filter_height")?, cx.attr_int("filter_width")?, 1].map(Dim::new);
    let windows = [
        Window::default(),
        inferred_window(cx, "h")?,
        inferred_window(cx, "w")?,
        Window::default(),
    ];
    cx.set(0, tensor::pool(&cx.shape(0), &sizes, &windows)?)
}

/// The sizes of `conv_2d`, whatever the input's channels and the filter's.
fn conv_sizes(cx: &mut Context<'_>) -> Outcome {
    let (layout, windows) =
        (ConvDims::channels_last(2), vec![inferred_window(cx, "h")?, inferred_window(cx, "w")?]);
    let filter = cx.shape(1).with_dim(3, Dim::UNKNOWN);
    cx.set(0, Convolution::new(layout.clone(), layout, windows).apply(&cx.shape(0), &filter)?)
}

fn conv(cx: &mut Context<'_>, axes: &[&str], kernel: ConvDims) -> Outcome {
    let windows = axes.iter().map(|axis| inferred_window(cx, axis)).collect::<Outcome<_>>()?;
    let conv = Convolution::new(ConvDims::channels_last(axes.len()), kernel, windows);
    cx.set(0, conv.apply(&cx.shape(0), &cx.shape(1))?)
}

/// `(output shape, filter, input, bias)`.
fn transposed_conv(cx: &mut Context<'_>, rank: usize, features: Dim) -> Outcome {
    let stated = Shape::from(cx.shape_from(0).with_rank(rank, "the output")?);
    cx.set(0, stated.clone())?;
    let batch = if stated.dim(0).is_static() { stated.dim(0) } else { cx.shape(2).dim(0) };
    cx.set(0, Shape::of_rank(rank).with_dim(0, batch).with_dim(rank - 1, features))
}

/// Unless its axes are kept, the input is cut into rows as long as the filter's.
fn infer_fully_connected(cx: &mut Context<'_>) -> Outcome {
    let (input, [units, depth]) = (cx.shape(0), cx.shape(1).unpack("the filter")?);
    if !cx.flag("keep_num_dims") {
        return cx
            .set(0, [input.element_count().divide(depth, "the number of input elements")?, units]);
    }
    input.dim_back(0).meet(depth, "the contracted sizes")?;
    set_features(cx, &[units])
}

fn with_bias(call: &Call<'_>, index: usize, x: Tensor) -> Result<Tensor> {
    call.optional(index)?.map_or(Ok(x.clone()), |bias| x.add(&bias))
}

fn run_fully_connected(call: &Call<'_>) -> Result<Tensor> {
    if call.text("weights_format") != "DEFAULT" {
        return Err(call.unsupported("weights_format"));
    }
    let [x, filter] = [call.factor(0)?, call.tensor(1)?];
    let [units, depth] = filter.sizes()?;
    let rows = x.widened()?.reshape_inferring(&[-1, depth as i64])?;
    let product = rows.matmul(&filter.transpose_matrices()?)?;
    if call.flag("keep_num_dims") {
        require!(
            x.shape().last() == Some(&depth),
            "the input's last axis must have the size {depth}"
        );
        return product.reshape(&[&x.shape()[..x.rank() - 1], &[units]].concat());
    }
    // A vector gives a vector, if that is what the type says.
    if call.result_type()?.rank() == Some(1) { product.flatten() } else { Ok(product) }
}

/// Along the axis `d`, `h` or `w`.
fn actual_window(call: &Call<'_>, axis: char) -> Result<Window> {
    Ok(Window {
        stride: call.int_attr(&format!("stride_{axis}"))?,
        dilation: call.int_attr(&format!("dilation_{axis}_factor")).unwrap_or(1),
        input_dilation: 1,
        padding: if call.text("padding") == "SAME" {
            algebra::Padding::Same
        } else {
            algebra::Padding::VALID
        },
    })
}

/// For a transposed convolution, the one whose gradient it is.
fn convolution(call: &Call<'_>) -> Result<Convolution> {
    let (axes, kernel) = match call.name.as_str() {
        CONV_2D => ("hw", ConvDims::channels_last(2)),
        DEPTHWISE_CONV_2D | TRANSPOSE_CONV => {
            ("hw", ConvDims { batch: 3, feature: 0, spatial: vec![1, 2] })
        }
        _ => ("dhw", ConvDims::spatial_first(3)),
    };
    let windows = axes.chars().map(|axis| actual_window(call, axis)).collect::<Result<_>>()?;
    Ok(Convolution::new(ConvDims::channels_last(axes.len()), kernel, windows))
}

fn run_pool(call: &Call<'_>) -> Result<Tensor> {
    let size = [1, call.size_attr("filter_height")?, call.size_attr("filter_width")?, 1];
    let windows = [
        Window::default(),
        actual_window(call, 'h')?,
        actual_window(call, 'w')?,
        Window::default(),
    ];
    let kernel = if call.is(MAX_POOL_2D) { Tensor::max_pool } else { Tensor::average_pool };
    kernel(&call.tensor(0)?, &size, &windows)
}
