//! Running a file, and running it before and after passes.

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_interpreter::{
    Fault, FunctionVerdict, RunError, RunOptions, Tensor, ValidationOptions, run, validate,
};
use mlir_analyzer_ir::{Anchor, Body, Code, Severity};
use mlir_analyzer_rewrite::Step;

use crate::Diagnostic;

#[derive(Debug, Default)]
pub struct Executed {
    /// For each function that ran to its end, its name and its results.
    pub results: Vec<(String, Vec<Tensor>)>,
    pub diagnostics: Vec<Diagnostic>,
}

fn is_error(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error
}

/// Runs each chunk, unless the file has errors. With a named entry, chunks that lack it are skipped.
pub fn execute(document: &Document, options: &RunOptions) -> Result<Executed, RunError> {
    let mut executed = Executed { diagnostics: document.load_diagnostics(), ..Executed::default() };
    executed.diagnostics.retain(is_error);
    if !executed.diagnostics.is_empty() {
        return Ok(executed);
    }
    let (mut has_run, mut absence) = (false, None);
    for chunk in document.chunks() {
        let (body, _) = document.rewrite_chunk(chunk, &[]);
        let runs = match run(&body, document.registry(), options) {
            Err(error @ RunError::NoSuchFunction(_)) => {
                absence = Some(error);
                continue;
            }
            runs => runs?,
        };
        has_run = true;
        for run in runs {
            match run.results {
                Ok(results) => executed.results.push((run.function, results)),
                Err(fault) => executed.diagnostics.push(located(document, chunk, &body, &fault)),
            }
        }
    }
    absence.filter(|_| !has_run).map_or(Ok(executed), Err)
}

fn located(document: &Document, chunk: Chunk, body: &Body, fault: &Fault) -> Diagnostic {
    let site = fault.op.and_then(|(op, _)| document.source_site(body, Anchor::Op(op)));
    let range = site.and_then(|site| document.range_of(site)).unwrap_or(chunk.range);
    Diagnostic::new(Code::RunFailed, range, fault.to_string())
}

/// A verdict for each function of each chunk that loads, and on which the passes succeed.
pub fn validate_passes(
    document: &Document,
    steps: &[Step],
    options: &ValidationOptions,
) -> Vec<FunctionVerdict> {
    let mut errors = document.load_diagnostics();
    errors.retain(is_error);
    let mut verdicts = Vec::new();
    for chunk in document.chunks() {
        if errors.iter().any(|error| chunk.range.contains_inclusive(error.at.start())) {
            continue;
        }
        let ((before, _), (after, said)) =
            (document.rewrite_chunk(chunk, &[]), document.rewrite_chunk(chunk, steps));
        if !said.iter().any(is_error) {
            verdicts.extend(validate(&before, &after, document.registry(), options));
        }
    }
    verdicts
}
