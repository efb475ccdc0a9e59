//! The call hierarchy. Any mention of a function is a call, since `tf.If` and its kin name theirs
//! in attributes.

use mlir_analyzer_db::{Document, FileOp, Kind};
use mlir_analyzer_syntax::{SyntaxKind, TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::outline::{OutlineItem, symbol_item};
use super::references::symbol_mentions;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The caller of an incoming call, or the callee of an outgoing one.
    pub function: OutlineItem,
    /// The mentions, in the caller.
    pub ranges: Vec<TextRange>,
}

fn caller(op: FileOp<'_>) -> Option<FileOp<'_>> {
    op.ancestors().find(|op| op.symbol_name().is_some() && op.regions().len() > 0)
}

fn callable(document: &Document, offset: TextSize) -> Option<FileOp<'_>> {
    match document.target_at(offset).map(|target| target.kind) {
        Some(Kind::Symbol(symbol)) => symbol.definition,
        _ => document.op_at(offset).and_then(caller),
    }
}

/// The symbol that is named at `offset`, or else the function around it.
pub fn callable_at(document: &Document, offset: TextSize) -> Option<OutlineItem> {
    Some(symbol_item(callable(document, offset)?))
}

/// The ops that mention a symbol, in the order of the text.
pub fn callers(callee: FileOp<'_>) -> Vec<FileOp<'_>> {
    let (own, chunk) = (callee.symbol_range(), callee.document().chunk_at(callee.range().start()));
    let others = symbol_mentions(callee, chunk.range).filter(|(token, _)| Some(token.range) != own);
    itertools::Itertools::unique(others.map(|(_, op)| op)).collect()
}

pub fn incoming_calls(document: &Document, offset: TextSize) -> Option<Vec<Call>> {
    let callee = callable(document, offset)?;
    let own = callee.symbol_range();
    let mentions = symbol_mentions(callee, document.chunk_at(offset).range);
    let calls = mentions
        .filter(|(token, _)| Some(token.range) != own)
        .filter_map(|(token, op)| Some((caller(op)?, token.range)));
    Some(grouped(calls))
}

pub fn outgoing_calls(document: &Document, offset: TextSize) -> Option<Vec<Call>> {
    let range = callable(document, offset)?.range();
    let symbols =
        document.tokens(range, "@").filter(|it| it.syntax.kind() == SyntaxKind::SymbolName);
    let calls = symbols.filter_map(|token| {
        let callee = token.symbol()?.definition?;
        (callee.symbol_range() != Some(token.range)).then_some((callee, token.range))
    });
    Some(grouped(calls))
}

fn grouped<'a>(mentions: impl Iterator<Item = (FileOp<'a>, TextRange)>) -> Vec<Call> {
    let (mut calls, mut indices) = (Vec::new(), FxHashMap::default());
    for (op, range) in mentions {
        let index = *indices.entry(op).or_insert_with(|| {
            calls.push(Call { function: symbol_item(op), ranges: Vec::new() });
            calls.len() - 1
        });
        calls[index].ranges.push(range);
    }
    calls
}
