//! Changes to a body that tell the driver which ops to look at again.

use mlir_analyzer_ir::{Body, NewOp, OpId, Place, ValueId};

use super::worklist::Worklist;
use crate::edit::{insert_for, replace_value};

pub(super) struct Rewriter<'a> {
    body: &'a mut Body,
    /// The op whose regions are being rewritten.
    scope: OpId,
    pub(super) worklist: Worklist,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(body: &'a mut Body, scope: OpId) -> Rewriter<'a> {
        Rewriter { body, scope, worklist: Worklist::default() }
    }

    pub(super) fn body(&self) -> &Body {
        self.body
    }

    pub(super) fn insert(&mut self, place: Place, new: NewOp, source: OpId) -> OpId {
        let op = insert_for(self.body, source, place, new);
        self.revisit(op);
        op
    }

    pub(super) fn set_operands(&mut self, op: OpId, operands: Vec<ValueId>) {
        self.body.set_operands(op, operands);
        self.revisit(op);
    }

    /// Erases `op`, and has its users take `values`.
    pub(super) fn replace(&mut self, op: OpId, values: &[ValueId]) {
        for (old, &new) in self.body.op(op).result_ids().to_vec().into_iter().zip(values) {
            let users: Vec<_> = self.body.value(old).uses().map(|usage| usage.op).collect();
            users.into_iter().for_each(|user| self.revisit(user));
            replace_value(self.body, old, new);
        }
        self.erase(op);
    }

    pub(super) fn erase(&mut self, op: OpId) {
        // With one user left or none, a producer may match anew or be dead.
        let operands = self.body.op(op).walk().flat_map(|op| op.operands());
        let producers = operands.filter_map(|value| {
            let mut others = value.users().filter(|user| user.id() != op);
            let first = others.next();
            value.producer().filter(|_| others.all(|user| Some(user) == first)).map(|it| it.id())
        });
        for producer in producers.collect::<Vec<_>>() {
            self.revisit(producer);
        }
        self.body.erase(op);
    }

    /// Queues `op` and the ops around it.
    fn revisit(&mut self, op: OpId) {
        for op in self.body.op(op).ancestors().take_while(|op| op.id() != self.scope) {
            self.worklist.push(op.id());
        }
    }
}
