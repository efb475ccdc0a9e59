//! Whole functions, spliced from their segments for the analyses and passes that need all of one.

use std::sync::Arc;

use mlir_analyzer_ir::{Anchor, Body, Def, Diagnostic, Mapping, Op, OpId, Origin, Place, id_at};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::TextRange;

use crate::Document;
use crate::database::Db;
use crate::inputs::Segment;
use crate::link::{Point, Site};
use crate::parse::{body, meaning};

/// A function, by its position among those that start in a segment. Unlike its op's id, that
/// survives edits to its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub segment: Segment,
    pub(crate) index: usize,
}

pub(crate) fn is_function(db: &dyn Db, op: Op<'_>) -> bool {
    op.regions().len() > 0 && db.registry().has_trait(op, Trait::Function)
}

pub(crate) fn function_ops(db: &dyn Db, segment: Segment) -> &[OpId] {
    &meaning(db, segment).functions
}

impl Function {
    pub(crate) fn all_in(db: &dyn Db, segment: Segment) -> impl Iterator<Item = Function> {
        (0..function_ops(db, segment).len()).map(move |index| Function { segment, index })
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

#[salsa::tracked]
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

impl Document {
    /// Every function, in the order in which their segments start.
    pub fn functions(&self) -> Vec<Function> {
        self.segments().flat_map(|segment| Function::all_in(self.db(), segment)).collect()
    }

    /// The innermost function that has `op`, or is it.
    pub fn function_around<'a>(&'a self, segment: Segment, op: Op<'a>) -> Option<Function> {
        Point { segment, op }
            .ancestors(self.db())
            .find_map(|it| Function::of(self.db(), it.segment, it.op.id()))
    }

    /// The function's op in its segment, which may have holes.
    pub fn function_op(&self, function: Function) -> Option<Op<'_>> {
        function.op(self.db())
    }

    /// The whole text of a function.
    pub fn function_range(&self, function: Function) -> Option<TextRange> {
        let range = self.parsed(function.segment).map.op(self.function_op(function)?.id());
        Some(self.absolute(function.segment, range))
    }

    /// A body whose one outermost op is the function, with no holes.
    pub fn function_body(&self, function: Function) -> &Body {
        function.body(self.db())
    }

    /// The op of the text from which an op of a spliced body descends.
    pub fn source_op(&self, op: Op<'_>) -> Option<(Segment, Op<'_>)> {
        self.op_at_origin(op.origin())
    }

    fn op_at_origin(&self, origin: Origin) -> Option<(Segment, Op<'_>)> {
        let segment = self.numbered(origin.part)?;
        let (source, index) = (body(self.db(), segment), origin.op as usize);
        (index < source.op_capacity()).then(|| (segment, source.op(id_at(index))))
    }

    /// The name of the op that an origin stands for.
    pub fn origin_range(&self, origin: Origin) -> Option<TextRange> {
        let (segment, op) = self.op_at_origin(origin)?;
        self.range_of(Site { segment, anchor: op.into() })
    }

    /// The entity of the text from which one of a spliced body descends.
    pub fn source_site(&self, spliced: &Body, anchor: Anchor) -> Option<Site> {
        let op = |id| self.source_op(spliced.op(id));
        let block = |id| {
            let block = spliced.block(id);
            let (parent, region) = (block.parent_op()?, block.region()?);
            let (segment, source) = op(parent.id())?;
            let source = source.region(parent.regions().position(|other| other == region)?)?;
            Some((segment, source.blocks().nth(region.blocks().position(|other| other == block)?)?))
        };
        let (segment, anchor) = match anchor {
            Anchor::Op(id) => op(id).map(|(segment, op)| (segment, op.into()))?,
            Anchor::Operand(id, index) => {
                op(id).map(|(segment, op)| (segment, Anchor::Operand(op.id(), index)))?
            }
            Anchor::Attr(id, name) => {
                op(id).map(|(segment, op)| (segment, Anchor::Attr(op.id(), name)))?
            }
            Anchor::Symbol(id, name) => {
                op(id).map(|(segment, op)| (segment, Anchor::Symbol(op.id(), name)))?
            }
            Anchor::Block(id) => {
                block(id).map(|(segment, block)| (segment, Anchor::Block(block.id())))?
            }
            Anchor::Value(id) => match spliced.value(id).def() {
                Def::Result(id, index) => {
                    op(id).and_then(|(it, op)| Some((it, op.result(index as usize)?.into())))?
                }
                Def::Argument(id, index) => block(id)
                    .and_then(|(it, block)| Some((it, block.argument(index as usize)?.into())))?,
                Def::Import => return None,
            },
        };
        Some(Site { segment, anchor })
    }

    /// Gives its spans to a diagnostic about a spliced body.
    pub(crate) fn show_spliced(
        &self,
        spliced: &Body,
        diagnostic: &Diagnostic,
    ) -> Option<Diagnostic<TextRange>> {
        let find = |anchor: &Anchor| self.source_site(spliced, *anchor);
        self.show(&diagnostic.locate(find(&diagnostic.at)?, find))
    }
}
