//! Marks the weights alone for quantization, which needs no calibration.

use std::cell::Cell;

use mlir_analyzer_ir::{Attr, Dense, FloatKind, Op, Place, Type, Use};
use mlir_analyzer_rewrite::sizes::stored_indices;
use mlir_analyzer_rewrite::{
    Fallible, Greedy, Match, Matched, OptionInfo, OptionKind, OrMiss, PassInfo, Patterns, Run,
    Scope, Val, failure, pattern,
};
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::{arith, func};
use rustc_hash::FxHashMap;

use super::casts::{Casts, DEQUANTIZE, QUANTIZE, is_statistics, with_neutral_ops};
use super::kernels::{Hybrid, custom_code};
use super::params::Format;
use super::prepare::statistics;
use super::weights;
use crate::names::tfl;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-prepare-quantize-dynamic-range",
    summary: "Marks large weights to be stored as int8, or stores all constants as f16.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tfl"],
    options: &[LEAST_ELEMENTS, PER_CHANNEL, DENSE_PER_CHANNEL, HALF, CUSTOM],
    run: |run| with_neutral_ops(run, prepare),
};

const LEAST_ELEMENTS: OptionInfo = OptionInfo::new(
    "min-elements-for-weights",
    OptionKind::Integer,
    "1024",
    "Weights with fewer elements stay floats.",
);

const PER_CHANNEL: OptionInfo = OptionInfo::flag(
    "enable-dynamic-range-per-channel-quantization", true,
    "Gives filters a scale for each channel.",
);

const DENSE_PER_CHANNEL: OptionInfo = OptionInfo::flag(
    "enable-dynamic-range-per-channel-quantization-for-dense-layers",
    true,
    "Does so for `fully_connected` too.",
);

const HALF: OptionInfo = OptionInfo::flag(
    "enable-float16-quantization",
    false,
    "Stores every `f32` constant that `f16` can hold as `f16` instead.",
);

const CUSTOM: OptionInfo = OptionInfo::new(
    "enable-custom-op-quantization",
    OptionKind::Text,
    "",
    "The weights of custom ops: `Name=1-3` means operands 1 and 3.",
);

const GREATEST_HALF: f64 = 65504.0;
const LEAST_NORMAL_HALF: f64 = 1.0 / 16384.0;

struct State {
    /// The operands that are weights, by the code of the custom op.
    custom_weights: FxHashMap<String, Vec<usize>>,
    /// The converter gathers the constants anew only if a marked op keeps its attributes.
    gathers_constants: Cell<bool>,
}

static TO_BYTES: Patterns = Patterns::new(&[&[pattern!(&[arith::CONSTANT], mark_weights)]]);

static TO_HALVES: Patterns = Patterns::new(&[&[pattern!(&[arith::CONSTANT], store_as_halves)]]);

fn prepare(run: &mut Run<'_>) -> Fallible {
    let Some(&function) = run.outermost().first() else { return Ok(()) };
    let custom_weights = run.options.list(&CUSTOM).into_iter().map(custom_weights);
    let custom_weights =
        custom_weights.collect::<Result<_, _>>().map_err(|it| failure(function, it))?;
    let all: Vec<_> = run.body.walk().filter(|&op| is_statistics(op)).map(Op::id).collect();
    all.into_iter().for_each(|op| statistics::remove(run.body, op));
    if run.options.flag(&HALF) {
        return run.greedily(&[&TO_HALVES]);
    }
    let state = State { custom_weights, gathers_constants: false.into() };
    Greedy { state: &state, most_rounds: 1, ..Greedy::new(&[&TO_BYTES]) }.apply(run)?;
    if state.gathers_constants.get() { run.greedily(&[]) } else { Ok(()) }
}

fn custom_weights(item: &str) -> Result<(String, Vec<usize>), String> {
    let complaint = || format!("`{}` takes items such as `Name=1-3`, not `{item}`", CUSTOM.name);
    let (code, operands) = item.split_once('=').ok_or_else(complaint)?;
    let operands: Result<_, _> = operands.split('-').map(str::parse).collect();
    Ok((code.to_owned(), operands.map_err(|_| complaint())?))
}

/// The value of an `f32` constant, and its uses.
fn floats_and_uses(constant: Match<'_>) -> Matched<(&Dense, Vec<Use>)> {
    let result = constant.result()?;
    require!(result.element() == Type::f32() && result.ty().is_tensor());
    Ok((result.dense()?, result.value().or_unrelated()?.uses().collect()))
}

fn mark_weights(m: Match<'_>) -> Matched {
    let (values, uses) = floats_and_uses(m)?;
    let (least, mut by_axis) = (least_elements(m), FxHashMap::default());
    let mut pairs: FxHashMap<_, _> =
        m.result()?.users().filter_map(|user| existing_pair(user).ok()).collect();
    for Use { op, operand } in uses {
        let (user, operand) = (m.at(op), operand as usize);
        if !is_weight(user, operand)? || has_small_weight(user) {
            continue;
        }
        if values.len() < least {
            m.remark(format!(
                "Quantization is skipped for {} because it has {} elements, and `{}` is {least}",
                user.name(),
                values.len(),
                LEAST_ELEMENTS.name
            ));
            continue;
        }
        let axis = channel_axis(user);
        let element = by_axis
            .entry(axis)
            .or_insert_with(|| weights::covering(values, Format::signed(8).narrow(), axis));
        let (element, weights) = (element.because("no scale covers the weights")?, m.result()?);
        m.insert_at(Place::After(m.id()));
        user.set_operand(
            operand,
            *pairs.entry(element).or_insert_with(|| Casts::QUANTFORK.pair(m, weights, element)),
        )?;
        if Hybrid::of(user.op).is_some_and(|hybrid| hybrid.quantizes_inputs) {
            user.set_attr("asymmetric_quantize_inputs", Attr::bool(true))?;
        } else {
            m.state::<State>()?.gathers_constants.set(true);
        }
    }
    Ok(())
}

/// The quantized element and the result of a pair that comes right after its constant, and so before
/// every user of that.
fn existing_pair(cast: Match<'_>) -> Matched<(Type, Val<'_>)> {
    require!(cast.is(QUANTIZE) && cast.op.previous() == Some(cast.operand(0)?.producer()?.op));
    let back = cast.result()?.used_by(DEQUANTIZE)?;
    require!(back.op.previous() == Some(cast.op));
    Ok((cast.ty()?.element(), back.result()?))
}

fn least_elements(m: Match<'_>) -> usize {
    m.options().integer(&LEAST_ELEMENTS).try_into().unwrap_or_default()
}

fn is_weight(user: Match<'_>, operand: usize) -> Matched<bool> {
    let weights = match custom_code(user.op) {
        Some(code) => user.state::<State>()?.custom_weights.get(code).map(Vec::as_slice),
        None => Hybrid::of(user.op).map(|hybrid| hybrid.weights),
    };
    Ok(weights.is_some_and(|weights| weights.contains(&operand)))
}

/// The kernel of a sequence LSTM takes all its weights quantized, or none.
fn has_small_weight(user: Match<'_>) -> bool {
    let hybrid = Hybrid::of(user.op).filter(|_| user.is(tfl::UNIDIRECTIONAL_SEQUENCE_LSTM));
    let size = |index: usize| Some((index, user.operand(index).ok()?.dense().ok()?.len()));
    let mut sizes = hybrid.into_iter().flat_map(|it| it.weights).filter_map(|&index| size(index));
    let Some((index, size)) = sizes.find(|&(_, size)| size < least_elements(user)) else {
        return false;
    };
    user.warn(format!(
        "Skipped quantization for UnidirectionalSequenceLSTMOp: it needs all its weights quantized, and operand {index} has only {size} elements"
    ));
    true
}

fn channel_axis(user: Match<'_>) -> Option<i64> {
    let options = user.options();
    let is_wanted = options.flag(&PER_CHANNEL)
        && (!user.is(tfl::FULLY_CONNECTED) || options.flag(&DENSE_PER_CHANNEL));
    Hybrid::of(user.op)?.axis.filter(|_| is_wanted)
}

fn store_as_halves(m: Match<'_>) -> Matched {
    let (values, mut uses) = floats_and_uses(m)?;
    uses.retain(|usage| !m.at(usage.op).is(func::RETURN));
    require!(!uses.is_empty());
    let sizes = stored_indices(values).filter_map(|index| values.float(index)).map(f64::abs);
    let greatest = sizes.fold(0.0, f64::max);
    if greatest != 0.0 && !(LEAST_NORMAL_HALF..=GREATEST_HALF).contains(&greatest) {
        m.inexact("since the constant is outside the range of `f16`");
    }
    let clamped = stored_indices(values)
        .filter_map(|index| Some(values.float(index)?.clamp(-GREATEST_HALF, GREATEST_HALF)));
    let halves = Dense::from_floats(values.ty().with_element(Type::float(FloatKind::F16)), clamped);
    m.insert_at(Place::After(m.id()));
    let restored = Casts::QUANTFORK.dequantize(m, m.constant(arith::CONSTANT, halves), m.ty()?);
    uses.into_iter()
        .try_for_each(|usage| m.at(usage.op).set_operand(usage.operand as usize, restored))
}
