//! Running a function to show the range of each value beside it.

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_driver::debug::{Seen, Watch};
use mlir_analyzer_driver::{Diagnostic, arrays_in, execute_watching};
use mlir_analyzer_interpreter::debug::Keep;
use mlir_analyzer_interpreter::{RunOptions, Tensor};
use mlir_analyzer_ir::Severity;
use mlir_analyzer_syntax::TextSize;

use crate::inlay::{InlayHint, InlayKind};
use crate::places::function_path;

#[derive(Clone, Debug, Default)]
pub struct Ranges {
    /// In the order of the text.
    pub hints: Vec<InlayHint>,
    /// The first NaN, and why the run has stopped. They are warnings, since the file loads.
    pub diagnostics: Vec<Diagnostic>,
    /// How the run went, in a few words.
    pub verdict: String,
}

/// Runs the function at `offset`. `inputs` is an `.npz` file with its first arguments, in order.
pub fn ranges(
    document: &Document,
    offset: TextSize,
    inputs: Option<Vec<u8>>,
) -> Result<Ranges, String> {
    let entry = function_path(document, offset).ok_or("the place is in no function")?;
    let arrays = inputs
        .map(arrays_in)
        .transpose()
        .map_err(|why| format!("the inputs cannot be read: {why}"))?;
    let tensor = |(name, bytes): (String, Vec<u8>)| {
        Tensor::from_npy(&bytes).map_err(|why| format!("the input `{name}` cannot be read: {why}"))
    };
    let inputs = arrays.into_iter().flatten().map(tensor).try_collect()?;
    let (mut entry, watch) = (entry.as_str(), Watch { keep: Keep::Ranges, ..Watch::default() });
    let executed = loop {
        let options = RunOptions {
            entry: Some(entry.into()),
            inputs: Vec::clone(&inputs),
            seed: Some(0),
            ..RunOptions::default()
        };
        match (
            execute_watching(document, vec![document.chunk_at(offset)], &options, &watch),
            entry.split_once("::"),
        ) {
            // A run does not name the outermost module.
            (Err(mlir_analyzer_interpreter::RunError::NoSuchFunction(_)), Some((_, inner))) => {
                entry = inner
            }
            (executed, _) => break executed.map_err(|error| error.to_string())?,
        }
    };
    if executed.values.is_empty()
        && let Some(error) = executed.diagnostics.first()
    {
        return Err(format!("it cannot run: {}", mlir_analyzer_driver::with_line(document, error)));
    }
    let line = |it: &Diagnostic| document.position(it.at.start()).0;
    let outcome = match (executed.nans.first(), executed.diagnostics.first()) {
        (Some(nan), _) => format!("{} on line {}", nan.message, line(nan)),
        (None, Some(fault)) => format!("stopped on line {}", line(fault)),
        (None, None) => "no op makes a NaN".into(),
    };
    let basis = if executed.invented.is_empty() { "" } else { ", on invented values" };
    let named = executed.values.iter().filter(|it| !it.place.name.is_empty());
    let mut hints = Vec::new();
    for (end, group) in
        &named.sorted_by_key(|it| it.place.range.end()).chunk_by(|it| it.place.range.end())
    {
        let range = |it: &Seen| it.record.summary.to_string();
        // After `%3`, a group has its count: `%3:2`.
        let count = document
            .text_around(end)
            .1
            .strip_prefix(':')
            .map_or(0, |it| it.bytes().take_while(u8::is_ascii_digit).count());
        let offset = end + TextSize::new(if count > 0 { count as u32 + 1 } else { 0 });
        hints.push(InlayHint {
            offset,
            label: format!(" [{}]", group.map(range).join("; ")),
            kind: InlayKind::Range,
        });
    }
    let found = executed.nans.into_iter().chain(executed.diagnostics);
    let basis_note = |mut it: Diagnostic| {
        it.notes.extend((!basis.is_empty()).then(|| "the run rests on invented values".into()));
        Diagnostic { severity: Severity::Warning, ..it }
    };
    Ok(Ranges { hints, diagnostics: found.map(basis_note).collect(), verdict: outcome + basis })
}
