//! Printing ops that are to stand among the lines of an existing text.

use std::ops::Range;

use mlir_analyzer_ir::{Body, Name, OpId};
use rustc_hash::FxHashMap;

use super::{AliasNames, Names, PrintOptions, Printer};
use crate::Grammar;

#[derive(Debug)]
pub struct Excerpt {
    pub text: String,
    /// The whole lines of each op that is printed as a statement of its own.
    pub lines: FxHashMap<OpId, Range<usize>>,
}

/// The statements printed so far, in the order in which they end.
#[derive(Default)]
pub(super) struct Lines(Vec<(OpId, Range<usize>)>);

impl Lines {
    pub(super) fn add(&mut self, op: OpId, range: Range<usize>) {
        self.0.push((op, range));
    }

    /// The text from `length` on has been taken back.
    pub(super) fn truncate(&mut self, length: usize) {
        while self.0.pop_if(|(_, range)| range.start >= length).is_some() {}
    }

    /// Text of that `length` has been inserted.
    pub(super) fn shift(&mut self, at: usize, length: usize) {
        for (_, range) in self.0.iter_mut().rev().take_while(|(_, range)| range.start >= at) {
            *range = range.start + length..range.end + length;
        }
    }
}

/// Prints with the source's names, labels and locations, and makes up no aliases. The ops will
/// stand where the prefix `default_dialect` may be left out, and where a name may be `is_taken`.
pub fn print_excerpt(
    body: &Body,
    grammar: &dyn Grammar,
    generic: bool,
    default_dialect: Option<Name>,
    is_taken: &dyn Fn(&str) -> bool,
) -> Excerpt {
    let options =
        PrintOptions { generic, keep_names: true, local_scope: true, ..PrintOptions::default() };
    let mut names = Names::new(body, grammar, options, is_taken);
    names.keep_labels(body);
    let mut printer = Printer {
        grammar,
        options,
        names: &names,
        aliases: AliasNames::new(options, None),
        out: String::new(),
        indent: 0,
        default_dialect: default_dialect.map_or("", Name::as_str),
        lines: Some(Lines::default()),
    };
    printer.top_ops(body.top());
    Excerpt { text: printer.out, lines: printer.lines.into_iter().flat_map(|it| it.0).collect() }
}
