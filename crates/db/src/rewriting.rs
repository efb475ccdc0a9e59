//! Running passes on one function, memoized for each step of the pipeline.

use std::collections::BTreeMap;
use std::sync::Arc;

use mlir_analyzer_ir::{Body, Diagnostic, Name, Op, Origin};
use mlir_analyzer_rewrite::Step;
use mlir_analyzer_semantics::verify::Header;
use mlir_analyzer_syntax::TextRange;

use crate::Document;
use crate::database::Db;
use crate::functions::Function;
use crate::inputs::Segment;
use crate::parse::body;
use crate::point::Point;

/// What a pipeline has made of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewritten {
    pub body: Arc<Body>,
    pub changed: bool,
    /// Each with the body that it is about. After an error no later step has run.
    diagnostics: Vec<(Arc<Body>, Diagnostic)>,
    /// The ops that a pattern of the last step nearly matched, each with the reason.
    pub misses: Vec<(Origin, String)>,
    /// How often each pattern has matched in the last step.
    pub applied: BTreeMap<&'static str, usize>,
}

impl Rewritten {
    pub(crate) fn unchanged(body: Arc<Body>) -> Rewritten {
        Rewritten {
            body,
            changed: false,
            diagnostics: Vec::new(),
            misses: Vec::new(),
            applied: BTreeMap::new(),
        }
    }

    pub fn has_failed(&self) -> bool {
        self.diagnostics.iter().any(|(_, diagnostic)| diagnostic.is_error())
    }

    pub(crate) fn then(mut self, db: &dyn Db, step: &Step, around: &[Header]) -> Rewritten {
        if self.has_failed() {
            return self;
        }
        let _span = tracing::info_span!("pass", name = step.info().name).entered();
        let mut body = Body::clone(&self.body);
        let mut outcome = step.run(&mut body, db.registry(), around);
        let has_changed = !outcome.has_failed() && !are_equivalent(&self.body, &body);
        if has_changed {
            outcome.diagnostics.extend(step.verify(&body, db.registry(), around));
        }
        let body = Arc::new(body);
        if has_changed && !outcome.has_failed() {
            (self.body, self.changed) = (body.clone(), true);
        }
        self.diagnostics.extend(outcome.diagnostics.into_iter().map(|it| (body.clone(), it)));
        (self.misses, self.applied) = (outcome.misses, outcome.applied);
        self
    }
}

fn are_equivalent(ours: &Body, theirs: &Body) -> bool {
    let (ours, theirs) = (ours.top().ops(), theirs.top().ops());
    ours.clone().count() == theirs.clone().count()
        && ours.zip(theirs).all(|(ours, theirs): (Op<'_>, _)| ours.is_equivalent(theirs))
}

/// Whether a chunk is one module, and so implies none.
#[salsa::tracked(returns(copy))]
fn is_one_module(db: &dyn Db, root: Segment) -> bool {
    let written = |op: Op<'_>| match op.as_hole() {
        Some(index) => {
            let inside = root.holes(db)[index].segments(db).iter();
            inside.flat_map(|&it| body(db, it).top().ops()).map(Op::name).take(2).collect()
        }
        None => vec![op.name()],
    };
    body(db, root).top().ops().flat_map(written).take(2).eq([Name::new("builtin.module")])
}

/// The ops around a function, innermost first, up to the chunk's module.
#[salsa::tracked(returns(deref))]
pub(crate) fn headers_around(db: &dyn Db, segment: Segment, index: usize) -> Vec<Header> {
    let start = Function { segment, index }.op(db).map(|op| Point { segment, op });
    let mut around = start.map_or(Vec::new(), |point| point.headers_around(db));
    around.extend((!is_one_module(db, segment.root(db))).then(Header::implied_module));
    around
}

/// Each holds a whole function, so only the latest stay.
#[salsa::tracked(lru = 512)]
pub(crate) fn rewritten(
    db: &dyn Db,
    segment: Segment,
    index: usize,
    steps: Vec<Step>,
) -> Rewritten {
    match steps.split_last() {
        Some((last, earlier)) => {
            let so_far = rewritten(db, segment, index, earlier.to_vec()).clone();
            so_far.then(db, last, headers_around(db, segment, index))
        }
        None => Rewritten::unchanged(Function { segment, index }.body(db).clone()),
    }
}

impl Document {
    /// Runs passes that work on each function alone.
    pub fn rewrite_function(&self, function: Function, steps: &[Step]) -> &Rewritten {
        rewritten(self.db(), function.segment, function.index, steps.to_vec())
    }

    /// What the passes that made `rewritten` had to say.
    pub fn pass_diagnostics(&self, rewritten: &Rewritten) -> Vec<Diagnostic<TextRange>> {
        rewritten.diagnostics.iter().map(|(body, it)| self.show_rewritten(body, it)).collect()
    }

    /// What is said of an op that descends from none of the text is shown at its start.
    pub(crate) fn show_rewritten(
        &self,
        body: &Body,
        diagnostic: &Diagnostic,
    ) -> Diagnostic<TextRange> {
        let nowhere = || diagnostic.locate(TextRange::default(), |_| None);
        let at_op = || {
            let at = self.origin_range(body.op(diagnostic.at.op()?).origin())?;
            Some(diagnostic.locate(at, |_| None))
        };
        self.show_spliced(body, diagnostic).or_else(at_op).unwrap_or_else(nowhere)
    }
}
