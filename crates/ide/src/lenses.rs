//! Where code lenses go. What one over a function says is found later, if it comes into sight.

use mlir_analyzer_db::Document;
use mlir_analyzer_rewrite::Catalog;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::TextRange;

use crate::dumps::dumps;
use crate::lit::run_lines;
use crate::target::{is_written, op_name_range};

/// Of each kind. The list is sent again after every edit.
const MOST_LENSES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lens {
    pub range: TextRange,
    pub kind: LensKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LensKind {
    /// Over a function that has a body.
    Function,
    /// Over a chunk of a lit test, for its `RUN:` line of that index.
    Run { index: usize, title: String },
    /// Over each dump of a log but the first.
    Dump,
}

pub fn lenses(document: &Document, catalog: &Catalog) -> Vec<Lens> {
    let dumps = dumps(document)
        .into_iter()
        .skip(1)
        .map(|it| Lens { range: it.header, kind: LensKind::Dump });
    let run_lines = run_lines(document);
    let runs = document.chunks().into_iter().flat_map(|chunk| {
        let has_ops = |segment| {
            let parsed = document.parsed(segment);
            parsed.body.top().ops().any(|op| is_written(parsed, op))
        };
        let runs = run_lines(chunk).into_iter().enumerate();
        let is_empty =
            runs.len() == 0 || !document.stretches(chunk.range).any(|it| has_ops(it.segment));
        runs.filter(move |_| !is_empty).map(move |(index, run)| Lens {
            range: TextRange::empty(chunk.range.start()),
            kind: LensKind::Run { index, title: run.title(catalog) },
        })
    });
    let symbols =
        document.segments().flat_map(|it| document.symbol_ops(it).map(move |op| (it, op)));
    let functions = symbols
        .filter(|&(_, op)| {
            document.registry().has_trait(op, Trait::Function) && op.entry(0).is_some()
        })
        .map(|op| Lens { range: op_name_range(document, op), kind: LensKind::Function });
    dumps
        .take(MOST_LENSES)
        .chain(runs.take(MOST_LENSES))
        .chain(functions.take(MOST_LENSES))
        .collect()
}
