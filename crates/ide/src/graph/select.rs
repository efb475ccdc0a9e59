//! Which ops and arguments a graph shows.

use itertools::Itertools;
use mlir_analyzer_analysis::deadness::is_graph;
use mlir_analyzer_db::{Document, FileBlock, FileOp, FileRegion, FileValue, Kind, Target};
use mlir_analyzer_ir::Form;
use mlir_analyzer_schema::Trait;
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
fn is_closed(op: FileOp<'_>) -> bool {
    let is_small = |region: FileRegion<'_>| {
        region.blocks().flat_map(FileBlock::ops).flat_map(FileOp::walk).nth(SMALL_REGION).is_none()
    };
    !op.is_function() && !is_graph(*op) && op.regions().all(is_small)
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

    /// The op whose region this one ends.
    pub(super) fn ended_op(self) -> Option<Vertex<'a>> {
        let Vertex::Op(op) = self else { return None };
        let leaves = op.has_trait(Trait::Terminator) && op.successors().len() == 0;
        op.parent().filter(|_| leaves).map(Vertex::Op)
    }

    fn users(self) -> impl Iterator<Item = Vertex<'a>> {
        let uses = match self {
            Vertex::Op(op) => op.users().collect(),
            Vertex::Argument(value) => value.direct_uses().map(|(user, _)| user).collect_vec(),
        };
        uses.into_iter().map(Vertex::of_op)
    }
}

/// The first `most` of a function, in the order of the text.
pub(super) fn function_vertices(function: FileOp<'_>, most: usize) -> Vec<Vertex<'_>> {
    let (mut all, mut pending) = (Vec::new(), vec![function]);
    while let Some(op) = pending.pop().filter(|_| all.len() < most) {
        if op != function {
            pending.extend(op.next());
            all.extend(op.is_written().then_some(Vertex::Op(op)));
        }
        if !is_closed(op) {
            // A function may have thousands of weights, which must leave room for its ops.
            all.extend(
                op.blocks().flat_map(FileBlock::arguments).take(most / 4).map(Vertex::Argument),
            );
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
