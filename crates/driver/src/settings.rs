//! `mlir-analyzer.toml`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use mlir_analyzer_db::{Document, Options, Severities};
use mlir_analyzer_ir::{Code, Severity};
use mlir_analyzer_rewrite::Catalog;
use mlir_analyzer_semantics::Registry;
use serde::Deserialize;

use crate::{TfliteTarget, code_named, decode};

pub const SETTINGS_FILE: &str = "mlir-analyzer.toml";
const VERSION: u32 = 1;
/// Of settings or of definitions. Those of all TensorFlow's ops take less than 1 MB.
const MOST_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    /// Checked on its own first, since a later version may have keys that this one lacks.
    #[serde(rename = "version")]
    _version: Option<u32>,
    /// Definition files, relative to the settings file.
    #[serde(default)]
    dialects: Vec<PathBuf>,
    /// Patterns as in a `.gitignore` beside the settings file.
    #[serde(default)]
    exclude: Vec<String>,
    #[serde(default)]
    severity: BTreeMap<StoredCode, StoredSeverity>,
    tflite: Option<TfliteTarget>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct StoredCode(Code);

impl TryFrom<String> for StoredCode {
    type Error = String;

    fn try_from(name: String) -> Result<StoredCode, String> {
        code_named(&name).map(StoredCode)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredSeverity {
    Error,
    Warning,
    Hint,
    Off,
}

impl Stored {
    fn severities(&self) -> Severities {
        let mut severities = Severities::default();
        for (StoredCode(code), stored) in &self.severity {
            let severity = match stored {
                StoredSeverity::Error => Some(Severity::Error),
                StoredSeverity::Warning => Some(Severity::Warning),
                StoredSeverity::Hint => Some(Severity::Hint),
                StoredSeverity::Off => None,
            };
            severities.set(*code, severity);
        }
        severities
    }

    fn excluded(&self, folder: &Path) -> Result<Gitignore, ignore::Error> {
        let mut patterns = GitignoreBuilder::new(plain(folder)?);
        self.exclude.iter().try_for_each(|pattern| patterns.add_line(None, pattern).map(drop))?;
        patterns.build()
    }
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Clone)]
pub struct Settings {
    registry: Arc<Registry>,
    severities: Severities,
    excluded: Option<Arc<Gitignore>>,
    /// Set if files are to be checked for conversion to TFLite.
    pub tflite: Option<TfliteTarget>,
}

#[derive(Clone, Debug)]
pub struct SettingsError {
    pub path: PathBuf,
    pub message: String,
}

impl fmt::Display for SettingsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path.display(), self.message.trim_end())
    }
}

impl std::error::Error for SettingsError {}

fn error(path: &Path, message: impl fmt::Display) -> SettingsError {
    SettingsError { path: path.into(), message: message.to_string() }
}

fn read(path: &Path) -> Result<String, SettingsError> {
    // A workspace may name a device or a pipe, which would never end.
    let about = path.metadata().map_err(|cause| error(path, cause))?;
    if !about.is_file() || about.len() > MOST_BYTES {
        return Err(error(path, format!("this is not a file of at most {} MB", MOST_BYTES >> 20)));
    }
    decode(std::fs::read(path).map_err(|cause| error(path, cause))?)
        .map_err(|_| error(path, "this is not a text file"))
}

/// Absolute, and without `..`, so that its ancestors are the folders that hold it.
fn plain(path: &Path) -> std::io::Result<PathBuf> {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path))?.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    Ok(plain)
}

impl Settings {
    /// The settings file for a file or a folder: the nearest one in it or above it.
    pub fn find(path: &Path) -> Option<PathBuf> {
        let path = plain(path).ok()?;
        path.ancestors()
            .map(|folder| folder.join(SETTINGS_FILE))
            .find(|candidate| candidate.is_file())
    }

    /// Those of a file that has no settings file.
    pub fn new(catalog: &Catalog) -> Settings {
        let (severities, excluded, tflite) = Default::default();
        Settings { registry: catalog.registry().clone(), severities, excluded, tflite }
    }

    pub fn load(path: &Path, catalog: &Catalog) -> Result<Settings, SettingsError> {
        let text = read(path)?;
        let Versioned { version } = toml::from_str(&text).map_err(|cause| error(path, cause))?;
        if let Some(version) = version.filter(|&version| version != VERSION) {
            return Err(error(
                path,
                format!("this is version {version} of the format, and only {VERSION} is known"),
            ));
        }
        let stored: Stored = toml::from_str(&text).map_err(|cause| error(path, cause))?;
        let (folder, mut registry) = (path.with_file_name(""), catalog.new_registry());
        for file in stored.dialects.iter().map(|file| folder.join(file)) {
            let join = |errors: Vec<_>| {
                errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
            };
            registry.add(read(&file)?).map_err(|errors| error(&file, join(errors)))?;
        }
        let excluded = stored.excluded(&folder).map_err(|cause| error(path, cause))?;
        Ok(Settings {
            registry: Arc::new(registry),
            severities: stored.severities(),
            excluded: Some(Arc::new(excluded)),
            tflite: stored.tflite,
        })
    }

    /// A document that follows these settings.
    pub fn open(&self, text: &str, options: Options) -> Document {
        let options = Options { severities: self.severities, ..options };
        Document::new(text, self.registry.clone(), options)
    }

    /// Whether a search for files passes over this one, or this folder.
    pub fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        let patterns = self.excluded.as_ref().filter(|patterns| !patterns.is_empty());
        patterns
            .is_some_and(|it| plain(path).is_ok_and(|path| it.matched(path, is_folder).is_ignore()))
    }
}
