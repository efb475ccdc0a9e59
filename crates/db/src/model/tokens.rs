//! The tokens of a file, from syntax trees that are built when a request needs them.

use std::any::{Any, TypeId};
use std::sync::Arc;

use mlir_analyzer_ir::{Code, ValueId};
use mlir_analyzer_syntax::{SyntaxKind, SyntaxNode, SyntaxToken, TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::{FileOp, FileValue};
use crate::database::Db;
use crate::document::{Chunk, Document, Stretch};
use crate::inputs::Segment;
use crate::log::Kept;
use crate::parse::body;
use crate::parse::parse;

/// A token with its place in the file. The offsets of its tree are not the file's.
#[derive(Clone)]
pub struct Token<'a> {
    pub(super) document: &'a Document,
    pub(super) segment: Segment,
    pub syntax: SyntaxToken,
    pub range: TextRange,
}

impl<'a> Token<'a> {
    /// Where a node of its tree is in the file.
    pub fn range_of(&self, node: &SyntaxNode) -> TextRange {
        self.document.absolute(self.segment, node.text_range())
    }

    pub fn chunk(&self) -> Chunk {
        self.document.chunk_of(self.segment)
    }

    /// The innermost op that has it.
    pub fn op(&self) -> Option<FileOp<'a>> {
        let node = self.syntax.parent_ancestors().find(|node| node.kind() == SyntaxKind::Op)?;
        let parsed = self.document.located(self.segment);
        Some(
            self.document
                .handle(self.segment, parsed.body.op(parsed.map.op_at(node.text_range())?)),
        )
    }
}

/// The trees for a range of a file. Each is built once, though it may serve several stretches.
pub struct Trees {
    range: TextRange,
    built: FxHashMap<Segment, SyntaxNode>,
}

impl Trees {
    pub fn new(range: TextRange) -> Trees {
        Trees { range, built: FxHashMap::default() }
    }

    /// The tokens that overlap both a stretch and the range. Blanks may run past either end.
    pub fn tokens(&mut self, stretch: Stretch<'_>) -> impl Iterator<Item = SyntaxToken> + use<> {
        let (segment, wanted) = (stretch.segment, stretch.own_range(self.range));
        let tree = self.built.remove(&segment);
        let tree = tree.unwrap_or_else(|| stretch.document.tree(segment, wanted));
        let first = tree.token_at_offset(wanted.start()).right_biased();
        if stretch.own.end() < wanted.end() {
            self.built.insert(segment, tree);
        }
        let (all, end) = (std::iter::successors(first, SyntaxToken::next_token), stretch.own.end());
        all.take_while(move |token| token.text_range().start() < end.min(wanted.end()))
    }
}

type Notes = FxHashMap<(TypeId, TextSize), Arc<dyn Any + Send + Sync>>;

#[salsa::tracked(no_eq, lru = 256)]
fn notes(db: &dyn Db, segment: Segment) -> Kept<Notes> {
    parse(db, segment);
    Kept::default()
}

/// What its tree has.
impl<'a> Stretch<'a> {
    /// The `T` that `compute` gave for it, until its tree changes. That must follow from the tree
    /// alone, and so must have no offset in the file.
    pub fn remembered<T: Any + Send + Sync>(self, compute: impl FnOnce() -> T) -> Arc<T> {
        let (notes, key) =
            (notes(self.document.db(), self.segment), (TypeId::of::<T>(), self.own.start()));
        let known = notes.lock().get(&key).cloned().and_then(|it| it.downcast().ok());
        known.unwrap_or_else(|| {
            let computed = Arc::new(compute());
            notes.lock().insert(key, computed.clone());
            computed
        })
    }

    /// The value of its tree that has this id.
    pub fn value(self, id: ValueId) -> FileValue<'a> {
        self.document.handle(self.segment, body(self.document.db(), self.segment).value(id))
    }
    pub fn has_syntax_error(self) -> bool {
        let mut all = self.document.parsed(self.segment).diagnostics.iter();
        all.any(|it| matches!(it.code, Code::Syntax | Code::LimitExceeded))
    }

    /// The ops around its tree, innermost first.
    pub fn surroundings(self) -> impl Iterator<Item = FileOp<'a>> {
        self.document.stand_in(self.segment).into_iter().flat_map(|it| it.ancestors().skip(1))
    }

    /// The offsets in its tree of the ops whose syntax is not known.
    pub fn loose_op_starts(self) -> impl Iterator<Item = TextSize> {
        let parsed = self.document.parsed(self.segment);
        let loose = parsed.body.walk().filter(|op| !op.is_exact() && op.as_hole().is_none());
        let written = loose.filter(move |&op| self.document.handle(self.segment, op).is_written());
        written.map(|op| parsed.map.op(op.id()).start())
    }
}

impl Document {
    fn tokens_touching(&self, offset: TextSize) -> impl Iterator<Item = Token<'_>> {
        let (segment, offset) = self.segment_at(offset);
        self.tree(segment, TextRange::empty(offset)).token_at_offset(offset).map(move |syntax| {
            let range = self.absolute(segment, syntax.text_range());
            Token { document: self, segment, syntax, range }
        })
    }

    /// The token at `offset`; between two, the one that is a name.
    pub fn token_at(&self, offset: TextSize) -> Option<Token<'_>> {
        self.tokens_touching(offset).max_by_key(|token| match token.syntax.kind() {
            SyntaxKind::Whitespace => 0,
            SyntaxKind::Punctuation => 1,
            _ => 2,
        })
    }

    /// The token that starts before `offset` and reaches it, unless a statement starts there.
    pub fn token_before(&self, offset: TextSize) -> Option<Token<'_>> {
        self.tokens_touching(offset).next().filter(|token| token.range.start() < offset)
    }

    /// The tokens that start in `range`, but for blanks, and for stretches whose text lacks `needle`.
    pub fn tokens<'a>(&'a self, range: TextRange, needle: &str) -> impl Iterator<Item = Token<'a>> {
        let mut trees = Trees::new(range);
        let stretches = self.stretches(range).filter(move |it| it.text.contains(needle));
        let all = stretches.flat_map(move |stretch| {
            let tokens = trees.tokens(stretch).filter(|it| it.kind() != SyntaxKind::Whitespace);
            tokens.map(move |syntax| {
                let own = syntax.text_range();
                let range = TextRange::at(stretch.absolute(own.start()), own.len());
                Token { document: self, segment: stretch.segment, syntax, range }
            })
        });
        all.filter(move |token| range.contains(token.range.start()))
    }
}
