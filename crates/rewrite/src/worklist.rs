//! The ops that the driver has yet to look at.

use mlir_analyzer_ir::OpId;
use rustc_hash::FxHashSet;

/// A stack that holds no op twice: pushing one again leaves it where it is.
#[derive(Default)]
pub(crate) struct Worklist {
    stack: Vec<OpId>,
    members: FxHashSet<OpId>,
}

impl Worklist {
    pub(crate) fn push(&mut self, op: OpId) {
        if self.members.insert(op) {
            self.stack.push(op);
        }
    }

    pub(crate) fn pop(&mut self) -> Option<OpId> {
        self.stack.pop().inspect(|op| _ = self.members.remove(op))
    }
}
