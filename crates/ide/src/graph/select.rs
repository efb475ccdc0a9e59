//! Which ops and arguments a graph shows.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use mlir_analyzer_analysis::deadness::is_graph;
use mlir_analyzer_db::Document;
use mlir_analyzer_ir::{Form, Op, Region};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::TextSize;
use rustc_hash::FxHashSet;

use crate::target::{Kind, SegmentOp, SegmentValue, is_written, op_at, resolve, target_at};

/// How many steps a neighbourhood reaches towards the inputs, and towards the results.
const REACH: usize = 3;
/// A region with no more ops than this, such as a reducer, is shown as a part of its op.
const SMALL_REGION: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Vertex<'a> {
    Op(SegmentOp<'a>),
    Argument(SegmentValue<'a>),
}

impl Hash for Vertex<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Vertex::Op((segment, op)) => (segment, op.id()).hash(state),
            Vertex::Argument((segment, value)) => (segment, value.id()).hash(state),
        }
    }
}

/// Whether one node stands for the op and all that is in it.
fn is_closed(document: &Document, op: Op<'_>) -> bool {
    let is_small = |region: Region<'_>| {
        let mut ops = region.blocks().flat_map(|block| block.walk());
        ops.by_ref().take(SMALL_REGION).all(|it| it.as_hole().is_none()) && ops.next().is_none()
    };
    let is_function = document.registry().has_trait(op, Trait::Function);
    !is_function && !is_graph(op) && op.regions().all(is_small)
}

impl<'a> Vertex<'a> {
    pub(super) fn of_op(document: &'a Document, (segment, op): SegmentOp<'a>) -> Vertex<'a> {
        let closed = op.ancestors().skip(1).take_while(|&it| is_closed(document, it)).last();
        Vertex::Op((segment, closed.unwrap_or(op)))
    }

    pub(super) fn of_value(
        document: &'a Document,
        (segment, value): SegmentValue<'a>,
    ) -> Option<Vertex<'a>> {
        let owner = || value.block()?.parent_op().filter(|&op| is_closed(document, op));
        match value.producer().filter(|op| *op.form() != Form::Binder).or_else(owner) {
            Some(op) => Some(Vertex::of_op(document, (segment, op))),
            None => value.block().map(|_| Vertex::Argument((segment, value))),
        }
    }

    /// That of the value at `offset`, or else of the op there, unless that is the function.
    pub(super) fn at(document: &'a Document, offset: TextSize) -> Option<Vertex<'a>> {
        if let Some(target) = target_at(document, offset)
            && let Kind::Values(values) = target.kind
        {
            return Vertex::of_value(
                document,
                resolve(document, target.segment, *values.first()?)?,
            );
        }
        let op = op_at(document, offset)
            .filter(|it| !document.registry().has_trait(it.1, Trait::Function))?;
        Some(Vertex::of_op(document, op))
    }

    /// The values from elsewhere that it uses, each once.
    pub(super) fn inputs(self, document: &'a Document) -> Vec<SegmentValue<'a>> {
        let Vertex::Op((segment, op)) = self else { return Vec::new() };
        let ops = op.walk().take(if is_closed(document, op) { usize::MAX } else { 1 });
        let values = ops.flat_map(Op::operands).filter_map(|it| resolve(document, segment, it));
        let outer = values.filter(|&it| Vertex::of_value(document, it) != Some(self));
        outer.unique_by(|&(segment, value)| (segment, value.id())).collect()
    }

    /// The op whose region this one ends.
    pub(super) fn ended_op(self, document: &'a Document) -> Option<Vertex<'a>> {
        let Vertex::Op((segment, op)) = self else { return None };
        let leaves =
            document.registry().has_trait(op, Trait::Terminator) && op.successors().len() == 0;
        document.ancestors(segment, op).nth(1).filter(|_| leaves).map(Vertex::Op)
    }

    fn users(self, document: &'a Document) -> impl Iterator<Item = Vertex<'a>> {
        let (segment, values) = match self {
            Vertex::Op((segment, op)) => (segment, op.results().collect()),
            Vertex::Argument((segment, value)) => (segment, vec![value]),
        };
        let uses = values.into_iter().flat_map(move |value| document.uses(segment, value));
        uses.map(|(segment, op, _)| Vertex::of_op(document, (segment, op)))
    }
}

/// The first `most` of a function, in the order of the text.
pub(super) fn function_vertices<'a>(
    document: &'a Document,
    function: SegmentOp<'a>,
    most: usize,
) -> Vec<Vertex<'a>> {
    let (mut all, mut pending) = (Vec::new(), vec![function]);
    while let Some((segment, op)) = pending.pop().filter(|_| all.len() < most) {
        if (segment, op) != function {
            pending.extend(op.next().map(|next| (segment, next)));
            all.extend(
                is_written(document.parsed(segment), op).then_some(Vertex::Op((segment, op))),
            );
        }
        let filling = document.hole_segments(segment, op).iter().take(most).rev();
        pending
            .extend(filling.filter_map(|&it| Some((it, document.parsed(it).body.top().first()?))));
        if !is_closed(document, op) {
            let blocks = op.regions().flat_map(Region::blocks);
            // A function may have thousands of weights, which must leave room for its ops.
            let arguments = blocks.clone().flat_map(|block| block.arguments()).take(most / 4);
            all.extend(arguments.map(|value| Vertex::Argument((segment, value))));
            pending.extend(blocks.rev().filter_map(|block| Some((segment, block.first()?))));
        }
    }
    all
}

/// What leads to `focus` and what comes of it, the nearest first.
pub(super) fn neighbourhood<'a>(
    document: &'a Document,
    focus: Vertex<'a>,
    most: usize,
) -> Vec<Vertex<'a>> {
    let (mut all, mut seen) = (vec![focus], FxHashSet::from_iter([focus]));
    let (mut earlier, mut later) = (vec![focus], vec![focus]);
    for _ in 0..REACH {
        let inputs = earlier.iter().flat_map(|it| it.inputs(document));
        let inputs = inputs.filter_map(|it| Vertex::of_value(document, it));
        earlier = inputs.filter(|&it| seen.insert(it)).take(most).collect();
        let users = later.iter().flat_map(|it| it.users(document));
        later = users.filter(|&it| seen.insert(it)).take(most).collect();
        all.extend(earlier.iter().interleave(&later));
    }
    all
}
