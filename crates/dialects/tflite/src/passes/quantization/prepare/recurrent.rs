//! The integer kernels of LSTM and SVDF, which want a format of their own for each operand.

use mlir_analyzer_ir::{Attr, Dense, Place, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::require;

use super::Settings;
use super::statistics::recorded;
use crate::names::tfl;
use crate::passes::quantization::casts::{DEQUANTIZE, STATISTICS};
use crate::passes::quantization::kernels::{
    HIDDEN_INTERMEDIATE, fixed_output, has_layer_norm, has_operand,
};
use crate::passes::quantization::params::{Format, NARROWEST, Range, checked, is_float_tensor};
use crate::passes::quantization::weights;

pub(super) const LSTMS: &[&str] = &[tfl::LSTM, tfl::UNIDIRECTIONAL_SEQUENCE_LSTM];
const GATE_INTERMEDIATES: [&str; 4] = [
    "input_to_input_intermediate", "input_to_forget_intermediate", "input_to_cell_intermediate",
    "input_to_output_intermediate",
];

/// The operand that holds the last step's output.
const OUTPUT_STATE: usize = 18;

#[derive(Clone, Copy)]
enum Storage {
    Bits(u32),
    /// 16 bits, with a scale that is a power of two.
    CellState,
    /// 10 bits of 16, which leaves room to add up products.
    TimeWeights,
}

impl Storage {
    fn format(self, settings: &Settings) -> Format {
        let bits = if let Storage::Bits(bits) = self { bits } else { 16 };
        Format { is_legacy: settings.activations.is_legacy, ..Format::signed(bits) }
    }

    fn for_constant(self, values: &Dense, settings: &Settings) -> Option<Type> {
        let format = self.format(settings);
        let Storage::TimeWeights = self else {
            return weights::covering(values, format.narrow(), None);
        };
        let magnitude = weights::ranges(values, None)?[0].not_too_narrow().magnitude();
        let params = format.with_scale(values.ty().element(), magnitude / 512.0, 0);
        checked(&Uniform { min: -512, max: 512, ..params })
    }

    fn for_range(self, range: Range, expressed: Type, settings: &Settings) -> Option<Type> {
        let (format, range) = (self.format(settings), range.union(Range::ZERO));
        match self {
            Storage::Bits(8) => format.covering(expressed, &[range.not_too_narrow()], None),
            Storage::CellState => {
                let bound = range.magnitude().max(NARROWEST).log2().ceil().exp2();
                checked(&format.with_scale(expressed, bound / 32768.0, 0))
            }
            _ => format.narrow().covering(expressed, &[range.symmetric().not_too_narrow()], None),
        }
    }
}

fn range_of(statistics: Match<'_>) -> Matched<Range> {
    recorded(statistics.attr("layerStats")?).and_then(|all| all.first().copied()).or_unrelated()
}

/// The output becomes the next step's state, so the two need one scale.
pub(super) fn share_output_range(lstm: Match<'_>) -> Matched {
    let both =
        [lstm.operand(OUTPUT_STATE)?.made_by(STATISTICS)?, lstm.result()?.used_by(STATISTICS)?];
    require!(lstm.has_one_use(), "the output has other users than its statistics");
    let (state, output) = (range_of(both[0])?, range_of(both[1])?);
    require!(state != output && (state.width() + output.width()).is_finite());
    let Range { min, max } = state.union(output);
    let bounds = Dense::from_floats(Type::tensor([2], Type::f32()), [min, max]);
    for old in both {
        lstm.insert_at(Place::After(old.id()));
        old.build(old.name(), old.all_operands())
            .attr("layerStats", bounds.clone())
            .replacing(old)?;
    }
    Ok(())
}

/// Gives quantized types to the calibrated values inside the cell, of which attributes tell.
pub(super) fn quantize_intermediates(lstm: Match<'_>) -> Matched {
    let settings = lstm.state::<Settings>()?;
    let gates = &GATE_INTERMEDIATES[usize::from(!has_operand(lstm.op, 1))..];
    let gates = if has_layer_norm(lstm.op) { gates } else { &[] };
    for &name in gates.iter().chain(&[HIDDEN_INTERMEDIATE]) {
        let ty = lstm.attr(name).ok().and_then(Attr::as_type);
        let Some((ty, (range, expressed))) = ty.zip(ty.and_then(calibrated)) else {
            let is_needed = name != HIDDEN_INTERMEDIATE || has_operand(lstm.op, 16);
            if is_needed && ty.and_then(Uniform::of).is_none() {
                lstm.warn(format!("{name} is not quantized, and has no calibrated range"));
            }
            continue;
        };
        let element = match name {
            HIDDEN_INTERMEDIATE => {
                Format { bits: 8, ..settings.activations }.covering(expressed, &[range], None)
            }
            _ => Format::signed(16).narrow().covering(expressed, &[range.symmetric()], None),
        };
        lstm.set_attr(name, ty.with_element(element.or_unrelated()?))?;
    }
    Ok(())
}

fn calibrated(ty: Type) -> Option<(Range, Type)> {
    let value = ty.element().as_dialect().filter(|value| value.name() == "quant.calibrated")?;
    let bound = |name| value.param(name)?.as_float();
    Some((Range { min: bound("min")?, max: bound("max")? }, value.param("expressed")?.as_type()?))
}

pub(super) fn mark_lstm_operands(lstm: Match<'_>) -> Matched {
    let input = Storage::Bits(lstm.state::<Settings>()?.activations.bits);
    let storage = |operand| match operand {
        0 => Some(input),
        1..=8 | 16 => Some(Storage::Bits(8)),
        9..=11 | 20..=23 => Some(Storage::Bits(16)),
        19 => Some(Storage::CellState),
        _ => None,
    };
    mark_operands(lstm, storage)
}

pub(super) fn mark_svdf_operands(svdf: Match<'_>) -> Matched {
    mark_operands(svdf, |operand| match operand {
        0 | 1 => Some(Storage::Bits(8)),
        2 => Some(Storage::TimeWeights),
        4 => Some(Storage::Bits(16)),
        _ => None,
    })
}

fn mark_operands(m: Match<'_>, storage: impl Fn(usize) -> Option<Storage>) -> Matched {
    let settings = m.state::<Settings>()?;
    let mut replaced: Vec<Val<'_>> = Vec::new();
    for (index, operand) in m.all_operands().into_iter().enumerate() {
        let (Some(storage), Ok(producer)) = (storage(index), operand.producer()) else { continue };
        if !is_float_tensor(operand.ty()) || replaced.contains(&operand) {
            continue;
        }
        m.insert_at(Place::After(producer.id()));
        if let Ok(values) = operand.dense() {
            let element =
                storage.for_constant(values, settings).because("a weight is not finite")?;
            m.set_operand(index, settings.casts.pair(producer, operand, element))?;
        } else if producer.is(STATISTICS) {
            let element = storage.for_range(range_of(producer)?, operand.element(), settings);
            let element = element.because("the statistics are not finite")?;
            producer.replace([settings.casts.pair(producer, producer.operand(0)?, element)])?;
            replaced.push(operand);
        } else {
            let gets_a_range = producer.is(DEQUANTIZE)
                || settings.runtime.keeps_scale(producer.op)
                || fixed_output(producer.op, settings.activations).is_some();
            require!(gets_a_range, "operand {index} has no statistics");
        }
    }
    Ok(())
}
