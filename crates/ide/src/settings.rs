//! `mlir-analyzer.toml`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mlir_analyzer_dialects::Registry;
use serde::Deserialize;

use crate::decode;

pub const SETTINGS_FILE: &str = "mlir-analyzer.toml";
const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    /// Checked on its own first, since a later version may have keys that this one lacks.
    #[serde(rename = "version")]
    _version: Option<u32>,
    /// Definition files, relative to the settings file.
    #[serde(default)]
    dialects: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Clone, Default)]
pub struct Settings {
    pub registry: Arc<Registry>,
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
    decode(std::fs::read(path).map_err(|cause| error(path, cause))?)
        .map_err(|_| error(path, "this is not a text file"))
}

impl Settings {
    /// The settings file for a file or a folder: the nearest one in it or above it.
    pub fn find(path: &Path) -> Option<PathBuf> {
        let path = std::path::absolute(path).ok()?;
        path.ancestors()
            .map(|folder| folder.join(SETTINGS_FILE))
            .find(|candidate| candidate.is_file())
    }

    pub fn load(path: &Path) -> Result<Settings, SettingsError> {
        let text = read(path)?;
        let Versioned { version } = toml::from_str(&text).map_err(|cause| error(path, cause))?;
        if let Some(version) = version.filter(|&version| version != VERSION) {
            return Err(error(
                path,
                format!("this is version {version} of the format, and only {VERSION} is known"),
            ));
        }
        let stored: Stored = toml::from_str(&text).map_err(|cause| error(path, cause))?;
        let mut registry = Registry::default();
        for file in stored.dialects.iter().map(|file| path.with_file_name("").join(file)) {
            let join = |errors: Vec<_>| {
                errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
            };
            registry.add(read(&file)?).map_err(|errors| error(&file, join(errors)))?;
        }
        Ok(Settings { registry: Arc::new(registry) })
    }
}
