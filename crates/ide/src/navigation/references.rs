//! Definitions and uses of values, blocks, symbols and aliases.

use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_ir::Block;
use mlir_analyzer_syntax::{SyntaxKind, SyntaxToken, TextRange, TextSize};

use crate::target::{
    Kind, SegmentOp, SegmentValue, Target, may_be_alias, resolve, symbol_of, symbol_range,
    target_at, value_range, values_defined_at,
};
use crate::text::{Token, chunk_at, size, tokens, whole_file};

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
    definition_of(document, &target_at(document, offset)?)
}

pub(super) fn definition_of(document: &Document, target: &Target<'_>) -> Option<TextRange> {
    let segment = target.segment;
    match &target.kind {
        Kind::Values(values) => {
            value_range(document, resolve(document, segment, *values.first()?)?)
        }
        Kind::Block(block) => {
            Some(document.absolute(segment, document.parsed(segment).map.label(block.id())?))
        }
        Kind::Symbol(symbol) => symbol_range(document, symbol.definition?),
        Kind::Alias(name) => document.alias_definition(segment, name),
        Kind::Op(_) => None,
    }
}

/// The definition and the uses of what is at `offset`, in order.
pub fn references(document: &Document, offset: TextSize) -> Vec<Reference> {
    let found = |target| references_to(document, &target, whole_file(document));
    target_at(document, offset).and_then(found).unwrap_or_default()
}

/// Those of [`references`] that are near `offset`.
pub fn highlights(document: &Document, offset: TextSize) -> Vec<Reference> {
    let at = u32::from(offset);
    let (start, end) = (at.saturating_sub(HIGHLIGHT_REACH), at.saturating_add(HIGHLIGHT_REACH));
    let near = TextRange::new(start.into(), end.into());
    target_at(document, offset)
        .and_then(|it| references_to(document, &it, near))
        .unwrap_or_default()
}

pub(super) fn references_to(
    document: &Document,
    target: &Target<'_>,
    within: TextRange,
) -> Option<Vec<Reference>> {
    let (segment, definition) = (target.segment, definition_of(document, target)?);
    let in_chunk = || within.intersect(chunk_at(document, definition.start())?.range);
    let mut ranges: Vec<TextRange> = match &target.kind {
        Kind::Values(values) => {
            let (home, first) = resolve(document, segment, *values.first()?)?;
            let parsed = document.parsed(home);
            let named = values_defined_at(parsed, parsed.map.value(first.id())?);
            let meant = named.filter(|it| values.len() > 1 || it.key() == first.key());
            let uses = meant.flat_map(|value| value_uses(document, (home, value)));
            uses.filter_map(|(user, index)| use_range(document, user, index)).collect()
        }
        Kind::Block(block) => block_mentions(document, segment, *block)?,
        Kind::Symbol(symbol) => {
            let mentions = symbol_mentions(document, symbol.definition?, in_chunk()?);
            mentions.map(|(token, _)| token.range).collect()
        }
        Kind::Alias(name) => {
            let is_mention = |it: &Token| may_be_alias(&it.syntax) && it.syntax.text() == name;
            tokens(document, in_chunk()?, name).filter(is_mention).map(|it| it.range).collect()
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

/// Each use of a value, as an op and the index of its operand; also in the regions of loose ops.
pub(crate) fn value_uses<'a>(
    document: &'a Document,
    definition: SegmentValue<'a>,
) -> Vec<(SegmentOp<'a>, usize)> {
    let (mut uses, mut pending) = (Vec::new(), vec![definition]);
    let mut binders = Vec::new();
    while let Some((home, value)) = pending.pop() {
        for (segment, op, index) in document.uses(home, value) {
            uses.push(((segment, op), index));
            for inner in op.bound_names().filter(|it| it.key() == value.key()) {
                if !binders.contains(&inner) {
                    binders.push(inner);
                    pending.push((segment, inner));
                }
            }
        }
    }
    uses
}

fn use_range(document: &Document, (segment, op): SegmentOp<'_>, index: usize) -> Option<TextRange> {
    let whole = *document.parsed(segment).map.operands(op.id()).get(index)?;
    let text = &document.segment_text(segment)[whole];
    let length = text.find(|it: char| it == '#' || it.is_whitespace()).unwrap_or(text.len());
    text.starts_with('%')
        .then(|| document.absolute(segment, TextRange::at(whole.start(), size(length))))
}

/// No cut lies between a block's label and a branch to it.
fn block_mentions(
    document: &Document,
    segment: Segment,
    block: Block<'_>,
) -> Option<Vec<TextRange>> {
    let region_of =
        |token: &SyntaxToken| token.parent_ancestors().find(|it| it.kind() == SyntaxKind::Region);
    let at = document.parsed(segment).map.label(block.id())?;
    let label = document.tree(segment, at).token_at_offset(at.start()).right_biased()?;
    let region = region_of(&label)?;
    let all = region.descendants_with_tokens().filter_map(|it| it.into_token());
    let same =
        all.filter(|it| it.text() == label.text() && region_of(it).as_ref() == Some(&region));
    Some(same.map(|token| document.absolute(segment, token.text_range())).collect())
}

/// The tokens in `range` that stand for a symbol, each with its op.
pub(super) fn symbol_mentions<'a>(
    document: &'a Document,
    (home, op): SegmentOp<'a>,
    range: TextRange,
) -> impl Iterator<Item = (Token, SegmentOp<'a>)> {
    let name = op.symbol_name().unwrap_or_default();
    // Any name may be spelled with escapes.
    let is_spelled =
        move |it: &Token| it.syntax.text().contains(name) || it.syntax.text().contains('\\');
    let stretches = document
        .stretches(range)
        .filter(move |it| it.text.contains(name) || it.text.contains('\\'));
    let ranges =
        stretches.filter_map(move |it| TextRange::at(it.start, it.own.len()).intersect(range));
    let candidates = ranges.flat_map(|range| tokens(document, range, "")).filter(is_spelled);
    candidates.filter_map(move |token| {
        let symbol = symbol_of(document, token.segment, &token.syntax)?;
        let is_same = |(segment, other): SegmentOp<'_>| (segment, other.id()) == (home, op.id());
        let is_meant = symbol.name == name && symbol.definition.is_some_and(is_same);
        is_meant.then_some((token, symbol.from))
    })
}
