//! The runs of the segments of one hole, each from the facts that those before it give.
//!
//! The last chain of each hole is kept. A step of it stands unless its segment is affected or a fact
//! that it needs has changed, so a long function costs only the steps that an edit reaches.

use std::collections::BTreeSet;
use std::sync::Arc;

use mlir_analyzer_semantics::shape::Fact;
use rustc_hash::FxHashMap;

use super::driver::{Context, Need, Run, Start, needs, run};
use crate::affected::{affected_in, importers};
use crate::database::Db;
use crate::functions::Function;
use crate::inputs::{Edits, Hole, Segment};
use crate::interface::name_hash;
use crate::log::{Cursor, Kept};
use crate::parse::body;
use crate::point::position;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Step {
    pub(super) start: Arc<Start>,
    pub(super) run: Arc<Run>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Chain {
    /// For each segment of the hole, unless it has only functions and is in none.
    pub(super) steps: Arc<Vec<Option<Step>>>,
    /// The positions of the steps that have conflicts or follow calls, and so never stand.
    pub(super) restless: Vec<usize>,
}

#[derive(Clone, Default)]
struct Last {
    cursor: Cursor,
    settled: usize,
    within: (Option<Function>, u32),
    segments: Arc<[Segment]>,
    chain: Chain,
    /// What its steps were told of the values from outside the hole.
    outer: Arc<FxHashMap<Need, Option<Fact>>>,
}

#[salsa::tracked(no_eq)]
fn last_chain(_db: &dyn Db, _hole: Hole) -> Kept<Last> {
    Kept::default()
}

/// How many steps have come to stand. A run that takes them over reads less than the one that made
/// them, and salsa requires that what it does read is no older.
#[salsa::tracked]
fn settled_steps(db: &dyn Db, hole: Hole) -> usize {
    Edits::get(db).touched(db);
    last_chain(db, hole).lock().settled
}

impl Last {
    /// Fits it to the segments that the hole has now, and gives the positions of the new and the restless ones.
    fn refit(&mut self, segments: &[Segment]) -> BTreeSet<usize> {
        if *self.segments == *segments {
            return self.chain.restless.iter().copied().collect();
        }
        let mut old: FxHashMap<_, _> = self.segments.iter().zip(self.chain.steps.iter()).collect();
        let steps = segments.iter().map(|it| old.get(it).and_then(|&step| step.clone())).collect();
        self.chain.restless.iter().for_each(|&at| _ = old.remove(&self.segments[at]));
        let new = (0..segments.len()).filter(|&at| !old.contains_key(&segments[at])).collect();
        (self.segments, self.chain.steps) = (segments.into(), Arc::new(steps));
        new
    }
}

impl Chain {
    /// The hole lies `within` so many loops of a function. `outer` tells the values around it.
    pub(super) fn of(
        db: &dyn Db,
        hole: Hole,
        within: (Option<Function>, u32),
        mut outer: impl FnMut(&Need) -> Option<Fact>,
    ) -> Chain {
        let (log, segments) = (affected_in(db, hole), hole.segments(db));
        settled_steps(db, hole);
        let (mut last, mut settled) = (last_chain(db, hole).lock().clone(), 0);
        let affected = log.since(last.cursor).filter(|_| last.within == within);
        if affected.is_none() {
            last = Last { within, ..Last::default() };
        }
        let place = |it: Segment| (it.hole(db) == Some(hole)).then(|| position(db, hole, it));
        // A segment that needs a value for those in its holes has that among its own needs.
        let holder = |user: Segment| user.ancestors(db).find_map(place);
        let users = |key: &str| importers(db, name_hash(key)).into_iter().filter_map(holder);

        let mut due = last.refit(segments);
        due.extend(affected.into_iter().flatten().filter_map(|&segment| place(segment)));
        for (need, told) in last.outer.clone().iter() {
            let fact = outer(need);
            if fact != *told {
                due.extend(users(&need.key));
                Arc::make_mut(&mut last.outer).insert(need.clone(), fact);
            }
        }

        last.chain.restless.clear();
        while let Some(at) = due.pop_first() {
            let mut known = |need: &Need| match place(need.source) {
                Some(source) => last.chain.export(source, need).filter(|_| source < at),
                None => match last.outer.get(need) {
                    Some(told) => told.clone(),
                    None => Arc::make_mut(&mut last.outer)
                        .entry(need.clone())
                        .or_insert(outer(need))
                        .clone(),
                },
            };
            let step = Step::of(db, segments[at], within, &mut known);
            if step.as_ref().is_some_and(|it| it.run.follows_calls || !it.run.conflicts.is_empty())
            {
                last.chain.restless.push(at);
            } else {
                settled += 1;
            }
            if step != last.chain.steps[at] {
                let [old, new] =
                    [&last.chain.steps[at], &step].map(|it| it.as_ref().map(|it| &it.run.exports));
                let fact =
                    |all: Option<&FxHashMap<_, Fact>>, key| all.and_then(|it| it.get(key)).cloned();
                let keys = [old, new].into_iter().flatten().flat_map(|all| all.keys());
                let changed = keys.filter(|&key| fact(old, key) != fact(new, key));
                due.extend(changed.flat_map(|key| users(key)).filter(|&user| user > at));
                Arc::make_mut(&mut last.chain.steps)[at] = step;
            }
        }
        let mut kept = last_chain(db, hole).lock();
        *kept = Last { cursor: log.end(), settled: kept.settled + settled, ..last.clone() };
        last.chain
    }

    /// The fact of a value that the segment at that position defines.
    pub(super) fn export(&self, position: usize, need: &Need) -> Option<Fact> {
        let fact = self.steps.get(position)?.as_ref()?.run.exports.get(&need.key);
        fact.filter(|fact| fact.base_type() == need.ty).cloned()
    }
}

impl Step {
    fn of(
        db: &dyn Db,
        segment: Segment,
        (function, loops): (Option<Function>, u32),
        known: &mut dyn FnMut(&Need) -> Option<Fact>,
    ) -> Option<Step> {
        let is_function = |op| db.registry().is_function(op);
        if function.is_none() && body(db, segment).top().ops().all(is_function) {
            return None;
        }
        let given =
            needs(db, segment).iter().filter_map(|it| Some((it.clone(), known(it)?))).collect();
        let start = Start::Block { function, loops, given };
        let run = run(db, Context::new(db, segment, start.clone())).clone();
        Some(Step { start: Arc::new(start), run })
    }
}
