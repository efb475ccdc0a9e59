//! The passes that write inferred shapes into types, and what they share.
//!
//! Both run the dialects' own shape rules, one op at a time, on the types as they stand.

pub(crate) mod stablehlo;
pub(crate) mod tf;

use mlir_analyzer_dialects::Registry;
use mlir_analyzer_dialects::shape::{self, Context, Fact, Flow};
use mlir_analyzer_ir::{
    Anchor, Attr, Block, Body, Code, Diagnostic, Op, OpId, Region, Type, Value,
};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::ShapeError;
use rustc_hash::FxHashMap;

/// The functions directly in the outermost module.
struct Functions {
    module: Option<OpId>,
    /// Those that have a body.
    defined: Vec<OpId>,
    by_name: FxHashMap<String, OpId>,
}

impl Functions {
    fn of(body: &Body, registry: &Registry) -> Functions {
        let top = body.top();
        let module = top.first().filter(|op| op.is("builtin.module") && op.next().is_none());
        let ops = module.and_then(|module| module.entry(0)).unwrap_or(top).ops();
        let functions = ops.filter(|&op| registry.has_trait(op, Trait::Function));
        let named = functions.clone().filter_map(|op| Some((op.symbol_name()?.into(), op.id())));
        Functions {
            module: module.map(Op::id),
            defined: functions.filter(|op| op.entry(0).is_some()).map(Op::id).collect(),
            by_name: named.collect(),
        }
    }

    fn named(&self, name: &str) -> Option<OpId> {
        self.by_name.get(name).copied()
    }

    fn referred(&self, reference: &Attr) -> Option<OpId> {
        self.named(reference.as_symbol()?)
    }
}

fn failure(at: OpId, message: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::PassFailed, Anchor::Op(at), message)
}

/// `old`, with the sizes and subtypes that `new` adds; `old` itself if they clash.
fn meet(old: Type, new: Type) -> Type {
    Fact::of(new).as_type(old).refined_type()
}

/// The `func.return`s of a function.
fn returns(function: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    let last_ops = function.regions().flat_map(Region::blocks).filter_map(Block::last);
    last_ops.filter(|op| op.is("func.return"))
}

fn signature(function: Op<'_>) -> (&'static [Type], &'static [Type]) {
    let ty = function.attr("function_type").and_then(Attr::as_type);
    ty.and_then(Type::as_function).unwrap_or_default()
}

/// Gives a function the types of its arguments and of what it returns. Returns whether the latter
/// changed.
fn update_signature(body: &mut Body, function: OpId) -> bool {
    let op = body.op(function);
    let (inputs, old) = signature(op);
    let inputs = op.entry(0).map_or(inputs.to_vec(), |entry| entry.argument_types().collect());
    let results = returns(op).next().map_or(old.to_vec(), |last| last.operand_types().collect());
    let changed = results != old;
    body.attrs_mut(function).set("function_type", Type::function(inputs, results));
    changed
}

/// Shows a rule the body as it stands: a region gives what its terminator has now.
struct Snapshot<F> {
    fact: F,
    /// The functions that the rule says are called, with their arguments.
    calls: Vec<(Attr, Vec<Fact>)>,
}

impl<F: Fn(Value<'_>) -> Fact> Snapshot<F> {
    fn new(fact: F) -> Snapshot<F> {
        Snapshot { fact, calls: Vec::new() }
    }

    /// What the rule of `op` says of its results; nothing if the op is not known.
    fn infer(&mut self, op: Op<'_>, registry: &Registry) -> Result<Vec<Fact>, ShapeError> {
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

/// The ops directly in the regions of `op`.
fn children(op: Op<'_>) -> Vec<OpId> {
    op.regions().flat_map(Region::blocks).flat_map(Block::ops).map(Op::id).collect()
}
