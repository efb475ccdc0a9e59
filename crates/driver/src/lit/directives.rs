//! Finding FileCheck's directives as it does.

use std::sync::LazyLock;

use mlir_analyzer_syntax::{TextRange, TextSize};
use regex::Regex;

pub(super) const SUFFIXES: [&str; 6] = ["NEXT", "SAME", "LABEL", "DAG", "NOT", "EMPTY"];

static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([A-Za-z0-9_-]+)(\{ *LITERAL *\})?:").expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug)]
pub struct Directive<'a> {
    pub prefix: &'a str,
    /// From the prefix to the end of the line.
    pub range: TextRange,
    /// All after the colon.
    pub pattern: &'a str,
    pub is_literal: bool,
}

/// Each line without its end, and where it starts.
pub fn lines_of(text: &str) -> impl Iterator<Item = (TextSize, &str)> {
    text.split_inclusive('\n').scan(TextSize::default(), |next, line| {
        let start = std::mem::replace(next, *next + TextSize::of(line));
        Some((start, line.trim_end_matches(['\r', '\n'])))
    })
}

/// `CHECK` for `CHECK-NEXT` and for `CHECK-COUNT-3`.
pub(super) fn without_suffix(word: &str) -> &str {
    match word.rsplit_once('-') {
        Some((prefix, suffix)) if SUFFIXES.contains(&suffix) => prefix,
        Some((rest, count)) if count.parse::<u32>().is_ok() => {
            rest.strip_suffix("-COUNT").unwrap_or(word)
        }
        _ => word,
    }
}

/// The first directive of a line that has one of the prefixes. `COM:` and `RUN:` hide the rest.
pub(super) fn directive_in<'a>(
    (start, line): (TextSize, &'a str),
    prefixes: &[&str],
) -> Option<Directive<'a>> {
    if !prefixes.iter().any(|it| line.contains(it)) {
        return None;
    }
    let mut words = WORD.captures_iter(line).take_while(|it| !matches!(&it[1], "COM" | "RUN"));
    words.find_map(|parts| {
        let (whole, word) = (parts.get_match(), parts.get(1)?.as_str());
        let prefix = [word, without_suffix(word)].into_iter().find(|it| prefixes.contains(it))?;
        let range = TextRange::new(TextSize::of(&line[..whole.start()]), TextSize::of(line));
        let (pattern, is_literal) = (&line[whole.end()..], parts.get(2).is_some());
        Some(Directive { prefix, range: range + start, pattern, is_literal })
    })
}

pub fn directives<'a>(text: &'a str, prefixes: &[&str]) -> Vec<Directive<'a>> {
    lines_of(text).filter_map(|line| directive_in(line, prefixes)).collect()
}
