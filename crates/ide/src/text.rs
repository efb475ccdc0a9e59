//! Edits, lines and tokens of a file's text.

use std::time::{Duration, Instant};

use mlir_analyzer_db::Document;
use mlir_analyzer_syntax::{SyntaxKind, SyntaxToken, TextRange, TextSize};
use similar::{Algorithm, DiffOp, DiffTag, TextDiff};

/// After this long, a diff settles for one that is right but not the shortest.
const DIFF_PATIENCE: Duration = Duration::from_secs(5);

/// A replacement. A list of them is in order, and none overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: TextRange,
    pub text: String,
}

pub fn apply_edits(text: &str, edits: &[Edit]) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        result.extend([&text[done..edit.range.start().into()], &edit.text]);
        done = edit.range.end().into();
    }
    result + &text[done..]
}

/// For a file whose lines end with a `\r` alone, `edits` with the same line ends.
pub(crate) fn with_line_ends(document: &Document, mut edits: Vec<Edit>) -> Vec<Edit> {
    if document.has_return_line_ends() {
        edits.iter_mut().for_each(|edit| edit.text = edit.text.replace('\n', "\r"));
    }
    edits
}

pub(crate) fn size(offset: usize) -> TextSize {
    TextSize::new(offset as u32)
}

pub(crate) fn diff<T: Eq + std::hash::Hash + Ord>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    similar::capture_diff_slices_deadline(Algorithm::Patience, old, new, deadline)
}

/// The edits that turn `old`, which stands at `start`, into `new`, and touch no line that stays.
pub(crate) fn line_edits(start: TextSize, old: &str, new: &str) -> Vec<Edit> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let (mut edits, mut at) = (Vec::new(), start);
    for change in diff(&old, &new) {
        let length = old[change.old_range()].iter().map(|&line| TextSize::of(line)).sum();
        if change.tag() != DiffTag::Equal {
            let text = new[change.new_range()].concat();
            edits.push(Edit { range: TextRange::at(at, length), text });
        }
        at += length;
    }
    edits
}

/// As `diff -u` prints it; nothing if the two are equal.
pub fn unified_diff(old: &str, new: &str, [old_name, new_name]: [&str; 2]) -> String {
    let mut config = TextDiff::configure();
    let lines = config.algorithm(Algorithm::Patience).timeout(DIFF_PATIENCE).diff_lines(old, new);
    lines.unified_diff().header(old_name, new_name).to_string()
}

pub(crate) fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Moves lines as a whole, so that the first starts with `indent`.
pub(crate) fn reindented(lines: &str, indent: &str) -> String {
    let old = indentation(lines);
    let moved = |line: &str| match line.strip_prefix(old) {
        Some(rest) if !rest.trim().is_empty() => [indent, rest].concat(),
        _ => line.to_owned(),
    };
    lines.split_inclusive('\n').map(moved).collect()
}

pub(crate) fn is_trivia(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with("//")
}

/// The text of the line before `offset`, and after it without its `\n`.
pub(crate) fn line_around(document: &Document, offset: TextSize) -> (&str, &str) {
    let at = document.line_column(offset);
    document
        .line(at.line)
        .and_then(|(_, line)| line.split_at_checked(at.column))
        .unwrap_or_default()
}

/// `range` with the blanks before it and the comment and newline after it, if no code is there.
pub(crate) fn whole_lines(document: &Document, range: TextRange) -> Option<TextRange> {
    let (before, after) =
        (line_around(document, range.start()).0, line_around(document, range.end()).1);
    let end = (range.end() + TextSize::of(after) + TextSize::of('\n')).min(document.len());
    (before.trim().is_empty() && is_trivia(after))
        .then(|| TextRange::new(range.start() - TextSize::of(before), end))
}

/// The start of `range`, no longer than `most`. Its end may split a character.
pub(crate) fn capped(range: TextRange, most: u32) -> TextRange {
    TextRange::at(range.start(), range.len().min(most.into()))
}

/// Cuts long code short, and says so.
pub(crate) fn shortened(mut code: String, most: usize) -> String {
    if code.len() > most {
        code.truncate(code.floor_char_boundary(most));
        code.push('…');
    }
    code
}

pub(crate) fn parent_kind(token: &SyntaxToken) -> SyntaxKind {
    token.parent().map_or(SyntaxKind::Root, |parent| parent.kind())
}

/// Whether `name` has the letters of `query` in order, in either case.
pub fn matches_loosely(name: &str, query: &str) -> bool {
    let mut rest = name.bytes();
    query.bytes().all(|wanted| rest.any(|it| it.eq_ignore_ascii_case(&wanted)))
}

/// Whether a token is the `#name` or `!name` of an alias, or could be.
pub(crate) fn may_be_alias(token: &SyntaxToken) -> bool {
    matches!(token.kind(), SyntaxKind::HashName | SyntaxKind::BangName)
        && parent_kind(token) != SyntaxKind::ValueUse
        && !token.text().contains('.')
}
