//! Comments such as `// expected-error @+1 {{words}}`, by which lit tests announce diagnostics.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_ir::{Code, Severity};
use mlir_analyzer_syntax::{TextRange, TextSize};
use regex::Regex;

use crate::Diagnostic;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"expected-(error|warning|remark|note)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}";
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

/// What `--verify-diagnostics` reports: each of `found` that no comment announces, and each comment
/// that announces none. A hint is announced as a remark. A label may be announced as a note.
pub fn unmet_expectations(document: &Document, found: &[Diagnostic]) -> Vec<Diagnostic> {
    let expectations = expectations(document);
    let mut met = vec![false; expectations.len()];
    let by_line = (0..met.len()).into_group_map_by(|&index| expectations[index].line);
    let mut meet = |kind, at: TextRange, message: &str| {
        let line = document.line_column(at.start()).line;
        let placed = [Some(line), None].into_iter().filter_map(|line| by_line.get(&line)).flatten();
        let matching = placed.copied().filter(|&index| expectations[index].matches(kind, message));
        matching.min_by_key(|&index| met[index]).map(|index| met[index] = true).is_some()
    };
    let mut errors = Vec::new();
    for diagnostic in found {
        let kind = kind_of(diagnostic.severity);
        if !meet(kind, diagnostic.at, &diagnostic.message) {
            let message = format!("unexpected {kind}: {}", diagnostic.message);
            errors.push(Diagnostic { severity: Severity::Error, message, ..diagnostic.clone() });
        }
        diagnostic.labels.iter().for_each(|(at, message)| _ = meet("note", *at, message));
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
