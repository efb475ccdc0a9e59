//! Comments that were meant as directives, and that FileCheck passes over without a word.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_ir::Code;
use mlir_analyzer_syntax::{TextRange, TextSize};
use regex::Regex;

use super::directives::{SUFFIXES, directive_in, lines_of, without_suffix};
use super::script::Script;
use super::shell::Command;
use crate::Diagnostic;

/// Words by which people turn a check off on purpose.
const OFF: [&str; 11] = [
    "TODO", "FIXME", "DISABLE", "DISABLED", "XFAIL", "SKIP", "IGNORE", "BROKEN", "OFF", "NO", "COM",
];

/// Words with which a sentence goes on after `CHECK`.
const PROSE: [&str; 6] = ["the", "that", "this", "if", "whether", "(DISABLED):"];

/// The first word of a comment, with a second that may be its suffix, and its colon.
static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    let suffixes = SUFFIXES.join("|");
    let pattern = format!(
        r"^[\s/]*([A-Za-z][\w-]*(?:[ \t]*-?[ \t]*(?:{suffixes})\b)?)(?:\{{LITERAL\}})?(\s*[:;])?(.*)"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// What tells a pattern from prose.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[%@^#!]\w|\[\[|\{\{|[a-z]\.[a-z_]{2}|^\s*(\}|return\b)|[{;]\s*$")
        .expect("the pattern is valid")
});

struct Comment<'a> {
    word: &'a str,
    /// With any blanks before it; empty if there is none.
    colon: &'a str,
    rest: &'a str,
    /// Of the word and the colon.
    range: TextRange,
}

fn comment((start, line): (TextSize, &str)) -> Option<Comment<'_>> {
    let at = mlir_analyzer_syntax::comment_start(line)?;
    let parts = HEAD.captures(&line[at..])?;
    let (word, rest) = (parts.get(1)?, parts.get(3)?);
    let offset = |within: usize| start + TextSize::new((at + within) as u32);
    Some(Comment {
        word: word.as_str(),
        colon: parts.get(2).map_or("", |it| it.as_str()),
        rest: rest.as_str(),
        range: TextRange::new(offset(word.start()), offset(rest.start())),
    })
}

/// Whether all calls of FileCheck are in sight. A script or a substitution may hide one.
fn is_transparent(script: &Script) -> bool {
    let is_opaque = |it: &Command| {
        let is_script = it.name.contains(['%', '/', '.']) || it.name.ends_with("sh");
        let mut words = it.arguments.iter();
        let hides = words.any(|word| word.contains("FileCheck") || word.contains("%{"));
        hides || is_script && !it.is_file_check()
    };
    script.runs.iter().all(|it| it.commands.is_ok()) && !script.commands().any(is_opaque)
}

/// The directive that is spelled nearly as `word` is.
fn meant(word: &str, prefixes: &[&str]) -> Option<String> {
    let plain = |text: &str| text.replace([' ', '\t', '_', '-'], "").to_uppercase();
    let spellings = prefixes.iter().flat_map(|prefix| {
        SUFFIXES.iter().map(move |suffix| format!("{prefix}-{suffix}")).chain([prefix.to_string()])
    });
    let written = plain(word);
    let distances = spellings.map(|it| (strsim::osa_distance(&written, &plain(&it)), it));
    // One letter is what tells `CHECK1` from `CHECK2`, and `XCHECK` is turned off.
    let digits = |text: &str| text.matches(char::is_numeric).collect::<String>();
    let is_slip = |it: &str| {
        let is_marked = |rest: &str| rest == plain(it) && written.contains('X');
        it.len() > 4
            && digits(it) == digits(word)
            && !is_marked(written.trim_start_matches('X'))
            && !is_marked(written.trim_end_matches('X'))
    };
    let near = distances.filter(|(distance, it)| *distance == 0 || *distance == 1 && is_slip(it));
    near.min().map(|(_, it)| it)
}

fn misspelt(comment: &Comment<'_>, written: &str, right: &str) -> Diagnostic {
    let warning = |message: String| Diagnostic::new(Code::IgnoredCheck, comment.range, message);
    // In `CHECK=NEXT:` or `CHECK{literal}:` the slip goes on after the word.
    let tail = comment.rest.split(char::is_whitespace).next().unwrap_or_default();
    if comment.colon.is_empty() && !tail.is_empty() {
        return warning(format!("FileCheck passes over `{written}{tail}`"));
    }
    let why =
        if right == comment.word && comment.colon.is_empty() { ", which has no colon" } else { "" };
    let modifier = if written.contains('{') { "{LITERAL}" } else { "" };
    warning(format!("FileCheck passes over `{written}`{why}"))
        .suggest(comment.range, format!("{right}{modifier}:"))
}

pub fn ignored_checks(document: &Document) -> Vec<Diagnostic> {
    let script = Script::of(document);
    let is_whole = TextSize::of(&script.text) == document.len();
    if script.runs.is_empty() || !is_whole || !is_transparent(&script) {
        return Vec::new();
    }
    let prefixes = script.commands().flat_map(Command::prefixes).unique().collect_vec();
    let own_comments =
        script.commands().flat_map(|it| it.values(&["comment-prefixes"])).collect_vec();
    let is_off = |word: &str| {
        let is_off = |part: &str| OFF.contains(&part) || part.starts_with("XXX");
        own_comments.contains(&word)
            || word.starts_with("C_HECK")
            || word.split(['-', '_']).any(is_off)
    };
    let unread = lines_of(&script.text)
        .filter(|&line| line.1.contains("//") && directive_in(line, &prefixes).is_none());
    let comments = unread.filter_map(comment).filter(|it| !is_off(it.word)).collect_vec();
    // A word is surely a prefix if it has a suffix somewhere.
    let suffixed =
        comments.iter().filter(|it| it.colon == ":" && without_suffix(it.word) != it.word);
    let strays = suffixed.map(|it| without_suffix(it.word)).counts();
    let mut reported = HashSet::new();
    let warning = |it: &Comment<'_>| {
        let is_capital = !it.word.contains(char::is_lowercase);
        let (has_colon, stem) = (it.colon.ends_with(':'), without_suffix(it.word));
        let is_code = CODE.is_match(it.rest) && !it.rest.starts_with(['.', ',', '\'']);
        let has_prefix = prefixes.iter().any(|prefix| it.word.starts_with(prefix));
        let is_meant = match has_colon {
            true => is_capital || has_prefix || stem != it.word,
            false => is_capital && (is_code || stem != it.word && it.rest.split(' ').count() < 4),
        };
        let is_prose = it.rest.split_whitespace().next().is_some_and(|it| PROSE.contains(&it));
        if !is_meant || is_prose && !has_colon {
            return None;
        }
        let is_family = strays.get(stem).is_some_and(|&uses| uses > 2);
        if let Some(right) = meant(it.word, &prefixes).filter(|_| !is_family) {
            return Some(misspelt(it, &script.text[it.range], &right));
        }
        let is_prefix = strays.contains_key(stem) || stem == "CHECK" || stem.starts_with("CHECK-");
        let is_new = has_colon && is_capital && is_prefix && reported.insert(stem.to_owned());
        is_new.then(|| {
            let message = match prefixes.is_empty() {
                false if prefixes.contains(&without_suffix(stem)) => {
                    format!("FileCheck passes over `{}:`, which has two suffixes", it.word)
                }
                true => format!("no `RUN:` line calls FileCheck, so no `{stem}` line is checked"),
                false => {
                    format!("no `RUN:` line has the prefix `{stem}`, so no line of it is checked")
                }
            };
            Diagnostic::new(Code::IgnoredCheck, it.range, message)
        })
    };
    comments.iter().filter_map(warning).collect()
}
