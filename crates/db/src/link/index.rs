//! Which segments of a hole define which names.
//!
//! A hole may hold a million names, and an edit changes a few. So the index is made from the one
//! before it by applying the difference, and shares with it every shard that this leaves alone.

use std::sync::{Arc, Mutex, PoisonError};

use itertools::{EitherOrBoth, Itertools};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::database::Db;
use crate::inputs::{Hole, Segment};
use crate::interface::{DefinedName, interface};

/// The last index of each hole. It saves work, and has no bearing on the result.
#[derive(Default)]
pub(crate) struct IndexCache(Mutex<FxHashMap<Hole, NameIndex>>);

/// A segment that has a name, and whether that is among its outermost.
pub(super) type Entry = (Segment, bool);

type Shard = FxHashMap<u64, SmallVec<[Entry; 1]>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct NameIndex {
    shards: Vec<Arc<Shard>>,
    /// The names that each segment was indexed with.
    segments: FxHashMap<Segment, Arc<[DefinedName]>>,
    /// The outermost names that more than one segment has.
    pub(super) contested: FxHashSet<u64>,
}

#[salsa::tracked(no_eq)]
pub(super) fn name_index(db: &dyn Db, hole: Hole) -> NameIndex {
    let named = |&segment: &Segment| (segment, interface(db, segment).names.clone());
    let segments: FxHashMap<_, _> = hole.segments(db).iter().map(named).collect();
    let cache = || db.index_cache().0.lock().unwrap_or_else(PoisonError::into_inner);
    let shards = segments.len().next_power_of_two();
    let previous = cache().remove(&hole).filter(|index| index.shards.len() * 4 > shards);
    let mut index = previous.unwrap_or_else(|| NameIndex {
        shards: vec![Arc::default(); shards],
        ..NameIndex::default()
    });
    let mut old = std::mem::take(&mut index.segments);
    for (&segment, names) in &segments {
        match old.remove(&segment) {
            Some(before) if Arc::ptr_eq(&before, names) => {}
            before => index.update(segment, before.as_deref().unwrap_or_default(), names),
        }
    }
    old.into_iter().for_each(|(segment, before)| index.update(segment, &before, &[]));
    index.segments = segments;
    cache().insert(hole, index.clone());
    index
}

impl NameIndex {
    fn shard_of(&self, hash: u64) -> usize {
        shard_bits(hash) % self.shards.len()
    }

    fn update(&mut self, segment: Segment, before: &[DefinedName], after: &[DefinedName]) {
        let [before, after] = [before, after]
            .map(|names| names.iter().map(|it| (it.hash, it.value.is_some())).dedup());
        for change in before.merge_join_by(after, Ord::cmp) {
            let ((hash, is_outermost), is_added) = match change {
                EitherOrBoth::Both(..) => continue,
                EitherOrBoth::Left(name) => (name, false),
                EitherOrBoth::Right(name) => (name, true),
            };
            let shard = self.shard_of(hash);
            let shard = Arc::make_mut(&mut self.shards[shard]);
            let entries = shard.entry(hash).or_default();
            // Outermost entries come first, since lookups want only those.
            match (is_added, is_outermost) {
                (true, true) => entries.insert(0, (segment, true)),
                (true, false) => entries.push((segment, false)),
                (false, _) => entries.retain(|entry| *entry != (segment, is_outermost)),
            }
            if entries.len() > 1 && entries[0].1 {
                self.contested.insert(hash);
            } else if !self.contested.is_empty() {
                self.contested.remove(&hash);
            }
            if entries.is_empty() {
                shard.remove(&hash);
            }
        }
    }

    /// In no particular order.
    pub(super) fn entries(&self, hash: u64) -> &[Entry] {
        self.shards[self.shard_of(hash)].get(&hash).map_or(&[], |entries| entries)
    }

    pub(super) fn hashes(&self) -> impl Iterator<Item = u64> {
        self.shards.iter().flat_map(|shard| shard.keys().copied())
    }

    pub(super) fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.len()).sum()
    }
}

fn shard_bits(hash: u64) -> usize {
    (hash >> 32) as usize
}

/// How many parts of an index are memoized apart, so that a new name disturbs few lookups.
const PARTS: usize = 64;

/// Every `PARTS`th shard. It is equal to another that shares all its shards.
#[derive(Clone, Debug)]
struct Part(Vec<Arc<Shard>>);

impl PartialEq for Part {
    fn eq(&self, other: &Part) -> bool {
        self.0.iter().map(Arc::as_ptr).eq(other.0.iter().map(Arc::as_ptr))
    }
}

#[salsa::tracked]
fn index_part(db: &dyn Db, hole: Hole, part: usize) -> Part {
    let shards = &name_index(db, hole).shards;
    Part(shards[part % shards.len()..].iter().step_by(PARTS).cloned().collect())
}

#[salsa::tracked]
fn positions(db: &dyn Db, hole: Hole) -> FxHashMap<Segment, usize> {
    hole.segments(db).iter().copied().zip(0..).collect()
}

pub(super) fn position(db: &dyn Db, hole: Hole, segment: Segment) -> usize {
    positions(db, hole).get(&segment).copied().unwrap_or_default()
}

/// The segments that have an outermost name with that hash, in order.
pub(super) fn owners(db: &dyn Db, hole: Hole, hash: u64) -> SmallVec<[Segment; 2]> {
    let Part(shards) = index_part(db, hole, shard_bits(hash) % PARTS);
    let entries = shards[shard_bits(hash) / PARTS % shards.len()].get(&hash).into_iter().flatten();
    let mut owners: SmallVec<[Segment; 2]> = entries.take_while(|it| it.1).map(|it| it.0).collect();
    owners.sort_unstable_by_key(|&segment| position(db, hole, segment));
    owners
}
