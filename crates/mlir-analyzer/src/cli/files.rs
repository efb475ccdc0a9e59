//! Finding and reading files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use super::catalog;
use anyhow::{Context, Result, bail};
use mlir_analyzer_driver::SettingsFinder;
use mlir_analyzer_driver::{
    LARGEST_FILE, NotText, Settings, TOO_LARGE, TfliteTarget, binary_format, decode,
};
use mlir_analyzer_ide::{Code, Diagnostic, Options, TextRange};

use super::{Refused, report};

/// Enough to tell text from anything else.
const SNIFFED_BYTES: u64 = 1024;

/// A file, or standard input, with its database.
pub(super) struct Input {
    pub(super) name: String,
    pub(super) file: crate::File,
    /// Set if the file is not text, in which case the document is empty.
    pub(super) refusal: Option<Diagnostic>,
    /// As its settings have it.
    pub(super) tflite: Option<TfliteTarget>,
}

pub(super) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Stops early in a stream that is binary or too long, since such a one may never end.
fn read_stream(mut stream: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.by_ref().take(SNIFFED_BYTES).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == SNIFFED_BYTES && binary_format(&bytes).is_none() {
        bytes.try_reserve_exact(length as usize)?;
        stream.take(LARGEST_FILE).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = match is_standard_stream(path) {
        true => read_stream(io::stdin().lock(), 0),
        false => File::open(path).and_then(|file| read_stream(&file, file.metadata()?.len())),
    };
    read.with_context(|| format!("cannot read `{}`", path.display()))
}

fn read_text(path: &Path) -> Result<(String, Option<Diagnostic>)> {
    let is_too_large = path.metadata().is_ok_and(|it| it.len() > LARGEST_FILE);
    Ok(or_refusal(if is_too_large { Err(TOO_LARGE) } else { decode(read_bytes(path)?) }))
}

fn or_refusal(decoded: Result<String, NotText>) -> (String, Option<Diagnostic>) {
    match decoded {
        Ok(text) => (text, None),
        Err(NotText(reason)) => {
            (String::new(), Some(Diagnostic::new(Code::NotText, TextRange::default(), reason)))
        }
    }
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
        Input::of(path, read_text(path)?, options)?.reconsidered(path)
    }

    /// Saves the verification that tells whether the project's own version of a dialect is needed.
    pub(super) fn open_unchecked(path: &Path, options: Options) -> Result<Input> {
        Input::of(path, read_text(path)?, options)?.if_text()
    }

    fn reconsidered(mut self, path: &Path) -> Result<Input> {
        settings_for(path)?.reconsider(&mut self.file.document, true);
        Ok(self)
    }

    /// Also gives the file's bytes.
    pub(super) fn open_exactly(path: &Path) -> Result<(Input, Vec<u8>)> {
        let bytes = read_bytes(path)?;
        Ok((
            Input::of(path, or_refusal(decode(bytes.clone())), Options::default())?
                .reconsidered(path)?,
            bytes,
        ))
    }

    fn of(
        path: &Path,
        (text, refusal): (String, Option<Diagnostic>),
        options: Options,
    ) -> Result<Input> {
        let name =
            if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
        let settings = settings_for(path)?;
        let file =
            crate::File { document: settings.open(&text, options), catalog: catalog().clone() };
        Ok(Input { name, file, refusal, tflite: settings.tflite })
    }

    /// For commands that can do nothing with a file that is not text.
    pub(super) fn open_text(path: &Path, options: Options) -> Result<Input> {
        Input::open(path, options)?.if_text()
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
        let (text, refusal) = read_text(path)?;
        self.file.document.set_text(&text);
        settings_for(path)?.reconsider(&mut self.file.document, true);
        self.refusal = refusal;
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
