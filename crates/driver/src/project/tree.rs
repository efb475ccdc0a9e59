//! The TableGen files under a folder. Only the folders that have changed are listed again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Stamp;
use super::dialects::{Defined, defined_in};
use super::{cache, includes};

/// A smaller tree is listed as quickly as its cache is read.
const FEWEST_CACHED: usize = 32;
pub(super) const COMPILE_COMMANDS: &str = "tablegen_compile_commands.yml";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Folder {
    stamp: Stamp,
    folders: Vec<String>,
    files: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tree {
    folders: BTreeMap<String, Folder>,
    pub(super) files: Vec<(PathBuf, Stamp)>,
    pub(super) dialects: Vec<Defined>,
    /// Those that the builds in it give TableGen.
    pub(super) include_folders: Vec<PathBuf>,
    /// Whether it has more folders than were listed.
    pub(super) is_cut_short: bool,
}

impl Folder {
    /// Links to folders are not followed, so that no search leaves its tree.
    fn list(path: &Path, stamp: Stamp) -> Folder {
        let mut folder = Folder { stamp, ..Folder::default() };
        let mut is_generated = false;
        for entry in path.read_dir().into_iter().flatten().flatten() {
            let Ok(name) = entry.file_name().into_string() else { continue };
            is_generated |= ["CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg"].contains(&&*name);
            if entry.file_type().is_ok_and(|it| it.is_dir()) {
                folder.folders.extend(
                    Some(name).filter(|name| !name.starts_with('.') && name != "node_modules"),
                );
            } else if name.ends_with(".td") || name.ends_with(".td.inc") || name == COMPILE_COMMANDS
            {
                folder.files.push(name);
            }
        }
        if is_generated {
            folder.folders.clear();
            folder.files.retain(|name| name == COMPILE_COMMANDS);
        }
        folder.folders.sort();
        folder.files.sort();
        folder
    }
}

impl Tree {
    pub(super) fn new(root: &Path, most_folders: usize) -> Tree {
        let key = ("tree", root, most_folders);
        let mut tree: Tree = cache::load(&key).unwrap_or_default();
        let (folders, files) = (tree.folders.clone(), std::mem::take(&mut tree.files));
        tree.list(root, most_folders);
        if tree.files != files {
            let (commands, sources): (Vec<_>, Vec<_>) = tree
                .files
                .iter()
                .map(|(path, _)| path.as_path())
                .partition(|it| it.ends_with(COMPILE_COMMANDS));
            tree.dialects = defined_in(&sources);
            tree.include_folders = includes::of_builds(&commands);
        }
        if (tree.files != files || tree.folders != folders)
            && tree.folders.len() + tree.files.len() >= FEWEST_CACHED
        {
            cache::store(&key, &tree);
        }
        tree
    }

    /// Brings the folders and the files up to date.
    pub(super) fn list(&mut self, root: &Path, most_folders: usize) {
        let mut known = std::mem::take(&mut self.folders);
        let mut pending = std::collections::VecDeque::from([String::new()]);
        self.files.clear();
        while let Some(relative) = pending.pop_front().filter(|_| self.folders.len() < most_folders)
        {
            let path = root.join(&relative);
            let stamp = Stamp::of(&path);
            let folder = known
                .remove(&relative)
                .filter(|it| it.stamp == stamp)
                .unwrap_or_else(|| Folder::list(&path, stamp));
            pending.extend(
                folder
                    .folders
                    .iter()
                    .map(|name| format!("{relative}{name}{}", std::path::MAIN_SEPARATOR)),
            );
            self.files.extend(
                folder.files.iter().map(|name| (path.join(name), Stamp::of(&path.join(name)))),
            );
            self.folders.insert(relative, folder);
        }
        self.is_cut_short = self.folders.len() >= most_folders;
    }
}
