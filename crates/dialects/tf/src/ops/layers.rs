//! Biases, normalization and losses.

use mlir_analyzer_interpreter::kernels::compare::Comparison;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Result, Results, Runs, Tensor, many};
use mlir_analyzer_ir::Type;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_tensor::{self as tensor, Shape, require};

use super::checks::{rank, shape};
use super::convolutions::{activate, layout};
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BIAS_ADD])
        .verify(|cx| {
            let channels = shape(cx, 0).dim(checked_channel_axis(cx)?);
            cx.shapes(
                channels
                    .meet(shape(cx, 1).dim(0), "the number of channels and the length of the bias"),
            )
            .map(drop)
        })
        .shape(bias_add)
        .kernel(|call| add_bias(call, &call.tensor(0)?, &call.tensor(1)?));
    rows.row(&[BIAS_ADD_GRAD])
        .verify(|cx| checked_channel_axis(cx).map(drop))
        .shape(bias_gradient)
        .kernel(|call| {
            call.tensor(0)?.sum(&call.tensor(0)?.axes_but(channels(call, &call.tensor(0)?)?), false)
        });
    rows.row(&[BIAS_ADD_V1])
        .shape(bias_add)
        .kernel(|call| add_bias(call, &call.tensor(0)?, &call.tensor(1)?));
    rows.row(&[FUSED_BATCH_NORM, _FUSED_BATCH_NORM_EX, FUSED_BATCH_NORM_V2, FUSED_BATCH_NORM_V3])
        .shape(infer_batch_norm)
        .kernel_values(run_batch_norm);
    rows.row(&[FUSED_BATCH_NORM_GRAD, FUSED_BATCH_NORM_GRAD_V2, FUSED_BATCH_NORM_GRAD_V3])
        .shape(batch_norm_gradient)
        .kernel_values(batch_norm_gradients);
    rows.row(&[LOG_SOFTMAX]).shape(like::<0>).kernel(|call| call.tensor(0)?.log_softmax());
    rows.row(&[LRN]).shape(like::<0>).kernel(|call| {
        let numbers =
            [call.float_attr("bias")?, call.float_attr("alpha")?, call.float_attr("beta")?];
        call.tensor(0)?.local_response_norm(
            call.size_attr("depth_radius").or_else(|_| call.size_attr("radius"))?,
            numbers,
        )
    });
    rows.row(&[SOFTMAX]).shape(like::<0>).kernel(|call| call.tensor(0)?.softmax());
    rows.row(&[SOFTMAX_CROSS_ENTROPY_WITH_LOGITS])
        .verify(|cx| {
            let both = cx.shapes(tensor::broadcast(&shape(cx, 0), &shape(cx, 1)))?;
            cx.shapes(both.with_rank(2, "the broadcast of features and labels")).map(drop)
        })
        .shape(infer_cross_entropy)
        .kernel_values(|call| {
            let [logits, labels] = Tensor::broadcast_all([&call.tensor(0)?, &call.tensor(1)?])?;
            run_cross_entropy(&logits, &labels)
        });
    rows.row(&[SPARSE_SOFTMAX_CROSS_ENTROPY_WITH_LOGITS])
        .verify(|cx| {
            cx.shapes(
                shape(cx, 0)
                    .dim(0)
                    .meet(shape(cx, 1).dim(0), "the batch sizes of features and labels"),
            )
            .map(drop)
        })
        .shape(sparse_cross_entropy)
        .kernel_values(|call| {
            let [batch, classes] = call.tensor(0)?.sizes()?;
            require!(call.shape(1)? == [batch], "there must be a label for each row");
            let classes = Tensor::positions(&[classes])?;
            let labels = classes.take(&call.tensor(1)?, 0, 0)?.expand_dims(-1)?;
            run_cross_entropy(&call.tensor(0)?, &classes.compare(Comparison::Equal, &labels)?)
        });
}

pub(crate) fn is_channels_first(cx: &Check<'_>) -> bool {
    cx.case("data_format").is_ok_and(|layout| layout.starts_with("NC"))
}

fn checked_channel_axis(cx: &Check<'_>) -> Verdict<usize> {
    let rank = rank(cx, 0)?;
    if !is_channels_first(cx) {
        return rank.checked_sub(1).or_unchecked();
    }
    cx.shapes(shape(cx, 0).require_min_rank(3, "an operand with its channels first"))?;
    Ok(1)
}

pub(crate) fn inferred_channel_axis(cx: &Context<'_>, rank: usize) -> Outcome<usize> {
    Ok(layout(cx, rank.checked_sub(2).known()?)?.feature as usize)
}

fn bias_add(cx: &mut Context<'_>) -> Outcome {
    let (input, [bias]) = (cx.shape(0), cx.shape(1).unpack("the bias")?);
    cx.set(0, input.clone())?;
    let axis = inferred_channel_axis(cx, input.rank().known()?)?;
    let channels = input.dim(axis).meet(bias, "the number of channels and the size of the bias")?;
    cx.set(0, input.with_dim(axis, channels))
}

fn bias_gradient(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::of_rank(1))?;
    let input = cx.shape(0);
    cx.set(0, [input.dim(inferred_channel_axis(cx, input.rank().known()?)?)])
}

/// The shape of a normalized operand, and that of a list with an entry for each of its channels,
/// such as the operand after it.
fn normalized(cx: &Context<'_>, operand: usize) -> Outcome<(Shape, Shape)> {
    let rank = cx.attr_str("data_format").map_or(4, str::len);
    let axis = inferred_channel_axis(cx, rank)?;
    let input = Shape::from(cx.shape(operand).with_rank(rank, "the input")?);
    let [scale] = cx.shape(operand + 1).unpack("the scale")?;
    let channels =
        input.dim(axis).meet(scale, "the number of channels and the size of the scale")?;
    Ok((input.with_dim(axis, channels), [channels].into()))
}

fn infer_batch_norm(cx: &mut Context<'_>) -> Outcome {
    let (output, list) = normalized(cx, 0)?;
    cx.set_each([output].into_iter().chain(vec![list; 4]))
}

fn batch_norm_gradient(cx: &mut Context<'_>) -> Outcome {
    let (input, list) = normalized(cx, 1)?;
    let input = rules::common_shape(&[cx.shape(0), input])?;
    (3..5).for_each(|unused| cx.suggest(unused, Shape::new(&[0])));
    cx.set_each([input, list.clone(), list])
}

/// Labels with a weight for each class.
fn infer_cross_entropy(cx: &mut Context<'_>) -> Outcome {
    let matrix = |shape: Shape| if shape.rank().is_some() { shape } else { Shape::of_rank(2) };
    let both = tensor::broadcast(&matrix(cx.shape(0)), &matrix(cx.shape(1)))?;
    let [batch, _] = both.unpack("the logits")?;
    cx.set_each([[batch].into(), both])
}

/// Labels that each name a class.
fn sparse_cross_entropy(cx: &mut Context<'_>) -> Outcome {
    let ([batch, classes], [labels]) =
        (cx.shape(0).unpack("the logits")?, cx.shape(1).unpack("the labels")?);
    let batch = batch.meet(labels, "the batch sizes")?;
    cx.set_each([[batch].into(), [batch, classes].into()])
}

/// The axis of the channels, as `data_format` has it.
pub(crate) fn channels(call: &Call<'_>, x: &Tensor) -> Result<usize> {
    match call.text("data_format") {
        "NCHW" | "NCDHW" => x.axis(1),
        "" | "NHWC" | "NDHWC" => x.axis(-1),
        _ => Err(call.unsupported("data_format")),
    }
}

pub(crate) fn add_bias(call: &Call<'_>, x: &Tensor, bias: &Tensor) -> Result<Tensor> {
    let axis = channels(call, x)?;
    require!(bias.shape() == [x.shape()[axis]], "there must be a bias for each channel");
    x.add(&bias.along(axis, x)?)
}

fn run_cross_entropy(logits: &Tensor, labels: &Tensor) -> Results {
    let (logs, labels) = (logits.log_softmax()?, labels.convert(Type::f64())?);
    let terms = Tensor::formula([&logs, &labels], &|[log, label]| {
        if label == 0.0 { 0.0 } else { -log * label }
    })?;
    many([terms.sum(&[-1], false)?, logs.unary(Unary::Exp)?.sub(&labels)?])
}

fn run_batch_norm(call: &Call<'_>) -> Results {
    let [x, scale, offset, old_mean, old_variance] = call.first()?;
    let (feature, training) = (channels(call, &x)?, call.flag("is_training"));
    let [mean, variance] =
        if training { x.moments(feature)? } else { [old_mean.clone(), old_variance.clone()] };
    let y = x.widened()?.batch_norm(
        feature,
        [&scale, &offset, &mean, &variance],
        call.float_attr("epsilon")?,
    )?;
    let mut y = call.tensors(5..)?.iter().try_fold(y, |y, side| y.add(side))?;
    if !matches!(call.text("activation_mode"), "" | "Identity") {
        y = activate(call, call.text("activation_mode"), y)?;
    }
    let factor = call.float_attr("exponential_avg_factor").unwrap_or(1.0);
    let average = |new: Tensor, old: &Tensor| match factor {
        _ if !training => Ok(old.clone()),
        1.0 => Ok(new),
        _ => Tensor::formula([&new, old], &|[new, old]| factor * new + (1.0 - factor) * old),
    };
    let samples = (x.len() / x.shape()[feature].max(1)) as f64;
    let unbiased = variance.map_floats(&|it| it * samples / (samples - 1.0).max(1.0))?;
    let mut results = vec![
        y,
        average(mean.clone(), &old_mean)?,
        average(unbiased, &old_variance)?,
        mean,
        variance,
    ];
    results.extend(scratch(call, 5)?);
    many(results)
}

fn batch_norm_gradients(call: &Call<'_>) -> Results {
    let [gradient, x, vectors @ ..] = call.first::<5>()?;
    let (feature, epsilon) = (channels(call, &x)?, call.float_attr("epsilon")?);
    let gradients = gradient.batch_norm_gradients(
        &x,
        feature,
        vectors.each_ref(),
        epsilon,
        call.flag("is_training"),
    )?;
    many(gradients.into_iter().chain(scratch(call, 3)?))
}

/// Zeros for the results from `first` on, whose contents TensorFlow leaves open.
fn scratch(call: &Call<'_>, first: usize) -> Result<Vec<Tensor>> {
    let zeros = |ty: Type| {
        let shape: Vec<_> =
            ty.shape().unwrap_or_default().iter().map(|&size| size.max(0) as usize).collect();
        Tensor::splat(ty.element(), &shape, 0.0)
    };
    call.op.result_types().skip(first).map(zeros).collect()
}
