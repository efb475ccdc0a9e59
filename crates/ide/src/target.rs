//! What the text under the cursor stands for, found through the segment's syntax tree.

use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_ir::{Block, Op, Value};
use mlir_analyzer_syntax::{
    Parsed, SyntaxKind, SyntaxNode, SyntaxToken, TextRange, TextSize, unescape,
};

pub(crate) struct Target<'a> {
    pub(crate) segment: Segment,
    /// In the file.
    pub(crate) range: TextRange,
    pub(crate) kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    /// One value, or all those of a group such as `%r:3`. A use may be an import.
    Values(Vec<Value<'a>>),
    Op(Op<'a>),
    Block(Block<'a>),
    Symbol {
        from: Op<'a>,
        name: String,
    },
    Alias(String),
}

/// The token at `offset`; between two, the one that is a name.
fn token_at(tree: &SyntaxNode, offset: TextSize) -> Option<SyntaxToken> {
    let is_name = |token: &SyntaxToken| {
        !matches!(token.kind(), SyntaxKind::Whitespace | SyntaxKind::Punctuation)
    };
    tree.token_at_offset(offset).max_by_key(is_name)
}

fn op_around<'a>(parsed: &'a Parsed, token: &SyntaxToken) -> Option<Op<'a>> {
    let node = token.parent_ancestors().find(|node| node.kind() == SyntaxKind::Op)?;
    Some(parsed.body.op(parsed.map.op_at(node.text_range())?))
}

/// The innermost op whose text has `offset`.
pub(crate) fn op_at(document: &Document, offset: TextSize) -> Option<(Segment, Op<'_>)> {
    let (segment, offset) = document.segment_at(offset);
    let parsed = document.parsed(segment);
    let inside =
        token_at(&document.tree(segment), offset).and_then(|token| op_around(parsed, &token));
    // Between the ops of a run, any of them tells what is around.
    Some((segment, inside.or_else(|| parsed.body.top().first())?))
}

pub(crate) fn target_at(document: &Document, offset: TextSize) -> Option<Target<'_>> {
    let (segment, offset) = document.segment_at(offset);
    let parsed = document.parsed(segment);
    let token = token_at(&document.tree(segment), offset)?;
    let (parent, op) = (token.parent()?, op_around(parsed, &token));
    let mut range = token.text_range();
    let kind = match (token.kind(), parent.kind()) {
        (_, SyntaxKind::OpName) => Kind::Op(op?),
        (SyntaxKind::ValueName, _) | (_, SyntaxKind::ValueUse) => {
            if parent.kind() == SyntaxKind::ValueUse {
                range = parent.text_range();
            }
            Kind::Values(values_at(parsed, op, range)?)
        }
        (SyntaxKind::BlockName, SyntaxKind::BlockHeader) => return None,
        (SyntaxKind::BlockName, _) => {
            Kind::Block(op?.successors().find(|block| block.label() == &token.text()[1..])?)
        }
        (SyntaxKind::SymbolName, _) => {
            let name = &token.text()[1..];
            let name = unescape(name)
                .map_or_else(|| name.into(), |bytes| String::from_utf8_lossy(&bytes).into());
            Kind::Symbol { from: op?, name }
        }
        (SyntaxKind::HashName | SyntaxKind::BangName, _) => Kind::Alias(token.text().into()),
        _ => return None,
    };
    Some(Target { segment, range: document.absolute(segment, range), kind })
}

fn values_at<'a>(
    parsed: &'a Parsed,
    op: Option<Op<'a>>,
    range: TextRange,
) -> Option<Vec<Value<'a>>> {
    let used = op.and_then(|op| {
        op.operand(parsed.map.operands(op.id()).iter().position(|&it| it == range)?)
    });
    let defined = || {
        let first = parsed.body.value(parsed.map.value_at(range.start())?);
        let in_group = |value: &Value<'_>| parsed.map.value(value.id()) == Some(range);
        Some(first.producer().map_or(vec![first], |op| op.results().filter(in_group).collect()))
    };
    used.map(|value| vec![value]).or_else(defined)
}
