//! Semantic tokens: what a grammar of regular expressions cannot tell.

use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_ir::{Value, ValueId};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::{Parsed, SyntaxKind, SyntaxToken, TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::target::{may_be_alias, resolve};
use crate::text::{Token, capped, parent_kind, tokens};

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

/// The kind of a value's name, and whether it is defined there.
fn classify_value(
    document: &Document,
    token: &Token,
    names: &ValueNames,
) -> Option<(TokenKind, bool)> {
    let &(value, is_definition) = names.get(&token.syntax.text_range().start())?;
    let value = document.parsed(token.segment).body.value(value);
    let value = if is_definition { value } else { resolve(document, token.segment, value)?.1 };
    let kind = match value.producer() {
        Some(op) if document.registry().has_trait(op, Trait::ConstantLike) => TokenKind::Constant,
        Some(_) => TokenKind::Result,
        None => TokenKind::Argument,
    };
    Some((kind, is_definition))
}

/// The values that a segment names, by where each name starts, and whether it is defined there.
type ValueNames = FxHashMap<TextSize, (ValueId, bool)>;

fn value_names(document: &Document, segment: Segment) -> ValueNames {
    let Parsed { body, map, .. } = document.parsed(segment);
    let defined = |value: Value<'_>| Some((map.value(value.id())?.start(), (value.id(), true)));
    let mut names: ValueNames = body.defined_values().filter_map(defined).collect();
    for op in body.walk() {
        for (range, operand) in map.operands(op.id()).iter().zip(op.operands()) {
            // A loose op's mention of a name is a use only if something else defines it.
            if op.is_exact() || document.definition(segment, operand).is_some() {
                names.insert(range.start(), (operand.id(), false));
            }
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
            SyntaxKind::ValueName => {
                let names = values.entry(token.segment);
                let names = names.or_insert_with(|| value_names(document, token.segment));
                classify_value(document, &token, names)?
            }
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
