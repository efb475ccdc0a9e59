//! Inlay hints: inferred types that say more than the text, and the names of many operands.

use std::cell::LazyCell;

use itertools::Itertools;
use mlir_analyzer_db::{Document, FileOp, FileValue, Token};
use mlir_analyzer_ir::Type;
use mlir_analyzer_schema::Arity;
use mlir_analyzer_syntax::{SyntaxKind, TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::text::{capped, line_around, shortened, size};

/// Some clients ask for a whole file at once.
const LONGEST_RANGE: u32 = 1 << 20;
const LONGEST_LABEL: usize = 60;
/// With fewer named operands than this, a reader can keep count.
const MANY_OPERANDS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: TextSize,
    pub label: String,
    pub kind: InlayKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlayKind {
    Shape,
    OperandName,
    /// Only [`crate::ranges`] gives these.
    Range,
}

/// The hints of those kinds in `range`, in order.
pub fn inlay_hints(document: &Document, range: TextRange, kinds: &[InlayKind]) -> Vec<InlayHint> {
    let range = capped(range, LONGEST_RANGE);
    let mut all = Vec::new();
    for &kind in kinds {
        let hints = match kind {
            InlayKind::Shape => shapes(document, range),
            InlayKind::Range => Vec::new(),
            InlayKind::OperandName => {
                document.ops_near(range).filter_map(operand_names).flatten().collect()
            }
        };
        let hint =
            |(offset, label)| InlayHint { offset, label: shortened(label, LONGEST_LABEL), kind };
        all.extend(hints.into_iter().map(hint));
    }
    all.retain(|hint| range.contains_inclusive(hint.offset));
    all.sort_by_key(|hint| hint.offset);
    all.dedup_by_key(|hint| hint.offset);
    all
}

/// At least those in `range`.
fn shapes(document: &Document, range: TextRange) -> Vec<(TextSize, String)> {
    let inferred = |value: &FileValue<'_>| value.fact().refined_type();
    let is_refined =
        |value: &FileValue<'_>| !value.ty().is_unknown() && inferred(value) != value.ty();
    // An argument's hint follows its type, which may be in the range without its name.
    let lines =
        range.cover_offset(range.start() - TextSize::of(line_around(document, range.start()).0));
    let (mut hints, type_ends) = (Vec::new(), LazyCell::new(|| written_type_ends(document, lines)));
    for (name, group) in &document.values_near(range).chunk_by(|value| value.range()) {
        let Some(name) = name.filter(|name| lines.contains_inclusive(name.start())) else {
            continue;
        };
        let group: Vec<_> = group.collect();
        if !group.iter().any(is_refined) {
            continue;
        }
        let types: Vec<Type> = group.iter().map(inferred).collect();
        let typed_argument = group[0].producer().is_none().then(|| type_ends.get(&name));
        hints.push(match (typed_argument.flatten(), &types[..]) {
            (Some(&end), _) => (end, format!(" → {}", types[0])),
            (None, [only]) => (name.end(), format!(": {only}")),
            (None, _) => {
                let rest = document.text_around(name.end()).1;
                let count =
                    rest.bytes().take_while(|it| *it == b':' || it.is_ascii_digit()).count();
                (name.end() + size(count), format!(": ({})", types.iter().join(", ")))
            }
        });
    }
    hints
}

/// Where the type of each `%x: type` ends, by the range of its name.
fn written_type_ends(document: &Document, range: TextRange) -> FxHashMap<TextRange, TextSize> {
    let end = |token: Token<'_>| {
        let argument = token.syntax.parent().filter(|it| it.kind() == SyntaxKind::Argument)?;
        let ty = argument.children().find(|it| it.kind() == SyntaxKind::Type)?;
        Some((token.range, token.range_of(&ty).end()))
    };
    document.tokens(range, "").filter_map(end).collect()
}

fn operand_names(op: FileOp<'_>) -> Option<Vec<(TextSize, String)>> {
    let def = op.def().filter(|_| op.is_exact())?;
    let is_single = |arity| matches!(arity, Arity::One | Arity::Optional);
    if def.operands.iter().filter(|it| is_single(it.arity)).count() < MANY_OPERANDS {
        return None;
    }
    let groups = def.operand_groups(*op)?.into_iter().zip(&def.operands);
    let hints = groups.filter(|(group, _)| !group.is_empty()).filter_map(|(group, operand)| {
        let range = op.operand_range(group.start)?;
        let (before, after) = op.document().text_around(range.start());
        // After a keyword of custom syntax, an operand explains itself.
        let is_listed = before.trim_end().ends_with(['(', ',']);
        (is_listed && after.get(1..range.len().into()) != Some(operand.name.as_str()))
            .then(|| (range.start(), format!("{}:", operand.name)))
    });
    Some(hints.collect())
}
