//! Code lenses. The one that names a function's passes is resolved when it comes into sight.

use mlir_analyzer_ide::{self as ide, Lens, LensKind, TextSize};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;

use super::Context;
use super::views::{self, ViewParams};
use crate::commands::Action;
use crate::convert::OpenFile;

/// A lens names passes in this many characters, but for its first.
const LONGEST_NAMED: usize = 40;

fn params(file: &OpenFile, lens: &Lens) -> ViewParams {
    match &lens.kind {
        LensKind::Function { path } => {
            ViewParams::in_function(file, lens.range.start(), path.clone())
        }
        _ => ViewParams::at(file, lens.range.start()),
    }
}

/// The command of a lens that needs no resolving. That over a function is for its graph.
fn command(file: &OpenFile, lens: &Lens) -> Command {
    let at = params(file, lens);
    match &lens.kind {
        LensKind::Function { .. } => Action::Graph.command("Graph", &at),
        LensKind::Dump => Action::DiffDump.command("Compare with the dump before", &at),
        LensKind::Test => Action::RunTest.command("Test", &at),
        LensKind::UpdateChecks => Action::UpdateChecks.command("Update CHECK lines", &at),
        LensKind::NameTool { tool } => Action::NameTool.command(
            format!("Name {tool} to run this test"),
            &ViewParams { tool: Some(tool.clone()), ..at },
        ),
        LensKind::Run { index, title } => {
            Action::RunLit.command(format!("Run: {title}"), &ViewParams { run: Some(*index), ..at })
        }
    }
}

pub(crate) fn list(context: &Context<'_>, _: CodeLensParams) -> Option<Vec<CodeLens>> {
    let (file, config) = (context.file?, &context.state.config.lenses);
    let mut all = Vec::new();
    let registry = file.document.registry();
    let has_cost = config.cost
        && file
            .document
            .op_names()
            .any(|(name, _)| registry.info(name).is_some_and(|it| it.semantics.products.is_some()));
    for lens in ide::lenses(&file.document, &context.state.catalog, &context.state.tools) {
        let (range, is_function) =
            (file.range(lens.range), matches!(lens.kind, LensKind::Function { .. }));
        if !is_function || config.graph {
            all.push(CodeLens { range, command: Some(command(file, &lens)), data: None });
        }
        if is_function && has_cost {
            all.push(CodeLens {
                range,
                command: None,
                data: Some(serde_json::json!({"textDocument": {"uri": file.uri}, "cost": true})),
            });
        }
        if is_function && config.run {
            let commands = context.state.runs.commands(file, &params(file, &lens));
            all.extend(commands.into_iter().map(|it| CodeLens {
                range,
                command: Some(it),
                data: None,
            }));
        }
        // The longest comes last, so that it pushes no other out of sight.
        if is_function && config.passes {
            let data = serde_json::to_value(params(file, &lens)).ok();
            all.push(CodeLens { range, command: None, data });
        }
    }
    Some(all)
}

/// The commands over the chunk that has `offset`, for editors that show no lenses.
pub(super) fn chunk_commands(
    context: &Context<'_>,
    file: &OpenFile,
    offset: TextSize,
) -> Vec<Command> {
    let start = file.document.chunk_at(offset).range.start();
    let is_over_chunk = |lens: &Lens| {
        !matches!(lens.kind, LensKind::Function { .. }) && lens.range.start() == start
    };
    let lenses =
        ide::lenses(&file.document, &context.state.catalog, &context.state.tools).into_iter();
    lenses.filter(is_over_chunk).map(|lens| command(file, &lens)).collect()
}

pub(crate) fn resolve(context: &Context<'_>, mut lens: CodeLens) -> Result<CodeLens> {
    if super::cost::is_its(&lens) {
        return Ok(super::cost::resolve(context, lens));
    }
    let Some(data) = lens.data.take() else { return Ok(lens) };
    let mut at: ViewParams =
        serde_json::from_value(data).map_err(|error| Error::invalid_params(error.to_string()))?;
    let passes = views::passes(context, at.clone()).unwrap_or_default();
    let names: Vec<_> =
        passes.iter().filter(|it| it.changes == Some(true)).map(|it| it.name.as_str()).collect();
    let named =
        (1..=names.len()).take_while(|&it| names[..it].join(", ").len() <= LONGEST_NAMED).count();
    let title = match names.split_at_checked(named.max(1)) {
        _ if names.is_empty() => "Preview a pass…".into(),
        Some((first, rest @ [_, ..])) => {
            format!("Preview: {} and {} more", first.join(", "), rest.len())
        }
        _ => format!("Preview: {}", names.join(", ")),
    };
    if let [only] = names[..] {
        at.pipeline = Some(only.into());
    }
    Ok(CodeLens { command: Some(Action::Preview.command(title, &at)), ..lens })
}
