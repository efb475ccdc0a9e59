//! Whether a pass would change a function, as cheaply as that can be told.

use std::hash::{Hash, Hasher};

use mlir_analyzer_ir::{Op, Origin, index_of};
use mlir_analyzer_rewrite::{Scope, Step};
use rustc_hash::{FxHashMap, FxHasher};

use crate::Document;
use crate::database::Db;
use crate::functions::{Function, splice};
use crate::inputs::Segment;
use crate::parse::{body, is_function};

/// A digest of the ops that a pass leaves. Passes that make the same change have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Change(u64);

impl Change {
    fn to<'a>(ops: impl Iterator<Item = Op<'a>>) -> Change {
        let mut hasher = FxHasher::default();
        for op in ops {
            (op.name(), op.origin(), op.attrs().len()).hash(&mut hasher);
            op.operand_types().chain(op.result_types()).for_each(|ty| ty.hash(&mut hasher));
        }
        Change(hasher.finish())
    }
}

/// One run of a pass over a module answers for all its functions. Its result is not kept.
#[salsa::tracked]
fn changed_functions(db: &dyn Db, root: Segment, step: Step) -> FxHashMap<Origin, Change> {
    let before = splice(db, root, body(db, root).top().ops());
    let mut after = before.clone();
    if step.run(&mut after, db.registry(), &[]).has_failed() {
        return FxHashMap::default();
    }
    let change = |old: Op<'_>| {
        let new = after.op(old.id());
        (new.block().is_none() || !old.is_equivalent(new))
            .then(|| (old.origin(), Change::to(new.walk())))
    };
    before.walk().filter(|&op| is_function(db, op)).filter_map(change).collect()
}

impl Document {
    /// `None` if the pass would leave the function as it is, or would fail.
    pub fn change_by(&self, function: Function, step: &Step) -> Option<Change> {
        if step.info().scope == Scope::Function {
            let result = self.rewrite_function(function, std::slice::from_ref(step));
            return result.changed.then(|| Change::to(result.body.walk()));
        }
        let (db, segment) = (self.db(), function.segment);
        let origin =
            Origin { part: segment.number(db), op: index_of(function.op(db)?.id()) as u32 };
        changed_functions(db, segment.root(db), step.clone()).get(&origin).copied()
    }
}
