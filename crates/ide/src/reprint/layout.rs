//! A text as statements: ops that have whole lines to themselves.
//!
//! The statements of one block are a *run*. The *frames* of an op are its text around its runs.

use std::ops::Range;

use mlir_analyzer_ir::{Block, Body, Op, OpId, Region};
use mlir_analyzer_syntax::comment_start;
use rustc_hash::FxHashMap;

use crate::text::is_trivia;

pub(super) struct Layout<'a> {
    pub(super) text: &'a str,
    lines: FxHashMap<OpId, Range<usize>>,
}

/// What stands around an op of the user's text, and belongs to it.
#[derive(Clone, Copy)]
pub(super) struct Statement<'a> {
    /// Where `leading` starts.
    pub(super) start: usize,
    /// The comments, aliases and blank lines before it.
    pub(super) leading: &'a str,
    /// On its last line, with the blanks before it.
    pub(super) comment: Option<&'a str>,
}

/// `range` as whole lines of `text`, if no other code shares them.
pub(super) fn own_lines(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let start = text[..range.start].trim_end_matches([' ', '\t']);
    let after = text[range.end..].split_inclusive('\n').next().unwrap_or_default();
    ((start.is_empty() || start.ends_with('\n')) && is_trivia(after))
        .then_some(start.len()..range.end + after.len())
}

pub(super) fn comments_in(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| Some(&line[comment_start(line)?..]))
}

impl<'a> Layout<'a> {
    pub(super) fn new(text: &'a str, lines: FxHashMap<OpId, Range<usize>>) -> Layout<'a> {
        Layout { text, lines }
    }

    /// `op` must be a statement.
    pub(super) fn lines(&self, op: Op<'_>) -> Range<usize> {
        self.lines[&op.id()].clone()
    }

    pub(super) fn text_of(&self, op: Op<'_>) -> &'a str {
        &self.text[self.lines(op)]
    }

    /// The statements of a block; none if other code stands between them.
    pub(super) fn run<'b>(&self, block: Block<'b>) -> Vec<Op<'b>> {
        let is_statement = |op: &Op<'_>| self.lines.contains_key(&op.id());
        let rest = block.ops().skip_while(|op| !is_statement(op));
        let run: Vec<_> = rest.clone().take_while(is_statement).collect();
        if rest.filter(is_statement).count() == run.len() { run } else { Vec::new() }
    }

    /// In the order of the text. Those of an op after `wraps` are the outer op's.
    pub(super) fn runs<'b>(&self, op: Op<'b>) -> Vec<Vec<Op<'b>>> {
        let (mut runs, mut pending) = (Vec::new(), vec![op]);
        while let Some(op) = pending.pop() {
            for block in op.regions().flat_map(Region::blocks) {
                match self.run(block) {
                    run if run.is_empty() => {
                        pending.extend(block.ops().filter(|it| !self.lines.contains_key(&it.id())))
                    }
                    run => runs.push(run),
                }
            }
        }
        runs.sort_by_key(|run| self.lines(run[0]).start);
        runs
    }

    /// One more than it has runs.
    pub(super) fn frames(&self, op: Op<'_>) -> Vec<&'a str> {
        let (mut frames, Range { mut start, end }) = (Vec::new(), self.lines(op));
        for run in self.runs(op) {
            frames.push(&self.text[start..self.leading_start(run[0]).max(start)]);
            start = self.lines(run[run.len() - 1]).end;
        }
        frames.push(&self.text[start..end.max(start)]);
        frames
    }

    /// Where the comments and blank lines before the first op of a run start.
    fn leading_start(&self, op: Op<'_>) -> usize {
        let before = &self.text[..self.lines(op).start];
        let trivia = before.split_inclusive('\n').rev().take_while(|line| is_trivia(line));
        before.len() - trivia.map(str::len).sum::<usize>()
    }

    pub(super) fn statements(&self, body: &Body) -> FxHashMap<OpId, Statement<'a>> {
        let blocks = body.walk().flat_map(Op::regions).flat_map(Region::blocks).chain([body.top()]);
        let mut all = FxHashMap::default();
        for run in blocks.map(|block| self.run(block)).filter(|run| !run.is_empty()) {
            let mut start = self.leading_start(run[0]);
            for op in run {
                let (lines, last) =
                    (self.lines(op), self.text_of(op).lines().next_back().unwrap_or_default());
                let comment = comment_start(last).map(|at| &last[last[..at].trim_end().len()..]);
                all.insert(
                    op.id(),
                    Statement { start, leading: &self.text[start..lines.start], comment },
                );
                start = lines.end;
            }
        }
        all
    }
}
