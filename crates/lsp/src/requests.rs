//! The answer to each request, in the protocol's terms.

use mlir_analyzer_ide::{self as ide, Catalog, NoPreview};
use serde::{Deserialize, Serialize};
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, GotoDefinitionResponse, Hover, HoverContents,
    MarkupContent, MarkupKind, Position, Range, TextDocumentIdentifier, TextEdit, WorkspaceEdit,
};

use crate::convert::OpenFile;
use crate::markdown;

/// The protocol's code for a request that was understood, but cannot be met.
const REQUEST_FAILED: i64 = -32803;

pub(crate) fn hover(file: &OpenFile, position: Position) -> Option<Hover> {
    let hover = ide::hover(&file.document, file.offset(position))?;
    let content =
        MarkupContent { kind: MarkupKind::Markdown, value: markdown::render(&hover.sections) };
    Some(Hover { contents: HoverContents::Markup(content), range: Some(file.range(hover.range)) })
}

pub(crate) fn definition(file: &OpenFile, position: Position) -> Option<GotoDefinitionResponse> {
    Some(file.location(ide::definition(&file.document, file.offset(position))?).into())
}

pub(crate) fn quick_fixes(file: &OpenFile, range: Range) -> Vec<CodeActionOrCommand> {
    let range = file.text_range(range);
    let action = |diagnostic: &ide::Diagnostic| {
        let fix = diagnostic.fix.as_ref().filter(|_| diagnostic.at.intersect(range).is_some())?;
        let edit = TextEdit::new(file.range(fix.at), fix.replacement.clone());
        Some(CodeActionOrCommand::CodeAction(CodeAction {
            title: fix.title.clone(),
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![file.diagnostic(diagnostic)]),
            edit: Some(WorkspaceEdit::new([(file.uri.clone(), vec![edit])].into())),
            ..CodeAction::default()
        }))
    };
    ide::diagnostics(&file.document).iter().filter_map(action).collect()
}

#[derive(Serialize)]
pub(crate) struct Pass {
    name: &'static str,
    summary: &'static str,
    changes: Option<bool>,
}

pub(crate) fn passes(file: &OpenFile, catalog: &Catalog, position: Position) -> Vec<Pass> {
    let passes = ide::passes_at(&file.document, catalog, file.offset(position)).into_iter();
    passes.map(|(pass, changes)| Pass { name: pass.name, summary: pass.summary, changes }).collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PreviewParams {
    pub(crate) text_document: TextDocumentIdentifier,
    pub(crate) position: Position,
    pub(crate) pipeline: String,
}

#[derive(Serialize)]
pub(crate) struct Preview {
    subject: String,
    range: Range,
    before: String,
    after: String,
    remarks: Vec<Remark>,
}

#[derive(Serialize)]
struct Remark {
    range: Range,
    message: String,
}

pub(crate) fn preview(
    file: &OpenFile,
    catalog: &Catalog,
    position: Position,
    pipeline: &str,
) -> Result<Preview> {
    let steps = catalog.parse_pipeline(pipeline).map_err(Error::invalid_params)?;
    let refusal = |reason| {
        let message = match reason {
            NoPreview::NotInFunction => "the position is not in a function".into(),
            NoPreview::Error(error) => {
                format!("line {}: {}", file.range(error.at).start.line + 1, error.message).into()
            }
        };
        Error { code: ErrorCode::ServerError(REQUEST_FAILED), message, data: None }
    };
    let ide::Preview { subject, range, before, after, remarks } =
        ide::preview(&file.document, file.offset(position), &steps).map_err(refusal)?;
    let remarks = remarks
        .into_iter()
        .map(|(range, message)| Remark { range: file.range(range), message })
        .collect();
    Ok(Preview { subject, range: file.range(range), before, after, remarks })
}
