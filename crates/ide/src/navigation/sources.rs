//! From an op, a type or an attribute to its definition in TableGen.

use mlir_analyzer_db::{Document, Kind, Target};
use mlir_analyzer_schema::Source;
use mlir_analyzer_syntax::{SyntaxKind, TextRange, TextSize};

/// The name at `offset` as a [`Source`] has it: `toy.add`, `!toy.token` or `#toy.padding`.
pub fn defined_name_at(document: &Document, offset: TextSize) -> Option<(TextRange, String)> {
    if let Some(Target { range, kind: Kind::Op(op) }) = document.target_at(offset) {
        return Some((range, op.name().to_string()));
    }
    let token = document.token_at(offset)?;
    let is_named = matches!(token.syntax.kind(), SyntaxKind::BangName | SyntaxKind::HashName);
    (is_named && token.syntax.text().contains('.'))
        .then(|| (token.range, token.syntax.text().into()))
}

/// It may search the project, even for a bundled dialect.
pub fn source_at(document: &Document, offset: TextSize) -> Option<Source> {
    document.registry().library()?.source(&defined_name_at(document, offset)?.1, true)
}
