//! The blocks and regions of a file.

use mlir_analyzer_ir::{Block, Op, Region};
use mlir_analyzer_syntax::{SyntaxKind, SyntaxToken, TextRange, TextSize};

use super::{FileBlock, FileOp, FileRegion, FileValue};
use crate::document::Document;

impl Document {
    /// The block of a chunk's outermost ops.
    pub fn top(&self, chunk: crate::Chunk) -> FileBlock<'_> {
        self.handle(chunk.root, crate::parse::body(self.db(), chunk.root).top())
    }

    /// The innermost block whose text has `offset`, and its last op that ends by then.
    pub fn block_at(&self, offset: TextSize) -> (FileBlock<'_>, Option<FileOp<'_>>) {
        let (segment, at) = self.segment_at(offset);
        let parsed = self.located(segment);
        let has_cursor = |region: &Region<'_>| {
            parsed.map.region(region.id()).is_some_and(|it| it.start() < at && at < it.end())
        };
        let region = parsed.body.walk().flat_map(Op::regions).filter(has_cursor).last();
        let has_started =
            |block: &Block<'_>| parsed.map.label(block.id()).is_none_or(|it| it.end() <= at);
        let block = region.and_then(|region| region.blocks().rfind(has_started));
        let block = self.handle(segment, block.unwrap_or(parsed.body.top()));
        let last = match block.ir.ops().find(|op| parsed.map.op(op.id()).end() > at) {
            Some(unfinished) => block.with(unfinished).previous(),
            None => block.last(),
        };
        (block.whole(), last)
    }
}

impl<'a> FileRegion<'a> {
    /// With its braces, if it has any.
    pub fn range(self) -> Option<TextRange> {
        Some(self.absolute(self.parsed().map.region(self.id())?))
    }

    pub fn blocks(self) -> impl DoubleEndedIterator<Item = FileBlock<'a>> {
        self.ir.blocks().map(move |block| self.with(block))
    }
}

impl<'a> FileBlock<'a> {
    /// The outermost block of a segment in a hole is a part of the block that has the hole.
    pub(super) fn whole(self) -> FileBlock<'a> {
        let stand_in = self.region().is_none().then(|| self.document.stand_in(self.segment));
        stand_in.flatten().and_then(FileOp::block).unwrap_or(self)
    }

    pub fn label_range(self) -> Option<TextRange> {
        Some(self.absolute(self.parsed().map.label(self.id())?))
    }

    /// Its label, and each mention of that in its region. No cut lies between them.
    pub fn mentions(self) -> Option<Vec<TextRange>> {
        let region_of = |token: &SyntaxToken| {
            token.parent_ancestors().find(|it| it.kind() == SyntaxKind::Region)
        };
        let at = self.parsed().map.label(self.id())?;
        let label =
            self.document.tree(self.segment, at).token_at_offset(at.start()).right_biased()?;
        let region = region_of(&label)?;
        let all = region.descendants_with_tokens().filter_map(|it| it.into_token());
        let same =
            all.filter(|it| it.text() == label.text() && region_of(it).as_ref() == Some(&region));
        Some(same.map(|token| self.absolute(token.text_range())).collect())
    }

    /// The text in which the names that it defines are in scope.
    pub fn scope_range(self) -> Option<TextRange> {
        match self.region() {
            Some(region) => self.with(region).range().or_else(|| Some(self.parent_op()?.range())),
            None => Some(self.document.chunk_of(self.segment).range),
        }
    }

    /// The blocks of its region.
    pub fn scope(self) -> impl Iterator<Item = FileBlock<'a>> {
        self.ir.scope().map(move |block| self.with(block))
    }

    pub fn arguments(self) -> impl Iterator<Item = FileValue<'a>> {
        self.ir.arguments().map(move |value| self.with(value))
    }

    pub fn successors(self) -> impl Iterator<Item = FileBlock<'a>> {
        self.ir.successors().map(move |block| self.with(block))
    }

    pub fn parent_op(self) -> Option<FileOp<'a>> {
        Some(self.with(self.ir.parent_op()?))
    }

    pub fn first(self) -> Option<FileOp<'a>> {
        self.with(self.ir.first()?).entered(true)
    }

    pub fn last(self) -> Option<FileOp<'a>> {
        self.with(self.ir.last()?).entered(false)
    }

    pub fn ops(self) -> impl Iterator<Item = FileOp<'a>> {
        std::iter::successors(self.first(), |op| op.next())
    }
}
