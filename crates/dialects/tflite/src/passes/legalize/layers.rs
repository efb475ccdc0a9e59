//! Pools, and the convolutions that need no preparation.

use mlir_analyzer_rewrite::{Match, Matched, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;

use super::direct::as_i32;
use crate::names::tfl;
use crate::passes::builders::Tfl;
use crate::passes::windows::Window;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!("legalize_avg_pool", &[tf::AVG_POOL], |m| pool(m, tfl::AVERAGE_POOL_2D)),
    pattern!("legalize_max_pool", &[tf::MAX_POOL], |m| pool(m, tfl::MAX_POOL_2D)),
    pattern!(&[tf::CONV2D_BACKPROP_INPUT], transposed_convolution),
    pattern!("legalize_conv3d", &[tf::CONV3D], |m| {
        let [input, filter] = m.operands()?;
        volume_convolution(m, tfl::CONV_3D, &[input, filter, m.no_value()])
    }),
    pattern!("legalize_conv3d_backprop_input_v2", &[tf::CONV3D_BACKPROP_INPUT_V2], |m| {
        let ([sizes, filter, input], bias) = (m.operands()?, m.no_value());
        volume_convolution(m, tfl::CONV_3D_TRANSPOSE, &[as_i32(m, sizes), filter, input, bias])
    }),
];

fn pool(m: Match<'_>, name: &str) -> Matched {
    let window = Window::of(m)?;
    let pool = m.unfused(name, [window.arranged(m.operand(0)?)]).attr("padding", window.padding()?);
    let pool = window.spread(pool, "ksize", &["filter_height", "filter_width"])?;
    window.replace_by(window.spread(pool, "strides", &["stride_h", "stride_w"])?)
}

fn transposed_convolution(m: Match<'_>) -> Matched {
    let ([sizes, filter, input], window) = (m.operands()?, Window::of(m)?);
    require!(window.has_channels_last, "its channels do not come last");
    require!(window.spatial("dilations")? == [1, 1], "it is dilated");
    let operands = [sizes, m.transpose(filter, &[2, 0, 1, 3]), input, m.no_value()];
    let convolution = m.unfused(tfl::TRANSPOSE_CONV, operands).attr("padding", window.padding()?);
    window.spread(convolution, "strides", &["stride_h", "stride_w"])?.replacing(m)
}

fn volume_convolution<'a>(m: Match<'a>, name: &str, operands: &[Val<'a>]) -> Matched {
    let window = Window::of(m)?;
    let op = m.unfused(name, operands.iter().copied()).attr("padding", window.padding()?);
    let op = window.spread(op, "strides", &["stride_d", "stride_h", "stride_w"])?;
    let dilations = ["dilation_d_factor", "dilation_h_factor", "dilation_w_factor"];
    window.spread(op, "dilations", &dilations)?.replacing(m)
}
