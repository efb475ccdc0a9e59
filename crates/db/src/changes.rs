//! Whether a pass would change a function, as cheaply as that can be told.

use mlir_analyzer_ir::{Op, Origin, index_of};
use mlir_analyzer_rewrite::{Scope, Step};

use crate::Document;
use crate::database::Db;
use crate::functions::{Function, is_function, splice};
use crate::inputs::Segment;
use crate::parse::body;

/// One run of a pass over a module answers for all its functions. Its result is not kept.
#[salsa::tracked(returns(deref))]
fn changed_functions(db: &dyn Db, root: Segment, step: Step) -> Vec<Origin> {
    let before = splice(db, root, body(db, root).top().ops());
    let mut after = before.clone();
    if step.run(&mut after, db.registry(), &[]).has_failed() {
        return Vec::new();
    }
    let is_changed = |old: &Op<'_>| {
        let new = after.op(old.id());
        new.block().is_none() || !old.is_equivalent(new)
    };
    before.walk().filter(|&op| is_function(db, op)).filter(is_changed).map(Op::origin).collect()
}

impl Document {
    /// A pass that fails changes nothing.
    pub fn would_change(&self, function: Function, step: &Step) -> bool {
        if step.info().scope == Scope::Function {
            return self.rewrite_function(function, std::slice::from_ref(step)).changed;
        }
        let db = self.db();
        function.op(db).is_some_and(|op| {
            let origin = Origin { part: function.segment.number(db), op: index_of(op.id()) as u32 };
            changed_functions(db, function.segment.root(db), step.clone()).contains(&origin)
        })
    }
}
