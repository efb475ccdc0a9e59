//! Running a file, and running it before and after passes.

use std::collections::HashMap;

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_interpreter::{
    Fault, FunctionVerdict, RunError, RunOptions, Tensor, ValidationOptions, run, validate,
};
use mlir_analyzer_ir::{Anchor, Attr, AttrKind, Body, Code, Dense, Severity};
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
        let body = with_blobs(document, chunk, document.rewrite_chunk(chunk, &[]).0);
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
            let [before, after] = [before, after].map(|body| with_blobs(document, chunk, body));
            verdicts.extend(validate(&before, &after, document.registry(), options));
        }
    }
    verdicts
}

/// Gives each `dense_resource` constant the elements that the chunk's resource section has for it.
fn with_blobs(document: &Document, chunk: Chunk, mut body: Body) -> Body {
    let mut blobs = HashMap::new();
    for segment in document.segments_of(chunk) {
        let own = document.parsed(segment).resources.iter().filter(|it| it.group == "builtin");
        blobs.extend(own.map(|it| (&it.key, document.absolute(segment, it.value))));
    }
    let elements = |attr: &Attr| {
        let AttrKind::Resource { key, ty } = attr.kind() else { return None };
        let text = document.slice(*blobs.get(key)?);
        // The first four bytes are the alignment.
        let digits = text.strip_prefix("\"0x")?.strip_suffix('"')?.get(8..)?;
        let bytes = usize::try_from(ty.element_count()?)
            .ok()?
            .checked_mul(Dense::element_bytes(ty.element())?)?;
        let is_whole = bytes.checked_mul(2) == Some(digits.len())
            && digits.bytes().all(|it| it.is_ascii_hexdigit());
        is_whole.then(|| Dense::from_hex(*ty, digits.into(), 0..digits.len()))
    };
    let found: Vec<_> =
        body.walk().filter_map(|op| Some((op.id(), elements(op.attr("value")?)?))).collect();
    for (op, dense) in found {
        body.attrs_mut(op).set("value", dense);
    }
    body
}
