//! Shape inference, one segment at a time.
//!
//! ```text
//! outline -> program -> callee, given_arguments -> run -> findings
//! ```
//!
//! `run` infers a segment in a *context*: the facts of the values that it needs, or of a function's
//! arguments. It drives the segments of its holes in a loop, and a call runs the callee in a context
//! of its own. So an edit stops spreading where facts come out as they were. The call graph in
//! `program` keeps recursive and very long chains of calls from being followed, so no query meets
//! itself. A file whose types are all static never asks for it.

mod chain;
mod driver;
mod program;
#[cfg(test)]
mod tests;

use mlir_analyzer_analysis::shapes::{Conflict, Facts, entry_facts, is_static};
use mlir_analyzer_ir::{Anchor, Diagnostic, Op};
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_syntax::TextRange;
use salsa::Setter;

use self::driver::{Context, Start, infer, likely_context, run};
use self::program::{given_arguments, is_entry};
use crate::checks::{checked, in_segment};
use crate::database::Db;
use crate::functions::function_ops;
use crate::inputs::{Assumptions, Segment};
use crate::link::Finder;
use crate::log::Kept;
use crate::parse::{body, hole_op};
use crate::point::{Point, Site, position};
use crate::watchlist::Watchlist;
use crate::{Assumption, Document, Function};

/// How many conflicts get a search for an origin that is out of their scope.
const MOST_SEARCHES: usize = 20;

/// The context in which a function is shown, when its callers agree on `given`.
fn entry_context<'db>(db: &'db dyn Db, function: Function, given: &[Fact]) -> Option<Context<'db>> {
    let op = function.op(db)?;
    let mut given = given.to_vec();
    given.resize(op.entry(0)?.argument_ids().len(), Fact::unknown());
    for assumption in Assumptions::get(db).all(db) {
        if let Some(fact) = given
            .get_mut(assumption.argument)
            .filter(|_| op.symbol_name() == Some(&assumption.function))
        {
            *fact = Fact::of(assumption.ty);
        }
    }
    Some(Context::new(db, function.segment, Start::Function(function, entry_facts(op, &given))))
}

/// Whether its arguments are taken as they are written, whatever its callers give.
fn is_open(db: &dyn Db, function: Function) -> bool {
    function.op(db).is_none_or(|op| is_self_contained(op) || is_entry(db, function.segment, op))
}

fn shown_context(db: &dyn Db, function: Function) -> Option<Context<'_>> {
    let is_open = is_open(db, function);
    entry_context(
        db,
        function,
        if is_open { &[] } else { given_arguments(db, function.segment, function.index) },
    )
}

/// Whether nothing outside a function's own text has a bearing on what is shown of it.
fn is_self_contained(function: Op<'_>) -> bool {
    function.walk().all(|op| op.as_hole().is_none() && is_static(op))
}

/// The context in which the outermost ops of a segment are shown.
fn block_context(db: &dyn Db, segment: Segment) -> Option<Context<'_>> {
    let Some(hole) = segment.hole(db) else {
        return Some(Context::new(db, segment, Start::OUTERMOST));
    };
    let (owner, index) = hole.owner(db);
    let outer = match hole_op(db, hole)?.ancestors().find_map(|op| Function::of(db, owner, op.id()))
    {
        Some(function) => shown_context(db, function),
        None => block_context(db, owner),
    };
    let step =
        run(db, outer?).holes.get(index)?.steps.get(position(db, hole, segment))?.as_ref()?;
    Some(Context::new(db, segment, Start::clone(&step.start)))
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Findings {
    /// Those of the functions that start in the segment, or of all the ops outside functions if it
    /// is the outermost.
    conflicts: Vec<(Segment, Conflict)>,
    /// Whether they rest on other functions, so that any edit may change them.
    follows_calls: bool,
}

#[salsa::tracked]
fn findings(db: &dyn Db, segment: Segment) -> Findings {
    let (mut found, mut contexts) = (Findings::default(), Vec::new());
    for function in Function::all_in(db, segment) {
        if function.op(db).is_some_and(is_self_contained) {
            let (inference, _, follows_calls) =
                infer(db, segment, &Start::Function(function, Vec::new()));
            found.conflicts.extend(inference.conflicts.into_iter().map(|it| (segment, it)));
            found.follows_calls |= follows_calls;
        } else {
            contexts.extend(shown_context(db, function));
            found.follows_calls |= !is_open(db, function);
        }
    }
    contexts
        .extend(segment.hole(db).is_none().then(|| Context::new(db, segment, Start::OUTERMOST)));
    for run in contexts.into_iter().map(|context| run(db, context)) {
        found.conflicts.extend_from_slice(&run.conflicts);
        found.follows_calls |= run.follows_calls;
    }
    found
}

/// What is known of the values that a segment defines. Finding that again is quick.
#[salsa::tracked(no_eq, lru = 16)]
pub(crate) fn shown_facts(db: &dyn Db, segment: Segment) -> Facts {
    let functions = Function::all_in(db, segment).map(|function| shown_context(db, function));
    let contexts = functions.chain([block_context(db, segment)]).flatten();
    contexts.map(|context| infer(db, segment, context.start(db)).0.facts).collect()
}

#[salsa::tracked(no_eq)]
fn watchlist(_db: &dyn Db) -> Kept<Watchlist> {
    Kept::default()
}

/// Whether a segment has conflicts, or may have after any edit. A function runs its segments one
/// after the other, so where all `are_new`, the contexts that it will ask for are guessed, and those
/// with holes are left for later.
fn is_watched(db: &dyn Db, segment: Segment, are_new: bool) -> bool {
    if are_new {
        likely_context(db, segment).into_iter().for_each(|context| _ = run(db, context));
    }
    // Most segments of a long function have no findings of their own, and need no memo to say so.
    if segment.hole(db).is_some() && function_ops(db, segment).is_empty() {
        return false;
    }
    are_new && !segment.holes(db).is_empty() || *findings(db, segment) != Findings::default()
}

impl Document {
    /// Replaces what is assumed of arguments. One that contradicts the written type has no effect.
    pub fn assume(&mut self, assumptions: Vec<Assumption>) {
        Assumptions::get(self.db()).set_all(self.db_mut()).to(assumptions);
        self.log_touched(None);
    }

    /// The contradictions between inferred shapes, at ops in which the verifier finds no error.
    pub fn shape_conflicts(&self) -> Vec<Diagnostic<TextRange>> {
        let db = self.db();
        let is_reported = |segment, conflict: &Conflict| {
            checked(db, segment)
                .verifier
                .iter()
                .any(|error| error.at.anchor.op() == Some(conflict.op))
        };
        let all = self.watched(watchlist(db), is_watched).into_iter();
        let all = all.flat_map(|segment| &findings(db, segment).conflicts);
        let mut all: Vec<_> =
            all.filter(|(segment, conflict)| !is_reported(*segment, conflict)).collect();
        all.sort_by_cached_key(|(segment, conflict)| {
            self.start_of(*segment, conflict.diagnostic.at)
        });
        let show = |(index, &(segment, ref conflict)): (usize, &(Segment, Conflict))| {
            let op = body(db, segment).op(conflict.op);
            let mut diagnostic = in_segment(segment, &conflict.diagnostic);
            for (name, text) in &conflict.origins {
                let visible =
                    op.block().and_then(|block| Finder::new(db, segment).find(block, name));
                let site = visible.map(|it| Site { segment: it.segment, anchor: it.value.into() });
                let site = site.or_else(|| {
                    (index < MOST_SEARCHES).then(|| self.last_definition(segment, op, name))?
                });
                diagnostic.labels.extend(site.map(|site| (site, text.clone())));
            }
            self.show(&diagnostic)
        };
        all.into_iter().enumerate().filter_map(show).collect()
    }

    fn start_of(&self, segment: Segment, anchor: Anchor) -> Option<u32> {
        self.range_of(Site { segment, anchor }).map(|range| range.start().into())
    }

    /// The last result of that name before `op` in its function, in whatever region.
    fn last_definition(&self, segment: Segment, op: Op<'_>, name: &str) -> Option<Site> {
        let db = self.db();
        let (limit, op) = (self.start_of(segment, op.into()), body(db, segment).op(op.id()));
        let named = |segment| {
            let results = body(db, segment).walk().flat_map(Op::results);
            results
                .filter(|value| value.name() == name)
                .map(move |value| Site { segment, anchor: value.into() })
        };
        let all = Function::around(db, Point { segment, op })?
            .segment
            .descendants(db)
            .into_iter()
            .flat_map(named);
        let start = |site: &Site| self.start_of(site.segment, site.anchor);
        all.filter(|site| start(site) < limit).max_by_key(start)
    }
}
