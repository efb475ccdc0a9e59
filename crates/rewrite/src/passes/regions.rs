//! Simplifications that the branches and loops of several dialects share.

use mlir_analyzer_ir::{Block, Op, Place, ValueId};
use mlir_analyzer_tensor::require;

use crate::{Match, Matched, OrMiss, Val, remove_operand};

/// The one block of a region, and its terminator.
pub fn sole_block<'a>(m: Match<'a>, region: usize) -> Matched<(Block<'a>, Match<'a>)> {
    let region = m.op.region(region).filter(|region| region.blocks().len() == 1);
    let block = region.and_then(|region| region.entry()).or_unrelated()?;
    Ok((block, m.at(block.last().filter(|last| last.is_exact()).or_unrelated()?.id())))
}

/// Moves the ops of `block`, but for its terminator, to just before the op that gives `user`, or
/// else before `m`.
pub fn hoist(m: Match<'_>, block: Block<'_>, user: Option<ValueId>) {
    let ops: Vec<_> = block.ops().filter(|op| op.next().is_some()).map(Op::id).collect();
    let holder = m.id();
    m.then(move |rewriter| {
        let user = user.and_then(|value| rewriter.body.value(value).producer());
        let place = Place::Before(user.map_or(holder, Op::id));
        for op in ops {
            rewriter.body.move_op(op, place);
            rewriter.revisit(op);
        }
    });
}

/// Replaces `m` by the ops of one of its regions, whose arguments become `arguments`.
pub fn inline_region<'a>(m: Match<'a>, region: usize, arguments: &[Val<'a>]) -> Matched {
    let (block, end) = sole_block(m, region)?;
    require!(end.op.operand_types().eq(m.op.result_types()));
    require!(block.argument_types().eq(arguments.iter().map(|argument| argument.ty())));
    hoist(m, block, None);
    let (op, end) = (m.id(), end.id());
    let bindings: Vec<_> =
        block.argument_ids().iter().copied().zip(arguments.iter().map(|it| it.id())).collect();
    m.then(move |rewriter| {
        bindings.into_iter().for_each(|(argument, value)| rewriter.replace_uses(argument, value));
        let results = rewriter.body.op(end).operand_ids().to_vec();
        rewriter.replace(op, &results);
    });
    Ok(())
}

/// The value of a constant condition.
pub fn truth(condition: Val<'_>) -> Matched<bool> {
    require!(condition.element().is_int(1));
    require!(!condition.ty().is_shaped() || condition.ty().element_count() == Some(1));
    Ok(condition.int()? != 0)
}

pub fn true_assertion(m: Match<'_>) -> Matched {
    require!(truth(m.operand(0)?)?);
    m.erase()
}

/// Drops each result of a branch for which all regions give one value from outside, if `may_go`
/// agrees. With `drops_unused`, the results that nothing uses go too.
pub fn drop_passed_results(
    m: Match<'_>,
    drops_unused: bool,
    may_go: fn(Val<'_>) -> bool,
) -> Matched {
    let ends = (0..m.op.regions().len()).map(|region| Ok(sole_block(m, region)?.1));
    let ends: Vec<_> = ends.collect::<Matched<_>>()?;
    require!(ends.iter().all(|end| end.op.operand_ids().len() == m.op.result_ids().len()));
    let mut dropped = Vec::new();
    for (index, result) in m.all_results().into_iter().enumerate() {
        let given = ends.first().or_unrelated()?.operand(index)?;
        let is_passed = ends.iter().all(|end| end.op.operand_ids()[index] == given.id())
            && given.value().is_some_and(|value| !value.is_inside(m.op))
            && given.ty() == result.ty()
            && may_go(given);
        if is_passed {
            m.replace_uses(result, given)?;
        }
        dropped.extend((is_passed || drops_unused && result.use_count() == 0).then_some(index));
    }
    require!(!dropped.is_empty());
    let (op, ends): (_, Vec<_>) = (m.id(), ends.into_iter().map(Match::id).collect());
    m.then(move |rewriter| {
        for &index in dropped.iter().rev() {
            ends.iter().for_each(|&end| remove_operand(rewriter.body, end, index));
            rewriter.body.remove_result(op, index);
        }
        rewriter.revisit(op);
    });
    Ok(())
}

/// A loop whose last operands and block arguments, its results and the operands of its last
/// region's terminator are the values that it carries.
pub struct Loop {
    /// Whether a value that the body gives back as it took it may be used from outside instead.
    pub may_capture: fn(Val<'_>) -> bool,
    /// What a value that the body gives stands for.
    pub look_through: for<'a> fn(Val<'a>) -> Val<'a>,
}

impl Loop {
    /// Uses the initial value for one that never changes, and drops those that nothing then uses.
    pub fn simplify(&self, m: Match<'_>) -> Matched {
        let count = m.op.result_ids().len();
        let regions = (0..m.op.regions().len()).map(|region| sole_block(m, region));
        let regions: Vec<_> = regions.collect::<Matched<_>>()?;
        let (_, body_end) = *regions.last().or_unrelated()?;
        let carried = |ids: &[ValueId], index: usize| {
            Matched::Ok(m.val(ids[ids.len().checked_sub(count).or_unrelated()? + index]))
        };
        // A condition may pass the values on after its verdict.
        let passing: Vec<_> = regions
            .iter()
            .map(|it| it.1)
            .filter(|end| end.id() == body_end.id() || end.op.operand_ids().len() == count + 1)
            .collect();
        let mut dropped = Vec::new();
        for index in 0..count {
            let initial = carried(m.op.operand_ids(), index)?;
            let arguments = regions.iter().map(|(block, _)| carried(block.argument_ids(), index));
            let mut aliases: Vec<_> = arguments.collect::<Matched<_>>()?;
            let is_handed_on = |end: &Match<'_>| {
                carried(end.op.operand_ids(), index)
                    .map(self.look_through)
                    .is_ok_and(|given| given == initial || aliases.contains(&given))
            };
            let is_unchanged = passing.iter().all(is_handed_on) && (self.may_capture)(initial);
            aliases.push(carried(m.op.result_ids(), index)?);
            let is_only_handed_on = |value: Val<'_>| {
                let own = |end: &&Match<'_>| {
                    carried(end.op.operand_ids(), index).is_ok_and(|it| it == value)
                };
                value.use_count() == passing.iter().filter(own).count()
            };
            let is_retyped = |alias: &Val<'_>| alias.use_count() > 0 && alias.ty() != initial.ty();
            let mut is_needed = is_unchanged && aliases.iter().any(is_retyped);
            for alias in aliases.into_iter().filter(|&alias| !is_only_handed_on(alias)) {
                match is_unchanged && alias.ty() == initial.ty() {
                    true => m.replace_uses(alias, initial)?,
                    false => is_needed = true,
                }
            }
            dropped.extend((!is_needed && (self.may_capture)(initial)).then_some(index));
        }
        if !dropped.is_empty() {
            let blocks: Vec<_> = regions.iter().map(|(block, _)| block.id()).collect();
            let (op, ends): (_, Vec<_>) = (m.id(), passing.into_iter().map(Match::id).collect());
            m.then(move |rewriter| {
                for (&index, left) in dropped.iter().rev().zip((0..=count).rev()) {
                    let body = &mut *rewriter.body;
                    for &user in ends.iter().chain([&op]) {
                        remove_operand(
                            body,
                            user,
                            body.op(user).operand_ids().len() - left + index,
                        );
                    }
                    for &block in &blocks {
                        body.remove_argument(
                            block,
                            body.block(block).argument_ids().len() - left + index,
                        );
                    }
                    body.remove_result(op, index);
                }
                rewriter.revisit(op);
            });
        }
        Ok(())
    }
}
