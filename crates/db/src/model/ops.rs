//! The ops of a file.

use std::hash::{Hash, Hasher};

use mlir_analyzer_ir::{Body, Name, Op, OpId};
use mlir_analyzer_schema::{OpDef, Trait};
use mlir_analyzer_semantics::verify::Header;
use mlir_analyzer_syntax::{TextRange, TextSize};

use super::{FileBlock, FileOp, FileRegion, FileValue};
use crate::database::Db;
use crate::document::Document;
use crate::functions::{Function, splice};
use crate::inputs::Segment;
use crate::interface::symbol_of;
use crate::link::Finder;
use crate::parse::parse;
use crate::parse::{body, hole_op};
use crate::point::{Point, position};
use crate::symbols::{self, table_of};

#[salsa::tracked(returns(deref))]
pub(super) fn symbol_ops(db: &dyn Db, segment: Segment) -> Vec<OpId> {
    let is_listed = |op: &Op<'_>| symbol_of(*op).is_some() || op.is("builtin.module");
    body(db, segment).walk().filter(is_listed).map(Op::id).collect()
}

impl Document {
    fn ops_of(&self, segment: Segment) -> impl Iterator<Item = FileOp<'_>> {
        let own = body(self.db(), segment).walk().filter(|op| op.as_hole().is_none());
        own.map(move |op| self.handle(segment, op))
    }

    /// The ops that start in `range`, and some near it, in no particular order.
    pub fn ops_near(&self, range: TextRange) -> impl Iterator<Item = FileOp<'_>> {
        self.segments_near(range).flat_map(|segment| self.ops_of(segment))
    }

    /// The modules and the symbols that start in `range`, which starts and ends with a chunk.
    pub fn symbols_in(&self, range: TextRange) -> impl Iterator<Item = FileOp<'_>> {
        self.segments_in(range).flat_map(move |segment| {
            let ops = symbol_ops(self.db(), segment).iter();
            ops.map(move |&op| self.handle(segment, body(self.db(), segment).op(op)))
        })
    }

    /// The innermost op whose text has `offset`, or ends before it with only blanks between.
    pub fn op_at(&self, offset: TextSize) -> Option<FileOp<'_>> {
        let ((segment, own), (before, after)) = (self.segment_at(offset), self.text_around(offset));
        let blanks = |text: &str, kept: &str| TextSize::of(text) - TextSize::of(kept);
        let reach = TextRange::new(
            own - blanks(before, before.trim_end_matches([' ', '\t'])),
            own + blanks(after, after.trim_start_matches([' ', '\t'])),
        );
        let map = &self.parsed(segment).map;
        let around = self.ops_of(segment).filter(|op| map.op(op.id()).intersect(reach).is_some());
        let innermost = around.filter(|op| op.is_written()).min_by_key(|op| map.op(op.id()).len());
        innermost.or_else(|| self.stand_in(segment)?.parent())
    }

    /// The op that stands for the hole in which `segment` is.
    pub(super) fn stand_in(&self, segment: Segment) -> Option<FileOp<'_>> {
        let hole = segment.hole(self.db())?;
        Some(self.handle(hole.owner(self.db()).0, hole_op(self.db(), hole)?))
    }

    pub fn function_op(&self, function: Function) -> Option<FileOp<'_>> {
        Some(self.handle(function.segment, function.op(self.db())?))
    }

    /// The whole text of a function.
    pub fn function_range(&self, function: Function) -> Option<TextRange> {
        self.function_op(function).map(FileOp::range)
    }

    /// Every function, each after those around it.
    pub fn functions(&self) -> Vec<Function> {
        self.segments().flat_map(|segment| Function::all_in(self.db(), segment)).collect()
    }

    /// A body whose one outermost op is the function. Its ops have their origins.
    pub fn function_body(&self, function: Function) -> &Body {
        function.body(self.db())
    }
}

impl Hash for FileOp<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.segment, self.id()).hash(state);
    }
}

/// Where it stands in the text.
impl FileOp<'_> {
    /// From its results to its location.
    pub fn range(self) -> TextRange {
        self.absolute(self.parsed().map.op(self.id()))
    }

    pub fn name_range(self) -> TextRange {
        self.absolute(self.parsed().map.op_name(self.id()))
    }

    /// With the attribute's name, where that is written.
    pub fn attr_range(self, name: Name) -> Option<TextRange> {
        Some(self.absolute(self.parsed().map.attr(self.id(), name)?))
    }

    pub fn operand_range(self, index: usize) -> Option<TextRange> {
        Some(self.absolute(*self.parsed().map.operands(self.id()).get(index)?))
    }

    /// `@name` where a symbol is defined; in the generic form, the string.
    pub fn symbol_range(self) -> Option<TextRange> {
        Some(self.absolute(symbol_range(self.db(), self.segment, self.id())?))
    }

    /// Whether the text has it, rather than implies it.
    pub fn is_written(self) -> bool {
        let map = &self.parsed().map;
        !self.ir.parent().is_some_and(|parent| map.op_name(parent.id()) == map.op(self.id()))
    }
}

/// What is in it, and around it.
impl<'a> FileOp<'a> {
    fn point(self) -> Point<'a> {
        Point { segment: self.segment, op: self.ir }
    }

    /// The definition for its name, even if it has a syntax error.
    pub fn def(self) -> Option<&'a OpDef> {
        Some(self.document.registry().info(self.name())?.def())
    }

    pub fn is_function(self) -> bool {
        self.document.registry().is_function(self.ir)
    }

    pub fn has_trait(self, wanted: Trait) -> bool {
        self.document.registry().has_trait(self.ir, wanted)
    }

    pub fn operands(self) -> impl Iterator<Item = FileValue<'a>> + Clone {
        self.ir.operands().map(move |value| self.with(value))
    }

    pub fn operand(self, index: usize) -> Option<FileValue<'a>> {
        Some(self.with(self.ir.operand(index)?))
    }

    pub fn results(self) -> impl ExactSizeIterator<Item = FileValue<'a>> {
        self.ir.results().map(move |value| self.with(value))
    }

    pub fn result(self, index: usize) -> Option<FileValue<'a>> {
        Some(self.with(self.ir.result(index)?))
    }

    pub fn regions(self) -> impl DoubleEndedIterator<Item = FileRegion<'a>> + ExactSizeIterator {
        self.ir.regions().map(move |region| self.with(region))
    }

    /// Those of all its regions.
    pub fn blocks(self) -> impl DoubleEndedIterator<Item = FileBlock<'a>> {
        self.regions().flat_map(FileRegion::blocks)
    }

    pub fn entry(self, region: usize) -> Option<FileBlock<'a>> {
        Some(self.with(self.ir.entry(region)?))
    }

    pub fn block(self) -> Option<FileBlock<'a>> {
        Some(self.with(self.ir.block()?).whole())
    }

    pub fn parent(self) -> Option<FileOp<'a>> {
        let Point { segment, op } = self.point().parent(self.db())?;
        Some(self.document.handle(segment, op))
    }

    /// This op, and then those around it.
    pub fn ancestors(self) -> impl Iterator<Item = FileOp<'a>> {
        std::iter::successors(Some(self), |op| op.parent())
    }

    /// The innermost function that has it, or is it.
    pub fn function(self) -> Option<Function> {
        Function::around(self.db(), self.point())
    }

    pub fn next(self) -> Option<FileOp<'a>> {
        self.step(true)
    }

    pub fn previous(self) -> Option<FileOp<'a>> {
        self.step(false)
    }

    fn step(self, is_forward: bool) -> Option<FileOp<'a>> {
        if let Some(beside) = if is_forward { self.ir.next() } else { self.ir.previous() } {
            return self.with(beside).entered(is_forward);
        }
        let hole = self.segment.hole(self.db()).filter(|_| self.ir.parent().is_none())?;
        let (all, own) = (hole.segments(self.db()), position(self.db(), hole, self.segment));
        let rest = if is_forward { &all[own + 1..] } else { &all[..own] };
        self.nearest_in(rest, is_forward)
            .or_else(|| self.document.stand_in(self.segment)?.step(is_forward))
    }

    /// This op or, if it stands for a hole, the first that one meets from here.
    pub(super) fn entered(self, is_forward: bool) -> Option<FileOp<'a>> {
        let Some(index) = self.as_hole() else { return Some(self) };
        let filling = self.segment.holes(self.db())[index].segments(self.db());
        self.nearest_in(filling, is_forward).or_else(|| self.step(is_forward))
    }

    fn nearest_in(self, segments: &[Segment], is_forward: bool) -> Option<FileOp<'a>> {
        let edge = |&segment: &Segment| {
            let top = body(self.db(), segment).top();
            Some(self.document.handle(segment, if is_forward { top.first() } else { top.last() }?))
        };
        if is_forward {
            segments.iter().find_map(edge)
        } else {
            segments.iter().rev().find_map(edge)
        }
    }

    /// This op and all that are in it, in the order of the text.
    pub fn walk(self) -> impl Iterator<Item = FileOp<'a>> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let op = pending.pop()?;
            pending.extend((op != self).then(|| op.next()).flatten());
            pending.extend(op.blocks().rev().filter_map(FileBlock::first));
            Some(op)
        })
    }

    /// A body whose one outermost op is a copy of this. Its ops have their origins.
    pub fn to_body(self) -> Body {
        splice(self.db(), self.segment, [self.ir])
    }
}

/// What names stand for where it is.
impl<'a> FileOp<'a> {
    /// Whether a value of that name is defined in a region around it.
    pub fn has_in_scope(self, name: &str) -> bool {
        let block = body(self.db(), self.segment).op(self.id()).block();
        block.is_some_and(|block| Finder::new(self.db(), self.segment).find(block, name).is_some())
    }

    /// The op that the symbol `name` stands for here.
    pub fn symbol(self, name: &str) -> Option<FileOp<'a>> {
        let (segment, op) = symbols::definition(self.db(), self.segment, self.ir, name)?;
        Some(self.document.handle(segment, op))
    }

    /// The symbol of that name directly in it, if it is a table or may be one.
    pub fn member(self, name: &str) -> Option<FileOp<'a>> {
        let (segment, op) = symbols::member(self.db(), self.point(), name)?.op(self.db(), name)?;
        Some(self.document.handle(segment, op))
    }

    /// The symbols that it can refer to, in no particular order.
    pub fn visible_symbols(self) -> impl Iterator<Item = (&'a str, &'a Header)> {
        let table = table_of(self.db(), self.segment, self.ir).and_then(|id| id.table(self.db()));
        let symbols = table.into_iter().flat_map(|table| &table.symbols);
        symbols.map(|(name, symbol)| (name.as_str(), &symbol.header))
    }
}

/// In the text of its segment.
pub(super) fn symbol_range(db: &dyn Db, segment: Segment, op: OpId) -> Option<TextRange> {
    let entry = parse(db, segment).map.attr(op, "sym_name".into())?;
    let text = &segment.content(db).text[entry];
    let value = text.split_once('=').filter(|_| !text.starts_with('@'));
    let name = value.map_or(text, |(_, value)| value.trim_start());
    Some(TextRange::new(entry.end() - TextSize::of(name), entry.end()))
}
