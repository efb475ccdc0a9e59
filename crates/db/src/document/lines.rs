//! Finding lines and columns in a piece. A short one is scanned. Text that has no cuts makes a long
//! one, which gets an index, or each of its many diagnostics would scan megabytes.

use std::ops::Range;

use super::{Piece, count_lines};
use crate::Document;
use crate::database::Db;
use crate::inputs::Segment;

const LONGEST_SCANNED: usize = 1 << 17;

/// Offsets in a segment's text.
#[derive(Debug, PartialEq, Eq)]
struct Index {
    newlines: Vec<u32>,
    /// The bytes that start no character.
    continuations: Vec<u32>,
}

#[salsa::tracked]
fn line_index(db: &dyn Db, segment: Segment) -> Index {
    let text = &segment.content(db).text;
    let bytes = if text.is_ascii() { 0..0 } else { 0..text.len() };
    Index {
        newlines: memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect(),
        continuations: bytes.filter(|&at| !text.is_char_boundary(at)).map(|at| at as u32).collect(),
    }
}

/// Those of `offsets` that lie in a range of `piece`.
fn within<'a>(offsets: &'a [u32], piece: &Piece, range: Range<usize>) -> &'a [u32] {
    let before = |end| offsets.partition_point(|&at| (at as usize) < piece.own.start + end);
    &offsets[before(range.start)..before(range.end)]
}

/// Offsets are from the start of the piece.
impl Document {
    fn index_of(&self, piece: &Piece) -> Option<&Index> {
        (piece.own.len() > LONGEST_SCANNED).then(|| line_index(self.db(), piece.segment))
    }

    /// How many lines end before `offset`, and where its own starts.
    pub(super) fn line_around(&self, piece: &Piece, offset: usize) -> (usize, usize) {
        if let Some(index) = self.index_of(piece) {
            let newlines = within(&index.newlines, piece, 0..offset);
            let start = newlines.last().map_or(0, |&at| at as usize + 1 - piece.own.start);
            return (newlines.len(), start);
        }
        let before = &self.piece_text(piece)[..offset];
        let start = memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |newline| newline + 1);
        (count_lines(&before[..start]), start)
    }

    /// The range of a line, without its `\n`.
    pub(super) fn nth_line(&self, piece: &Piece, line: usize) -> Option<Range<usize>> {
        fn pick(
            mut ends: impl Iterator<Item = usize>,
            line: usize,
            end: usize,
        ) -> Option<Range<usize>> {
            let start =
                line.checked_sub(1).map_or(Some(0), |before| Some(ends.nth(before)? + 1))?;
            Some(start..ends.next().unwrap_or(end))
        }
        let text = self.piece_text(piece);
        let Some(index) = self.index_of(piece) else {
            return pick(memchr::memchr_iter(b'\n', text.as_bytes()), line, text.len());
        };
        let skipped = line.saturating_sub(1);
        let ends = within(&index.newlines, piece, 0..text.len()).get(skipped..)?.iter();
        pick(ends.map(|&at| at as usize - piece.own.start), line - skipped, text.len())
    }

    pub(super) fn count_characters(&self, piece: &Piece, range: Range<usize>) -> usize {
        match self.index_of(piece) {
            Some(index) => range.len() - within(&index.continuations, piece, range).len(),
            None => self
                .piece_text(piece)
                .get(range.clone())
                .map_or(range.len(), |it| it.chars().count()),
        }
    }
}
