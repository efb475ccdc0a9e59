//! Choosing the lines at which a text is cut.
//!
//! A line is drawn by its own text, so an edit moves no cut far from it. Draws alone fall unevenly:
//! the segment under an edit would be twice the mean size. So a large file draws more lines, and
//! keeps those that outrank their neighbours.

use std::hash::{BuildHasher, Hash};
use std::mem::{replace, take};

use rustc_hash::FxBuildHasher;

use super::scan::{Event, Mark};
use crate::lexer::line_end;

/// A file is large from this many grains on, and from this many bytes.
const LARGE_GRAINS: usize = 32;
const LARGE_BYTES: usize = 2048;
/// How many drawn lines on each side a cut must outrank. One in `2 * RIVALS + 1` does.
const RIVALS: usize = 2;

/// How finely a file is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    Uncut,
    /// So that the segment under an edit has about this many bytes, and at every function unless the file is large.
    Bytes(u32),
}

impl Default for Grain {
    fn default() -> Grain {
        // An edit costs about one segment. Smaller ones would slow down opening a file.
        Grain::Bytes(16 * 1024)
    }
}

/// How a grain applies to a file of some length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spacing {
    Uncut,
    /// At every function, and at every line that is drawn.
    Random(u32),
    Even(u32),
}

impl Grain {
    pub fn spacing(self, file_length: usize) -> Spacing {
        match self {
            Grain::Uncut => Spacing::Uncut,
            Grain::Bytes(mean) if file_length < (LARGE_GRAINS * mean as usize).max(LARGE_BYTES) => {
                // Where cuts fall at random, the segment under an edit has twice the mean size.
                Spacing::Random(mean.div_ceil(2))
            }
            Grain::Bytes(mean) => Spacing::Even(mean),
        }
    }
}

/// The lower outranks the higher, and a cut of rank 0 is sure to stay.
pub(super) type Rank = u32;

impl Spacing {
    /// Whether a line of that length is sure to be a cut.
    pub(super) fn is_long(self, length: usize) -> bool {
        matches!(self, Spacing::Random(mean) | Spacing::Even(mean) if length >= mean as usize)
    }
    /// Draws a line from its `key`, with a chance that grows with its `length`.
    pub(super) fn draw(self, key: impl Hash, length: usize) -> Option<Rank> {
        let hash = FxBuildHasher.hash_one(key).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let wins = |mean: u32| ((hash >> 32) * u64::from(mean)) >> 32 < length as u64;
        match self {
            Spacing::Uncut => None,
            Spacing::Random(mean) => wins(mean).then_some(0),
            Spacing::Even(mean) if length >= mean as usize / 2 => Some(0),
            Spacing::Even(mean) => wins(mean / (2 * RIVALS as u32 + 1)).then_some(hash as u32),
        }
    }

    /// The events of the chunk that ends `text`, without the cuts that are outranked in their block.
    pub(super) fn thin(self, text: &[u8], events: &[Event]) -> Vec<Event> {
        let mut stays: Vec<bool> = events.iter().map(|event| !event.mark.is_cut()).collect();
        let mut finish = |cuts: Vec<usize>, end: usize| {
            let (mut lines, mut functions) = (Vec::new(), Vec::new());
            for index in cuts {
                match events[index].mark {
                    Mark::Line(rank) => lines.push((index, rank)),
                    _ => functions.push((index, events[index].at)),
                }
            }
            for ranked in [lines, self.draw_functions(text, &functions, end)] {
                winners(&ranked).for_each(|index| stays[index] = true);
            }
        };
        let (mut cuts, mut outer) = (Vec::new(), Vec::new());
        for (index, event) in events.iter().enumerate() {
            match event.mark {
                Mark::Line(_) | Mark::Function => cuts.push(index),
                Mark::Open { .. } => outer.push(take(&mut cuts)),
                Mark::Close { .. } => {
                    finish(replace(&mut cuts, outer.pop().unwrap_or_default()), event.at)
                }
                Mark::Label => finish(take(&mut cuts), event.at),
                Mark::Separator { .. } => {}
            }
        }
        finish(cuts, text.len());
        events.iter().zip(stays).filter_map(|(event, stays)| stays.then_some(*event)).collect()
    }

    /// Ranks the functions of a block, given as events with their offsets. Small ones share a
    /// segment, since each segment adds to the cost of every edit; a long one has its own.
    fn draw_functions(
        self,
        text: &[u8],
        functions: &[(usize, usize)],
        end: usize,
    ) -> Vec<(usize, Rank)> {
        let draw = |(position, &(index, at)): (usize, &(usize, usize))| {
            let Some(previous) = position.checked_sub(1) else { return Some((index, 0)) };
            let before = at - functions[previous].1;
            let own = functions.get(position + 1).map_or(end, |next| next.1) - at;
            // In the old generic form, all functions start with the same line.
            let key = (&text[at..line_end(text, at)], before);
            Some((index, self.draw(key, before.max(own))?))
        };
        functions.iter().enumerate().filter_map(draw).collect()
    }
}

fn winners(ranked: &[(usize, Rank)]) -> impl Iterator<Item = usize> {
    ranked.iter().enumerate().filter_map(|(position, &(index, rank))| {
        let rivals = position.saturating_sub(RIVALS)..ranked.len().min(position + RIVALS + 1);
        ranked[rivals].iter().all(|&(_, other)| rank <= other).then_some(index)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Outline;

    /// The mean length of a segment, and that of the one under a byte chosen at random.
    fn lengths(text: &str, mean: u32) -> (usize, usize) {
        let segments = Outline::new(text, Grain::Bytes(mean), false).segments;
        let own = segments.iter().map(|it| it.pieces.iter().map(|piece| piece.len()).sum());
        let squares: usize = own.map(|length: usize| length * length).sum();
        (text.len() / segments.len(), squares / text.len())
    }

    #[test]
    fn a_large_file_is_cut_evenly() {
        let op = |index: usize| format!("  %v{index} = arith.negf %x : f32\n");
        let ops = |count| (0..count).map(op).collect::<String>();
        let custom = |index: usize| format!("func.func @f{index}() {{\n{}}}\n", ops(3 + index % 7));
        let generic = |index: usize| {
            let body = ops(3 + fastrand::Rng::with_seed(index as u64).usize(..20));
            format!("\"func.func\"() ({{\n{body}}}) {{sym_name = \"f{index}\"}} : () -> ()\n")
        };
        let giant = format!("func.func @f() {{\n{}}}\n", ops(60_000));
        for text in [giant, (0..9000).map(custom).collect(), (0..4000).map(generic).collect()] {
            let (mean, weighted) = lengths(&text, 4000);
            assert!((2500..5000).contains(&mean), "{mean}");
            assert!(weighted < mean * 3 / 2, "{weighted} for a mean of {mean}");
        }
    }
}
