//! Finding a project's own dialects in its TableGen files. Nothing is looked at until a dialect is
//! asked for, and nothing is run.
//!
//! ```text
//! tree: the .td files -> dialects: which of them say what -> reading: evaluate and import
//! ```

mod cache;
mod dialects;
mod includes;
mod reading;
mod stamp;
mod tree;

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use mlir_analyzer_schema::Source;
use mlir_analyzer_semantics::Gap;
use mlir_analyzer_semantics::Library;

use self::dialects::Defined;
use self::includes::{Includes, OF_SYSTEM};
use self::reading::Reading;
pub use self::reading::read_tablegen;
pub use self::stamp::Stamp;
use self::tree::Tree;

/// What marks the top of a checkout.
const MARKS: [&str; 4] = [".git", ".hg", ".jj", ".sl"];
const MOST_FOLDERS: usize = 100_000;
/// Outside a checkout, the search goes so many folders up, and ends at a tree of so many folders.
const MOST_LEVELS: usize = 8;
const MOST_UNMARKED_FOLDERS: usize = 5000;

/// How much of their paths two files share.
fn nearness(a: &Path, b: &Path) -> usize {
    a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Values that are computed once, while others may be asked for.
struct Memos<K, V>(Mutex<HashMap<K, Arc<OnceLock<Arc<V>>>>>);

impl<K, V> Default for Memos<K, V> {
    fn default() -> Memos<K, V> {
        Memos(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V> Memos<K, V> {
    fn get(&self, key: &K, compute: impl FnOnce() -> V) -> Arc<V> {
        let cell = lock(&self.0).entry(key.clone()).or_default().clone();
        cell.get_or_init(|| Arc::new(compute())).clone()
    }

    fn known(&self) -> Vec<(K, Arc<V>)> {
        lock(&self.0)
            .iter()
            .filter_map(|(key, cell)| Some((key.clone(), cell.get()?.clone())))
            .collect()
    }
}

/// A folder to search, and for how many folders.
type Root = (PathBuf, usize);

/// What has been read of all projects.
#[derive(Default)]
pub(crate) struct Discoveries {
    trees: Memos<Root, Tree>,
    /// The same as they were last listed.
    latest: Mutex<HashMap<Root, Tree>>,
    readings: Memos<(Defined, Vec<PathBuf>), Reading>,
}

impl Discoveries {
    /// Whether a file that was read has changed, or one has come or gone that would be.
    pub(crate) fn is_stale(&self) -> bool {
        let has_changed = |(root, tree): (Root, Arc<Tree>)| {
            let mut latest = lock(&self.latest);
            let latest = latest.entry(root.clone()).or_insert_with(|| Tree::clone(&tree));
            latest.list(&root.0, root.1);
            latest.files != tree.files
        };
        self.trees.known().into_iter().any(has_changed)
            || self.readings.known().iter().any(|(_, it)| it.is_stale())
    }
}

/// The project around one folder.
pub(crate) struct Project {
    folder: PathBuf,
    includes: Vec<PathBuf>,
    roots: OnceLock<Vec<Root>>,
    discoveries: Arc<Discoveries>,
    read: Mutex<BTreeMap<String, Arc<Reading>>>,
}

impl Project {
    pub(crate) fn new(
        folder: PathBuf,
        includes: Vec<PathBuf>,
        discoveries: Arc<Discoveries>,
    ) -> Project {
        Project { folder, includes, roots: OnceLock::new(), discoveries, read: Mutex::default() }
    }

    /// Nearest first: the checkouts that hold the folder or, if none does, the folders above it. A
    /// home folder and the like hold much that is no part of one project.
    fn roots(&self) -> &[Root] {
        self.roots.get_or_init(|| {
            let shared = [dirs::home_dir(), Some(std::env::temp_dir())];
            let is_own = |it: &&Path| {
                it.parent().is_some()
                    && shared.iter().flatten().all(|shared| !shared.starts_with(it))
            };
            let above: Vec<_> = self.folder.ancestors().take_while(is_own).collect();
            let is_marked = |it: &&&Path| MARKS.iter().any(|mark| it.join(mark).exists());
            let marked: Vec<_> =
                above.iter().filter(is_marked).map(|&it| (it.into(), MOST_FOLDERS)).collect();
            match marked.is_empty() {
                true => above
                    .into_iter()
                    .take(MOST_LEVELS)
                    .map(|it| (it.into(), MOST_UNMARKED_FOLDERS))
                    .collect(),
                false => marked,
            }
        })
    }

    fn tree(&self, root: &Root) -> Arc<Tree> {
        self.discoveries.trees.get(root, || Tree::new(&root.0, root.1))
    }

    /// Each is listed only when it is reached.
    fn trees(&self) -> impl Iterator<Item = (Arc<Tree>, &Path)> {
        let all = self.roots().iter().map(|root| (self.tree(root), root.0.as_path()));
        itertools::Itertools::take_while_inclusive(all, |(tree, _)| !tree.is_cut_short)
    }

    /// The dialects of the nearest tree that has any. One further off may be another project.
    pub(crate) fn own_dialects(&self) -> Vec<String> {
        let nearest = self.trees().find(|(tree, _)| !tree.dialects.is_empty());
        nearest.map_or(Vec::new(), |(tree, _)| {
            tree.dialects.iter().map(|it| it.name.clone()).collect()
        })
    }

    fn read_in(&self, name: &str, tree: &Tree, root: &Path) -> Option<Arc<Reading>> {
        let alike = tree.dialects.iter().rev().filter(|it| it.name == name);
        let dialect = alike.max_by_key(|it| nearness(&it.home, &self.folder))?;
        let includes = Includes { given: &self.includes, tree: Some((tree, root)) };
        Some(
            self.discoveries.readings.get(&(dialect.clone(), self.includes.clone()), || {
                Reading::new(dialect, &includes)
            }),
        )
    }

    fn read(&self, name: &str) -> Option<Arc<Reading>> {
        let named = self
            .includes
            .iter()
            .map(|folder| (self.tree(&(folder.clone(), MOST_FOLDERS)), folder.as_path()));
        let reading =
            self.trees().chain(named).find_map(|(tree, root)| self.read_in(name, &tree, root))?;
        Some(lock(&self.read).entry(name.into()).or_insert(reading).clone())
    }

    /// For a dialect that is bundled: the MLIR that the project is built with, or the system's.
    fn read_installed(&self, name: &str) -> Option<Arc<Reading>> {
        let of_builds = self.trees().flat_map(|(tree, _)| tree.include_folders.clone());
        let mut roots = of_builds
            .chain(OF_SYSTEM.iter().cloned())
            .map(|folder| (folder.join("mlir"), MOST_FOLDERS));
        roots.find_map(|root| self.read_in(name, &self.tree(&root), &root.0))
    }
}

impl Library for Project {
    fn definitions(&self, dialect: &str) -> Option<Arc<str>> {
        Some(self.read(dialect)?.imported.as_ref()?.text.as_str().into())
    }

    fn dialect_names(&self) -> Vec<String> {
        self.own_dialects()
    }

    fn source(&self, name: &str, may_search: bool) -> Option<Source> {
        let (dialect, _) = name.trim_start_matches(['!', '#']).split_once('.')?;
        let known = lock(&self.read).get(dialect).cloned();
        let reading = known.or_else(|| {
            may_search.then(|| self.read(dialect).or_else(|| self.read_installed(dialect)))?
        })?;
        reading.imported.as_ref()?.sources.iter().find(|it| it.name == name).cloned()
    }

    fn type_names(&self, dialect: &str) -> Vec<String> {
        let reading = self.read(dialect);
        let sources =
            reading.iter().filter_map(|it| it.imported.as_ref()).flat_map(|it| &it.sources);
        sources.map(|it| it.name.clone()).filter(|name| name.starts_with('!')).collect()
    }

    fn gaps(&self) -> Vec<(String, Gap)> {
        lock(&self.read)
            .iter()
            .filter_map(|(dialect, reading)| Some((dialect.clone(), reading.gap()?)))
            .collect()
    }
}
