//! Convolutions, pools and other ops on images.

use mlir_analyzer_tensor::{ConvDims, Convolution, Padding, Window, require};

use super::arrays::paddings;
use super::layers::{channels, fused};
use crate::budget::room;
use crate::fault::{Fault, Result};
use crate::kernels::Sampling;
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, count, size, sizes};

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let (x, y, z) = (|| call.tensor(0), || call.tensor(1), || call.tensor(2));
    let pool = |rank| {
        Ok::<_, Fault>((
            sizes(&call.ints_attr("ksize")?)?,
            windows(call, rank, &call.ints_attr("strides")?)?,
        ))
    };
    one(match call.name {
        "Conv2D" | "Conv3D" | "DepthwiseConv2dNative" => convolve(call)?,
        "_FusedConv2D" | "_FusedConv3D" | "_FusedDepthwiseConv2dNative" => {
            fused(call, convolve(call)?)?
        }
        "Conv2DBackpropInput" | "Conv3DBackpropInputV2" | "DepthwiseConv2dNativeBackpropInput" => {
            let (kernel, mut shape) =
                (y()?.reshape(&grouped(call, &call.shape(1)?)?)?, call.sizes(0)?);
            if let ([_, _], [_, _, features, _]) = (&shape[..], &call.shape(1)?[..]) {
                shape.insert(0, z()?.sizes::<4>()?[0]);
                shape.insert(channels(call, &z()?)?, *features);
            }
            z()?.convolve_back(&kernel, &shape, &convolution(call, &z()?)?)?
        }
        "Conv2DBackpropFilter"
        | "Conv3DBackpropFilterV2"
        | "DepthwiseConv2dNativeBackpropFilter" => {
            let shape = call.sizes(1)?;
            z()?.kernel_gradient(&x()?, &grouped(call, &shape)?, &convolution(call, &x()?)?)?
                .reshape(&shape)?
        }
        "MaxPool" | "MaxPool3D" => {
            pool(call.rank(0)?).and_then(|(size, windows)| x()?.max_pool(&size, &windows))?
        }
        "MaxPoolV2" => {
            x()?.max_pool(&call.sizes(1)?, &windows(call, call.rank(0)?, &call.ints(2)?)?)?
        }
        "AvgPool" | "AvgPool3D" => {
            pool(call.rank(0)?).and_then(|(size, windows)| x()?.average_pool(&size, &windows))?
        }
        "MaxPoolGrad" | "MaxPool3DGrad" => pool(call.rank(0)?)
            .and_then(|(size, windows)| z()?.max_pool_back(&x()?, &size, &windows))?,
        "AvgPoolGrad" | "AvgPool3DGrad" => pool(call.rank(1)?)
            .and_then(|(size, windows)| y()?.average_pool_back(&call.sizes(0)?, &size, &windows))?,
        "ResizeBilinear" => resize(call, Tensor::resize_linear)?,
        "ResizeNearestNeighbor" => resize(call, Tensor::resize_nearest)?,
        "NonMaxSuppressionV3" | "NonMaxSuppressionV4" => return suppress(call),
        "SpaceToDepth" => move_blocks(call, Tensor::space_to_depth)?,
        "DepthToSpace" => move_blocks(call, Tensor::depth_to_space)?,
        "SpaceToBatchND" => x()?.space_to_batch(&call.sizes(1)?, &paddings(call, 2)?)?,
        "BatchToSpaceND" => x()?.batch_to_space(&call.sizes(1)?, &paddings(call, 2)?)?,
        "SpaceToBatch" => {
            x()?.space_to_batch(&[call.size_attr("block_size")?; 2], &paddings(call, 1)?)?
        }
        "BatchToSpace" => {
            x()?.batch_to_space(&[call.size_attr("block_size")?; 2], &paddings(call, 1)?)?
        }
        _ => return Ok(None),
    })
}

/// One for every axis.
fn windows(call: &Call<'_>, rank: usize, strides: &[i64]) -> Result<Vec<Window>> {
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

fn convolution(call: &Call<'_>, data: &Tensor) -> Result<Convolution> {
    require!(data.rank() > 2, "the input has no spatial axis");
    let spatial = data.rank() - 2;
    let layout = if channels(call, data)? == 1 {
        ConvDims::channels_first(spatial)
    } else {
        ConvDims::channels_last(spatial)
    };
    let all = windows(call, data.rank(), &call.ints_attr("strides")?)?;
    let windows = layout.spatial.iter().map(|&axis| all[axis as usize]).collect();
    Ok(Convolution::new(layout, ConvDims::spatial_first(spatial), windows))
}

/// A depthwise filter's shape as that of a convolution with a group for each channel.
fn grouped(call: &Call<'_>, filter: &[usize]) -> Result<Vec<usize>> {
    Ok(match *filter {
        [height, width, _, _] if call.name.contains("Depthwise") => {
            vec![height, width, 1, count(&filter[2..])?]
        }
        _ => filter.to_vec(),
    })
}

fn convolve(call: &Call<'_>) -> Result<Tensor> {
    if !matches!(call.text("filter_format"), "" | "HWIO") {
        return Err(call.unsupported("filter_format"));
    }
    let [x, filter] = call.first()?;
    x.convolve(&filter.reshape(&grouped(call, filter.shape())?)?, &convolution(call, &x)?)
}

fn resize(
    call: &Call<'_>,
    along: fn(&Tensor, usize, usize, Sampling) -> Result<Tensor>,
) -> Result<Tensor> {
    let sampling = Sampling {
        align_corners: call.flag("align_corners"),
        half_pixel_centers: call.flag("half_pixel_centers"),
    };
    let size = call.sizes(1)?;
    require!(
        size.len() == 2 && call.rank(0)? == 4,
        "a resize takes a batch of images, a height and a width"
    );
    along(&along(&call.tensor(0)?, 1, size[0], sampling)?, 2, size[1], sampling)
}

fn move_blocks(call: &Call<'_>, kernel: fn(&Tensor, usize) -> Result<Tensor>) -> Result<Tensor> {
    let x = call.tensor(0)?;
    let channels = channels(call, &x)?;
    kernel(&x.move_axis(channels, 3)?, call.size_attr("block_size")?)?.move_axis(3, channels)
}

fn suppress(call: &Call<'_>) -> Outcome {
    let [boxes, scores, most, overlap, least_score] = call.first()?;
    let most = size(most.to_int()?)?;
    let mut kept =
        boxes.suppress_overlaps(&scores, most, overlap.to_float()?, least_score.to_float()?)?;
    let count = Tensor::from_size(kept.len())?;
    if call.flag("pad_to_max_output_size") || call.op.name().dialect() == "tfl" {
        kept.resize(room(most)?, 0);
    }
    many([Tensor::from_sizes(&kept)?, count].into_iter().take(call.op.result_ids().len()))
}
