//! An edit within one piece, which leaves the cuts where they are and so costs that piece alone.

use std::ops::Range;
use std::sync::Arc;

use mlir_analyzer_syntax::{Outline, Repair, Repaired, TextRange};
use rustc_hash::FxHashSet;
use salsa::Setter;

use super::{Document, Piece, count_lines, has_directive};
use crate::affected::prepare_edit;
use crate::document::rebuild::is_run_whole;
use crate::inputs::{Content, Segment};

impl Document {
    /// Replaces `range`, whose ends must be character boundaries within the text. Work on any
    /// snapshot is cancelled, and waited for.
    pub fn edit(&mut self, range: TextRange, replacement: &str) {
        let _span = tracing::info_span!("edit").entered();
        let mut returns = std::mem::take(&mut self.returns);
        let (range, replacement) =
            Arc::make_mut(&mut returns).edit(range.into(), replacement, |at| self.byte_at(at));
        self.returns = returns;
        let index = self.piece_at(range.start);
        // Text that is inserted between two pieces may belong to either.
        let previous = index.checked_sub(1).filter(|_| range.end == self.pieces[index].offset);
        if ![Some(index), previous]
            .into_iter()
            .flatten()
            .any(|it| self.edit_piece(it, &range, &replacement))
        {
            let mut text = self.slice(self.range());
            text.replace_range(range, &replacement);
            self.cut(&text);
        }
    }

    /// Makes the edit if it lies within a piece and needs no new cut.
    fn edit_piece(&mut self, index: usize, range: &Range<usize>, replacement: &str) -> bool {
        let piece = &self.pieces[index];
        let (old, start, end) =
            (self.piece_text(piece), range.start - piece.offset, range.end - piece.offset);
        let Some(tail) = old.get(end..) else { return false };
        let new = [&old[..start], replacement, tail].concat();
        if index == 0 && is_run_whole(old) != is_run_whole(&new) {
            return false;
        }
        let following = self.pieces[index + 1..].iter().find(|piece| !piece.own.is_empty());
        let length = usize::from(self.len());
        let spacing = self.options.grain.spacing(length);
        if spacing != self.options.grain.spacing(length - old.len() + new.len()) {
            return false;
        }
        let survives = |repairs: &[Repair]| {
            let old = Repaired { text: old, repairs: &self.repairs_in(piece) };
            let following = following.map_or("", |piece| self.piece_text(piece));
            Outline::survives(old, Repaired { text: &new, repairs }, following, spacing)
        };
        let repairs = match self.repaired.is_empty() && survives(&[]) {
            true => Some(Vec::new()),
            false => self.repairs_after(index, &new, following).filter(|it| survives(it)),
        };
        let lines = count_lines(replacement) as isize - count_lines(&old[start..end]) as isize;
        repairs.map(|repairs| self.set_piece(index, &new, repairs, lines)).is_some()
    }

    /// With offsets in the piece.
    fn repairs_in(&self, piece: &Piece) -> Vec<Repair> {
        let all = piece.segment.content(&self.db).repairs.iter();
        all.filter_map(|repair| repair.within(&piece.own)).collect()
    }

    /// The repairs that a piece needs with its `new` text, unless those of another would change.
    ///
    /// A segment whose braces balance and close where they open has no bearing on any repair. So
    /// the file's repairs are those of a text that lacks all such segments.
    fn repairs_after(
        &self,
        index: usize,
        new: &str,
        following: Option<&Piece>,
    ) -> Option<Vec<Repair>> {
        let near =
            [Some(&self.pieces[index]), following].into_iter().flatten().map(|it| it.segment);
        let outwards = |segment: Segment| segment.ancestors(&self.db);
        let needed =
            self.repaired.iter().chain(&*self.ragged).copied().chain(near).flat_map(outwards);
        let needed: FxHashSet<Segment> = needed.collect();
        let mut indices: Vec<usize> =
            needed.iter().flat_map(|&it| self.pieces_of(it)).copied().collect();
        indices.sort_unstable();
        let text_of = |it: usize| if it == index { new } else { self.piece_text(&self.pieces[it]) };
        let all = Outline::repairs(
            &indices.iter().map(|&it| text_of(it)).collect::<String>(),
            self.is_split,
        );
        let (mut own, mut start) = (None, 0);
        for other in indices {
            let range = start..start + text_of(other).len();
            let repairs = Repair::all_within(&all, &range);
            if other == index {
                own = Some(repairs);
            } else if repairs != self.repairs_in(&self.pieces[other]) {
                return None;
            }
            start = range.end;
        }
        own
    }

    fn set_piece(&mut self, index: usize, new: &str, own_repairs: Vec<Repair>, lines: isize) {
        let Piece { segment, own, .. } = self.pieces[index].clone();
        prepare_edit(&self.db, segment);
        let bytes = new.len() as isize - own.len() as isize;
        let moved = |offset: usize| offset.wrapping_add_signed(bytes);
        let Content { text, holes, .. } = segment.content(&self.db);
        let text: Arc<str> = [&text[..own.start], new, &text[own.end..]].concat().into();
        let siblings = self.pieces_of(segment).to_vec();
        let later = siblings.partition_point(|&other| other < index);
        let mut holes = holes.clone();
        holes[later..].iter_mut().for_each(|hole| *hole = moved(*hole));
        let mut repairs = Vec::new();
        for &other in &siblings {
            let piece = &self.pieces[other];
            let start = if other > index { moved(piece.own.start) } else { piece.own.start };
            let found = if other == index { own_repairs.clone() } else { self.repairs_in(piece) };
            repairs.extend(found.into_iter().map(|repair| repair.moved_by(start)));
        }
        let (is_repaired, is_ragged) =
            (!repairs.is_empty(), repairs.is_empty() && Outline::is_ragged(&text));
        segment.set_content(&mut self.db).to(Content { text, holes, repairs });
        self.log_touched(Some(vec![segment]));

        let repaired = Arc::make_mut(&mut self.repaired);
        _ = if is_repaired { repaired.insert(segment) } else { repaired.remove(&segment) };
        Arc::make_mut(&mut self.ragged).extend(is_ragged.then_some(segment));
        let pieces = Arc::make_mut(&mut self.pieces);
        (pieces[index].own.end, pieces[index].has_directive) = (moved(own.end), has_directive(new));
        for &other in &siblings[later + 1..] {
            pieces[other].own = moved(pieces[other].own.start)..moved(pieces[other].own.end);
        }
        for piece in &mut pieces[index + 1..] {
            (piece.offset, piece.line) =
                (moved(piece.offset), piece.line.wrapping_add_signed(lines));
        }
    }
}
