//! Whether a definition reaches a use, wherever the two are cut.

use mlir_analyzer_ir::{Block, Dominance, Name, Op, Region, RegionId, index_of};
use mlir_analyzer_schema::Trait;
use rustc_hash::FxHashMap;

use super::names::Definition;
use crate::database::Db;
use crate::inputs::Segment;
use crate::parse::hole_op;
use crate::point::{Point, position};

/// A place in a block of the uncut text.
#[derive(Clone, Copy)]
pub(super) struct Spot<'db> {
    /// The segment that has the block's start.
    segment: Segment,
    pub(super) block: Block<'db>,
    /// Grows along the block, as the ids of its ops do. Arguments come first.
    pub(super) order: [usize; 3],
}

impl<'db> Point<'db> {
    pub(super) fn spot(self, db: &'db dyn Db) -> Option<Spot<'db>> {
        let (block, order) = (self.op.block()?, index_of(self.op.id()) + 1);
        let Some(hole) = self.segment.hole(db).filter(|_| block.region().is_none()) else {
            return Some(Spot { segment: self.segment, block, order: [order, 0, 0] });
        };
        let (op, position) = (hole_op(db, hole)?, position(db, hole, self.segment));
        Some(Spot {
            segment: hole.owner(db).0,
            block: op.block()?,
            order: [index_of(op.id()) + 1, position, order],
        })
    }
}

impl<'db> Spot<'db> {
    pub(super) fn shares_region(self, other: Spot<'db>) -> bool {
        self.segment == other.segment && self.block.region() == other.block.region()
    }

    pub(super) fn parent(self) -> Option<Point<'db>> {
        Some(Point { segment: self.segment, op: self.block.parent_op()? })
    }
}

impl<'db> Definition<'db> {
    pub(super) fn spot(self, db: &'db dyn Db) -> Option<Spot<'db>> {
        match self.value.producer() {
            Some(op) => Point { segment: self.segment, op }.spot(db),
            None => Some(Spot { segment: self.segment, block: self.value.block()?, order: [0; 3] }),
        }
    }
}

pub(super) enum Reach {
    Reaches,
    Later,
    OtherPath,
    /// An op of this name lies between, and is isolated from above.
    Isolated(Name),
}

pub(super) struct Reaches<'db> {
    db: &'db dyn Db,
    dominance: FxHashMap<(Segment, RegionId), Option<Dominance>>,
}

impl<'db> Reaches<'db> {
    pub(super) fn new(db: &'db dyn Db) -> Reaches<'db> {
        Reaches { db, dominance: FxHashMap::default() }
    }

    pub(super) fn check(&mut self, definition: Definition<'db>, user: Point<'db>) -> Reach {
        self.try_check(definition, user).unwrap_or(Reach::Reaches)
    }

    fn try_check(&mut self, definition: Definition<'db>, user: Point<'db>) -> Option<Reach> {
        let (db, registry) = (self.db, self.db.registry());
        let (defined, mut used) = (definition.spot(db)?, user.spot(db)?);
        while !used.shares_region(defined) {
            let parent = used.parent()?;
            if registry.has_trait(parent.op, Trait::IsolatedFromAbove) {
                return Some(Reach::Isolated(parent.op.name()));
            }
            used = parent.spot(db)?;
        }
        if used.block == defined.block && defined.order < used.order {
            return Some(Reach::Reaches);
        }
        let region = used.block.region()?;
        let is_graph =
            registry.info_of(region.parent()?).is_none_or(|info| info.has(Trait::GraphRegions));
        if is_graph && region.blocks().len() == 1 {
            return Some(Reach::Reaches);
        }
        let dominance = self.dominance_of(used.segment, region)?;
        Some(match used.block == defined.block {
            true if dominance.is_reachable(used.block.id()) => Reach::Later,
            false if !dominance.dominates(defined.block.id(), used.block.id()) => Reach::OtherPath,
            _ => Reach::Reaches,
        })
    }

    /// `None` if a branch was not parsed in full, and so may have lost its targets.
    fn dominance_of(&mut self, segment: Segment, region: Region<'_>) -> Option<&Dominance> {
        let compute = || {
            let is_sure = region.blocks().len() == 1
                || region.blocks().all(|block| block.last().is_none_or(Op::is_exact));
            is_sure.then(|| Dominance::new(region))
        };
        self.dominance.entry((segment, region.id())).or_insert_with(compute).as_ref()
    }
}
