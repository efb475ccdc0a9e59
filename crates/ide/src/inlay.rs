//! Inlay hints: inferred types that say more than the text, and the names of many operands.

use itertools::Itertools;
use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_ir::{Op, Type, Value};
use mlir_analyzer_schema::Arity;
use mlir_analyzer_syntax::{SyntaxKind, SyntaxNode, TextRange, TextSize};

use crate::text::{capped, shortened, size};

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
}

/// The hints of those kinds in `range`, in order.
pub fn inlay_hints(document: &Document, range: TextRange, kinds: &[InlayKind]) -> Vec<InlayHint> {
    let range = capped(range, LONGEST_RANGE);
    let mut all = Vec::new();
    for stretch in document.stretches(range).unique_by(|stretch| stretch.segment) {
        let (segment, own) = (stretch.segment, document.own_range(stretch, range));
        for &kind in kinds {
            let hints = match kind {
                InlayKind::Shape => shapes(document, segment, own),
                InlayKind::OperandName => operand_names(document, segment),
            };
            all.extend(hints.into_iter().map(|(at, label)| {
                let offset = document.absolute(segment, TextRange::empty(at)).start();
                InlayHint { offset, label: shortened(label, LONGEST_LABEL), kind }
            }));
        }
    }
    all.retain(|hint| range.contains_inclusive(hint.offset));
    all.sort_by_key(|hint| hint.offset);
    all.dedup_by_key(|hint| hint.offset);
    all
}

/// At least those in the range `own` of the segment's text.
fn shapes(document: &Document, segment: Segment, own: TextRange) -> Vec<(TextSize, String)> {
    let (parsed, facts) = (document.parsed(segment), document.facts(segment));
    let inferred =
        |value: Value<'_>| facts.get(value.id()).map_or(value.ty(), |it| it.refined_type());
    let is_refined = |value: &Value<'_>| !value.ty().is_unknown() && inferred(*value) != value.ty();
    let near = parsed.statements_around(document.segment_text(segment), own);
    let (mut hints, mut tree) = (Vec::new(), None);
    let names = parsed.body.defined_values().chunk_by(|value| parsed.map.value(value.id()));
    for (name, group) in &names {
        let group: Vec<_> = group.collect();
        let is_wanted =
            |name: &TextRange| near.contains_range(*name) && group.iter().any(is_refined);
        let Some(name) = name.filter(is_wanted) else { continue };
        let types: Vec<Type> = group.iter().map(|&value| inferred(value)).collect();
        let typed_argument = group[0].producer().is_none().then(|| {
            written_type_end(tree.get_or_insert_with(|| document.tree(segment, own)), name)
        });
        hints.push(match (typed_argument.flatten(), &types[..]) {
            (Some(end), _) => (end, format!(" → {}", types[0])),
            (None, [only]) => (name.end(), format!(": {only}")),
            (None, _) => {
                let rest = &document.segment_text(segment)[name.end().into()..];
                let count =
                    rest.bytes().take_while(|it| *it == b':' || it.is_ascii_digit()).count();
                (name.end() + size(count), format!(": ({})", types.iter().join(", ")))
            }
        });
    }
    hints
}

/// Where the type of `%x: type` ends.
fn written_type_end(tree: &SyntaxNode, name: TextRange) -> Option<TextSize> {
    let argument =
        tree.covering_element(name).parent().filter(|it| it.kind() == SyntaxKind::Argument)?;
    Some(argument.children().find(|it| it.kind() == SyntaxKind::Type)?.text_range().end())
}

fn operand_names(document: &Document, segment: Segment) -> Vec<(TextSize, String)> {
    let (parsed, text) = (document.parsed(segment), document.segment_text(segment));
    let of_op = |op: Op<'_>| {
        let def = document.registry().info_of(op)?.def();
        let ranges = parsed.map.operands(op.id());
        let is_single = |arity| matches!(arity, Arity::One | Arity::Optional);
        if def.operands.iter().filter(|it| is_single(it.arity)).count() < MANY_OPERANDS {
            return None;
        }
        let groups = def.operand_groups(op)?.into_iter().zip(&def.operands);
        let hints = groups.filter(|(group, _)| !group.is_empty()).filter_map(|(group, operand)| {
            let range = *ranges.get(group.start)?;
            // After a keyword of custom syntax, an operand explains itself.
            let is_listed = text[..range.start().into()].trim_end().ends_with(['(', ',']);
            (is_listed && text[range].get(1..) != Some(operand.name.as_str()))
                .then(|| (range.start(), format!("{}:", operand.name)))
        });
        Some(hints.collect::<Vec<_>>())
    };
    parsed.body.walk().filter_map(of_op).flatten().collect()
}
