//! The value of a constant, or of what depends on constants alone.

use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_interpreter::fold;
use mlir_analyzer_ir::{Attr, Op, OpId};
use mlir_analyzer_schema::Trait;
use rustc_hash::FxHashMap;

use crate::target::{SegmentValue, resolve};

/// A hover folds no more ops than this, and makes no larger tensor.
const MOST_OPS: usize = 128;
const MOST_BYTES: usize = 1 << 20;

struct Folder<'a> {
    document: &'a Document,
    /// An op has no results here while its operands are folded, which ends a cycle.
    results: FxHashMap<(Segment, OpId), Vec<Attr>>,
}

pub(super) fn folded(document: &Document, value: SegmentValue<'_>) -> Option<Attr> {
    Folder { document, results: FxHashMap::default() }.value(value)
}

impl<'a> Folder<'a> {
    fn value(&mut self, (segment, value): SegmentValue<'a>) -> Option<Attr> {
        let op = value.producer()?;
        let key = (segment, op.id());
        if !self.results.contains_key(&key) && self.results.len() < MOST_OPS {
            self.results.insert(key, Vec::new());
            let results = self.op(segment, op)?;
            self.results.insert(key, results);
        }
        self.results.get(&key)?.get(value.position()?).cloned()
    }

    fn op(&mut self, segment: Segment, op: Op<'a>) -> Option<Vec<Attr>> {
        let (document, registry) = (self.document, self.document.registry());
        if registry.has_trait(op, Trait::ConstantLike) {
            return Some(vec![op.attr("value")?.clone()]);
        }
        let operands = op.operands().map(|it| self.value(resolve(document, segment, it)?));
        let operands: Vec<Attr> = operands.collect::<Option<_>>()?;
        fold(op, &operands.iter().map(Some).collect::<Vec<_>>(), registry, MOST_BYTES)
    }
}
