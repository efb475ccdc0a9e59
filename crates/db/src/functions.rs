//! Whole functions, spliced from their segments for the analyses and passes that need all of one.

use std::sync::Arc;

use mlir_analyzer_ir::{Body, Mapping, Op, OpId, Place};

use crate::database::Db;
use crate::inputs::Segment;
use crate::parse::{body, meaning};
use crate::point::Point;

/// A function, by its position among those that start in a segment. Unlike its op's id, that
/// survives edits to its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub(crate) segment: Segment,
    pub(crate) index: usize,
}

pub(crate) fn function_ops(db: &dyn Db, segment: Segment) -> &[OpId] {
    &meaning(db, segment).functions
}

impl Function {
    pub(crate) fn all_in(db: &dyn Db, segment: Segment) -> impl Iterator<Item = Function> {
        (0..function_ops(db, segment).len()).map(move |index| Function { segment, index })
    }

    /// The innermost one that has that op, or is it.
    pub(crate) fn around<'db>(db: &'db dyn Db, point: Point<'db>) -> Option<Function> {
        point.ancestors(db).find_map(|it| Function::of(db, it.segment, it.op.id()))
    }

    /// The function that `op` is.
    pub(crate) fn of(db: &dyn Db, segment: Segment, op: OpId) -> Option<Function> {
        Some(Function { segment, index: function_ops(db, segment).binary_search(&op).ok()? })
    }

    pub(crate) fn op(self, db: &dyn Db) -> Option<Op<'_>> {
        Some(body(db, self.segment).op(*function_ops(db, self.segment).get(self.index)?))
    }

    /// A body whose one outermost op is the function, with no holes. Its ops have their origins.
    pub(crate) fn body(self, db: &dyn Db) -> &Arc<Body> {
        function_body(db, self.segment, self.index)
    }
}

#[salsa::tracked(lru = 256)]
fn function_body(db: &dyn Db, segment: Segment, index: usize) -> Arc<Body> {
    Arc::new(splice(db, segment, Function { segment, index }.op(db)))
}

/// Copies ops of `segment` into one body, with their holes filled.
pub(crate) fn splice<'db>(
    db: &'db dyn Db,
    segment: Segment,
    ops: impl IntoIterator<Item = Op<'db>>,
) -> Body {
    let mut whole = Body::default();
    let end = Place::End(whole.top().id());
    copy(db, &mut whole, segment, ops, end);
    whole.bind_imports();
    whole
}

fn copy<'db>(
    db: &'db dyn Db,
    whole: &mut Body,
    segment: Segment,
    ops: impl IntoIterator<Item = Op<'db>>,
    place: Place,
) {
    let mut mapping = Mapping::marking(segment.number(db));
    for op in ops {
        whole.copy_op(op, place, &mut mapping);
    }
    for &stand_in in mapping.holes() {
        let hole = whole.op(stand_in).as_hole().map(|index| segment.holes(db)[index]);
        for &child in hole.map_or(&[][..], |hole| hole.segments(db)) {
            copy(db, whole, child, body(db, child).top().ops(), Place::Before(stand_in));
        }
        whole.erase(stand_in);
    }
}
