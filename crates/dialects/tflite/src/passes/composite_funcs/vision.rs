//! The fused ops of detection and image models.

use mlir_analyzer_ir::{Attr, Dict, Type};
use mlir_analyzer_rewrite::Matched;

use super::Function;
use super::custom::{Kind, required_options};
use crate::names::tfl;

/// Of its arguments, the op takes the boxes, the scores, the count and two thresholds.
pub(super) fn non_max_suppression(function: Function<'_>) -> Matched {
    const USED: usize = 5;
    function.check_counts("non_max_suppression_padded_v2", function.inputs.len().max(USED), 2)?;
    function.check(
        function.inputs.first().and_then(|boxes| boxes.rank()) == Some(2),
        "TFLite does not support batched input for non_max_suppression_padded",
    )?;
    function.become_op(|arguments| {
        function.m.build(tfl::NON_MAX_SUPPRESSION_V4, arguments.iter().take(USED).copied())
    })
}

pub(super) fn detection(function: Function<'_>, attrs: &Dict) -> Matched {
    const NAME: &str = "TFLite_Detection_PostProcess";
    const OPTIONS: &[(&str, Kind)] = &[
        ("max_detections", Kind::Integer),
        ("max_classes_per_detection", Kind::Integer),
        ("num_classes", Kind::Integer),
        ("nms_score_threshold", Kind::Float),
        ("nms_iou_threshold", Kind::Float),
        ("y_scale", Kind::Float),
        ("x_scale", Kind::Float),
        ("h_scale", Kind::Float),
        ("w_scale", Kind::Float),
        ("use_regular_nms", Kind::Bool),
    ];
    function.check_counts(NAME, 3, 4)?;
    function.now_implements(NAME)?;
    function.become_custom(NAME, &required_options(function, attrs, OPTIONS)?)
}

pub(super) fn dense_image_warp(function: Function<'_>) -> Matched {
    const NAME: &str = "DenseImageWarp";
    function.check_counts(NAME, 2, 1)?;
    let types = function.inputs.iter().chain(function.results);
    for (role, ty) in ["Image", "Flow", "Output"].into_iter().zip(types) {
        let is_image = ty.rank() == Some(4) && ty.element() == Type::f32();
        function.check(is_image, &format!("{role} should be a 4D float tensor, not `{ty}`"))?;
    }
    function.now_implements(NAME)?;
    function.become_custom(NAME, &[])
}

const UNPOOLING: &str = "MaxUnpooling2D";

/// Its options are the bytes of the runtime's `TfLitePoolParams`.
pub(super) fn max_unpooling(function: Function<'_>, attrs: &Dict) -> Matched {
    function.check_counts(UNPOOLING, 2, 1)?;
    let [height, width] = height_and_width(function, attrs, "pool_size")?;
    let [row_stride, column_stride] = height_and_width(function, attrs, "strides")?;
    let complaint = format!("'padding' attribute for {UNPOOLING} is not set or not a string");
    let padding = match function.setting(attrs, "padding", Attr::as_str, &complaint)? {
        "SAME" => 1,
        "VALID" => 2,
        _ => {
            let message = format!("Padding for {UNPOOLING} must be 'SAME' or 'VALID'");
            return Err(function.refusal(message));
        }
    };
    // The zeros are the activation, and the four paddings that the kernel computes.
    let fields = [padding, column_stride, row_stride, width, height, 0, 0, 0, 0, 0];
    function.now_implements(UNPOOLING)?;
    function.become_custom(UNPOOLING, fields.map(i32::to_le_bytes).as_flattened())
}

fn height_and_width(function: Function<'_>, attrs: &Dict, name: &str) -> Matched<[i32; 2]> {
    let complaint = |what| format!("'{name}' attribute for {UNPOOLING} {what}");
    let pair = |it: &Attr| <[Attr; 2]>::try_from(it.as_array()?.to_vec()).ok();
    let pair = function.setting(attrs, name, pair, &complaint("must be set and has size of 2"))?;
    match pair.map(|size| i32::try_from(size.as_int()?).ok()) {
        [Some(height), Some(width)] => Ok([height, width]),
        _ => Err(function.refusal(complaint("does not contain integer values"))),
    }
}
