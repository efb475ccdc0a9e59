//! The graph of all that a run has computed. A tensor is followed by its identity, so calls, loops,
//! tuples and variables leave no mark on the graph, and an inlined program has the same one.

use mlir_analyzer_ir::{Name, Op, ValueId};
use rustc_hash::FxHashMap;

use super::summary::tensors;
use super::trace::{Event, Frame, Observer};
use crate::budget::{Held, TENSOR_WEIGHT};
use crate::fault::Result;
use crate::tensor::Tensor;

/// A value, at one of the times that it is computed.
#[derive(Clone, Debug)]
pub struct Moment {
    pub value: ValueId,
    pub frames: Vec<Frame>,
    pub tensor: Tensor,
}

pub(super) struct Node {
    pub(super) moment: Moment,
    /// An argument has none.
    pub(super) op: Option<Name>,
    /// Earlier nodes.
    pub(super) operands: Vec<usize>,
    /// Whether it is a constant or a weight, or one number spread out.
    pub(super) is_constant: bool,
}

#[derive(Default)]
pub(super) struct Dataflow {
    pub(super) nodes: Vec<Node>,
    /// The nodes keep their tensors alive, so no address is used twice.
    by_identity: FxHashMap<(usize, Vec<usize>), usize>,
    held: Held,
}

impl Dataflow {
    pub(super) fn node_of(&self, tensor: &Tensor) -> Option<usize> {
        self.by_identity.get(&(tensor.address(), tensor.shape().to_vec())).copied()
    }
}

impl Observer for Dataflow {
    fn start(&mut self, _: Op<'_>) {
        *self = Dataflow::default();
    }

    fn see(&mut self, event: &Event<'_>) -> Result<()> {
        let given = event.operands.iter().flat_map(tensors);
        let operands: Vec<_> = given.filter_map(|it| self.node_of(&it)).collect();
        for (&value, made) in event.names.iter().zip(event.values) {
            // An op that picks one of its operands has still made a choice.
            let may_choose = !event.is_passed_on
                && operands.len() > 1
                && made.tensor().is_ok()
                && event.operands.iter().all(|it| it.tensor().is_ok());
            for tensor in tensors(made) {
                if self.node_of(&tensor).is_some() && !may_choose {
                    continue;
                }
                self.held.grow(2 * TENSOR_WEIGHT)?;
                self.by_identity
                    .insert((tensor.address(), tensor.shape().to_vec()), self.nodes.len());
                let is_constant = match operands[..] {
                    [] => event.op.is_some(),
                    [only] => self.nodes[only].is_constant && tensor.is_splat(),
                    _ => false,
                };
                let moment = Moment { value, frames: event.frames(), tensor };
                self.nodes.push(Node {
                    moment,
                    op: event.op.map(Op::name),
                    operands: operands.clone(),
                    is_constant,
                });
            }
        }
        Ok(())
    }
}
