//! Finding the file that an `include` names.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;

use super::nearness;
use super::tree::Tree;
use crate::input::read_small_text;

/// The include folders that some `tablegen_compile_commands.yml` name.
pub(super) fn of_builds(commands: &[&Path]) -> Vec<PathBuf> {
    let texts: Vec<_> = commands.iter().filter_map(|path| read_small_text(path).ok()).collect();
    let lists = texts
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(|line| line.trim().strip_prefix("includes:"));
    let folders = lists.flat_map(|list| list.trim().trim_matches('"').split(';')).unique();
    folders.filter(|it| is_local(it)).map(PathBuf::from).filter(|it| it.is_absolute()).collect()
}

/// Merely looking for a file on a network share would contact its host.
fn is_local(path: &str) -> bool {
    !path.bytes().take(2).all(|byte| b"/\\".contains(&byte))
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).sorted()
}

/// Those of the installations of MLIR on this machine: the ones on the `PATH`, and then the newest.
pub(super) static OF_SYSTEM: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let on_path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&on_path)
        .filter_map(|bin| Some(bin.parent().filter(|it| it.is_absolute())?.to_owned()));
    let version = |prefix: &PathBuf| {
        let suffix =
            prefix.file_name()?.to_str()?.strip_prefix("llvm")?.trim_start_matches(['-', '@']);
        if suffix.is_empty() { Some(u32::MAX) } else { suffix.parse().ok() }
    };
    let packaged = ["/usr/lib", "/usr/lib64", "/opt/homebrew/opt", "/usr/local/opt"]
        .into_iter()
        .flat_map(|it| subfolders(Path::new(it)));
    let packaged = packaged.filter(|it| version(it).is_some()).sorted_by_key(version).rev();
    let prefixes = on_path.chain(packaged).chain(["/usr/local", "/usr"].map(PathBuf::from));
    prefixes
        .map(|it| it.join("include"))
        .unique()
        .filter(|it| it.join("mlir/IR/OpBase.td").is_file())
        .collect()
});

pub(super) struct Includes<'a> {
    /// Those that the user has named.
    pub(super) given: &'a [PathBuf],
    /// The project, and its folder.
    pub(super) tree: Option<(&'a Tree, &'a Path)>,
}

impl Includes<'_> {
    pub(super) fn find(&self, name: &str, from: &Path) -> Option<PathBuf> {
        let under = |folder: &Path| Some(folder.join(name)).filter(|path| path.is_file());
        let in_any = |folders: &[PathBuf]| folders.iter().find_map(|it| under(it));
        let in_project = || {
            let (tree, _) = self.tree?;
            let alike = tree.files.iter().map(|(path, _)| path).filter(|path| path.ends_with(name));
            in_any(&tree.include_folders)
                .or_else(|| alike.max_by_key(|path| nearness(path, from)).cloned())
        };
        // Dependencies are often checked out side by side.
        let beside_project = || {
            subfolders(self.tree?.1.parent()?)
                .find_map(|it| under(&it).or_else(|| under(&it.join("include"))))
        };
        is_local(name).then_some(())?;
        (in_any(self.given).or_else(|| from.ancestors().skip(1).find_map(under)))
            .or_else(in_project)
            .or_else(|| in_any(&OF_SYSTEM))
            .or_else(beside_project)
    }
}
