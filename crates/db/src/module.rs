//! Running passes on a whole chunk.

use std::collections::BTreeMap;
use std::sync::Arc;

use mlir_analyzer_ir::{Body, Diagnostic, Mapping, Op, OpId, Origin, Place};
use mlir_analyzer_rewrite::{Scope, Step};
use mlir_analyzer_semantics::verify::Header;
use mlir_analyzer_syntax::{TextRange, is_one_module};
use rustc_hash::FxHashSet;

use crate::database::Db;
use crate::functions::{Function, splice};
use crate::parse::{body, is_function};
use crate::rewriting::{headers_around, rewritten};
use crate::{Chunk, Document, Rewritten};

/// A chunk on its way through a pipeline.
pub struct ChunkRewrite<'a> {
    document: &'a Document,
    pub body: Body,
    /// What the passes had to say. After an error no later step has run.
    pub diagnostics: Vec<Diagnostic<TextRange>>,
    /// The ops that a pattern of the last step nearly matched, each with the reason.
    pub misses: Vec<(Origin, String)>,
    /// How often each pattern has matched in the last step.
    pub applied: BTreeMap<&'static str, usize>,
    /// The steps over functions so far.
    function_steps: Vec<Step>,
    /// The functions that are as those steps alone leave them, so that their memos stand. `None`
    /// for all, until a pass over the module has run.
    in_step: Option<FxHashSet<OpId>>,
}

impl Document {
    /// Each chunk, with whether it is free of the errors among `diagnostics`.
    pub fn loaded_chunks(&self, diagnostics: &[Diagnostic<TextRange>]) -> Vec<(Chunk, bool)> {
        let mut chunks: Vec<_> = self.chunks().into_iter().map(|chunk| (chunk, true)).collect();
        for error in diagnostics.iter().filter(|it| it.is_error()) {
            let started = chunks.partition_point(|(it, _)| it.range.start() <= error.at.start());
            chunks[started - 1].1 = false;
        }
        chunks
    }

    pub fn start_rewrite(&self, chunk: Chunk) -> ChunkRewrite<'_> {
        ChunkRewrite {
            document: self,
            body: splice(self.db(), chunk.root, body(self.db(), chunk.root).top().ops()),
            diagnostics: Vec::new(),
            misses: Vec::new(),
            applied: BTreeMap::new(),
            function_steps: Vec::new(),
            in_step: None,
        }
    }

    /// The whole of a chunk after `steps`, and what the passes had to say.
    pub fn rewrite_chunk(
        &self,
        chunk: Chunk,
        steps: &[Step],
    ) -> (Body, Vec<Diagnostic<TextRange>>) {
        let mut rewrite = self.start_rewrite(chunk);
        rewrite.apply(steps);
        (rewrite.body, rewrite.diagnostics)
    }
}

impl ChunkRewrite<'_> {
    pub fn has_failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn apply(&mut self, steps: &[Step]) {
        let is_per_function = |step: &Step| step.info().scope == Scope::Function;
        for run in steps.chunk_by(|a, b| is_per_function(a) && is_per_function(b)) {
            match run {
                _ if self.has_failed() => break,
                [step] if !is_per_function(step) => self.apply_to_module(step),
                _ => self.apply_to_functions(run),
            }
        }
    }

    /// The outermost functions, each with its source if the memos of that still stand.
    fn functions(&self) -> Vec<(OpId, Option<Function>)> {
        let db = self.document.db();
        let is_outermost = |&op: &Op<'_>| {
            is_function(db, op) && !op.ancestors().skip(1).any(|outer| is_function(db, outer))
        };
        let source = |op: Op<'_>| {
            let is_in_step = self.in_step.as_ref().is_none_or(|set| set.contains(&op.id()));
            let source = self.document.at_origin(op.origin()).filter(|_| is_in_step)?;
            Function::of(db, source.segment, source.op.id())
        };
        self.body.walk().filter(is_outermost).map(|op| (op.id(), source(op))).collect()
    }

    fn apply_to_module(&mut self, step: &Step) {
        let (db, functions) = (self.document.db(), self.functions());
        let mut outcome = step.run(&mut self.body, db.registry(), &[]);
        if !outcome.has_failed() {
            outcome.diagnostics.extend(step.verify(&self.body, db.registry(), &[]));
        }
        let shown =
            outcome.diagnostics.iter().map(|it| self.document.show_rewritten(&self.body, it));
        self.diagnostics.extend(shown);
        (self.misses, self.applied) = (outcome.misses, outcome.applied);
        let is_untouched = |op: Op<'_>, Function { segment, index }| {
            let memo = rewritten(db, segment, index, self.function_steps.clone());
            memo.body.top().first().is_some_and(|known| known.is_equivalent(op))
                && around(op) == headers_around(db, segment, index)
        };
        let untouched = functions.into_iter().filter(|&(op, source)| {
            source.is_some_and(|source| is_untouched(self.body.op(op), source))
        });
        self.in_step = Some(untouched.map(|(op, _)| op).collect());
    }

    fn apply_to_functions(&mut self, steps: &[Step]) {
        let functions = self.functions();
        self.function_steps.extend_from_slice(steps);
        let (whole, all_steps) = (&self.body, &self.function_steps);
        let results = self.document.map_all(&functions, |db, &(op, source)| match source {
            Some(Function { segment, index }) => {
                rewritten(db, segment, index, all_steps.clone()).clone()
            }
            None => rewrite_alone(db, whole.op(op), steps),
        });
        (self.misses, self.applied) = Default::default();
        for ((old, _), result) in functions.into_iter().zip(results) {
            // A memo has what its earlier steps said too.
            let mut said = self.document.pass_diagnostics(&result);
            said.retain(|diagnostic| !self.diagnostics.contains(diagnostic));
            self.diagnostics.extend(said);
            self.misses.extend(result.misses);
            result
                .applied
                .into_iter()
                .for_each(|(name, count)| *self.applied.entry(name).or_default() += count);
            if result.changed {
                self.replace(old, &result.body);
            }
        }
    }

    fn replace(&mut self, old: OpId, new: &Body) {
        let mut mapping = Mapping::default();
        for op in new.top().ops() {
            let copy = self.body.copy_op(op, Place::Before(old), &mut mapping);
            if let Some(in_step) = self.in_step.as_mut().filter(|set| set.contains(&old)) {
                in_step.insert(copy);
            }
        }
        self.body.erase(old);
    }
}

fn around(function: Op<'_>) -> Vec<Header> {
    let implied = (!is_one_module(function.body())).then(Header::implied_module);
    function.ancestors().skip(1).map(Header::of).chain(implied).collect()
}

fn rewrite_alone(db: &dyn Db, function: Op<'_>, steps: &[Step]) -> Rewritten {
    let (mut alone, around) = (Body::default(), around(function));
    alone.copy_op(function, Place::End(alone.top().id()), &mut Mapping::default());
    let start = Rewritten::unchanged(Arc::new(alone));
    steps.iter().fold(start, |result, step| result.then(db, step, &around))
}
