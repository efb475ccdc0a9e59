//! Control flow that constants decide.

use mlir_analyzer_analysis::only_reads;
use mlir_analyzer_ir::{Block, Op, Place, Region};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, pattern};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::func;

use super::PURE_CALLS;
use crate::names::hlo;
use crate::passes::matching::{Hlo, HloVal, filled};

pub(super) const CANONICAL: &[Pattern] = &[
    pattern!("taken_branch", &[hlo::IF], |m| take_branch(
        m,
        usize::from(m.operand(0)?.int()? == 0)
    )),
    pattern!(&[hlo::CASE], constant_case),
    pattern!(&[hlo::WHILE], loop_that_never_runs),
];

/// An index out of range takes the last branch.
fn constant_case(m: Match<'_>) -> Matched {
    let last = m.op.regions().len().saturating_sub(1);
    take_branch(m, usize::try_from(m.operand(0)?.int()?).map_or(last, |index| index.min(last)))
}

/// Moves a branch out. If another has effects the op stays, with zeros in that branch: a runtime
/// may rely on finding an op, such as a `recv`, even where it is never run.
fn take_branch(m: Match<'_>, taken: usize) -> Matched {
    let (block, (_, returned)) = (m.op.entry(taken).or_unrelated()?, m.lambda(taken)?);
    require!(returned.iter().map(|value| value.ty()).eq(m.op.result_types()));
    let mut ops: Vec<_> = block.ops().map(Op::id).collect();
    let (op, last) = (m.id(), ops.pop().or_unrelated()?);
    m.then(move |rewriter| {
        for inner in ops {
            rewriter.body.move_op(inner, Place::Before(op));
            rewriter.revisit(inner);
        }
    });
    let others = m.op.regions().filter_map(Region::entry).filter(|&other| other != block);
    if others.flat_map(Block::ops).all(|op| only_reads(op, m.registry())) {
        return m.replace(returned);
    }
    require!(!m.op.is_unused());
    let zeros = m.op.result_types().map(|ty| Ok(m.literal(filled(ty, 0.0)?)));
    m.at(last).set_operands(zeros.collect::<Matched<Vec<_>>>()?)?;
    m.all_results().into_iter().zip(returned).try_for_each(|(old, new)| m.replace_uses(old, new))
}

fn loop_that_never_runs(m: Match<'_>) -> Matched {
    require!(matches!(*m.lambda(0)?.1, [condition] if condition.is_all(0.0)));
    require!(m.op.operand_types().eq(m.op.result_types()));
    if !m.op.is_unused() {
        let mut lanes = m.all_results().into_iter().zip(m.all_operands());
        return lanes.try_for_each(|(result, first)| m.replace_uses(result, first));
    }
    require!(m.options().flag(&PURE_CALLS));
    let is_harmless = |op: Op<'_>| {
        op.is(func::CALL)
            || m.registry().has_trait(op, Trait::RecursiveEffects)
            || only_reads(op, m.registry())
    };
    require!(m.op.walk().all(is_harmless), "an op in the loop has effects");
    m.erase()
}
