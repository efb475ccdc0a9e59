//! Changes to a body that tell a driver which ops to look at again.

use mlir_analyzer_ir::{Body, NewOp, OpId, Place, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::worklist::Worklist;
use crate::{insert_for, replace_value};

pub struct Rewriter<'a> {
    /// A driver does not learn of what is changed here directly, until its next round.
    pub body: &'a mut Body,
    log: &'a mut Log,
}

/// What a driver learns from the changes.
#[derive(Default)]
pub(crate) struct Log {
    /// The op whose regions are being rewritten, if ops are to be queued.
    pub(crate) scope: Option<OpId>,
    pub(crate) worklist: Worklist,
    /// What has replaced each value, for the changes that were planned before that.
    replacements: FxHashMap<ValueId, ValueId>,
}

impl<'a> Rewriter<'a> {
    pub(crate) fn new(body: &'a mut Body, log: &'a mut Log) -> Rewriter<'a> {
        Rewriter { body, log }
    }

    /// Makes an op with the origin and the location of `source`.
    pub fn insert(&mut self, source: OpId, place: Place, new: NewOp) -> OpId {
        let op = insert_for(self.body, source, place, new);
        self.revisit(op);
        op
    }

    pub fn set_operands(&mut self, op: OpId, operands: impl IntoIterator<Item = ValueId>) {
        let operands: Vec<_> = operands.into_iter().map(|value| self.current(value)).collect();
        self.body.set_operands(op, operands);
        self.revisit(op);
    }

    pub(crate) fn set_operand(&mut self, op: OpId, index: usize, value: ValueId) {
        self.body.set_operand(op, index, self.current(value));
        self.revisit(op);
    }

    /// Has the users of `old` take `new`.
    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) {
        let users: Vec<_> = self.body.value(old).uses().map(|usage| usage.op).collect();
        users.into_iter().for_each(|user| self.revisit(user));
        replace_value(self.body, old, self.current(new));
    }

    /// Erases `op`, and has its users take `values`.
    pub fn replace(&mut self, op: OpId, values: &[ValueId]) {
        for (old, &new) in self.body.op(op).result_ids().to_vec().into_iter().zip(values) {
            self.replace_uses(old, new);
            if self.current(new) != old {
                self.log.replacements.insert(old, self.current(new));
            }
        }
        self.erase(op);
    }

    pub fn erase(&mut self, op: OpId) {
        // With one user left or none, a producer may match anew or be dead.
        let operands = self.body.op(op).walk().flat_map(|op| op.operands());
        let mut seen = FxHashSet::default();
        let is_new = |value: &Value<'_>| value.uses().len() == 1 || seen.insert(value.id());
        let producers = operands.filter(is_new).filter_map(|value| {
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
    pub fn revisit(&mut self, op: OpId) {
        let Some(scope) = self.log.scope else { return };
        let inside = || self.body.op(op).ancestors().take_while(|op| op.id() != scope);
        if inside().last().is_some_and(|outermost| outermost.parent().is_some()) {
            inside().for_each(|op| self.log.worklist.push(op.id()));
        }
    }

    /// `value`, or what has replaced it.
    fn current(&self, mut value: ValueId) -> ValueId {
        while let Some(&replacement) = self.log.replacements.get(&value) {
            value = replacement;
        }
        value
    }
}
