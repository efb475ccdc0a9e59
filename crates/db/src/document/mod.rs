//! A file's text as the inputs of its database, and edits to it.

mod edit;
mod lines;
mod positions;
mod rebuild;
mod returns;

use std::ops::Range;
use std::sync::Arc;

use mlir_analyzer_ir::Cancellation;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_syntax::{Grain, TextRange, TextSize};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use salsa::{Durability, Setter};

use self::returns::LoneReturns;
use crate::Severities;
use crate::database::{Database, Db};
use crate::inputs::{Assumptions, Edits, Hole, Place, Segment};
use crate::log::Log;
use crate::parse::keep_latest;

pub use self::positions::{LineColumn, Stretch};

/// With fewer segments than this, other threads are not worth waking.
const FEWEST_IN_PARALLEL: usize = 16;
/// A file of more than twice this many bytes keeps the IR of about so many.
const WARM_BYTES: usize = 2 << 20;

/// How a comment that silences diagnostics starts.
pub const SILENCING_MARK: &str = "mlir-analyzer:";

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether `// -----` starts a chunk that stands alone. With `None` it does, unless the file is
    /// a test that is run whole.
    pub split: Option<bool>,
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
            split: None,
            parallel: true,
            grain: Grain::default(),
            most_hints: usize::MAX,
            severities: Severities::default(),
        }
    }
}

/// A file of less than 4 GiB, and all that has been computed about it.
pub struct Document {
    pub(crate) options: Options,
    /// The root of each chunk.
    chunks: Arc<[Segment]>,
    /// The text, in order; never empty. No piece starts within a line.
    pieces: Arc<Vec<Piece>>,
    /// Every segment by its number, with the indices of its pieces. Those with none are spare,
    /// since salsa never frees an input.
    numbered: Arc<Vec<(Segment, Vec<usize>)>>,
    spare_holes: Vec<Hole>,
    /// Whether the IR of segments that have not been used lately is dropped.
    is_thrifty: bool,
    is_split: bool,
    /// The segments whose braces rest on indentation.
    repaired: Arc<FxHashSet<Segment>>,
    /// At least those whose indentation would mislead a repair.
    ragged: Arc<FxHashSet<Segment>>,
    returns: Arc<LoneReturns>,
    pub(crate) lints: Arc<[crate::Lint]>,
    version: u64,
    /// Last, so that a snapshot has let go of the rest when an edit stops waiting for this.
    db: Database,
}

/// A part of the file that stands alone, between `// -----` lines.
#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    pub(crate) root: Segment,
    pub range: TextRange,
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

fn next_version() -> u64 {
    static NEXT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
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
        let (chunks, pieces, numbered, spare_holes, repaired, ragged, returns) = Default::default();
        Assumptions::new(&db, Vec::new());
        _ = Edits::builder(Log::default(), Vec::new()).all_durability(Durability::HIGH).new(&db);
        let mut document = Document {
            options,
            chunks,
            pieces,
            numbered,
            spare_holes,
            is_thrifty: false,
            is_split: true,
            repaired,
            ragged,
            returns,
            lints: Arc::default(),
            version: next_version(),
            db,
        };
        document.set_text(text);
        document
    }

    /// The file as it is now, for another thread to read. It shares all that is computed, and an
    /// edit waits until it is dropped. Work on it takes one core.
    pub fn snapshot(&self) -> Document {
        Document {
            options: Options { parallel: false, ..self.options },
            chunks: self.chunks.clone(),
            pieces: self.pieces.clone(),
            numbered: self.numbered.clone(),
            spare_holes: Vec::new(),
            is_thrifty: self.is_thrifty,
            is_split: self.is_split,
            repaired: self.repaired.clone(),
            ragged: self.ragged.clone(),
            returns: self.returns.clone(),
            lints: self.lints.clone(),
            version: self.version,
            db: self.db.clone(),
        }
    }

    /// The same, but it shares nothing: no edit waits for it, and what it computes goes with it.
    pub fn detached(self) -> Document {
        let (text, db) = (self.text(), self.db.fresh());
        let (options, lints) = (Options { parallel: true, ..self.options }, self.lints.clone());
        drop(self);
        Document { lints, ..Document::with_database(&text, db, options) }
    }

    /// The same text, options and lints, read with other dialects.
    pub fn with_registry(&self, registry: Arc<Registry>) -> Document {
        Document {
            lints: self.lints.clone(),
            ..Document::new(&self.text(), registry, self.options)
        }
    }

    /// No other document has the same, and each edit gives a new one.
    pub(crate) fn version(&self) -> u64 {
        self.version
    }

    /// For a file that stays open, once it has had its diagnostics: drops the IR of the segments of a
    /// large one that have not been used lately. Work on any snapshot is cancelled, and waited for.
    pub fn rest(&mut self) {
        let bytes = usize::from(self.len());
        if bytes > 2 * WARM_BYTES {
            self.keep_only(1 + self.segments().count() * WARM_BYTES / bytes);
        }
    }

    pub(crate) fn keep_only(&mut self, segments: usize) {
        keep_latest(&mut self.db, segments);
        if !std::mem::replace(&mut self.is_thrifty, true) {
            // Salsa drops only what it has seen used, and noting each use would slow down opening.
            self.region_ranges().for_each(drop);
            self.segments().for_each(|segment| _ = self.located(segment));
        }
        salsa::Database::trigger_lru_eviction(&mut self.db);
    }

    /// Notes the segments whose inputs were set; `None` stands for all.
    pub(crate) fn log_touched(&mut self, segments: Option<Vec<Segment>>) {
        self.version = next_version();
        let edits = Edits::get(&self.db);
        let mut log = edits.touched(&self.db).clone();
        match segments {
            Some(segments) => log.add(segments),
            None => log.restart(),
        }
        edits.set_touched(&mut self.db).to(log);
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

    /// Whether the file is the log of `-mlir-print-ir-after-all` or the like.
    pub fn is_log(&self) -> bool {
        self.chunks.first().is_some_and(|root| root.place(&self.db) == Place::Root { is_log: true })
    }

    /// Whether the chunk may use symbols that another one defines.
    pub fn is_fragment(&self, chunk: Chunk) -> bool {
        crate::inputs::is_fragment(&self.db, chunk.root)
    }

    /// The line with which a part of a test starts that `split-file` cuts up.
    pub fn part_heading(&self, chunk: Chunk) -> Option<&str> {
        self.segment_text(chunk.root)
            .lines()
            .next()
            .filter(|it| it.starts_with(crate::inputs::PART_MARK))
    }

    pub fn chunks(&self) -> Vec<Chunk> {
        self.chunks.iter().map(|&root| self.chunk_of(root)).collect()
    }

    pub fn chunk_at(&self, offset: TextSize) -> Chunk {
        self.chunk_of(self.segment_at(offset).0)
    }

    pub(crate) fn chunk_of(&self, segment: Segment) -> Chunk {
        let root = segment.root(&self.db);
        Chunk { root, range: self.extent(root) }
    }

    /// The text of a segment and of its holes.
    pub(crate) fn extent(&self, segment: Segment) -> TextRange {
        let own = self.pieces_of(segment);
        let [first, last] = [own[0], own[own.len() - 1]].map(|index| &self.pieces[index]);
        let [start, end] =
            [first.offset, last.offset + last.own.len()].map(|it| (it as u32).into());
        TextRange::new(start, end)
    }

    /// Puts segments in the order in which they start, each once and without the spare ones.
    pub(crate) fn sort(&self, segments: &mut Vec<Segment>) {
        segments.retain(|&segment| !self.pieces_of(segment).is_empty());
        segments.sort_by_cached_key(|&segment| self.pieces_of(segment)[0]);
        segments.dedup();
    }

    /// Every segment, in the order in which they start.
    pub(crate) fn segments(&self) -> impl Iterator<Item = Segment> {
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

    /// Maps `items`, on all cores if they are many.
    pub(crate) fn map_all<T: Sync, R: Send>(
        &self,
        items: &[T],
        each: impl Fn(&dyn Db, &T) -> R + Sync,
    ) -> Vec<R> {
        if !self.options.parallel || items.len() < FEWEST_IN_PARALLEL {
            return items.iter().map(|item| each(&self.db, item)).collect();
        }
        let cancellation = Cancellation::current();
        let watched = |db: &mut Database, item| cancellation.watch(|| each(db, item));
        items.par_iter().map_with(self.db.clone(), watched).collect()
    }
}
