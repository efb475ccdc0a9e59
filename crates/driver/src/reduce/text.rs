//! Cuts in the text, for what is no op or cannot be parsed.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use mlir_analyzer_db::Document;
use regex::Regex;

use crate::logs::depth_change;
use crate::reproducer::pipeline_range;

/// Stands for each byte that has been cut.
pub(super) const GAP: char = '\0';

pub(super) fn with_gaps(text: &str, cuts: &[Range<usize>]) -> String {
    let mut bytes = text.as_bytes().to_vec();
    cuts.iter().for_each(|cut| bytes[cut.clone()].fill(GAP as u8));
    String::from_utf8_lossy(&bytes).into()
}

/// Without the gaps, and without the commas and nestings that they leave over in a pipeline.
pub(super) fn closed_up(text: &str) -> String {
    static LEFT_OVER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"([(,])\s*[\w.]+\(\s*\)|([(,])\s*,|,\s*(\))";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let mut text = text.replace(GAP, "");
    while let Some(range) = pipeline_range(&text) {
        let tidy = LEFT_OVER.replace_all(&text[range.clone()], "$1$2$3").into_owned();
        if tidy.len() == range.len() {
            break;
        }
        text.replace_range(range, &tidy);
    }
    text
}

/// Whether `after` still mentions a result that only `before` defines. The verifier cannot tell,
/// if an op of unknown syntax might bind that name.
pub(super) fn orphans_a_use(before: &str, after: &str) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"%[\w.$-]+").expect("the pattern is valid"));
    let results = |text: &str| -> HashSet<String> {
        let lines = text.lines().map(|it| it.trim_start_matches([GAP, ' ', '\t']));
        let heads = lines.filter(|it| it.starts_with('%')).filter_map(|it| it.split_once('='));
        heads.flat_map(|(head, _)| NAME.find_iter(head)).map(|it| it.as_str().into()).collect()
    };
    let gone = &results(before) - &results(after);
    // Elsewhere the name may be that of an argument.
    let is_declared = |name: &str| after.contains(&format!("{name}:"));
    NAME.find_iter(after).any(|it| gone.contains(it.as_str()) && !is_declared(it.as_str()))
}

/// The passes of a reproducer's pipeline, each with its options.
pub(super) fn passes(text: &str) -> Vec<Range<usize>> {
    let Some(range) = pipeline_range(text) else { return Vec::new() };
    let (mut all, mut start, mut braces) = (Vec::new(), range.start, 0);
    for at in range {
        match text.as_bytes()[at] {
            b'{' => braces += 1,
            b'}' => braces -= 1,
            b'(' if braces == 0 => start = at + 1,
            b',' | b')' if braces == 0 => all.push(std::mem::replace(&mut start, at + 1)..at),
            _ => {}
        }
    }
    all.retain(|it| !text[it.clone()].trim().is_empty());
    all
}

/// The parts of a file that has several.
pub(super) fn chunks(document: &Document) -> Vec<Range<usize>> {
    let mut all: Vec<Range<usize>> = document.chunks().iter().map(|it| it.range.into()).collect();
    // The one that stays has no need of its separator.
    let separators = all.iter().filter_map(|chunk| {
        let (_, line) = document.line(document.line_column((chunk.start as u32).into()).line)?;
        (line.trim() == "// -----")
            .then(|| chunk.start..(chunk.start + line.len() + 1).min(chunk.end))
    });
    match all.len() {
        1 => separators.collect(),
        _ => {
            all.extend(separators.collect::<Vec<_>>());
            all.sort_by_key(|it| it.start);
            all
        }
    }
}

/// Each line, with those up to the brace that closes what it opens.
pub(super) fn statements(text: &str) -> Vec<Range<usize>> {
    let (mut all, mut open, mut depth, mut start) = (Vec::new(), Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        let (change, end) = (depth_change(line), start + line.len());
        match change {
            0 => all.push(start..end),
            1.. => open.push((start, depth)),
            _ => {}
        }
        depth += change;
        while let Some((first, _)) = open.pop_if(|(_, outer)| *outer >= depth) {
            all.push(first..end);
        }
        start = end;
    }
    all.sort_by_key(|it| it.start);
    all
}
