//! Products, normalization, losses and transforms.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_tensor::require;

use super::elementwise::activate;
use crate::fault::{Fault, Result};
use crate::kernels::{Comparison, Padding, Unary};
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::Tensor;

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let (x, y) = (|| call.tensor(0), || call.tensor(1));
    one(match call.name {
        "MatMul" => matmul(call, ["transpose_a", "transpose_b"])?,
        "_FusedMatMul" => fused(call, matmul(call, ["transpose_a", "transpose_b"])?)?,
        "BatchMatMul" | "BatchMatMulV2" | "BatchMatMulV3" => matmul(call, ["adj_x", "adj_y"])?,
        "Einsum" | "XlaEinsum" => Tensor::einsum(call.text("equation"), &call.tensors(..)?)?,
        "BiasAdd" | "BiasAddV1" => add_bias(call, &x()?, &y()?)?,
        "BiasAddGrad" => x()?.sum(&x()?.axes_but(channels(call, &x()?)?), false)?,
        "Softmax" => x()?.softmax()?,
        "LogSoftmax" => x()?.log_softmax()?,
        "SoftmaxCrossEntropyWithLogits" => {
            let [logits, labels] = Tensor::broadcast_all([&x()?, &y()?])?;
            return cross_entropy(&logits, &labels);
        }
        "SparseSoftmaxCrossEntropyWithLogits" => {
            let [batch, classes] = x()?.sizes()?;
            require!(call.shape(1)? == [batch], "there must be a label for each row");
            let classes = Tensor::positions(&[classes])?;
            let labels = classes.take(&y()?, 0, 0)?.expand_dims(-1)?;
            return cross_entropy(&x()?, &classes.compare(Comparison::Equal, &labels)?);
        }
        "LRN" => {
            let numbers =
                [call.float_attr("bias")?, call.float_attr("alpha")?, call.float_attr("beta")?];
            x()?.local_response_norm(
                call.size_attr("depth_radius").or_else(|_| call.size_attr("radius"))?,
                numbers,
            )?
        }
        "FusedBatchNorm" | "FusedBatchNormV2" | "FusedBatchNormV3" | "_FusedBatchNormEx" => {
            return batch_norm(call);
        }
        "FusedBatchNormGrad" | "FusedBatchNormGradV2" | "FusedBatchNormGradV3" => {
            return batch_norm_gradients(call);
        }
        "Cholesky" => x()?.cholesky()?,
        "FFT" | "FFT2D" | "FFT3D" => x()?.fft(transformed_axes(call), false)?,
        "IFFT" | "IFFT2D" | "IFFT3D" => x()?.fft(transformed_axes(call), true)?,
        "RFFT" | "RFFT2D" | "RFFT3D" => real_fft(call)?,
        _ => return Ok(None),
    })
}

fn matmul(call: &Call<'_>, flags: [&str; 2]) -> Result<Tensor> {
    let factor = |index: usize| {
        let factor = call.factor(index)?;
        match flags[index] {
            flag if !call.flag(flag) => Ok(factor),
            "adj_x" | "adj_y" => factor.transpose_matrices()?.unary(Unary::Conj),
            _ => factor.transpose_matrices(),
        }
    };
    factor(0)?.matmul(&factor(1)?)
}

/// The axis of the channels, as `data_format` has it.
pub(super) fn channels(call: &Call<'_>, x: &Tensor) -> Result<usize> {
    match call.text("data_format") {
        "NCHW" | "NCDHW" => x.axis(1),
        "" | "NHWC" | "NDHWC" => x.axis(-1),
        _ => Err(call.unsupported("data_format")),
    }
}

fn add_bias(call: &Call<'_>, x: &Tensor, bias: &Tensor) -> Result<Tensor> {
    let axis = channels(call, x)?;
    require!(bias.shape() == [x.shape()[axis]], "there must be a bias for each channel");
    x.add(&bias.along(axis, x)?)
}

/// Applies the ops in `fused_ops`, which take the operands after the first two.
pub(super) fn fused(call: &Call<'_>, mut x: Tensor) -> Result<Tensor> {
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
            name => {
                let alpha = call.float_attr("leakyrelu_alpha").unwrap_or(0.2);
                activate(name, &x, alpha).ok_or_else(|| call.unsupported("fused_ops"))??
            }
        };
    }
    Ok(x)
}

fn cross_entropy(logits: &Tensor, labels: &Tensor) -> Outcome {
    let (logs, labels) = (logits.log_softmax()?, labels.convert(Type::f64())?);
    let terms = Tensor::formula([&logs, &labels], &|[log, label]| {
        if label == 0.0 { 0.0 } else { -log * label }
    })?;
    many([terms.sum(&[-1], false)?, logs.unary(Unary::Exp)?.sub(&labels)?])
}

fn batch_norm(call: &Call<'_>) -> Outcome {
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
        y = activate(call.text("activation_mode"), &y, 0.0)
            .ok_or_else(|| call.unsupported("activation_mode"))??;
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

fn batch_norm_gradients(call: &Call<'_>) -> Outcome {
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

fn transformed_axes(call: &Call<'_>) -> usize {
    if call.name.ends_with("3D") { 3 } else { 1 + usize::from(call.name.ends_with("2D")) }
}

/// The last axes are first cut or padded to the lengths in the second operand.
fn real_fft(call: &Call<'_>) -> Result<Tensor> {
    let (x, lengths) = (call.tensor(0)?, call.sizes(1)?);
    let mut paddings = vec![Padding::default(); x.rank()];
    for ((padding, &size), &length) in
        paddings.iter_mut().zip(x.shape()).rev().zip(lengths.iter().rev())
    {
        padding.high = length as i64 - size as i64;
    }
    x.pad(&paddings, &x.scalar(0.0)?)?.real_fft(transformed_axes(call))
}
