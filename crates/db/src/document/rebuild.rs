//! Cutting a whole text again. Segments whose text is still there keep their inputs, wherever they
//! have moved, and so keep their memos.

use std::borrow::Cow;
use std::sync::Arc;

use mlir_analyzer_syntax::{Outline, SegmentOutline};
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::{Durability, Setter};

use super::{Piece, count_lines, has_directive};
use crate::Document;
use crate::affected::prepare_edit;
use crate::inputs::PART_MARK;
use crate::inputs::{Content, Edits, Hole, Place, Segment};

/// Where more segments change, comparing what each exports saves less than it may cost.
const MOST_PREPARED: usize = 64;

struct Plan<'a> {
    text: &'a str,
    outline: &'a Outline,
    /// For each segment of the outline, its text and the input that it takes over.
    texts: Vec<Cow<'a, str>>,
    reused: Vec<Option<Segment>>,
    line: usize,
    /// The segments whose inputs are set, or that are in one that has moved.
    touched: Vec<Segment>,
    is_reordered: bool,
}

fn own_text<'a>(text: &'a str, segment: &SegmentOutline) -> Cow<'a, str> {
    match &segment.pieces[..] {
        [only] => text[only.clone()].into(),
        pieces => pieces.iter().map(|piece| &text[piece.clone()]).collect::<String>().into(),
    }
}

/// Whether it is a test whose `RUN:` lines give all of it to a tool, whatever separators it has.
pub(super) fn is_run_whole(text: &str) -> bool {
    let header = text.lines().map(str::trim).take_while(|line| {
        line.is_empty() || line.starts_with("//") && !line.starts_with("// -----")
    });
    let commands: Vec<_> = header
        .filter(|line| ["RUN:", "DEFINE:", PART_MARK].iter().any(|it| line.contains(it)))
        .collect();
    !commands.is_empty()
        && !commands.iter().any(|line| line.contains("split") || line.starts_with(PART_MARK))
}

/// What a segment is recognized by after an edit: the start of its first statement.
fn head(text: &str) -> &str {
    let text = text.trim_start();
    &text[..text.find(['(', '=', '\n']).unwrap_or(text.len())]
}

impl Document {
    /// Replaces the whole text. What it has in common with the old one is not computed again.
    pub fn set_text(&mut self, text: &str) {
        let text = Arc::make_mut(&mut self.returns).set(text);
        self.cut(&text);
    }

    pub(super) fn cut(&mut self, text: &str) {
        let _span = tracing::info_span!("cut").entered();
        self.is_split = self.options.split.unwrap_or_else(|| !is_run_whole(text));
        let outline = Outline::new(text, self.options.grain, self.is_split);
        let texts: Vec<_> =
            outline.segments.iter().map(|segment| own_text(text, segment)).collect();
        let (reused, left_over) = self.reusable(&texts);
        let mut touched = left_over;
        touched.retain(|&segment| !self.pieces_of(segment).is_empty());
        let is_new = |(old, new): (&Option<Segment>, &Cow<'_, str>)| {
            old.filter(|it| *it.content(&self.db).text != **new)
        };
        let changing: Vec<_> =
            reused.iter().zip(&texts).filter_map(is_new).chain(touched.iter().copied()).collect();
        if changing.len() <= MOST_PREPARED {
            changing.into_iter().for_each(|segment| prepare_edit(&self.db, segment));
        }
        for &segment in &touched {
            self.update_content(segment, Cow::default(), &SegmentOutline::default());
            self.update_holes(segment, 0);
            segment.set_place(&mut self.db).to(Place::Root { is_log: false });
        }
        (self.pieces, self.repaired, self.ragged) = Default::default();
        Arc::make_mut(&mut self.numbered).iter_mut().for_each(|(_, pieces)| pieces.clear());
        let mut plan =
            Plan { text, outline: &outline, texts, reused, line: 0, touched, is_reordered: false };
        let root = Place::Root { is_log: outline.is_log };
        self.chunks =
            outline.chunks.iter().map(|&index| self.place(&mut plan, index, root, false)).collect();
        let edits = Edits::get(&self.db);
        if edits.all(&self.db).len() != self.numbered.len() {
            edits.set_all(&mut self.db).to(self.numbered.iter().map(|&(it, _)| it).collect());
        }
        let is_most = plan.touched.len() > 1 && 2 * plan.touched.len() > self.numbered.len();
        self.log_touched((!plan.is_reordered && !is_most).then_some(plan.touched));
    }

    /// The input for each text: one with that text, or else with its head, or else any that is
    /// left. Also the inputs that are then still left.
    fn reusable(&self, texts: &[Cow<'_, str>]) -> (Vec<Option<Segment>>, Vec<Segment>) {
        let spare = self
            .numbered
            .iter()
            .filter(|(_, pieces)| pieces.is_empty())
            .map(|&(segment, _)| segment);
        let mut old: Vec<Segment> = self.segments().chain(spare).collect();
        let mut reused = vec![None; texts.len()];
        for key in [(|text| text) as fn(&str) -> &str, head, |_| ""] {
            if old.is_empty() {
                break;
            }
            let mut by_key = FxHashMap::<&str, Vec<Segment>>::default();
            old.iter().rev().for_each(|&it| {
                by_key.entry(key(&it.content(&self.db).text)).or_default().push(it)
            });
            for (input, text) in reused.iter_mut().zip(texts).filter(|(input, _)| input.is_none()) {
                *input = by_key.get_mut(key(text)).and_then(Vec::pop);
            }
            let left: FxHashSet<Segment> = by_key.into_values().flatten().collect();
            old.retain(|segment| left.contains(segment));
        }
        (reused, old)
    }

    fn place(
        &mut self,
        plan: &mut Plan<'_>,
        index: usize,
        place: Place,
        mut is_moved: bool,
    ) -> Segment {
        let (outline, text) =
            (&plan.outline.segments[index], std::mem::take(&mut plan.texts[index]));
        let (segment, is_changed) = match plan.reused[index] {
            Some(segment) => {
                if segment.place(&self.db) != place {
                    segment.set_place(&mut self.db).to(place);
                    is_moved = true;
                }
                (segment, self.update_content(segment, text, outline))
            }
            None => {
                let new = Segment::builder(
                    self.numbered.len() as u32,
                    content(text, outline),
                    Vec::new(),
                    place,
                );
                let segment = new
                    .durability(Durability::HIGH)
                    .content_durability(Durability::LOW)
                    .new(&self.db);
                Arc::make_mut(&mut self.numbered).push((segment, Vec::new()));
                (segment, true)
            }
        };
        is_moved |= self.update_holes(segment, outline.holes.len());
        plan.touched.extend((is_changed || is_moved).then_some(segment));
        Arc::make_mut(&mut self.repaired).extend((!outline.repairs.is_empty()).then_some(segment));
        Arc::make_mut(&mut self.ragged).extend(outline.is_ragged.then_some(segment));
        let mut start = 0;
        for (position, range) in outline.pieces.iter().enumerate() {
            let (text, own) = (&plan.text[range.clone()], start..start + range.len());
            start = own.end;
            Arc::make_mut(&mut self.numbered)[segment.number(&self.db) as usize]
                .1
                .push(self.pieces.len());
            let (is_first, has_directive) = (position == 0, has_directive(text));
            Arc::make_mut(&mut self.pieces).push(Piece {
                segment,
                own,
                is_first,
                offset: range.start,
                line: plan.line,
                has_directive,
            });
            plan.line += count_lines(text);
            if let Some(children) = outline.holes.get(position) {
                let hole = segment.holes(&self.db)[position];
                let children: Vec<_> = children
                    .iter()
                    .map(|&child| self.place(plan, child, Place::In(hole), is_moved))
                    .collect();
                if hole.segments(&self.db) != children {
                    plan.is_reordered |= is_reordered(hole.segments(&self.db), &children);
                    hole.set_segments(&mut self.db).to(children);
                }
            }
        }
        segment
    }

    /// Setters never compare values themselves. Tells whether it has changed.
    fn update_content(
        &mut self,
        segment: Segment,
        text: Cow<'_, str>,
        outline: &SegmentOutline,
    ) -> bool {
        let old = segment.content(&self.db);
        let changed = *old.text != *text
            || old.holes != hole_offsets(outline)
            || old.repairs != outline.repairs;
        if changed {
            segment.set_content(&mut self.db).to(content(text, outline));
        }
        changed
    }

    fn update_holes(&mut self, segment: Segment, count: usize) -> bool {
        let mut holes = segment.holes(&self.db).to_vec();
        if holes.len() == count {
            return false;
        }
        self.spare_holes.extend(holes.drain(count.min(holes.len())..));
        for index in holes.len()..count {
            let spare = self
                .spare_holes
                .pop()
                .inspect(|hole| _ = hole.set_owner(&mut self.db).to((segment, index)));
            holes.push(spare.unwrap_or_else(|| {
                Hole::builder((segment, index), Vec::new())
                    .durability(Durability::HIGH)
                    .new(&self.db)
            }));
        }
        segment.set_holes(&mut self.db).to(holes);
        true
    }
}

fn hole_offsets(outline: &SegmentOutline) -> Vec<usize> {
    let ends = outline.pieces.iter().scan(0, |end, piece| {
        *end += piece.len();
        Some(*end)
    });
    ends.take(outline.holes.len()).collect()
}

fn content(text: Cow<'_, str>, outline: &SegmentOutline) -> Content {
    Content { text: text.into(), holes: hole_offsets(outline), repairs: outline.repairs.clone() }
}

/// Whether two segments that are in both have changed places.
fn is_reordered(old: &[Segment], new: &[Segment]) -> bool {
    let positions: FxHashMap<_, _> = old.iter().zip(0usize..).collect();
    !new.iter().filter_map(|segment| positions.get(segment)).is_sorted()
}
