//! The diagnostics that a person is shown.

use mlir_analyzer_db::Document;

use crate::Diagnostic;
use crate::expectations::drop_announced;

/// In the order of the text. One that an `expected-error` comment or the like announces is left
/// out, whatever its wording: the file is a test, and the words are another tool's.
pub fn diagnostics(document: &Document) -> Vec<Diagnostic> {
    let mut all = document.diagnostics();
    drop_announced(document, &mut all);
    all
}
