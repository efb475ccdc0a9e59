//! Diagnostics, as the library gives them.

use std::ops::Range;

use mlir_analyzer_ide as ide;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The real tool for the dialect would refuse to load the file.
    Error,
    /// The file loads, but is provably or very likely mistaken.
    Warning,
    Hint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    /// A name for its kind, such as `undefined-value`. Unlike the message, it never changes.
    pub code: &'static str,
    pub range: Range<usize>,
    pub message: String,
    /// Other places that explain it.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub fix: Option<Fix>,
}

/// An [edit](crate::File::edit) that mends a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    pub title: String,
    pub range: Range<usize>,
    pub replacement: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label {
    pub range: Range<usize>,
    pub message: String,
}

impl Diagnostic {
    pub(crate) fn all(inner: Vec<ide::Diagnostic>) -> Vec<Diagnostic> {
        let convert = |inner: ide::Diagnostic| {
            let code = inner.code_name();
            let ide::Diagnostic { severity, at, message, labels, notes, fix, .. } = inner;
            let fix = fix.map(|it| Fix {
                title: it.title,
                range: it.at.into(),
                replacement: it.replacement,
            });
            let severity = match severity {
                ide::Severity::Error => Severity::Error,
                ide::Severity::Warning => Severity::Warning,
                ide::Severity::Hint => Severity::Hint,
            };
            let labels = labels
                .into_iter()
                .map(|(range, message)| Label { range: range.into(), message })
                .collect();
            Diagnostic { severity, code, range: at.into(), message, labels, notes, fix }
        };
        inner.into_iter().map(convert).collect()
    }
}
