//! The MLIR files in a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder};

use crate::{SettingsFinder, is_mlir};

/// But for ignored and excluded ones. What cannot be searched is listed too, so that reading it
/// tells why.
pub fn mlir_files(
    folder: &Path,
    finder: Arc<SettingsFinder>,
) -> impl Iterator<Item = Result<PathBuf, ignore::Error>> + use<> {
    let is_wanted = move |entry: &DirEntry| {
        let (path, is_folder) = (entry.path(), entry.file_type().is_some_and(|it| it.is_dir()));
        // A pipe or a device may never end. A broken link is worth an error.
        let is_input = is_mlir(path) && path.metadata().ok().is_none_or(|it| it.is_file());
        let settings = || finder.settings_for(path.parent()?).ok();
        (is_folder || is_input) && settings().is_none_or(|it| !it.excludes(path, is_folder))
    };
    let walk = WalkBuilder::new(folder).sort_by_file_name(Ord::cmp).filter_entry(is_wanted).build();
    walk.filter_map(|entry| match entry {
        Ok(entry) => Some(entry.into_path()).filter(|it| !it.is_dir()).map(Ok),
        Err(ignore::Error::WithPath { path, .. }) => Some(Ok(path)),
        Err(error) => Some(Err(error)),
    })
}
