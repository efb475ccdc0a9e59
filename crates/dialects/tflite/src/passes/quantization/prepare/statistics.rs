//! The ranges that calibration has recorded.

use mlir_analyzer_ir::{Attr, Body, Op, OpId, Value};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss};
use mlir_analyzer_tensor::require;
use rustc_hash::FxHashSet;

use super::Settings;
use crate::passes::quantization::casts::{is_quantize, is_statistics};
use crate::passes::quantization::kernels::fixed_output;
use crate::passes::quantization::params::{MOST_CHANNELS, NARROWEST, Range, is_float_tensor};

/// Eight bits are too coarse for a range of this width.
const WIDE: f64 = 10.0;

/// The pairs of bounds in an attribute of statistics.
pub(super) fn recorded(attr: &Attr) -> Option<Vec<Range>> {
    let bounds = attr.as_dense()?.to_floats()?;
    let ranges = bounds.chunks_exact(2).map(|pair| Range { min: pair[0], max: pair[1] });
    Some(ranges.collect())
}

pub(super) fn to_casts(m: Match<'_>) -> Matched {
    let (settings, input) = (m.state::<Settings>()?, m.operand(0)?);
    require!(is_float_tensor(input.ty()));
    let (attr, axis) = match m.attr("axisStats") {
        Ok(attr) => (attr, Some(m.int("axis")?)),
        Err(_) => (m.attr("layerStats")?, None),
    };
    let ranges = recorded(attr).because("the statistics are not written out")?;
    require!(ranges.len() <= MOST_CHANNELS, "there are more than {MOST_CHANNELS} channels");
    let is_finite = |range: &Range| range.width().is_finite();
    require!(axis.is_none_or(|axis| axis >= 0), "the axis of the statistics is negative");
    require!(ranges.iter().all(is_finite), "the statistics are not finite");
    let format = settings.activations;
    let ranges: Vec<_> = ranges.into_iter().map(|range| usable(m, range, format.bits)).collect();
    let element =
        format.covering(input.element(), &ranges, axis).because("the statistics give no scale")?;
    m.replace([settings.casts.volatile_pair(m, input, element)])
}

fn usable(m: Match<'_>, range: Range, bits: u32) -> Range {
    let range = if bits == 16 { range.symmetric() } else { range.union(Range::ZERO) };
    let (min, max) = (range.min as f32, range.max as f32);
    if bits <= 8 && range.width() >= WIDE {
        m.warn(format!(
            "Tensor range is too wide to be quantized well: {bits} bits must cover {min} to {max}"
        ));
    }
    if range.width() >= NARROWEST {
        return range;
    }
    m.warn(format!(
        "the range from {min:e} to {max:e} is too narrow, and grows by {NARROWEST:e} each way"
    ));
    Range { min: range.min - NARROWEST, max: range.max + NARROWEST }
}

/// Drops the statistics of the values whose parameters something else decides, each of which would
/// cost a requantization.
pub(super) fn drop_redundant(body: &mut Body, function: OpId, settings: &Settings) {
    let casts: Vec<_> =
        body.op(function).walk().filter(|&op| is_quantize(op)).map(Op::id).collect();
    casts.into_iter().for_each(|cast| _ = bypass_before(body, cast));

    let all = body.op(function).walk().filter(|&op| is_statistics(op));
    let (mut redundant, mut pending): (Vec<_>, Vec<_>) =
        all.partition(|&op| is_decided_earlier(op, settings));
    let mut seen = FxHashSet::default();
    // What remains decides for all that reaches it through ops that keep scales.
    while let Some(later) = pending.pop() {
        let producer = observed_op(later).filter(|&op| settings.runtime.keeps_scale(op));
        let Some(producer) = producer.filter(|op| seen.insert(op.id())) else { continue };
        for earlier in producer.operands().filter_map(statistics_of) {
            redundant.push(earlier);
            pending.push(earlier);
        }
    }
    let redundant: Vec<_> = redundant.into_iter().map(Op::id).collect();
    redundant.into_iter().for_each(|op| remove(body, op));
}

/// Erases statistics, unless they are erased already.
pub(crate) fn remove(body: &mut Body, statistics: OpId) {
    let op = body.op(statistics);
    if let (&[input], &[result]) = (op.operand_ids(), op.result_ids()) {
        body.replace_uses(result, input);
        body.erase(statistics);
    }
}

/// A cast from training counts for more than calibration.
fn bypass_before(body: &mut Body, cast: OpId) -> Option<()> {
    let statistics = statistics_of(body.op(cast).operand(0)?)?;
    let (statistics, input) = (statistics.id(), statistics.operand(0)?.id());
    body.set_operand(cast, 0, input);
    body.op(statistics).is_unused().then(|| body.erase(statistics))
}

fn statistics_of(value: Value<'_>) -> Option<Op<'_>> {
    value.producer().filter(|&op| is_statistics(op))
}

fn observed_op(statistics: Op<'_>) -> Option<Op<'_>> {
    statistics.operand(0)?.producer()
}

fn is_decided_earlier(statistics: Op<'_>, settings: &Settings) -> bool {
    let Some(producer) = observed_op(statistics) else { return false };
    let mut inputs = producer.operands().filter(|operand| is_float_tensor(operand.ty()));
    let passes_one_on = settings.runtime.keeps_scale(producer)
        && statistics.operands().all(|value| value.sole_user().is_some())
        && inputs.next().and_then(statistics_of).is_some()
        && inputs.next().is_none();
    passes_one_on || fixed_output(producer, settings.activations).is_some()
}
