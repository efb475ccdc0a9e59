//! The MLIR in a log, a terminal's output or a Markdown page.
//!
//! All else gives way to blanks, so the MLIR keeps its lines and columns.

use std::sync::LazyLock;

use regex::Regex;

const HEADERS: [&str; 2] = ["// -----// IR Dump ", "// *** IR Dump "];
/// Stands before a module that follows a dump with no header of its own.
const FINAL_HEADER: &str = "// -----// IR Dump Final output //----- //";
const SEPARATOR: &str = "// -----";
/// A file with no header is taken for a log by so many lines at either end.
const SNIFFED_LINES: usize = 30;
/// No prefix is longer.
const LONGEST_PREFIX: usize = 300;

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static COLOUR: LazyLock<Regex> = LazyLock::new(|| compiled(r"\x1B\[[0-9;?]*[A-Za-z]"));

/// What a CI job, a container or a test runner puts before every line.
static CARRIER: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(?x-u)^(?:
          (?:[\w\ ./(),-]+\t[\w\ ./(),@-]+\t)? \[?(?:\d{4}-\d\d-\d\d[T\ ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?
            (?:\ std(?:out|err)\ [FP])?
        | \#\d+\ \d+\.\d+
        | [\w.-]+[-_]\d+\ +\|
        | \[(?:pod/[\w./-]+|rank\d+)\]:?
        | \(\w+\ pid=\d+\)
        )(?:\ |$)",
    )
});

/// What a logging library puts before a message, which may or may not be MLIR.
static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(?x-u)^(?:
          [IWEF]\d{4,8}\ [\d:.]+\ +\d+\ [\w./-]+:\d+\]
        | \d{4}-\d\d-\d\d\ [\d:.]+:\ [IWEF]\ [\w./-]+:\d+\]
        | \[?(?:DEBUG|INFO|WARNING|ERROR)[\]:](?:[\w.]+:)?
        )\ ?",
    )
});

static DIAGNOSTIC: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r"^(?:(?:\S+:\d+(?::\d+)?|loc\(.*\)): )?(?:error|warning|remark|note): ")
});

static ALIAS: LazyLock<Regex> = LazyLock::new(|| compiled(r"(?-u)^[#!][A-Za-z_][\w.$-]* *= "));

static MODULE: LazyLock<Regex> = LazyLock::new(|| {
    compiled(r#"(?-u)\bmodule (?:@[!-~]+ )?(?:attributes )?\{|"builtin\.module"\(\)"#)
});

/// How an op starts that is in no other.
static OUTER_OP: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r#"^(?:module\b.*\{|"\w+\.[\w.]+"\(|%[\w.$:-]+(?:, %[\w.$:-]+)* = |\w+\.[\w.]+ (?:[\w<>]+ )*@|\w+\.[\w.]+\b.*\{$)"#,
    )
});

/// What stands before the header on a line that has one.
fn before_header(line: &str) -> Option<&str> {
    let before = &line[..HEADERS.iter().find_map(|header| line.find(header))?];
    // A test may quote a header, in a comment or a string.
    (before.len() <= LONGEST_PREFIX && !before.contains("//") && !before.contains('"'))
        .then_some(before)
}

fn first_header(text: &str) -> Option<&str> {
    let mark = " IR Dump ";
    memchr::memmem::find_iter(text.as_bytes(), mark).find_map(|at| {
        let near = text.ceil_char_boundary(at.saturating_sub(2 * LONGEST_PREFIX));
        before_header(text[near..at + mark.len()].rsplit('\n').next()?)
    })
}

/// A pattern for the prefixes that differ from `example` only in their numbers.
fn prefixes_like(example: &str) -> Option<Regex> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| compiled(" *[0-9]+"));
    let example = COLOUR.replace_all(example, "");
    let rest = &example[carried(&example)..];
    if rest.is_empty() || MESSAGE.is_match(rest) {
        return None;
    }
    let (words, gap) = rest.split_at(rest.trim_end().len());
    let parts: Vec<_> = NUMBER.split(words).map(regex::escape).collect();
    Regex::new(&format!("^{}(?:{gap}|\\s*$)", parts.join(" *[0-9]+"))).ok()
}

/// The length of the carriers' prefixes.
fn carried(line: &str) -> usize {
    let mut length = 0;
    while let Some(found) = CARRIER.find(&line[length..]) {
        length += found.end();
    }
    length
}

/// How many more braces a line opens than it closes.
pub(crate) fn depth_change(line: &str) -> isize {
    let (mut change, mut in_string, mut bytes) = (0, false, line.bytes().peekable());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => _ = bytes.next(),
            _ if in_string => {}
            b'/' if bytes.peek() == Some(&b'/') => break,
            b'{' => change += 1,
            b'}' => change -= 1,
            _ => {}
        }
    }
    change
}

/// A line without its end.
struct Line<'a> {
    written: &'a str,
    /// Without colour codes.
    plain: std::borrow::Cow<'a, str>,
    /// How much of `plain` is prefixes.
    prefix: usize,
    is_message: bool,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Dropped,
    Replaced(&'static str),
}

impl<'a> Line<'a> {
    fn new(written: &'a str, learnt: Option<&Regex>) -> Line<'a> {
        let plain = match written.contains('\x1B') {
            true => COLOUR.replace_all(written, ""),
            false => written.into(),
        };
        let mut prefix = carried(&plain);
        prefix += learnt.and_then(|it| it.find(&plain[prefix..])).map_or(0, |it| it.end());
        let message = MESSAGE.find(&plain[prefix..]).map(|it| it.end());
        prefix += message.unwrap_or(0);
        Line { written, plain, prefix, is_message: message.is_some(), fate: Fate::Kept }
    }

    fn code(&self) -> &str {
        self.plain[self.prefix..].trim_end()
    }

    fn is_spare(&self) -> bool {
        self.fate == Fate::Dropped || self.code().is_empty()
    }

    fn write(&self, out: &mut String) {
        match self.fate {
            Fate::Dropped => {}
            Fate::Replaced(text) => out.push_str(text),
            Fate::Kept if self.prefix > 0 && self.code().is_empty() => {}
            Fate::Kept if self.plain.len() == self.written.len() => {
                out.extend(self.written[..self.prefix].chars().map(|_| ' '));
                out.push_str(&self.written[self.prefix..]);
            }
            Fate::Kept => self.write_coloured(out),
        }
    }

    /// The blanks for a code go before the word that it is in, which would fall apart.
    fn write_coloured(&self, out: &mut String) {
        let (start, mut seen, mut done) = (out.len(), 0, 0);
        let is_comment = self.code().trim_start().starts_with("//");
        let end = self.written.len();
        for code in COLOUR.find_iter(self.written).map(|it| it.range()).chain(Some(end..end)) {
            let part = &self.written[done..code.start];
            let (prefix, rest) = part.split_at(self.prefix.saturating_sub(seen).min(part.len()));
            out.extend(prefix.chars().map(|_| ' '));
            out.push_str(rest);
            (seen, done) = (seen + part.len(), code.end);
            let in_string = out[start..].matches('"').count() % 2 == 1;
            if !is_comment && !in_string && seen < self.plain.len() {
                let word = out[start..].rfind(' ').map_or(start, |at| start + at + 1);
                out.insert_str(word, &" ".repeat(code.len()));
            }
        }
    }
}

/// Keeps the fenced blocks that are MLIR, each as a part of its own.
fn sift_markdown(lines: &mut [Line<'_>]) {
    let fence = |line: &Line<'_>| Some(line.code().trim_start().strip_prefix("```")?.to_owned());
    let (mut at, mut is_first) = (0, true);
    while at < lines.len() {
        let language = fence(&lines[at]);
        lines[at].fate = Fate::Dropped;
        at += 1;
        let Some(language) = language else { continue };
        let length = lines[at..].iter().take_while(|it| fence(it).is_none()).count();
        let block = &mut lines[at..at + length];
        if !language.trim_matches(['`', ' ']).eq_ignore_ascii_case("mlir") {
            sift_log(block, SEPARATOR);
        }
        if block.iter().any(|it| !it.is_spare() && !it.code().starts_with("//"))
            && !std::mem::take(&mut is_first)
        {
            lines[at - 1].fate = Fate::Replaced(SEPARATOR);
        }
        at += length;
        lines.get_mut(at).into_iter().for_each(|it| it.fate = Fate::Dropped);
        at += 1;
    }
}

/// Drops what is between and within the dumps, and puts `separator` before a module that has no header.
fn sift_log(lines: &mut [Line<'_>], separator: &'static str) {
    // `is_quoted` holds within an op that a diagnostic shows.
    let (mut depth, mut is_quoted, mut has_op) = (0, false, false);
    for at in 0..lines.len() {
        let is_caret = |line: &Line<'_>| line.code().trim_start().trim_end_matches('~') == "^";
        let is_echo = lines[at..].iter().take(2).any(is_caret);
        let line = &mut lines[at];
        if let Some(before) = before_header(line.code()) {
            line.prefix += before.len();
            (depth, is_quoted, has_op) = (0, false, false);
            continue;
        }
        if depth == 0 && line.is_message && line.code().ends_with('{') {
            line.prefix += MODULE.find(line.code()).map_or(0, |it| it.start());
        }
        let code = line.code();
        if is_quoted || DIAGNOSTIC.is_match(code) && code.contains("see current operation") {
            let is_announcement = code.ends_with("operation:");
            depth = (depth + depth_change(code)).max(0);
            is_quoted = depth > 0 || is_announcement;
            line.fate = Fate::Dropped;
            continue;
        }
        let is_inner = || code.starts_with([' ', '}', '^', '%']) || code == "#-}";
        let text = if has_op { code } else { code.trim_start() };
        let is_mlir = match depth {
            _ if is_echo || DIAGNOSTIC.is_match(code) => false,
            0 => {
                text.is_empty()
                    || code.trim_start().starts_with("//")
                    || text.starts_with("{-#")
                    || ALIAS.is_match(text)
                    || OUTER_OP.is_match(text)
                    // The rest of an op that someone has broken into lines.
                    || has_op && !line.is_message && text.ends_with('{') && text.starts_with([' ', ')', '{'])
            }
            _ => !line.is_message || is_inner(),
        };
        if !is_mlir {
            line.fate = Fate::Dropped;
            continue;
        }
        let is_alias = depth == 0 && ALIAS.is_match(text);
        let starts_module =
            is_alias || depth == 0 && MODULE.find(text).is_some_and(|it| it.start() == 0);
        let (is_op, is_separator) = (depth == 0 && OUTER_OP.is_match(text), code == SEPARATOR);
        depth = (depth + depth_change(code)).max(0);
        // The aliases of locations follow their module, with no line between.
        if has_op && starts_module && lines[at - 1].is_spare() {
            lines[at - 1].fate = Fate::Replaced(separator);
            has_op = false;
        }
        has_op = (has_op || is_op) && !is_separator;
    }
}

/// The MLIR in `text`, at the same lines and columns. `None` if it has nothing else, or no MLIR.
pub fn unwrapped(text: &str) -> Option<String> {
    let starts_a_line = |mark: &str| {
        let mut found = memchr::memmem::find_iter(text.as_bytes(), mark);
        found.any(|at| at == 0 || text.as_bytes()[at - 1] == b'\n')
    };
    let (header, is_markdown) = (first_header(text), starts_a_line("```"));
    // Most files need no pattern to be compiled.
    let is_code = |line: &str| {
        line.trim_start_matches('#')
            .starts_with([' ', '\t', '%', '/', '{', '}', '^', '"', '!', '-'])
            || ["module", "func.func", "#loc", "#map"].iter().any(|it| line.starts_with(it))
    };
    let is_logged =
        |line: &str| line.starts_with('\x1B') || CARRIER.is_match(line) || MESSAGE.is_match(line);
    let ends = text.lines().take(SNIFFED_LINES).chain(text.lines().rev().take(SNIFFED_LINES));
    let mut doubtful = ends.filter(|it| !it.is_empty() && !is_code(it));
    // The parts of a test for `split-file` may be in any language.
    if header.is_none() && !is_markdown && !doubtful.any(is_logged) || starts_a_line("//--- ") {
        return None;
    }
    let learnt = header.and_then(prefixes_like);
    let mut lines: Vec<_> = text.lines().map(|it| Line::new(it, learnt.as_ref())).collect();
    match (is_markdown, header) {
        (true, _) => sift_markdown(&mut lines),
        (_, Some(_)) => sift_log(&mut lines, FINAL_HEADER),
        (_, None) => sift_log(&mut lines, SEPARATOR),
    }
    if lines.iter().all(Line::is_spare) {
        return None;
    }
    let mut out = String::with_capacity(text.len());
    for (line, whole) in lines.iter().zip(text.split_inclusive('\n')) {
        line.write(&mut out);
        out.push_str(&whole[line.written.len()..]);
    }
    (out != text).then_some(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str =
        "// -----// IR Dump After CSE (cse) //----- //\nmodule {\n  func.func private @f()\n}\n";

    #[test]
    fn a_prefix_becomes_as_many_blanks() {
        let prefixes = [
            "2024-05-01T10:00:00.1234567Z ", "#8 1.234 ", "web-1  | ",
            "I0501 10:00:00.123456 4242 dump.cc:71] ", "<worker 12> ", "\x1B[1m",
        ];
        for prefix in prefixes {
            let before =
                |it: &str| LOG.lines().map(|line| format!("{it}{line}\n")).collect::<String>();
            let read = unwrapped(&before(prefix)).unwrap();
            let blanks = before(&" ".repeat(prefix.len()));
            assert!(read.lines().skip(1).eq(blanks.lines().skip(1)), "{prefix}: {read}");
            assert!(read.trim_start().starts_with(HEADERS[0]));
        }
    }

    #[test]
    fn plain_mlir_is_left_alone() {
        let quoted = "// CHECK: // -----// IR Dump After\nnonsense\n";
        for text in [LOG, quoted, "module {\n  oops\n}\n", "INFO: no MLIR here\n"] {
            assert_eq!(unwrapped(text), None);
        }
    }

    #[test]
    fn what_a_diagnostic_quotes_is_dropped() {
        let said = "a.mlir:1:1: error: no\nfunc.func @f() {\n^\na.mlir:1:1: note: see current operation: \n\
                    \"func.func\"() ({\n}) : () -> ()\n";
        assert_eq!(unwrapped(&[LOG, said].concat()), Some([LOG, "\n\n\n\n\n\n"].concat()));
    }
}
