//! Between places in the file and places in its segments.

use mlir_analyzer_ir::checkpoint;
use mlir_analyzer_syntax::{Parsed, SyntaxNode, TextRange, TextSize};

use super::{Piece, has_directive};
use crate::Document;
use crate::database::Db;
use crate::inputs::Segment;
use crate::parse::Located;
use crate::parse::body;
use crate::parse::{parse, with_source};

/// Both count from 0, the column in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LineColumn {
    pub line: usize,
    pub column: usize,
}

/// Whole lines of the file that are in one syntax tree.
#[derive(Clone, Copy)]
pub struct Stretch<'a> {
    pub(crate) document: &'a Document,
    pub(crate) segment: Segment,
    pub text: &'a str,
    /// Where it is in the text of that tree.
    pub own: TextRange,
    /// Where it starts in the file, and on which line.
    pub start: TextSize,
    pub line: usize,
}

impl<'a> Stretch<'a> {
    pub fn range(self) -> TextRange {
        TextRange::at(self.start, self.own.len())
    }

    /// The text of its tree.
    pub fn source(self) -> &'a str {
        self.document.segment_text(self.segment)
    }

    /// What `range` covers of that text, from this stretch on.
    pub(crate) fn own_range(self, range: TextRange) -> TextRange {
        let own = |offset: TextSize| self.own.start() + (offset.max(self.start) - self.start);
        // No hole has text in the segment, so this is no less than what is covered.
        let end = own(range.end()).min(TextSize::of(self.source()));
        TextRange::new(own(range.start()).min(end), end)
    }

    /// Where an offset of its tree is in the file, if it is clamped to this stretch.
    pub fn absolute(&self, offset: TextSize) -> TextSize {
        self.start + (offset.clamp(self.own.start(), self.own.end()) - self.own.start())
    }
}

/// A tree takes several times the memory of its text, so only the latest stay, for the many
/// requests that follow one key.
#[salsa::tracked(no_eq, lru = 4)]
fn green(db: &dyn Db, segment: Segment, part: TextRange) -> rowan::GreenNode {
    with_source(db, segment, |source| source.tree(part).green().into_owned())
}

fn size(offset: usize) -> TextSize {
    TextSize::new(offset as u32)
}

impl Document {
    pub fn text(&self) -> String {
        let mut text = String::with_capacity(self.len().into());
        for piece in self.pieces.iter() {
            checkpoint();
            text.push_str(self.piece_text(piece));
        }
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

    /// All of the text.
    pub fn range(&self) -> TextRange {
        TextRange::up_to(self.len())
    }

    /// Some whole statements of text on either side of `offset`.
    pub fn text_around(&self, offset: TextSize) -> (&str, &str) {
        let (segment, own) = self.segment_at(offset);
        self.segment_text(segment).split_at_checked(own.into()).unwrap_or_default()
    }

    /// The segments that start in `range`.
    pub(crate) fn segments_in(&self, range: TextRange) -> impl Iterator<Item = Segment> {
        let first = self.pieces.partition_point(|piece| size(piece.offset) < range.start());
        let pieces =
            self.pieces[first..].iter().take_while(move |it| size(it.offset) < range.end());
        pieces.filter(|piece| piece.is_first).map(|piece| piece.segment)
    }

    /// The segments that have text in `range`, or at its start.
    pub(crate) fn segments_near(&self, range: TextRange) -> impl Iterator<Item = Segment> {
        let others = self.stretches(range).map(|stretch| stretch.segment);
        itertools::Itertools::unique([self.segment_at(range.start()).0].into_iter().chain(others))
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
            document: self,
            segment: piece.segment,
            text: self.piece_text(piece),
            own: TextRange::new(size(piece.own.start), size(piece.own.end)),
            start: size(piece.offset),
            line: piece.line,
        })
    }

    /// A segment's text, without that of its holes.
    pub(crate) fn segment_text(&self, segment: Segment) -> &str {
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
    pub(crate) fn segment_at(&self, offset: TextSize) -> (Segment, TextSize) {
        let piece = &self.pieces[self.piece_at(offset.into())];
        (
            piece.segment,
            size(piece.own.start + (usize::from(offset) - piece.offset).min(piece.own.len())),
        )
    }

    /// Where a range of a segment's text is in the file. It covers any holes within it.
    pub(crate) fn absolute(&self, segment: Segment, range: TextRange) -> TextRange {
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

    /// Its body is for reading alone: see [`Located`].
    pub(crate) fn parsed(&self, segment: Segment) -> &Parsed {
        parse(self.db(), segment)
    }

    pub(crate) fn located(&self, segment: Segment) -> Located<'_> {
        Located { body: body(self.db(), segment), map: &self.parsed(segment).map }
    }

    /// A segment's lossless tree, in which only the statements around `range` of its text are parsed.
    pub(crate) fn tree(&self, segment: Segment, range: TextRange) -> SyntaxNode {
        let part = self.parsed(segment).statements_around(self.segment_text(segment), range);
        SyntaxNode::new_root(green(self.db(), segment, part).clone())
    }
}
