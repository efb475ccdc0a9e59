//! The value of a constant, or of what depends on constants alone.

use mlir_analyzer_db::{FileOp, FileValue};
use mlir_analyzer_interpreter::fold;
use mlir_analyzer_ir::Attr;
use mlir_analyzer_schema::Trait;
use rustc_hash::FxHashMap;

/// A hover folds no more ops than this, and makes no larger tensor.
const MOST_OPS: usize = 128;
const MOST_BYTES: usize = 1 << 20;

struct Folder<'a> {
    /// An op has no results here while its operands are folded, which ends a cycle.
    results: FxHashMap<FileOp<'a>, Vec<Attr>>,
}

pub(super) fn folded(value: FileValue<'_>) -> Option<Attr> {
    Folder { results: FxHashMap::default() }.value(value)
}

impl<'a> Folder<'a> {
    fn value(&mut self, value: FileValue<'a>) -> Option<Attr> {
        let op = value.producer()?;
        if !self.results.contains_key(&op) && self.results.len() < MOST_OPS {
            self.results.insert(op, Vec::new());
            let results = self.op(op)?;
            self.results.insert(op, results);
        }
        self.results.get(&op)?.get(value.position()?).cloned()
    }

    fn op(&mut self, op: FileOp<'a>) -> Option<Vec<Attr>> {
        if op.has_trait(Trait::ConstantLike) {
            return Some(vec![op.attr("value")?.clone()]);
        }
        let operands = op.operands().map(|it| self.value(it.definition()?));
        let operands: Vec<Attr> = operands.collect::<Option<_>>()?;
        fold(
            *op,
            &operands.iter().map(Some).collect::<Vec<_>>(),
            op.document().registry(),
            MOST_BYTES,
        )
    }
}
