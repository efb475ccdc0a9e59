//! The symbols and the names of the ops in every MLIR file of the workspace's folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use mlir_analyzer_driver::{Stamp, mlir_files};
use mlir_analyzer_ide::{self as ide, Name, Options, Pattern};
use tower_lsp::lsp_types::{Location, Range, SymbolInformation, SymbolKind, Url};

use crate::convert::OpenFile;
use crate::handlers::navigation::symbol_kind;
use crate::state::State;

/// Past this, the files that remain are listed without their symbols.
const MOST_BYTES: usize = 32 << 20;
/// A longer file is read only for a search of its ops, so that indexing never needs much memory.
const LONGEST_INDEXED: u64 = 2 << 20;
const MOST_SYMBOLS: usize = 256;
pub(crate) const MOST_MATCHES: usize = 10_000;

#[derive(Default)]
pub(crate) struct Index {
    pub(crate) folders: Mutex<Vec<PathBuf>>,
    files: Mutex<BTreeMap<PathBuf, Entry>>,
}

#[derive(Default)]
struct Entry {
    stamp: Stamp,
    symbols: Box<[(Box<str>, SymbolKind, Range)]>,
    /// `None` if the file has not been read.
    ops: Option<Box<[Name]>>,
}

fn open(state: &State, path: &Path) -> Option<OpenFile> {
    let uri = Url::from_file_path(path).ok()?;
    let settings = state.settings_for(&uri);
    let text = settings.read(std::fs::read(path).ok()?).ok().filter(|it| it.format.is_none())?.text;
    let document = settings.open(&text, Options { parallel: false, ..Options::default() });
    Some(OpenFile::new(uri, 0, state.abilities.encoding, document, settings))
}

impl Entry {
    fn read(state: &State, path: &Path, stamp: Stamp, has_room: bool) -> Entry {
        let is_wanted = has_room && path.metadata().is_ok_and(|it| it.len() <= LONGEST_INDEXED);
        let Some(file) = is_wanted.then(|| open(state, path)).flatten() else {
            return Entry { stamp, ..Entry::default() };
        };
        let symbol = |it: ide::OutlineItem| {
            (it.name.into(), symbol_kind(it.kind), file.range(it.name_range))
        };
        let ops: std::collections::BTreeSet<_> =
            file.document.op_names().map(|(name, _)| name).collect();
        let symbols = ide::named_symbols(&file.document).map(symbol).collect();
        Entry { stamp, symbols, ops: Some(ops.into_iter().collect()) }
    }

    fn bytes(&self) -> usize {
        let symbols = self.symbols.iter().map(|it| size_of_val(it) + it.0.len());
        symbols.sum::<usize>() + self.ops.as_deref().map_or(0, size_of_val)
    }
}

fn paths_of(uris: &[Url]) -> std::collections::HashSet<PathBuf> {
    uris.iter().filter_map(|uri| uri.to_file_path().ok()).collect()
}

impl Index {
    /// Reads the files that are new or have changed.
    pub(crate) fn renew(&self, state: &State) {
        drop(self.current(state));
    }

    fn current(&self, state: &State) -> MutexGuard<'_, BTreeMap<PathBuf, Entry>> {
        let folders = self.folders.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut known, mut bytes) = (std::mem::take(&mut *files), 0);
        for path in folders.iter().flat_map(|it| mlir_files(it, state.settings.clone())).flatten() {
            let stamp = Stamp::of(&path);
            let entry = known.remove(&path).filter(|it| it.stamp == stamp);
            let entry =
                entry.unwrap_or_else(|| Entry::read(state, &path, stamp, bytes < MOST_BYTES));
            bytes += entry.bytes();
            files.insert(path, entry);
        }
        files
    }

    /// Those of the files that are not `open`, the shortest names first.
    #[expect(deprecated, reason = "the protocol's type has a deprecated field")]
    pub(crate) fn symbols(
        &self,
        state: &State,
        query: &str,
        open: &[Url],
    ) -> Vec<SymbolInformation> {
        let (files, open) = (self.current(state), paths_of(open));
        let all = files.iter().filter(|(path, _)| !open.contains(*path));
        let all = all.flat_map(|(path, entry)| entry.symbols.iter().map(move |it| (path, it)));
        let mut found: Vec<_> = all.filter(|(_, it)| ide::matches_loosely(&it.0, query)).collect();
        found.sort_by_key(|(_, it)| it.0.len());
        let convert = |(path, (name, kind, range)): (&PathBuf, &(Box<str>, SymbolKind, Range))| {
            let location = Location::new(Url::from_file_path(path).ok()?, *range);
            Some(SymbolInformation {
                name: name.to_string(),
                kind: *kind,
                tags: None,
                deprecated: None,
                location,
                container_name: None,
            })
        };
        found.into_iter().take(MOST_SYMBOLS).filter_map(convert).collect()
    }

    /// In the files that are not `open`. Only those that have the pattern's ops are read.
    pub(crate) fn search(&self, state: &State, pattern: &Pattern, open: &[Url]) -> Vec<Location> {
        let parts = pattern.parts();
        let has_all =
            |ops: &[Name]| parts.iter().all(|part| ops.iter().any(|op| part.admits_name(op)));
        let (files, open) = (self.current(state), paths_of(open));
        let likely = files
            .iter()
            .filter(|(path, it)| it.ops.as_deref().is_none_or(has_all) && !open.contains(*path));
        let paths: Vec<_> = likely.map(|(path, _)| path.clone()).collect();
        drop(files);
        let found = paths
            .iter()
            .filter_map(|path| self::open(state, path))
            .flat_map(|file| matches(&file, pattern));
        found.take(MOST_MATCHES).collect()
    }
}

pub(crate) fn matches(file: &OpenFile, pattern: &Pattern) -> Vec<Location> {
    let found = file.document.search(pattern, |it| it.op).into_iter().take(MOST_MATCHES);
    found.map(|op| file.location(op.name_range())).collect()
}
