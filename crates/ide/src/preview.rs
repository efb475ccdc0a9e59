//! What a pipeline would make of the function under the cursor.

use mlir_analyzer_db::{Document, Function};
use mlir_analyzer_ir::{Attr, Body, Severity};
use mlir_analyzer_rewrite::{Catalog, PassInfo, Scope, Step};
use mlir_analyzer_syntax::{PrintOptions, TextRange, TextSize, print_ops};

use crate::Diagnostic;
use crate::target::op_at;

/// Both sides are printed alike and with the user's names, so they differ only in real changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Preview {
    /// The function's name; or `module`, if a pass needs all of it.
    pub subject: String,
    pub range: TextRange,
    pub before: String,
    pub after: String,
    /// What the passes had to say, and why patterns that nearly matched did not fire.
    pub remarks: Vec<(TextRange, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoPreview {
    NotInFunction,
    /// An error in the text, or one of a pass.
    Error(Box<Diagnostic>),
}

fn function_at(document: &Document, offset: TextSize) -> Option<(Function, TextRange)> {
    let (segment, op) = op_at(document, offset)?;
    let function = document.function_around(segment, op)?;
    Some((function, document.function_range(function)?))
}

fn first_error(diagnostics: &[Diagnostic], within: TextRange) -> Result<(), NoPreview> {
    let error = diagnostics
        .iter()
        .find(|it| it.severity == Severity::Error && within.contains_inclusive(it.at.start()));
    error.map_or(Ok(()), |error| Err(NoPreview::Error(Box::new(error.clone()))))
}

pub fn preview(
    document: &Document,
    offset: TextSize,
    steps: &[Step],
) -> Result<Preview, NoPreview> {
    let options = PrintOptions { keep_names: true, local_scope: true, ..PrintOptions::default() };
    let print = |body: &Body| print_ops(body, document.registry(), options).text;
    let remarks = |said: Vec<Diagnostic>| {
        first_error(&said, TextRange::up_to(document.len()))?;
        Ok(said
            .into_iter()
            .map(|diagnostic| (diagnostic.at, diagnostic.message))
            .collect::<Vec<_>>())
    };
    if steps.iter().any(|step| step.info().scope == Scope::Module) {
        let chunk = document
            .chunks()
            .into_iter()
            .rfind(|it| it.range.start() <= offset)
            .ok_or(NoPreview::NotInFunction)?;
        first_error(&document.load_diagnostics(), chunk.range)?;
        let ((before, _), (after, said)) =
            (document.rewrite_chunk(chunk, &[]), document.rewrite_chunk(chunk, steps));
        let (subject, remarks) = ("module".into(), remarks(said)?);
        return Ok(Preview {
            subject,
            range: chunk.range,
            before: print(&before),
            after: print(&after),
            remarks,
        });
    }
    let (function, range) = function_at(document, offset).ok_or(NoPreview::NotInFunction)?;
    first_error(&document.load_diagnostics(), range)?;
    let rewritten = document.rewrite_function(function, steps);
    let mut remarks = remarks(document.pass_diagnostics(rewritten))?;
    remarks.extend(
        rewritten
            .misses
            .iter()
            .filter_map(|(origin, why)| Some((document.origin_range(*origin)?, why.clone()))),
    );
    let name = document.function_op(function).and_then(|op| op.symbol_name()).unwrap_or_default();
    let (before, after) = (print(document.function_body(function)), print(&rewritten.body));
    Ok(Preview { subject: Attr::symbol(name).to_string(), range, before, after, remarks })
}

/// Each pass, and for one that works on functions, whether it would change the one at `offset`.
pub fn passes_at(
    document: &Document,
    catalog: &Catalog,
    offset: TextSize,
) -> Vec<(&'static PassInfo, Option<bool>)> {
    let is_sound = |&(_, range): &(Function, TextRange)| {
        first_error(&document.load_diagnostics(), range).is_ok()
    };
    let function = function_at(document, offset).filter(is_sound);
    let changes = |pass: &PassInfo| {
        let step = catalog.step(pass.name, "").ok().filter(|_| pass.scope == Scope::Function)?;
        Some(document.rewrite_function(function?.0, &[step]).changed)
    };
    catalog.passes().iter().map(|&pass| (pass, changes(pass))).collect()
}
