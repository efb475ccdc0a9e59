//! Finding and reading files.

use mlir_analyzer_driver as driver;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use super::catalog;
use anyhow::{Context, Result, bail};
use mlir_analyzer_driver::SettingsFinder;
use mlir_analyzer_driver::{BinaryFormat, Contents, NotText, Settings, TfliteTarget};
use mlir_analyzer_ide::{Code, Diagnostic, Options, TextRange};

use super::{Refused, report};

/// A file, or standard input, with its database.
pub(super) struct Input {
    pub(super) name: String,
    pub(super) file: crate::File,
    /// Set if the file is not text, in which case the document is empty.
    pub(super) refusal: Option<Diagnostic>,
    /// Set if the file is binary, and its text was made from it.
    pub(super) format: Option<BinaryFormat>,
    /// What bears on the program's results, and is kept only in its locations.
    pub(super) located: Option<&'static str>,
    /// As its settings have it.
    pub(super) tflite: Option<TfliteTarget>,
}

pub(super) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    match is_standard_stream(path) {
        true => driver::read_bytes(io::stdin().lock(), 0),
        false => {
            File::open(path).and_then(|file| driver::read_bytes(&file, file.metadata()?.len()))
        }
    }
}

fn contents(path: &Path, bytes: io::Result<Vec<u8>>) -> Result<Result<Contents, NotText>> {
    match bytes {
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
            Ok(Err(NotText(error.to_string())))
        }
        bytes => Ok(settings_for(path)?
            .read(bytes.with_context(|| format!("cannot read `{}`", path.display()))?)),
    }
}

/// With the arrays of `npz` among its weights.
fn read(path: &Path, npz: Option<&Path>) -> Result<Result<Contents, NotText>> {
    let mut read = contents(path, read_bytes(path))?;
    if let Some((npz, weights)) =
        npz.zip(read.as_mut().ok().and_then(|it| Arc::get_mut(&mut it.weights)))
    {
        let added = std::fs::read(npz)
            .map_err(|it| it.to_string())
            .and_then(|bytes| driver::add_npz(weights, bytes));
        added.map_err(|why| anyhow::anyhow!("cannot read `{}`: {why}", npz.display()))?;
    }
    Ok(read)
}

fn finder() -> MutexGuard<'static, Arc<SettingsFinder>> {
    static FINDER: LazyLock<Mutex<Arc<SettingsFinder>>> =
        LazyLock::new(|| Arc::new(SettingsFinder::new(catalog())).into());
    FINDER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has settings and dialects read again if they have changed, and tells whether they have.
pub(super) fn renew_settings() -> bool {
    let mut finder = finder();
    finder.is_stale().then(|| *finder = Arc::new(SettingsFinder::new(catalog()))).is_some()
}

fn settings_for(path: &Path) -> Result<Settings> {
    let finder = finder().clone();
    Ok(finder.settings_for(path)?)
}

impl Input {
    pub(super) fn open(path: &Path, options: Options) -> Result<Input> {
        Input::of(path, read(path, None)?, options)?.reconsidered(path)
    }

    /// Saves the verification that tells whether the project's own version of a dialect is needed.
    pub(super) fn open_unchecked(path: &Path, options: Options) -> Result<Input> {
        Input::of(path, read(path, None)?, options)?.if_text()
    }

    fn reconsidered(mut self, path: &Path) -> Result<Input> {
        settings_for(path)?.reconsider(&mut self.file.document, true);
        Ok(self)
    }

    /// Also gives the file's bytes.
    pub(super) fn open_exactly(path: &Path) -> Result<(Input, Vec<u8>)> {
        let bytes = read_bytes(path);
        let copy = bytes.as_ref().map_or(Vec::new(), Vec::clone);
        Ok((Input::of(path, contents(path, bytes)?, Options::default())?.reconsidered(path)?, copy))
    }

    fn of(path: &Path, read: Result<Contents, NotText>, options: Options) -> Result<Input> {
        let refusal = read
            .as_ref()
            .err()
            .map(|it| Diagnostic::new(Code::NotText, TextRange::default(), &it.0));
        let Contents { text, weights, format, located } = read.unwrap_or_default();
        let name =
            if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
        let settings = settings_for(path)?;
        let file = crate::File {
            document: settings.open_with(&text, &weights, options),
            catalog: catalog().clone(),
        };
        Ok(Input { name, file, refusal, format, located, tflite: settings.tflite })
    }

    /// For commands that can do nothing with a file that is not text.
    pub(super) fn open_text(path: &Path, options: Options) -> Result<Input> {
        Input::open_with_weights(path, None, options)
    }

    /// The same for a file that may name the arrays of an `.npz`.
    pub(super) fn open_with_weights(
        path: &Path,
        npz: Option<&Path>,
        options: Options,
    ) -> Result<Input> {
        Input::of(path, read(path, npz)?, options)?.reconsidered(path)?.if_text()
    }

    fn if_text(self) -> Result<Input> {
        if self.refusal.is_some() {
            report::show(&self, self.refusal.as_slice())?;
            return Err(Refused.into());
        }
        Ok(self)
    }

    /// For when the program is about to end: freeing a large file piece by piece takes longer than
    /// leaving it to the system.
    pub(super) fn abandon(self) {
        std::mem::forget(self);
    }

    /// Reads the file again, and keeps what has been computed about the parts that are the same.
    pub(super) fn reload(&mut self, path: &Path) -> Result<()> {
        match read(path, None)? {
            Ok(Contents { text, format: None, .. }) if self.format.is_none() => {
                self.file.document.set_text(&text);
                self.refusal = None;
            }
            read => *self = Input::of(path, read, *self.file.document.options())?,
        }
        settings_for(path)?.reconsider(&mut self.file.document, true);
        Ok(())
    }
}

/// Each path that is no folder, and the MLIR files in each that is.
pub(super) fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        settings_for(path)?;
        let finder = finder().clone();
        for file in mlir_analyzer_driver::mlir_files(path, finder) {
            files.push(file?);
        }
    }
    Ok(files)
}

/// The same for a command that would otherwise succeed without having looked at anything.
pub(super) fn expand_some(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let files = expand(paths)?;
    let has_none = |folder: &&PathBuf| !files.iter().any(|file| file.starts_with(folder));
    let empty = paths.iter().filter(|path| path.is_dir()).filter(has_none);
    let empty: Vec<_> = empty.map(|folder| format!("`{}`", folder.display())).collect();
    let message =
        format!("no `.mlir` file that is neither ignored nor excluded is in {}", empty.join(", "));
    if files.is_empty() {
        bail!(message);
    } else if !empty.is_empty() {
        report::tell(&format!("note: {message}"));
    }
    Ok(files)
}
