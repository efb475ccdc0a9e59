//! Running a file.

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_interpreter::{Fault, RunError, RunOptions, Tensor};
use mlir_analyzer_ir::{Anchor, Body, Code, Op};

use mlir_analyzer_interpreter::debug::{Observer, Recorder};
use mlir_analyzer_interpreter::run_observed;

use crate::Diagnostic;
use crate::debug::ValuePlace;
use crate::debug::places::source_line;
use crate::debug::watch::{Seen, Watch, collect, values_named};
use crate::resources::with_blobs;

#[derive(Debug, Default)]
pub struct Executed {
    /// For each function that ran to its end, its name and its results.
    pub results: Vec<(String, Vec<Tensor>)>,
    /// The arguments, variables and constants whose values are made up.
    pub invented: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// The values that were watched, in the order in which they were first computed.
    pub values: Vec<Seen>,
    /// If the run was watched, the first op of each function that makes a NaN or an infinity.
    pub nans: Vec<Diagnostic>,
    /// If it was to stop at one, the first value that has a NaN, which may be an input or a constant.
    pub first_with_nan: Option<ValuePlace>,
}

/// Runs each chunk, unless the file has errors. With a named entry, chunks that lack it are skipped.
pub fn execute(document: &Document, options: &RunOptions) -> Result<Executed, RunError> {
    execute_watching(document, document.chunks(), options, &Watch::default())
}

/// The same for some of the chunks, looking at their values.
pub fn execute_watching(
    document: &Document,
    chunks: Vec<Chunk>,
    options: &RunOptions,
    watch: &Watch,
) -> Result<Executed, RunError> {
    let mut executed = Executed { diagnostics: load_errors(document), ..Executed::default() };
    if !executed.diagnostics.is_empty() {
        return Ok(executed);
    }
    let (mut has_run, mut absence) = (false, None);
    let mut unknown: Vec<&String> = watch.chosen.iter().collect();
    let mut chunks = chunks.into_iter().peekable();
    while let Some(chunk) = chunks.next() {
        let body = with_blobs(document, chunk, document.start_rewrite(chunk).body);
        let source_of = |op: Op<'_>| source_line(document, op);
        let mut recorder = Recorder::new(document.registry(), &source_of, watch.keep);
        recorder.stops_at_nan = watch.stops_at_nan;
        for name in &watch.chosen {
            let values = values_named(document, &body, name, options);
            unknown.retain(|it| *it != name || values.is_empty());
            recorder.chosen.extend(values);
        }
        if let Some(name) = unknown.first().filter(|_| chunks.peek().is_none()) {
            return Err(RunError::Misfit(format!("there is no value `{name}`")));
        }
        let observer = (!watch.is_idle()).then_some(&mut recorder as &mut dyn Observer);
        let runs = match run_observed(&body, document.registry(), options, observer) {
            Err(error @ RunError::NoSuchFunction(_)) => {
                absence = Some(error);
                continue;
            }
            runs => runs?,
        };
        has_run = true;
        for (index, run) in runs.into_iter().enumerate() {
            let has_nan =
                recorder.settle(index, run.results.as_deref().unwrap_or_default()).is_some();
            executed.invented.extend(run.invented);
            match run.results {
                _ if has_nan && watch.stops_at_nan => {}
                Ok(results) => executed.results.push((run.function, results)),
                Err(fault) => executed.diagnostics.push(located(document, chunk, &body, &fault)),
            }
        }
        collect(document, &body, recorder, &mut executed);
    }
    if watch.stops_at_nan {
        executed.diagnostics.extend(executed.nans.clone());
    }
    absence.filter(|_| !has_run).map_or(Ok(executed), Err)
}

pub(crate) fn load_errors(document: &Document) -> Vec<Diagnostic> {
    document.load_diagnostics().into_iter().filter(Diagnostic::is_error).collect()
}

pub(crate) fn located(document: &Document, chunk: Chunk, body: &Body, fault: &Fault) -> Diagnostic {
    let site = fault.op.and_then(|(op, _)| document.source_site(body, Anchor::Op(op)));
    let range = site.and_then(|site| document.range_of(site)).unwrap_or(chunk.range);
    Diagnostic::new(Code::RunFailed, range, fault.to_string())
}
