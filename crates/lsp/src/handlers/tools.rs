//! The requests that may run the user's own programs.

use std::path::PathBuf;

use mlir_analyzer_ide::{
    self as ide, LitFile, Mark, Refusal, Severity, Status, TextSize, ToolPreview,
};
use serde::Serialize;
use serde_json::json;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{Diagnostic, DiagnosticSeverity, Range, TextEdit, Url};

use super::views::ViewParams;
use super::{Context, refusal};
use crate::convert::OpenFile;

/// The key in an error's data under which commands wait for the user's word.
pub(crate) const UNCONFIRMED: &str = "unconfirmed";

/// Only a name, for a file that is not saved.
pub(crate) fn path_of(uri: &Url) -> PathBuf {
    uri.to_file_path().unwrap_or_else(|()| uri.path().trim_start_matches('/').into())
}

fn diagnostic(file: &OpenFile, mark: &Mark) -> Diagnostic {
    let severity = match mark.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Hint => DiagnosticSeverity::INFORMATION,
    };
    Diagnostic {
        range: file.range(mark.range),
        severity: Some(severity),
        source: Some(mark.source.clone()),
        message: mark.message.clone(),
        ..Diagnostic::default()
    }
}

/// Work on one chunk. Its marks replace those of the last, and stay until the next edit.
struct Work<'a> {
    context: &'a Context<'a>,
    file: &'a OpenFile,
    offset: TextSize,
    path: PathBuf,
}

impl<'a> Work<'a> {
    fn new(context: &'a Context<'a>, params: &ViewParams) -> Result<Work<'a>> {
        let (file, offset) = params.place(context)?;
        Ok(Work { context, file, offset, path: path_of(&file.uri) })
    }

    fn lit(&self) -> LitFile<'_> {
        LitFile::new(&self.file.document, &self.path, &self.context.state.tools)
    }

    fn show(&self, marks: &[Mark]) {
        let chunk = self.file.document.chunk_at(self.offset).range.start();
        let marks = marks.iter().map(|it| diagnostic(self.file, it)).collect();
        crate::lane::publish_marks(self.context.state, self.file, chunk, marks);
    }

    fn refuse(&self, refused: Refusal) -> Error {
        match refused {
            Refusal::Because(reason) => refusal(reason),
            Refusal::Failed { reason, marks } => {
                self.show(&marks);
                refusal(reason)
            }
            Refusal::Unconfirmed { reason, commands } => Error {
                data: Some(json!({UNCONFIRMED: commands})),
                ..refusal(format!("this needs your confirmation, since {reason}"))
            },
        }
    }
}

pub(super) fn passes(
    context: &Context<'_>,
    params: &ViewParams,
    tool: &str,
) -> Result<Vec<(String, String)>> {
    let work = Work::new(context, params)?;
    ide::tool_passes(&context.state.tools, tool).map_err(|it| work.refuse(it))
}

/// Runs a pipeline with `tool`, and gives what `read` makes of that and of the steps.
pub(super) fn with_preview<T>(
    context: &Context<'_>,
    params: &ViewParams,
    tool: &str,
    read: impl FnOnce(&ToolPreview<'_>, &[String]) -> T,
) -> Result<T> {
    let work = Work::new(context, params)?;
    let steps = ide::tool_steps(params.pipeline()?).map_err(Error::invalid_params)?;
    let (shown, tool) = (params.shown(steps.len())?, (&context.state.tools, tool));
    let run = ToolPreview::run(&work.file.document, tool, work.offset, &steps, shown);
    Ok(read(&run.map_err(|it| work.refuse(it))?, &steps))
}

pub(crate) fn run_lit(context: &Context<'_>, params: ViewParams) -> Result<String> {
    let work = Work::new(context, &params)?;
    let output = work.lit().output(&context.state.catalog, work.offset, params.run.unwrap_or(0));
    let (text, marks) = output.map_err(|it| work.refuse(it))?;
    work.show(&marks);
    Ok(text)
}

#[derive(Serialize)]
pub(crate) struct Test {
    name: String,
    range: Range,
}

pub(crate) fn tests(context: &Context<'_>, params: ViewParams) -> Result<Vec<Test>> {
    let work = Work::new(context, &params)?;
    let test = |it: ide::Test| Test { name: it.name, range: work.file.range(it.range) };
    Ok(work.lit().tests().into_iter().map(test).collect())
}

#[derive(Serialize)]
pub(crate) struct Outcome {
    pub(crate) status: &'static str,
    pub(crate) reason: Option<String>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) log: String,
}

#[derive(Serialize)]
pub(crate) struct Failure {
    pub(crate) range: Range,
    pub(crate) message: String,
    expected: Option<String>,
    actual: Option<String>,
}

pub(crate) fn run_test(context: &Context<'_>, params: ViewParams) -> Result<Outcome> {
    let work = Work::new(context, &params)?;
    let ide::Outcome { status, marks, log, .. } =
        work.lit().test(work.offset).map_err(|it| work.refuse(it))?;
    work.show(&marks);
    let (status, reason) = match status {
        Status::Passed => ("passed", None),
        Status::Failed => ("failed", None),
        Status::Skipped(reason) => ("skipped", Some(reason)),
    };
    let failure = |it: Mark| {
        let (expected, actual) = it.mismatch.unzip();
        Failure { range: work.file.range(it.range), message: it.message, expected, actual }
    };
    Ok(Outcome { status, reason, failures: marks.into_iter().map(failure).collect(), log })
}

#[derive(Serialize)]
pub(crate) struct Update {
    pub(crate) version: i32,
    pub(crate) edits: Vec<TextEdit>,
}

pub(crate) fn update_checks(context: &Context<'_>, params: ViewParams) -> Result<Update> {
    let work = Work::new(context, &params)?;
    let edits = work.lit().update_checks(work.offset).map_err(|it| work.refuse(it))?;
    Ok(Update { version: work.file.version, edits: work.file.edits(edits) })
}
