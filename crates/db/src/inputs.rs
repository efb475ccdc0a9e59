//! The inputs: a tree of segments for each chunk of the file.

use std::sync::Arc;

use mlir_analyzer_ir::Type;
use mlir_analyzer_syntax::Repair;
use smol_str::SmolStr;

use crate::database::Db;
use crate::log::Log;

/// A run of statements of one block, without the middle of any long region in it.
#[salsa::input(debug)]
pub(crate) struct Segment {
    /// Tells it apart in the origins of spliced ops.
    #[returns(copy)]
    pub(crate) number: u32,
    pub(crate) content: Content,
    #[returns(deref)]
    pub(crate) holes: Vec<Hole>,
    #[returns(copy)]
    pub(crate) place: Place,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Content {
    pub(crate) text: Arc<str>,
    /// The offset of each hole.
    pub(crate) holes: Vec<usize>,
    pub(crate) repairs: Vec<Repair>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// The outermost segment of a chunk. The chunks of a log are parts of a program.
    Root {
        is_log: bool,
    },
    In(Hole),
}

/// The middle of a long region.
#[salsa::input(debug)]
pub(crate) struct Hole {
    /// The segment that has it, and which of that one's holes it is.
    #[returns(copy)]
    pub(crate) owner: (Segment, usize),
    #[returns(deref)]
    pub(crate) segments: Vec<Segment>,
}

/// Every change to a segment is noted here. Only its text changes often, so all other inputs are
/// durable, and what follows from them alone is confirmed at once.
#[salsa::input(singleton)]
pub(crate) struct Edits {
    pub(crate) touched: Log<Segment>,
    /// With the spare ones, which are empty chunks.
    #[returns(deref)]
    pub(crate) all: Vec<Segment>,
}

/// Infers as if an argument of each function of that name had the sizes of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumption {
    pub function: SmolStr,
    pub argument: usize,
    pub ty: Type,
}

#[salsa::input(singleton)]
pub(crate) struct Assumptions {
    #[returns(deref)]
    pub(crate) all: Vec<Assumption>,
}

/// The segments of a chunk, in order.
#[salsa::tracked(returns(deref))]
pub(crate) fn chunk_segments(db: &dyn Db, root: Segment) -> Vec<Segment> {
    root.descendants(db)
}

/// How a part of a test starts that `split-file` cuts up.
pub(crate) const PART_MARK: &str = "//--- ";

/// Whether a chunk may be only some of a program: a dump in a log, or a part of a test.
#[salsa::tracked(returns(copy))]
pub(crate) fn is_fragment(db: &dyn Db, root: Segment) -> bool {
    root.place(db) == Place::Root { is_log: true } || root.content(db).text.starts_with(PART_MARK)
}

impl Place {
    pub(crate) fn hole(self) -> Option<Hole> {
        match self {
            Place::In(hole) => Some(hole),
            Place::Root { .. } => None,
        }
    }
}

impl Segment {
    pub(crate) fn hole(self, db: &dyn Db) -> Option<Hole> {
        self.place(db).hole()
    }

    /// This segment, and then those around it.
    pub(crate) fn ancestors(self, db: &dyn Db) -> impl Iterator<Item = Segment> + Clone {
        std::iter::successors(Some(self), |it| Some(it.hole(db)?.owner(db).0))
    }

    pub(crate) fn root(self, db: &dyn Db) -> Segment {
        self.hole(db).map_or(self, |hole| hole.owner(db).0.root(db))
    }

    /// This segment and all those in its holes, each before its children.
    pub(crate) fn descendants(self, db: &dyn Db) -> Vec<Segment> {
        let (mut all, mut pending) = (Vec::new(), vec![self]);
        while let Some(segment) = pending.pop() {
            all.push(segment);
            pending.extend(segment.holes(db).iter().flat_map(|hole| hole.segments(db)).rev());
        }
        all
    }
}
