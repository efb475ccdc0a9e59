//! Which ops and arguments a graph shows.

use itertools::{Either, Itertools};
use mlir_analyzer_analysis::deadness::is_graph;
use mlir_analyzer_analysis::shapes::references;
use mlir_analyzer_db::{Document, FileBlock, FileOp, FileRegion, FileValue, Kind, Target};
use mlir_analyzer_ir::Form;
use mlir_analyzer_syntax::TextSize;
use rustc_hash::FxHashSet;

use crate::TextRange;

/// How many steps a neighbourhood reaches towards the inputs, and towards the results.
const REACH: usize = 3;
/// A region with no more ops than this, such as a reducer, is shown as a part of its op.
const SMALL_REGION: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Vertex<'a> {
    Op(FileOp<'a>),
    Argument(FileValue<'a>),
}

/// Whether one node stands for the op and all that is in it.
pub(super) fn is_closed(op: FileOp<'_>) -> bool {
    let is_small = |region: FileRegion<'_>| {
        let ops = || region.blocks().flat_map(FileBlock::ops).flat_map(FileOp::walk);
        // An island shows as the op that it wraps, with that one's callees.
        let hides_call =
            || op.name().dialect() != "tf_executor" && ops().any(|it| !references(*it).is_empty());
        ops().nth(SMALL_REGION).is_none() && !hides_call() || ops().all(|it| !it.is_written())
    };
    op.regions().len() == 0 || !op.is_function() && !is_graph(*op) && op.regions().all(is_small)
}

impl<'a> Vertex<'a> {
    pub(super) fn of_op(op: FileOp<'a>) -> Vertex<'a> {
        Vertex::Op(op.ancestors().skip(1).take_while(|&it| is_closed(it)).last().unwrap_or(op))
    }

    pub(super) fn of_value(value: FileValue<'a>) -> Option<Vertex<'a>> {
        let owner = || value.block()?.parent_op().filter(|&op| is_closed(op));
        match value.producer().filter(|op| *op.form() != Form::Binder).or_else(owner) {
            Some(op) => Some(Vertex::of_op(op)),
            None => value.block().map(|_| Vertex::Argument(value)),
        }
    }

    /// That of the value at `offset`, or else of the op there, unless that is the function.
    pub(super) fn at(document: &'a Document, offset: TextSize) -> Option<Vertex<'a>> {
        match document.target_at(offset) {
            Some(target @ Target { kind: Kind::Values(_), .. }) => {
                Vertex::of_value(target.value()?)
            }
            _ => document.op_at(offset).filter(|op| !op.is_function()).map(Vertex::of_op),
        }
    }

    pub(super) fn range(self) -> TextRange {
        match self {
            Vertex::Op(op) => op.name_range(),
            Vertex::Argument(value) => value.range().unwrap_or_default(),
        }
    }

    /// The values from elsewhere that it uses, each once.
    pub(super) fn inputs(self) -> Vec<FileValue<'a>> {
        let Vertex::Op(op) = self else { return Vec::new() };
        let ops = op.walk().take(if is_closed(op) { usize::MAX } else { 1 });
        let values = ops.flat_map(FileOp::operands).filter_map(FileValue::definition);
        values.filter(|&it| Vertex::of_value(it) != Some(self)).unique().collect()
    }

    pub(super) fn outputs(self) -> impl Iterator<Item = FileValue<'a>> {
        match self {
            Vertex::Op(op) => Either::Left(op.results()),
            Vertex::Argument(value) => Either::Right(std::iter::once(value)),
        }
    }

    pub(super) fn block(self) -> Option<FileBlock<'a>> {
        match self {
            Vertex::Op(op) => op.block(),
            Vertex::Argument(value) => value.block(),
        }
    }

    fn users(self) -> impl Iterator<Item = Vertex<'a>> {
        let uses = match self {
            Vertex::Op(op) => op.users().collect(),
            Vertex::Argument(value) => value.direct_uses().map(|(user, _)| user).collect_vec(),
        };
        uses.into_iter().map(Vertex::of_op)
    }
}

/// The function at `offset`; outside any, `@main` or the first with a body in the module there, or else in the file.
pub(super) fn function_near(document: &Document, offset: TextSize) -> Option<FileOp<'_>> {
    let has_body = |op: &FileOp<'_>| op.entry(0).is_some();
    let here = document.op_at(offset);
    here.and_then(|it| document.function_op(it.function()?)).filter(has_body).or_else(|| {
        let around = here.map_or(document.chunk_at(offset).range, FileOp::range);
        let all = document
            .functions()
            .into_iter()
            .filter_map(|it| document.function_op(it))
            .filter(has_body);
        all.min_by_key(|it| {
            (
                !around.contains_range(it.range()),
                it.symbol_name() != Some("main"),
                it.range().start(),
            )
        })
    })
}

/// In the order of the text.
pub(super) fn function_vertices(function: FileOp<'_>) -> Vec<Vertex<'_>> {
    let (mut all, mut pending) = (Vec::new(), vec![function]);
    while let Some(op) = pending.pop() {
        if op != function {
            pending.extend(op.next());
            if op.previous().is_none() {
                all.extend(
                    op.block().into_iter().flat_map(FileBlock::arguments).map(Vertex::Argument),
                );
            }
            all.extend(op.is_written().then_some(Vertex::Op(op)));
        }
        if !is_closed(op) {
            pending.extend(op.blocks().rev().filter_map(FileBlock::first));
        }
    }
    all
}

/// What leads to `focus` and what comes of it, the nearest first.
pub(super) fn neighbourhood(focus: Vertex<'_>, most: usize) -> Vec<Vertex<'_>> {
    let (mut all, mut seen) = (vec![focus], FxHashSet::from_iter([focus]));
    let (mut earlier, mut later) = (vec![focus], vec![focus]);
    for _ in 0..REACH {
        let inputs = earlier.iter().flat_map(|it| it.inputs()).filter_map(Vertex::of_value);
        earlier = inputs.filter(|&it| seen.insert(it)).take(most).collect();
        let users = later.iter().flat_map(|it| it.users());
        later = users.filter(|&it| seen.insert(it)).take(most).collect();
        all.extend(earlier.iter().interleave(&later));
    }
    all
}
