//! Runs the dialects' shape rules on one op, with the types as they stand.

use mlir_analyzer_ir::{Attr, Op, Region, Type, Value};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::shape::{self, Context, Fact, Flow};
use mlir_analyzer_tensor::ShapeError;

/// `old`, with the sizes and subtypes that `new` adds; `old` itself if they clash.
pub fn meet(old: Type, new: Type) -> Type {
    Fact::of(new).as_type(old).refined_type()
}

/// Shows a rule the body as it stands: a region gives what its terminator has now.
pub struct Snapshot<F> {
    fact: F,
    /// The functions that the rule says are called, with their arguments.
    pub calls: Vec<(Attr, Vec<Fact>)>,
}

impl<F: Fn(Value<'_>) -> Fact> Snapshot<F> {
    pub fn new(fact: F) -> Snapshot<F> {
        Snapshot { fact, calls: Vec::new() }
    }

    /// What the rule of `op` says of its results; nothing if the op is not known.
    pub fn infer(&mut self, op: Op<'_>, registry: &Registry) -> Result<Vec<Fact>, ShapeError> {
        let Some(info) = registry.info_of(op) else { return Ok(Vec::new()) };
        let rule = info.semantics.shape.unwrap_or(shape::by_definition);
        Context::run(rule, op, Some(info.def()), self)
    }
}

impl<F: Fn(Value<'_>) -> Fact> Flow for Snapshot<F> {
    fn fact(&self, value: Value<'_>) -> Fact {
        (self.fact)(value)
    }

    fn region(&mut self, region: Region<'_>, _: &[Fact]) -> Option<Vec<Fact>> {
        let last = region.entry().filter(|_| region.blocks().len() == 1)?.last()?;
        Some(last.operands().map(&self.fact).collect())
    }

    fn note_call(&mut self, _: Op<'_>, callee: &Attr, arguments: &[Fact]) {
        self.calls.push((callee.clone(), arguments.to_vec()));
    }
}
