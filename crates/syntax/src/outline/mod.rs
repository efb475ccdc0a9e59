//! The coarse structure of a file, found without parsing it: its chunks, the braces that it lacks
//! or has too many of, and the places at which it is cut into segments.
//!
//! A *segment* is a run of statements of one block. A big region is left out of its op's segment,
//! but for its start and its end: the *hole* is filled by a list of child segments.

mod cuts;
mod repair;
mod scan;

use std::ops::Range;

use self::scan::{Event, Mark, scan};
use crate::landmarks::boundary_at;
use crate::landmarks::continues_results;
use crate::lexer::skip_blanks;

pub use self::cuts::{Grain, Spacing};

/// Regions deeper than this get no holes, which bounds the recursion over segments.
const DEEPEST_HOLE: usize = 32;

/// How a segment's braces are made to balance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repair {
    /// A `}` is missing at this offset.
    Missing(usize),
    /// The `}` at this offset closes nothing.
    Stray(usize),
}

impl Repair {
    /// With its offset in `piece`, if it belongs to that.
    pub fn within(self, piece: &Range<usize>) -> Option<Repair> {
        match self {
            Repair::Missing(at) => {
                (piece.start < at && at <= piece.end).then(|| Repair::Missing(at - piece.start))
            }
            Repair::Stray(at) => piece.contains(&at).then(|| Repair::Stray(at - piece.start)),
        }
    }

    /// The same for `all`, which are in order.
    pub fn all_within(all: &[Repair], piece: &Range<usize>) -> Vec<Repair> {
        let rest = all[all.partition_point(|repair| repair.offset() < piece.start)..].iter();
        rest.take_while(|it| it.offset() <= piece.end).filter_map(|it| it.within(piece)).collect()
    }

    pub fn moved_by(self, bytes: usize) -> Repair {
        match self {
            Repair::Missing(at) => Repair::Missing(at + bytes),
            Repair::Stray(at) => Repair::Stray(at + bytes),
        }
    }

    pub(crate) fn offset(self) -> usize {
        let (Repair::Missing(offset) | Repair::Stray(offset)) = self;
        offset
    }
}

/// A piece of a file, with the offsets of its repairs in it.
#[derive(Clone, Copy)]
pub struct Repaired<'a> {
    pub text: &'a str,
    pub repairs: &'a [Repair],
}

#[derive(Debug, Default)]
pub struct Outline {
    /// A parent comes before its children.
    pub segments: Vec<SegmentOutline>,
    /// The outermost segment of each chunk.
    pub chunks: Vec<usize>,
    /// Whether the file is the log of `-mlir-print-ir-after-all` or the like.
    pub is_log: bool,
}

#[derive(Debug, Default)]
pub struct SegmentOutline {
    /// The segment's text is these ranges of the file, with a hole between each two.
    pub pieces: Vec<Range<usize>>,
    /// The segments in each hole.
    pub holes: Vec<Vec<usize>>,
    /// With offsets in the segment's own text.
    pub repairs: Vec<Repair>,
    /// Whether it has a line that would draw a repair to it if a brace were amiss elsewhere.
    pub is_ragged: bool,
}

impl Outline {
    /// All that `text` needs, in order.
    pub fn repairs(text: &str, split: bool) -> Vec<Repair> {
        let chunks = Outline::new(text, Grain::Uncut, split).segments.into_iter();
        chunks
            .flat_map(|it| {
                it.repairs.into_iter().map(move |repair| repair.moved_by(it.pieces[0].start))
            })
            .collect()
    }

    /// [`SegmentOutline::is_ragged`], for the text of a segment that needs no repair.
    pub fn is_ragged(text: &str) -> bool {
        !repair::ragged_lines(text.as_bytes(), &scan(text.as_bytes(), Spacing::Uncut)).is_empty()
    }
    /// With `split`, each `// -----` line outside braces starts a chunk that stands alone.
    pub fn new(text: &str, grain: Grain, split: bool) -> Outline {
        let spacing = grain.spacing(text.len());
        let mut events = scan(text.as_bytes(), spacing);
        events.retain(|event| split || !matches!(event.mark, Mark::Separator { .. }));
        let is_repaired = !repair::is_balanced(&events);
        let is_log = events.iter().any(|event| event.mark == Mark::Separator { is_log: true });
        let mut outline = Outline { is_log, ..Outline::default() };
        let (mut depth, mut first, mut start) = (0, 0, 0);
        for (index, event) in events.iter().enumerate() {
            depth += event.depth_change();
            if matches!(event.mark, Mark::Separator { .. }) && (depth == 0 || is_repaired) {
                outline.add_chunk(text, start..event.at, &events[first..index], spacing);
                (first, start) = (index + 1, event.at);
            }
        }
        outline.add_chunk(text, start..text.len(), &events[first..], spacing);
        let ragged = repair::ragged_lines(text.as_bytes(), &events);
        let has_one = |piece: &Range<usize>| {
            ragged
                .get(ragged.partition_point(|&at| at < piece.start))
                .is_some_and(|&at| at < piece.end)
        };
        outline.segments.iter_mut().for_each(|it| it.is_ragged = it.pieces.iter().any(has_one));
        outline
    }

    fn add_chunk(&mut self, text: &str, range: Range<usize>, events: &[Event], spacing: Spacing) {
        let text = &text.as_bytes()[..range.end];
        let (events, repairs) = repair::balance(text, events);
        let mut holes = match spacing {
            Spacing::Uncut => Vec::new(),
            Spacing::Random(_) => find_holes(&events, range.end),
            Spacing::Even(_) => find_holes(&spacing.thin(text, &events), range.end),
        };
        holes.sort_unstable_by_key(|cuts| std::cmp::Reverse(cuts[0]));
        let root = self.add_segment(range, &mut holes, &repairs);
        self.chunks.push(root);
    }

    /// `holes` has the cuts of each hole that is yet to be placed, the first one last.
    fn add_segment(
        &mut self,
        range: Range<usize>,
        holes: &mut Vec<Vec<usize>>,
        repairs: &[Repair],
    ) -> usize {
        let index = self.segments.len();
        self.segments.push(SegmentOutline::default());
        let mut segment = SegmentOutline::default();
        let mut start = range.start;
        while let Some(cuts) = holes.pop_if(|cuts| cuts[0] < range.end) {
            segment.add_piece(start..cuts[0], repairs);
            let children =
                cuts.windows(2).map(|pair| self.add_segment(pair[0]..pair[1], holes, repairs));
            segment.holes.push(children.collect());
            start = cuts[cuts.len() - 1];
        }
        segment.add_piece(start..range.end, repairs);
        self.segments[index] = segment;
        index
    }

    /// Whether a file can keep its cuts when the piece `old` becomes `new`. No other text needs to
    /// be looked at, but for the start of the `following` piece. Cutting a large file takes long, so
    /// there a piece may have lines that would be cuts, until it has grown much.
    pub fn survives(
        old: Repaired<'_>,
        new: Repaired<'_>,
        following: &str,
        spacing: Spacing,
    ) -> bool {
        let starts_statement =
            |text: &str| boundary_at(text.as_bytes(), skip_blanks(text.as_bytes(), 0)).is_some();
        let signature = |piece: Repaired<'_>| {
            let mut marks = piece.structure(spacing);
            let is_inline =
                |(mark, _): &mut (Mark, bool)| matches!(mark, Mark::Open { is_inline: true, .. });
            while starts_statement(following) && marks.pop_if(is_inline).is_some() {}
            let is_open = continues_results(piece.text.as_bytes(), piece.text.len());
            (
                marks,
                starts_statement(piece.text),
                piece.text.is_empty(),
                piece.text.ends_with('\n'),
                is_open,
            )
        };
        let has_outgrown = matches!(spacing, Spacing::Even(mean)
            if new.text.len() / (4 * mean as usize) > old.text.len() / (4 * mean as usize));
        !has_outgrown && signature(old) == signature(new)
    }
}

impl Repaired<'_> {
    /// The marks that bear on the outline, each with whether it starts the piece.
    fn structure(self, spacing: Spacing) -> Vec<(Mark, bool)> {
        let (text, is_large) = (self.text.as_bytes(), matches!(spacing, Spacing::Even(_)));
        let mut events = scan(text, if is_large { Spacing::Uncut } else { spacing });
        for &repair in self.repairs {
            match repair {
                Repair::Missing(at) => {
                    let close = Event { at, mark: Mark::Close { starts_line: false } };
                    events.insert(events.partition_point(|event| event.at < at), close);
                }
                Repair::Stray(at) => {
                    events.retain(|it| it.depth_change() >= 0 || skip_blanks(text, it.at) != at)
                }
            }
        }
        let mut marks: Vec<(Mark, bool)> = Vec::new();
        for event in events {
            // A group that holds no cut has no bearing on the outline.
            let closes = (event.depth_change() < 0)
                .then(|| marks.iter().rposition(|it| it.0 != Mark::Label));
            let follows_function = marks.last().is_some_and(|it| it.0 == Mark::Function);
            match closes.flatten().filter(|&open| marks[open].0.is_open()) {
                Some(open) => marks.truncate(open),
                None if is_large && follows_function && event.mark == Mark::Function => {}
                None => marks.push((event.mark, event.at == 0)),
            }
        }
        marks
    }
}

impl SegmentOutline {
    fn add_piece(&mut self, piece: Range<usize>, repairs: &[Repair]) {
        let before: usize = self.pieces.iter().map(Range::len).sum();
        self.repairs
            .extend(Repair::all_within(repairs, &piece).into_iter().map(|it| it.moved_by(before)));
        self.pieces.push(piece);
    }
}

/// The cuts of each hole: from the first cut of a block to its last. So the start of a block and
/// its terminator stay with their op. A module has no terminator, and its hole runs to its end.
fn find_holes(events: &[Event], end: usize) -> Vec<Vec<usize>> {
    let mut holes = Vec::new();
    let mut cuts = Vec::new();
    let mut outer: Vec<(Vec<usize>, Mark)> = Vec::new();
    let mut finish = |cuts: Vec<usize>| holes.extend((cuts.len() >= 2).then_some(cuts));
    for event in events {
        match event.mark {
            Mark::Line(_) | Mark::Function if outer.len() <= DEEPEST_HOLE => cuts.push(event.at),
            Mark::Line(_) | Mark::Function | Mark::Separator { .. } => {}
            Mark::Label => finish(std::mem::take(&mut cuts)),
            Mark::Open { .. } => outer.push((std::mem::take(&mut cuts), event.mark)),
            Mark::Close { starts_line } => {
                let Some((enclosing, open)) = outer.pop() else { continue };
                if starts_line && open.opens_module() {
                    cuts.push(event.at);
                }
                finish(std::mem::replace(&mut cuts, enclosing));
            }
        }
    }
    cuts.push(end);
    finish(cuts);
    holes
}
