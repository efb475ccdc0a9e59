//! The greedy driver. The order in which it visits ops shows in its output, and is MLIR's.

mod constants;
mod regions;

use std::any::Any;

use mlir_analyzer_analysis::is_removable;
use mlir_analyzer_ir::{Op, OpId, checkpoint, with_stack};
use mlir_analyzer_schema::Trait;

use crate::pattern::try_patterns;
use crate::rewriter::Log;
use crate::{Fallible, Patterns, Rewriter, Run, children, failure};

/// How many rewrites a round may make for each op that it starts with, and how many more. Patterns
/// that undo each other reach this, and no others.
const REWRITE_LIMIT: (usize, usize) = (1000, 100_000);

#[derive(Clone, Copy)]
pub struct Greedy<'a> {
    /// Tried in order, after the folds.
    pub patterns: &'a [&'a Patterns],
    /// What [`Match::state`](crate::Match::state) gives.
    pub state: &'a dyn Any,
    /// Whether it starts with the first op, and not the last.
    pub top_down: bool,
    pub hoists_constants: bool,
    pub simplifies_regions: bool,
    pub most_rounds: usize,
    /// A round ends after so many rewrites.
    pub most_rewrites: usize,
}

impl Run<'_> {
    /// Applies `patterns` to all of the body, with the driver as most passes have it.
    pub fn greedily(&mut self, patterns: &[&Patterns]) -> Fallible {
        Greedy::new(patterns).apply(self)
    }
}

impl<'a> Greedy<'a> {
    pub fn new(patterns: &'a [&'a Patterns]) -> Greedy<'a> {
        Greedy {
            patterns,
            state: &(),
            top_down: false,
            hoists_constants: true,
            simplifies_regions: true,
            most_rounds: 10,
            most_rewrites: usize::MAX,
        }
    }

    /// Rewrites the inside of each outermost op.
    pub fn apply(self, run: &mut Run<'_>) -> Fallible {
        run.outermost().into_iter().try_for_each(|scope| self.apply_in(run, scope).map(drop))
    }

    /// The same, and the patterns may match the outermost ops too.
    pub fn apply_to_all(self, run: &mut Run<'_>) -> Fallible {
        for _ in 0..self.most_rounds {
            self.apply(run)?;
            let mut has_changed = false;
            for op in run.outermost() {
                has_changed |= self.visit(run, op, &mut Log::default())?;
            }
            if !has_changed {
                break;
            }
        }
        Ok(())
    }

    /// Rewrites the inside of `scope`. Returns whether it came to a round that changed nothing.
    pub fn apply_in(self, run: &mut Run<'_>, scope: OpId) -> Fallible<bool> {
        let earlier = run.outcome.misses.len();
        for _ in 0..self.most_rounds {
            // Only the last round's misses are about the ops that remain.
            run.outcome.misses.truncate(earlier);
            if !self.round(run, scope)? {
                if !self.top_down {
                    run.outcome.misses[earlier..].reverse();
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether another round is needed, which moving constants alone does not call for.
    fn round(self, run: &mut Run<'_>, scope: OpId) -> Fallible<bool> {
        let mut ops = Vec::new();
        self.collect(run.body.op(scope), &mut ops);
        if self.hoists_constants {
            constants::sweep(run.body, run.registry, &ops);
        }
        if self.top_down {
            ops.reverse();
        }
        let (mut log, mut rewrites) = (Log::default(), 0);
        let limit = ops.len() * REWRITE_LIMIT.0 + REWRITE_LIMIT.1;
        log.scope = Some(scope);
        ops.into_iter().for_each(|op| log.worklist.push(op));
        while let Some(op) = log.worklist.pop().filter(|_| rewrites < self.most_rewrites) {
            rewrites += usize::from(self.visit(run, op, &mut log)?);
            if rewrites > limit {
                return Err(failure(
                    op,
                    format!("the rewrites of `{}` do not end here", run.pass.name),
                ));
            }
        }
        let simplified =
            self.simplifies_regions && regions::simplify(run.body, run.registry, scope);
        Ok(simplified || rewrites > 0)
    }

    /// The ops inside `op`: top down each comes before those inside it, and else after them.
    fn collect(self, op: Op<'_>, ops: &mut Vec<OpId>) {
        if self.top_down {
            return ops.extend(op.walk().skip(1).map(Op::id));
        }
        for inner in children(op) {
            with_stack(|| self.collect(op.body().op(inner), ops));
            ops.push(inner);
        }
    }

    fn visit(self, run: &mut Run<'_>, id: OpId, log: &mut Log) -> Fallible<bool> {
        checkpoint();
        let op = run.body.op(id);
        if op.block().is_none() {
            return Ok(false);
        }
        let is_masked = || op.parent().is_some_and(|it| run.registry.has_trait(it, Trait::Masking));
        if op.is_unused() && is_removable(op, run.registry) && !is_masked() {
            Rewriter::new(run.body, log).erase(id);
            return Ok(true);
        }
        try_patterns(run, id, self.patterns, self.state, |run, staged| run.commit(id, staged, log))
    }
}
