//! Finding the value that a name stands for: the one in the nearest region that has it, be that
//! before the use or after.

use mlir_analyzer_ir::{Block, NameTables, RegionId, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::index::{name_index, owners};
use crate::database::Db;
use crate::inputs::{Hole, Segment};
use crate::interface::{interface, name_hash};
use crate::parse::{body, entry_of, hole_op, meaning, use_block};

/// A value, in the segment that defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Definition<'db> {
    pub(crate) segment: Segment,
    pub(crate) value: Value<'db>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct RegionNames {
    values: FxHashMap<SmolStr, ValueId>,
    holes: Vec<Hole>,
}

type Regions = FxHashMap<Option<RegionId>, RegionNames>;

fn region_of(block: Block<'_>) -> Option<RegionId> {
    block.region().map(|region| region.id())
}

/// The names of each region of a segment that has a hole in it, at any depth.
#[salsa::tracked]
fn regions_around_holes(db: &dyn Db, segment: Segment) -> Regions {
    let mut regions = Regions::default();
    for &hole in segment.holes(db) {
        let Some(block) = hole_op(db, hole).and_then(|op| op.block()) else { continue };
        for outer in block.ancestors() {
            regions.entry(region_of(outer)).or_insert_with(|| {
                let values: Vec<_> = outer.scope().flat_map(Block::values).collect();
                let values = values
                    .into_iter()
                    .rev()
                    .map(|value| (value.key().into(), value.id()))
                    .collect();
                RegionNames { values, holes: Vec::new() }
            });
        }
        regions.entry(region_of(block)).or_default().holes.push(hole);
    }
    regions
}

/// The outermost value of `segment` that has that key.
pub(super) fn exported<'db>(
    db: &'db dyn Db,
    segment: Segment,
    key: &str,
) -> Option<Definition<'db>> {
    let (names, hash, body) = (&interface(db, segment).names, name_hash(key), body(db, segment));
    let candidates = names[names.partition_point(|name| name.hash < hash)..]
        .iter()
        .take_while(|name| name.hash == hash);
    let value = candidates
        .filter_map(|name| Some(body.value(name.value?)))
        .find(|value| value.key() == key)?;
    Some(Definition { segment, value })
}

fn in_hole<'db>(db: &'db dyn Db, hole: Hole, key: &str) -> Option<Definition<'db>> {
    owners(db, hole, name_hash(key)).into_iter().find_map(|segment| exported(db, segment, key))
}

/// Looks for names from within one segment.
pub(crate) struct Finder<'db> {
    db: &'db dyn Db,
    segment: Segment,
    tables: NameTables<'db>,
}

impl<'db> Finder<'db> {
    pub(crate) fn new(db: &'db dyn Db, segment: Segment) -> Finder<'db> {
        Finder { db, segment, tables: NameTables::default() }
    }

    pub(super) fn import(&mut self, import: Value<'db>) -> Option<Definition<'db>> {
        let Finder { db, segment, .. } = *self;
        if !segment.holes(db).is_empty() {
            return self.find(use_block(import.body(), import)?, import.key());
        }
        // This runs for every segment when a name changes in any, so the local part is memoized.
        match entry_of(&meaning(db, segment).local_imports, import.id()) {
            Some(local) => Some(Definition { segment, value: import.body().value(local) }),
            None => outside(db, segment, import.key()),
        }
    }

    /// What `key` would stand for in `block`.
    pub(crate) fn find(&mut self, block: Block<'db>, key: &str) -> Option<Definition<'db>> {
        let Finder { db, segment, .. } = *self;
        let regions = regions_around_holes(db, segment);
        let in_region = |block| match regions.get(&region_of(block)) {
            Some(names) => names.find(db, segment, key),
            None => self.tables.get(block, key).map(|value| Definition { segment, value }),
        };
        block.ancestors().find_map(in_region).or_else(|| outside(db, segment, key))
    }
}

impl RegionNames {
    fn find<'db>(&self, db: &'db dyn Db, segment: Segment, key: &str) -> Option<Definition<'db>> {
        match self.values.get(key) {
            Some(&value) => Some(Definition { segment, value: body(db, segment).value(value) }),
            None => self.holes.iter().find_map(|&hole| in_hole(db, hole, key)),
        }
    }
}

fn outside<'db>(db: &'db dyn Db, segment: Segment, key: &str) -> Option<Definition<'db>> {
    let hole = segment.hole(db)?;
    let owner = hole.owner(db).0;
    let regions = regions_around_holes(db, owner);
    let mut blocks = hole_op(db, hole)?.block()?.ancestors();
    blocks
        .find_map(|block| regions.get(&region_of(block))?.find(db, owner, key))
        .or_else(|| outside(db, owner, key))
}

/// A quick test that holds for every name that is in scope somewhere in `segment`.
pub(crate) fn names_around(db: &dyn Db, segment: Segment) -> impl Fn(&str) -> bool {
    let outwards = segment.ancestors(db);
    let values = outwards.clone().flat_map(|it| body(db, it).defined_values());
    let own: FxHashSet<u64> = values.map(|value| name_hash(value.key())).collect();
    let indices: Vec<_> =
        outwards.flat_map(|it| it.holes(db)).map(|&hole| name_index(db, hole)).collect();
    move |name| {
        let hash = name_hash(name);
        own.contains(&hash) || indices.iter().any(|index| !index.entries(hash, true).is_empty())
    }
}
