//! The thread that owns one open file. It takes edits and quick requests in the order of their
//! messages, and hands all else to the pool, with a snapshot that the next edit cancels.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use mlir_analyzer_driver::tflite_report;
use mlir_analyzer_ide::{Cancellation, Diagnostic, Options, unless_cancelled};
use tokio::runtime::Handle;
use tower_lsp::lsp_types::{
    PublishDiagnosticsParams, TextDocumentContentChangeEvent, TextDocumentItem,
};

use crate::convert::OpenFile;
use crate::handlers::Context;
use crate::handlers::views::ViewParams;
use crate::notices::Notice;
use crate::state::State;

pub(crate) const STACK_BYTES: usize = 64 << 20;
/// Editors slow down with more than this for one file. Errors come first.
const MOST_DIAGNOSTICS: usize = 1000;
/// Each is sent again after every edit.
const MOST_HINTS: usize = 100;
/// Reading all of a file no longer than this is quick.
const SHORT_FILE: usize = 64 << 10;
/// Passes over more text than this get a copy of the file. No edit then waits while their bodies
/// are dropped, and none of those stays in memory.
const LONGEST_SHARED: usize = 1 << 20;
/// After long work or this many edits, memory is given back at a pause in the typing.
const EDITS_BETWEEN_TRIMS: usize = 200;
const PAUSE: Duration = Duration::from_millis(300);

/// How long a request may take.
#[derive(Clone)]
pub(crate) enum Pace {
    /// It is about one place. An edit waits for it.
    Quick,
    /// It may read the whole file.
    Whole,
    /// It describes all of the file, and an editor sends it unasked.
    Overview,
    /// It may run passes.
    Long,
    /// It runs passes on the function or the chunk at that place.
    View(Box<ViewParams>),
}

/// Gives its answer unless it is cancelled. It may be started again.
pub(crate) type Request = Box<dyn FnMut(&Context<'_>) + Send>;

pub(crate) enum Job {
    Change(i32, Vec<TextDocumentContentChangeEvent>),
    /// Opens the file again, with the settings and definitions that are now on disk.
    Reload,
    Publish,
    Answer(Pace, Request),
}

/// The lane ends when this is dropped.
pub(crate) type Queue = mpsc::Sender<(Job, Arc<State>, Cancellation)>;

struct Lane {
    file: OpenFile,
    pool: Handle,
    /// The work on snapshots of this version.
    running: Vec<Cancellation>,
    /// Each piece of such work holds a clone until it has ended.
    snapshots: Arc<()>,
    edits_since_trim: usize,
}

/// Must be called within the runtime.
pub(crate) fn start(item: TextDocumentItem, state: Arc<State>) -> std::io::Result<Queue> {
    let ((queue, jobs), pool) = (mpsc::channel(), Handle::current());
    let thread = std::thread::Builder::new().name("file".into()).stack_size(STACK_BYTES);
    thread.spawn(move || {
        let file = open(&state, item);
        let mut lane = Lane {
            file,
            pool,
            running: Vec::new(),
            snapshots: Arc::default(),
            edits_since_trim: EDITS_BETWEEN_TRIMS,
        };
        loop {
            let soon =
                (lane.edits_since_trim >= EDITS_BETWEEN_TRIMS).then(|| jobs.recv_timeout(PAUSE));
            if let Some(Err(_)) = soon {
                lane.rest(&state);
            }
            let Some((job, state, cancellation)) =
                soon.and_then(Result::ok).or_else(|| jobs.recv().ok())
            else {
                break;
            };
            // A panic fails its own request, whose answer is dropped, and no other.
            let _ = catch_unwind(AssertUnwindSafe(|| lane.take(job, state, cancellation)));
        }
        lane.cancel_running();
        drop(lane);
        (state.give_back)();
    })?;
    Ok(queue)
}

fn open(state: &State, item: TextDocumentItem) -> OpenFile {
    let settings = state.settings_for(&item.uri);
    let weights = crate::binary::weights(state, &item.uri, &item.text);
    let inner = mlir_analyzer_driver::unwrapped(&item.text);
    let document = settings.open_with(
        inner.as_ref().unwrap_or(&item.text),
        &weights,
        Options { most_hints: MOST_HINTS, ..Options::default() },
    );
    let mut file =
        OpenFile::new(item.uri, item.version, state.abilities.encoding, document, settings);
    file.wrapped = inner.map(|_| Arc::new(item.text));
    file
}

fn publish(state: &State, file: &OpenFile, tflite: &[Diagnostic]) {
    publish_with(state, file, |late| {
        late.tflite = tflite.to_vec();
        true
    });
}

/// Replaces what the user's programs have said about the chunk that starts at `chunk`.
pub(crate) fn publish_marks(
    state: &State,
    file: &OpenFile,
    chunk: mlir_analyzer_ide::TextSize,
    marks: Vec<tower_lsp::lsp_types::Diagnostic>,
) {
    publish_with(state, file, |late| {
        late.marks.insert(chunk, marks.clone()).unwrap_or_default() != marks
    });
}

/// `change` says whether there is news.
fn publish_with(
    state: &State,
    file: &OpenFile,
    change: impl FnOnce(&mut crate::convert::Late) -> bool,
) {
    let own = file.diagnostics();
    // It is held to the end, so that the sets are sent in the order of their changes.
    let mut late = file.late.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    if !change(&mut late) {
        return;
    }
    let run = state.runs.ranges(file);
    let ran = run.iter().flat_map(|it| &it.diagnostics);
    let mut found: Vec<_> = own.iter().chain(&late.tflite).chain(ran).collect();
    found.sort_by_key(|diagnostic| !diagnostic.is_error());
    let marks = late.marks.values().flatten().cloned();
    let diagnostics = marks
        .chain(
            found
                .iter()
                .map(|it| file.diagnostic(&mlir_analyzer_driver::with_source(&file.document, it))),
        )
        .take(MOST_DIAGNOSTICS)
        .collect();
    let (uri, version) = (file.uri.clone(), Some(file.version));
    state.tell(Notice::Diagnostics(PublishDiagnosticsParams { uri, diagnostics, version }));
}

impl Lane {
    fn len(&self) -> usize {
        self.file.document.len().into()
    }

    /// Frees what is not needed for the next key, unless work on a snapshot still reads it.
    fn rest(&mut self, state: &State) {
        if Arc::strong_count(&self.snapshots) == 1 {
            self.edits_since_trim = 0;
            self.file.document.rest();
            (state.give_back)();
        }
    }

    fn cancel_running(&mut self) {
        self.running.drain(..).for_each(|work| work.cancel());
    }

    fn take(&mut self, job: Job, state: Arc<State>, cancellation: Cancellation) {
        match job {
            Job::Change(version, changes) => {
                self.cancel_running();
                self.file.change(version, changes);
                self.edits_since_trim += 1;
                // A binary file's text changes only with its weights.
                if crate::binary::source_of(&self.file.uri).is_some() {
                    self.take(Job::Reload, state, cancellation);
                }
            }
            Job::Reload => {
                self.cancel_running();
                let OpenFile { uri, version, .. } = &self.file;
                self.file = open(
                    &state,
                    TextDocumentItem::new(uri.clone(), String::new(), *version, self.file.text()),
                );
            }
            Job::Publish => self.publish(state, cancellation),
            Job::Answer(pace, mut request) => {
                let is_quick = match pace {
                    Pace::Quick => true,
                    Pace::Whole | Pace::Overview => self.len() <= SHORT_FILE,
                    Pace::Long | Pace::View(_) => false,
                };
                let context = Context { state: &state, file: Some(&self.file) };
                if is_quick {
                    unless_cancelled(&cancellation, || request(&context));
                    return;
                }
                let extent = move |context: &Context<'_>| match &pace {
                    Pace::View(params) => params.extent(context),
                    _ => 0,
                };
                self.hand_over(state, cancellation, extent, request);
            }
        }
    }

    /// `extent` tells on how much text the request runs passes.
    fn hand_over(
        &mut self,
        state: Arc<State>,
        cancellation: Cancellation,
        extent: impl Fn(&Context<'_>) -> usize + Send + 'static,
        mut request: Request,
    ) {
        self.running.retain(|work| !work.is_cancelled());
        self.running.push(cancellation.clone());
        let (mut file, snapshot) = (Some(self.file.snapshot()), self.snapshots.clone());
        // It may read all of the file.
        self.edits_since_trim = EDITS_BETWEEN_TRIMS;
        self.pool.spawn_blocking(move || {
            let extent = unless_cancelled(&cancellation, || {
                extent(&Context { state: &state, file: file.as_ref() })
            });
            let is_apart = extent.is_some_and(|bytes| bytes > LONGEST_SHARED);
            if is_apart {
                file = unless_cancelled(&cancellation, || file.take().map(OpenFile::detached))
                    .flatten();
            }
            unless_cancelled(&cancellation, || {
                request(&Context { state: &state, file: file.as_ref() })
            });
            drop((request, file, snapshot));
            if is_apart {
                (state.give_back)();
            }
        });
    }

    /// The next edit cancels this, so a version that is superseded is skipped.
    fn publish(&mut self, state: Arc<State>, cancellation: Cancellation) {
        // The editor's settings come before those of the file's project.
        let target = state.config.tflite.target().or_else(|| self.file.settings.tflite.clone());
        let length = self.len();
        let progress = state.progress("Analysing MLIR", if self.file.is_new { length } else { 0 });
        unless_cancelled(&cancellation, || self.file.reconsider_dialects());
        // In a short file the report comes so soon that a list without it would only flicker.
        if target.is_none() || length > SHORT_FILE {
            let published = unless_cancelled(&cancellation, || publish(&state, &self.file, &[]));
            self.file.is_new &= published.is_none();
        }
        drop(progress);
        let Some(target) = target else { return };
        let report = move |context: &Context<'_>| {
            let Context { state, file: Some(file) } = *context else { return };
            let _progress = state.progress("Checking for TFLite", length);
            publish(
                state,
                file,
                &tflite_report(&file.document, &state.catalog.with_fast_math(false), &target),
            );
        };
        self.hand_over(state, cancellation, move |_| length, Box::new(report));
    }
}
