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

/// Where the next token starts, and whether a line ends before it.
#[inline]
pub(crate) fn skip_trivia(text: &[u8], mut at: usize) -> (usize, bool) {
    let mut new_line = false;
    loop {
        match byte_at(text, at) {
            b' ' | b'\t' | b'\r' => at += 1,
            b'\n' => (at, new_line) = (at + 1, true),
            b'/' if byte_at(text, at + 1) == b'/' => at = line_end(text, at),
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

/// The bytes that a quoted string stands for; `None` if it has an escape that MLIR lacks.
pub fn unescape(quoted: &str) -> Option<Vec<u8>> {
    let mut rest = quoted.strip_prefix('"')?.strip_suffix('"')?.as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(at) = memchr::memchr(b'\\', rest) {
        bytes.extend_from_slice(&rest[..at]);
        let hex = |offset| char::from(byte_at(rest, at + offset)).to_digit(16);
        let (byte, length) = match byte_at(rest, at + 1) {
            byte @ (b'"' | b'\\') => (byte, 2),
            b'n' => (b'\n', 2),
            b't' => (b'\t', 2),
            _ => ((hex(1)? << 4 | hex(2)?) as u8, 3),
        };
        bytes.push(byte);
        rest = &rest[at + length..];
    }
    bytes.extend_from_slice(rest);
    Some(bytes)
}
