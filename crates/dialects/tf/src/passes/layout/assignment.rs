//! Picks a data format for each op, as suits cuDNN.

use mlir_analyzer_ir::{Attr, FloatKind, Place};
use mlir_analyzer_rewrite::sizes::inverse;
use mlir_analyzer_rewrite::{Fallible, Match, Matched, OrMiss, Run};
use mlir_analyzer_tensor::require;

use super::formats::{order_into, set_format};
use crate::names::tf;
use crate::passes::builders::{TfBuilders, permuted_type};
use crate::passes::ops::{device_parts, is_gpu};

const SENSITIVE: &[&str] = &[
    tf::BIAS_ADD,
    tf::CONV2D,
    tf::CONV2D_BACKPROP_FILTER,
    tf::CONV2D_BACKPROP_INPUT,
    tf::FUSED_BATCH_NORM_V2,
    tf::FUSED_BATCH_NORM_V3,
    tf::FUSED_BATCH_NORM_GRAD_V3,
    tf::MAX_POOL,
];

/// `forced` is a format, or empty.
pub(super) fn assign(run: &mut Run<'_>, forced: &str) -> Fallible {
    let gpus = gpu_generations(run.module_attr("tf.devices"));
    let has_tensor_cores = gpus.iter().all(|&generation| generation >= 7);
    for op in run.ops_named(SENSITIVE) {
        run.try_edit(op, |m| {
            if !forced.is_empty() {
                return convert(m, forced);
            }
            require!(!gpus.is_empty(), "no format is forced, and `tf.devices` has no GPU");
            let device = m.text("device").unwrap_or_default();
            require!(device_parts(device).is_none() || is_gpu(device), "the op is not on a GPU");
            convert(m, preferred(m, has_tensor_cores)?)
        })?;
    }
    Ok(())
}

/// The major compute capability of each GPU, or 0 where it is not given.
fn gpu_generations(devices: Option<&Attr>) -> Vec<i64> {
    let described = devices.and_then(Attr::as_dict).into_iter().flat_map(|dict| dict.iter());
    let described = described.map(|(name, it)| (name.as_str(), generation(it)));
    let listed = devices.and_then(Attr::as_array).into_iter().flatten().filter_map(Attr::as_str);
    let gpus = described.chain(listed.map(|name| (name, None))).filter(|(name, _)| is_gpu(name));
    gpus.map(|(_, major)| major.unwrap_or(0)).collect()
}

/// From `#tf_type.gpu_device_metadata<cc_major = 7, cc_minor = 0>`, which is kept as text.
fn generation(metadata: &Attr) -> Option<i64> {
    let (_, rest) = metadata.as_dialect()?.text().split_once("cc_major")?;
    rest.trim_start_matches([' ', '=']).split([',', '>', ' ']).next()?.parse().ok()
}

/// The operands that are images.
fn image_operands(m: Match<'_>) -> &'static [usize] {
    match m.name() {
        tf::CONV2D_BACKPROP_FILTER => &[0, 2],
        tf::CONV2D_BACKPROP_INPUT => &[2],
        tf::FUSED_BATCH_NORM_GRAD_V3 => &[0, 1],
        _ => &[0],
    }
}

fn preferred(m: Match<'_>, has_tensor_cores: bool) -> Matched<&'static str> {
    let element = m.operand(image_operands(m)[0])?.element().as_float();
    let is_half = element == Some(FloatKind::F16);
    if m.is([tf::FUSED_BATCH_NORM_V2, tf::FUSED_BATCH_NORM_V3]) {
        require!(m.flag("is_training"), "an inference batch norm is as fast in either format");
    }
    Ok(match m.name() {
        tf::BIAS_ADD => "NHWC",
        tf::MAX_POOL => "NCHW",
        _ if is_half && has_tensor_cores => "NHWC",
        tf::CONV2D => {
            require!(is_half || element == Some(FloatKind::F32), "the op is not on f16 or f32");
            let filter = m.operand(1)?.shape().because("the filter has no known rank")?;
            let mut steps = m.ints("strides")?.into_iter().chain(m.ints("dilations")?);
            // Such a convolution is a product of matrices.
            if filter.starts_with(&[1, 1]) && steps.all(|step| step == 1) { "NHWC" } else { "NCHW" }
        }
        _ => "NCHW",
    })
}

fn convert(m: Match<'_>, format: &str) -> Matched {
    let old = m.text("data_format")?;
    require!(old != format && order_into(old).is_some());
    let order = order_into(format).or_unrelated()?;
    let rank = m.operand(image_operands(m)[0])?.ty().rank();
    require!(
        rank.map_or(!m.is(tf::BIAS_ADD), |it| it == 4),
        "the input is not known to have rank 4"
    );
    set_format(m, format, true)?;

    // The sizes of a filter, unlike those of an input, are the same in every format.
    if m.is(tf::CONV2D_BACKPROP_INPUT) {
        let sizes = m.operand(0)?;
        let permute = m
            .build(tf::DATA_FORMAT_VEC_PERMUTE, [sizes])
            .attr("src_format", Attr::string(old))
            .attr("dst_format", Attr::string(format));
        m.set_operand(0, permute.value(sizes.ty()))?;
    }
    let permutation = m.int_list(64, order);
    for &index in image_operands(m) {
        let image = m.operand(index)?;
        let transpose = m.build(tf::TRANSPOSE, [image, permutation]);
        m.set_operand(index, transpose.value(permuted_type(image.ty(), &order)))?;
    }
    if m.is(tf::CONV2D_BACKPROP_FILTER) {
        return Ok(());
    }
    let image = *m.all_results().first().or_unrelated()?;
    m.insert_at(Place::After(m.id()));
    let back = m
        .build(tf::TRANSPOSE, [image, m.int_list(64, inverse(&order).or_unrelated()?)])
        .value(image.ty());
    m.set_type(image, permuted_type(image.ty(), &order))?;
    m.replace_uses(image, back)
}
