//! The coarse structure of a file, found without parsing it: its chunks, the braces that it lacks
//! or has too many of, and the places at which it is cut into segments.
//!
//! A *segment* is a run of statements of one block. A big region is left out of its op's segment,
//! but for its start and its end: the *hole* is filled by a list of child segments.

mod cuts;
mod repair;
mod scan;

use std::ops::Range;

pub use self::cuts::{Grain, Spacing};
use self::scan::{Event, Mark, scan};
use crate::landmarks::boundary_at;
use crate::lexer::skip_blanks;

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
    pub(crate) fn offset(self) -> usize {
        let (Repair::Missing(offset) | Repair::Stray(offset)) = self;
        offset
    }
}

#[derive(Debug, Default)]
pub struct Outline {
    /// A parent comes before its children.
    pub segments: Vec<SegmentOutline>,
    /// The outermost segment of each chunk.
    pub chunks: Vec<usize>,
    /// Whether the file is the log of `-mlir-print-ir-after-all` or the like.
    pub is_log: bool,
    /// Whether the structure rests on indentation, since the braces do not balance.
    pub is_repaired: bool,
}

#[derive(Debug, Default)]
pub struct SegmentOutline {
    /// The segment's text is these ranges of the file, with a hole between each two.
    pub pieces: Vec<Range<usize>>,
    /// The segments in each hole.
    pub holes: Vec<Vec<usize>>,
    /// With offsets in the segment's own text.
    pub repairs: Vec<Repair>,
}

impl Outline {
    /// With `split`, each `// -----` line outside braces starts a chunk that stands alone.
    pub fn new(text: &str, grain: Grain, split: bool) -> Outline {
        let spacing = grain.spacing(text.len());
        let mut events = scan(text.as_bytes(), spacing);
        events.retain(|event| split || !matches!(event.mark, Mark::Separator { .. }));
        let is_repaired = !repair::is_balanced(&events);
        let is_log = events.iter().any(|event| event.mark == Mark::Separator { is_log: true });
        let mut outline = Outline { is_log, is_repaired, ..Outline::default() };
        let (mut depth, mut first, mut start) = (0, 0, 0);
        for (index, event) in events.iter().enumerate() {
            depth += event.depth_change();
            if matches!(event.mark, Mark::Separator { .. }) && (depth == 0 || is_repaired) {
                outline.add_chunk(text, start..event.at, &events[first..index], spacing);
                (first, start) = (index + 1, event.at);
            }
        }
        outline.add_chunk(text, start..text.len(), &events[first..], spacing);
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

    /// Whether a balanced file keeps its outline when the piece `old` becomes `new`. If so, no
    /// other text needs to be looked at, but for the start of the `following` piece. Small functions
    /// may stay grouped as they were, which changes no answer.
    pub fn survives(old: &str, new: &str, following: &str, spacing: Spacing) -> bool {
        let bytes = following.as_bytes();
        let ends_inline_braces = boundary_at(bytes, skip_blanks(bytes, 0)).is_some();
        let signature = |text: &str| {
            let mut marks: Vec<(Mark, bool)> = Vec::new();
            for event in scan(text.as_bytes(), spacing) {
                // A group that holds no cut has no bearing on the outline.
                let open = marks.iter().rposition(|(mark, _)| *mark != Mark::Label);
                match open.filter(|&open| marks[open].0.is_open() && event.depth_change() < 0) {
                    Some(open) => marks.truncate(open),
                    None => marks.push((event.mark, event.at == 0)),
                }
            }
            let is_inline =
                |(mark, _): &mut (Mark, bool)| matches!(mark, Mark::Open { is_inline: true, .. });
            while ends_inline_braces && marks.pop_if(is_inline).is_some() {}
            (marks, text.is_empty(), text.ends_with('\n'))
        };
        signature(old) == signature(new)
    }
}

impl SegmentOutline {
    fn add_piece(&mut self, piece: Range<usize>, repairs: &[Repair]) {
        let before: usize = self.pieces.iter().map(Range::len).sum();
        let first = repairs.partition_point(|repair| repair.offset() < piece.start);
        for repair in repairs[first..].iter().take_while(|repair| repair.offset() <= piece.end) {
            let own = before + repair.offset() - piece.start;
            match *repair {
                Repair::Missing(at) if at > piece.start => self.repairs.push(Repair::Missing(own)),
                Repair::Stray(at) if at < piece.end => self.repairs.push(Repair::Stray(own)),
                _ => {}
            }
        }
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
