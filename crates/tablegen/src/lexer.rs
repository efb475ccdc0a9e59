//! The tokens of one file.

use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A name or a keyword.
    Word,
    /// `!name`, without the `!`.
    Operator,
    /// `$name`, without the `$`.
    Label,
    Number,
    /// Between its quotes, with its escapes.
    String,
    /// Between `[{` and `}]`.
    Code,
    Punctuation,
    /// `#ifdef` and the like, without the `#`.
    Directive,
    /// Its text says what is wrong.
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    line_start: usize,
    /// The line of the last token.
    last_line: u32,
}

const DIRECTIVES: [&str; 5] = ["define", "ifdef", "ifndef", "else", "endif"];

fn word_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

pub(crate) fn number(text: &str) -> Option<i64> {
    match text.split_at_checked(2) {
        Some(("0x", digits)) => u64::from_str_radix(digits, 16).ok().map(|it| it as i64),
        Some(("0b", digits)) => u64::from_str_radix(digits, 2).ok().map(|it| it as i64),
        _ => text.parse().ok().or_else(|| text.parse::<u64>().ok().map(|it| it as i64)),
    }
}

pub(crate) fn unescape(text: &str) -> Rc<str> {
    let mut characters = text.chars();
    let next = || match characters.next()? {
        '\\' => characters.next().map(|it| match it {
            'n' => '\n',
            't' => '\t',
            other => other,
        }),
        other => Some(other),
    };
    std::iter::from_fn(next).collect::<String>().into()
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str) -> Lexer<'a> {
        let text = text.trim_start_matches('\u{feff}');
        Lexer { text, at: 0, line: 1, line_start: 0, last_line: 0 }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn advance(&mut self, length: usize) {
        for offset in memchr::memchr_iter(b'\n', &self.rest().as_bytes()[..length]) {
            (self.line, self.line_start) = (self.line + 1, self.at + offset + 1);
        }
        self.at += length;
    }

    /// Fails at a comment that is never closed.
    fn skip_trivia(&mut self) -> Option<()> {
        loop {
            let rest = self.rest();
            let length = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => comment_length(rest.as_bytes())?,
                _ => rest.len() - rest.trim_ascii_start().len(),
            };
            if length == 0 {
                return Some(());
            }
            self.advance(length);
        }
    }

    /// Passes over text that a condition leaves out, which need not be made of tokens.
    pub(crate) fn skip_to_directive(&mut self) -> Lexeme<'a> {
        loop {
            self.advance(self.rest().find('\n').map_or(self.rest().len(), |at| at + 1));
            if self.skip_trivia().is_none()
                || self.rest().is_empty()
                || self.rest().starts_with('#')
            {
                let token = self.token();
                if matches!(token.kind, Kind::Directive | Kind::End) {
                    return token;
                }
            }
        }
    }

    pub(crate) fn token(&mut self) -> Lexeme<'a> {
        let is_closed = self.skip_trivia().is_some();
        let (line, column) = (self.line, (self.at - self.line_start + 1) as u32);
        let (kind, text, length) = match is_closed {
            true => classify(self.rest(), self.last_line != line),
            false => (Kind::Invalid, "this comment is never closed", self.rest().len()),
        };
        self.advance(length);
        self.last_line = self.line;
        Lexeme { kind, text, line, column }
    }
}

/// Comments nest.
fn comment_length(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        match text.get(at..at + 2)? {
            b"/*" => (at, depth) = (at + 2, depth + 1),
            b"*/" => (at, depth) = (at + 2, depth - 1),
            _ => at += 1,
        }
    }
    Some(at)
}

/// The kind, the text and the length of the token that `rest` starts with.
fn classify(rest: &str, starts_line: bool) -> (Kind, &str, usize) {
    let after_sigil = |kind| {
        let length = word_length(&rest[1..]);
        (kind, &rest[1..=length], 1 + length)
    };
    match rest.as_bytes() {
        [] => (Kind::End, "", 0),
        [b'"', ..] => string(rest),
        [b'[', b'{', ..] => match rest[2..].find("}]") {
            Some(length) => (Kind::Code, &rest[2..2 + length], length + 4),
            None => (Kind::Invalid, "this `[{` is never closed", rest.len()),
        },
        [b'!', ..] => after_sigil(Kind::Operator),
        [b'$', ..] => after_sigil(Kind::Label),
        [b'#', ..] if starts_line && DIRECTIVES.contains(&after_sigil(Kind::Directive).1) => {
            after_sigil(Kind::Directive)
        }
        [b'.', b'.', b'.', ..] => (Kind::Punctuation, "...", 3),
        [b'-' | b'+', b'0'..=b'9', digits @ ..] => {
            let length = 2 + digits.iter().take_while(|it| it.is_ascii_digit()).count();
            (Kind::Number, &rest[..length], length)
        }
        [byte, ..] if b"-+[]{}()<>:;,.=?#".contains(byte) => (Kind::Punctuation, &rest[..1], 1),
        _ => match &rest[..word_length(rest)] {
            "" => (Kind::Invalid, "this character starts no token", rest.ceil_char_boundary(1)),
            // A name may start with digits.
            word if number(word).is_some() => (Kind::Number, word, word.len()),
            word => (Kind::Word, word, word.len()),
        },
    }
}

fn string(rest: &str) -> (Kind, &str, usize) {
    let mut at = 1;
    loop {
        match rest.as_bytes().get(at..).unwrap_or_default() {
            [b'"', ..] => return (Kind::String, &rest[1..at], at + 1),
            [b'\\', b'"' | b'\\', ..] => at += 2,
            [] | [b'\n', ..] => return (Kind::Invalid, "this string does not end on its line", at),
            _ => at += 1,
        }
    }
}
