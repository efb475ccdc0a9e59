//! A file's text as the inputs of its database, and edits to it.

mod lines;
mod positions;
mod rebuild;
mod returns;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use mlir_analyzer_semantics::Registry;
use mlir_analyzer_syntax::{Grain, Outline, TextRange};
use rayon::prelude::*;
use salsa::Setter;

use self::returns::LoneReturns;
use crate::Severities;
use crate::database::{Database, Db};
use crate::inputs::{Content, Hole, Segment};
use crate::interface::interface;
use crate::link::update_index;
use crate::shapes::Assumptions;
use crate::use_counts::UseCounts;

pub use self::positions::{LineColumn, Stretch};

/// With fewer segments than this, other threads are not worth waking.
const FEWEST_IN_PARALLEL: usize = 16;
/// The same for segments that have not changed, whose memos need only be confirmed.
const FEWEST_CONFIRMED_IN_PARALLEL: usize = 2048;
/// How a comment that silences diagnostics starts.
pub const SILENCING_MARK: &str = "mlir-analyzer:";

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether `// -----` starts a chunk that stands alone.
    pub split: bool,
    /// Whether other threads may help. The answers are the same either way.
    pub parallel: bool,
    pub grain: Grain,
    /// How many hints about dead code are given, from the start of the file.
    pub most_hints: usize,
    /// For those who show the diagnostics: no query depends on it.
    pub severities: Severities,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            split: true,
            parallel: true,
            grain: Grain::default(),
            most_hints: usize::MAX,
            severities: Severities::default(),
        }
    }
}

/// A file of less than 4 GiB, and all that has been computed about it.
pub struct Document {
    db: Database,
    pub(crate) options: Options,
    /// The root of each chunk.
    chunks: Vec<Segment>,
    /// The text, in order; never empty. No piece starts within a line.
    pieces: Vec<Piece>,
    /// Every segment by its number, with the indices of its pieces. Those with none are spare,
    /// since salsa never frees an input.
    numbered: Vec<(Segment, Vec<usize>)>,
    spare_holes: Vec<Hole>,
    is_repaired: bool,
    returns: LoneReturns,
    pub(crate) use_counts: Mutex<UseCounts>,
    /// How many segments have been given a text since [`Document::prepare`].
    changed: AtomicUsize,
}

/// A stretch of the file that is a stretch of one segment's text.
#[derive(Clone, Debug)]
struct Piece {
    segment: Segment,
    own: Range<usize>,
    /// Whether the segment starts with it.
    is_first: bool,
    /// Where it starts in the file.
    offset: usize,
    line: usize,
    /// Whether it may have a comment that announces or silences a diagnostic, or counts lines.
    has_directive: bool,
}

fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

fn has_directive(text: &str) -> bool {
    let has = |mark: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
    has("expected-") || has("@LINE") || has(SILENCING_MARK)
}

impl Document {
    pub fn new(text: &str, registry: Arc<Registry>, options: Options) -> Document {
        Document::with_database(text, Database::new(registry), options)
    }

    /// Another text, read with the same dialects and options.
    pub fn alike(&self, text: &str) -> Document {
        Document::with_database(text, self.db.fresh(), self.options)
    }

    fn with_database(text: &str, db: Database, options: Options) -> Document {
        let (chunks, pieces, numbered, spare_holes, changed) = Default::default();
        Assumptions::new(&db, Vec::new());
        let mut document = Document {
            db,
            options,
            chunks,
            pieces,
            numbered,
            spare_holes,
            is_repaired: false,
            returns: LoneReturns::default(),
            use_counts: Mutex::default(),
            changed,
        };
        document.set_text(text);
        document
    }

    pub(crate) fn db(&self) -> &dyn Db {
        &self.db
    }

    pub(crate) fn db_mut(&mut self) -> &mut dyn Db {
        &mut self.db
    }

    #[cfg(test)]
    pub(crate) fn take_executed(&self) -> Vec<String> {
        self.db.take_executed()
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn registry(&self) -> &Registry {
        self.db.registry()
    }

    pub(crate) fn roots(&self) -> &[Segment] {
        &self.chunks
    }

    /// Every segment, in the order in which they start.
    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        self.pieces.iter().filter(|piece| piece.is_first).map(|piece| piece.segment)
    }

    /// The segment that the `part` of an origin names.
    pub(crate) fn numbered(&self, number: u32) -> Option<Segment> {
        self.numbered.get(number as usize).map(|&(segment, _)| segment)
    }

    fn pieces_of(&self, segment: Segment) -> &[usize] {
        &self.numbered[segment.number(&self.db) as usize].1
    }

    fn piece_text(&self, piece: &Piece) -> &str {
        &piece.segment.content(&self.db).text[piece.own.clone()]
    }

    /// Replaces `range`, whose ends must be character boundaries within the text.
    pub fn edit(&mut self, range: TextRange, replacement: &str) {
        let mut returns = std::mem::take(&mut self.returns);
        let (range, replacement) = returns.edit(range.into(), replacement, |at| self.byte_at(at));
        self.returns = returns;
        let replacement = &*replacement;
        let index = self.piece_at(range.start);
        // Text that is inserted between two pieces may belong to either.
        let previous = index.checked_sub(1).filter(|_| range.end == self.pieces[index].offset);
        if !self.is_repaired
            && [Some(index), previous]
                .into_iter()
                .flatten()
                .any(|it| self.edit_piece(it, &range, replacement))
        {
            return;
        }
        let mut text = self.slice(TextRange::up_to(self.len()));
        text.replace_range(range, replacement);
        self.cut(&text);
    }

    /// Makes the edit if it lies within a piece and changes no cut.
    fn edit_piece(&mut self, index: usize, range: &Range<usize>, replacement: &str) -> bool {
        let piece = self.pieces[index].clone();
        let (old, start, end) =
            (self.piece_text(&piece), range.start - piece.offset, range.end - piece.offset);
        let Some(tail) = old.get(end..) else { return false };
        let new = [&old[..start], replacement, tail].concat();
        let following = self.pieces[index + 1..].iter().find(|piece| !piece.own.is_empty());
        let following = following.map_or("", |piece| self.piece_text(piece));
        let (length, bytes) = (usize::from(self.len()), new.len() as isize - old.len() as isize);
        let spacing = self.options.grain.spacing(length);
        if spacing != self.options.grain.spacing(length.wrapping_add_signed(bytes))
            || !Outline::survives(old, &new, following, spacing)
        {
            return false;
        }
        let lines = count_lines(replacement) as isize - count_lines(&old[start..end]) as isize;
        let Content { text, holes, .. } = piece.segment.content(&self.db);
        let text = [&text[..piece.own.start], &new, &text[piece.own.end..]].concat().into();
        let own_index = self.pieces_of(piece.segment).partition_point(|&other| other < index);
        let mut holes = holes.clone();
        holes[own_index..].iter_mut().for_each(|hole| *hole = hole.wrapping_add_signed(bytes));
        piece.segment.set_content(&mut self.db).to(Content { text, holes, repairs: Vec::new() });
        *self.changed.get_mut() += 1;
        self.pieces[index].own.end = piece.own.start + new.len();
        self.pieces[index].has_directive = has_directive(&new);
        for later in &mut self.pieces[index + 1..] {
            (later.offset, later.line) =
                (later.offset.wrapping_add_signed(bytes), later.line.wrapping_add_signed(lines));
            if later.segment == piece.segment {
                later.own = later.own.start.wrapping_add_signed(bytes)
                    ..later.own.end.wrapping_add_signed(bytes);
            }
        }
        true
    }

    /// If the text has changed, fills or confirms the memos that `ask` needs, on all cores. Names
    /// come first, since every segment waits for those of all others. `ask` is told whether most
    /// segments are new.
    pub(crate) fn prepare(&self, ask: fn(&dyn Db, Segment, bool)) {
        let changed = self.changed.swap(0, Ordering::Relaxed);
        let segments: Vec<Segment> =
            if changed > 0 { self.segments().collect() } else { Vec::new() };
        let is_much =
            changed >= FEWEST_IN_PARALLEL || segments.len() >= FEWEST_CONFIRMED_IN_PARALLEL;
        if self.options.parallel && is_much {
            self.map_all(&segments, |db, &segment| _ = interface(db, segment));
            let holes: Vec<Hole> =
                segments.iter().flat_map(|it| it.holes(&self.db)).copied().collect();
            self.map_all(&holes, |db, &hole| update_index(db, hole));
            self.map_all(&segments, |db, &segment| ask(db, segment, 2 * changed > segments.len()));
        }
    }

    /// Maps `items`, on all cores if they are many.
    pub(crate) fn map_all<T: Sync, R: Send>(
        &self,
        items: &[T],
        each: impl Fn(&dyn Db, &T) -> R + Sync,
    ) -> Vec<R> {
        if !self.options.parallel || items.len() < FEWEST_IN_PARALLEL {
            return items.iter().map(|item| each(&self.db, item)).collect();
        }
        items.par_iter().map_with(self.db.clone(), |db, item| each(db, item)).collect()
    }
}
