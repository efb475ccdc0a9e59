//! Entities by their segments, and the way out from one through the holes around it.

use mlir_analyzer_ir::{Anchor, Op};
use mlir_analyzer_semantics::verify::Header;
use rustc_hash::FxHashMap;

use crate::database::Db;
use crate::inputs::{Hole, Segment};
use crate::parse::hole_op;

/// An entity of a segment's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub(crate) segment: Segment,
    pub(crate) anchor: Anchor,
}

/// An op, in its segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point<'db> {
    pub(crate) segment: Segment,
    pub(crate) op: Op<'db>,
}

impl<'db> Point<'db> {
    /// The op around this one.
    pub(crate) fn parent(self, db: &'db dyn Db) -> Option<Point<'db>> {
        if let Some(op) = self.op.parent() {
            return Some(Point { op, ..self });
        }
        let hole = self.segment.hole(db)?;
        Some(Point { segment: hole.owner(db).0, op: hole_op(db, hole)?.parent()? })
    }

    /// This op, and then those around it.
    pub(crate) fn ancestors(self, db: &'db dyn Db) -> impl Iterator<Item = Point<'db>> {
        std::iter::successors(Some(self), move |point| point.parent(db))
    }

    /// Of the ops around this one, innermost first.
    pub(crate) fn headers_around(self, db: &'db dyn Db) -> Vec<Header> {
        self.ancestors(db).skip(1).map(|point| Header::of(point.op)).collect()
    }
}

#[salsa::tracked]
fn positions(db: &dyn Db, hole: Hole) -> FxHashMap<Segment, usize> {
    hole.segments(db).iter().copied().zip(0..).collect()
}

pub(crate) fn position(db: &dyn Db, hole: Hole, segment: Segment) -> usize {
    positions(db, hole).get(&segment).copied().unwrap_or_default()
}
