//! Products, convolutions, solvers, transforms and normalization.

use mlir_analyzer_dialects::hlo::numbers::{convolution, dot_dims};
use mlir_analyzer_tensor::{DotDims, Padding, require};

use crate::fault::{Fault, Result};
use crate::kernels::Unary;
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, size};

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let factor = |index| call.factor(index);
    one(match call.name {
        "dot" => {
            let last = call.rank(0)? as i64 - 1;
            let numbers = DotDims {
                lhs_contracting: vec![last],
                rhs_contracting: vec![0],
                ..DotDims::default()
            };
            factor(0)?.dot_general(&factor(1)?, &numbers)?
        }
        "dot_general" => {
            factor(0)?.dot_general(&factor(1)?, &call.read("dot_dimension_numbers", dot_dims)?)?
        }
        "einsum" => Tensor::einsum(call.text("einsum_config"), &[factor(0)?, factor(1)?])?,
        "unary_einsum" => Tensor::einsum(call.text("einsum_config"), &[factor(0)?])?,
        "convolution" | "dynamic_conv" => convolve(call, &factor(0)?, &factor(1)?)?,
        "cholesky" if call.flag("lower") => call.tensor(0)?.cholesky()?,
        "cholesky" => call.tensor(0)?.transpose_matrices()?.cholesky()?.transpose_matrices()?,
        "triangular_solve" => solve(call)?,
        "fft" => fft(call)?,
        "batch_norm_inference" | "batch_norm_training" | "batch_norm_grad" => {
            return batch_norm(call);
        }
        _ => return Ok(None),
    })
}

fn convolve(call: &Call<'_>, input: &Tensor, kernel: &Tensor) -> Result<Tensor> {
    let mut convolution =
        convolution(call.op).map_err(|_| Fault::trap("the window is malformed"))?;
    if call.name == "dynamic_conv" {
        let edges = call.ints(2)?;
        require!(
            edges.len() == 2 * convolution.windows.len(),
            "there must be two paddings for each axis"
        );
        for (window, edges) in convolution.windows.iter_mut().zip(edges.chunks(2)) {
            window.padding = Padding::Explicit(edges[0], edges[1]);
        }
    }
    let flags = call.ints_attr("window_reversal").unwrap_or_default();
    let reversed = convolution.kernel.spatial.iter().zip(flags).filter(|it| it.1 != 0);
    input.convolve(&kernel.reverse(&reversed.map(|it| *it.0).collect::<Vec<_>>())?, &convolution)
}

fn solve(call: &Call<'_>) -> Result<Tensor> {
    let ([mut a, b], mut lower) = (call.first()?, call.flag("lower"));
    if call.text("transpose_a") == "ADJOINT" {
        a = a.unary(Unary::Conj)?;
    }
    // To solve from the right is to solve the transposed system from the left.
    let (left, unit) = (call.flag("left_side"), call.flag("unit_diagonal"));
    if (call.text("transpose_a") == "NO_TRANSPOSE") != left {
        (a, lower) = (a.transpose_matrices()?, !lower);
    }
    match left {
        true => a.solve_triangle(&b, lower, unit),
        false => a.solve_triangle(&b.transpose_matrices()?, lower, unit)?.transpose_matrices(),
    }
}

fn fft(call: &Call<'_>) -> Result<Tensor> {
    let (x, lengths) = (call.tensor(0)?, call.ints_attr("fft_length")?);
    match (call.text("fft_type"), lengths.last()) {
        ("FFT", _) => x.fft(lengths.len(), false),
        ("IFFT", _) => x.fft(lengths.len(), true),
        ("RFFT", _) => x.real_fft(lengths.len()),
        ("IRFFT", Some(&length)) => x.inverse_real_fft(lengths.len(), size(length)?),
        _ => Err(call.unsupported("fft_type")),
    }
}

fn batch_norm(call: &Call<'_>) -> Outcome {
    let (feature, epsilon) = (call.size_attr("feature_index")?, call.float_attr("epsilon")?);
    if call.name == "batch_norm_training" {
        let [x, scale, offset] = call.first()?;
        let [mean, variance] = x.moments(feature)?;
        return many([
            x.batch_norm(feature, [&scale, &offset, &mean, &variance], epsilon)?,
            mean,
            variance,
        ]);
    }
    if call.name == "batch_norm_grad" {
        let [x, scale, mean, variance, gradient] = call.first()?;
        return many(gradient.batch_norm_gradients(
            &x,
            feature,
            [&scale, &mean, &variance],
            epsilon,
            true,
        )?);
    }
    let [x, vectors @ ..] = call.first::<5>()?;
    one(x.batch_norm(feature, vectors.each_ref(), epsilon)?)
}
