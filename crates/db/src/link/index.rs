//! Which segments of a hole define which names.
//!
//! A hole may hold a million names, and an edit changes a few. So one table for each hole is kept
//! outside salsa and updated by difference, by the query that hands it out. What salsa compares is
//! a number that grows when the table's answers change.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use itertools::{EitherOrBoth, Itertools};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::affected::affected_in;
use crate::database::Db;
use crate::inputs::{Hole, Segment};
use crate::interface::{DefinedName, interface};
use crate::log::{Cursor, Kept};
use crate::point::position;

/// How many more names than the table has may be remembered as asked for.
const MOST_MISSES: usize = 50_000;

type Names = Arc<[DefinedName]>;

/// A segment that has a name, and whether that is among its outermost.
pub(super) type Entry = (Segment, bool);

/// An [`Entry`] with the segment's number, so that the table is small. Outermost ones sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Packed(u32);

impl Packed {
    const NESTED: u32 = 1 << 31;

    fn new(number: u32, is_outermost: bool) -> Packed {
        Packed(if is_outermost { number } else { number | Packed::NESTED })
    }

    fn is_outermost(self) -> bool {
        self.0 < Packed::NESTED
    }
}

#[derive(Debug, Default)]
pub(crate) struct Table {
    /// By the hashes of the names: most are in one segment, and the others are in `shared`.
    unique: FxHashMap<u64, Packed>,
    shared: FxHashMap<u64, Vec<Packed>>,
    /// By their numbers, with the names that each was indexed with.
    segments: FxHashMap<u32, (Segment, Names)>,
    /// The names that [`owners`] was asked for since `answers` last grew.
    asked: Kept<FxHashSet<u64>>,
    cursor: Cursor,
    /// Grows with any change.
    version: u64,
    /// Grows with a change to the owners of a name that was asked for.
    answers: u64,
}

/// A table, and one of its two numbers as it was when a query ran.
#[derive(Clone, Debug)]
pub(super) struct NameIndex(Arc<RwLock<Table>>, u64);

impl PartialEq for NameIndex {
    fn eq(&self, other: &NameIndex) -> bool {
        Arc::ptr_eq(&self.0, &other.0) && self.1 == other.1
    }
}

#[salsa::tracked(no_eq)]
fn kept_table(_db: &dyn Db, _hole: Hole) -> NameIndex {
    NameIndex(Arc::default(), 0)
}

#[salsa::tracked]
pub(super) fn name_index(db: &dyn Db, hole: Hole) -> NameIndex {
    let (log, kept) = (affected_in(db, hole), kept_table(db, hole));
    let logged = log.since(kept.read().cursor);
    let due = logged.map_or_else(
        || {
            kept.read()
                .segments
                .values()
                .map(|it| it.0)
                .chain(hole.segments(db).iter().copied())
                .collect()
        },
        <[_]>::to_vec,
    );
    let names = |it: Segment| (it.hole(db) == Some(hole)).then(|| interface(db, it).names.clone());
    let changes: Vec<_> = due.into_iter().map(|it| (it.number(db), it, names(it))).collect();
    let mut table = kept.0.write().unwrap_or_else(PoisonError::into_inner);
    table.cursor = log.end();
    NameIndex(kept.0.clone(), table.update(changes))
}

/// The index for those who only ask for [`owners`], so that a new name disturbs none of them.
#[salsa::tracked]
fn owner_index(db: &dyn Db, hole: Hole) -> NameIndex {
    let index = name_index(db, hole);
    NameIndex(index.0.clone(), index.read().answers)
}

impl Table {
    /// A segment with no list of names is not in the hole. Gives the new version.
    fn update(&mut self, changes: Vec<(u32, Segment, Option<Names>)>) -> u64 {
        if self.segments.is_empty() {
            self.unique.reserve(changes.iter().filter_map(|it| Some(it.2.as_ref()?.len())).sum());
        }
        for (number, segment, names) in changes {
            let before = self.segments.remove(&number).map(|(_, names)| names);
            if before != names {
                self.apply(
                    number,
                    before.as_deref().unwrap_or(&[]),
                    names.as_deref().unwrap_or(&[]),
                );
            }
            self.segments.extend(names.map(|names| (number, (segment, names))));
        }
        if self.asked.lock().len() > self.unique.len() + self.shared.len() + MOST_MISSES {
            self.forget_answers();
        }
        self.version
    }

    fn forget_answers(&mut self) {
        (self.version, self.answers) = (self.version + 1, self.answers + 1);
        self.asked = Kept::default();
    }

    fn apply(&mut self, number: u32, before: &[DefinedName], after: &[DefinedName]) {
        let [before, after] = [before, after]
            .map(|names| names.iter().map(|it| (it.hash, it.value.is_some())).dedup());
        for change in before.merge_join_by(after, Ord::cmp) {
            let (hash, is_outermost) = match change {
                EitherOrBoth::Both(..) => continue,
                EitherOrBoth::Left(name @ (hash, is_outermost)) => {
                    self.remove(hash, Packed::new(number, is_outermost));
                    name
                }
                EitherOrBoth::Right(name @ (hash, is_outermost)) => {
                    self.add(hash, Packed::new(number, is_outermost));
                    name
                }
            };
            self.version += 1;
            if is_outermost && self.asked.lock().contains(&hash) {
                self.forget_answers();
            }
        }
    }

    fn add(&mut self, hash: u64, entry: Packed) {
        if let Some(entries) = self.shared.get_mut(&hash) {
            return entries.insert(entries.partition_point(|&other| other < entry), entry);
        }
        if let Some(other) = self.unique.insert(hash, entry) {
            self.unique.remove(&hash);
            self.shared.insert(hash, vec![entry.min(other), entry.max(other)]);
        }
    }

    fn remove(&mut self, hash: u64, entry: Packed) {
        let Some(entries) = self.shared.get_mut(&hash) else {
            self.unique.remove(&hash);
            return;
        };
        entries.retain(|&other| other != entry);
        if let [only] = **entries {
            self.shared.remove(&hash);
            self.unique.insert(hash, only);
        }
    }

    /// The outermost entries, or all.
    fn entries(&self, hash: u64, only_outermost: bool) -> SmallVec<[Entry; 2]> {
        let unique = self.unique.get(&hash).map(std::slice::from_ref);
        let entries = unique.or_else(|| Some(self.shared.get(&hash)?)).unwrap_or_default().iter();
        let unpack = |it: &Packed| (self.segments[&(it.0 & !Packed::NESTED)].0, it.is_outermost());
        entries.take_while(|it| it.is_outermost() || !only_outermost).map(unpack).collect()
    }
}

impl NameIndex {
    fn read(&self) -> RwLockReadGuard<'_, Table> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn entries(&self, hash: u64, only_outermost: bool) -> SmallVec<[Entry; 2]> {
        self.read().entries(hash, only_outermost)
    }

    /// The outermost names that more than one segment has.
    pub(super) fn contested(&self) -> Vec<u64> {
        let table = self.read();
        table
            .shared
            .iter()
            .filter(|(_, entries)| entries[0].is_outermost())
            .map(|it| *it.0)
            .collect()
    }

    /// The names that both have.
    pub(super) fn common(&self, other: &NameIndex) -> Vec<u64> {
        let (mut small, mut large) = (self.read(), other.read());
        if small.unique.len() > large.unique.len() {
            std::mem::swap(&mut small, &mut large);
        }
        let names = small.unique.keys().chain(small.shared.keys()).copied();
        names.filter(|it| large.unique.contains_key(it) || large.shared.contains_key(it)).collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        let table = self.read();
        table.unique.is_empty() && table.shared.is_empty()
    }
}

/// The segments that have an outermost name with that hash, in order.
pub(super) fn owners(db: &dyn Db, hole: Hole, hash: u64) -> SmallVec<[Segment; 2]> {
    let table = owner_index(db, hole).read();
    table.asked.lock().insert(hash);
    let mut owners: SmallVec<[Segment; 2]> =
        table.entries(hash, true).iter().map(|it| it.0).collect();
    drop(table);
    owners.sort_unstable_by_key(|&segment| position(db, hole, segment));
    owners
}
