//! Symbol tables.

use std::cmp::Ordering;

use mlir_analyzer_ir::{Anchor, Block, BlockId, Code, Diagnostic, Op, closest};
use mlir_analyzer_semantics::verify::{Header, Lookup};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::affected::affected_in;
use crate::database::Db;
use crate::inputs::is_fragment;
use crate::inputs::{Hole, Place, Segment};
use crate::interface::{interface, symbol_of};
use crate::log::{Gathered, Gatherer};
use crate::parse::{body, hole_op, is_table};
use crate::point::{Point, Site};

/// A table, by its block. The outermost block of a chunk is one too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TableId {
    segment: Segment,
    block: BlockId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Symbol {
    /// Where its op is. The op's own id would change with every edit to its body.
    segment: Segment,
    block: Option<BlockId>,
    pub(crate) header: Header,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Table {
    pub(crate) symbols: FxHashMap<SmolStr, Symbol>,
    repeated: Vec<(SmolStr, Symbol)>,
}

impl Symbol {
    fn ops<'db>(&self, db: &'db dyn Db, name: &str) -> impl Iterator<Item = Op<'db>> {
        let body = body(db, self.segment);
        self.block
            .map_or(body.top(), |id| body.block(id))
            .ops()
            .filter(move |&op| symbol_of(op) == Some(name))
    }

    /// Its op, which makes the caller depend on the whole of that op's segment.
    pub(crate) fn op<'db>(&self, db: &'db dyn Db, name: &str) -> Option<(Segment, Op<'db>)> {
        let is_meant = |op: &Op<'_>| {
            op.is_exact() == self.header.is_exact && op.entry(0).is_some() == self.header.has_body
        };
        Some((self.segment, self.ops(db, name).find(is_meant).or(self.ops(db, name).next())?))
    }
}

impl Table {
    fn add(&mut self, name: SmolStr, symbol: Symbol) {
        match self.symbols.get(&name) {
            Some(first) if first.header.is_exact && symbol.header.is_exact => {
                self.repeated.push((name, symbol))
            }
            Some(first)
                if !symbol.header.is_exact && first.header.has_body >= symbol.header.has_body => {}
            Some(first) if first.header.is_exact => {}
            _ => _ = self.symbols.insert(name, symbol),
        }
    }
}

/// The tables whose blocks are in `segment`, with the symbols in their holes.
#[salsa::tracked]
pub(crate) fn symbol_tables(db: &dyn Db, segment: Segment) -> FxHashMap<BlockId, Table> {
    let body = body(db, segment);
    let blocks = body.walk().filter(|&op| is_table(db, op)).filter_map(|op| op.entry(0));
    tables(db, segment, blocks.chain(segment.hole(db).is_none().then(|| body.top())))
}

/// The same for the ops that are not known, any of which may be a table.
#[salsa::tracked]
fn possible_tables(db: &dyn Db, segment: Segment) -> FxHashMap<BlockId, Table> {
    let unknown = body(db, segment).walk().filter(|&op| db.registry().info_of(op).is_none());
    tables(db, segment, unknown.filter_map(|op| op.entry(0)))
}

#[salsa::tracked(no_eq)]
fn kept_symbols(_db: &dyn Db, _hole: Hole) -> Gatherer<Segment, (SmolStr, Header)> {
    Gatherer::default()
}

#[salsa::tracked]
fn hole_symbols(db: &dyn Db, hole: Hole) -> Gathered<Segment, (SmolStr, Header)> {
    let own = |it: Segment| (it.hole(db) == Some(hole)).then(|| interface(db, it).symbols.clone());
    kept_symbols(db, hole).gather(affected_in(db, hole), || hole.segments(db), own)
}

fn tables<'db>(
    db: &'db dyn Db,
    segment: Segment,
    blocks: impl Iterator<Item = Block<'db>>,
) -> FxHashMap<BlockId, Table> {
    let table = |block: Block<'_>| {
        let mut table = Table::default();
        for op in block.ops() {
            if let Some(name) = symbol_of(op) {
                table.add(
                    name.into(),
                    Symbol { segment, block: Some(block.id()), header: Header::of(op) },
                );
            }
            let Some(hole) = op.as_hole().map(|index| segment.holes(db)[index]) else { continue };
            let all = hole_symbols(db, hole);
            for &child in hole.segments(db) {
                for (name, header) in all.get(&child).map_or(&[][..], |symbols| symbols) {
                    table.add(
                        name.clone(),
                        Symbol { segment: child, block: None, header: header.clone() },
                    );
                }
            }
        }
        (block.id(), table)
    };
    blocks.map(table).collect()
}

/// Where the references of an op are looked up.
pub(crate) enum Scope {
    Table(TableId),
    /// In the table around its segment.
    Outside,
    /// An op that is not known lies between, and may be a table itself.
    Unknown,
}

pub(crate) fn scope_of(db: &dyn Db, segment: Segment, from: Op<'_>) -> Scope {
    for op in from.ancestors().filter(|op| op.regions().len() > 0) {
        if let Some(block) = op.entry(0).filter(|_| is_table(db, op)) {
            return Scope::Table(TableId { segment, block: block.id() });
        }
        if op != from && db.registry().info(op.name()).is_none() {
            return Scope::Unknown;
        }
    }
    Scope::Outside
}

/// The table for the outermost ops of `segment`.
pub(crate) fn outer_table(db: &dyn Db, segment: Segment) -> Option<TableId> {
    match segment.place(db) {
        Place::Root { .. } => Some(TableId { segment, block: body(db, segment).top().id() }),
        Place::In(hole) => hole_table(db, hole),
    }
}

#[salsa::tracked(returns(copy))]
fn hole_table(db: &dyn Db, hole: Hole) -> Option<TableId> {
    table_of(db, hole.owner(db).0, hole_op(db, hole)?)
}

pub(crate) fn table_of(db: &dyn Db, segment: Segment, from: Op<'_>) -> Option<TableId> {
    match scope_of(db, segment, from) {
        Scope::Table(table) => Some(table),
        Scope::Outside => outer_table(db, segment),
        Scope::Unknown => None,
    }
}

impl TableId {
    pub(crate) fn table(self, db: &dyn Db) -> Option<&Table> {
        symbol_tables(db, self.segment).get(&self.block)
    }

    pub(crate) fn lookup(self, db: &dyn Db, name: &str) -> Lookup {
        let Some(table) = self.table(db) else { return Lookup::Unknown };
        match table.symbols.get(name) {
            Some(symbol) => Lookup::Found(symbol.header.clone()),
            None if is_fragment(db, self.segment.root(db)) => Lookup::Unknown,
            None => Lookup::Missing(self.similar(db, name).map(Into::into)),
        }
    }

    /// Only the neighbours of `name` in either order are compared with it, so that a file with
    /// many missing symbols and many defined ones does not cost their product.
    fn similar<'db>(self, db: &'db dyn Db, name: &str) -> Option<&'db str> {
        const NEIGHBOURS: usize = 16;
        let [forwards, backwards] = sorted_names(db, self.segment, self.block);
        let around = |names: &'db [SmolStr], at: usize| {
            names[at.saturating_sub(NEIGHBOURS)..].iter().take(2 * NEIGHBOURS).map(SmolStr::as_str)
        };
        let alike_start = forwards.partition_point(|other| other.as_str() < name);
        let alike_end = backwards.partition_point(|other| by_ending(other, name).is_lt());
        closest(name, around(forwards, alike_start).chain(around(backwards, alike_end)))
    }
}

fn by_ending(a: &str, b: &str) -> Ordering {
    a.bytes().rev().cmp(b.bytes().rev())
}

/// The names of a table, sorted as they read forwards and backwards.
#[salsa::tracked]
fn sorted_names(db: &dyn Db, segment: Segment, block: BlockId) -> [Vec<SmolStr>; 2] {
    let table = TableId { segment, block }.table(db);
    let mut forwards: Vec<_> = table.iter().flat_map(|it| it.symbols.keys().cloned()).collect();
    forwards.sort_unstable();
    let mut backwards = forwards.clone();
    backwards.sort_unstable_by(|a, b| by_ending(a, b));
    [forwards, backwards]
}

/// The symbol of that name directly in `holder`, if that is a table or may be one.
pub(crate) fn member<'db>(db: &'db dyn Db, holder: Point<'_>, name: &str) -> Option<&'db Symbol> {
    let (Point { segment, op }, block) = (holder, holder.op.entry(0)?.id());
    let tables = match db.registry().info_of(op) {
        Some(_) => symbol_tables(db, segment),
        None => possible_tables(db, segment),
    };
    tables.get(&block)?.symbols.get(name)
}

/// The op that most likely defines the symbol `name` for `from`. An op that is not known is taken
/// for a table if it holds such a symbol. One of unknown syntax with no body may only mention the
/// name, so it is the last resort.
pub(crate) fn definition<'db>(
    db: &'db dyn Db,
    segment: Segment,
    from: Op<'_>,
    name: &str,
) -> Option<(Segment, Op<'db>)> {
    let from = Point { segment, op: body(db, segment).op(from.id()) };
    let mut mention = None;
    for point in from.ancestors(db).filter(|&it| it != from || is_table(db, it.op)) {
        match member(db, point, name) {
            Some(it) if it.header.is_exact || it.header.has_body => return it.op(db, name),
            found => mention = found.or(mention),
        }
        if is_table(db, point.op) {
            return mention?.op(db, name);
        }
    }
    outer_table(db, segment.root(db))?.table(db)?.symbols.get(name).or(mention)?.op(db, name)
}

/// The symbols that the tables of `segment` have twice.
pub(crate) fn repeated_symbols(db: &dyn Db, segment: Segment) -> Vec<Diagnostic<Site>> {
    let site = |segment, op: Op<'_>| Site { segment, anchor: Anchor::Op(op.id()) };
    let mut errors = Vec::new();
    for table in symbol_tables(db, segment).values() {
        let mut seen = FxHashSet::default();
        let homes = table.repeated.iter().filter(|(name, it)| seen.insert((name, it.segment)));
        for (name, symbol) in homes {
            let Some((first_segment, first)) = table.symbols[name].op(db, name) else { continue };
            for op in symbol.ops(db, name).filter(|&op| op != first && op.is_exact()) {
                let error = Diagnostic::new(
                    Code::Redefinition,
                    site(symbol.segment, op),
                    format!("`@{name}` is defined twice"),
                );
                errors.push(error.label(site(first_segment, first), "first defined here"));
            }
        }
    }
    errors
}
