//! What is being written at the cursor.

use std::sync::LazyLock;

use mlir_analyzer_db::{Chunk, Document, FileOp, Token};
use mlir_analyzer_schema::OpDef;
use mlir_analyzer_syntax::{SyntaxKind, SyntaxToken, TextRange, TextSize, previous_token};
use regex::Regex;

use crate::text::{line_around, parent_kind};

/// How many tokens back the bracket around the cursor is looked for.
const MOST_TOKENS: usize = 2000;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:[%^@#!][\w$.-]*|"?[\w$.]*)$"#));
static SIZES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:tensor|memref|vector|complex)<(?:(?:\d+|[?*]|\[\d+\])x)*([!a-z][\w$.]*)?$")
});
static STATEMENT_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:%[\w$.:-]+(?:\s*,\s*%[\w$.:-]+)*\s*=\s*)?$|\bwraps\s+$"));
static ENTRY_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[\s{,])([\w$.]+)\s*=\s*\[?$"));

pub(super) enum Wanted<'a> {
    Value,
    Block,
    Symbol,
    Op,
    AttributeName,
    /// With the attribute's name, if that is written.
    AttributeValue(Option<&'a str>),
    /// A word of an op's custom syntax.
    Keyword,
    Type,
    /// What follows the sizes of a shaped type.
    Element,
}

pub(super) struct Context<'a> {
    pub(super) document: &'a Document,
    pub(super) chunk: Chunk,
    /// What has been typed of the word, with its sigil or opening quote.
    pub(super) word: &'a str,
    /// The word, and a closing quote that the editor has added.
    pub(super) range: TextRange,
    /// The text of the line on either side of `range`.
    pub(super) before: &'a str,
    pub(super) after: &'a str,
    /// The innermost op around the word.
    pub(super) op: Option<FileOp<'a>>,
}

impl<'a> Context<'a> {
    /// `None` in a comment, and in a string that is no name.
    pub(super) fn at(
        document: &'a Document,
        offset: TextSize,
    ) -> Option<(Context<'a>, Wanted<'a>)> {
        let (line, mut after) = line_around(document, offset);
        let element = SIZES.captures(line).map(|parts| parts.get(1).map_or(0, |it| it.len()));
        let length = element.or_else(|| Some(WORD.find(line)?.len()))?;
        let (before, word) = line.split_at(line.len() - length);
        let mut range = TextRange::new(offset - TextSize::of(word), offset);
        if let Some(rest) = after.strip_prefix('"').filter(|_| word.starts_with('"')) {
            (range, after) = (range.cover_offset(offset + TextSize::of('"')), rest);
        }
        let last = document.token_before(range.start());
        if last.as_ref().is_some_and(|token| is_inside_text(token, range.start())) {
            return None;
        }
        let (op, chunk) = (document.op_at(range.start()), document.chunk_at(offset));
        let last = last.map(|token| token.syntax);
        let context = Context { document, chunk, word, range, before, after, op };
        let wanted = if element.is_some() { Wanted::Element } else { context.wanted(last) };
        Some((context, wanted))
    }

    pub(super) fn def(&self) -> Option<&'a OpDef> {
        self.op?.def()
    }

    fn wanted(&self, last: Option<SyntaxToken>) -> Wanted<'a> {
        let last = last.and_then(|token| match token.kind() {
            SyntaxKind::Whitespace => previous_token(&token),
            _ => Some(token),
        });
        let previous = last.as_ref().map_or("", SyntaxToken::text);
        let bracket = last.as_ref().and_then(open_bracket);
        let in_dictionary = bracket.as_ref().is_some_and(|it| it.text() == "{");
        let starts_statement = STATEMENT_START.is_match(self.before)
            && bracket.is_none()
            && (!self.before.trim().is_empty() || !matches!(previous, "," | "->" | "="));
        let entry = ENTRY_VALUE.captures(self.before).and_then(|parts| parts.get(1));
        match self.word.chars().next() {
            Some('%') => Wanted::Value,
            Some('^') => Wanted::Block,
            Some('@') => Wanted::Symbol,
            Some('!') => Wanted::Type,
            Some('#') => Wanted::AttributeValue(entry.map(|it| it.as_str())),
            _ if starts_statement => Wanted::Op,
            _ if in_dictionary && matches!(previous, "{" | ",") => Wanted::AttributeName,
            _ if entry.is_some() => Wanted::AttributeValue(entry.map(|it| it.as_str())),
            _ if last.as_ref().is_some_and(is_before_type) => Wanted::Type,
            _ => Wanted::Keyword,
        }
    }
}

fn is_inside_text(token: &Token<'_>, offset: TextSize) -> bool {
    match token.syntax.kind() {
        SyntaxKind::Comment => true,
        SyntaxKind::String => offset < token.range.end(),
        kind => kind == SyntaxKind::Unknown && token.syntax.text().starts_with('"'),
    }
}

/// This token and those before it in its statement.
fn backwards(last: &SyntaxToken) -> impl Iterator<Item = SyntaxToken> + use<> {
    let op = last.parent_ancestors().find(|node| node.kind() == SyntaxKind::Op);
    let start = op.map_or(last.text_range().start(), |op| op.text_range().start());
    let all = std::iter::successors(Some(last.clone()), previous_token).take(MOST_TOKENS);
    all.take_while(move |token| token.text_range().start() >= start)
}

/// The innermost bracket that is open after `last`, unless that is a region's.
fn open_bracket(last: &SyntaxToken) -> Option<SyntaxToken> {
    let mut depth = 0;
    let open = backwards(last).find(|token| {
        match token.text() {
            ")" | "]" | "}" => depth += 1,
            "(" | "[" | "{" => depth -= 1,
            _ => {}
        }
        depth < 0
    })?;
    let is_outside_statements =
        matches!(parent_kind(last), SyntaxKind::BlockHeader) && last.text() == ":";
    (parent_kind(&open) != SyntaxKind::Region && !is_outside_statements).then_some(open)
}

/// Whether `last` is, or continues a list after, a `:` or a `->`.
fn is_before_type(last: &SyntaxToken) -> bool {
    let is_telling = |token: &SyntaxToken| {
        matches!(token.text(), ":" | "->" | "=")
            || matches!(token.kind(), SyntaxKind::ValueName | SyntaxKind::SymbolName)
    };
    matches!(last.text(), ":" | "->" | "(" | "," | "to" | "into")
        && backwards(last).find(is_telling).is_some_and(|it| matches!(it.text(), ":" | "->"))
}
