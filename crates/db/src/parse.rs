//! From a segment's text to its IR.

use std::sync::Arc;

use mlir_analyzer_ir::{Block, Body, Name, NameTables, Op, OpId, Value, ValueId};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::SourceMap;
use mlir_analyzer_syntax::{Context, Parsed, Source};

use crate::aliases::SegmentAliases;
use crate::database::Db;
use crate::inputs::{Hole, Place, Segment};

pub(crate) fn with_source<T>(
    db: &dyn Db,
    segment: Segment,
    read: impl FnOnce(Source<'_>) -> T,
) -> T {
    let content = segment.content(db);
    let context = match segment.place(db) {
        Place::Root { is_log } => Context { is_log, ..Context::default() },
        Place::In(hole) => hole_context(db, hole).syntax,
    };
    let aliases = SegmentAliases::new(db, segment);
    let (text, holes, repairs) = (&content.text, &content.holes, &content.repairs);
    read(Source { text, holes, repairs, context, grammar: db.registry(), aliases: &aliases })
}

/// Not compared with its last result, since nearly every edit moves a position.
#[salsa::tracked(no_eq, lru = 0)]
pub(crate) fn parse(db: &dyn Db, segment: Segment) -> Parsed {
    let _span = tracing::info_span!("parse", segment = segment.number(db)).entered();
    with_source(db, segment, |source| source.parse())
}

/// A segment without its positions, and what little follows from that alone.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Meaning {
    pub(crate) body: Arc<Body>,
    /// Sorted.
    pub(crate) functions: Vec<OpId>,
    pub(crate) local_imports: Vec<(ValueId, ValueId)>,
    pub(crate) has_table: bool,
}

#[salsa::tracked(lru = 0)]
pub(crate) fn meaning(db: &dyn Db, segment: Segment) -> Meaning {
    let Parsed { body, holes, .. } = parse(db, segment);
    let mut holders: Vec<_> = body.walk().filter(|op| op.regions().len() > 0).collect();
    holders.sort_by_key(|op| op.id());
    Meaning {
        body: body.clone(),
        functions: holders.iter().filter(|&&op| is_function(db, op)).map(|op| op.id()).collect(),
        local_imports: if holes.is_empty() { local_imports(body) } else { Vec::new() },
        has_table: holders.iter().any(|&op| is_table(db, op)),
    }
}

pub(crate) fn body(db: &dyn Db, segment: Segment) -> &Body {
    &meaning(db, segment).body
}

/// From now on, the IR of only so many segments outlives an edit. Any other is parsed again.
pub(crate) fn keep_latest(db: &mut dyn Db, segments: usize) {
    parse::set_lru_capacity(db, segments);
    meaning::set_lru_capacity(db, segments);
}

/// A parse, with the body that all handles point into: one that was made again has a copy.
#[derive(Clone, Copy)]
pub(crate) struct Located<'db> {
    pub(crate) body: &'db Body,
    pub(crate) map: &'db SourceMap,
}

/// What every segment in a hole needs to know of the ops around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HoleContext {
    pub(crate) syntax: Context,
    pub(crate) parent_name: Name,
}

#[salsa::tracked(returns(copy))]
pub(crate) fn hole_context(db: &dyn Db, hole: Hole) -> HoleContext {
    let (owner, index) = hole.owner(db);
    let syntax = parse(db, owner).holes.get(index).copied().unwrap_or_default();
    let parent = hole_op(db, hole).and_then(Op::parent);
    HoleContext { syntax, parent_name: parent.map_or_else(|| "builtin.module".into(), Op::name) }
}

/// The op that stands for a hole in its owner's body. A region that is nested too deep has none.
pub(crate) fn hole_op(db: &dyn Db, hole: Hole) -> Option<Op<'_>> {
    Some(body(db, hole.owner(db).0).op(hole_op_id(db, hole)?))
}

#[salsa::tracked(returns(copy))]
fn hole_op_id(db: &dyn Db, hole: Hole) -> Option<OpId> {
    let (owner, index) = hole.owner(db);
    body(db, owner).walk().find(|op| op.as_hole() == Some(index)).map(Op::id)
}

pub(crate) fn is_function(db: &dyn Db, op: Op<'_>) -> bool {
    op.regions().len() > 0 && db.registry().is_function(op)
}

pub(crate) fn is_table(db: &dyn Db, op: Op<'_>) -> bool {
    op.regions().len() > 0 && db.registry().has_trait(op, Trait::SymbolTable)
}

/// The imports of a segment with no holes that it defines itself, in the order of their ids.
pub(crate) fn local_imports(body: &Body) -> Vec<(ValueId, ValueId)> {
    let mut tables = NameTables::default();
    let find = |import: Value<'_>| {
        let value = use_block(body, import)?
            .ancestors()
            .find_map(|block| tables.get(block, import.key()))?;
        Some((import.id(), value.id()))
    };
    body.imports().filter_map(find).collect()
}

/// All uses of an import are in one region.
pub(crate) fn use_block<'db>(body: &'db Body, import: Value<'_>) -> Option<Block<'db>> {
    body.op(import.uses().next()?.op).block()
}

/// What a list in the order of its imports has for one.
pub(crate) fn entry_of<T: Copy>(list: &[(ValueId, T)], import: ValueId) -> Option<T> {
    Some(list[list.binary_search_by_key(&import, |&(id, _)| id).ok()?].1)
}
