//! Running passes: on one function, memoized for each step of the pipeline, and on a whole chunk.

use std::sync::Arc;

use mlir_analyzer_ir::{Body, Diagnostic, Mapping, Op, OpId, Origin, Place, Severity};
use mlir_analyzer_passes::{Scope, Step};
use mlir_analyzer_syntax::{TextRange, TextSize};

use crate::Document;
use crate::database::Db;
use crate::functions::{Function, is_function, splice};
use crate::inputs::Segment;
use crate::parse::body;

/// A part of the file that stands alone, between `// -----` lines.
#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    root: Segment,
    pub range: TextRange,
}

/// What a pipeline has made of a function or a chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewritten {
    pub body: Arc<Body>,
    pub changed: bool,
    /// About entities of `body`. After an error no later step has run.
    diagnostics: Vec<Diagnostic>,
    /// The ops that a pattern of the last step nearly matched, each with the reason.
    pub misses: Vec<(Origin, String)>,
}

impl Rewritten {
    fn unchanged(body: Arc<Body>) -> Rewritten {
        Rewritten { body, changed: false, diagnostics: Vec::new(), misses: Vec::new() }
    }

    pub fn has_failed(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    fn then(mut self, db: &dyn Db, step: &Step) -> Rewritten {
        if !self.has_failed() {
            let outcome = step.run(Arc::make_mut(&mut self.body), db.registry());
            self.changed |= outcome.changed;
            self.diagnostics.extend(outcome.diagnostics);
            self.misses = outcome.misses;
        }
        self
    }
}

#[salsa::tracked]
fn rewritten(db: &dyn Db, segment: Segment, index: usize, steps: Vec<Step>) -> Rewritten {
    match steps.split_last() {
        Some((last, earlier)) => {
            rewritten(db, segment, index, earlier.to_vec()).clone().then(db, last)
        }
        None => Rewritten::unchanged(Function { segment, index }.body(db).clone()),
    }
}

fn is_per_function(step: &Step) -> bool {
    step.info().scope == Scope::Function
}

impl Document {
    pub fn chunks(&self) -> Vec<Chunk> {
        let starts: Vec<TextSize> = self
            .roots()
            .iter()
            .map(|&root| self.absolute(root, TextRange::default()).start())
            .collect();
        let ends = starts.iter().skip(1).copied().chain([self.len()]);
        let ranges = starts.iter().zip(ends).map(|(&start, end)| TextRange::new(start, end));
        self.roots().iter().zip(ranges).map(|(&root, range)| Chunk { root, range }).collect()
    }

    pub fn segments_of(&self, chunk: Chunk) -> Vec<Segment> {
        chunk.root.descendants(self.db())
    }

    /// Runs passes that work on each function alone.
    pub fn rewrite_function(&self, function: Function, steps: &[Step]) -> &Rewritten {
        rewritten(self.db(), function.segment, function.index, steps.to_vec())
    }

    /// What the passes that made `rewritten` had to say.
    pub fn pass_diagnostics(&self, rewritten: &Rewritten) -> Vec<Diagnostic<TextRange>> {
        let nowhere = |diagnostic: &Diagnostic| diagnostic.locate(TextRange::default(), |_| None);
        let show = |diagnostic| {
            self.show_spliced(&rewritten.body, diagnostic).unwrap_or_else(|| nowhere(diagnostic))
        };
        rewritten.diagnostics.iter().map(show).collect()
    }

    /// The whole of a chunk after `steps`, and what the passes had to say.
    pub fn rewrite_chunk(
        &self,
        chunk: Chunk,
        steps: &[Step],
    ) -> (Body, Vec<Diagnostic<TextRange>>) {
        let db = self.db();
        let mut whole = splice(db, chunk.root, body(db, chunk.root).top().ops());
        let mut diagnostics = Vec::<Diagnostic<TextRange>>::new();
        for (index, run) in
            steps.chunk_by(|a, b| is_per_function(a) && is_per_function(b)).enumerate()
        {
            if is_per_function(&run[0]) {
                diagnostics.extend(self.rewrite_each_function(&mut whole, run, index == 0));
            } else {
                let result = Rewritten::unchanged(Arc::new(whole)).then(db, &run[0]);
                diagnostics.extend(self.pass_diagnostics(&result));
                whole = Arc::unwrap_or_clone(result.body);
            }
            if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
                break;
            }
        }
        (whole, diagnostics)
    }

    /// While `whole` is as the text has it, its functions' results are those in the memos.
    fn rewrite_each_function(
        &self,
        whole: &mut Body,
        steps: &[Step],
        is_source: bool,
    ) -> Vec<Diagnostic<TextRange>> {
        let is_function = |op: Op<'_>| is_function(self.db(), op);
        let outermost =
            whole.walk().filter(|&op| is_function(op) && !op.ancestors().skip(1).any(is_function));
        let source = |op| {
            self.source_op(op).and_then(|(segment, op)| Function::of(self.db(), segment, op.id()))
        };
        let functions: Vec<(OpId, Option<Function>)> =
            outermost.map(|op| (op.id(), source(op).filter(|_| is_source))).collect();
        let results = self.map_all(&functions, |db, &(op, source)| match source {
            Some(Function { segment, index }) => {
                rewritten(db, segment, index, steps.to_vec()).clone()
            }
            None => {
                let mut alone = Body::default();
                alone.copy_op(whole.op(op), Place::End(alone.top().id()), &mut Mapping::default());
                steps.iter().fold(Rewritten::unchanged(Arc::new(alone)), |result, step| {
                    result.then(db, step)
                })
            }
        });
        for (&(old, _), result) in
            functions.iter().zip(&results).filter(|(_, result)| result.changed)
        {
            let mut mapping = Mapping::default();
            result
                .body
                .top()
                .ops()
                .for_each(|op| _ = whole.copy_op(op, Place::Before(old), &mut mapping));
            whole.erase(old);
        }
        results.iter().flat_map(|result| self.pass_diagnostics(result)).collect()
    }
}
