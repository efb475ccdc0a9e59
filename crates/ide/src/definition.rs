//! Go to definition.

use mlir_analyzer_db::{Document, Site};
use mlir_analyzer_ir::Anchor;
use mlir_analyzer_syntax::{TextRange, TextSize};

use crate::target::{Kind, Target, target_at};

/// Where the value, block, symbol or alias at `offset` is defined.
pub fn definition(document: &Document, offset: TextSize) -> Option<TextRange> {
    let Target { segment, kind, .. } = target_at(document, offset)?;
    document.range_of(match kind {
        Kind::Values(values) => Site { segment, anchor: (*values.first()?).into() },
        Kind::Block(block) => Site { segment, anchor: Anchor::Block(block.id()) },
        Kind::Symbol { from, name } => document.symbol_definition(segment, from, &name)?,
        Kind::Alias(name) => return document.alias_definition(segment, &name),
        Kind::Op(_) => return None,
    })
}
