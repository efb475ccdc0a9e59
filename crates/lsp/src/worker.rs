//! The thread that owns the open files.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc;

use mlir_analyzer_ide::{Options, Settings, Severity};
use tokio::sync::mpsc::UnboundedSender;
use tower_lsp::lsp_types::{
    DidChangeTextDocumentParams, PublishDiagnosticsParams, TextDocumentItem, Url,
};

use crate::convert::{Encoding, OpenFile};

/// Editors slow down with more than this for one file. Errors come first.
const MOST_DIAGNOSTICS: usize = 1000;
/// Each is sent again after every edit.
const MOST_HINTS: usize = 100;
const STACK_BYTES: usize = 64 << 20;

type Job = Box<dyn FnOnce(&mut State) + Send>;

/// What the client is told unasked.
pub(crate) enum Notice {
    Diagnostics(PublishDiagnosticsParams),
    Problem(String),
}

pub(crate) struct Worker {
    jobs: mpsc::Sender<Job>,
}

impl Worker {
    pub(crate) fn start(notices: UnboundedSender<Notice>) -> io::Result<Worker> {
        let (jobs, queue) = mpsc::channel();
        let (files, stale, settings) = Default::default();
        let state = State { encoding: Encoding::Utf16, files, stale, settings, notices };
        std::thread::Builder::new()
            .name("analysis".into())
            .stack_size(STACK_BYTES)
            .spawn(move || work(state, &queue))?;
        Ok(Worker { jobs })
    }

    pub(crate) fn run(&self, job: impl FnOnce(&mut State) + Send + 'static) {
        // The thread outlives the queue.
        let _ = self.jobs.send(Box::new(job));
    }
}

/// Diagnostics wait until the queue is empty, so a version that is superseded is skipped.
fn work(mut state: State, queue: &mpsc::Receiver<Job>) {
    loop {
        let job = queue.try_recv().ok().or_else(|| match state.stale.pop_first() {
            Some(uri) => Some(Box::new(move |state: &mut State| state.publish(uri))),
            None => queue.recv().ok(),
        });
        let Some(job) = job else { return };
        // A panic fails its own request, whose answer is dropped, and no other.
        let _ = catch_unwind(AssertUnwindSafe(|| job(&mut state)));
    }
}

pub(crate) struct State {
    pub(crate) encoding: Encoding,
    files: HashMap<Url, OpenFile>,
    /// The files whose diagnostics are yet to be published.
    stale: BTreeSet<Url>,
    /// By the path of their file.
    settings: HashMap<Option<PathBuf>, Settings>,
    notices: UnboundedSender<Notice>,
}

impl State {
    pub(crate) fn file(&self, uri: &Url) -> Option<&OpenFile> {
        self.files.get(uri)
    }

    fn settings_for(&mut self, uri: &Url) -> &Settings {
        let path = uri.to_file_path().ok().and_then(|path| Settings::find(&path));
        self.settings.entry(path).or_insert_with_key(|path| {
            let loaded = path.as_deref().map_or_else(|| Ok(Settings::default()), Settings::load);
            loaded
                .inspect_err(|error| _ = self.notices.send(Notice::Problem(error.to_string())))
                .unwrap_or_default()
        })
    }

    pub(crate) fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let options = Options { most_hints: MOST_HINTS, ..Options::default() };
        let document = self.settings_for(&uri).open(&text, options);
        self.stale.insert(uri.clone());
        self.files
            .insert(uri.clone(), OpenFile { uri, version, encoding: self.encoding, document });
    }

    pub(crate) fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Some(file) = self.files.get_mut(&params.text_document.uri) else { return };
        for change in params.content_changes {
            match change.range {
                Some(range) => file.document.edit(file.text_range(range), &change.text),
                None => file.document.set_text(&change.text),
            }
        }
        file.version = params.text_document.version;
        self.stale.insert(params.text_document.uri);
    }

    pub(crate) fn close(&mut self, uri: Url) {
        self.files.remove(&uri);
        self.stale.insert(uri);
    }

    /// Opens every file again, with the settings and definitions that are now on disk.
    pub(crate) fn reload_settings(&mut self) {
        self.settings.clear();
        for (uri, file) in std::mem::take(&mut self.files) {
            self.open(TextDocumentItem::new(
                uri,
                "mlir".into(),
                file.version,
                file.document.text(),
            ));
        }
    }

    /// A file that is closed has none.
    fn publish(&self, uri: Url) {
        let file = self.files.get(&uri);
        let diagnostics = file.map_or(Vec::new(), |file| {
            let mut found = mlir_analyzer_ide::diagnostics(&file.document);
            found.sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
            found
                .iter()
                .take(MOST_DIAGNOSTICS)
                .map(|diagnostic| file.diagnostic(diagnostic))
                .collect()
        });
        let version = file.map(|file| file.version);
        let _ = self.notices.send(Notice::Diagnostics(PublishDiagnosticsParams {
            uri,
            diagnostics,
            version,
        }));
    }
}
