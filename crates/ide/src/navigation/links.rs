//! From `loc("model.py":12:4)` to that line of that file.

use std::sync::LazyLock;

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_ir::{Attr, Location, unescape};
use mlir_analyzer_syntax::{TextRange, TextSize};
use regex::Regex;

use crate::text::{capped, line_around, size};

const MOST_LINKS: usize = 5000;
/// Links are listed for this much of a file. Going to a definition follows one anywhere.
const MOST_SCANNED: u32 = 8 << 20;

static FILE_LOCATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[(\[ ](("[^"\n]+"):([0-9]+)(?::([0-9]+))?)"#).expect("the pattern is valid")
});

/// A place in the program that the IR was made from. Both numbers count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub path: String,
    pub line: u32,
    pub column: u32,
}

impl SourceLine {
    fn new(path: &[u8], (line, column): (u32, u32)) -> SourceLine {
        let path = String::from_utf8_lossy(path).into();
        SourceLine { path, line: line.max(1), column: column.max(1) }
    }
}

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

/// The places that a location names, through its aliases; a callee before its caller.
pub(crate) fn source_lines(document: &Document, chunk: Chunk, location: &Attr) -> Vec<SourceLine> {
    let file = |part| match part {
        Location::File { path, start, .. } => Some(SourceLine::new(&path, start)),
        _ => None,
    };
    let mut found: Vec<_> =
        document.location_parts(chunk, location).into_iter().filter_map(file).collect();
    found.dedup();
    found
}
