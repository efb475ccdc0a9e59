//! Ranges to fold, and to grow a selection through.

use std::ops::RangeInclusive;

use itertools::Itertools;
use mlir_analyzer_db::{Document, FileOp, FileRegion};
use mlir_analyzer_syntax::{TextRange, TextSize};

use crate::dumps::dumps;
use crate::text::capped;

/// VS Code shows no more than this.
const MOST_FOLDS: usize = 5000;
/// Runs of comments and aliases are looked for in this much of a file.
const MOST_SCANNED: u32 = 2 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The first line stays in sight.
    pub lines: RangeInclusive<usize>,
    pub kind: FoldKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    Code,
    Comments,
    Aliases,
}

/// The dumps of a log, regions, and runs of comments or of aliases.
pub fn folds(document: &Document) -> Vec<Fold> {
    // The line of a `}` stays, since another region may start on it.
    let fold = |range: TextRange| {
        let [first, end] = [range.start(), range.end()].map(|it| document.line_column(it).line);
        Fold { lines: first..=end.saturating_sub(1), kind: FoldKind::Code }
    };
    let code = dumps(document)
        .into_iter()
        .map(|dump| dump.range)
        .chain(document.region_ranges())
        .map(fold);
    let all = code.chain(runs(document)).filter(|fold| fold.lines.start() < fold.lines.end());
    all.take(MOST_FOLDS).sorted_by_key(|fold| *fold.lines.start()).collect()
}

fn runs(document: &Document) -> impl Iterator<Item = Fold> {
    let stretches = document.stretches(capped(document.range(), MOST_SCANNED));
    let lines = stretches.flat_map(|stretch| (stretch.line..).zip(stretch.text.lines()));
    let folds = lines.filter_map(|(number, line)| {
        let kind = match line.trim_start() {
            _ if line.starts_with(['#', '!']) => FoldKind::Aliases,
            code if code.starts_with("//") && !code.starts_with("// -----") => FoldKind::Comments,
            _ => return None,
        };
        Some(Fold { lines: number..=number, kind })
    });
    folds.coalesce(|run, next| {
        match run.kind == next.kind && run.lines.end() + 1 == *next.lines.start() {
            true => Ok(Fold { lines: *run.lines.start()..=*next.lines.end(), ..run }),
            false => Err((run, next)),
        }
    })
}

/// Ever larger ranges around `offset`, from its token to the file.
pub fn selection_ranges(document: &Document, offset: TextSize) -> Vec<TextRange> {
    let mut ranges = Vec::new();
    if let Some(token) = document.token_at(offset) {
        let nodes = token.syntax.parent_ancestors().filter(|node| node.parent().is_some());
        ranges.extend([token.range].into_iter().chain(nodes.map(|node| token.range_of(&node))));
    }
    for op in document.op_at(offset).into_iter().flat_map(FileOp::ancestors) {
        ranges.extend(op.regions().filter_map(FileRegion::range).chain([op.range()]));
    }
    ranges.push(document.range());
    ranges.retain(|range| range.contains_inclusive(offset));
    ranges.sort_by_key(|range| range.len());
    ranges.dedup_by(|outer, inner| outer == inner || !outer.contains_range(*inner));
    ranges
}
