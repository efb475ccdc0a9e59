//! Semantic tokens: what a grammar of regular expressions cannot tell.

use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_ir::{Op, Value};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::{SyntaxKind, SyntaxToken, TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::target::{may_be_alias, resolve};
use crate::text::{capped, parent_kind, tokens};

/// Tokens are given for this much of a range.
pub const MOST_HIGHLIGHTED_BYTES: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    pub range: TextRange,
    pub kind: TokenKind,
    pub is_definition: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Op,
    Result,
    /// The result of a constant op.
    Constant,
    Argument,
    Block,
    Symbol,
    Type,
    AttributeName,
    AttributeAlias,
}

/// The kind of each value's name in a segment, by where it starts, and whether it is defined there.
type ValueNames = FxHashMap<TextSize, (TokenKind, bool)>;

fn value_names(document: &Document, segment: Segment) -> ValueNames {
    let parsed = document.parsed(segment);
    let is_constant = |op: Op<'_>| document.registry().has_trait(op, Trait::ConstantLike);
    let kind = |value: Value<'_>| match value.producer() {
        Some(op) if is_constant(op) => TokenKind::Constant,
        Some(_) => TokenKind::Result,
        None => TokenKind::Argument,
    };
    let mut names = ValueNames::default();
    for value in parsed.body.defined_values() {
        names.extend(parsed.map.value(value.id()).map(|it| (it.start(), (kind(value), true))));
    }
    for op in parsed.body.walk() {
        for (range, operand) in parsed.map.operands(op.id()).iter().zip(op.operands()) {
            let definition = resolve(document, segment, operand);
            names.extend(definition.map(|(_, value)| (range.start(), (kind(value), false))));
        }
    }
    names
}

/// The tokens that start in `range`, in order.
pub fn semantic_tokens(document: &Document, range: TextRange) -> Vec<SemanticToken> {
    let mut values = FxHashMap::default();
    let all = tokens(document, capped(range, MOST_HIGHLIGHTED_BYTES), "");
    all.filter_map(|token| {
        let (kind, is_definition) = match token.syntax.kind() {
            SyntaxKind::ValueName => *values
                .entry(token.segment)
                .or_insert_with(|| value_names(document, token.segment))
                .get(&token.syntax.text_range().start())?,
            _ => classify(&token.syntax)?,
        };
        Some(SemanticToken { range: token.range, kind, is_definition })
    })
    .collect()
}

fn classify(token: &SyntaxToken) -> Option<(TokenKind, bool)> {
    let (parent, is_first) = (parent_kind(token), token.prev_sibling_or_token().is_none());
    let kind = match (token.kind(), parent) {
        (_, SyntaxKind::OpName) => TokenKind::Op,
        (SyntaxKind::BlockName, _) => TokenKind::Block,
        (SyntaxKind::SymbolName, _) => TokenKind::Symbol,
        (SyntaxKind::BangName, _) => TokenKind::Type,
        (SyntaxKind::HashName, _) if may_be_alias(token) => TokenKind::AttributeAlias,
        (SyntaxKind::Ident, SyntaxKind::Type) if is_first => TokenKind::Type,
        (_, SyntaxKind::DictionaryEntry) if is_first => TokenKind::AttributeName,
        _ => return None,
    };
    let defines = matches!(parent, SyntaxKind::BlockHeader | SyntaxKind::AliasDefinition);
    Some((kind, defines && is_first))
}
