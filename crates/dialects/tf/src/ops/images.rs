//! Ops that decode, resize and rearrange images.

use mlir_analyzer_interpreter::budget::room;
use mlir_analyzer_interpreter::kernels::image::Sampling;
use mlir_analyzer_interpreter::{Call, Result, Results, Runs, Tensor, many, size};
use mlir_analyzer_ir::Code;
use mlir_analyzer_semantics::shape::rules::{self, like, ranked};
use mlir_analyzer_semantics::shape::{Context, Outcome, array};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Pad, Shape, require};

use super::arrays::paddings;
use super::checks::{result_fits, shape, sizes};
use super::convolutions::gradient;
use super::layers::{channels, inferred_channel_axis};
use super::sparse::fixed;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[
        ADJUST_CONTRASTV2, ADJUST_HUE, ADJUST_SATURATION, DRAW_BOUNDING_BOXES,
        DRAW_BOUNDING_BOXES_V2, HSV_TO_RGB, RGB_TO_HSV,
    ])
    .shape(like::<0>);
    rows.row(&[BATCH_TO_SPACE])
        .verify(batch_to_space)
        .shape(|cx| move_square_blocks(cx, tensor::batch_to_space))
        .kernel(|call| {
            call.tensor(0)?.batch_to_space(&[call.size_attr("block_size")?; 2], &paddings(call, 1)?)
        });
    rows.row(&[BATCH_TO_SPACE_ND])
        .verify(|cx| {
            cx.operand(1)?.static_shape().and(cx.operand(2)?.static_shape()).or_unchecked()?;
            pairs_per_block(cx).map(drop)
        })
        .shape(array::batch_to_space)
        .kernel(|call| call.tensor(0)?.batch_to_space(&call.sizes(1)?, &paddings(call, 2)?));
    rows.row(&[COMBINED_NON_MAX_SUPPRESSION])
        .shape(|cx| fixed(cx, &[&[-1, -1, 4], &[-1, -1], &[-1, -1], &[-1]]));
    rows.row(&[CROP_AND_RESIZE]).shape(crop_and_resize);
    rows.row(&[CROP_AND_RESIZE_GRAD_BOXES]).shape(like::<2>);
    rows.row(&[CROP_AND_RESIZE_GRAD_IMAGE]).shape(gradient::<3, 4>);
    rows.row(&[DECODE_AND_CROP_JPEG, DECODE_BMP, DECODE_JPEG, DECODE_PNG]).shape(decode_image);
    rows.row(&[DECODE_GIF]).shape(|cx| fixed(cx, &[&[-1, -1, -1, 3]]));
    rows.row(&[DEPTH_TO_SPACE])
        .shape(depth_to_space)
        .kernel(|call| move_blocks(call, Tensor::depth_to_space));
    rows.row(&[ENCODE_JPEG, ENCODE_JPEG_VARIABLE_QUALITY]).shape(rules::scalar);
    rows.row(&[ENCODE_PNG]).shape(|cx| cx.set(0, cx.shape(0).skip_back(3)));
    rows.row(&[EXTRACT_JPEG_SHAPE]).shape(|cx| fixed(cx, &[&[3]]));
    rows.row(&[IMAGE_PROJECTIVE_TRANSFORM_V2, IMAGE_PROJECTIVE_TRANSFORM_V3])
        .shape(transform_images);
    rows.row(&[NON_MAX_SUPPRESSION, NON_MAX_SUPPRESSION_V2, NON_MAX_SUPPRESSION_WITH_OVERLAPS])
        .shape(ranked::<1>);
    rows.row(&[NON_MAX_SUPPRESSION_V3]).shape(ranked::<1>).kernel_values(suppress);
    rows.row(&[NON_MAX_SUPPRESSION_V4])
        .shape(|cx| array::non_max_suppression(cx, cx.flag("pad_to_max_output_size")))
        .kernel_values(suppress);
    rows.row(&[NON_MAX_SUPPRESSION_V5])
        .shape(|cx| array::non_max_suppression(cx, cx.flag("pad_to_max_output_size")));
    rows.row(&[RESIZE_AREA, RESIZE_BICUBIC, RESIZE_NEAREST_NEIGHBOR_GRAD, SCALE_AND_TRANSLATE])
        .shape(array::resize);
    rows.row(&[RESIZE_BICUBIC_GRAD, RESIZE_BILINEAR_GRAD, SCALE_AND_TRANSLATE_GRAD])
        .shape(like::<1>);
    rows.row(&[RESIZE_BILINEAR])
        .shape(array::resize)
        .kernel(|call| resize(call, Tensor::resize_linear));
    rows.row(&[RESIZE_NEAREST_NEIGHBOR])
        .shape(array::resize)
        .kernel(|call| resize(call, Tensor::resize_nearest));
    rows.row(&[SPACE_TO_BATCH]).shape(|cx| move_square_blocks(cx, tensor::space_to_batch)).kernel(
        |call| {
            call.tensor(0)?.space_to_batch(&[call.size_attr("block_size")?; 2], &paddings(call, 1)?)
        },
    );
    rows.row(&[SPACE_TO_BATCH_ND])
        .verify(space_to_batch)
        .shape(array::space_to_batch)
        .kernel(|call| call.tensor(0)?.space_to_batch(&call.sizes(1)?, &paddings(call, 2)?));
    rows.row(&[SPACE_TO_DEPTH])
        .shape(space_to_depth)
        .kernel(|call| move_blocks(call, Tensor::space_to_depth));
}

/// The constant amounts before and after each axis; unknown ones if they are not constant.
fn edges(cx: &Check<'_>, operand: usize, axes: usize) -> Verdict<Vec<Pad>> {
    let amounts = sizes(cx, operand, 2 * axes);
    ensure!(cx at cx.at_operand(operand), !amounts.iter().any(|amount| amount.is_negative()), Code::InvalidOp,
        "an amount to pad or crop cannot be negative");
    Ok(amounts.chunks_exact(2).map(|pair| Pad::edges(pair[0], pair[1])).collect())
}

fn batch_to_space(cx: &Check<'_>) -> Verdict {
    cx.shapes(
        shape(cx, 1).meet(&Shape::new(&[2, 2]), "the shape of the crops and that of two pairs"),
    )?;
    let (input, blocks) = (shape(cx, 0), [Dim::new(cx.int("block_size")?); 2]);
    result_fits(cx, 0, &cx.shapes(tensor::batch_to_space(&input, &blocks, &edges(cx, 1, 2)?))?)?;
    for axis in 1..3 {
        let (most, output) = (input.dim(axis) * blocks[0], Shape::of(cx.result(0)?).dim(axis));
        ensure!(
            cx,
            !(most - output).is_negative(),
            Code::ShapeMismatch,
            "axis {axis} of the result has the size {most} at most, not {output}"
        );
    }
    Ok(())
}

/// The number of spatial axes, each of which has a block size and a pair of amounts.
fn pairs_per_block(cx: &Check<'_>) -> Verdict<Dim> {
    let pairs = [shape(cx, 1).dim(0), Dim::new(2)].into();
    Ok(cx
        .shapes(
            shape(cx, 2).meet(&pairs, "the shape of the amounts and that of a pair for each block"),
        )?
        .dim(0))
}

fn space_to_batch(cx: &Check<'_>) -> Verdict {
    let axes = usize::try_from(pairs_per_block(cx)?.size().or_unchecked()?).ok();
    let axes = axes.filter(|&axes| axes <= tensor::MAX_RANK).or_unchecked()?;
    let (input, blocks) = (shape(cx, 0), sizes(cx, 1, axes));
    cx.shapes(tensor::space_to_batch(&input, &blocks, &edges(cx, 2, axes)?)).map(drop)
}

fn space_to_depth(cx: &mut Context<'_>) -> Outcome {
    let channels = inferred_channel_axis(cx, 4)?;
    cx.set(0, tensor::space_to_depth(&cx.shape(0), cx.attr_int("block_size")?, channels)?)
}

fn depth_to_space(cx: &mut Context<'_>) -> Outcome {
    let channels = inferred_channel_axis(cx, 4)?;
    cx.set(0, tensor::depth_to_space(&cx.shape(0), cx.attr_int("block_size")?, channels)?)
}

/// `(images, amounts)`, with square blocks.
fn move_square_blocks(cx: &mut Context<'_>, apply: array::BlockMove) -> Outcome {
    let images = Shape::from(cx.shape(0).with_rank(4, "the input")?);
    let pads = array::pads(cx, 1, Some(2))?;
    require!(pads.len() == 2, "each spatial axis needs one pair of amounts");
    cx.set(0, apply(&images, &[Dim::new(cx.attr_int("block_size")?); 2], &pads)?)
}

/// `(image, boxes, box indices, size)`.
fn crop_and_resize(cx: &mut Context<'_>) -> Outcome {
    let [height, width] = cx.shape_from(3).unpack("the crop")?;
    cx.set(0, [cx.shape(1).dim(0), height, width, cx.shape(0).dim(3)])
}

/// `(images, transforms, size, ...)`.
fn transform_images(cx: &mut Context<'_>) -> Outcome {
    let [height, width] = cx.shape_from(2).unpack("the output")?;
    cx.set(0, [cx.shape(0).dim(0), height, width, cx.shape(0).dim(3)])
}

fn decode_image(cx: &mut Context<'_>) -> Outcome {
    let channels = cx.attr_int("channels").ok().filter(|&channels| channels > 0);
    cx.set(0, [Dim::UNKNOWN, Dim::UNKNOWN, channels.into()])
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

fn suppress(call: &Call<'_>) -> Results {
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
