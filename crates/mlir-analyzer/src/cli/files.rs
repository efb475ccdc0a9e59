//! Finding, reading and writing files.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::{Context, Result};
use mlir_analyzer_ide::{
    Code, Diagnostic, Document, NotText, Options, Settings, TextRange, decode,
};

/// A file, or standard input, with its database.
pub(super) struct Input {
    pub(super) name: String,
    pub(super) document: Document,
    /// Set if the file is not text, in which case the document is empty.
    pub(super) refusal: Option<Diagnostic>,
}

fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = match is_standard_stream(path) {
        true => io::stdin().read_to_end(&mut bytes).map(|_| bytes),
        false => std::fs::read(path),
    };
    read.with_context(|| format!("cannot read `{}`", path.display()))
}

fn read_text(path: &Path) -> Result<(String, Option<Diagnostic>)> {
    Ok(match decode(read_bytes(path)?) {
        Ok(text) => (text, None),
        Err(NotText(reason)) => {
            (String::new(), Some(Diagnostic::new(Code::NotText, TextRange::default(), reason)))
        }
    })
}

fn settings_for(path: &Path) -> Result<Settings> {
    static LOADED: LazyLock<Mutex<HashMap<Option<PathBuf>, Settings>>> =
        LazyLock::new(Mutex::default);
    let (file, mut loaded) =
        (Settings::find(path), LOADED.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some(settings) = loaded.get(&file) {
        return Ok(settings.clone());
    }
    let settings = file.as_deref().map_or_else(|| Ok(Settings::default()), Settings::load)?;
    Ok(loaded.entry(file).or_insert(settings).clone())
}

impl Input {
    pub(super) fn open(path: &Path, options: Options) -> Result<Input> {
        let (text, refusal) = read_text(path)?;
        let name =
            if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
        Ok(Input {
            name,
            document: Document::new(&text, settings_for(path)?.registry, options),
            refusal,
        })
    }

    /// Reads the file again, and keeps what has been computed about the parts that are the same.
    pub(super) fn reload(&mut self, path: &Path) -> Result<()> {
        let (text, refusal) = read_text(path)?;
        self.document.set_text(&text);
        self.refusal = refusal;
        Ok(())
    }
}

/// Each path that is no folder, and the `.mlir` files in each that is, but for ignored ones.
pub(super) fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        for entry in ignore::WalkBuilder::new(path).sort_by_file_name(Ord::cmp).build() {
            let found = entry?.into_path();
            files.extend(
                (found.extension().is_some_and(|it| it == "mlir") && !found.is_dir())
                    .then_some(found),
            );
        }
    }
    Ok(files)
}

/// Writes to standard output, or replaces a file in one step so that it is never half-written.
pub(super) fn write(path: &Path, text: &str) -> Result<()> {
    if is_standard_stream(path) {
        let mut out = io::stdout().lock();
        out.write_all(text.as_bytes())?;
        return Ok(out.flush()?);
    }
    replace(path, text).with_context(|| format!("cannot write `{}`", path.display()))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let existing = std::fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|it| !it.is_file()) {
        return std::fs::write(path, text);
    }
    // Following links keeps them.
    let target = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(target.with_file_name(""), create)?;
    file.write_all(text.as_bytes())?;
    existing.map_or(Ok(()), |it| file.as_file().set_permissions(it.permissions()))?;
    file.persist(target)?;
    Ok(())
}
