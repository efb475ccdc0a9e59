//! Semantic tokens: what a grammar of regular expressions cannot tell.

use mlir_analyzer_db::{Document, FileValue, Stretch, Token, ValueName};
use mlir_analyzer_ir::ValueId;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::{SyntaxKind, SyntaxToken, TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::text::{capped, may_be_alias, parent_kind};

/// Tokens are given for this much of a range.
pub const MOST_HIGHLIGHTED_BYTES: u32 = 1 << 20;
/// Of a longer stretch, only what is asked for is parsed.
const LONGEST_REMEMBERED: usize = 256 << 10;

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

/// What a stretch's own tree tells of a token.
#[derive(Clone, Copy)]
enum Class {
    Known(TokenKind, bool),
    /// A use of a value that may be defined elsewhere.
    Mention(ValueId),
}

fn value_kind(value: FileValue<'_>) -> TokenKind {
    match value.producer() {
        Some(op) if op.has_trait(Trait::ConstantLike) => TokenKind::Constant,
        Some(_) => TokenKind::Result,
        None => TokenKind::Argument,
    }
}

/// For the tokens that start in `range`, with offsets from the start of `stretch`.
fn classes(
    document: &Document,
    stretch: Stretch<'_>,
    range: TextRange,
) -> Vec<(TextRange, Class, Option<Class>)> {
    let mut names = FxHashMap::<TextSize, [Option<Class>; 2]>::default();
    for ValueName { range, value, is_definition } in document.value_names_near(stretch.range()) {
        let class = match is_definition {
            true => Class::Known(value_kind(value), true),
            false => Class::Mention(value.id()),
        };
        names.entry(range.start()).or_default()[usize::from(is_definition)] = Some(class);
    }
    let class = |token: Token<'_>| {
        let [first, second] = match token.syntax.kind() {
            SyntaxKind::ValueName => *names.get(&token.range.start())?,
            _ => [classify(&token.syntax).map(|(kind, defines)| Class::Known(kind, defines)), None],
        };
        Some((token.range - stretch.start, first.or(second)?, second))
    };
    document.tokens(range, "").filter_map(class).collect()
}

/// The tokens that start in `range`, in order.
pub fn semantic_tokens(document: &Document, range: TextRange) -> Vec<SemanticToken> {
    let (range, mut all) = (capped(range, MOST_HIGHLIGHTED_BYTES), Vec::new());
    // Nobody asks for all of a longer file.
    let is_short = document.len() <= MOST_HIGHLIGHTED_BYTES.into();
    for stretch in document.stretches(range) {
        let classes = match stretch.text.len() <= LONGEST_REMEMBERED && is_short {
            true => stretch.remembered(|| classes(document, stretch, stretch.range())),
            false => {
                classes(document, stretch, stretch.range().intersect(range).unwrap_or(range)).into()
            }
        };
        let settle = |class| match class {
            Class::Known(kind, is_definition) => Some((kind, is_definition)),
            Class::Mention(value) => Some((value_kind(stretch.value(value).definition()?), false)),
        };
        let wanted = classes.iter().filter(|(own, ..)| range.contains(stretch.start + own.start()));
        // A loose op's mention of a name is a use only if something else defines it.
        all.extend(wanted.filter_map(|&(own, class, otherwise)| {
            let (kind, is_definition) = settle(class).or_else(|| settle(otherwise?))?;
            Some(SemanticToken { range: own + stretch.start, kind, is_definition })
        }));
    }
    all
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
