//! Reductions, sorts and loops that carry more than they need.

use mlir_analyzer_analysis::is_removable;
use mlir_analyzer_ir::{Attr, Block, Def, Op, OpId, Value, ValueId};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Rewriter, Val, pattern};
use mlir_analyzer_tensor::require;
use rustc_hash::FxHashSet;

use crate::names::hlo;
use crate::passes::matching::{Hlo, HloVal, is_empty};
use crate::passes::reducer::{Reducer, note_neutral};

pub(super) const FOLDS: &[Pattern] = &[
    pattern!(&[hlo::REDUCE], reduction_of_no_axes),
    pattern!(&[hlo::REDUCE], reduction_to_outer_values),
];

pub(super) const CANONICAL: &[Pattern] = &[
    pattern!(&[hlo::REDUCE], reduction_of_nothing),
    pattern!(&[hlo::REDUCE], drop_unused_reductions),
    pattern!(&[hlo::SORT], drop_unused_sorted),
    pattern!(&[hlo::SORT], name_sorted_axis),
    pattern!(&[hlo::WHILE], capture_invariants),
];

fn reduction_of_no_axes(m: Match<'_>) -> Matched {
    require!(m.ints("dimensions")?.is_empty());
    let reducer = Reducer::of(m)?;
    require!(reducer.starts_neutral(), "the initial value may change the elements");
    note_neutral(m, reducer.init, reducer.operation);
    m.fold_to(reducer.input)
}

fn is_in(value: Val<'_>, block: Block<'_>) -> bool {
    value.value().and_then(Value::block).is_some_and(|own| own.id() == block.id())
}

/// Replaces each result by a scalar, repeated.
fn fill_results<'a>(m: Match<'a>, scalars: &[Val<'a>]) -> Matched {
    let fill = |(result, &scalar): (Val<'a>, &Val<'a>)| {
        require!(result.element() == scalar.element() && result.static_shape().is_ok());
        let is_scalar = result.ty() == scalar.ty();
        Ok(if is_scalar { scalar } else { m.broadcast(scalar, []).value(result.ty()) })
    };
    m.replace(m.all_results().into_iter().zip(scalars).map(fill).collect::<Matched<Vec<_>>>()?)
}

/// The body ignores its arguments.
fn reduction_to_outer_values(m: Match<'_>) -> Matched {
    let (block, (_, returned)) = (m.op.entry(0).or_unrelated()?, m.lambda(0)?);
    require!(!returned.iter().any(|&value| is_in(value, block)));
    require!(m.operand(0)?.ty().element_count() > Some(0) && is_removable(m.op, m.registry()));
    fill_results(m, &returned)
}

fn reduction_of_nothing(m: Match<'_>) -> Matched {
    require!(is_empty(m.operand(0)?.ty()));
    fill_results(m, &m.operands_named("init_values")?)
}

/// A *lane* is one input of a variadic op, with its result and its arguments in the regions. Takes
/// out those that nothing uses any more. `lane_of` gives the lane of a block argument's position.
fn drop_lanes(
    rewriter: &mut Rewriter<'_>,
    id: OpId,
    is_kept: &[bool],
    lane_of: impl Fn(usize) -> usize,
) {
    let op = rewriter.body.op(id);
    let operands = kept_operands(op, is_kept);
    let blocks = op.regions().filter_map(|region| region.entry());
    for (block, count) in blocks.map(|it| (it.id(), it.argument_ids().len())).collect::<Vec<_>>() {
        for index in (0..count).rev().filter(|&index| is_kept.get(lane_of(index)) == Some(&false)) {
            rewriter.body.remove_argument(block, index);
        }
    }
    for lane in (0..is_kept.len()).rev().filter(|&lane| !is_kept[lane]) {
        rewriter.body.remove_result(id, lane);
    }
    rewriter.set_operands(id, operands);
}

/// The operands run through the lanes once or several times.
fn kept_operands(op: Op<'_>, is_kept: &[bool]) -> Vec<ValueId> {
    let operands = op.operand_ids().iter().zip(is_kept.iter().cycle());
    operands.filter(|(_, is_kept)| **is_kept).map(|(&id, _)| id).collect()
}

fn terminator(m: Match<'_>, region: usize) -> Matched<Op<'_>> {
    m.op.entry(region).and_then(Block::last).or_unrelated()
}

fn drop_unused_reductions(m: Match<'_>) -> Matched {
    let is_kept: Vec<_> = m.op.results().map(|result| !result.is_unused()).collect();
    require!(is_kept.contains(&false) && is_kept.contains(&true));
    require!(is_removable(m.op, m.registry()));
    let (block, last) = (m.op.entry(0).or_unrelated()?, terminator(m, 0)?);
    let returned = kept_operands(last, &is_kept);
    let (mut needed, mut pending) = (FxHashSet::from_iter([last.id()]), returned.clone());
    let mut is_read = vec![false; is_kept.len()];
    while let Some(value) = pending.pop() {
        let value = block.body().value(value);
        match value.def() {
            _ if value.block() != Some(block) => {}
            Def::Argument(_, index) => is_read[index as usize % is_kept.len()] = true,
            Def::Result(op, _) if needed.insert(op) => {
                pending.extend(block.body().op(op).walk().flat_map(Op::operand_ids));
            }
            _ => {}
        }
    }
    require!(
        is_read == is_kept,
        "the results that are used do not depend on just their own inputs"
    );
    let dead: Vec<_> = block.ops().map(Op::id).filter(|op| !needed.contains(op)).collect();
    let (op, last) = (m.id(), last.id());
    m.then(move |rewriter| {
        rewriter.set_operands(last, returned);
        dead.into_iter().rev().for_each(|op| rewriter.erase(op));
        drop_lanes(rewriter, op, &is_kept, |index| index % is_kept.len());
    });
    Ok(())
}

fn drop_unused_sorted(m: Match<'_>) -> Matched {
    let (arguments, _) = m.lambda(0)?;
    let lanes = m.all_results().into_iter().zip(arguments.chunks(2));
    let is_used = |value: &Val<'_>| value.use_count() > 0;
    let is_kept: Vec<_> =
        lanes.map(|(it, pair)| is_used(&it) || pair.iter().any(is_used)).collect();
    require!(is_kept.contains(&false) && is_kept.contains(&true));
    let op = m.id();
    m.then(move |rewriter| drop_lanes(rewriter, op, &is_kept, |index| index / 2));
    Ok(())
}

fn name_sorted_axis(m: Match<'_>) -> Matched {
    let rank = m.operand(0)?.rank()?;
    require!(m.int("dimension")? == -1 && rank > 0);
    m.set_attr("dimension", Attr::i64(rank as i64 - 1))
}

/// What a loop only passes on, its regions can take from outside.
fn capture_invariants(m: Match<'_>) -> Matched {
    let ((tested, _), (carried, next)) = (m.lambda(0)?, m.lambda(1)?);
    let mut is_kept = Vec::new();
    let mut captures = Vec::new();
    for (first, result, tested, carried, next) in
        itertools::izip!(m.all_operands(), m.all_results(), tested, carried, next)
    {
        let copies = [result, tested, carried];
        let is_invariant =
            (next == first || next == carried) && copies.iter().all(|it| it.ty() == first.ty());
        is_kept.push(!is_invariant);
        if is_invariant {
            captures.extend(copies.map(|copy| (copy.id(), first.id())));
        }
    }
    require!(!captures.is_empty());
    let (op, last) = (m.id(), terminator(m, 1)?.id());
    m.then(move |rewriter| {
        captures.into_iter().for_each(|(old, new)| rewriter.replace_uses(old, new));
        rewriter.set_operands(last, kept_operands(rewriter.body.op(last), &is_kept));
        drop_lanes(rewriter, op, &is_kept, |index| index);
    });
    Ok(())
}

/// `and` or `or` over equal booleans.
pub(super) fn reduction_of_splat(m: Match<'_>) -> Matched {
    let Reducer { input, init, operation } = Reducer::of(m)?;
    require!(input.element().is_int(1));
    let [input, init] = [input, init].map(|it| it.elements().ok()?.splat_value());
    let (input, init) = input.zip(init).or_unrelated()?;
    m.fold_to_splat(if operation == hlo::AND { input.min(init) } else { input.max(init) })
}
