//! Which segments an edit may have a bearing on: those that it touched, those that use a name whose
//! meaning it changed, and those around them.

use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};
use mlir_analyzer_ir::Body;
use mlir_analyzer_semantics::verify::Header;
use mlir_analyzer_syntax::{AliasSource, Context};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::aliases::alias_sources;
use crate::database::Db;
use crate::exports::Exports;
use crate::inputs::{Edits, Hole, Place, Segment};
use crate::interface::symbol_hash;
use crate::interface::{DefinedName, interface};
use crate::log::{Cursor, Kept, Log};
use crate::parse::body;
use crate::parse::{meaning, parse};

/// A segment as it was when it was last looked at.
#[derive(Clone, Default)]
struct Seen {
    /// Held only from just before an edit, so that the IR of other segments can be dropped.
    body: Option<Arc<Body>>,
    place: Option<Place>,
    holes: Vec<(Hole, Option<Context>)>,
    aliases: Arc<[AliasSource]>,
    names: Arc<[DefinedName]>,
    symbols: Arc<[(SmolStr, Header)]>,
    needs: Arc<[u64]>,
}

impl Seen {
    fn of(db: &dyn Db, segment: Segment) -> Seen {
        let context =
            |(index, &hole)| (hole, parse(db, segment).holes.get::<usize>(index).copied());
        let interface = interface(db, segment);
        Seen {
            body: (!segment.holes(db).is_empty()).then(|| meaning(db, segment).body.clone()),
            place: Some(segment.place(db)),
            holes: segment.holes(db).iter().enumerate().map(context).collect(),
            aliases: alias_sources(db, segment).clone(),
            names: interface.names.clone(),
            symbols: interface.symbols.clone(),
            needs: interface.needs.clone(),
        }
    }

    fn names(&self) -> impl Iterator<Item = (u64, bool)> {
        self.names.iter().map(|name| (name.hash, name.value.is_some()))
    }
}

#[derive(Default)]
struct Tracker {
    cursor: Cursor,
    seen: FxHashMap<Segment, Seen>,
    /// By the hashes of the values and symbols that they need from elsewhere.
    users: FxHashMap<u64, SmallVec<[Segment; 2]>>,
    with_holes: FxHashSet<Segment>,
    log: Log<Segment>,
    hole_logs: FxHashMap<Hole, Log<Segment>>,
}

#[salsa::tracked(no_eq)]
fn tracker(_db: &dyn Db) -> Kept<Tracker> {
    Kept::default()
}

/// What some edits have led to.
struct Survey {
    seen: FxHashMap<Segment, Seen>,
    /// Each with the hole that it is in, or has left.
    affected: FxHashSet<(Segment, Option<Hole>)>,
}

impl Tracker {
    /// `None` if they bear on everything.
    fn survey(&self, db: &dyn Db, touched: &[Segment]) -> Option<Survey> {
        let (mut seen, mut affected) = (FxHashMap::default(), FxHashSet::default());
        let (mut pending, mut reached, mut has_new_names) = (touched.to_vec(), Vec::new(), false);
        while let Some(segment) = pending.pop() {
            if seen.contains_key(&segment) {
                continue;
            }
            let (old, new) =
                (self.seen.get(&segment).cloned().unwrap_or_default(), Seen::of(db, segment));
            if old.aliases != new.aliases || !new.aliases.is_empty() && old.place != new.place {
                return None;
            }
            let before = old.body.as_ref().map_or_else(Exports::default, |it| Exports::of(db, it));
            let after = Exports::of(db, body(db, segment));
            let mut names: Vec<_> = before.differences(&after).collect();
            if old.body.is_none() {
                names.extend(old.names.iter().filter(|it| it.value.is_some()).map(|it| it.hash));
                names.extend(old.symbols.iter().map(|(name, _)| symbol_hash(name)));
            }
            if old.place != new.place {
                names.extend(after.differences(&Exports::default()));
                let left = old.place.and_then(Place::hole);
                affected.insert((segment, left));
                reached.extend(left.map(|hole| hole.owner(db).0));
            }
            if old.holes != new.holes || before.frame != after.frame {
                pending.extend(segment.descendants(db));
            }
            has_new_names |=
                !new.holes.is_empty() || old.place != new.place || old.names().ne(new.names());
            reached.extend(names.iter().filter_map(|hash| self.users.get(hash)).flatten());
            seen.insert(segment, new);
        }
        // A name that is defined twice is reported by the owner of a hole on either side.
        reached.extend(self.with_holes.iter().filter(|_| has_new_names));
        reached.extend(seen.keys());
        let mut visited = FxHashSet::default();
        while let Some(segment) = reached.pop() {
            if visited.insert(segment) {
                affected.insert((segment, segment.hole(db)));
                reached.extend(segment.hole(db).map(|hole| hole.owner(db).0));
            }
        }
        Some(Survey { seen, affected })
    }

    fn note(&mut self, segment: Segment, new: Seen) {
        let old = self.seen.remove(&segment).unwrap_or_default();
        for change in old.needs.iter().merge_join_by(new.needs.iter(), Ord::cmp) {
            match change {
                EitherOrBoth::Both(..) => {}
                EitherOrBoth::Right(&hash) => self.users.entry(hash).or_default().push(segment),
                EitherOrBoth::Left(hash) => {
                    let mut others = self.users.remove(hash).unwrap_or_default();
                    others.retain(|other| *other != segment);
                    self.users.extend((!others.is_empty()).then_some((*hash, others)));
                }
            }
        }
        match new.holes.is_empty() {
            true => self.with_holes.remove(&segment),
            false => self.with_holes.insert(segment),
        };
        self.seen.insert(segment, new);
    }
}

/// The segments of which an answer may have changed, but for those that follow calls or read the
/// ops around them.
#[salsa::tracked]
pub(crate) fn affected(db: &dyn Db) -> Log<Segment> {
    let _span = tracing::info_span!("affected").entered();
    let (edits, mut tracker) = (Edits::get(db), tracker(db).lock());
    let touched = edits.touched(db);
    match touched.since(tracker.cursor).and_then(|touched| tracker.survey(db, touched)) {
        Some(Survey { seen, affected }) => {
            seen.into_iter().for_each(|(segment, new)| tracker.note(segment, new));
            tracker.log.add(affected.iter().map(|&(segment, _)| segment));
            let by_hole = affected.into_iter().filter_map(|(segment, hole)| Some((hole?, segment)));
            for (hole, segments) in by_hole.into_group_map() {
                tracker.hole_logs.entry(hole).or_default().add(segments);
            }
        }
        None => {
            let all: Vec<_> = edits.all(db).iter().map(|&it| (it, Seen::of(db, it))).collect();
            all.into_iter().for_each(|(segment, new)| tracker.note(segment, new));
            tracker.log.restart();
            tracker.hole_logs.values_mut().for_each(Log::restart);
        }
    }
    tracker.cursor = touched.end();
    tracker.log.clone()
}

/// Those of [`affected`] that are in `hole`, or have left it.
#[salsa::tracked]
pub(crate) fn affected_in(db: &dyn Db, hole: Hole) -> Log<Segment> {
    affected(db);
    tracker(db).lock().hole_logs.entry(hole).or_default().clone()
}

/// Holds on to the IR of a segment whose text is about to be set. Without that, all that it
/// exported counts as changed.
pub(crate) fn prepare_edit(db: &dyn Db, segment: Segment) {
    let (cursor, touched) = (tracker(db).lock().cursor, Edits::get(db).touched(db));
    // Only a segment with holes bears on how another is parsed, or one with aliases, on all.
    let is_apart = |other: &Segment| *other != segment && other.holes(db).is_empty();
    if touched.since(cursor).is_some_and(|unseen| unseen.iter().all(is_apart)) {
        let body = meaning(db, segment).body.clone();
        tracker(db).lock().seen.entry(segment).and_modify(|seen| seen.body = Some(body));
    }
}

/// The segments that need a name from elsewhere. Whoever asks has asked [`affected`] first.
pub(crate) fn importers(db: &dyn Db, hash: u64) -> Vec<Segment> {
    tracker(db).lock().users.get(&hash).map_or(Vec::new(), |all| all.to_vec())
}
