//! The diagnostics that a person is shown.

use mlir_analyzer_db::Document;
use mlir_analyzer_ir::Severity;

use crate::Diagnostic;
use crate::expectations::announced_error_lines;

/// In the order of the text. An error that an `expected-error` comment announces is left out,
/// whatever its wording: the file is a test, and the words are another tool's.
pub fn diagnostics(document: &Document) -> Vec<Diagnostic> {
    let mut all = document.diagnostics();
    let announced = announced_error_lines(document);
    if !announced.is_empty() {
        all.retain(|it| {
            it.severity != Severity::Error
                || !announced.contains(&document.line_column(it.at.start()).line)
        });
    }
    all
}
