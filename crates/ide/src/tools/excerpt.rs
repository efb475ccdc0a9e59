//! The text that a program is sent: a chunk, less the functions that one of them has no need of.

use mlir_analyzer_db::Document;
use mlir_analyzer_driver::lit::lines_of;
use mlir_analyzer_syntax::TextRange;
use rustc_hash::FxHashSet;

use crate::text::{is_trivia, whole_lines};

pub(super) struct Excerpt {
    /// It has no lines of comments, so that editing one runs nothing.
    pub(super) text: String,
    /// The document's line for each of its own.
    pub(super) lines: Vec<usize>,
    /// The functions that are left out, in order.
    omitted: Vec<TextRange>,
    chunk: TextRange,
}

/// Whatever follows an `@`. A word too many only sends more.
fn symbols_in(text: &str) -> impl Iterator<Item = &str> {
    let mentions = text.lines().filter(|it| !is_trivia(it)).flat_map(|it| it.split('@').skip(1));
    mentions.filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split(|it: char| !it.is_alphanumeric() && !"_$.".contains(it)).next(),
    })
}

impl Excerpt {
    pub(super) fn new(
        document: &Document,
        chunk: TextRange,
        function: Option<TextRange>,
    ) -> Excerpt {
        let is_other = |range| {
            function.is_some_and(|it| it.intersect(range).is_none()) && chunk.contains_range(range)
        };
        // Another kind of op may be meant for the pass itself, as a script of `transform` is.
        let kind = function.and_then(|it| document.op_at(it.start())).map(|it| it.listed().op);
        let listed = document
            .listed_symbols()
            .filter(|it| it.has_code && Some(it.op) == kind && is_other(it.range));
        let mut others: Vec<_> =
            listed.filter_map(|it| Some((it.name?, whole_lines(document, it.range)?))).collect();
        others.sort_by_key(|(_, range)| range.start());
        others.dedup_by(|inner, outer| outer.1.contains_range(inner.1));
        loop {
            let omitted = others.iter().map(|(_, range)| *range).collect();
            let excerpt = Excerpt::without(document, chunk, omitted);
            let mentioned: FxHashSet<_> = symbols_in(&excerpt.text).collect();
            // A name with escapes is spelled in many ways.
            let has_escapes = mentioned.iter().any(|it| it.contains('\\'));
            others.retain(|(name, _)| !has_escapes && !mentioned.contains(name.as_str()));
            if others.len() == excerpt.omitted.len() {
                return excerpt;
            }
        }
    }

    fn without(document: &Document, chunk: TextRange, omitted: Vec<TextRange>) -> Excerpt {
        let mut excerpt = Excerpt { text: String::new(), lines: Vec::new(), omitted, chunk };
        for range in excerpt.kept() {
            let (first, text) = (document.line_column(range.start()).line, document.slice(range));
            for (line, (_, code)) in (first..).zip(lines_of(&text)).filter(|it| !is_trivia(it.1.1))
            {
                excerpt.text.extend([code, "\n"]);
                excerpt.lines.push(line);
            }
        }
        excerpt
    }

    fn kept(&self) -> Vec<TextRange> {
        let starts =
            std::iter::once(self.chunk.start()).chain(self.omitted.iter().map(|it| it.end()));
        let ends = self.omitted.iter().map(|it| it.start()).chain([self.chunk.end()]);
        starts
            .zip(ends)
            .filter(|(start, end)| start < end)
            .map(|(a, b)| TextRange::new(a, b))
            .collect()
    }

    /// Whether a function that is left out refers to this symbol.
    pub(super) fn hides_use_of(&self, document: &Document, name: &str) -> bool {
        self.omitted.iter().any(|&range| symbols_in(&document.slice(range)).any(|it| it == name))
    }

    /// The same, with `new` in the place of `range`, which is sent.
    pub(super) fn with(&self, document: &Document, range: TextRange, new: &str) -> String {
        let part = |kept: TextRange| match kept.intersect(range).filter(|it| !it.is_empty()) {
            Some(own) => {
                let before = document.slice(TextRange::new(kept.start(), own.start()));
                before + new + &document.slice(TextRange::new(own.end(), kept.end()))
            }
            None => document.slice(kept),
        };
        let text: String = self.kept().into_iter().map(part).collect();
        text.split_inclusive('\n').filter(|it| !is_trivia(it)).collect()
    }
}
