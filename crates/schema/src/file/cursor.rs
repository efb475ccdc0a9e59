//! The tokens of a definition file.

use std::ops::Range;

use mlir_analyzer_ir::Name;
use rustc_hash::FxHashSet;

use super::DefinitionError;

pub(super) type Parsed<T> = Result<T, DefinitionError>;

/// Reads a stretch of a file. Blanks and comments between tokens are skipped.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    file: &'a str,
    at: usize,
    end: usize,
    /// Stretches that follow, as if they were joined to this one; the last comes first.
    pending: Vec<Range<usize>>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(file: &'a str, range: Range<usize>) -> Cursor<'a> {
        Cursor { file, at: range.start, end: range.end, pending: Vec::new() }
    }

    pub(super) fn joining(file: &'a str, stretches: &[Range<usize>]) -> Cursor<'a> {
        Cursor { file, at: 0, end: 0, pending: stretches.iter().rev().cloned().collect() }
    }

    /// The text from the next token on.
    fn rest(&mut self) -> &'a str {
        loop {
            let rest = self.file[self.at..self.end].trim_start();
            self.at = self.end - rest.len();
            if rest.starts_with("//") {
                self.at += rest.find('\n').unwrap_or(rest.len());
            } else if rest.is_empty()
                && let Some(next) = self.pending.pop()
            {
                (self.at, self.end) = (next.start, next.end);
            } else {
                return rest;
            }
        }
    }

    /// What has not been read.
    pub(super) fn remainder(&self) -> Range<usize> {
        self.at..self.end
    }

    pub(super) fn error(&self, message: impl Into<String>) -> DefinitionError {
        let before = self.file[..self.at]
            .trim_end_matches(|c: char| c.is_whitespace() && self.at == self.end);
        DefinitionError { line: before.matches('\n').count() + 1, message: message.into() }
    }

    pub(super) fn expected(&mut self, what: &str) -> DefinitionError {
        match self.rest().split_whitespace().next() {
            Some(found) => self.error(format!("expected {what}, found `{found}`")),
            None => self.error(format!("expected {what}")),
        }
    }

    /// Adds `name` to those of one list, in which none may repeat.
    pub(super) fn first_use(&self, seen: &mut FxHashSet<Name>, name: Name) -> Parsed<()> {
        if seen.insert(name) {
            Ok(())
        } else {
            Err(self.error(format!("`{name}` is defined twice")))
        }
    }

    pub(super) fn at_end(&mut self) -> bool {
        self.rest().is_empty()
    }

    pub(super) fn finish(&mut self) -> Parsed<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the item")) }
    }

    pub(super) fn at(&mut self, punctuation: &str) -> bool {
        self.rest().starts_with(punctuation)
    }

    pub(super) fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.at(punctuation);
        self.at += if found { punctuation.len() } else { 0 };
        found
    }

    pub(super) fn expect(&mut self, punctuation: &str) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    /// The next word, which may hold single `joints`; empty if there is none.
    fn peek_word(&mut self, joints: &[u8]) -> &'a str {
        let rest = self.rest();
        let bytes = rest.as_bytes();
        let plain =
            |at: usize| bytes.get(at).is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'_');
        let mut length = 0;
        while plain(length)
            || length > 0
                && bytes.get(length).is_some_and(|it| joints.contains(it))
                && plain(length + 1)
        {
            length += 1;
        }
        &rest[..length]
    }

    pub(super) fn word(&mut self, what: &str) -> Parsed<&'a str> {
        self.joined_word(what, b".-")
    }

    pub(super) fn item_name(&mut self) -> Parsed<&'a str> {
        self.joined_word("a name", b".-$")
    }

    fn joined_word(&mut self, what: &str, joints: &[u8]) -> Parsed<&'a str> {
        let word = self.peek_word(joints);
        self.at += word.len();
        if word.is_empty() { Err(self.expected(what)) } else { Ok(word) }
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word(b".-") == word && self.eat(word)
    }

    pub(super) fn number<N: std::str::FromStr>(&mut self) -> Parsed<N> {
        let rest = self.rest();
        let sign = usize::from(rest.starts_with('-'));
        let length = sign + rest.bytes().skip(sign).take_while(u8::is_ascii_digit).count();
        let number = rest[..length].parse().map_err(|_| self.expected("a number"))?;
        self.at += length;
        Ok(number)
    }

    pub(super) fn at_digit(&mut self) -> bool {
        self.rest().starts_with(|c: char| c.is_ascii_digit())
    }

    /// A string in double quotes, if one is next. A backslash takes the next character as it is.
    pub(super) fn string(&mut self) -> Parsed<Option<String>> {
        if !self.eat("\"") {
            return Ok(None);
        }
        let mut text = String::new();
        let mut chars = self.file[self.at..self.end].char_indices();
        while let Some((offset, char)) = chars.next().filter(|&(_, char)| char != '\n') {
            match char {
                '"' => {
                    self.at += offset + 1;
                    return Ok(Some(text));
                }
                '\\' => text.extend(chars.next().map(|(_, escaped)| escaped)),
                _ => text.push(char),
            }
        }
        Err(self.error("this string is not closed"))
    }

    /// The text between backquotes, if they are next.
    pub(super) fn backquoted(&mut self) -> Parsed<Option<&'a str>> {
        if !self.eat("`") {
            return Ok(None);
        }
        let (text, _) = self
            .line()
            .split_once('`')
            .ok_or_else(|| self.error("this backquote is not closed"))?;
        self.at += text.len() + 1;
        Ok(Some(text))
    }

    fn line(&self) -> &'a str {
        self.file[self.at..self.end].lines().next().unwrap_or("")
    }

    /// Takes what is left of the line, without its comment.
    pub(super) fn rest_of_line(&mut self) -> Range<usize> {
        let line = self.line().as_bytes();
        let (mut length, mut quote) = (0, None);
        while length < line.len() && (quote.is_some() || !line[length..].starts_with(b"//")) {
            match (quote, line[length]) {
                (None, byte @ (b'"' | b'`')) => quote = Some(byte),
                (Some(b'"'), b'\\') => length += 1,
                (Some(open), byte) if open == byte => quote = None,
                _ => {}
            }
            length += 1;
        }
        let start = self.at;
        self.at += length.min(line.len());
        start..self.at
    }

    /// One item or more, with commas between them.
    pub(super) fn separated<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items between brackets; a comma may follow the last.
    pub(super) fn delimited<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && !self.at(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    pub(super) fn parenthesized<T>(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect("(")?;
        let value = inner(self)?;
        self.expect(")")?;
        Ok(value)
    }
}
