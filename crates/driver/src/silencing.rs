//! Comments such as `// mlir-analyzer: allow(unused-value)`, which silence a code on one op.

use std::collections::HashSet;

use mlir_analyzer_db::{Document, FileRegion, SILENCING_MARK};
use mlir_analyzer_ir::{Code, closest};
use mlir_analyzer_syntax::{TextRange, TextSize, comment_start};

use crate::Diagnostic;

/// Drops what the comments silence, and adds a warning for each that cannot be understood.
pub(crate) fn drop_silenced(document: &Document, found: &mut Vec<Diagnostic>) {
    let (mut silenced, mut slips, mut target) = (HashSet::new(), Vec::new(), 0);
    for (line, text) in document.directive_lines() {
        let Some(comment) = Comment::in_line(document, line, text) else { continue };
        let mut codes = comment.codes(document, &mut slips);
        // A run of comments shares one search for the op below them.
        target = if comment.is_alone { code_line_from(document, target.max(line)) } else { line };
        // What is silenced on this line already is so on the whole op.
        codes.retain(|&code| !silenced.contains(&(code, target)));
        if !codes.is_empty() {
            for line in lines_of_op(document, target) {
                silenced.extend(codes.iter().map(|&code| (code, line)));
            }
        }
    }
    if !slips.is_empty() {
        found.extend(slips);
        found.sort_by_key(|it| it.at.start());
    }
    if !silenced.is_empty() {
        found.retain(|it| {
            let line = document.line_column(it.at.start()).line;
            [it.code_name(), it.code.name()].iter().all(|name| !silenced.contains(&(name, line)))
        });
    }
}

struct Comment<'a> {
    /// What follows the mark, and where that starts.
    text: &'a str,
    start: TextSize,
    is_alone: bool,
}

impl<'a> Comment<'a> {
    fn in_line(document: &Document, line: usize, text: &'a str) -> Option<Comment<'a>> {
        let (code, comment) = text.split_at(comment_start(text)?);
        let rest =
            comment.trim_start_matches(['/', ' ']).strip_prefix(SILENCING_MARK)?.trim_start();
        let start = document.line(line)?.0 + TextSize::of(text) - TextSize::of(rest);
        Some(Comment { text: rest, start, is_alone: code.trim().is_empty() })
    }

    fn codes(&self, document: &Document, slips: &mut Vec<Diagnostic>) -> Vec<&'static str> {
        let Some((list, _)) = self.text.strip_prefix("allow(").and_then(|it| it.split_once(')'))
        else {
            let at = TextRange::at(self.start, TextSize::of(self.text));
            slips.push(Diagnostic::new(Code::InvalidComment, at, "expected `allow(CODE, ...)`"));
            return Vec::new();
        };
        let mut end = self.start + TextSize::of("allow");
        let code = |item: &str| {
            end += TextSize::of(item) + TextSize::of(',');
            let name = item.trim();
            let at = TextRange::at(end - TextSize::of(item.trim_start()), TextSize::of(name));
            let slip = |meant| {
                let slip = Diagnostic::new(Code::InvalidComment, at, no_such_code(name));
                Option::into_iter(meant).fold(slip, |slip, meant: &str| slip.suggest(at, meant))
            };
            let lint = document.lints().iter().map(|it| it.name.as_str()).find(|it| *it == name);
            lint.or_else(|| {
                find_code(name).map(Code::name).map_err(|meant| slips.push(slip(meant))).ok()
            })
        };
        list.split(',').filter_map(code).collect()
    }
}

/// Fails with the name that was probably meant.
fn find_code(name: &str) -> Result<Code, Option<&'static str>> {
    let found = Code::ALL.iter().copied().find(|code| code.name() == name);
    found.ok_or_else(|| closest(name, Code::ALL.iter().map(|code| code.name())))
}

fn no_such_code(name: &str) -> String {
    format!("no diagnostic has the code `{name}`")
}

/// The code that a user names, or what to tell them.
pub fn code_named(name: &str) -> Result<Code, String> {
    find_code(name).map_err(|meant| match meant {
        Some(meant) => format!("{}; did you mean `{meant}`?", no_such_code(name)),
        None => format!("{}; `mlir-analyzer explain` lists them", no_such_code(name)),
    })
}

/// The first line from `line` on that is neither blank nor a comment.
fn code_line_from(document: &Document, mut line: usize) -> usize {
    let is_code = |text: &str| !text.is_empty() && !text.starts_with("//");
    while document.line(line).is_some_and(|(_, text)| !is_code(text.trim_start())) {
        line += 1;
    }
    line
}

/// `line`, and the other lines of the op at its start, but for those within that op's regions.
fn lines_of_op(document: &Document, line: usize) -> Vec<usize> {
    let mut lines = vec![line];
    let Some((start, text)) = document.line(line) else { return lines };
    let code = text.trim_start();
    // A block's label is about that block, not the op that holds it.
    if code.starts_with('^') {
        return lines;
    }
    let Some(op) = document.op_at(start + TextSize::of(text) - TextSize::of(code)) else {
        return lines;
    };
    let ends =
        |range: TextRange| [range.start(), range.end()].map(|it| document.line_column(it).line);
    let ranges = op.regions().filter_map(FileRegion::range).chain([op.range()]);
    let mut bounds: Vec<usize> = ranges.flat_map(ends).collect();
    bounds.sort_unstable();
    lines.extend(bounds.chunks_exact(2).flat_map(|pair| pair[0]..=pair[1]));
    lines
}
