//! What a running pass works with.

use std::any::Any;
use std::mem::take;

use mlir_analyzer_ir::{Anchor, Attr, Body, Code, Diagnostic, Op, OpId};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::verify::Header;
use rustc_hash::FxHashSet;

use crate::pattern::{Draft, Staged};
use crate::rewriter::Log;
use crate::{Catalog, Match, Matched, Miss, Options, Outcome, PassInfo, Rewriter};

pub type Fallible<T = ()> = Result<T, Box<Diagnostic>>;

/// The error that ends a pass. What it has changed by then is thrown away.
pub fn failure(at: OpId, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(Code::PassFailed, Anchor::Op(at), message))
}

type Check = fn(Op<'_>, &Registry) -> Result<(), String>;

pub struct Run<'a> {
    pub body: &'a mut Body,
    pub registry: &'a Registry,
    pub pass: &'static PassInfo,
    pub options: &'a Options,
    pub catalog: &'a Catalog,
    pub(crate) around: &'a [Header],
    /// Says why an op is not wanted. No op that it accepts is rewritten to one that it refuses.
    pub check: Option<Check>,
    pub outcome: Outcome,
    /// What patterns have reported, since a driver tries a pattern on an op many times.
    pub(crate) reported: FxHashSet<Diagnostic>,
}

impl Run<'_> {
    /// The function, or the module, or the ops of a file that only implies its module.
    pub fn outermost(&self) -> Vec<OpId> {
        self.body.top().ops().map(Op::id).collect()
    }

    /// Runs `pass` on each symbol table in turn, the inner ones first, as if it were all of the body.
    pub fn in_each_table(&mut self, pass: fn(&mut Run<'_>) -> Fallible) -> Fallible {
        let is_table = |op: &Op<'_>| self.registry.has_trait(*op, Trait::SymbolTable);
        let root = self.body.top().first().filter(|op| op.next().is_none());
        let inner = self.body.walk().filter(|op| is_table(op) && Some(*op) != root);
        let inner: Vec<_> = inner.map(Op::id).collect();
        inner.into_iter().rev().try_for_each(|table| self.within(table, pass))?;
        pass(self)
    }

    pub(crate) fn within(&mut self, op: OpId, pass: fn(&mut Run<'_>) -> Fallible) -> Fallible {
        let Run { registry, pass: info, options, catalog, around, check, .. } = *self;
        self.body.with_only(op, |body| {
            let (outcome, reported) = (take(&mut self.outcome), take(&mut self.reported));
            let mut run = Run {
                body,
                registry,
                pass: info,
                options,
                catalog,
                around,
                check,
                outcome,
                reported,
            };
            let result = pass(&mut run);
            (self.outcome, self.reported) = (run.outcome, run.reported);
            result
        })
    }

    /// The ops that have one of these names and were parsed in full, in the order of the text.
    pub fn ops_named(&self, names: &[&str]) -> Vec<OpId> {
        let is_wanted = |op: &Op<'_>| op.is_exact() && names.contains(&op.name().as_str());
        self.body.walk().filter(is_wanted).map(Op::id).collect()
    }

    /// An attribute of the module, for a pass of either scope.
    pub fn module_attr(&self, name: &str) -> Option<&Attr> {
        let own = self.body.top().first().filter(|op| op.is("builtin.module"));
        own.map_or_else(|| self.around.first()?.attrs.get(name), |module| module.attr(name))
    }

    pub fn warn(&mut self, at: OpId, message: impl Into<String>) {
        self.report(Diagnostic::new(Code::PassWarning, Anchor::Op(at), message));
    }

    pub fn remark(&mut self, at: OpId, message: impl Into<String>) {
        self.report(Diagnostic::new(Code::PassRemark, Anchor::Op(at), message));
    }

    /// An error makes the pass fail, but lets it go on to find more.
    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.outcome.diagnostics.push(diagnostic);
    }

    /// Changes the body as a pattern would, with no driver. A miss makes the pass fail at `op`.
    pub fn edit<T>(&mut self, op: OpId, edit: impl FnOnce(Match<'_>) -> Matched<T>) -> Fallible<T> {
        self.commit_edit(op, edit).map_err(|miss| match miss {
            Miss::Failed(error) => error,
            Miss::Near(reason) => failure(op, reason),
            Miss::Unrelated => {
                let name = self.body.op(op).name();
                failure(op, format!("`{}` cannot handle this `{name}`", self.pass.name))
            }
        })
    }

    /// The same, but a miss only leaves the body as it is.
    pub fn try_edit<T>(
        &mut self,
        op: OpId,
        edit: impl FnOnce(Match<'_>) -> Matched<T>,
    ) -> Fallible<Option<T>> {
        match self.commit_edit(op, edit) {
            Ok(answer) => Ok(Some(answer)),
            Err(miss) => self.note_miss(op, miss).map(|()| None),
        }
    }

    fn commit_edit<T>(
        &mut self,
        op: OpId,
        edit: impl FnOnce(Match<'_>) -> Matched<T>,
    ) -> Matched<T> {
        let (answer, staged) = self.draft(op, &(), edit)?;
        self.commit(op, staged, &mut Log::default()).map(|()| answer)
    }

    /// Makes the changes that were staged at `root`, if the check allows them.
    pub(crate) fn commit(&mut self, root: OpId, mut staged: Staged, log: &mut Log) -> Matched {
        if let Some(check) = self.check {
            let made = staged.create(&mut Rewriter::new(self.body, log));
            let refusal = |&op: &OpId| check(self.body.op(op), self.registry).err();
            if let Some(reason) = made.iter().find_map(refusal).filter(|_| refusal(&root).is_none())
            {
                made.into_iter().rev().for_each(|op| self.body.erase(op));
                return Err(Miss::Near(reason));
            }
        }
        staged.commit(&mut Rewriter::new(self.body, log));
        Ok(())
    }

    /// What `edit` would do at `op`.
    pub(crate) fn draft<T>(
        &mut self,
        op: OpId,
        state: &dyn Any,
        edit: impl FnOnce(Match<'_>) -> Matched<T>,
    ) -> Matched<(T, Staged)> {
        let draft = Draft::new(self, op, state);
        let answer = edit(draft.root());
        let mut staged = draft.finish();
        for diagnostic in staged.diagnostics.drain(..) {
            if self.reported.insert(diagnostic.clone()) {
                self.report(diagnostic);
            }
        }
        let answer = answer?;
        if let Some(number) = staged.overflow {
            return Err(Miss::Near(format!("it needs {number} in a constant of 32 bits")));
        }
        match staged.inexact.filter(|_| !self.catalog.has_fast_math()) {
            Some(when) => Err(Miss::Near(format!(
                "upstream would rewrite this, which changes the result {when}; fast math allows it"
            ))),
            None => Ok((answer, staged)),
        }
    }

    pub(crate) fn note_miss(&mut self, op: OpId, miss: Miss) -> Fallible {
        match miss {
            Miss::Unrelated => {}
            Miss::Near(reason) => {
                let miss = (self.body.op(op).origin(), reason);
                let mut of_this_op =
                    self.outcome.misses.iter().rev().take_while(|it| it.0 == miss.0);
                if of_this_op.all(|other| *other != miss) {
                    self.outcome.misses.push(miss);
                }
            }
            Miss::Failed(error) => return Err(error),
        }
        Ok(())
    }
}
