//! Says with casts what TensorFlow's fake-quant ops only simulate.

use mlir_analyzer_ir::Type;
use mlir_analyzer_rewrite::{Fallible, Match, Matched, OrMiss, PassInfo, Run, Scope, Val};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;

use super::casts::{Casts, QUANTIZE};
use super::params::{Format, MOST_CHANNELS, Range};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-to-quant",
    summary: "Follows each fake-quant op that has constant bounds with casts to its quantized type and back.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run,
};

const PER_CHANNEL: &str = tf::FAKE_QUANT_WITH_MIN_MAX_VARS_PER_CHANNEL;

fn run(run: &mut Run<'_>) -> Fallible {
    // Before any fold, which would leave a constant and forget the range.
    for op in run.ops_named(&[tf::FAKE_QUANT_WITH_MIN_MAX_VARS, PER_CHANNEL]) {
        run.try_edit(op, add_casts)?;
    }
    run.greedily(&[])
}

fn add_casts(m: Match<'_>) -> Matched {
    let ([input, min, max], result) = (m.operands()?, m.result()?);
    require!(result.used_by(QUANTIZE).is_err());
    require!(result.has_one_use(), "the result is not used exactly once");
    let [min, max] = [min, max].map(before_identity);
    let bounds = |bound: Val<'_>| bound.floats().because("the bounds are not constant");
    let (mins, maxes) = (bounds(min)?, bounds(max)?);
    let element = fake_quantized_element(m, &mins, &maxes, true, m.flag("narrow_range"))?;
    m.set_operands([input, min, max])?;
    Casts::QUANTFORK.pair_after(m, element)
}

/// The quantized elements that the fake-quant op `m` simulates, given its bounds.
pub(crate) fn fake_quantized_element(
    m: Match<'_>,
    mins: &[f64],
    maxes: &[f64],
    is_signed: bool,
    is_narrow: bool,
) -> Matched<Type> {
    let result = m.result()?;
    let axis = match m.is(PER_CHANNEL) {
        true => Some(result.rank().because("the result's rank is not known")?.saturating_sub(1)),
        false => None,
    };
    let channels = axis.map_or(Some(1), |axis| result.ty().dim(axis));
    require!(
        [mins.len(), maxes.len()].iter().all(|&count| Some(count as i64) == channels),
        "the bounds are not as many as the channels"
    );
    require!(mins.len() <= MOST_CHANNELS, "there are more than {MOST_CHANNELS} channels");
    let bits = u32::try_from(m.int("num_bits")?).ok().filter(|&bits| bits <= 32).or_unrelated()?;
    let format = Format { is_signed, is_narrow, ..Format::signed(bits) };
    let ranges: Vec<_> =
        mins.iter().zip(maxes).map(|(&min, &max)| Range { min, max }.not_too_narrow()).collect();
    let element = format.covering(result.element(), &ranges, axis.map(|axis| axis as i64));
    element.because("the bounds are not finite")
}

fn before_identity(value: Val<'_>) -> Val<'_> {
    value.made_by(tf::IDENTITY).and_then(|identity| identity.operand(0)).unwrap_or(value)
}
