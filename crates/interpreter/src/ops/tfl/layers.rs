//! The `tfl` ops that `tf` has in another form, or not at all.

use mlir_analyzer_tensor::{self as algebra, ConvDims, Convolution, Window, require};

use crate::fault::Result;
use crate::kernels::{Binary, Padding, Unary, special};
use crate::ops::{Call, Outcome, one};
use crate::tensor::Tensor;
use crate::value::Value;

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let (x, y) = (|| call.tensor(0), || call.tensor(1));
    one(match call.name {
        "no_value" => return Ok(Some(vec![Value::Nothing])),
        "pseudo_const" | "pseudo_qconst" => call.tensor_attr("value")?,
        "pseudo_sparse_const" | "pseudo_sparse_qconst" => super::sparse::expand(call)?,
        "quantize" | "dequantize" | "densify" => x()?,
        "NumericVerify" => x()?.sub(&y()?)?,
        "relu_0_to_1" => x()?.clamp_between(0.0, 1.0)?,
        "relu_n1_to_1" => x()?.clamp_between(-1.0, 1.0)?,
        "hard_swish" => x()?.map_floats(&|x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0)?,
        "gelu" => {
            let approximate = call.flag("approximate");
            x()?.map_floats(&|x| special::gelu(x, approximate))?
        }
        "prelu" => {
            Tensor::formula([&x()?, &y()?], &|[x, alpha]| if x >= 0.0 { x } else { alpha * x })?
        }
        "softmax" => x()?.widened()?.mul(&call.tensor_attr("beta")?)?.softmax()?,
        "l2_normalization" => {
            let norm =
                x()?.widened()?.unary(Unary::Square)?.sum(&[-1], true)?.unary(Unary::Sqrt)?;
            x()?.widened()?.div(&norm.binary(Binary::Max, &norm.scalar(1e-6)?)?)?
        }
        "concatenation" => Tensor::concat(&call.tensors(..)?, call.int_attr("axis")?)?,
        "embedding_lookup" => y()?.take(&x()?, 0, 0)?,
        "dilate" => {
            let gap = |by: i64| Padding { interior: by.saturating_sub(1), ..Padding::default() };
            x()?.pad(&call.ints(1)?.into_iter().map(gap).collect::<Vec<_>>(), &call.tensor(2)?)?
        }
        "fully_connected" => with_bias(call, 2, fully_connected(call)?)?,
        "conv_2d" | "depthwise_conv_2d" | "conv_3d" => {
            with_bias(call, 2, x()?.widened()?.convolve(&y()?, &convolution(call)?)?)?
        }
        "transpose_conv" | "conv_3d_transpose" => with_bias(
            call,
            3,
            call.tensor(2)?.widened()?.convolve_back(
                &y()?,
                &call.sizes(0)?,
                &convolution(call)?,
            )?,
        )?,
        "max_pool_2d" | "average_pool_2d" => {
            let size = [1, call.size_attr("filter_height")?, call.size_attr("filter_width")?, 1];
            let windows =
                [Window::default(), window(call, 'h')?, window(call, 'w')?, Window::default()];
            if call.name == "max_pool_2d" {
                x()?.max_pool(&size, &windows)
            } else {
                x()?.average_pool(&size, &windows)
            }?
        }
        _ => return Ok(None),
    })
}

fn with_bias(call: &Call<'_>, index: usize, x: Tensor) -> Result<Tensor> {
    call.optional(index)?.map_or(Ok(x.clone()), |bias| x.add(&bias))
}

fn fully_connected(call: &Call<'_>) -> Result<Tensor> {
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
fn window(call: &Call<'_>, axis: char) -> Result<Window> {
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
    let (axes, kernel) = match call.name {
        "conv_2d" => ("hw", ConvDims::channels_last(2)),
        "depthwise_conv_2d" | "transpose_conv" => {
            ("hw", ConvDims { batch: 3, feature: 0, spatial: vec![1, 2] })
        }
        _ => ("dhw", ConvDims::spatial_first(3)),
    };
    let windows = axes.chars().map(|axis| window(call, axis)).collect::<Result<_>>()?;
    Ok(Convolution::new(ConvDims::channels_last(axes.len()), kernel, windows))
}
