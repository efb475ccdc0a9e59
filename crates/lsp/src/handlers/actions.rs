//! Code actions: quick fixes, rewrites, and the views for editors that have no commands of ours.

use mlir_analyzer_ide::{self as ide, AssistKind, TextRange, TextSize};
use serde::{Deserialize, Serialize};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;

use super::lenses::chunk_commands;
use super::views::ViewParams;
use super::{Context, refusal};
use crate::commands::Action;
use crate::convert::OpenFile;

/// In a file no longer than this an assist is tried at once, and is not offered if it fails.
const LONGEST_TRIED: u32 = 64 << 10;
const MOST_FIXES: usize = 50;

/// What is needed to compute an action's edit once the user has chosen it.
#[derive(Serialize, Deserialize)]
struct Deferred {
    uri: Url,
    version: i32,
    position: Position,
    work: Work,
}

#[derive(Serialize, Deserialize)]
enum Work {
    Assist(AssistKind),
    Pass(String),
}

fn action(title: String, kind: CodeActionKind) -> CodeAction {
    CodeAction { title, kind: Some(kind), ..Default::default() }
}

fn edit(
    context: &Context<'_>,
    file: &OpenFile,
    offset: TextSize,
    work: &Work,
) -> Result<WorkspaceEdit> {
    let edits = match work {
        Work::Assist(kind) => ide::assist_edits(&file.document, *kind, offset),
        Work::Pass(pipeline) => context.state.catalog.parse_pipeline(pipeline).and_then(|steps| {
            Ok(ide::preview(&file.document, offset, &steps, 0..steps.len())?.edits)
        }),
    };
    Ok(file.workspace_edit(edits.map_err(refusal)?))
}

/// Gives an action its edit, or the means to get that later.
fn with_work(
    context: &Context<'_>,
    file: &OpenFile,
    offset: TextSize,
    work: Work,
    action: CodeAction,
) -> Option<CodeAction> {
    let is_short = file.document.len() <= LONGEST_TRIED.into();
    let can_defer = context.state.abilities.resolves_edits;
    if is_short && (matches!(work, Work::Assist(_)) || !can_defer) {
        return Some(CodeAction { edit: Some(edit(context, file, offset, &work).ok()?), ..action });
    }
    let deferred = Deferred {
        uri: file.uri.clone(),
        version: file.version,
        position: file.position(offset),
        work,
    };
    can_defer.then(|| CodeAction { data: serde_json::to_value(deferred).ok(), ..action })
}

fn quick_fixes(file: &OpenFile, range: TextRange) -> impl Iterator<Item = CodeAction> {
    let fixes = file.diagnostics().iter().filter_map(move |diagnostic| {
        let fix = diagnostic.fix.as_ref().filter(|_| diagnostic.at.intersect(range).is_some())?;
        Some(CodeAction {
            diagnostics: Some(vec![file.diagnostic(diagnostic)]),
            edit: Some(
                file.workspace_edit(vec![ide::Edit {
                    range: fix.at,
                    text: fix.replacement.clone(),
                }]),
            ),
            is_preferred: Some(true),
            ..action(fix.title.clone(), CodeActionKind::QUICKFIX)
        })
    });
    fixes.take(MOST_FIXES)
}

fn assists(context: &Context<'_>, file: &OpenFile, offset: TextSize) -> Vec<CodeAction> {
    let convert = |assist: ide::Assist| {
        let kind = match assist.kind {
            AssistKind::TakeInferredType | AssistKind::RemoveDeadCode => CodeActionKind::QUICKFIX,
            AssistKind::ToGenericForm | AssistKind::ToCustomForm => {
                CodeActionKind::REFACTOR_REWRITE
            }
        };
        with_work(
            context,
            file,
            assist.offset,
            Work::Assist(assist.kind),
            action(assist.title, kind),
        )
    };
    ide::assists(&file.document, offset, file.diagnostics())
        .into_iter()
        .filter_map(convert)
        .collect()
}

fn view(what: Action, title: String, kind: CodeActionKind, params: &ViewParams) -> CodeAction {
    CodeAction { command: Some(what.command(&title, params)), ..action(title, kind) }
}

/// The passes that would change the function, and the other views of this place.
fn views(context: &Context<'_>, file: &OpenFile, offset: TextSize) -> Vec<CodeAction> {
    let (document, at, mut all) = (&file.document, ViewParams::at(file, offset), Vec::new());
    let passes = ide::passes_at(document, &context.state.catalog, offset);
    for name in passes.iter().filter(|it| it.changes == Some(true)).map(|it| it.name) {
        let params = ViewParams { pipeline: Some(name.into()), ..at.clone() };
        all.push(view(
            Action::Preview,
            format!("Preview {name}"),
            CodeActionKind::REFACTOR_REWRITE,
            &params,
        ));
        let apply = action(format!("Apply {name}"), CodeActionKind::REFACTOR_REWRITE);
        all.extend(with_work(context, file, offset, Work::Pass(name.into()), apply));
    }
    if passes.iter().any(|it| it.changes.is_none()) {
        all.push(view(
            Action::Preview,
            "Preview a pass…".into(),
            CodeActionKind::REFACTOR_REWRITE,
            &at,
        ));
    }
    if ide::has_history(document, offset) {
        let title = "History of this op".into();
        all.push(view(Action::History, title, CodeActionKind::REFACTOR_REWRITE, &at));
    }
    for tool in context.state.tools.optimizers() {
        let params = ViewParams { tool: Some(tool.into()), ..at.clone() };
        let title = format!("Preview a pass of {tool}…");
        all.push(view(Action::Preview, title, CodeActionKind::REFACTOR_REWRITE, &params));
    }
    if ide::can_slice(document, offset) {
        all.push(view(
            Action::Slice,
            "Extract reproducer".into(),
            CodeActionKind::REFACTOR_EXTRACT,
            &at,
        ));
    }
    all.extend(chunk_commands(context, file, offset).into_iter().map(|command| CodeAction {
        command: Some(command.clone()),
        ..action(command.title, CodeActionKind::REFACTOR_REWRITE)
    }));
    all
}

pub(crate) fn list(context: &Context<'_>, params: CodeActionParams) -> Option<CodeActionResponse> {
    let file = context.file?;
    let range = file.text_range(params.range);
    let is_wanted = |kind: &CodeActionKind| {
        let only = params.context.only.as_ref();
        only.is_none_or(|only| only.iter().any(|it| kind.as_str().starts_with(it.as_str())))
    };
    let mut all: Vec<_> =
        quick_fixes(file, range).chain(assists(context, file, range.start())).collect();
    // Some clients ask at every move of the cursor, which is too often to try every pass.
    let is_asked = params.context.trigger_kind != Some(CodeActionTriggerKind::AUTOMATIC);
    if is_asked
        && [CodeActionKind::REFACTOR_REWRITE, CodeActionKind::REFACTOR_EXTRACT]
            .iter()
            .any(is_wanted)
    {
        all.extend(views(context, file, range.start()));
    }
    Some(
        all.into_iter()
            .filter(|it| it.kind.as_ref().is_some_and(is_wanted))
            .map(Into::into)
            .collect(),
    )
}

pub(crate) fn resolve(context: &Context<'_>, mut action: CodeAction) -> Result<CodeAction> {
    let Some(data) = action.data.take() else { return Ok(action) };
    let Deferred { version, position, work, .. } =
        serde_json::from_value(data).map_err(|error| Error::invalid_params(error.to_string()))?;
    let file = context.file.filter(|file| file.version == version);
    let file = file.ok_or_else(Error::content_modified)?;
    Ok(CodeAction { edit: Some(edit(context, file, file.offset(position), &work)?), ..action })
}
