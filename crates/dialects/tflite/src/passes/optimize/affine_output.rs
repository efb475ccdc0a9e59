//! Arithmetic with a constant after a convolution or a fully connected layer goes into its weights.

use mlir_analyzer_ir::{Dense, Type};
use mlir_analyzer_rewrite::sizes::product;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::require;

use super::reading::{
    Read, SAMPLED_USES, can_absorb, is_unfused, outer, permutation, pseudo_const,
    reshape_to_result, spans,
};
use super::weights::{
    bias_vector, combine, combine_bias, fake_quantized, operation, per_channel, stored,
};
use crate::names::tfl;
use crate::passes::builders::{ACTIVATION, Tfl};

pub(super) const CONVOLUTIONS: &[Pattern] = &[
    pattern!(&[tfl::ADD, tfl::SUB], shift_convolution),
    pattern!(&[tfl::MUL, tfl::DIV], scale_convolution),
];

pub(super) const FULLY_CONNECTED: &[Pattern] = &[
    pattern!(&[tfl::ADD], shift_fully_connected),
    pattern!(&[tfl::ADD], quantized_bias),
    pattern!(&[tfl::ADD], flatten_addend),
    pattern!(&[tfl::MUL, tfl::DIV], scale_fully_connected),
];

pub(super) const LATE: &[Pattern] = &[pattern!(&[tfl::MUL], scale_quantized_filter)];
const CONVOLUTION: &[&str] = &[tfl::CONV_2D, tfl::DEPTHWISE_CONV_2D, tfl::TRANSPOSE_CONV];
/// Larger filters are not copied for the sake of one multiplication.
const MOST_FILTER_BITS: usize = 1 << 30;

/// A layer whose second operand is its filter, and whose last is its bias.
#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    pub(super) op: Match<'a>,
    pub(super) filter: Val<'a>,
    pub(super) bias: Val<'a>,
    /// The filter's axis of output channels.
    pub(super) axis: usize,
}

impl<'a> Layer<'a> {
    pub(super) fn new(op: Match<'a>) -> Matched<Layer<'a>> {
        require!(op.text("weights_format").ok().is_none_or(|format| format == "DEFAULT"));
        let bias = op.operand(if op.is(tfl::TRANSPOSE_CONV) { 3 } else { 2 })?;
        let axis = if op.is(tfl::DEPTHWISE_CONV_2D) { 3 } else { 0 };
        Ok(Layer { op, filter: op.operand(1)?, bias, axis })
    }

    pub(super) fn channels(self) -> Option<i64> {
        self.filter.ty().dim(self.axis)
    }

    /// The layer again, with other weights and the activation of `user`.
    fn absorb(self, user: Match<'a>, filter: Val<'a>, bias: Val<'a>, ty: Type) -> Val<'a> {
        let mut operands = self.op.all_operands();
        operands[1] = filter;
        operands.pop();
        let operands = operands.into_iter().chain([bias]);
        user.build(self.op.name(), operands).attrs_of(self.op).copy(user, ACTIVATION).value(ty)
    }

    /// The numbers by which `user` changes each channel.
    fn numbers_of(self, user: Match<'a>) -> Matched<Vec<f64>> {
        let constant = user.operand(1)?.weights()?;
        can_absorb(self.op)?;
        let rank = self.op.ty()?.rank().unwrap_or(2);
        require!(constant.ty().rank() <= Some(rank), "the constant adds dimensions to the result");
        per_channel(constant, self.channels())
    }

    /// The bias after `user`'s multiplication or division, which `constant` makes into an op.
    fn scaled_bias(
        self,
        user: Match<'a>,
        numbers: &[f64],
        constant: fn(Match<'a>, Dense) -> Val<'a>,
    ) -> Matched<Val<'a>> {
        if self.bias.ty().is_none() {
            return Ok(self.bias);
        }
        let bias = self.bias.weights().because("the bias is not a constant")?;
        Ok(constant(user, combine_bias(bias, numbers, operation(user))?))
    }
}

fn shift_convolution(m: Match<'_>) -> Matched {
    let [output, constant] = m.operands()?;
    let layer = Layer::new(output.made_by(CONVOLUTION)?)?;
    let numbers = constant.literal().and_then(|_| layer.numbers_of(m))?;
    let bias = match layer.bias.ty().is_none() && layer.op.is(tfl::TRANSPOSE_CONV) {
        true => &bias_vector(layer.bias, constant.element(), output.last_size()?)?,
        false => {
            layer.bias.literal().and_then(Val::weights).because("there is no constant bias")?
        }
    };
    let bias = m.tfl_constant(combine_bias(bias, &numbers, operation(m))?);
    m.replace([layer.absorb(m, layer.filter, bias, m.ty()?)])
}

fn scale_convolution(m: Match<'_>) -> Matched {
    let [output, constant] = m.operands()?;
    let layer = Layer::new(output.made_by(CONVOLUTION)?)?;
    let numbers = constant.literal().and_then(|_| layer.numbers_of(m))?;
    require!(layer.filter.input_of([tfl::DEQUANTIZE, tfl::TRANSPOSE, tfl::RESHAPE]).is_err());
    let filter = layer.filter.literal().and_then(Val::weights);
    let filter = combine(
        filter.because("the filter is not a constant")?,
        layer.axis,
        &numbers,
        operation(m),
    )?;
    require!(!layer.bias.ty().is_none() || layer.op.is(tfl::TRANSPOSE_CONV));
    let filter = m.tfl_constant(filter);
    let bias = layer.scaled_bias(m, &numbers, Tfl::tfl_constant)?;
    m.replace([layer.absorb(m, filter, bias, m.ty()?)])
}

fn scale_fully_connected(m: Match<'_>) -> Matched {
    let output = m.operand(0)?;
    let layer = Layer::new(output.made_by(tfl::FULLY_CONNECTED)?)?;
    let numbers = layer.numbers_of(m)?;
    require!(output.ty() == m.ty()?);
    let filter = layer.filter.weights().because("the filter is not a constant")?;
    let width = filter.ty().element().width().unwrap_or(0) as usize;
    require!(filter.len().saturating_mul(width) <= MOST_FILTER_BITS, "the filter is too large");
    let filter = pseudo_const(m, combine(filter, 0, &numbers, operation(m))?);
    let bias = layer.scaled_bias(m, &numbers, pseudo_const)?;
    m.replace([layer.absorb(m, filter, bias, m.ty()?)])
}

/// Replaces the sum `m` by `layer` with that bias. The sum may add dimensions of size 1.
fn with_bias<'a>(m: Match<'a>, layer: Layer<'a>, bias: Val<'a>) -> Matched {
    let (before, after) = (layer.op.ty()?, m.ty()?);
    let output = layer.absorb(m, layer.filter, bias, before);
    require!(before.element() == after.element());
    if before == after {
        require!(
            spans(m.operand(0)?, m.operand(1)?),
            "the addend may broadcast the layer's result"
        );
        return m.replace([output]);
    }
    require!(after.element_count().is_some() && after.element_count() == before.element_count());
    reshape_to_result(m, output)
}

fn shift_fully_connected(m: Match<'_>) -> Matched {
    let [output, constant] = m.operands()?;
    let layer = Layer::new(output.made_by(tfl::FULLY_CONNECTED)?)?;
    constant.weights()?;
    can_absorb(layer.op)?;
    let (element, channels) = (constant.element(), output.last_size()?);
    let addend = bias_vector(constant, element, channels)?;
    let bias = match bias_vector(layer.bias, element, channels) {
        Ok(bias) => m.tfl_constant(combine_bias(&bias, &stored(&addend)?, operation(m))?),
        Err(_) => {
            require!(layer.bias.ty() == addend.ty());
            m.unfused(tfl::ADD, [layer.bias, m.tfl_constant(addend)]).value(layer.bias.ty())
        }
    };
    with_bias(m, layer, bias)
}

/// An addend that is quantized and dequantized becomes the bias of a layer that has none.
fn quantized_bias(m: Match<'_>) -> Matched {
    let [output, addend] = m.operands()?;
    let layer = Layer::new(output.made_by(tfl::FULLY_CONNECTED)?)?;
    let (values, quantize) = fake_quantized(addend)?;
    can_absorb(layer.op)?;
    require!(layer.bias.ty().is_none(), "the addend is quantized, and there is a bias already");
    require!(Uniform::of(quantize.ty()?).is_some_and(|uniform| uniform.axis.is_none()));
    let channels = output.last_size()?;
    let vector = bias_vector(quantize.operand(0)?, values.ty().element(), channels)?;
    let bias = fake_quantize(m, vector, quantize.ty()?.element());
    with_bias(m, layer, bias)
}

fn fake_quantize(m: Match<'_>, values: Dense, quantized: Type) -> Val<'_> {
    let (ty, qtype) = (values.ty(), values.ty().with_element(quantized));
    let stored = m.build(tfl::QUANTIZE, [m.tfl_constant(values)]).attr("qtype", qtype).value(qtype);
    m.build(tfl::DEQUANTIZE, [stored]).value(ty)
}

/// An addend of shape `1x1xN` after a layer becomes a vector, as a bias is.
fn flatten_addend(m: Match<'_>) -> Matched {
    let [output, addend] = m.operands()?;
    let (shape, values) = (addend.literal()?.shape()?, addend.dense()?);
    require!(is_unfused(m) && outer(shape).iter().all(|&size| size == 1));
    require!((2..=output.static_shape()?.len().min(4)).contains(&shape.len()));
    let is_bias = |user: Match<'_>| {
        let layer = user.operand(0).and_then(|it| it.made_by(tfl::FULLY_CONNECTED));
        user.is(tfl::ADD) && layer.is_ok()
    };
    require!(
        addend.users().take(SAMPLED_USES).all(is_bias) && is_bias(m)
            || addend.has_one_use() && output.made_by(tfl::CONV_2D).is_ok()
    );
    m.set_operand(
        1,
        m.tfl_constant(values.with_type(addend.ty().with_shape([addend.last_size()?]))),
    )
}

/// A filter that is quantized per channel keeps its integers, and its scales take the factors.
fn scale_quantized_filter(m: Match<'_>) -> Matched {
    let layer = Layer::new(m.operand(0)?.made_by([tfl::CONV_2D, tfl::DEPTHWISE_CONV_2D])?)?;
    let layout = layer.filter.made_by([tfl::TRANSPOSE, tfl::RESHAPE]).ok();
    let (values, quantize) = fake_quantized(layout.map_or(Ok(layer.filter), |it| it.operand(0))?)?;
    let factors = layer.numbers_of(m)?;
    let mut uniform = Uniform::of(quantize.ty()?).or_unrelated()?;
    let axis = uniform.axis.and_then(|axis| usize::try_from(axis).ok());
    let axis = axis.filter(|&axis| holds_channels(layer, layout, axis).is_ok());
    let axis = axis.because("the filter is not quantized per output channel")?;
    let is_symmetric = uniform.min == -uniform.max && uniform.zero_points.iter().all(|&it| it == 0);
    require!(
        factors.iter().all(|&factor| factor.is_normal() && (factor > 0.0 || is_symmetric)),
        "a factor is zero, or is negative while the filter's quantization is not symmetric"
    );
    uniform.scales.iter_mut().zip(factors.iter().cycle()).for_each(|(it, by)| *it *= by.abs());
    let mut filter =
        fake_quantize(m, combine(values, axis, &factors, operation(m))?, uniform.to_type());
    if let Some(layout) = layout {
        filter = m.build(layout.name(), [filter, layout.operand(1)?]).value(layer.filter.ty());
    }
    let bias = layer.scaled_bias(m, &factors, Tfl::tfl_constant)?;
    m.replace([layer.absorb(m, filter, bias, m.ty()?)])
}

/// Whether `axis` of what `layout` takes becomes the filter's axis of output channels.
fn holds_channels(layer: Layer<'_>, layout: Option<Match<'_>>, axis: usize) -> Matched {
    let Some(layout) = layout else { return (axis == layer.axis).then_some(()).or_unrelated() };
    let [input, argument] = layout.operands()?;
    if layout.is(tfl::TRANSPOSE) {
        require!(permutation(argument)?.get(layer.axis) == Some(&(axis as i64)));
        return Ok(());
    }
    let place =
        |shape: &[i64], axis: usize| Some((product(shape.get(..axis)?)?, *shape.get(axis)?));
    let source = place(input.static_shape()?, axis);
    require!(source.is_some() && source == place(layer.filter.static_shape()?, layer.axis));
    Ok(())
}
