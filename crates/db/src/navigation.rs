//! What an editor asks about a place: what is around it, what is in scope there, and who uses it.

use std::sync::Arc;

use mlir_analyzer_ir::{Body, Op, OpId, Value};
use mlir_analyzer_semantics::verify::Header;
use mlir_analyzer_syntax::{AliasValue, Source};

use crate::Document;
use crate::aliases::{alias, alias_owners};
use crate::database::Db;
use crate::functions::splice;
use crate::inputs::{Place, Segment};
use crate::interface::{name_hash, symbol_of};
use crate::link::{Finder, Point, resolve};
use crate::parse::{body, hole_op, with_source};
use crate::symbols::table_of;

/// The hashes of the names that a segment needs, sorted.
#[salsa::tracked(returns(deref))]
fn import_names(db: &dyn Db, segment: Segment) -> Vec<u64> {
    let mut names: Vec<_> = body(db, segment).imports().map(|it| name_hash(it.key())).collect();
    names.sort_unstable();
    names
}

#[salsa::tracked(returns(deref))]
fn symbol_ops(db: &dyn Db, segment: Segment) -> Vec<OpId> {
    let is_listed = |op: &Op<'_>| symbol_of(*op).is_some() || op.is("builtin.module");
    body(db, segment).walk().filter(is_listed).map(Op::id).collect()
}

impl Document {
    /// Whether the file is the log of `-mlir-print-ir-after-all` or the like.
    pub fn is_log(&self) -> bool {
        let log = Place::Root { is_log: true };
        self.roots().first().is_some_and(|root| root.place(self.db()) == log)
    }

    /// `op`, and then the ops around it, in whichever segments they are.
    pub fn ancestors<'a>(
        &'a self,
        segment: Segment,
        op: Op<'a>,
    ) -> impl Iterator<Item = (Segment, Op<'a>)> {
        Point { segment, op }.ancestors(self.db()).map(|point| (point.segment, point.op))
    }

    /// The op that stands for the hole in which `segment` is.
    pub fn hole_around(&self, segment: Segment) -> Option<(Segment, Op<'_>)> {
        let hole = segment.hole(self.db())?;
        Some((hole.owner(self.db()).0, hole_op(self.db(), hole)?))
    }

    /// The segments that `op` stands for, if it is a hole.
    pub fn hole_segments(&self, segment: Segment, op: Op<'_>) -> &[Segment] {
        let hole = op.as_hole().and_then(|index| segment.holes(self.db()).get(index));
        hole.map_or(&[], |hole| hole.segments(self.db()))
    }

    /// A body whose one outermost op is `op`, with no holes. Its ops have their origins.
    pub fn op_body(&self, segment: Segment, op: Op<'_>) -> Body {
        splice(self.db(), segment, [body(self.db(), segment).op(op.id())])
    }

    /// Each use of a value that `segment` defines: the op, and which of its operands it is.
    pub fn uses<'a>(
        &'a self,
        segment: Segment,
        value: Value<'a>,
    ) -> impl Iterator<Item = (Segment, Op<'a>, usize)> {
        let (db, hash) = (self.db(), name_hash(value.key()));
        let is_outermost = value.block().is_some_and(|block| block.region().is_none());
        let hole = segment.hole(db).filter(|_| is_outermost);
        let scope = hole.map_or(segment, |hole| hole.owner(db).0).descendants(db).into_iter();
        let scope = scope.filter(move |&it| import_names(db, it).binary_search(&hash).is_ok());
        let imports =
            scope.flat_map(move |it| body(db, it).imports().map(move |value| (it, value)));
        let imports = imports.filter(move |&(user, import)| {
            import.key() == value.key()
                && resolve(db, user, import)
                    .is_some_and(|it| (it.segment, it.value.id()) == (segment, value.id()))
        });
        [(segment, value)].into_iter().chain(imports).flat_map(|(segment, value)| {
            let uses = value.uses().rev();
            uses.map(move |usage| (segment, value.body().op(usage.op), usage.operand as usize))
        })
    }

    /// Whether a value of that name is defined in a region around `op`.
    pub fn is_in_scope(&self, segment: Segment, op: Op<'_>, name: &str) -> bool {
        let block = body(self.db(), segment).op(op.id()).block();
        block.is_some_and(|block| Finder::new(self.db(), segment).find(block, name).is_some())
    }

    /// The modules and the symbols that start in a segment, in order.
    pub fn symbol_ops(&self, segment: Segment) -> impl Iterator<Item = Op<'_>> {
        let db = self.db();
        symbol_ops(db, segment).iter().map(move |&op| body(db, segment).op(op))
    }

    /// The symbols that `from` can refer to, in no particular order.
    pub fn visible_symbols(&self, segment: Segment, from: Op<'_>) -> Vec<(&str, &Header)> {
        let table = table_of(self.db(), segment, from).and_then(|id| id.table(self.db()));
        let symbols = table.into_iter().flat_map(|table| &table.symbols);
        symbols.map(|(name, symbol)| (name.as_str(), &symbol.header)).collect()
    }

    /// The aliases of the chunk that has `segment`, with their `#` or `!`, in no particular order.
    pub fn alias_names(&self, segment: Segment) -> impl Iterator<Item = &str> {
        alias_owners(self.db(), segment.root(self.db())).keys().map(|name| name.as_str())
    }

    /// What an alias stands for; for a location, what its own definition says.
    pub fn alias_value(&self, segment: Segment, name: &str) -> Option<AliasValue> {
        let root = segment.root(self.db());
        let owner = *alias_owners(self.db(), root).get(name)?;
        let definition = self.parsed(owner).aliases.iter().find(|alias| alias.name == name);
        match definition.and_then(|it| it.location.clone()) {
            Some(location) => Some(AliasValue::Attr(location)),
            None => Some(alias(self.db(), root, name.into())?.value),
        }
    }

    /// The ops of `text` as they would be read in `segment`, if it has no syntax error.
    pub fn parse_as_in(&self, segment: Segment, text: &str) -> Option<Body> {
        let text: Arc<str> = text.into();
        let parsed = with_source(self.db(), segment, |source| {
            Source { text: &text, holes: &[], repairs: &[], ..source }.parse()
        });
        if parsed.diagnostics.iter().any(|it| it.is_error()) {
            return None;
        }
        let mut body = Arc::unwrap_or_clone(parsed.body);
        body.bind_imports();
        Some(body)
    }
}
