//! Writing changed IR back as the user's text. An op that prints as it did keeps its own lines, and
//! comments stay with the ops that descend from theirs.

mod layout;
mod merge;
mod names;

use std::ops::Range;

use mlir_analyzer_db::{Document, FileOp};
use mlir_analyzer_ir::{Body, Name, Op, OpId};
use mlir_analyzer_syntax::{Excerpt, TextRange, print_excerpt};
use rustc_hash::FxHashMap;

use self::merge::{Merge, with_lost_comments};
use crate::text::whole_lines;

/// Some ops of a file, which are about to be replaced.
pub(crate) struct Original<'a> {
    document: &'a Document,
    /// Whole lines, if the ops have them to themselves.
    pub(crate) range: TextRange,
    pub(crate) text: String,
    /// Spliced, so that its ops have their origins.
    body: &'a Body,
    default_dialect: Option<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Only what has changed is printed.
    Kept,
    /// Every op is printed, in that form.
    Custom,
    Generic,
}

impl<'a> Original<'a> {
    /// The outermost ops of `body` stand in `range`, among comments and aliases.
    pub(crate) fn new(document: &'a Document, range: TextRange, body: &'a Body) -> Original<'a> {
        let first = body.top().first().and_then(|op| document.source_op(op));
        let default_dialect = match first.and_then(FileOp::parent) {
            Some(parent) => parent.def().and_then(|it| it.default_dialect),
            None => Some("builtin".into()),
        };
        let ends_in_line = document.line_column(range.end()).column > 0;
        let range = whole_lines(document, range).filter(|_| ends_in_line).unwrap_or(range);
        Original { document, range, text: document.slice(range), body, default_dialect }
    }

    fn print(&self, body: &Body, style: Style) -> Excerpt {
        let (document, is_generic) = (self.document, style == Style::Generic);
        let first = self.body.top().first().and_then(|op| document.source_op(op));
        let is_taken = |name: &str| first.is_some_and(|op| op.has_in_scope(name));
        print_excerpt(body, document.registry(), is_generic, self.default_dialect, &is_taken)
    }

    /// The text of `range` with `changed` in the place of its ops.
    pub(crate) fn reprint(&self, changed: &Body, style: Style) -> String {
        let mut changed = changed.clone();
        names::unname_guests(&mut changed, self.body);
        let (new, old) = (self.print(&changed, style), self.print(self.body, style));
        if style == Style::Kept && new.text == old.text {
            return self.text.clone();
        }
        let source = self.plain_text();
        let merge = |style| Merge::new(self, &source, &old, (&changed, &new), style).run();
        let mut text = merge(style);
        // Kept lines may not suit their new surroundings, so the result is read again.
        let meaning = |text: &str| {
            Some(self.print(&self.document.parse_at(self.range.start(), text)?, style).text)
        };
        if style == Style::Kept
            && meaning(&text).is_none_or(|it| it != new.text && Some(it) != meaning(&new.text))
        {
            text = merge(Style::Custom);
        }
        self.with_own_line_ends(with_lost_comments(&source, text))
    }

    /// The same for another program's output. An op is unchanged if it prints as in `unchanged`,
    /// which is that program's reading of the text. The result is not read again.
    pub(crate) fn reprint_foreign(&self, unchanged: &Body, changed: &Body, style: Style) -> String {
        let (new, mut old) = (self.print(changed, style), self.print(unchanged, style));
        let own: FxHashMap<_, _> = self.body.walk().map(|op| (op.origin(), op.id())).collect();
        let as_own = |(op, lines)| Some((*own.get(&unchanged.op(op).origin())?, lines));
        old.lines = old.lines.into_iter().filter_map(as_own).collect();
        let source = self.plain_text();
        let text = Merge::new(self, &source, &old, (changed, &new), style).run();
        self.with_own_line_ends(with_lost_comments(&source, text))
    }

    /// With a `\n` alone after each line.
    fn plain_text(&self) -> String {
        let source = self.text.replace("\r\n", "\n");
        if source.ends_with('\n') { source } else { source + "\n" }
    }

    fn with_own_line_ends(&self, mut text: String) -> String {
        if !self.text.ends_with('\n') {
            text.pop();
        }
        if self.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text }
    }

    /// The lines of each op in `source`, which is `self.text` with plain line ends.
    fn lines(&self, source: &str) -> FxHashMap<OpId, Range<usize>> {
        let returns: Vec<_> = self.text.match_indices("\r\n").map(|(at, _)| at).collect();
        let place = |offset| {
            let offset = usize::from(offset - self.range.start());
            offset - returns.partition_point(|&at| at < offset)
        };
        let of_op = |op: Op<'_>| {
            let written = self.document.source_op(op)?;
            let range = written.range();
            if !written.is_written() || !self.range.contains_range(range) {
                return None;
            }
            Some((op.id(), layout::own_lines(source, place(range.start())..place(range.end()))?))
        };
        self.body.walk().filter_map(of_op).collect()
    }
}
