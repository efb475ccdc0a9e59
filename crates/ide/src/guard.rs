//! The last look at edits, before an editor gets them.

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_syntax::{TextRange, TextSize};

use crate::Diagnostic;
use crate::text::{Edit, apply_edits, with_line_ends};

/// Edits are checked by reading their chunk again. Only a debug build does so for a longer one.
pub(crate) const LONGEST_CHECKED: TextSize = TextSize::new(8 << 20);

fn errors(document: &Document, range: TextRange) -> Vec<Diagnostic> {
    let all = document.load_diagnostics().into_iter();
    all.filter(|it| it.is_error() && range.contains_inclusive(it.at.start())).collect()
}

/// `edits`, which are in one chunk, unless they would leave it with more errors of some kind.
pub(crate) fn checked(document: &Document, edits: Vec<Edit>) -> Result<Vec<Edit>, String> {
    let chunk = edits.first().map(|first| document.chunk_at(first.range.start()));
    let is_affordable =
        |range: &TextRange| cfg!(debug_assertions) || range.len() <= LONGEST_CHECKED;
    if let Some(range) = chunk.map(|it| it.range).filter(is_affordable) {
        let shifted = |it: &Edit| Edit { range: it.range - range.start(), ..it.clone() };
        let text = apply_edits(&document.slice(range), &edits.iter().map(shifted).collect_vec());
        let edited = document.alike(&text);
        let (before, after) = (errors(document, range), errors(&edited, edited.range()));
        let [had, has] = [&before, &after].map(|all| all.iter().counts_by(|it| it.code));
        let new = after.iter().filter(|it| has.get(&it.code) > had.get(&it.code));
        if let Some(error) =
            new.min_by_key(|new| before.iter().any(|old| old.message == new.message))
        {
            return Err(format!("after this edit, {}", error.message));
        }
    }
    Ok(with_line_ends(document, edits))
}
