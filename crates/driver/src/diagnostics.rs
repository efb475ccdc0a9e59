//! The diagnostics that a person is shown.

use mlir_analyzer_db::Document;

use crate::Diagnostic;
use crate::expectations::drop_announced;
use crate::silencing::drop_silenced;

/// In the order of the text.
pub fn diagnostics(document: &Document) -> Vec<Diagnostic> {
    as_configured(document, document.diagnostics())
}

/// Gives each its chosen severity, and leaves out those that a comment silences or announces. An
/// `expected-error` comment counts whatever its wording: the words are another tool's.
pub fn as_configured(document: &Document, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    drop_announced(document, &mut found);
    drop_silenced(document, &mut found);
    let severities = document.options().severities;
    found.retain_mut(|it| {
        severities.of(it.code, it.severity).map(|chosen| it.severity = chosen).is_some()
    });
    found
}

/// A diagnostic as one line of text, for where it is the reason for a refusal.
pub fn with_line(document: &Document, diagnostic: &Diagnostic) -> String {
    format!("line {}: {}", document.line_column(diagnostic.at.start()).line + 1, diagnostic.message)
}
