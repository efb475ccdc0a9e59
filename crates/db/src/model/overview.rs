//! What an editor lists of a whole file after each pause in the typing. It is memoized for each
//! segment, and needs no segment's IR again.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Name, Op};
use mlir_analyzer_syntax::TextRange;
use smol_str::SmolStr;

use super::FileOp;
use super::ops::{symbol_ops, symbol_range};
use crate::Document;
use crate::database::Db;
use crate::inputs::Segment;
use crate::parse::{body, is_function, parse};
use crate::point::Point;

/// A module or a symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub op: Name,
    pub name: Option<SmolStr>,
    /// The names of the symbols around it, outermost first, and its own.
    pub path: Vec<SmolStr>,
    pub ty: Option<Attr>,
    /// The op around it.
    pub parent: Option<Name>,
    /// Whether it surely defines its name: a loose op with no region may only mention it.
    pub is_definition: bool,
    /// Whether it is a function that has a body.
    pub has_code: bool,
    pub range: TextRange,
    pub op_range: TextRange,
    pub name_range: Option<TextRange>,
}

impl Listed {
    fn new(db: &dyn Db, point: Point<'_>) -> Listed {
        let (Point { segment, op }, map) = (point, &parse(db, point.segment).map);
        let point = Point { segment, op: body(db, segment).op(op.id()) };
        let names = point.ancestors(db).filter_map(|it| it.op.symbol_name());
        let mut path: Vec<SmolStr> = names.map(Into::into).collect();
        path.reverse();
        Listed {
            op: op.name(),
            name: op.symbol_name().map(Into::into),
            path,
            ty: op.attr("function_type").or_else(|| op.attr("type")).cloned(),
            parent: point.parent(db).map(|it| Op::name(it.op)),
            is_definition: op.is_exact() || op.regions().len() > 0,
            has_code: is_function(db, op) && op.entry(0).is_some(),
            range: map.op(op.id()),
            op_range: map.op_name(op.id()),
            name_range: symbol_range(db, segment, op.id()),
        }
    }

    fn placed(self, document: &Document, segment: Segment) -> Listed {
        let absolute = |range| document.absolute(segment, range);
        let (range, op_range) = (absolute(self.range), absolute(self.op_range));
        Listed { range, op_range, name_range: self.name_range.map(absolute), ..self }
    }
}

#[derive(Debug, PartialEq, Eq)]
struct Overview {
    symbols: Vec<Listed>,
    /// But for those of locations, of which an export has thousands.
    aliases: Vec<(SmolStr, TextRange)>,
    regions: Vec<TextRange>,
    /// The name of each kind of op, where it is first written.
    ops: Vec<(Name, TextRange)>,
}

#[salsa::tracked]
fn overview(db: &dyn Db, segment: Segment) -> Overview {
    let parsed = parse(db, segment);
    let listed = |&op| Listed::new(db, Point { segment, op: body(db, segment).op(op) });
    let written = parsed.body.walk().filter(|op| op.is_exact() || op.loose().is_some());
    let aliases = parsed.aliases.iter().filter(|alias| alias.location.is_none());
    Overview {
        symbols: symbol_ops(db, segment).iter().map(listed).collect(),
        aliases: aliases.map(|alias| (alias.name.clone(), alias.range)).collect(),
        regions: parsed.map.regions().collect(),
        ops: written
            .unique_by(|op| op.name())
            .map(|op| (op.name(), parsed.map.op_name(op.id())))
            .collect(),
    }
}

impl Document {
    fn overviews(&self) -> impl Iterator<Item = (Segment, &Overview)> {
        self.segments().map(|segment| (segment, overview(self.db(), segment)))
    }

    /// Each after those around it.
    pub fn listed_symbols(&self) -> impl Iterator<Item = Listed> {
        self.overviews().flat_map(move |(segment, all)| {
            all.symbols.iter().map(move |it| it.clone().placed(self, segment))
        })
    }

    /// The aliases that are not of locations, each with its `#` or `!`.
    pub fn listed_aliases(&self) -> impl Iterator<Item = (&str, TextRange)> {
        self.overviews().flat_map(move |(segment, all)| {
            all.aliases.iter().map(move |(name, at)| (name.as_str(), self.absolute(segment, *at)))
        })
    }

    /// The name of each kind of op, with a place at which it is written.
    pub fn op_names(&self) -> impl Iterator<Item = (Name, TextRange)> {
        let all =
            self.overviews().flat_map(|(segment, all)| all.ops.iter().map(move |it| (segment, it)));
        all.unique_by(|(_, (name, _))| *name)
            .map(|(segment, &(name, at))| (name, self.absolute(segment, at)))
    }

    /// The range of each region that has braces, in no particular order.
    pub fn region_ranges(&self) -> impl Iterator<Item = TextRange> {
        self.overviews().flat_map(move |(segment, all)| {
            all.regions.iter().map(move |&range| self.absolute(segment, range))
        })
    }
}

impl FileOp<'_> {
    pub fn listed(self) -> Listed {
        let point = Point { segment: self.segment, op: self.ir };
        Listed::new(self.db(), point).placed(self.document, self.segment)
    }
}
