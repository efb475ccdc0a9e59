//! The driver that takes ops from one dialect to another. It goes top down, moves no constant and
//! drops no dead op, and undoes a rewrite unless all that it built is legal or can be made so.

use mlir_analyzer_ir::{Name, Op, OpId, with_stack};

use crate::pattern::{Staged, try_patterns};
use crate::rewriter::Log;
use crate::{Fallible, Matched, Miss, Patterns, Rewriter, Run};

/// How many rewrites may lead from an op to a legal one.
const MAX_DEPTH: usize = 24;

pub enum Legality {
    Legal,
    /// It is rewritten if it can be, and else stays. The reason is told if a rewrite builds it.
    Unwanted(String),
    /// The same, but it is among those that [`Conversion::apply`] gives if it stays.
    Illegal(String),
}

pub struct Conversion<'a> {
    /// Tried in order, after the folds.
    pub patterns: &'a [&'a Patterns],
    pub legality: &'a dyn Fn(Op<'_>) -> Legality,
}

impl Conversion<'_> {
    /// Converts all of the body. Gives the illegal ops that remain.
    pub fn apply(&self, run: &mut Run<'_>) -> Fallible<Vec<OpId>> {
        let mut log = Log::default();
        for op in run.body.walk().map(Op::id).collect::<Vec<_>>() {
            let earlier = run.outcome.misses.len();
            if self.legalize(run, op, &mut log, &mut Vec::new())?.is_ok() {
                run.outcome.misses.truncate(earlier);
            }
        }
        let is_illegal = |&op: &Op<'_>| matches!((self.legality)(op), Legality::Illegal(_));
        Ok(run.body.walk().filter(is_illegal).map(Op::id).collect())
    }

    /// The inner result has the reason why the op is not legal, if it stays so. `path` has the
    /// names of the ops whose rewriting led to this one.
    fn legalize(
        &self,
        run: &mut Run<'_>,
        op: OpId,
        log: &mut Log,
        path: &mut Vec<Name>,
    ) -> Fallible<Result<(), String>> {
        let name = run.body.op(op).name();
        for _ in 0..MAX_DEPTH {
            let Some(reason) = self.objection(run.body.op(op)) else { return Ok(Ok(())) };
            // An op may be rewritten to its own kind, as to cast its operands, but not for ever.
            if path.len() >= MAX_DEPTH || path.iter().filter(|&&it| it == name).count() > 1 {
                return Ok(Err(reason));
            }
            path.push(name);
            let accept =
                |run: &mut Run<'_>, staged| with_stack(|| self.accept(run, staged, log, path));
            let is_rewritten = try_patterns(run, op, self.patterns, &(), accept)?;
            path.pop();
            if !is_rewritten {
                return Ok(Err(reason));
            }
        }
        Ok(self.objection(run.body.op(op)).map_or(Ok(()), Err))
    }

    fn objection(&self, op: Op<'_>) -> Option<String> {
        op.block()?;
        match (self.legality)(op) {
            Legality::Legal => None,
            Legality::Unwanted(reason) | Legality::Illegal(reason) => Some(reason),
        }
    }

    fn accept(
        &self,
        run: &mut Run<'_>,
        mut staged: Staged,
        log: &mut Log,
        path: &mut Vec<Name>,
    ) -> Matched {
        let first = run.body.op_capacity();
        for op in staged.create(&mut Rewriter::new(run.body, log)) {
            if let Err(reason) = self.legalize(run, op, log, path)? {
                let made = (first..run.body.op_capacity()).rev();
                made.for_each(|index| run.body.erase(mlir_analyzer_ir::id_at(index)));
                return Err(Miss::Near(reason));
            }
        }
        staged.commit(&mut Rewriter::new(run.body, log));
        Ok(())
    }
}
