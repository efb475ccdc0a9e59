//! What comes before a convolution or a fully connected layer goes into its weights or padding.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dense};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern, sizes};
use mlir_analyzer_tensor::require;

use super::KEEP_INPUT_SCALE;
use super::affine_output::Layer;
use super::reading::{ARITHMETIC, Read, pseudo_const, spans};
use super::weights::{
    bias_vector, channel_sums, combine, combine_bias, effective, operation, per_channel,
};
use crate::names::tfl;
use crate::passes::builders::Tfl;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tfl::CONV_2D, tfl::DEPTHWISE_CONV_2D, tfl::CONV_3D], same_padding),
    pattern!(&[tfl::FULLY_CONNECTED], shifted_by_vector),
    pattern!(&[tfl::FULLY_CONNECTED], scaled_by_vector),
];

pub(super) const LATE: &[Pattern] =
    &[pattern!(&[tfl::CONV_2D, tfl::DEPTHWISE_CONV_2D, tfl::FULLY_CONNECTED], changed_by_scalar)];

const CANCELS: &str = "if the sum before it is much smaller than its terms";

/// A fully connected layer, and what its input is made of by `name` with a constant vector.
fn by_vector<'a>(m: Match<'a>, name: &str) -> Matched<(Layer<'a>, Val<'a>, &'a Dense, Vec<f64>)> {
    let (layer, changed) = (Layer::new(m)?, m.operand(0)?);
    let [input, vector] = changed.parts(name)?;
    let (filter, depth) = (layer.filter.weights()?, layer.filter.ty().dim(1));
    require!(vector.rank()? == 1 && input.ty() == changed.ty() && spans(input, vector));
    Ok((layer, input, filter, per_channel(vector.weights()?, depth)?))
}

/// `W(x + v) + b` is `Wx + (Wv + b)`.
fn shifted_by_vector(m: Match<'_>) -> Matched {
    let (layer, input, filter, vector) = by_vector(m, tfl::ADD)?;
    m.inexact(CANCELS);
    let shifts = channel_sums(&combine(filter, 1, &vector, |a, b| a * b)?, 0)?;
    let bias = combine_bias(layer.bias.weights()?, &shifts, |a, b| a + b)?;
    m.rebuild([input, layer.filter, m.tfl_constant(bias)]).replacing(m)
}

fn scaled_by_vector(m: Match<'_>) -> Matched {
    require!(!m.options().flag(&KEEP_INPUT_SCALE));
    let (layer, input, filter, vector) = by_vector(m, tfl::MUL)?;
    let filter = m.tfl_constant(combine(filter, 1, &vector, |a, b| a * b)?);
    m.rebuild([input, filter, layer.bias]).replacing(m)
}

fn changed_by_scalar(m: Match<'_>) -> Matched {
    let (layer, changed) = (Layer::new(m)?, m.operand(0)?);
    let ([input, scalar], change) = (changed.parts(ARITHMETIC)?, changed.producer()?);
    require!(scalar.weights()?.len() == 1 && input.ty() == changed.ty() && spans(input, scalar));
    let (number, apply) = (scalar.splat()?, operation(change));
    if change.is([tfl::MUL, tfl::DIV]) {
        let filter = combine(layer.filter.weights()?, 0, &[number], apply)?;
        return m.set_operands([input, pseudo_const(m, filter), layer.bias]);
    }
    m.inexact(CANCELS);
    let filter = effective(layer.filter)?;
    require!(
        m.text("padding").ok().is_none_or(|padding| padding == "VALID"),
        "the `{}` before it does not apply to the padding",
        change.name()
    );
    let shifts = channel_sums(&filter, layer.axis)?.iter().map(|sum| sum * number).collect_vec();
    let bias = bias_vector(layer.bias, scalar.element(), layer.channels().or_unrelated()?)?;
    m.set_operands([input, layer.filter, pseudo_const(m, combine_bias(&bias, &shifts, apply)?)])
}

/// A `tfl.pad` that adds just what `SAME` would.
fn same_padding(m: Match<'_>) -> Matched {
    let [padded, filter, bias] = m.operands()?;
    let [input, paddings] = padded.parts(tfl::PAD)?;
    let paddings = paddings.literal()?.ints()?;
    require!(m.text("padding")? == "VALID" && paddings.iter().any(|&amount| amount != 0));
    let (axes, first) = if m.is(tfl::CONV_3D) { ("dhw", 0) } else { ("hw", 1) };
    let mut wanted = vec![0, 0];
    for (index, axis) in axes.chars().enumerate() {
        let size = input.ty().dim(index + 1).or_unrelated()?;
        let window = filter.ty().dim(index + first).or_unrelated()?;
        let stride = m.int(&format!("stride_{axis}"))?;
        let dilation = m.int(&format!("dilation_{axis}_factor"))?;
        let span = (window - 1).checked_mul(dilation).and_then(|gaps| gaps.checked_add(1));
        wanted
            .extend(span.and_then(|span| sizes::same_padding(size, span, stride)).or_unrelated()?);
    }
    wanted.extend([0, 0]);
    require!(paddings == wanted, "the `tfl.pad` before it does not pad as `SAME` does");
    m.rebuild([input, filter, bias]).attr("padding", Attr::string("SAME")).replacing(m)
}
