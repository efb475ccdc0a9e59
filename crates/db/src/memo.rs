//! Memoizing what someone else's code computes of a function.
//!
//! Such code walks handles, which read whole segments and the file's layout, so salsa would run it
//! again after nearly every edit. Instead salsa keeps a digest of each function, and an answer
//! stands while the digests of what the code has [read](Read) are the same.

use std::any::Any;
use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Weak};

use mlir_analyzer_ir::Op;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::TextSize;
use rustc_hash::FxHashMap;

use crate::database::Db;
use crate::inputs::Segment;
use crate::log::Kept;
use crate::parse::{body, parse};
use crate::shapes::shown_facts;
use crate::{Document, FileOp, Function};

/// What an answer may rest on, beyond the function's own text and ops.
#[derive(Clone, Copy)]
pub enum Read {
    /// What is inferred of its values.
    Facts = 1,
    /// Where it is in the file.
    Position = 2,
    /// Anything else.
    Outside = 4,
}

thread_local! {
    /// The bits of what the innermost query on this thread has read.
    static READS: Cell<u8> = const { Cell::new(0) };
}

impl Read {
    pub fn note(self) {
        READS.set(READS.get() | self as u8);
    }
}

/// Tells one query from another. Its answers are forgotten once every clone is dropped.
#[derive(Clone, Default)]
pub struct QueryKey(Arc<()>);

#[derive(Clone)]
struct Memo {
    answer: Arc<dyn Any + Send + Sync>,
    reads: u8,
    basis: Basis,
}

#[derive(Clone, PartialEq)]
struct Basis {
    facts: Option<u64>,
    position: Option<(TextSize, (usize, usize))>,
    version: Option<u64>,
}

/// By the digests of the functions. What is not asked for while `recent` fills up is dropped.
#[derive(Default)]
struct Memos {
    recent: FxHashMap<u64, Memo>,
    older: FxHashMap<u64, Memo>,
    capacity: usize,
}

#[salsa::tracked(no_eq)]
fn tables(_db: &dyn Db) -> Kept<Vec<(Weak<()>, Memos)>> {
    Kept::default()
}

/// Of the text and the ops, in which aliases are resolved; or else of what is inferred.
fn digest<'db>(
    db: &'db dyn Db,
    segment: Segment,
    text: &str,
    ops: impl Iterator<Item = Op<'db>>,
    of_facts: bool,
) -> u64 {
    let (mut state, facts) = (DefaultHasher::new(), of_facts.then(|| shown_facts(db, segment)));
    text.hash(&mut state);
    for op in ops {
        let values = op
            .results()
            .chain(op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.arguments()));
        match facts {
            Some(facts) => values.for_each(|value| facts.of(value).hash(&mut state)),
            None => {
                (op.name(), op.attrs(), op.is_exact()).hash(&mut state);
                // A constant's own hash has only its first elements.
                for (_, attr) in op.attrs().iter() {
                    attr.walk(&mut |it| {
                        it.as_dense()
                            .map(|it| {
                                it.key()
                                    .or(it.hex_digits())
                                    .map_or_else(|| it.bytes(), str::as_bytes)
                            })
                            .hash(&mut state)
                    });
                }
                values.for_each(|value| value.ty().hash(&mut state));
            }
        }
        for &child in op.as_hole().map_or(&[][..], |index| segment.holes(db)[index].segments(db)) {
            segment_digest(db, child, of_facts).hash(&mut state);
        }
    }
    state.finish()
}

#[salsa::tracked(returns(copy))]
fn segment_digest(db: &dyn Db, segment: Segment, of_facts: bool) -> u64 {
    digest(db, segment, &segment.content(db).text, body(db, segment).walk(), of_facts)
}

#[salsa::tracked(returns(copy))]
fn function_digest(db: &dyn Db, segment: Segment, index: usize, of_facts: bool) -> u64 {
    let Some(op) = (Function { segment, index }).op(db) else { return 0 };
    let text = &segment.content(db).text[parse(db, segment).map.op(op.id())];
    digest(db, segment, text, op.walk(), of_facts)
}

/// Keeps what an inner query reads apart, and then adds it to what the outer one has read.
struct Nested(u8);

impl Drop for Nested {
    fn drop(&mut self) {
        READS.set(READS.get() | self.0);
    }
}

impl Document {
    fn with_memos<T>(&self, key: &QueryKey, work: impl FnOnce(&mut Memos) -> T) -> T {
        let mut all = tables(self.db()).lock();
        all.retain(|(key, _)| key.strong_count() > 0);
        let index =
            all.iter().position(|it| it.0.as_ptr() == Arc::as_ptr(&key.0)).unwrap_or_else(|| {
                all.push((Arc::downgrade(&key.0), Memos::default()));
                all.len() - 1
            });
        work(&mut all[index].1)
    }

    fn basis(&self, Function { segment, index }: Function, op: FileOp<'_>, reads: u8) -> Basis {
        let has = |read: Read| reads & (read as u8 | Read::Outside as u8) != 0;
        Basis {
            facts: (reads & Read::Facts as u8 != 0)
                .then(|| function_digest(self.db(), segment, index, true)),
            position: has(Read::Position)
                .then(|| op.range().start())
                .map(|start| (start, self.position(start))),
            version: has(Read::Outside).then_some(self.version()),
        }
    }

    /// What `compute` gives for the function `op`, or has given for one that it cannot tell from it.
    pub fn memoized<T: Any + Send + Sync>(
        &self,
        key: &QueryKey,
        op: FileOp<'_>,
        compute: impl FnOnce() -> T,
    ) -> Arc<T> {
        let Some(function) = op.function() else { return Arc::new(compute()) };
        let digest = function_digest(self.db(), function.segment, function.index, false);
        let _nested = Nested(READS.replace(0));
        let known =
            self.with_memos(key, |it| it.recent.get(&digest).or(it.older.get(&digest)).cloned());
        let known = known.filter(|it| it.basis == self.basis(function, op, it.reads));
        let (answer, reads, basis) =
            match known.and_then(|it| Some((it.answer.downcast().ok()?, it.reads, it.basis))) {
                Some(known) => known,
                None => {
                    if !op.has_trait(Trait::IsolatedFromAbove) {
                        Read::Outside.note();
                    }
                    (Arc::new(compute()), READS.get(), self.basis(function, op, READS.get()))
                }
            };
        READS.set(reads);
        let is_full = self.with_memos(key, |it| {
            it.recent.insert(digest, Memo { answer: answer.clone(), reads, basis });
            it.recent.len() > it.capacity
        });
        if is_full {
            let capacity = 2 * self.functions().len();
            self.with_memos(key, |it| {
                if it.recent.len() > capacity {
                    it.older = std::mem::take(&mut it.recent);
                }
                it.capacity = capacity;
            });
        }
        answer
    }
}
