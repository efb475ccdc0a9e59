//! Ops that quantize, imitate that, or undo it.

use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::compare::Comparison;
use mlir_analyzer_interpreter::{Call, Kind, Result, Runs, Tensor};
use mlir_analyzer_ir::{Attr, Code, Type};
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, array};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, ConvDims, Convolution, Shape, Window, require};

use super::checks::shape;
use super::convolutions::padding;
use super::matrices::infer_matmul;
use super::xla::message;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[CUSTOM_AGGREGATOR, QUANTIZE_DOWN_AND_SHRINK_RANGE, QUANTIZE_V2, REQUANTIZE])
        .shape(with_range);
    rows.row(&[DEQUANTIZE]).shape(like::<0>).kernel(dequantize);
    rows.row(&[FAKE_QUANT_WITH_MIN_MAX_ARGS]).verify(|cx| {
        let end = |name| cx.attr(name).and_then(Attr::as_float).or_unchecked();
        let (min, max) = (end("min")?, end("max")?);
        ensure!(cx at cx.at_attr("min"), min.partial_cmp(&max).is_none_or(|order| order.is_lt()),
            Code::InvalidAttribute, "the range from {min} to {max} is empty");
        Ok(())
    }).shape(like::<0>).kernel(|call| { let bound = |name| Tensor::splat(Type::f32(), &[], call.float_attr(name)?); fake_quantize(call, &bound("min")?, &bound("max")?) });
    rows.row(&[FAKE_QUANT_WITH_MIN_MAX_ARGS_GRADIENT]).shape(rules::same_shape);
    rows.row(&[FAKE_QUANT_WITH_MIN_MAX_VARS])
        .shape(like::<0>)
        .kernel(|call| fake_quantize(call, &call.tensor(1)?, &call.tensor(2)?));
    rows.row(&[
        FAKE_QUANT_WITH_MIN_MAX_VARS_GRADIENT,
        FAKE_QUANT_WITH_MIN_MAX_VARS_PER_CHANNEL_GRADIENT,
    ])
    .shape(|cx| cx.set_each(cx.shapes(1..4)));
    rows.row(&[FAKE_QUANT_WITH_MIN_MAX_VARS_PER_CHANNEL])
        .verify(|cx| {
            let channels = shape(cx, 0).dim_back(0);
            let fits =
                |end| channels.meet(shape(cx, end).dim(0), "the numbers of channels and of ranges");
            cx.shapes(fits(1).and(fits(2))).map(drop)
        })
        .shape(like::<0>)
        .kernel(|call| fake_quantize(call, &call.tensor(1)?, &call.tensor(2)?));
    rows.row(&[
        IS_BOOSTED_TREES_QUANTILE_STREAM_RESOURCE_INITIALIZED,
        REQUANTIZATION_RANGE,
        REQUANTIZATION_RANGE_PER_CHANNEL,
    ])
    .shape(rules::scalar);
    rows.row(&[QUANTIZE_AND_DEQUANTIZE, QUANTIZE_AND_DEQUANTIZE_V3]).shape(like::<0>);
    rows.row(&[QUANTIZE_AND_DEQUANTIZE_V2, QUANTIZE_AND_DEQUANTIZE_V4])
        .shape(like::<0>)
        .kernel(there_and_back);
    rows.row(&[
        UNIFORM_DEQUANTIZE, UNIFORM_QUANTIZE, UNIFORM_QUANTIZED_CLIP_BY_VALUE, UNIFORM_REQUANTIZE,
    ])
    .verify(quantization_parameters)
    .shape(like::<0>);
    rows.row(&[UNIFORM_QUANTIZED_ADD])
        .verify(quantization_parameters)
        .shape(|cx| cx.set(0, tensor::broadcast(&cx.shape(0), &cx.shape(1))?));
    rows.row(&[UNIFORM_QUANTIZED_CONVOLUTION, UNIFORM_QUANTIZED_CONVOLUTION_HYBRID])
        .verify(quantization_parameters)
        .shape(quantized_conv);
    rows.row(&[UNIFORM_QUANTIZED_DOT, UNIFORM_QUANTIZED_DOT_HYBRID])
        .verify(quantization_parameters)
        .shape(infer_matmul);
}

/// The operands `*scales` and `*zero_points` after them are scalars, or vectors if `*quantization_axis` is not -1.
fn quantization_parameters(cx: &Check<'_>) -> Verdict {
    for (index, operand) in cx.def.operands.iter().enumerate() {
        let Some(prefix) = operand.name.strip_suffix("scales") else { continue };
        let per_axis = cx.int(&format!("{prefix}quantization_axis"))? != -1;
        let what = if per_axis {
            "a parameter for each channel"
        } else {
            "a parameter for the whole tensor"
        };
        let [scales, zero_points] =
            [index, index + 1].map(|at| shape(cx, at).with_rank(per_axis.into(), what));
        let (scales, zero_points) =
            (Shape::from(cx.shapes(scales)?), Shape::from(cx.shapes(zero_points)?));
        cx.shapes(scales.meet(&zero_points, "the shapes of the scales and the zero points"))?;
    }
    Ok(())
}

/// The first operand, and then the least and the greatest of its values, and their histogram.
fn with_range(cx: &mut Context<'_>) -> Outcome {
    let per_axis = cx.attr_int("axis").is_ok_and(|axis| axis != -1);
    let range = if per_axis { Shape::of_rank(1) } else { Shape::SCALAR };
    let bins = array::count(cx.attr_int("num_bins").ok().into());
    cx.suggest(3, [bins]);
    cx.set_each([cx.shape(0), range.clone(), range])
}

fn quantized_conv(cx: &mut Context<'_>) -> Outcome {
    let (lhs, rhs) = (cx.shape(0), cx.shape(1));
    let spatial = lhs.rank().or(rhs.rank()).and_then(|rank| rank.checked_sub(2)).known()?;
    let [input, kernel, output] = match cx.attr("dimension_numbers")?.as_bytes().known()? {
        [] => [(); 3].map(|()| ConvDims::channels_first(spatial)),
        _ => {
            let numbers = message(cx, "dimension_numbers")?;
            [[1, 2, 3], [5, 4, 6], [7, 8, 9]].map(|fields| numbers.layout(fields))
        }
    };
    let explicit = cx.attr_ints("explicit_padding").unwrap_or_default();
    let window = |axis: usize| {
        let entry = |name| cx.attr_ints(name).unwrap_or_default().get(axis).copied().unwrap_or(1);
        let padding = padding(cx, explicit.get(2 * axis..).unwrap_or_default())?;
        let [stride, input_dilation, dilation] =
            ["window_strides", "lhs_dilation", "rhs_dilation"].map(entry);
        Ok(Window { stride, dilation, input_dilation, padding })
    };
    let windows = (0..spatial).map(window).collect::<Outcome<_>>()?;
    let feature_groups = cx.attr_int("feature_group_count").ok();
    let batch_groups = cx.attr_int("batch_group_count")?;
    let conv = Convolution { input, kernel, output, windows, feature_groups, batch_groups };
    cx.set(0, conv.apply(&lhs, &rhs)?)
}

fn fake_quantize(call: &Call<'_>, min: &Tensor, max: &Tensor) -> Result<Tensor> {
    let bits = call.int_attr("num_bits")?;
    require!((2..=16).contains(&bits), "`num_bits` must be from 2 to 16");
    require!(
        !min.compare(Comparison::Greater, max)?.to_ints()?.contains(&1),
        "the range goes downwards"
    );
    call.tensor(0)?.fake_quantize(min, max, bits, call.flag("narrow_range"))
}

/// The axis along which the range varies.
fn axis(call: &Call<'_>, x: &Tensor) -> Result<Option<usize>> {
    call.int_attr("axis").ok().filter(|&it| it != -1).map(|it| x.axis(it)).transpose()
}

/// The bounds in operands 1 and 2, shaped to broadcast against `x`.
fn range(call: &Call<'_>, x: &Tensor) -> Result<[Tensor; 2]> {
    let axis = axis(call, x)?;
    let [min, max] = [1, 2].map(|index| {
        axis.map_or_else(
            || call.tensor(index)?.reshape(&[]),
            |axis| call.tensor(index)?.along(axis, x),
        )
    });
    Ok([min?, max?])
}

/// Zero stays zero, and the scale is the finest that holds both ends of the range.
fn there_and_back(call: &Call<'_>) -> Result<Tensor> {
    let (x, bits, is_given) =
        (call.tensor(0)?, call.int_attr("num_bits")?, call.flag("range_given"));
    require!((1..63).contains(&bits), "`num_bits` must be from 1 to 62");
    let others = x.axes_but(axis(call, &x)?.unwrap_or(x.rank()));
    let [min, max] = if is_given {
        range(call, &x)?
    } else {
        [x.reduce(Binary::Min, &others, true)?, x.reduce(Binary::Max, &others, true)?]
    };
    let half = (bits as f32 - 1.0).exp2();
    let [lowest, highest] = match call.flag("signed_input") {
        true => [f32::from(u8::from(call.flag("narrow_range"))) - half, half - 1.0],
        false => [0.0, 2.0 * half - 1.0],
    };
    let half_up = call.text("round_mode") == "HALF_UP";
    Tensor::formula([&x, &min, &max], &|numbers| {
        let [value, min, max] = numbers.map(|number| number as f32);
        let scale_for =
            |stored: f32, real: f32| if stored * real > 0.0 { stored / real } else { f32::MAX };
        let scale = scale_for(lowest, min).min(scale_for(highest, max));
        let steps = if is_given { (value * scale).max(lowest).min(highest) } else { value * scale };
        (if half_up { (steps + 0.5).floor() } else { steps.round_ties_even() } / scale).into()
    })
}

fn dequantize(call: &Call<'_>) -> Result<Tensor> {
    let x = call.tensor(0)?;
    let Kind::Int(int) = x.kind() else { return Err(x.wrong_type()) };
    let ([min, max], lowest, highest) = (range(call, &x)?, int.min() as f64, int.max() as f64);
    let (inputs, narrow) =
        ([&x.convert(Type::f64())?, &min, &max], f64::from(call.flag("narrow_range")));
    match call.text("mode") {
        "MIN_COMBINED" => Tensor::formula(inputs, &|[q, min, max]| {
            min + (q - lowest) * (max - min) / (highest - lowest)
        }),
        "SCALED" if lowest == 0.0 => Tensor::formula(inputs, &|[q, _, max]| q * max / highest),
        "SCALED" => Tensor::formula(inputs, &|[q, min, max]| {
            q * (min / (lowest + narrow)).max(max / highest)
        }),
        _ => Err(call.unsupported("mode")),
    }
}
