//! Finding one token at a time. The parser asks as it goes, since `4x8xf32` and the like are cut
//! up differently in different places. No token spans lines, so no slip swallows the next line.

use crate::SyntaxKind;

const fn class(extra: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    let mut index = 0;
    while index < 128 {
        table[index] = (index as u8).is_ascii_alphanumeric();
        index += 1;
    }
    index = 0;
    while index < extra.len() {
        table[extra[index] as usize] = true;
        index += 1;
    }
    table
}

static IDENT: [bool; 256] = class(b"_$.");
static SUFFIX: [bool; 256] = class(b"_$.-");

#[inline]
pub(crate) fn byte_at(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

pub(crate) fn skip_while(text: &[u8], mut at: usize, accept: impl Fn(u8) -> bool) -> usize {
    while at < text.len() && accept(text[at]) {
        at += 1;
    }
    at
}

/// Skips what is blank within a line.
pub(crate) fn skip_blanks(text: &[u8], at: usize) -> usize {
    skip_while(text, at, |byte| matches!(byte, b' ' | b'\t' | b'\r'))
}

pub(crate) fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length)
}

pub(crate) fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

/// How far around a `//` the brackets of a dialect's type or attribute are looked for.
const BODY_REACH: usize = 1024;

/// Whether a comment starts at `at`. MLIR finds the end of `#name<...>` and `!name<...>` without
/// looking for comments, so a `//` between brackets that close on its line is a part of that text.
pub(crate) fn starts_comment(text: &[u8], at: usize) -> bool {
    if !text[at..].starts_with(b"//") {
        return false;
    }
    let window = &text[at.saturating_sub(BODY_REACH)..text.len().min(at + BODY_REACH)];
    let slashes = at.min(BODY_REACH);
    let start = line_start(window, slashes);
    let (line, slashes) = (&window[start..line_end(window, slashes)], slashes - start);
    let covers = |sigil: usize| {
        let open = token_at(line, sigil).1;
        open < slashes && line[open] == b'<' && body_end(line, open).is_some_and(|it| it > slashes)
    };
    !(line[slashes..].contains(&b'>')
        && memchr::memchr2_iter(b'#', b'!', &line[..slashes]).any(covers))
}

/// The offset of the `>` that closes the `<` at `at`.
fn body_end(line: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0usize;
    loop {
        match *line.get(at)? {
            b'"' => at = string_end(line, at).0 - 1,
            b'-' if byte_at(line, at + 1) == b'>' => at += 1,
            b'<' => depth += 1,
            b'>' if depth == 1 => return Some(at),
            b'>' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// Where the comment of a line starts, if it has one.
pub fn comment_start(line: &str) -> Option<usize> {
    let (line, mut at) = (line.as_bytes(), 0);
    loop {
        at += memchr::memchr2(b'"', b'/', &line[at..])?;
        match line[at] {
            b'"' => at = string_end(line, at).0,
            _ if starts_comment(line, at) => return Some(at),
            _ => at += 1,
        }
    }
}

/// Where the next token starts, and whether a line ends before it.
#[inline]
pub(crate) fn skip_trivia(text: &[u8], mut at: usize) -> (usize, bool) {
    let mut new_line = false;
    loop {
        match byte_at(text, at) {
            b' ' | b'\t' | b'\r' => at += 1,
            b'\n' => (at, new_line) = (at + 1, true),
            b'/' if starts_comment(text, at) => at = line_end(text, at),
            _ => return (at, new_line),
        }
    }
}

/// The end of the string whose quote is at `at`, and whether it is closed on its line.
pub(crate) fn string_end(text: &[u8], mut at: usize) -> (usize, bool) {
    at += 1;
    while let Some(length) = memchr::memchr3(b'"', b'\\', b'\n', &text[at..]) {
        at += length;
        match text[at] {
            b'"' => return (at + 1, true),
            b'\n' => return (at, false),
            _ => at += 1 + usize::from(matches!(byte_at(text, at + 1), b'"' | b'\\')),
        }
    }
    (text.len(), false)
}

/// The kind and the end of the token that starts at `at`.
pub(crate) fn token_at(text: &[u8], at: usize) -> (SyntaxKind, usize) {
    let Some(&first) = text.get(at) else { return (SyntaxKind::End, at) };
    let second = byte_at(text, at + 1);
    let ident = |from| skip_while(text, from, |byte| IDENT[usize::from(byte)]);
    let string = |kind, from| match string_end(text, from) {
        (end, true) => (kind, end),
        (end, false) => (SyntaxKind::Unknown, end),
    };
    let suffix = |kind| match second {
        b'0'..=b'9' => (kind, skip_while(text, at + 1, |byte| byte.is_ascii_digit())),
        _ if SUFFIX[usize::from(second)] => {
            (kind, skip_while(text, at + 1, |byte| SUFFIX[usize::from(byte)]))
        }
        _ => (SyntaxKind::Unknown, at + 1),
    };
    match first {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => (SyntaxKind::Ident, ident(at)),
        b'%' => suffix(SyntaxKind::ValueName),
        b'^' => suffix(SyntaxKind::BlockName),
        b'#' => suffix(SyntaxKind::HashName),
        b'!' => suffix(SyntaxKind::BangName),
        b'@' if second == b'"' => string(SyntaxKind::SymbolName, at + 1),
        b'@' if second.is_ascii_alphabetic() || second == b'_' => {
            (SyntaxKind::SymbolName, ident(at + 1))
        }
        b'"' => string(SyntaxKind::String, at),
        b'0'..=b'9' => number(text, at),
        b'-' if second == b'>' => (SyntaxKind::Punctuation, at + 2),
        b'.' if text[at..].starts_with(b"...") => (SyntaxKind::Punctuation, at + 3),
        b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b',' | b':' | b'=' | b'+'
        | b'-' | b'*' | b'?' | b'|' | b'/' => (SyntaxKind::Punctuation, at + 1),
        _ => (SyntaxKind::Unknown, skip_while(text, at + 1, |byte| byte & 0xC0 == 0x80)),
    }
}

fn number(text: &[u8], at: usize) -> (SyntaxKind, usize) {
    if text[at..].starts_with(b"0x") && byte_at(text, at + 2).is_ascii_hexdigit() {
        return (SyntaxKind::Integer, skip_while(text, at + 2, |byte| byte.is_ascii_hexdigit()));
    }
    let digits = |from| skip_while(text, from, |byte| byte.is_ascii_digit());
    let end = digits(at);
    if byte_at(text, end) != b'.' {
        return (SyntaxKind::Integer, end);
    }
    let end = digits(end + 1);
    let exponent = end + 1 + usize::from(matches!(byte_at(text, end + 1), b'+' | b'-'));
    let has_exponent =
        byte_at(text, end) | 0x20 == b'e' && byte_at(text, exponent).is_ascii_digit();
    (SyntaxKind::Float, if has_exponent { digits(exponent) } else { end })
}
