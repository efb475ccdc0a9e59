//! The open files, and the way of each message to the lane of its file. Nothing here waits.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mlir_analyzer_driver::SettingsFinder;
use mlir_analyzer_ide::Cancellation;
use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{
    DidChangeTextDocumentParams, PublishDiagnosticsParams, TextDocumentItem, Url,
};

use crate::capabilities::Abilities;
use crate::config::Config;
use crate::handlers::Context;
use crate::lane::{self, Job, Pace, Queue};
use crate::notices::Notice;
use crate::state::State;

/// For this long after an edit, another is likely to follow.
const TYPING: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(crate) struct Workspace(Arc<Mutex<Files>>);

struct Files {
    state: Arc<State>,
    open: BTreeMap<Url, File>,
}

struct File {
    queue: Queue,
    /// The newest that has arrived, which the lane may not have reached yet.
    version: i32,
    edited: Option<Instant>,
    /// At least its length.
    bytes: usize,
    publishing: CancelOnDrop,
}

#[derive(Default)]
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl File {
    fn send(&self, job: Job, state: &Arc<State>, cancellation: Cancellation) {
        // A request that finds its lane gone is dropped, and so fails.
        let _ = self.queue.send((job, state.clone(), cancellation));
    }

    /// Has the diagnostics published, after `change`.
    fn renew(&mut self, change: Option<Job>, state: &Arc<State>) {
        self.publishing = CancelOnDrop::default();
        for job in change.into_iter().chain([Job::Publish]) {
            self.send(job, state, self.publishing.0.clone());
        }
    }
}

impl Workspace {
    pub(crate) fn new(state: State) -> Workspace {
        Workspace(Arc::new(Mutex::new(Files { state: Arc::new(state), open: BTreeMap::new() })))
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn abilities(&self) -> Abilities {
        self.files().state.abilities
    }

    pub(crate) fn set_abilities(&self, abilities: Abilities) {
        Arc::make_mut(&mut self.files().state).abilities = abilities;
    }

    pub(crate) fn uris(&self) -> Vec<Url> {
        self.files().open.keys().cloned().collect()
    }

    pub(crate) fn version(&self, uri: &Url) -> Option<i32> {
        self.files().open.get(uri).map(|file| file.version)
    }

    pub(crate) fn open(&self, item: TextDocumentItem) {
        let Files { state, open } = &mut *self.files();
        let (uri, version, bytes) = (item.uri.clone(), item.version, item.text.len());
        match lane::start(item, state.clone()) {
            Ok(queue) => {
                let mut file = File {
                    queue,
                    version,
                    edited: None,
                    bytes,
                    publishing: CancelOnDrop::default(),
                };
                file.renew(None, state);
                open.insert(uri, file);
            }
            Err(error) => state.tell(Notice::Problem(format!("cannot open {uri}: {error}"))),
        }
    }

    pub(crate) fn change(&self, params: DidChangeTextDocumentParams) {
        let Files { state, open } = &mut *self.files();
        let Some(file) = open.get_mut(&params.text_document.uri) else { return };
        (file.version, file.edited) = (params.text_document.version, Some(Instant::now()));
        for change in &params.content_changes {
            file.bytes = change.text.len() + if change.range.is_some() { file.bytes } else { 0 };
        }
        file.renew(Some(Job::Change(file.version, params.content_changes)), state);
    }

    pub(crate) fn close(&self, uri: Url) {
        let Files { state, open } = &mut *self.files();
        open.remove(&uri);
        state.runs.forget(&uri);
        state.tell(Notice::Diagnostics(PublishDiagnosticsParams::new(uri, Vec::new(), None)));
    }

    /// Has the client show the file's diagnostics, lenses and hints anew.
    pub(crate) fn show_again(&self, uri: &Url) {
        let Files { state, open } = &mut *self.files();
        if let Some(file) = open.get_mut(uri) {
            file.renew(None, state);
            state.tell(Notice::Refresh(Abilities { refreshes_tokens: false, ..state.abilities }));
        }
    }

    pub(crate) fn state(&self) -> Arc<State> {
        self.files().state.clone()
    }

    /// Opens each file again if settings, definitions or TableGen files have changed.
    pub(crate) async fn renew_settings(&self) {
        let finder = self.state().settings.clone();
        if !tokio::task::spawn_blocking(move || finder.is_stale()).await.unwrap_or(false) {
            return;
        }
        let Files { state, open } = &mut *self.files();
        let new = Arc::make_mut(state);
        (new.settings, new.problems) =
            (Arc::new(SettingsFinder::new(&new.catalog)), Arc::default());
        open.values_mut().for_each(|file| file.renew(Some(Job::Reload), state));
        state.tell(Notice::Refresh(state.abilities));
    }

    pub(crate) fn configure(&self, settings: &Value) {
        let Files { state, open } = &mut *self.files();
        match Config::read(settings) {
            Some(Ok(config)) if config != state.config => {
                let (has_new_target, new) =
                    (config.tflite != state.config.tflite, Arc::make_mut(state));
                new.tools.configure(config.tools.clone(), config.time_limit());
                (new.catalog, new.config) =
                    (new.catalog.with_fast_math(config.previews.fast_math), config);
                open.values_mut()
                    .filter(|_| has_new_target)
                    .for_each(|file| file.renew(None, state));
                if !open.is_empty() {
                    state.tell(Notice::Refresh(state.abilities));
                }
            }
            Some(Err(problem)) => state.tell(Notice::Problem(problem)),
            _ => {}
        }
    }

    /// Waits for a pause in the typing, if the file has more than so many bytes. It fails if a key comes first.
    pub(crate) async fn pause(&self, uri: Option<&Url>, bytes: usize) -> Result<()> {
        let edited = || self.files().open.get(uri?).filter(|file| file.bytes > bytes)?.edited;
        let last = edited();
        if let Some(left) = last.and_then(|last| TYPING.checked_sub(last.elapsed())) {
            tokio::time::sleep(left).await;
        }
        if edited() == last { Ok(()) } else { Err(Error::content_modified()) }
    }

    /// The request is queued at once. Dropping the future cancels it.
    pub(crate) fn ask<T, F>(
        &self,
        uri: Option<&Url>,
        pace: Pace,
        answer: F,
    ) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: Fn(&Context<'_>) -> Result<T> + Send + 'static,
    {
        let ((sender, receiver), guard) = (oneshot::channel(), CancelOnDrop::default());
        let mut sender = Some(sender);
        let mut request = move |context: &Context<'_>| {
            let result = answer(context);
            sender.take().map(|sender| sender.send(result));
        };
        let Files { state, open } = &*self.files();
        match uri.and_then(|uri| open.get(uri)) {
            Some(file) => file.send(Job::Answer(pace, Box::new(request)), state, guard.0.clone()),
            None => request(&Context { state, file: None }),
        }
        async move {
            let (answer, guard) = (receiver.await, guard);
            let failure = if guard.0.is_cancelled() {
                Error::content_modified
            } else {
                Error::internal_error
            };
            answer.unwrap_or_else(|_| Err(failure()))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use mlir_analyzer_ide::Catalog;
    use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, VersionedTextDocumentIdentifier};

    use super::*;

    fn open(workspace: &Workspace, name: &str) -> Url {
        let uri = Url::parse(&format!("untitled:{name}")).unwrap();
        workspace.open(TextDocumentItem::new(uri.clone(), "mlir".into(), 1, "module {}".into()));
        uri
    }

    fn start() -> (Workspace, Url) {
        let notices = tokio::sync::mpsc::unbounded_channel().0;
        let workspace = Workspace::new(State::new(&Catalog::new(&[]), notices, || {}));
        let uri = open(&workspace, "a");
        (workspace, uri)
    }

    fn version(context: &Context<'_>) -> Result<i32> {
        Ok(context.file.unwrap().version)
    }

    /// Work that ends only when it is cancelled. It tells when it has started, and hangs up when it has stopped.
    fn endless() -> (impl Fn(&Context<'_>) -> Result<()> + Send, mpsc::Receiver<()>) {
        let (started, receiver) = mpsc::channel();
        let work = move |context: &Context<'_>| {
            started.send(()).unwrap();
            loop {
                context.file.unwrap().document.text();
            }
        };
        (work, receiver)
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_request_alone() {
        let (workspace, uri) = start();
        for pace in [Pace::Quick, Pace::Long] {
            let failing = workspace.ask::<(), _>(Some(&uri), pace.clone(), |_| panic!("a fault"));
            let next = workspace.ask(Some(&uri), pace, version);
            assert_eq!((failing.await, next.await), (Err(Error::internal_error()), Ok(1)));
        }
    }

    #[tokio::test]
    async fn long_work_holds_up_no_request_and_an_edit_cancels_it() {
        let ((workspace, uri), (work, started)) = (start(), endless());
        let long = workspace.ask(Some(&uri), Pace::Long, work);
        started.recv().unwrap();
        assert_eq!(workspace.ask(Some(&uri), Pace::Quick, version).await, Ok(1));
        workspace.change(DidChangeTextDocumentParams {
            text_document: VersionedTextDocumentIdentifier::new(uri.clone(), 2),
            content_changes: vec![TextDocumentContentChangeEvent {
                range: None,
                range_length: None,
                text: "".into(),
            }],
        });
        assert_eq!(workspace.ask(Some(&uri), Pace::Quick, version).await, Ok(2));
        assert_eq!(long.await, Err(Error::content_modified()));
    }

    #[tokio::test]
    async fn a_busy_file_holds_up_no_other_and_its_work_stops_when_nobody_waits_for_it() {
        let ((workspace, uri), (work, started)) = (start(), endless());
        let busy = workspace.ask(Some(&uri), Pace::Quick, work);
        started.recv().unwrap();
        assert_eq!(workspace.ask(Some(&open(&workspace, "b")), Pace::Quick, version).await, Ok(1));
        let (queued, never_started) = endless();
        drop(workspace.ask(Some(&uri), Pace::Quick, queued));
        drop(busy);
        assert_eq!([started.recv(), never_started.recv()], [Err(mpsc::RecvError); 2]);
    }
}
