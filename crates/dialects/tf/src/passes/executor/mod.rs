//! The passes over `tf_executor` graphs.

pub(crate) mod coarsening;
pub(crate) mod pruning;
pub(crate) mod replicas;
pub(crate) mod structure;

use mlir_analyzer_ir::{
    Block, BlockId, Body, DialectValue, NewOp, Op, OpId, Place, Type, Value, ValueId,
};
use mlir_analyzer_rewrite::{Run, insert_for};

use super::ops::{insert_wrapper, types_of};
use crate::names::tf_executor;

const ISLAND: &str = tf_executor::ISLAND;

/// The block of each graph, outer ones first.
fn graphs(run: &Run<'_>) -> Vec<BlockId> {
    let graphs = run.ops_named(&[tf_executor::GRAPH]).into_iter();
    graphs.filter_map(|graph| run.body.op(graph).entry(0)).map(Block::id).collect()
}

/// The nodes of the same graph whose results `node`, or an op in it, uses.
fn producers(node: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    let used = node.walk().flat_map(Op::operands).filter_map(Value::producer);
    used.filter(move |producer| producer.block() == node.block())
}

/// An island that is being filled.
struct Island {
    op: OpId,
    block: BlockId,
}

impl Island {
    /// It has the origin of `source`, and so far no results.
    fn new(body: &mut Body, source: OpId, place: Place, controls: &[ValueId]) -> Island {
        let new = NewOp::new(ISLAND).operands(controls.iter().copied());
        let (op, block) = insert_wrapper(body, source, place, new);
        Island { op, block }
    }

    /// Gives the results that stand for `yielded`, and the control token.
    fn finish(self, body: &mut Body, yielded: &[ValueId]) -> (Vec<ValueId>, ValueId) {
        let last = NewOp::new(tf_executor::YIELD).operands(yielded.iter().copied());
        insert_for(body, self.op, Place::End(self.block), last);
        let types = types_of(body, yielded).into_iter();
        let results = types.map(|ty| body.add_result(self.op, ty)).collect();
        (
            results,
            body.add_result(self.op, Type::dialect(DialectValue::plain("tf_executor.control"))),
        )
    }
}
