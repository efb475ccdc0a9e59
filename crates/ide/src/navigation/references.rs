//! Definitions and uses of values, blocks, symbols and aliases.

use mlir_analyzer_db::{Document, FileOp, Kind, Target, Token};
use mlir_analyzer_syntax::{TextRange, TextSize};

use crate::text::{may_be_alias, size};

/// Highlights are wanted only on the screen, so they reach this far from the cursor.
const HIGHLIGHT_REACH: u32 = 64 << 10;

/// A name in the text. That of a use leaves out any `#1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub range: TextRange,
    pub is_definition: bool,
}

/// Where the value, block, symbol or alias at `offset` is defined.
pub fn definition(document: &Document, offset: TextSize) -> Option<TextRange> {
    if let Some(variable) = crate::lit::variable_at(document, offset) {
        return Some(variable.definition);
    }
    definition_of(document, &document.target_at(offset)?)
}

pub(super) fn definition_of(document: &Document, target: &Target<'_>) -> Option<TextRange> {
    match &target.kind {
        Kind::Values(_) => target.value()?.range(),
        Kind::Block(block) => block.label_range(),
        Kind::Symbol(symbol) => symbol.definition?.symbol_range(),
        Kind::Alias(chunk, name) => document.alias_range(*chunk, name),
        Kind::Op(_) => None,
    }
}

/// The definition and the uses of what is at `offset`, in order.
pub fn references(document: &Document, offset: TextSize) -> Vec<Reference> {
    references_at(document, offset, document.range())
}

fn references_at(document: &Document, offset: TextSize, within: TextRange) -> Vec<Reference> {
    if let Some(variable) = crate::lit::variable_at(document, offset) {
        return variable.references;
    }
    document
        .target_at(offset)
        .and_then(|it| references_to(document, &it, within))
        .unwrap_or_default()
}

/// Those of [`references`] that are near `offset`.
pub fn highlights(document: &Document, offset: TextSize) -> Vec<Reference> {
    let at = u32::from(offset);
    let (start, end) = (at.saturating_sub(HIGHLIGHT_REACH), at.saturating_add(HIGHLIGHT_REACH));
    references_at(document, offset, TextRange::new(start.into(), end.into()))
}

pub(super) fn references_to(
    document: &Document,
    target: &Target<'_>,
    within: TextRange,
) -> Option<Vec<Reference>> {
    let definition = definition_of(document, target)?;
    let in_chunk = || within.intersect(document.chunk_at(definition.start()).range);
    let mut ranges: Vec<TextRange> = match &target.kind {
        Kind::Values(values) => {
            let first = target.value()?;
            let meant = first.group().filter(|it| values.len() > 1 || it.key() == first.key());
            let uses = meant.flat_map(|value| value.uses_near(within));
            uses.filter_map(|(user, index)| use_range(user, index)).collect()
        }
        Kind::Block(block) => block.mentions()?,
        Kind::Symbol(symbol) => {
            let mentions = symbol_mentions(symbol.definition?, in_chunk()?);
            mentions.map(|(token, _)| token.range).collect()
        }
        Kind::Alias(_, name) => {
            let is_mention = |it: &Token<'_>| may_be_alias(&it.syntax) && it.syntax.text() == name;
            document.tokens(in_chunk()?, name).filter(is_mention).map(|it| it.range).collect()
        }
        Kind::Op(_) => return None,
    };
    ranges.push(definition);
    ranges.retain(|range| within.contains(range.start()));
    ranges.sort_unstable_by_key(|range| range.start());
    ranges.dedup();
    let reference = |range| Reference { range, is_definition: range == definition };
    Some(ranges.into_iter().map(reference).collect())
}

fn use_range(op: FileOp<'_>, index: usize) -> Option<TextRange> {
    let whole = op.operand_range(index)?;
    let text = op.document().text_around(whole.start()).1.get(..whole.len().into())?;
    let length = text.find(|it: char| it == '#' || it.is_whitespace()).unwrap_or(text.len());
    text.starts_with('%').then(|| TextRange::at(whole.start(), size(length)))
}

/// The tokens in `range` that stand for a symbol, each with its op.
pub(super) fn symbol_mentions<'a>(
    op: FileOp<'a>,
    range: TextRange,
) -> impl Iterator<Item = (Token<'a>, FileOp<'a>)> {
    let (document, name) = (op.document(), op.symbol_name().unwrap_or_default());
    // Any name may be spelled with escapes.
    let is_spelled =
        move |it: &Token<'_>| it.syntax.text().contains(name) || it.syntax.text().contains('\\');
    let stretches = document
        .stretches(range)
        .filter(move |it| it.text.contains(name) || it.text.contains('\\'));
    let ranges = stretches.filter_map(move |it| it.range().intersect(range));
    let candidates = ranges.flat_map(move |range| document.tokens(range, "")).filter(is_spelled);
    candidates.filter_map(move |token| {
        let symbol = token.symbol()?;
        let is_meant = symbol.name == name && symbol.definition == Some(op);
        is_meant.then_some((token, symbol.from))
    })
}
