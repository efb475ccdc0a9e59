//! Keeping what many segments say up to date, at the cost of those that have changed.
//!
//! Salsa confirms a memo by asking all that it has read, so one that reads every segment costs the
//! whole file at each edit. Such a query reads a [`Log`] instead. It keeps its last answer in a
//! [`Kept`], and looks again at the segments that were logged since.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

/// How many older entries stay, for a reader that has missed a few edits.
const BACKLOG: usize = 256;

/// How far a reader has come. One that has read nothing yet must look at everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cursor(Option<usize>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Log<T> {
    forgotten: usize,
    entries: Vec<T>,
}

impl<T> Default for Log<T> {
    fn default() -> Log<T> {
        Log { forgotten: 0, entries: Vec::new() }
    }
}

impl<T> Log<T> {
    pub(crate) fn add(&mut self, batch: impl IntoIterator<Item = T>) {
        self.forgotten += self.entries.drain(..self.entries.len().saturating_sub(BACKLOG)).len();
        self.entries.extend(batch);
    }

    /// Has every reader look at everything.
    pub(crate) fn restart(&mut self) {
        self.forgotten += std::mem::take(&mut self.entries).len() + 1;
    }

    /// `None` if anything may have changed.
    pub(crate) fn since(&self, cursor: Cursor) -> Option<&[T]> {
        self.entries.get(cursor.0?.checked_sub(self.forgotten)?..)
    }

    pub(crate) fn end(&self) -> Cursor {
        Cursor(Some(self.forgotten + self.entries.len()))
    }
}

/// State that outlives revisions, as the answer of a query that reads nothing. A query may be
/// cancelled whenever it asks another, so it changes this only once it has all its answers.
#[derive(Debug, Default)]
pub(crate) struct Kept<T>(Mutex<T>);

impl<T> Kept<T> {
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A list for each key that has any. While nothing changes it is one `Arc`, and so compares at once.
pub(crate) type Gathered<K, T> = Arc<FxHashMap<K, Arc<[T]>>>;

pub(crate) type Gatherer<K, T> = Kept<(Cursor, Gathered<K, T>)>;

impl<K: Copy + Eq + std::hash::Hash, T: Eq> Gatherer<K, T> {
    /// `list` gives `None` for a key that is not among `all`.
    pub(crate) fn gather<'a>(
        &self,
        log: &Log<K>,
        all: impl FnOnce() -> &'a [K],
        list: impl Fn(K) -> Option<Arc<[T]>>,
    ) -> Gathered<K, T>
    where
        K: 'a,
    {
        let (cursor, mut gathered) = self.lock().clone();
        let logged = log.since(cursor);
        if logged.is_none() {
            gathered = Arc::default();
        }
        for &key in logged.unwrap_or_else(|| all()) {
            match list(key).filter(|list| !list.is_empty()) {
                new if new.as_ref() == gathered.get(&key) => {}
                Some(new) => _ = Arc::make_mut(&mut gathered).insert(key, new),
                None => _ = Arc::make_mut(&mut gathered).remove(&key),
            }
        }
        *self.lock() = (log.end(), gathered.clone());
        gathered
    }
}
