//! What a segment offers to others and needs from them. Most edits to a body leave it as it was.

use std::hash::BuildHasher;
use std::sync::Arc;

use itertools::Itertools;
use mlir_analyzer_ir::{Block, Body, Form, Op, Value, ValueId};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::verify::Header;
use rustc_hash::FxBuildHasher;
use smol_str::SmolStr;

use crate::database::Db;
use crate::inputs::Segment;
use crate::parse::{body, entry_of, meaning};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Interface {
    /// The names of the outermost values, and of the nested ones that must differ from outer
    /// names, sorted. The index keeps a copy, to tell later what has changed.
    pub(crate) names: Arc<[DefinedName]>,
    /// The outermost symbols, in order.
    pub(crate) symbols: Arc<[(SmolStr, Header)]>,
    /// The hashes of the values and symbols that it may need from other segments, sorted.
    pub(crate) needs: Arc<[u64]>,
    /// The symbols that its attributes refer to, sorted.
    pub(crate) references: Vec<SmolStr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DefinedName {
    pub(crate) hash: u64,
    /// `None` if it is nested, and so out of other segments' sight.
    pub(crate) value: Option<ValueId>,
}

pub(crate) fn name_hash(key: &str) -> u64 {
    FxBuildHasher.hash_one(key)
}

pub(crate) fn symbol_hash(name: &str) -> u64 {
    !name_hash(name)
}

#[salsa::tracked]
pub(crate) fn interface(db: &dyn Db, segment: Segment) -> Interface {
    let body = body(db, segment);
    let name = |value: Value<'_>| DefinedName {
        hash: name_hash(value.key()),
        value: (value.block() == Some(body.top())).then_some(value.id()),
    };
    let mut names: Vec<_> = unshielded_values(db, body).into_iter().map(name).collect();
    names.sort_unstable();
    names.dedup();
    let mut references = Vec::new();
    for op in body.walk() {
        for attr in op.attrs().iter().map(|(_, attr)| attr).chain(op.properties()) {
            attr.walk(&mut |part| {
                references.extend(part.as_symbol_path().map(|path| path[0].clone()))
            });
        }
    }
    references.sort_unstable();
    references.dedup();
    let local = &meaning(db, segment).local_imports;
    let imports = body.imports().filter(|import| entry_of(local, import.id()).is_none());
    let needs =
        imports.map(|it| name_hash(it.key())).chain(references.iter().map(|it| symbol_hash(it)));
    let needs = needs.sorted_unstable().dedup().collect();
    Interface { names: names.into(), symbols: symbols_in(body.top()).collect(), needs, references }
}

/// Whether names in the regions of `op` may repeat those outside.
pub(crate) fn shields_names(db: &dyn Db, op: Op<'_>) -> bool {
    matches!(op.form(), Form::Loose(_))
        || db.registry().info(op.name()).is_some_and(|it| it.has(Trait::IsolatedFromAbove))
}

/// The named values that no op of `body` shields from the names outside it.
fn unshielded_values<'a>(db: &dyn Db, body: &'a Body) -> Vec<Value<'a>> {
    let (mut values, mut pending) = (Vec::new(), vec![body.top()]);
    while let Some(block) = pending.pop() {
        values.extend(block.values().filter(|&value| is_definition(value)));
        let open = block.ops().filter(|&op| op.regions().len() > 0 && !shields_names(db, op));
        pending.extend(open.flat_map(Op::regions).flat_map(|region| region.blocks()));
    }
    values
}

/// Whether the text surely defines `value` under a name.
pub(crate) fn is_definition(value: Value<'_>) -> bool {
    !value.name().is_empty() && value.producer().is_none_or(|op| *op.form() != Form::Binder)
}

/// An op with results has no symbol: a loose one only mentions it.
pub(crate) fn symbol_of(op: Op<'_>) -> Option<&str> {
    op.symbol_name().filter(|_| op.is_exact() || op.result_ids().is_empty())
}

pub(crate) fn symbols_in(block: Block<'_>) -> impl Iterator<Item = (SmolStr, Header)> {
    block.ops().filter_map(|op| Some((symbol_of(op)?.into(), Header::of(op))))
}
