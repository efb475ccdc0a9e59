//! Comments such as `// expected-error @+1 {{words}}`, by which lit tests announce diagnostics.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_ir::{Code, Location, Severity};
use mlir_analyzer_syntax::{TextRange, TextSize};
use regex::Regex;

use crate::Diagnostic;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"expected-(error|warning|remark|note)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}\s*$";
    Regex::new(pattern).expect("the pattern is valid")
});

struct Expectation<'a> {
    kind: &'a str,
    /// `None` stands for any line.
    line: Option<usize>,
    words: &'a str,
    /// Whether the parts of `words` in `{{...}}` are regular expressions.
    is_pattern: bool,
    range: TextRange,
}

fn expectations(document: &Document) -> Vec<Expectation<'_>> {
    let comments: Vec<_> = document
        .directive_lines()
        .filter_map(|(line, text)| Some((line, COMMENT.captures(text)?)))
        .collect();
    let lines: Vec<usize> = comments.iter().map(|&(line, _)| line).collect();
    let runs: Vec<&[usize]> = lines.chunk_by(|line, next| line + 1 == *next).collect();
    let run_of = |line| runs[runs.partition_point(|run| run[0] <= line) - 1];
    let expectation = |(own, parts): &(usize, regex::Captures<'_>)| {
        let line = match parts.get(3).map(|place| place.as_str()) {
            None => Some(*own),
            Some("unknown") => None,
            Some("above") => run_of(*own)[0].checked_sub(1),
            Some("below") => run_of(*own).last().map(|last| last + 1),
            Some(offset) => own.checked_add_signed(offset.parse().ok()?),
        };
        let (start, text) = document.line(*own)?;
        let part =
            |index| parts.get(index).map_or("", |part: regex::Match<'_>| &text[part.range()]);
        let range = TextRange::at(
            start + TextSize::new(parts.get_match().start() as u32),
            TextSize::of(part(0)),
        );
        Some(Expectation {
            kind: part(1),
            line,
            words: part(4),
            is_pattern: !part(2).is_empty(),
            range,
        })
    };
    comments.iter().filter_map(expectation).collect()
}

impl Expectation<'_> {
    fn matches(&self, kind: &str, message: &str) -> bool {
        if self.kind != kind {
            return false;
        }
        if !self.is_pattern {
            return message.contains(self.words);
        }
        let parts = self.words.split("{{").map(|part| match part.split_once("}}") {
            Some((pattern, literal)) => format!("(?:{pattern}){}", regex::escape(literal)),
            None => regex::escape(part),
        });
        Regex::new(&parts.collect::<String>()).is_ok_and(|pattern| pattern.is_match(message))
    }
}

/// The word by which a comment announces a diagnostic.
pub fn kind_of(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Hint => "remark",
    }
}

/// Drops each diagnostic on whose line a comment announces one of its kind, in whatever words.
pub(crate) fn drop_announced(document: &Document, found: &mut Vec<Diagnostic>) {
    let announced: HashSet<_> =
        expectations(document).iter().map(|it| (it.kind, it.line)).collect();
    if !announced.is_empty() {
        found.retain(|it| {
            !announced
                .contains(&(kind_of(it.severity), Some(document.line_column(it.at.start()).line)))
        });
    }
}

/// Those of `found` that no comment announces, in whatever words.
pub fn unannounced(document: &Document, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    drop_announced(document, &mut found);
    found
}

/// What `--verify-diagnostics` reports: each of `found` that no comment announces, and each comment
/// that announces none. A hint is announced as a remark. A label may be announced as a note.
pub fn unmet_expectations(document: &Document, found: &[Diagnostic]) -> Vec<Diagnostic> {
    unmet(document, found, |it| Some(document.line_column(it.at.start()).line))
}

/// The same as `mlir-opt` has it for the file at `path`. It stops at a function's first error, and
/// gives a diagnostic about an op at that op's location.
pub fn unmet_as_upstream(document: &Document, found: &[Diagnostic], path: &str) -> Vec<Diagnostic> {
    let op_of = |it: &Diagnostic| document.op_at(it.at.start());
    let is_parsers = |it: &Diagnostic| {
        matches!(it.code, Code::Syntax | Code::UndefinedValue | Code::TypeMismatch)
    };
    let line_of = |it: &Diagnostic| {
        let parts = op_of(it).filter(|_| !is_parsers(it)).map(|op| op.location_parts());
        let file = parts.into_iter().flatten().find_map(|part| match part {
            Location::File { path, start: (line, _), .. } => Some((path, line as usize)),
            _ => None,
        });
        match file {
            Some((other, line)) => line.checked_sub(1).filter(|_| *other == *path.as_bytes()),
            None => Some(document.line_column(it.at.start()).line),
        }
    };
    let mut errors = unmet(document, found, line_of);
    let loaded: HashSet<_> =
        document.load_diagnostics().iter().map(|it| (it.at, it.code)).collect();
    let is_loading = |it: &&Diagnostic| it.is_error() && loaded.contains(&(it.at, it.code));
    let scope = |it: &Diagnostic| {
        let function = op_of(it).and_then(|op| document.function_range(op.function()?));
        function.filter(|_| !is_parsers(it)).unwrap_or(document.chunk_at(it.at.start()).range)
    };
    let stops: Vec<_> =
        found.iter().filter(is_loading).map(|it| (it.at.start(), scope(it))).collect();
    errors.retain(|it| {
        let at = it.at.start();
        !is_loading(&it) || !stops.iter().any(|(stop, scope)| *stop < at && scope.contains(at))
    });
    errors
}

/// `line_of` gives `None` for a diagnostic in another file.
fn unmet(
    document: &Document,
    found: &[Diagnostic],
    line_of: impl Fn(&Diagnostic) -> Option<usize>,
) -> Vec<Diagnostic> {
    let expectations = expectations(document);
    let mut met = vec![false; expectations.len()];
    let by_line = (0..met.len()).into_group_map_by(|&index| expectations[index].line);
    let mut meet = |kind, line: Option<usize>, message: &str| {
        let placed = [line, None].into_iter().filter_map(|line| by_line.get(&line)).flatten();
        let matching = placed.copied().filter(|&index| expectations[index].matches(kind, message));
        matching.min_by_key(|&index| met[index]).map(|index| met[index] = true).is_some()
    };
    let mut errors = Vec::new();
    for diagnostic in found {
        let kind = kind_of(diagnostic.severity);
        if !meet(kind, line_of(diagnostic), &diagnostic.message) {
            let message = format!("unexpected {kind}: {}", diagnostic.message);
            errors.push(Diagnostic { severity: Severity::Error, message, ..diagnostic.clone() });
        }
        for (at, message) in &diagnostic.labels {
            meet("note", Some(document.line_column(at.start()).line), message);
        }
    }
    for (Expectation { kind, words, range, .. }, _) in
        expectations.iter().zip(met).filter(|(_, met)| !met)
    {
        errors.push(Diagnostic::new(
            Code::UnmetExpectation,
            *range,
            format!("expected {kind} \"{words}\" was not produced"),
        ));
    }
    errors.sort_by_key(|error| error.at.start());
    errors
}
