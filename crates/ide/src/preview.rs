//! What a pipeline would make of the function under the cursor.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use mlir_analyzer_db::{Document, Function};
use mlir_analyzer_driver::with_line;
use mlir_analyzer_ir::{Attr, Body, Origin};
use mlir_analyzer_rewrite::{Catalog, PassInfo, Scope, Step};
use mlir_analyzer_syntax::{TextRange, TextSize};
use rustc_hash::FxHashSet;

use crate::Diagnostic;
use crate::guard::checked;
use crate::places::{function_path, place_in_function};
use crate::reprint::{Original, Style};
use crate::text::{Edit, apply_edits, line_edits, with_line_ends};

/// Passes are tried unasked on no function or module longer than this.
const LONGEST_TRIED: u32 = 512 << 10;
/// No editor shows a diff of more.
pub(crate) const LONGEST_PREVIEWED: u32 = 48 << 20;
const MOST_REMARKS: usize = 200;

/// Both sides are the user's own text, but for the ops that the passes have changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Preview {
    /// The function's name; or `module`, if a pass needs all of it.
    pub subject: String,
    pub range: TextRange,
    pub before: String,
    pub after: String,
    /// They turn the text of `range` into `after`.
    pub edits: Vec<Edit>,
    /// What the passes had to say, and why patterns that nearly matched did not fire.
    pub remarks: Vec<(TextRange, String)>,
    /// The patterns that matched in the last pass that is shown, and how often.
    pub patterns: BTreeMap<&'static str, usize>,
}

impl Preview {
    /// The file with `text`, which is one of the two sides, and the place there of the function at `offset`.
    pub fn side(&self, document: &Document, offset: TextSize, text: &str) -> (Document, TextSize) {
        let edited = document.alike(&apply_edits(
            &document.text(),
            &[Edit { range: self.range, text: text.into() }],
        ));
        let moved = |path: String| place_in_function(&edited, offset.min(edited.len()), &path).ok();
        let place = function_path(document, offset).and_then(moved).unwrap_or(self.range.start());
        (edited, place)
    }
}

/// A pass or a named pipeline that can be previewed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassChoice {
    pub name: &'static str,
    pub summary: &'static str,
    /// Whether it would change the function; `None` if it has not been tried.
    pub changes: Option<bool>,
}

pub(crate) fn function_at(document: &Document, offset: TextSize) -> Option<(Function, TextRange)> {
    let function = document.op_at(offset)?.function()?;
    Some((function, document.function_range(function)?))
}

/// A function, or a whole chunk.
pub(crate) struct Subject<'a> {
    document: &'a Document,
    pub(crate) function: Option<Function>,
    range: TextRange,
}

/// The subject after some steps.
pub(crate) struct Stage<'a> {
    pub(crate) body: Cow<'a, Body>,
    remarks: Vec<(TextRange, String)>,
    applied: BTreeMap<&'static str, usize>,
}

impl<'a> Subject<'a> {
    /// The function at `offset`, if there is one and the steps need no more.
    pub(crate) fn at(
        document: &'a Document,
        offset: TextSize,
        steps: &[Step],
    ) -> Result<Subject<'a>, String> {
        let is_local = steps.iter().all(|step| step.info().scope == Scope::Function);
        let function = function_at(document, offset).filter(|_| is_local);
        let range = preview_range(document, offset, steps);
        if range.len() > LONGEST_PREVIEWED.into() {
            let most = LONGEST_PREVIEWED >> 20;
            return Err(format!(
                "a preview covers at most {most} MB; `mlir-analyzer opt` has no limit"
            ));
        }
        match document.first_error(range) {
            Some(error) => Err(with_line(document, &error)),
            None => Ok(Subject { document, function: function.map(|(it, _)| it), range }),
        }
    }

    fn name(&self) -> String {
        let name = self.function.and_then(|it| self.document.function_op(it)?.symbol_name());
        name.map_or("module".into(), |name| Attr::symbol(name).to_string())
    }

    pub(crate) fn after(&self, steps: &[Step]) -> Result<Stage<'a>, String> {
        let document = self.document;
        let (body, said, misses, applied) = match self.function {
            Some(function) => {
                let result = document.rewrite_function(function, steps);
                (
                    Cow::Borrowed(&*result.body),
                    document.pass_diagnostics(result),
                    result.misses.clone(),
                    result.applied.clone(),
                )
            }
            None => {
                let chunk = document.chunk_at(self.range.start());
                let mut rewrite = document.start_rewrite(chunk);
                rewrite.apply(steps);
                (Cow::Owned(rewrite.body), rewrite.diagnostics, rewrite.misses, rewrite.applied)
            }
        };
        Ok(Stage { body, applied, remarks: remarks(document, said, misses)? })
    }
}

/// An error of a pass is the reason why there is no preview.
fn remarks(
    document: &Document,
    said: Vec<Diagnostic>,
    misses: Vec<(Origin, String)>,
) -> Result<Vec<(TextRange, String)>, String> {
    if let Some(error) = said.iter().find(|it| it.is_error()) {
        return Err(with_line(document, error));
    }
    let misses =
        misses.into_iter().filter_map(|(origin, why)| Some((document.origin_range(origin)?, why)));
    let mut all: Vec<_> = said.into_iter().map(|it| (it.at, it.message)).chain(misses).collect();
    all.sort_by_key(|(range, _)| range.start());
    all.dedup();
    all.truncate(MOST_REMARKS);
    Ok(all)
}

/// Shows what `steps[shown]` do, after the steps before them. The error says why it cannot.
pub fn preview(
    document: &Document,
    offset: TextSize,
    steps: &[Step],
    shown: Range<usize>,
) -> Result<Preview, String> {
    let subject = Subject::at(document, offset, steps)?;
    let (source, last) = (subject.after(&[])?.body, subject.after(&steps[..shown.end])?);
    let original = Original::new(document, subject.range, &source);
    let before = match shown.start {
        0 => original.text.clone(),
        start => original.reprint(&subject.after(&steps[..start])?.body, Style::Kept),
    };
    let after = original.reprint(&last.body, Style::Kept);
    let edits = line_edits(original.range.start(), &original.text, &after);
    // A preview follows each key, and has been read back as far as it reaches.
    let edits = if cfg!(debug_assertions) {
        checked(document, edits)?
    } else {
        with_line_ends(document, edits)
    };
    Ok(Preview {
        subject: subject.name(),
        range: original.range,
        before,
        after,
        edits,
        remarks: last.remarks,
        patterns: last.applied,
    })
}

/// Each pass and pipeline, with whether it would change the function at `offset`. Of those that
/// would, the most distinctive come first, and last those that are named after another dialect.
pub fn passes_at(document: &Document, catalog: &Catalog, offset: TextSize) -> Vec<PassChoice> {
    let can_try = |range: TextRange| {
        range.len() <= LONGEST_TRIED.into() && document.first_error(range).is_none()
    };
    let function =
        function_at(document, offset).filter(|&(_, range)| can_try(range)).map(|(it, _)| it);
    let can_try_module = function.is_some() && can_try(document.chunk_at(offset).range);
    let ops = function.into_iter().flat_map(|it| document.function_body(it).walk());
    let dialects: FxHashSet<&str> = ops.map(|op| op.name().dialect()).collect();
    let try_pass = |info: &PassInfo| {
        let (function, step) = (function?, catalog.step(info.name, "").ok()?);
        if !info.dialects.is_empty() && !info.dialects.iter().any(|it| dialects.contains(it)) {
            return Some(None);
        }
        let is_tried = info.scope == Scope::Function || can_try_module;
        is_tried.then(|| document.change_by(function, &step))
    };
    let mut tried: Vec<_> = catalog.passes().iter().map(|&it| (it, try_pass(it))).collect();
    // Most passes also fold and remove dead ops. Where many do just that, a general one comes first.
    let makers = tried.iter().filter_map(|(_, outcome)| outcome.flatten()).counts();
    tried.sort_by_key(|(info, outcome)| {
        let is_general = info.dialects.is_empty();
        let is_foreign =
            !is_general && !info.name.split('-').next().is_some_and(|it| dialects.contains(it));
        outcome.flatten().map(|it| (is_foreign, makers[&it], is_general == (makers[&it] == 1)))
    });
    let passes =
        tried.iter().map(|(it, outcome)| (it.name, it.summary, outcome.map(|it| it.is_some())));
    let pipelines = catalog.pipelines().iter().map(|it| (it.name, it.summary, None));
    let all = passes.chain(pipelines);
    all.map(|(name, summary, changes)| PassChoice { name, summary, changes }).collect()
}

/// The text that a preview of `steps` at `offset` works on.
pub fn preview_range(document: &Document, offset: TextSize, steps: &[Step]) -> TextRange {
    let is_local = steps.iter().all(|step| step.info().scope == Scope::Function);
    let function = function_at(document, offset).filter(|_| is_local);
    function.map_or(document.chunk_at(offset).range, |(_, range)| range)
}
