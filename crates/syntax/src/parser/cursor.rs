//! Moving through the tokens, and saying what is wrong with them.

use mlir_analyzer_ir::{Code, Diagnostic, Fix, unescape};
use rowan::{TextRange, TextSize};

use super::{Parse, Parser, Stop};
use crate::landmarks::{boundary_at, is_inline_brace};
use crate::lexer::{skip_trivia, token_at};
use crate::{Repair, SyntaxKind};

#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub(super) kind: SyntaxKind,
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) previous_end: usize,
    pub(super) starts_line: bool,
    /// How many holes and repairs lie behind.
    pub(super) holes: usize,
    repairs: usize,
}

impl Default for Cursor {
    fn default() -> Cursor {
        let kind = SyntaxKind::End;
        Cursor { kind, start: 0, end: 0, previous_end: 0, starts_line: true, holes: 0, repairs: 0 }
    }
}

/// A place to which the parser can retreat, as long as it has parsed no region since.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    cursor: Cursor,
    braces: usize,
    traced: (usize, usize),
    diagnostics: usize,
    attr_ranges: usize,
    location_aliases: usize,
}

pub(super) fn range(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end.max(start) as u32))
}

impl<'a> Parser<'a> {
    /// Moves to the first token at or after `from`.
    pub(super) fn advance(&mut self, from: usize) {
        let bytes = self.text.as_bytes();
        let (mut start, mut starts_line) = skip_trivia(bytes, from);
        starts_line |= from == 0;
        let mut marker = None;
        let hole = self.source.holes.get(self.cursor.holes).copied().filter(|&hole| hole <= start);
        match self.source.repairs.get(self.cursor.repairs).filter(|repair| repair.offset() <= start)
        {
            Some(&Repair::Missing(at)) if hole.is_none_or(|hole| at <= hole) => {
                (marker, start) = (Some(SyntaxKind::MissingBrace), at.max(from));
            }
            Some(&Repair::Stray(at)) if hole.is_none() => {
                self.cursor.repairs += 1;
                return mlir_analyzer_ir::with_stack(|| self.advance(from.max(at + 1)));
            }
            _ => {
                if let Some(hole) = hole {
                    (marker, start) = (Some(SyntaxKind::Hole), hole.max(from));
                } else if starts_line && boundary_at(bytes, start).is_some() {
                    marker = Some(SyntaxKind::Boundary);
                }
            }
        }
        let (kind, end) = marker.map_or_else(|| token_at(bytes, start), |kind| (kind, start));
        self.cursor = Cursor {
            kind,
            start,
            end,
            starts_line: starts_line || marker.is_some(),
            ..self.cursor
        };
    }

    /// Takes the token, and returns its text.
    pub fn bump(&mut self) -> &'a str {
        let Cursor { kind, start, end, .. } = self.cursor;
        if self.at_marker() {
            return "";
        }
        match self.text.as_bytes()[start] {
            b'{' => self.braces.push((start, is_inline_brace(self.text.as_bytes(), start))),
            b'}' => _ = self.braces.pop(),
            _ => {}
        }
        self.bump_as(kind, end - start)
    }

    /// Takes the next `length` bytes, which hold no brace, as one token.
    pub(super) fn bump_as(&mut self, kind: SyntaxKind, length: usize) -> &'a str {
        let (start, end) = (self.cursor.start, self.cursor.start + length);
        if let Some(trace) = &mut self.trace {
            trace.tokens.push((kind, range(start, end)));
        }
        self.cursor.previous_end = end;
        self.advance(end);
        &self.text[start..end]
    }

    /// Steps over a boundary, a hole or a missing brace.
    pub(super) fn pass_marker(&mut self) {
        let Cursor { kind, start, .. } = self.cursor;
        match kind {
            SyntaxKind::Boundary => {
                (self.cursor.kind, self.cursor.end) = token_at(self.text.as_bytes(), start);
                return;
            }
            SyntaxKind::Hole => self.cursor.holes += 1,
            SyntaxKind::MissingBrace => {
                self.cursor.repairs += 1;
                self.braces.pop();
            }
            _ => return,
        }
        // Such a marker is at the start of a line, so the newline before it is read again.
        let after_newline = start > 0 && self.text.as_bytes()[start - 1] == b'\n';
        self.advance(start - usize::from(after_newline));
    }

    /// Whether the next token is one that no op's grammar can take.
    pub(super) fn at_marker(&self) -> bool {
        self.cursor.start == self.cursor.end
    }

    pub fn kind(&self) -> SyntaxKind {
        self.cursor.kind
    }

    /// The text of the next token.
    pub fn peek(&self) -> &'a str {
        &self.text[self.cursor.start..self.cursor.end]
    }

    /// The segment's text from the next token on. Look no further than the end of its line.
    pub fn rest(&self) -> &'a str {
        &self.text[self.cursor.start..]
    }

    /// The text of the token after the next.
    pub fn peek_second(&self) -> &'a str {
        let bytes = self.text.as_bytes();
        let (start, starts_line) = skip_trivia(bytes, self.cursor.end);
        let is_hole = self.source.holes.get(self.cursor.holes).is_some_and(|&hole| hole <= start);
        if self.at_marker() || is_hole || starts_line && boundary_at(bytes, start).is_some() {
            return "";
        }
        &self.text[start..token_at(bytes, start).1]
    }

    /// Whether the next token is this punctuation or keyword.
    #[inline]
    pub fn at(&self, token: &str) -> bool {
        &self.text.as_bytes()[self.cursor.start..self.cursor.end] == token.as_bytes()
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.bump();
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, token: &str) -> Parse<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Any bare identifier.
    pub fn keyword(&mut self) -> Parse<&'a str> {
        self.token(SyntaxKind::Ident, "a keyword")
    }

    pub(super) fn token(&mut self, kind: SyntaxKind, what: &str) -> Parse<&'a str> {
        if self.kind() == kind { Ok(self.bump()) } else { Err(self.expected(what)) }
    }

    /// The bytes of a quoted string.
    pub fn string(&mut self) -> Parse<Vec<u8>> {
        let at = self.range();
        let quoted = self.token(SyntaxKind::String, "a string")?;
        self.unescaped(quoted, at)
    }

    pub(super) fn unescaped(&mut self, quoted: &str, at: TextRange) -> Parse<Vec<u8>> {
        let message = r#"a string's escapes are `\\`, `\"`, `\n`, `\t` and two hex digits"#;
        unescape(quoted).ok_or_else(|| self.error(at, message))
    }

    /// A quoted name. Unlike other strings, it is held as text.
    pub(super) fn unescaped_name(&mut self, quoted: &str, at: TextRange) -> Parse<String> {
        String::from_utf8(self.unescaped(quoted, at)?)
            .map_err(|_| self.fail(Code::NotText, at, "a name must be UTF-8"))
    }

    pub fn keyword_or_string(&mut self) -> Parse<String> {
        match self.kind() {
            SyntaxKind::String => {
                let (at, quoted) = (self.range(), self.bump());
                self.unescaped_name(quoted, at)
            }
            _ => Ok(self.token(SyntaxKind::Ident, "a name")?.to_owned()),
        }
    }

    /// One or more items with commas between.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parse<T>) -> Parse<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items with commas between, inside a pair such as `"()"` or `"[]"`.
    pub fn delimited<T>(
        &mut self,
        pair: &str,
        mut item: impl FnMut(&mut Self) -> Parse<T>,
    ) -> Parse<Vec<T>> {
        let (open, close) = pair.split_at(1);
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The range of the next token.
    pub fn range(&self) -> TextRange {
        range(self.cursor.start, self.cursor.end)
    }

    /// From the start of `first` to the end of the last token taken.
    pub fn range_since(&self, first: TextRange) -> TextRange {
        range(first.start().into(), self.cursor.previous_end)
    }

    pub fn text_of(&self, range: TextRange) -> &'a str {
        &self.text[range]
    }

    /// Runs `parse`, and makes what it takes a node of the tree, even if it stops half-way.
    #[inline]
    pub(super) fn node<T>(&mut self, kind: SyntaxKind, parse: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.cursor.start;
        let parsed = parse(self);
        if let Some(trace) = &mut self.trace {
            trace.nodes.push((kind, range(start, self.cursor.previous_end)));
        }
        parsed
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            cursor: self.cursor,
            braces: self.braces.len(),
            traced: self
                .trace
                .as_ref()
                .map_or((0, 0), |trace| (trace.tokens.len(), trace.nodes.len())),
            diagnostics: self.out.diagnostics.len(),
            attr_ranges: self.attr_ranges.len(),
            location_aliases: self.out.location_aliases.len(),
        }
    }

    pub(super) fn retreat(&mut self, to: Checkpoint) {
        self.cursor = to.cursor;
        self.braces.truncate(to.braces);
        if let Some(trace) = &mut self.trace {
            trace.tokens.truncate(to.traced.0);
            trace.nodes.truncate(to.traced.1);
        }
        self.out.diagnostics.truncate(to.diagnostics);
        self.attr_ranges.truncate(to.attr_ranges);
        self.out.location_aliases.truncate(to.location_aliases);
    }

    /// Tries `parse`, which must parse no region, and takes nothing if it fails.
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Option<T> {
        let start = self.checkpoint();
        let parsed = parse(self).ok();
        if parsed.is_none() {
            self.retreat(start);
            self.failure = None;
        }
        parsed
    }

    /// Stops at the next token, or at the end of the line if that token is on another.
    #[cold]
    pub fn expected(&mut self, what: &str) -> Stop {
        let Cursor { kind, previous_end, starts_line, .. } = self.cursor;
        if starts_line && previous_end > self.op.start || self.at_marker() {
            return self.error(range(previous_end, previous_end), format!("expected {what}"));
        }
        let message = match self.peek() {
            text if kind == SyntaxKind::Unknown && text.contains('"') => {
                "this string does not end on its line".into()
            }
            "\\" if super::loose::is_raw_byte(self.rest()) => {
                format!("expected {what}, found a byte that is not UTF-8")
            }
            "\u{1b}" => format!("expected {what}, found a terminal's colour code"),
            // Such a character is invisible, or may look like one that would do.
            text if kind == SyntaxKind::Unknown
                && !text.starts_with(|c: char| c.is_ascii_graphic()) =>
            {
                let code = text.chars().next().map_or(0, u32::from);
                format!("expected {what}, found the character U+{code:04X}")
            }
            text if text.len() > 40 => format!("expected {what}"),
            text => format!("expected {what}, found `{text}`"),
        };
        self.error(self.range(), message)
    }

    /// Stops with a syntax error.
    pub fn error(&mut self, at: TextRange, message: impl Into<String>) -> Stop {
        self.fail(Code::Syntax, at, message)
    }

    pub fn fail(&mut self, code: Code, at: TextRange, message: impl Into<String>) -> Stop {
        self.stop_with(Diagnostic::new(code, at, message))
    }

    pub fn stop_with(&mut self, diagnostic: Diagnostic<TextRange>) -> Stop {
        self.failure.get_or_insert(diagnostic);
        Stop(())
    }

    /// Stops with no error: the op may be right, but its syntax is not known after all.
    pub fn give_up(&mut self) -> Stop {
        Stop(())
    }

    /// Notes that upstream no longer reads the text at `at`, and would read `replacement`.
    pub fn old_spelling(&mut self, at: TextRange, message: impl Into<String>, replacement: String) {
        let mut hint = Diagnostic::new(Code::OldSpelling, at, message);
        hint.fix = Some(Fix { title: "Use today's spelling".into(), at, replacement });
        self.out.diagnostics.push(hint);
    }

    /// Stops with a hint: the op has a form that upstream no longer reads, and is parsed loosely.
    pub fn outdated(&mut self, message: &str) -> Stop {
        self.fail(Code::OldSpelling, self.op.name, message)
    }

    /// Notes that upstream no longer reads the text at `at`, where no simple edit mends that.
    pub fn old_construct(&mut self, at: TextRange, message: impl Into<String>) {
        self.out.diagnostics.push(Diagnostic::new(Code::OldSpelling, at, message));
    }
}
