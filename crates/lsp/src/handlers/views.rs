//! The requests beyond the protocol, which `docs/protocol.md` describes.

use mlir_analyzer_ide::{self as ide, Step, TextSize, Verdict};
use serde::{Deserialize, Serialize};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::{Position, Range, TextDocumentIdentifier, TextEdit};

use super::{Context, refusal};
use crate::convert::OpenFile;

/// What each of the requests takes, and each command as its one argument.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ViewParams {
    pub(crate) text_document: TextDocumentIdentifier,
    pub(crate) position: Position,
    /// The function that had the position. It is meant even if edits have moved it since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pipeline: Option<String>,
    /// The one step of the pipeline that is to be shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) step: Option<usize>,
    /// Which `RUN:` line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) run: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) neighbourhood: Option<bool>,
    /// The name of the user's program whose passes are meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tool: Option<String>,
    /// Whether the request follows an edit and no click, so that the user is asked nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) live: Option<bool>,
    /// Whether a graph is to say which ops would not convert.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tflite: Option<bool>,
}

impl ViewParams {
    pub(crate) fn at(file: &OpenFile, offset: TextSize) -> ViewParams {
        ViewParams::in_function(file, offset, ide::function_path(&file.document, offset))
    }

    pub(crate) fn in_function(
        file: &OpenFile,
        offset: TextSize,
        symbol: Option<String>,
    ) -> ViewParams {
        let (text_document, position) =
            (TextDocumentIdentifier::new(file.uri.clone()), file.position(offset));
        ViewParams {
            text_document,
            position,
            symbol,
            pipeline: None,
            step: None,
            run: None,
            neighbourhood: None,
            tool: None,
            live: None,
            tflite: None,
        }
    }

    pub(crate) fn place<'a>(&self, context: &'a Context<'_>) -> Result<(&'a OpenFile, TextSize)> {
        let file = context.file.ok_or_else(|| refusal("the file is not open"))?;
        let offset = file.offset(self.position);
        let moved =
            self.symbol.as_ref().map(|it| ide::place_in_function(&file.document, offset, it));
        Ok((file, moved.unwrap_or(Ok(offset)).map_err(refusal)?))
    }

    /// How much text the view is of.
    pub(crate) fn extent(&self, context: &Context<'_>) -> usize {
        let steps = self.steps(context).map_or(Vec::new(), |(steps, _)| steps);
        let range =
            |(file, offset): (&OpenFile, _)| ide::preview_range(&file.document, offset, &steps);
        self.place(context).map_or(0, |place| range(place).len().into())
    }

    /// The steps of the pipeline, and which of them are shown.
    fn steps(&self, context: &Context<'_>) -> Result<(Vec<Step>, std::ops::Range<usize>)> {
        let steps = match self.pipeline()? {
            flags if flags.trim_start().starts_with('-') => {
                ide::tool_steps(flags).map(|it| it.join(","))
            }
            pipeline => Ok(pipeline.into()),
        };
        let steps = steps
            .and_then(|it| context.state.catalog.parse_pipeline(&it))
            .map_err(Error::invalid_params)?;
        let shown = self.shown(steps.len())?;
        Ok((steps, shown))
    }

    pub(super) fn pipeline(&self) -> Result<&str> {
        self.pipeline.as_deref().ok_or_else(|| Error::invalid_params("`pipeline` is missing"))
    }

    pub(super) fn shown(&self, steps: usize) -> Result<std::ops::Range<usize>> {
        match self.step {
            Some(step) if step >= steps => Err(Error::invalid_params("there is no such step")),
            Some(step) => Ok(step..step + 1),
            None => Ok(0..steps),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Pass {
    pub(crate) name: String,
    summary: String,
    pub(crate) changes: Option<bool>,
}

/// With a pipeline, they are tried on what that makes.
pub(crate) fn passes(context: &Context<'_>, params: ViewParams) -> Result<Vec<Pass>> {
    if let Some(tool) = &params.tool {
        let all = super::tools::passes(context, &params, tool)?.into_iter();
        return Ok(all.map(|(name, summary)| Pass { name, summary, changes: None }).collect());
    }
    let (file, offset) = params.place(context)?;
    let all = match params.pipeline {
        Some(_) => {
            let (whole, ..) = previewed(context, &ViewParams { step: None, ..params.clone() })?;
            let (document, offset) = whole.side(&file.document, offset, &whole.after);
            ide::passes_at(&document, &context.state.catalog, offset)
        }
        None => ide::passes_at(&file.document, &context.state.catalog, offset),
    };
    Ok(all
        .into_iter()
        .map(|ide::PassChoice { name, summary, changes }| Pass {
            name: name.into(),
            summary: summary.into(),
            changes,
        })
        .collect())
}

#[derive(Serialize)]
pub(crate) struct Preview {
    pub(crate) subject: String,
    symbol: Option<String>,
    range: Range,
    version: i32,
    pub(crate) steps: Vec<String>,
    pub(crate) before: String,
    pub(crate) after: String,
    edits: Vec<TextEdit>,
    pub(crate) remarks: Vec<Remark>,
    pub(crate) patterns: Vec<Applied>,
    pub(crate) commands: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Applied {
    pub(crate) name: &'static str,
    pub(crate) count: usize,
}

#[derive(Serialize)]
pub(crate) struct Remark {
    pub(crate) range: Range,
    pub(crate) message: String,
}

/// With the names of the steps, and the commands that were run.
pub(super) fn previewed(
    context: &Context<'_>,
    params: &ViewParams,
) -> Result<(ide::Preview, Vec<String>, Vec<String>)> {
    let (file, offset) = params.place(context)?;
    let _progress = context.state.progress("Running passes", file.document.len().into());
    Ok(match &params.tool {
        Some(tool) => super::tools::with_preview(context, params, tool, |it, steps| {
            (it.preview(), steps.to_vec(), it.commands())
        })?,
        None => {
            let (steps, shown) = params.steps(context)?;
            let preview = ide::preview(&file.document, offset, &steps, shown).map_err(refusal)?;
            (preview, steps.iter().map(Step::to_string).collect(), Vec::new())
        }
    })
}

pub(crate) fn preview(context: &Context<'_>, params: ViewParams) -> Result<Preview> {
    let ((file, offset), (preview, steps, commands)) =
        (params.place(context)?, previewed(context, &params)?);
    let ide::Preview { subject, range, before, after, edits, remarks, patterns } = preview;
    let remark = |(range, message)| Remark { range: file.range(range), message };
    Ok(Preview {
        subject,
        symbol: ide::function_path(&file.document, offset),
        range: file.range(range),
        version: file.version,
        steps,
        commands,
        before,
        after,
        edits: file.edits(edits),
        remarks: remarks.into_iter().map(remark).collect(),
        patterns: patterns.into_iter().map(|(name, count)| Applied { name, count }).collect(),
    })
}

#[derive(Serialize)]
pub(crate) struct Validation {
    verdict: &'static str,
    detail: String,
}

pub(crate) fn trial(context: &Context<'_>, params: ViewParams) -> Result<ide::Trial> {
    if let Some(tool) = &params.tool {
        return super::tools::with_preview(context, &params, tool, |it, _| it.trial());
    }
    let ((file, offset), (steps, shown)) = (params.place(context)?, params.steps(context)?);
    ide::Trial::new(&file.document, offset, &steps, shown).map_err(refusal)
}

pub(crate) fn validate(context: &Context<'_>, params: ViewParams) -> Result<Validation> {
    let ide::FunctionVerdict { function, verdict, .. } = trial(context, params)?.run();
    let (verdict, detail) = match verdict {
        Verdict::Same { trials } => {
            ("same", format!("{function} ran on {}", ide::count(trials, "random input")))
        }
        Verdict::Different(difference) => ("different", format!("in {function}, {difference}")),
        Verdict::NotChecked(reason) => ("notChecked", reason),
    };
    Ok(Validation { verdict, detail })
}

#[derive(Serialize)]
pub(crate) struct DumpDiff {
    pub(crate) title: String,
    pub(crate) before: String,
    pub(crate) after: String,
}

pub(crate) fn diff_dump(context: &Context<'_>, params: ViewParams) -> Result<DumpDiff> {
    let (file, offset) = params.place(context)?;
    let mut dumps = ide::dumps(&file.document);
    dumps.retain(|dump| dump.range.start() <= offset);
    let dump = dumps.last().ok_or_else(|| refusal("this is not in an `IR Dump` of a log"))?;
    let _progress = context.state.progress("Comparing dumps", dump.range.len().into());
    let ide::Comparison { before, after } = ide::compare_dump(&file.document, &dumps)
        .ok_or_else(|| refusal("no earlier dump shows this code"))?;
    Ok(DumpDiff { title: ide::change_title(&dumps), before, after })
}

#[derive(Serialize)]
pub(crate) struct Event {
    pub(crate) what: &'static str,
    pub(crate) title: String,
    pub(crate) range: Range,
    pub(crate) text: String,
}

pub(crate) fn history(context: &Context<'_>, params: ViewParams) -> Result<Vec<Event>> {
    // A log has each function many times, so its name tells nothing.
    let (file, offset) = ViewParams { symbol: None, ..params }.place(context)?;
    let _progress = context.state.progress("Following an op", file.document.len().into());
    let convert = |ide::Event { what, title, range, text }| Event {
        what,
        title,
        range: file.range(range),
        text,
    };
    Ok(ide::history(&file.document, offset).map_err(refusal)?.into_iter().map(convert).collect())
}

pub(crate) fn slice(context: &Context<'_>, params: ViewParams) -> Result<String> {
    let (file, offset) = params.place(context)?;
    let _progress = context.state.progress("Extracting a reproducer", file.document.len().into());
    ide::slice(&file.document, offset).map_err(refusal)
}
