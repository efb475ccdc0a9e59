//! The open files and the settings.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use mlir_analyzer_ide::{Catalog, Diagnostic, Options, Settings, tflite_report};
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use tower_lsp::lsp_types::{DidChangeTextDocumentParams, PublishDiagnosticsParams, Url};

use crate::capabilities::Abilities;
use crate::config::Config;
use crate::convert::OpenFile;
use crate::notices::Notice;

/// Editors slow down with more than this for one file. Errors come first.
const MOST_DIAGNOSTICS: usize = 1000;
/// Each is sent again after every edit.
const MOST_HINTS: usize = 100;
/// Work on this much new text is long enough to be reported.
const LONG_WORK_BYTES: usize = 1 << 20;
/// After this many changes, what they have freed is given back.
const CHANGES_BETWEEN_TRIMS: usize = 200;

pub(crate) struct State {
    pub(crate) catalog: Catalog,
    pub(crate) abilities: Abilities,
    pub(crate) config: Config,
    pub(crate) files: BTreeMap<Url, OpenFile>,
    /// The files whose diagnostics are yet to be published.
    stale: BTreeSet<Url>,
    /// By the path of their file.
    settings: HashMap<Option<PathBuf>, Settings>,
    notices: UnboundedSender<Notice>,
    give_back: fn(),
    changes_since_trim: usize,
}

/// Long work goes on until this is dropped.
pub(crate) struct Progress(UnboundedSender<Notice>);

impl Drop for Progress {
    fn drop(&mut self) {
        let _ = self.0.send(Notice::Idle);
    }
}

impl State {
    pub(crate) fn new(
        catalog: &'static Catalog,
        notices: UnboundedSender<Notice>,
        give_back: fn(),
    ) -> State {
        let (abilities, config, files, stale, settings, changes_since_trim) = Default::default();
        State {
            catalog: catalog.clone(),
            abilities,
            config,
            files,
            stale,
            settings,
            notices,
            give_back,
            changes_since_trim,
        }
    }

    /// The client may have gone.
    fn tell(&self, notice: Notice) {
        let _ = self.notices.send(notice);
    }

    /// Reports work on that many bytes, if that will take long.
    pub(crate) fn progress(&self, title: &str, bytes: usize) -> Option<Progress> {
        (self.abilities.progress && bytes >= LONG_WORK_BYTES).then(|| {
            self.tell(Notice::Busy(title.into()));
            Progress(self.notices.clone())
        })
    }

    fn settings_for(&mut self, uri: &Url) -> Settings {
        let path = uri.to_file_path().ok().and_then(|path| Settings::find(&path));
        let settings = self.settings.entry(path).or_insert_with_key(|path| {
            let problem = |error: &_| _ = self.notices.send(Notice::Problem(format!("{error}")));
            let loaded = path.as_deref().map(|path| Settings::load(path, &self.catalog));
            let loaded = loaded.and_then(|loaded| loaded.inspect_err(problem).ok());
            loaded.unwrap_or_else(|| Settings::new(&self.catalog))
        });
        settings.clone()
    }

    pub(crate) fn open(&mut self, uri: Url, version: i32, text: &str) {
        let options = Options { most_hints: MOST_HINTS, ..Options::default() };
        let settings = self.settings_for(&uri);
        let document = settings.open(text, options);
        let mut file = OpenFile::new(uri.clone(), version, self.abilities.encoding, document);
        file.tflite = settings.tflite;
        self.stale.insert(uri.clone());
        self.files.insert(uri.clone(), file);
        // The first request would do all this work anyway, on one core and unreported.
        if let Some(_progress) = self.progress("Analysing MLIR", text.len()) {
            self.files[&uri].diagnostics();
        }
    }

    pub(crate) fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Some(file) = self.files.get_mut(&params.text_document.uri) else { return };
        file.change(params.text_document.version, params.content_changes);
        self.stale.insert(params.text_document.uri);
        self.changes_since_trim += 1;
    }

    pub(crate) fn close(&mut self, uri: Url) {
        self.files.remove(&uri);
        self.stale.insert(uri);
        (self.give_back)();
    }

    /// For when nothing else waits.
    pub(crate) fn rest(&mut self) {
        if self.changes_since_trim >= CHANGES_BETWEEN_TRIMS {
            self.changes_since_trim = 0;
            (self.give_back)();
        }
    }

    /// Opens every file again, with the settings and definitions that are now on disk.
    pub(crate) fn reload_settings(&mut self) {
        self.settings.clear();
        for (uri, file) in std::mem::take(&mut self.files) {
            let (version, text) = (file.version, file.document.text());
            drop(file);
            self.open(uri, version, &text);
        }
        self.tell(Notice::Refresh(self.abilities));
    }

    pub(crate) fn configure(&mut self, settings: &Value) {
        match Config::read(settings) {
            Some(Ok(config)) if config != self.config => {
                if config.tflite != self.config.tflite {
                    self.stale.extend(self.files.keys().cloned());
                }
                self.catalog = self.catalog.with_fast_math(config.previews.fast_math);
                self.config = config;
                if !self.files.is_empty() {
                    self.tell(Notice::Refresh(self.abilities));
                }
            }
            Some(Err(problem)) => self.tell(Notice::Problem(problem)),
            _ => {}
        }
    }

    pub(crate) fn take_stale(&mut self) -> Option<Url> {
        self.stale.pop_first()
    }

    /// The editor's settings come before those of the file's project.
    fn tflite_report(&self, file: &OpenFile) -> Vec<Diagnostic> {
        let Some(target) = self.config.tflite.target().or_else(|| file.tflite.clone()) else {
            return Vec::new();
        };
        let _progress = self.progress("Checking for TFLite", file.document.len().into());
        tflite_report(&file.document, &self.catalog.with_fast_math(false), &target)
    }

    /// A file that is closed has none.
    pub(crate) fn publish(&self, uri: Url) {
        let file = self.files.get(&uri);
        let diagnostics = file.map_or(Vec::new(), |file| {
            let unconverted = self.tflite_report(file);
            let mut found: Vec<_> = file.diagnostics().iter().chain(&unconverted).collect();
            found.sort_by_key(|diagnostic| !diagnostic.is_error());
            found.iter().take(MOST_DIAGNOSTICS).map(|it| file.diagnostic(it)).collect()
        });
        let version = file.map(|file| file.version);
        self.tell(Notice::Diagnostics(PublishDiagnosticsParams { uri, diagnostics, version }));
    }
}
