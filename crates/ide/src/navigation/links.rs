//! From `loc("model.py":12:4)` to that line of that file.

use std::sync::LazyLock;

use mlir_analyzer_db::Document;
use mlir_analyzer_db::FileOp;
use mlir_analyzer_ir::unescape;
use mlir_analyzer_syntax::{TextRange, TextSize};
use regex::Regex;

use crate::navigation::SourceLine;
use crate::text::{capped, line_around, size};

const MOST_LINKS: usize = 5000;
/// Links are listed for this much of a file. Going to a definition follows one anywhere.
const MOST_SCANNED: u32 = 8 << 20;

static FILE_LOCATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[(\[ ](("[^"\n]+"):([0-9]+)(?::([0-9]+))?)"#).expect("the pattern is valid")
});

fn links_in(text: &str, start: TextSize) -> impl Iterator<Item = (TextRange, SourceLine)> {
    FILE_LOCATION.captures_iter(text).filter_map(move |parts| {
        let column = parts.get(4).map_or(Some(0), |it| it.as_str().parse().ok())?;
        let target = SourceLine::new(&unescape(&parts[2])?, (parts[3].parse().ok()?, column));
        let whole = parts.get(1)?;
        Some((TextRange::at(start + size(whole.start()), size(whole.len())), target))
    })
}

pub fn source_links(document: &Document) -> Vec<(TextRange, SourceLine)> {
    let stretches = document.stretches(capped(document.range(), MOST_SCANNED));
    let located = stretches.filter(|stretch| stretch.text.contains("loc("));
    located.flat_map(|stretch| links_in(stretch.text, stretch.start)).take(MOST_LINKS).collect()
}

/// The link at `offset`.
pub fn source_line_at(document: &Document, offset: TextSize) -> Option<SourceLine> {
    let (before, after) = line_around(document, offset);
    let line = [before, after].concat();
    let mut links = links_in(&line, offset - TextSize::of(before));
    links.find(|(range, _)| range.contains_inclusive(offset)).map(|(_, target)| target)
}

/// The ops that have a line of the file `path` among their frames.
pub fn ops_made_by<'a>(
    document: &'a Document,
    path: &'a std::path::Path,
    line: u32,
) -> impl Iterator<Item = FileOp<'a>> {
    let mut known = std::collections::HashMap::new();
    document.ops_near(document.range()).filter(move |op| {
        let is_made = || op.source().frames.iter().any(|it| it.line == line && it.is_in_file(path));
        let chunk = document.chunk_at(op.name_range().start()).range.start();
        op.location()
            .is_some_and(|location| *known.entry((chunk, location.clone())).or_insert_with(is_made))
    })
}
