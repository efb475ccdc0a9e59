//! Keeps float ops beside the quantized ones, to compare their results as the model runs.

use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_ir::{Attr, Op, OpId, Place, Substitution, Type, Value, ValueId};
use mlir_analyzer_rewrite::{Match, Matched, Run, Val};
use mlir_analyzer_schema::Trait;
use rustc_hash::FxHashMap;

use super::absorb::Quantized;
use super::{DEQUANTIZE, LOG, QUANTIZE, TOLERANCE, dequantized};
use crate::names::tfl;
use crate::passes::quantization::params::{is_float_tensor, is_quantized};

pub(super) const COMPARISON: &str = tfl::NUMERIC_VERIFY;

/// Whether a comparison takes the op's result, so that it must stay as it is.
pub(super) fn is_compared(op: Op<'_>) -> bool {
    op.results().flat_map(|result| result.users()).any(|user| user.is(COMPARISON))
}

pub(super) fn add_quantized_twin<'a>(m: Match<'a>, quantized: &Quantized<'a>) -> Matched {
    m.insert_at(Place::After(m.id()));
    let twin = m.rebuild(quantized.operands.iter().copied());
    let twin = m.op.regions().fold(twin, |twin, region| twin.region(m.copied(region)));
    let results = twin.values(quantized.results.iter().map(|output| output.ty));
    for ((old, &new), output) in
        m.all_results().into_iter().zip(&results).zip(&quantized.results).rev()
    {
        if is_float_tensor(old.ty()) {
            let comparison = m
                .build(COMPARISON, [new, old])
                .attr("tolerance", Attr::float(m.options().real(&TOLERANCE), Type::f32()))
                .attr("log_if_failed", Attr::bool(m.options().flag(&LOG)));
            comparison.value(new.ty());
        }
        output.cast.map_or_else(|| m.replace_uses(old, new), |cast| cast.replace([new]))?;
    }
    m.set_operands(m.all_operands().into_iter().map(|it| unrounded_constant(it).unwrap_or(it)))
}

fn unrounded_constant(value: Val<'_>) -> Matched<Val<'_>> {
    let original = dequantized(value)?.made_by(QUANTIZE)?.operand(0)?;
    original.dense().map(|_| original)
}

/// Has the float ops feed each other and the return, as a model of their own. An op that stays
/// float in the quantized model too is needed in both.
pub(super) fn chain_float_ops(run: &mut Run<'_>, function: OpId) {
    // What each value of the quantized model is in the float one.
    let mut exact = FxHashMap::<ValueId, ValueId>::default();
    let ops: Vec<_> = run.body.op(function).walk().skip(1).map(Op::id).collect();
    for id in ops {
        let op = run.body.op(id);
        match (op.name().as_str(), op.operand_ids(), op.result_ids()) {
            (COMPARISON, &[quantized, float], _) => _ = exact.insert(quantized, float),
            (QUANTIZE | DEQUANTIZE, &[input], &[result]) => {
                if let Some(&float) = exact.get(&input) {
                    exact.insert(result, float);
                }
            }
            _ => {
                let float = |(index, operand): (usize, Value<'_>)| {
                    let float = *exact.get(&operand.id())?;
                    (run.body.value(float).ty() == operand.ty()).then_some((index, float))
                };
                let floats: Vec<_> = op.operands().enumerate().filter_map(float).collect();
                let is_float_op = !op.operand_types().chain(op.result_types()).any(is_quantized);
                let mut taker = id;
                if !is_compared(op) && !run.registry.has_trait(op, Trait::Terminator) {
                    if floats.is_empty() || !is_float_op || !is_pure(op, run.registry) {
                        continue;
                    }
                    taker = run.body.duplicate(id, Place::Before(id), &mut Substitution::default());
                    let results = |op| run.body.op(op).result_ids().iter().copied();
                    exact.extend(results(id).zip(results(taker)));
                }
                floats
                    .into_iter()
                    .for_each(|(index, float)| run.body.set_operand(taker, index, float));
            }
        }
    }
}
