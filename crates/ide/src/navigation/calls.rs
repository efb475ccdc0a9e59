//! The call hierarchy. Any mention of a function is a call, since `tf.If` and its kin name theirs
//! in attributes.

use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_ir::Op;
use mlir_analyzer_syntax::{SyntaxKind, TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::outline::{OutlineItem, symbol_item};
use super::references::symbol_mentions;
use crate::target::{Kind, SegmentOp, op_at, op_range, symbol_of, symbol_range, target_at};
use crate::text::{chunk_at, tokens};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The caller of an incoming call, or the callee of an outgoing one.
    pub function: OutlineItem,
    /// The mentions, in the caller.
    pub ranges: Vec<TextRange>,
}

fn caller<'a>(document: &'a Document, segment: Segment, op: Op<'a>) -> Option<SegmentOp<'a>> {
    document
        .ancestors(segment, op)
        .find(|(_, op)| op.symbol_name().is_some() && op.regions().len() > 0)
}

fn callable(document: &Document, offset: TextSize) -> Option<SegmentOp<'_>> {
    match target_at(document, offset).map(|target| target.kind) {
        Some(Kind::Symbol(symbol)) => symbol.definition,
        _ => op_at(document, offset).and_then(|(segment, op)| caller(document, segment, op)),
    }
}

/// The symbol that is named at `offset`, or else the function around it.
pub fn callable_at(document: &Document, offset: TextSize) -> Option<OutlineItem> {
    Some(symbol_item(document, callable(document, offset)?))
}

pub fn incoming_calls(document: &Document, offset: TextSize) -> Option<Vec<Call>> {
    let callee = callable(document, offset)?;
    let own = symbol_range(document, callee);
    let mentions = symbol_mentions(document, callee, chunk_at(document, offset)?.range);
    let calls = mentions
        .filter(|(token, _)| Some(token.range) != own)
        .filter_map(|(token, (segment, op))| Some((caller(document, segment, op)?, token.range)));
    Some(grouped(document, calls))
}

pub fn outgoing_calls(document: &Document, offset: TextSize) -> Option<Vec<Call>> {
    let range = op_range(document, callable(document, offset)?);
    let symbols =
        tokens(document, range, "@").filter(|it| it.syntax.kind() == SyntaxKind::SymbolName);
    let calls = symbols.filter_map(|token| {
        let callee = symbol_of(document, token.segment, &token.syntax)?.definition?;
        (symbol_range(document, callee) != Some(token.range)).then_some((callee, token.range))
    });
    Some(grouped(document, calls))
}

fn grouped<'a>(
    document: &'a Document,
    mentions: impl Iterator<Item = (SegmentOp<'a>, TextRange)>,
) -> Vec<Call> {
    let (mut calls, mut indices) = (Vec::new(), FxHashMap::default());
    for ((segment, op), range) in mentions {
        let index = *indices.entry((segment, op.id())).or_insert_with(|| {
            calls.push(Call { function: symbol_item(document, (segment, op)), ranges: Vec::new() });
            calls.len() - 1
        });
        calls[index].ranges.push(range);
    }
    calls
}
