//! What a program has written to standard error, at the lines that it is about.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_ir::Severity;
use mlir_analyzer_syntax::{TextRange, TextSize};
use regex::Regex;

use super::process::Ending;
use crate::text::{indentation, shortened};

const MOST_MARKS: usize = 200;
const MOST_QUOTED_LINES: usize = 12;
const LONGEST_MESSAGE: usize = 2000;

/// With `--split-input-file`, a place is given within its chunk.
static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    let place = r"(?:within split at (?<whole>.+):(?<split>\d+) offset |(?<file>.+?)):(?<line>\d+):(?<column>\d+)";
    Regex::new(&format!("^{place}: (?<kind>error|warning|remark|note): (?<message>.*)"))
        .expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub range: TextRange,
    pub severity: Severity,
    pub message: String,
    /// The name of the program.
    pub source: String,
    /// For a failed check, its pattern and the output that comes nearest to it.
    pub mismatch: Option<(String, String)>,
}

/// From a column of a line, or from its first word, to its end. Both count from 0.
fn rest_of_line(document: &Document, line: usize, column: usize) -> Option<TextRange> {
    let (start, text) = document.line(line)?;
    let text = text.trim_end();
    let column = if column < text.len() { text.floor_char_boundary(column) } else { 0 };
    let from = TextSize::of(&text[..column.max(indentation(text).len())]);
    Some(TextRange::new(from, TextSize::of(text)) + start)
}

/// The diagnostics about the file `path`. `line_of` gives the document's line for one of that
/// file, from 0.
pub(crate) fn marks_in(
    document: &Document,
    (source, errors): (&str, &str),
    path: &str,
    line_of: impl Fn(usize) -> Option<usize>,
) -> Vec<Mark> {
    let (mut marks, mut takes_notes) = (Vec::<Mark>::new(), false);
    for parts in errors.lines().filter_map(|line| DIAGNOSTIC.captures(line)) {
        let message = shortened(parts["message"].to_owned(), LONGEST_MESSAGE);
        let severity = match &parts["kind"] {
            "error" => Severity::Error,
            "warning" => Severity::Warning,
            "remark" => Severity::Hint,
            _ => {
                let is_useful = takes_notes && !message.starts_with("see current operation");
                if let Some(last) = marks.last_mut().filter(|_| is_useful) {
                    last.message += &format!("\nnote: {message}");
                }
                continue;
            }
        };
        let index = |name| {
            parts.name(name).and_then(|it| it.as_str().parse::<usize>().ok()?.checked_sub(1))
        };
        let is_ours =
            parts.name("file").or(parts.name("whole")).is_some_and(|it| it.as_str() == path);
        let line = index("line").filter(|_| is_ours);
        let line = line.and_then(|it| line_of(it.saturating_add(index("split").unwrap_or(0))));
        let range = line.and_then(|it| rest_of_line(document, it, index("column").unwrap_or(0)));
        takes_notes = range.is_some();
        if marks.len() == MOST_MARKS {
            break;
        }
        let source = source.into();
        marks.extend(range.map(|range| Mark { range, severity, message, source, mismatch: None }));
    }
    marks
}

/// For a failure that has no line of its own, on the line that has `offset`.
pub(crate) fn failure_mark(
    document: &Document,
    (source, errors): (&str, &str),
    ending: &Ending,
    offset: TextSize,
) -> Mark {
    let how = match ending {
        Ending::Exited(0) => "succeeded, but `not` wants it to fail".into(),
        Ending::Exited(code) => format!("exited with {code}"),
        Ending::Crashed(status) => format!("crashed, with {status}"),
        Ending::Stopped(reason) => reason.clone(),
    };
    let noise =
        ["PLEASE submit", "Stack dump", "Program arguments", "llvm::sys::", "SignalHandler"];
    let telling = errors.lines().filter(|line| !noise.iter().any(|it| line.contains(it)));
    let quoted = telling.take(MOST_QUOTED_LINES).map(|line| format!("\n{line}")).join("");
    let line = document.line_column(offset).line;
    Mark {
        range: rest_of_line(document, line, 0).unwrap_or(TextRange::empty(offset)),
        severity: Severity::Error,
        message: shortened(format!("`{source}` {how}{quoted}"), LONGEST_MESSAGE),
        source: source.into(),
        mismatch: None,
    }
}
