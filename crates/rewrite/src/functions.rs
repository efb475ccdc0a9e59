//! The functions of a module, for the passes that see all of it.

use mlir_analyzer_analysis::shapes::references;
use mlir_analyzer_ir::{Attr, Block, Body, Op, OpId, Place, Region, Substitution, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::{Registry, Symbols, verify};
use rustc_hash::FxHashSet;

/// The functions directly in the outermost module.
pub struct Functions {
    /// `None` if the file only implies it.
    pub module: Option<OpId>,
    /// Those that have a body.
    pub defined: Vec<OpId>,
    all: FxHashSet<OpId>,
    symbols: Symbols,
}

impl Functions {
    pub fn of(body: &Body, registry: &Registry) -> Functions {
        let module = body.top().first().filter(|op| op.is("builtin.module") && op.next().is_none());
        let module = module.map(Op::id);
        let (defined, all) = Default::default();
        let mut functions =
            Functions { module, defined, all, symbols: Symbols::of(body, registry) };
        let ops = functions.block(body).ops();
        ops.filter(|&op| registry.has_trait(op, Trait::Function))
            .for_each(|op| functions.enter(op));
        functions
    }

    /// The block that holds them.
    pub fn block<'a>(&self, body: &'a Body) -> Block<'a> {
        self.module.and_then(|module| body.op(module).entry(0)).unwrap_or(body.top())
    }

    pub fn named(&self, name: &str) -> Option<OpId> {
        self.symbols.member(self.module, name).filter(|op| self.all.contains(op))
    }

    /// The one that `reference`, an attribute of `from`, stands for.
    pub fn referred(&self, from: Op<'_>, reference: &Attr) -> Option<OpId> {
        Some(self.symbols.resolve(from, reference)?.id()).filter(|op| self.all.contains(op))
    }

    /// Those that the attributes of `from` refer to.
    pub fn all_referred(&self, from: Op<'_>) -> impl Iterator<Item = OpId> {
        references(from).into_iter().filter_map(move |reference| self.referred(from, reference))
    }

    /// Takes note of a function that the pass has made or renamed.
    pub fn enter(&mut self, function: Op<'_>) {
        self.defined.extend(function.entry(0).map(|_| function.id()));
        self.all.insert(function.id());
        self.symbols.enter(function);
    }

    /// `wanted`, or else the first of `wanted_0`, `wanted_1`… that no symbol has.
    pub fn free_name(&self, wanted: &str) -> String {
        let numbered = (0u64..).map(|number| format!("{wanted}_{number}"));
        let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
        names.find(|name| self.symbols.member(self.module, name).is_none()).unwrap_or_default()
    }

    /// Appends a private copy of `function` to the module, under a free name like `wanted`.
    pub fn add_copy(&mut self, body: &mut Body, function: OpId, wanted: &str) -> OpId {
        let end = Place::End(self.block(body).id());
        let copy = body.duplicate(function, end, &mut Substitution::default());
        body.attrs_mut(copy).set("sym_name", Attr::string(self.free_name(wanted)));
        body.attrs_mut(copy).set("sym_visibility", Attr::string("private"));
        self.enter(body.op(copy));
        copy
    }
}

pub fn is_private(symbol: Op<'_>) -> bool {
    symbol.attr("sym_visibility").and_then(Attr::as_str) == Some("private")
}

/// The `func.return`s of a function.
pub fn returns(function: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    let last_ops = function.regions().flat_map(Region::blocks).filter_map(Block::last);
    last_ops.filter(|op| op.name().mnemonic() == "return" && op.is_exact())
}

pub fn signature(function: Op<'_>) -> (&'static [Type], &'static [Type]) {
    verify::signature(function).unwrap_or_default()
}

/// Gives a function the types of its arguments and of what it returns. Returns whether the latter
/// changed.
pub fn update_signature(body: &mut Body, function: OpId) -> bool {
    let op = body.op(function);
    let (inputs, old) = signature(op);
    let inputs = op.entry(0).map_or(inputs.to_vec(), |entry| entry.argument_types().collect());
    let results = returns(op).next().map_or(old.to_vec(), |last| last.operand_types().collect());
    let changed = results != old;
    body.attrs_mut(function).set("function_type", Type::function(inputs, results));
    changed
}
