//! Running a file.

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_interpreter::{Fault, RunError, RunOptions, Tensor, run};
use mlir_analyzer_ir::{Anchor, Body, Code};

use crate::Diagnostic;
use crate::resources::with_blobs;

#[derive(Debug, Default)]
pub struct Executed {
    /// For each function that ran to its end, its name and its results.
    pub results: Vec<(String, Vec<Tensor>)>,
    /// The arguments, variables and constants whose values are made up.
    pub invented: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Runs each chunk, unless the file has errors. With a named entry, chunks that lack it are skipped.
pub fn execute(document: &Document, options: &RunOptions) -> Result<Executed, RunError> {
    let mut executed = Executed { diagnostics: document.load_diagnostics(), ..Executed::default() };
    executed.diagnostics.retain(Diagnostic::is_error);
    if !executed.diagnostics.is_empty() {
        return Ok(executed);
    }
    let (mut has_run, mut absence) = (false, None);
    for chunk in document.chunks() {
        let body = with_blobs(document, chunk, document.start_rewrite(chunk).body);
        let runs = match run(&body, document.registry(), options) {
            Err(error @ RunError::NoSuchFunction(_)) => {
                absence = Some(error);
                continue;
            }
            runs => runs?,
        };
        has_run = true;
        for run in runs {
            executed.invented.extend(run.invented);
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
