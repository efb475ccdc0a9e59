//! Between places in the file and places in its segments.

use mlir_analyzer_ir::{Anchor, Attr, Op, Value};
use mlir_analyzer_syntax::{Parsed, SyntaxNode, TextRange, TextSize};

use super::{Document, Piece, has_directive};
use crate::inputs::Segment;
use crate::link::{Point, Site, resolve};
use crate::parse::{parse, with_source};
use crate::{aliases, symbols};

/// Both count from 0, the column in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineColumn {
    pub line: usize,
    pub column: usize,
}

/// Whole lines of the file that are lines of one segment's text.
#[derive(Clone, Copy, Debug)]
pub struct Stretch<'a> {
    pub segment: Segment,
    pub text: &'a str,
    /// Where it is in the segment's text.
    pub own: TextRange,
    /// Where it starts in the file, and on which line.
    pub start: TextSize,
    pub line: usize,
}

impl Stretch<'_> {
    /// Where an offset of the segment's text is in the file, if it is clamped to this stretch.
    pub fn absolute(&self, offset: TextSize) -> TextSize {
        self.start + (offset.clamp(self.own.start(), self.own.end()) - self.own.start())
    }
}

fn size(offset: usize) -> TextSize {
    TextSize::new(offset as u32)
}

impl Document {
    pub fn text(&self) -> String {
        let mut text = String::with_capacity(self.len().into());
        self.pieces.iter().for_each(|piece| text.push_str(self.piece_text(piece)));
        self.returns.restore(&mut text);
        text
    }

    /// Whether the first line ends with a `\r` alone.
    pub fn has_return_line_ends(&self) -> bool {
        self.line(0).is_some_and(|(_, line)| self.returns.has(line.len()))
    }

    pub(super) fn byte_at(&self, offset: usize) -> Option<u8> {
        let piece = &self.pieces[self.piece_at(offset)];
        self.piece_text(piece).as_bytes().get(offset - piece.offset).copied()
    }

    pub fn len(&self) -> TextSize {
        size(self.pieces.last().map_or(0, |piece| piece.offset + piece.own.len()))
    }

    /// The text of a range whose ends are character boundaries. Every line ends with a `\n` here.
    pub fn slice(&self, range: TextRange) -> String {
        let (start, end) = (usize::from(range.start()), usize::from(range.end()));
        let pieces =
            self.pieces[self.piece_at(start)..].iter().take_while(|piece| piece.offset < end);
        pieces
            .map(|it| {
                &self.piece_text(it)
                    [start.saturating_sub(it.offset)..(end - it.offset).min(it.own.len())]
            })
            .collect()
    }

    /// The stretches that overlap `range`, in order.
    pub fn stretches(&self, range: TextRange) -> impl Iterator<Item = Stretch<'_>> {
        let pieces = self.pieces[self.piece_at(range.start().into())..].iter();
        let pieces = pieces.take_while(move |piece| size(piece.offset) < range.end());
        pieces.filter(|piece| !piece.own.is_empty()).map(|piece| Stretch {
            segment: piece.segment,
            text: self.piece_text(piece),
            own: TextRange::new(size(piece.own.start), size(piece.own.end)),
            start: size(piece.offset),
            line: piece.line,
        })
    }

    /// What `range` covers of the text of a segment, from its first `stretch` that overlaps it on.
    pub fn own_range(&self, stretch: Stretch<'_>, range: TextRange) -> TextRange {
        let own =
            |offset: TextSize| stretch.own.start() + (offset.max(stretch.start) - stretch.start);
        // No hole has text in the segment, so this is no less than what is covered.
        let end = own(range.end()).min(TextSize::of(self.segment_text(stretch.segment)));
        TextRange::new(own(range.start()).min(end), end)
    }

    /// A segment's text, without that of its holes.
    pub fn segment_text(&self, segment: Segment) -> &str {
        &segment.content(self.db()).text
    }

    /// The last of `pieces` that has text, if any has.
    fn last_with_text(&self, count: usize) -> usize {
        self.pieces[..count].iter().rposition(|piece| !piece.own.is_empty()).unwrap_or(0)
    }

    pub(super) fn piece_at(&self, offset: usize) -> usize {
        self.last_with_text(self.pieces.partition_point(|piece| piece.offset <= offset))
    }

    /// Whether a character starts at `offset`, or the text ends there.
    pub fn is_char_boundary(&self, offset: TextSize) -> bool {
        let piece = &self.pieces[self.piece_at(offset.into())];
        self.piece_text(piece).is_char_boundary(usize::from(offset) - piece.offset)
    }

    pub fn line_column(&self, offset: TextSize) -> LineColumn {
        let piece = &self.pieces[self.piece_at(offset.into())];
        let offset = (usize::from(offset) - piece.offset).min(piece.own.len());
        let (lines, start) = self.line_around(piece, offset);
        LineColumn { line: piece.line + lines, column: offset - start }
    }

    /// The line and the column of `offset` as people count them: from 1, and in characters.
    pub fn position(&self, offset: TextSize) -> (usize, usize) {
        let piece = &self.pieces[self.piece_at(offset.into())];
        let offset = (usize::from(offset) - piece.offset).min(piece.own.len());
        let (lines, start) = self.line_around(piece, offset);
        (piece.line + lines + 1, self.count_characters(piece, start..offset) + 1)
    }

    /// Where a line starts, and its text without its `\n`.
    pub fn line(&self, line: usize) -> Option<(TextSize, &str)> {
        let piece = &self.pieces
            [self.last_with_text(self.pieces.partition_point(|piece| piece.line <= line))];
        let range = self.nth_line(piece, line - piece.line)?;
        Some((size(piece.offset + range.start), &self.piece_text(piece)[range]))
    }

    /// The lines that may announce or silence a diagnostic, or count lines for FileCheck, with their numbers.
    pub fn directive_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let pieces = self.pieces.iter().filter(|piece| piece.has_directive);
        let lines = pieces.flat_map(|piece| (piece.line..).zip(self.piece_text(piece).lines()));
        lines.filter(|(_, line)| has_directive(line))
    }

    /// The segment that has the text at `offset`, and the offset in that segment's text.
    pub fn segment_at(&self, offset: TextSize) -> (Segment, TextSize) {
        let piece = &self.pieces[self.piece_at(offset.into())];
        (
            piece.segment,
            size(piece.own.start + (usize::from(offset) - piece.offset).min(piece.own.len())),
        )
    }

    /// Where a range of a segment's text is in the file. It covers any holes within it.
    pub fn absolute(&self, segment: Segment, range: TextRange) -> TextRange {
        let pieces = self.pieces_of(segment);
        let place = |offset: usize, is_before: fn(&Piece, usize) -> bool| {
            let position = pieces.partition_point(|&index| is_before(&self.pieces[index], offset));
            let piece = &self.pieces[pieces[position.min(pieces.len() - 1)]];
            size(piece.offset + offset - piece.own.start)
        };
        let end = place(range.end().into(), |piece, offset| piece.own.end < offset);
        let start = if range.is_empty() {
            end
        } else {
            place(range.start().into(), |piece, offset| piece.own.end <= offset)
        };
        TextRange::new(start, end)
    }

    /// A segment's IR, and where its parts stand in its text.
    pub fn parsed(&self, segment: Segment) -> &Parsed {
        parse(self.db(), segment)
    }

    /// A segment's lossless tree, in which only the statements around `range` of its text are parsed.
    /// It takes several times the memory of the text, so it is built for a request and not kept.
    pub fn tree(&self, segment: Segment, range: TextRange) -> SyntaxNode {
        let part = self.parsed(segment).statements_around(self.segment_text(segment), range);
        with_source(self.db(), segment, |source| source.tree(part))
    }

    /// The value that one of `segment` stands for, and the segment that defines it.
    pub fn definition<'a>(
        &'a self,
        segment: Segment,
        value: Value<'a>,
    ) -> Option<(Segment, Value<'a>)> {
        resolve(self.db(), segment, value).map(|definition| (definition.segment, definition.value))
    }

    /// The name of the symbol that `name` stands for in the op at `site`.
    pub fn symbol_definition(&self, segment: Segment, from: Op<'_>, name: &str) -> Option<Site> {
        let (segment, op) = symbols::definition(self.db(), segment, from, name)?;
        Some(Site { segment, anchor: Anchor::Attr(op.id(), "sym_name".into()) })
    }

    /// The symbol of that name directly in `holder`, if that is a table or may be one.
    pub fn symbol_in(
        &self,
        segment: Segment,
        holder: Op<'_>,
        name: &str,
    ) -> Option<(Segment, Op<'_>)> {
        symbols::member(self.db(), Point { segment, op: holder }, name)?.op(self.db(), name)
    }

    /// The name of the alias that `name`, with its `#` or `!`, stands for in `segment`.
    pub fn alias_definition(&self, segment: Segment, name: &str) -> Option<TextRange> {
        let owner = *aliases::alias_owners(self.db(), segment.root(self.db())).get(name)?;
        Some(self.absolute(
            owner,
            self.parsed(owner).aliases.iter().find(|alias| alias.name == name)?.range,
        ))
    }

    /// The text of an entity: for an op, its name. A part that is not written falls back on its op.
    pub fn range_of(&self, Site { segment, anchor }: Site) -> Option<TextRange> {
        let Parsed { body, map, .. } = self.parsed(segment);
        let range = match anchor {
            Anchor::Op(op) => map.op_name(op),
            Anchor::Operand(op, index) => {
                map.operands(op).get(index).copied().unwrap_or(map.op_name(op))
            }
            Anchor::Attr(op, name) => map.attr(op, name).unwrap_or(map.op_name(op)),
            Anchor::Block(block) => map.label(block)?,
            Anchor::Value(value) => {
                let (segment, value) = self.definition(segment, body.value(value))?;
                let map = &self.parsed(segment).map;
                let op = || value.producer().or_else(|| value.block()?.parent_op());
                return Some(self.absolute(
                    segment,
                    map.value(value.id()).or_else(|| Some(map.op_name(op()?.id())))?,
                ));
            }
            Anchor::Symbol(op, attr) => {
                let name = body.op(op).attr(&attr).and_then(Attr::as_symbol)?;
                return self.range_of(self.symbol_definition(segment, body.op(op), name)?);
            }
        };
        Some(self.absolute(segment, range))
    }
}
