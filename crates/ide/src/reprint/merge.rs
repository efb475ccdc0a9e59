//! Putting a text together from the user's lines and printed ones, op by op.

use itertools::Itertools;
use mlir_analyzer_ir::{Body, Op, OpId, Origin, checkpoint, with_stack};
use mlir_analyzer_syntax::Excerpt;
use rustc_hash::FxHashMap;
use similar::DiffTag;

use super::layout::{Layout, Statement, comments_in};
use super::names::home;
use super::{Original, Style};
use crate::text::{diff, indentation, reindented};

pub(super) struct Merge<'a> {
    style: Style,
    body: &'a Body,
    changed: &'a Body,
    /// The user's text, and the two bodies as they print.
    source: Layout<'a>,
    old: Layout<'a>,
    new: Layout<'a>,
    originals: FxHashMap<Origin, Op<'a>>,
    /// The op that takes the comments of each original that has left any.
    heirs: FxHashMap<OpId, OpId>,
    statements: FxHashMap<OpId, Statement<'a>>,
    out: String,
}

impl<'a> Merge<'a> {
    pub(super) fn new(
        original: &Original<'a>,
        source: &'a str,
        old: &'a Excerpt,
        (changed, new): (&'a Body, &'a Excerpt),
        style: Style,
    ) -> Merge<'a> {
        let body = original.body;
        let originals: FxHashMap<_, _> = body.walk().map(|op| (op.origin(), op)).collect();
        let mut lines = original.lines(source);
        if style == Style::Kept {
            // A terminator that the printer leaves out is a part of the op around it.
            lines.retain(|op, _| old.lines.contains_key(op));
        }
        let source = Layout::new(source, lines);
        Merge {
            style,
            body,
            changed,
            statements: source.statements(body),
            source,
            old: Layout::new(&old.text, old.lines.clone()),
            new: Layout::new(&new.text, new.lines.clone()),
            heirs: heirs(&originals, changed.walk().filter(|op| new.lines.contains_key(&op.id()))),
            originals,
            out: String::new(),
        }
    }

    pub(super) fn run(mut self) -> String {
        let (originals, ops) = (self.source.run(self.body.top()), self.new.run(self.changed.top()));
        let text = self.source.text;
        let is_whole = originals.len() == self.body.top().ops().count();
        let (Some(first), Some(last), true) = (originals.first(), originals.last(), is_whole)
        else {
            self.out = comments_in(text).map(|comment| format!("{comment}\n")).collect();
            self.out += &aliases_in(text);
            self.statements.clear();
            ops.into_iter().for_each(|op| self.op(op, indentation(text)));
            return self.out;
        };
        let (start, end) = (self.statements[&first.id()].start, self.source.lines(*last).end);
        self.out += &text[..start];
        self.block(&ops, &originals, indentation(self.source.text_of(*first)));
        self.out + &text[end..]
    }

    /// Writes `ops`, and among them the comments of the `originals` that are gone.
    fn block(&mut self, ops: &[Op<'a>], originals: &[Op<'a>], indent: &str) {
        let positions: FxHashMap<OpId, usize> =
            originals.iter().map(|op| op.id()).zip(0..).collect();
        let mut passed = 0;
        for &op in ops {
            let position = self.inherited(op).and_then(|it| positions.get(&it.id()));
            if let Some(&position) = position.filter(|&&position| position >= passed) {
                self.orphans(&originals[passed..position], indent);
                passed = position;
            }
            with_stack(|| self.op(op, indent));
        }
        self.orphans(&originals[passed..], indent);
    }

    fn orphans(&mut self, originals: &[Op<'a>], indent: &str) {
        for op in originals.iter().filter(|op| !self.heirs.contains_key(&op.id())) {
            let Some(statement) = self.statements.get(&op.id()) else { continue };
            self.out.extend((!statement.leading.trim().is_empty()).then_some(statement.leading));
            self.out.extend(statement.comment.map(|it| format!("{indent}{}\n", it.trim_start())));
        }
    }

    /// The original whose comments `op` takes.
    fn inherited(&self, op: Op<'_>) -> Option<Op<'a>> {
        let original = *self.originals.get(&op.origin())?;
        (self.heirs.get(&original.id()) == Some(&op.id())).then_some(original)
    }

    fn op(&mut self, op: Op<'a>, indent: &str) {
        checkpoint();
        let original = self.inherited(op).filter(|it| self.statements.contains_key(&it.id()));
        let Some(original) = original else {
            return self.frames(op, self.new.frames(op), &[], indent);
        };
        let Statement { leading, comment, .. } = self.statements[&original.id()];
        self.out += leading;
        let may_keep = self.style == Style::Kept;
        let is_same = |old: &[&str], new: &[&str]| may_keep && same_lines(old, new);
        if may_keep && is_same(&[self.old.text_of(original)], &[self.new.text_of(op)]) {
            return self.out += &reindented(self.source.text_of(original), indent);
        }
        let (written, runs) = (self.source.frames(original), self.source.runs(original));
        let is_alike = || {
            runs == self.old.runs(original)
                && is_same(&self.old.frames(original), &self.new.frames(op))
        };
        if may_keep && is_alike() {
            return self.frames(op, written, &runs, indent);
        }
        let mut inner: Vec<&str> = written.iter().flat_map(|frame| comments_in(frame)).collect();
        inner.truncate(inner.len().saturating_sub(usize::from(comment.is_some())));
        self.out.extend(inner.iter().map(|comment| format!("{indent}{comment}\n")));
        self.frames(op, self.new.frames(op), &runs, indent);
        if let Some(comment) = comment {
            self.out.insert_str(self.out.len() - 1, comment);
        }
    }

    /// Writes an op from the text around its blocks, and the originals of what is in them.
    fn frames(&mut self, op: Op<'a>, frames: Vec<&str>, originals: &[Vec<Op<'a>>], indent: &str) {
        let (old_indent, runs) = (indentation(frames[0]), self.new.runs(op));
        for (index, frame) in frames.iter().enumerate() {
            for line in frame.split_inclusive('\n') {
                match line.strip_prefix(old_indent).filter(|rest| !rest.trim().is_empty()) {
                    Some(rest) => self.out.extend([indent, rest]),
                    None => self.out += line,
                }
            }
            let Some(run) = runs.get(index) else { break };
            // The last block takes the comments of any blocks that are gone.
            let end = if index + 1 == runs.len() { originals.len() } else { index + 1 };
            let originals = originals.get(index..end).unwrap_or_default().concat();
            let written = originals.first().map(|&it| indentation(self.source.text_of(it)));
            let inner = written.filter(|it| it.len() > indent.len() && it.starts_with(indent));
            self.block(run, &originals, &inner.map_or_else(|| format!("{indent}  "), Into::into));
        }
    }
}

/// `text`, with each comment of `source` that it lacks where that comment's lines have gone. Those
/// are the comments within an op that is gone.
pub(super) fn with_lost_comments(source: &str, text: String) -> String {
    let mut missing = comments_in(source).counts();
    for comment in comments_in(&text) {
        missing.entry(comment).and_modify(|count| *count = count.saturating_sub(1));
    }
    if missing.values().all(|&count| count == 0) {
        return text;
    }
    let [old, new] = [source, &text].map(|it| it.split_inclusive('\n').collect_vec());
    let mut result = String::new();
    for change in diff(&old, &new) {
        let (gone, start) = (&old[change.old_range()], change.new_range().start);
        for line in gone.iter().filter(|_| change.tag() != DiffTag::Equal) {
            for comment in comments_in(line) {
                if let Some(count @ 1..) = missing.get_mut(comment) {
                    *count -= 1;
                    result.extend([indentation(new.get(start).unwrap_or(line)), comment, "\n"]);
                }
            }
        }
        result.extend(new[change.new_range()].iter().copied());
    }
    result
}

fn aliases_in(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| line.starts_with(['#', '!'])).collect()
}

/// Whether two texts differ at most in how far they are indented.
fn same_lines(old: &[&str], new: &[&str]) -> bool {
    let is_same = |(old, new): (&&str, &&str)| {
        old.lines().map(str::trim_start).eq(new.lines().map(str::trim_start))
    };
    old.len() == new.len() && old.iter().zip(new).all(is_same)
}

/// Of the ops that descend from an original, the one most like it.
fn heirs<'a>(
    originals: &FxHashMap<Origin, Op<'a>>,
    ops: impl Iterator<Item = Op<'a>>,
) -> FxHashMap<OpId, OpId> {
    let mut best = FxHashMap::default();
    for op in ops {
        let Some(&original) = originals.get(&op.origin()) else { continue };
        let name = |op: Op<'a>| (op.result(0).map(|it| it.name()), op.symbol_name());
        let likeness =
            (home(op) == home(original), name(op) == name(original), op.name() == original.name());
        let known = best.entry(original.id()).or_insert((likeness, op.id()));
        if likeness > known.0 {
            *known = (likeness, op.id());
        }
    }
    best.into_iter().map(|(original, (_, heir))| (original, heir)).collect()
}
