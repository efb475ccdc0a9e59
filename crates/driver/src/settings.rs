//! `mlir-analyzer.toml`.

use std::collections::BTreeMap;
use std::collections::HashMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::Mutex;
use std::sync::OnceLock;
use std::sync::PoisonError;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use mlir_analyzer_db::{Document, Options, Severities};
use mlir_analyzer_ir::Name;
use mlir_analyzer_ir::{Code, Severity};
use mlir_analyzer_rewrite::Catalog;
use mlir_analyzer_semantics::Registry;
use serde::Deserialize;

use crate::Contents;
use crate::NotText;
use crate::Stamp;
use crate::Weights;
use crate::input::read_small_text;
use crate::project::Discoveries;
use crate::project::Project;
use crate::{TfliteTarget, code_named};

pub const SETTINGS_FILE: &str = "mlir-analyzer.toml";
const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Stored {
    /// Checked on its own first, since a later version may have keys that this one lacks.
    #[serde(rename = "version")]
    _version: Option<u32>,
    /// Definition files, relative to the settings file.
    #[serde(default)]
    dialects: Vec<PathBuf>,
    /// Folders with TableGen files, relative to the settings file.
    #[serde(default)]
    includes: Vec<PathBuf>,
    find_dialects: Option<bool>,
    /// Patterns as in a `.gitignore` beside the settings file.
    #[serde(default)]
    exclude: Vec<String>,
    #[serde(default)]
    severity: BTreeMap<StoredCode, StoredSeverity>,
    tflite: Option<TfliteTarget>,
    #[serde(default)]
    rule: Vec<crate::rules::StoredRule>,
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
    /// `None` if no dialect is to be looked for.
    includes: Option<Vec<PathBuf>>,
    project: Option<Arc<Project>>,
    /// The registry in which the project's versions of bundled dialects hold, if it has any.
    own_versions: Arc<OnceLock<Option<Arc<Registry>>>>,
    /// The definition files that were read.
    listed: Vec<PathBuf>,
    severities: Severities,
    pub lints: Vec<mlir_analyzer_db::Lint>,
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
    read_small_text(path).map_err(|why| error(path, why))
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

fn with_weights(registry: &Arc<Registry>, weights: &Arc<Weights>) -> Arc<Registry> {
    if weights.is_empty() {
        registry.clone()
    } else {
        Arc::new(registry.with_weights(weights.clone()))
    }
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
        let (project, own_versions, listed, severities, excluded, tflite) = Default::default();
        let (registry, includes) = (catalog.registry().clone(), Some(Vec::new()));
        let lints = catalog.extensions::<mlir_analyzer_db::Lint>().cloned().collect();
        Settings {
            registry,
            includes,
            project,
            own_versions,
            listed,
            severities,
            lints,
            excluded,
            tflite,
        }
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
        let listed: Vec<_> = stored.dialects.iter().map(|file| folder.join(file)).collect();
        let includes: Vec<_> =
            stored.includes.iter().filter_map(|it| plain(&folder.join(it)).ok()).collect();
        if let Some(absent) = includes.iter().find(|it| !it.is_dir()) {
            return Err(error(path, format!("`{}` in `includes` is no folder", absent.display())));
        }
        for file in &listed {
            let join = |errors: Vec<_>| {
                errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
            };
            registry.add(read(file)?).map_err(|errors| error(file, join(errors)))?;
        }
        let excluded = stored.excluded(&folder).map_err(|cause| error(path, cause))?;
        let mut defaults = Settings::new(catalog);
        defaults.lints.extend(
            crate::rules::lints(&stored.rule, &registry).map_err(|cause| error(path, cause))?,
        );
        Ok(Settings {
            registry: Arc::new(registry),
            severities: stored.severities(),
            excluded: Some(Arc::new(excluded)),
            tflite: stored.tflite,
            includes: (stored.find_dialects != Some(false)).then_some(includes),
            listed,
            ..defaults
        })
    }

    /// The same, with the dialects of the project around `folder`.
    fn in_folder(&self, folder: &Path, discoveries: &Arc<Discoveries>) -> Settings {
        let Some(includes) = self.includes.clone() else { return self.clone() };
        let project = Arc::new(Project::new(folder.into(), includes, discoveries.clone()));
        let registry = Arc::new(self.registry.with_library(project.clone(), false));
        Settings { registry, project: Some(project), own_versions: Arc::default(), ..self.clone() }
    }

    /// Reads the document again with the project's own versions of bundled dialects, if it has such
    /// and the bundled ones do not explain the text. So a file that they do explain costs no search.
    /// Tells whether it has.
    pub fn reconsider(&self, document: &mut Document, is_new: bool) -> bool {
        let (Some(project), registry) = (&self.project, &self.registry) else { return false };
        let is_settled =
            document.registry().prefers_library() || matches!(self.own_versions.get(), Some(None));
        let is_unknown = |(name, _): (Name, _)| {
            registry.is_bundled(name.dialect()) && registry.info(name).is_none()
        };
        if is_settled
            || document.first_error(document.range()).is_none()
                && !(is_new && document.op_names().any(is_unknown))
        {
            return false;
        }
        let own = self.own_versions.get_or_init(|| {
            let has_any = project.own_dialects().iter().any(|name| registry.is_bundled(name));
            has_any.then(|| Arc::new(registry.with_library(project.clone(), true)))
        });
        let own = own.as_ref().map(|own| with_weights(own, document.registry().shared_weights()));
        own.map(|own| *document = document.with_registry(own)).is_some()
    }

    /// The text of a file, be it binary.
    pub fn read(&self, bytes: Vec<u8>) -> Result<Contents, NotText> {
        Contents::read(bytes, &self.registry)
    }

    /// A document that follows these settings.
    pub fn open(&self, text: &str, options: Options) -> Document {
        self.open_with(text, &Arc::default(), options)
    }

    /// The same for a text that names these weights.
    pub fn open_with(&self, text: &str, weights: &Arc<Weights>, options: Options) -> Document {
        let options = Options { severities: self.severities, ..options };
        let mut document = Document::new(text, with_weights(&self.registry, weights), options);
        self.lints.iter().for_each(|lint| document.add_lint(lint.clone()));
        document
    }

    /// Whether a search for files passes over this one, or this folder.
    pub fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        let patterns = self.excluded.as_ref().filter(|patterns| !patterns.is_empty());
        patterns
            .is_some_and(|it| plain(path).is_ok_and(|path| it.matched(path, is_folder).is_ignore()))
    }
}

/// Finds the settings of each file, and reads each settings file and each project once.
pub struct SettingsFinder {
    catalog: Catalog,
    discoveries: Arc<Discoveries>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    by_file: HashMap<Option<PathBuf>, Result<Settings, SettingsError>>,
    /// Each with its settings file.
    by_folder: HashMap<PathBuf, (Option<PathBuf>, Result<Settings, SettingsError>)>,
    stamps: Vec<(PathBuf, Stamp)>,
}

impl SettingsFinder {
    pub fn new(catalog: &Catalog) -> SettingsFinder {
        SettingsFinder {
            catalog: catalog.clone(),
            discoveries: Arc::default(),
            known: Mutex::default(),
        }
    }

    /// For a file, which need not exist, or for those in a folder.
    pub fn settings_for(&self, path: &Path) -> Result<Settings, SettingsError> {
        let mut folder = plain(path).map_err(|cause| error(path, cause))?;
        if !folder.is_dir() {
            folder.pop();
        }
        let Known { by_file, by_folder, stamps } =
            &mut *self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let load = |file: &Option<PathBuf>| {
            let Some(file) = file else { return Ok(Settings::new(&self.catalog)) };
            stamps.push((file.clone(), Stamp::of(file)));
            let loaded = Settings::load(file, &self.catalog);
            let others =
                loaded.as_ref().map_or_else(|it| std::slice::from_ref(&it.path), |it| &it.listed);
            stamps.extend(others.iter().map(|path| (path.clone(), Stamp::of(path))));
            loaded
        };
        let (_, settings) = by_folder.entry(folder).or_insert_with_key(|folder| {
            let file = Settings::find(folder);
            let stored = by_file.entry(file.clone()).or_insert_with_key(load).clone();
            (file, stored.map(|it| it.in_folder(folder, &self.discoveries)))
        });
        settings.clone()
    }

    /// Whether a new finder would give other settings for a path that this one was asked about.
    pub fn is_stale(&self) -> bool {
        let known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let has_changed = known.stamps.iter().any(|(path, stamp)| Stamp::of(path) != *stamp)
            || known.by_folder.iter().any(|(folder, (file, _))| Settings::find(folder) != *file);
        drop(known);
        has_changed || self.discoveries.is_stale()
    }
}
