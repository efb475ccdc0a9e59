//! 2-D convolutions, whose filters TFLite lays out in another order.

use mlir_analyzer_ir::{Attr, DYNAMIC, Dense, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;

use crate::names::tfl;
use crate::passes::builders::{Tfl, i32_attr};
use crate::passes::reasons::Known;
use crate::passes::windows::Window;

pub(super) const DILATED: &[Pattern] = &[pattern!(&[tf::BATCH_TO_SPACE_ND], dilated)];
pub(super) const PATTERNS: &[Pattern] =
    &[pattern!(&[tf::CONV2D], dense), pattern!(&[tf::DEPTHWISE_CONV2D_NATIVE], depthwise)];

/// From HWIO to OHWI.
fn dense(m: Match<'_>) -> Matched {
    let (window, filter) = (Window::of(m)?, m.operand(1)?);
    let weights = m.transpose(filter, &[3, 0, 1, 2]);
    window.replace_by(convolution(m, tfl::CONV_2D, weights, filter.ty().dim(3))?)
}

/// From HWIM to 1HWO, where each input channel gives M output channels in a row.
fn depthwise(m: Match<'_>) -> Matched {
    let (window, filter) = (Window::of(m)?, m.operand(1)?);
    let [height, width, inputs, multiplier] =
        filter.known_shape("the filter")?.try_into().ok().or_unrelated()?;
    let outputs = inputs.checked_mul(multiplier).or_unrelated()?;
    let sizes = [1, height, width, outputs];
    let op = convolution(m, tfl::DEPTHWISE_CONV_2D, m.reshape(filter, &sizes), Some(outputs))?;
    window.replace_by(op.attr("depth_multiplier", i32_attr(multiplier)?))
}

/// Starts the op, with a bias of zeros for a later sum to fuse into.
fn convolution<'a>(
    m: Match<'a>,
    name: &str,
    weights: Val<'a>,
    outputs: Option<i64>,
) -> Matched<Building<'a>> {
    let (window, input) = (Window::of(m)?, m.operand(0)?);
    require!(input.element() == Type::f32(), "its elements are not `f32`");
    let bias = match outputs.filter(|&outputs| outputs != DYNAMIC) {
        Some(outputs) => m.tfl_constant(Dense::splat(Type::tensor([outputs], Type::f32()), 0.0)),
        None => m.no_value(),
    };
    let (input, padding) = match m.text("padding")? {
        "EXPLICIT" => (padded(m, window, window.arranged(input))?, Attr::string("VALID")),
        _ => (window.arranged(input), window.padding()?),
    };
    let op = m.unfused(name, [input, weights, bias]).attr("padding", padding);
    let op = window.spread(op, "strides", &["stride_h", "stride_w"])?;
    window.spread(op, "dilations", &["dilation_h_factor", "dilation_w_factor"])
}

fn pairs(numbers: &[i64]) -> Vec<[i64; 2]> {
    numbers.chunks_exact(2).map(|pair| [pair[0], pair[1]]).collect()
}

/// `image`, which has its channels last, with the padding that `m` spells out.
fn padded<'a>(m: Match<'a>, window: Window<'a>, image: Val<'a>) -> Matched<Val<'a>> {
    let ([batch, channels], spatial) = window.split(&pairs(&m.ints("explicit_paddings")?))?;
    let amounts = [&[batch], &spatial[..], &[channels]].concat().concat();
    require!(amounts.len() == 8 && amounts.iter().all(|&it| (0..=i32::MAX.into()).contains(&it)));
    let amounts = m.tfl_constant(Dense::from_ints(Type::tensor([4, 2], Type::int(32)), amounts));
    Ok(m.build(tfl::PAD, [image, amounts]).inferred())
}

/// TensorFlow spells a dilated convolution as a plain one of an image whose blocks are in the batch.
fn dilated(m: Match<'_>) -> Matched {
    let [convolved, blocks, crops] = m.operands()?;
    // Over one axis, the image has another of size 1 for as long as it is convolved.
    let squeeze = convolved.made_by(tf::SQUEEZE).ok();
    let image = squeeze.map_or(Ok(convolved), |it| it.operand(0))?;
    let plain = image.made_by([tf::CONV2D, tf::DEPTHWISE_CONV2D_NATIVE])?;
    let [mut batched, filter] = plain.operands()?;
    let mut added = None;
    if let Some(squeeze) = squeeze {
        let [line, axis] = batched.made_by(tf::EXPAND_DIMS)?.operands()?;
        let (axis, dropped) = (axis.int()?.rem_euclid(4), squeeze.ints("squeeze_dims")?);
        require!(matches!(axis, 1 | 2) && dropped.iter().map(|it| it.rem_euclid(4)).eq([axis]));
        (batched, added) = (line, Some(axis));
    }
    let [mut input, same_blocks, paddings] = batched.made_by(tf::SPACE_TO_BATCH_ND)?.operands()?;
    let (window, mut blocks) = (Window::of(plain)?, blocks.ints()?);
    require!(window.has_channels_last && plain.text("padding")? == "VALID");
    require!(window.spatial("strides")? == [1, 1] && window.spatial("dilations")? == [1, 1]);
    require!(blocks == same_blocks.ints()? && convolved.has_one_use() && image.has_one_use());
    // To crop the result is to pad the input less.
    let margins = paddings.ints()?.into_iter().zip(crops.ints()?);
    let mut margins: Vec<_> = margins.map(|(padding, crop)| padding.saturating_sub(crop)).collect();
    require!(blocks.len() + added.iter().len() == 2 && margins.len() == 2 * blocks.len());
    require!(margins.iter().all(|&it| it >= 0), "it crops more than it pads");
    if let Some(axis) = added {
        let at = axis as usize - 1;
        blocks.insert(at, 1);
        margins.splice(2 * at..2 * at, [0, 0]);
        let axis = m.tfl_constant(Dense::scalar(Type::int(32), axis as f64));
        input = m.build(tf::EXPAND_DIMS, [input, axis]).inferred();
    }
    let mut op = plain
        .rebuild([input, filter])
        .attr("dilations", Attr::i64_list([1, blocks[0], blocks[1], 1]));
    if margins != [0; 4] {
        let margins = Attr::i64_list([&[0, 0], &margins[..], &[0, 0]].concat());
        op = op.attr("padding", Attr::string("EXPLICIT")).attr("explicit_paddings", margins);
    }
    match squeeze {
        Some(squeeze) => squeeze.rebuild([op.inferred()]).replacing(m),
        None => op.replacing(m),
    }
}
