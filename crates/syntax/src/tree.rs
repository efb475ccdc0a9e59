//! Building the lossless tree from what the parser saw.

use std::cmp::Reverse;
use std::ops::Range;

use rowan::{GreenNodeBuilder, Language, TextRange, TextSize};

use crate::lexer::{line_end, skip_while, token_at};
use crate::{Mlir, SyntaxKind, SyntaxNode};

/// Tokens in order, and nodes as they are completed. Flat lists need no care when an op breaks
/// off half-way, and are cut back when the parser retreats.
#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub(crate) tokens: Vec<(SyntaxKind, TextRange)>,
    pub(crate) nodes: Vec<(SyntaxKind, TextRange)>,
}

impl Trace {
    /// The tree of `whole`, of which `part` was traced.
    pub(crate) fn into_tree(mut self, whole: &str, part: Range<usize>) -> SyntaxNode {
        let text = &whole[part.clone()];
        // Of two nodes with one range, the one completed later is the outer.
        self.nodes.reverse();
        self.nodes.sort_by_key(|(_, range)| (range.start(), Reverse(range.end())));
        let mut nodes = self.nodes.into_iter().filter(|(_, range)| !range.is_empty()).peekable();
        let mut builder = GreenNodeBuilder::new();
        let mut open: Vec<TextSize> = Vec::new();
        let mut done = 0;
        builder.start_node(Mlir::kind_to_raw(SyntaxKind::Root));
        add_elided(&mut builder, &whole[..part.start]);
        for (kind, range) in self.tokens {
            add_skipped(&mut builder, &text[done..range.start().into()]);
            while let Some((kind, node)) = nodes.next_if(|(_, node)| node.start() <= range.start())
            {
                builder.start_node(Mlir::kind_to_raw(kind));
                open.push(node.end());
            }
            builder.token(Mlir::kind_to_raw(kind), &text[range]);
            while open.pop_if(|end| *end <= range.end()).is_some() {
                builder.finish_node();
            }
            done = range.end().into();
        }
        open.iter().for_each(|_| builder.finish_node());
        add_skipped(&mut builder, &text[done..]);
        add_elided(&mut builder, &whole[part.end..]);
        builder.finish_node();
        SyntaxNode::new_root(builder.finish())
    }
}

fn add_elided(builder: &mut GreenNodeBuilder<'_>, text: &str) {
    if !text.is_empty() {
        builder.token(Mlir::kind_to_raw(SyntaxKind::Elided), text);
    }
}

/// Adds blanks, comments and stray braces.
fn add_skipped(builder: &mut GreenNodeBuilder<'_>, mut text: &str) {
    while !text.is_empty() {
        let bytes = text.as_bytes();
        let (kind, end) = match skip_while(bytes, 0, |byte| b" \t\r\n".contains(&byte)) {
            0 if text.starts_with("//") => (SyntaxKind::Comment, line_end(bytes, 0)),
            0 => token_at(bytes, 0),
            end => (SyntaxKind::Whitespace, end),
        };
        builder.token(Mlir::kind_to_raw(kind), &text[..end]);
        text = &text[end..];
    }
}
