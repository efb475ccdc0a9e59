//! Convolutions that are in TFLite's layouts already, and Fourier transforms.

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::numbers::convolution;
use mlir_analyzer_hlo::passes::matching::filled;
use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::{ConvDims, Convolution, Padding, Window, require};

use crate::names::tfl;
use crate::passes::builders::{Tfl, i32_attr};
use crate::passes::pooling::Sweep;

pub(super) const RULES: &[Pattern] =
    &[pattern!(&[hlo::CONVOLUTION], convolve), pattern!(&[hlo::FFT], fourier)];

fn convolve(m: Match<'_>) -> Matched {
    let conv = convolution(m.op).ok().or_unrelated()?;
    let ([input, kernel], spatial) = (m.operands()?, conv.windows.len());
    require!(matches!(spatial, 2 | 3), "TFLite convolves over two or three axes");
    let data = ConvDims::channels_last(spatial);
    require!(conv.input == data && conv.output == data, "TFLite has batch first and features last");
    require!(conv.batch_groups == 1, "TFLite has no batch groups");
    let reversal = m.ints("window_reversal").unwrap_or_default();
    require!(reversal.iter().all(|&flag| flag == 0), "the window is reversed");
    let mut sizes = input.shape()?.iter().skip(1).chain(m.result()?.shape()?.iter().skip(1));
    require!(
        sizes.all(|&size| size != DYNAMIC) && kernel.static_shape().is_ok(),
        "a size other than the batch is dynamic"
    );
    match conv.windows.iter().all(|window| window.input_dilation == 1) {
        true => ordinary(m, &conv),
        false => transposed(m, &conv),
    }
}

fn features(value: Val<'_>) -> Matched<i64> {
    value.shape()?.last().copied().or_unrelated()
}

fn zero_bias(m: Match<'_>) -> Matched<Val<'_>> {
    let ty = Type::tensor([features(m.result()?)?], m.ty()?.element());
    Ok(m.tfl_constant(filled(ty, 0.0).because("the result is quantized")?))
}

/// Sets an attribute for each of the last axes, with `d`, `h` or `w` for the `*` in its name.
fn per_axis<'a>(
    op: Building<'a>,
    name: &str,
    windows: &[Window],
    value: fn(&Window) -> i64,
) -> Matched<Building<'a>> {
    let mut axes = ["w", "h", "d"].into_iter().zip(windows.iter().rev());
    axes.try_fold(op, |op, (axis, it)| Ok(op.attr(&name.replace('*', axis), i32_attr(value(it))?)))
}

fn ordinary(m: Match<'_>, conv: &Convolution) -> Matched {
    let ([input, kernel], groups) = (m.operands()?, conv.feature_groups.or_unrelated()?);
    let is_depthwise = groups > 1 && groups == features(input)?;
    let (name, layout, spelled) = match (conv.windows.len(), is_depthwise) {
        (2, false) => (tfl::CONV_2D, ConvDims::channels_last(2), "[o, 0, 1, i]"),
        (2, true) => {
            let layout = ConvDims { batch: 3, feature: 0, spatial: vec![1, 2] };
            (tfl::DEPTHWISE_CONV_2D, layout, "[i, 0, 1, o]")
        }
        _ => {
            require!(groups == 1, "`tfl.conv_3d` has no feature groups");
            (tfl::CONV_3D, ConvDims::spatial_first(3), "[0, 1, 2, i, o]")
        }
    };
    require!(conv.kernel == layout, "`{name}` takes its kernel as {spelled}");
    require!(
        conv.windows.iter().all(|window| matches!(window.padding, Padding::Explicit(0, 0))),
        "the padding must be an op of its own"
    );
    let mut op = m.unfused(name, [input, kernel, zero_bias(m)?]);
    op = per_axis(op, "stride_*", &conv.windows, |it| it.stride)?;
    op = per_axis(op, "dilation_*_factor", &conv.windows, |it| it.dilation)?;
    if is_depthwise {
        op = op.attr("depth_multiplier", i32_attr(features(m.result()?)? / groups)?);
    }
    op.attr("padding", Attr::string("VALID")).replacing(m)
}

/// A convolution over a dilated input is the transpose of a strided one with the mirrored kernel.
fn transposed(m: Match<'_>, conv: &Convolution) -> Matched {
    let [input, kernel] = m.operands()?;
    require!(
        conv.kernel == ConvDims::channels_last(2) && conv.feature_groups == Some(1),
        "`tfl.transpose_conv` takes its kernel as [o, 0, 1, i], and has no groups"
    );
    require!(
        conv.windows.iter().all(|window| window.stride == 1 && window.dilation == 1),
        "`tfl.transpose_conv` has no strides or kernel dilation"
    );
    let shape = m.result()?.static_shape().because("the result's shape is not static")?;
    let sizes = itertools::izip!(input.shape()?, kernel.shape()?, shape).skip(1);
    let axes = conv.windows.iter().zip(sizes.map(|(&a, &b, &c)| [a, b, c]));
    let fits = |name: &&str| axes.clone().all(|(window, sizes)| undoes(window, sizes, name));
    let padding = ["VALID", "SAME"].into_iter().find(fits);
    let padding = padding.because("the padding is neither SAME nor VALID")?;
    let bias = zero_bias(m)?;
    let mirrored = m.build(tfl::REVERSE_V2, [kernel, m.i32s([1, 2])]).value(kernel.ty());
    let op = m.unfused(tfl::TRANSPOSE_CONV, [m.i32s(shape.to_vec()), mirrored, input, bias]);
    let op = per_axis(op, "stride_*", &conv.windows, |it| it.input_dilation)?;
    op.attr("padding", Attr::string(padding)).replacing(m)
}

/// Whether `window` is the transpose of a convolution with that padding, from `output` to `input`.
fn undoes(window: &Window, [input, size, output]: [i64; 3], padding: &str) -> bool {
    let stride = window.input_dilation;
    let sweep = Sweep { input: output, window: size, stride, padding: [0, 0] };
    let padding = if padding == "SAME" { sweep.same_padding() } else { Some([0, 0]) };
    let (Some([before, after]), Padding::Explicit(low, _)) = (padding, window.padding) else {
        return false;
    };
    let room = output.saturating_add(before + after) - size;
    low == size - 1 - before && room >= 0 && room.checked_div(stride) == Some(input - 1)
}

fn fourier(m: Match<'_>) -> Matched {
    let (input, lengths) = (m.operand(0)?, m.ints("fft_length")?);
    require!(
        m.text("fft_type")? == "RFFT" && lengths.len() == 2,
        "TFLite has only the real transform over two axes"
    );
    m.build(tfl::RFFT2D, [input, m.i32s(lengths)]).replacing(m)
}
