//! The aliases of a chunk.

use std::cell::RefCell;
use std::sync::Arc;

use mlir_analyzer_syntax::{Alias, AliasSource, AliasTable, Aliases};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::database::Db;
use crate::inputs::{Edits, Segment, chunk_segments};
use crate::log::{Gathered, Gatherer};

#[salsa::tracked]
pub(crate) fn alias_sources(db: &dyn Db, segment: Segment) -> Arc<[AliasSource]> {
    mlir_analyzer_syntax::alias_sources(&segment.content(db).text).into()
}

#[salsa::tracked(no_eq)]
fn kept_sources(_db: &dyn Db, _root: Segment) -> Gatherer<Segment, AliasSource> {
    Gatherer::default()
}

#[salsa::tracked]
fn all_sources(db: &dyn Db, root: Segment) -> Gathered<Segment, AliasSource> {
    let own =
        |segment: Segment| (segment.root(db) == root).then(|| alias_sources(db, segment).clone());
    kept_sources(db, root).gather(Edits::get(db).touched(db), || chunk_segments(db, root), own)
}

/// In order, each with its segment.
fn sources(db: &dyn Db, root: Segment) -> impl DoubleEndedIterator<Item = (Segment, &AliasSource)> {
    let all = all_sources(db, root);
    let own = |&segment: &Segment| Some(all.get(&segment)?.iter().map(move |it| (segment, it)));
    chunk_segments(db, root).iter().filter_map(own).flatten()
}

#[salsa::tracked]
fn alias_table(db: &dyn Db, root: Segment) -> AliasTable {
    AliasTable::new(sources(db, root).map(|(_, source)| source), db.registry())
}

/// The segment that first defines each alias.
#[salsa::tracked]
pub(crate) fn alias_owners(db: &dyn Db, root: Segment) -> FxHashMap<SmolStr, Segment> {
    sources(db, root).rev().map(|(segment, source)| (source.name.clone(), segment)).collect()
}

/// One alias, so that changing it disturbs only the segments that use it.
#[salsa::tracked(returns(clone))]
pub(crate) fn alias(db: &dyn Db, root: Segment, name: SmolStr) -> Option<Alias> {
    alias_table(db, root).get(&name)
}

pub(crate) struct SegmentAliases<'db> {
    db: &'db dyn Db,
    segment: Segment,
    seen: RefCell<FxHashMap<SmolStr, Option<Alias>>>,
}

impl SegmentAliases<'_> {
    pub(crate) fn new(db: &dyn Db, segment: Segment) -> SegmentAliases<'_> {
        SegmentAliases { db, segment, seen: RefCell::default() }
    }
}

impl Aliases for SegmentAliases<'_> {
    fn get(&self, name: &str) -> Option<Alias> {
        let mut seen = self.seen.borrow_mut();
        seen.entry(name.into())
            .or_insert_with(|| alias(self.db, self.segment.root(self.db), name.into()))
            .clone()
    }
}
