//! The functions of a module, for the passes that see all of it.

use mlir_analyzer_dialects::{Registry, verify};
use mlir_analyzer_ir::{Attr, Block, Body, Op, OpId, Place, Region, Substitution, Type};
use mlir_analyzer_schema::Trait;
use rustc_hash::{FxHashMap, FxHashSet};

/// The functions directly in the outermost module.
pub struct Functions {
    /// `None` if the file only implies it.
    pub module: Option<OpId>,
    /// Those that have a body.
    pub defined: Vec<OpId>,
    by_name: FxHashMap<String, OpId>,
    /// The names of all symbols, functions or not.
    taken: FxHashSet<String>,
}

impl Functions {
    pub fn of(body: &Body, registry: &Registry) -> Functions {
        let module = body.top().first().filter(|op| op.is("builtin.module") && op.next().is_none());
        let module = module.map(Op::id);
        let (defined, by_name, taken) = Default::default();
        let mut functions = Functions { module, defined, by_name, taken };
        for op in functions.block(body).ops() {
            if registry.has_trait(op, Trait::Function) {
                functions.enter(op);
            } else {
                functions.taken.extend(op.symbol_name().map(str::to_owned));
            }
        }
        functions
    }

    /// The block that holds them.
    pub fn block<'a>(&self, body: &'a Body) -> Block<'a> {
        self.module.and_then(|module| body.op(module).entry(0)).unwrap_or(body.top())
    }

    pub fn named(&self, name: &str) -> Option<OpId> {
        self.by_name.get(name).copied()
    }

    pub fn referred(&self, reference: &Attr) -> Option<OpId> {
        self.named(reference.as_symbol()?)
    }

    /// Takes note of a function that the pass has made or renamed.
    pub fn enter(&mut self, function: Op<'_>) {
        self.defined.extend(function.entry(0).map(|_| function.id()));
        if let Some(name) = function.symbol_name() {
            self.by_name.insert(name.to_owned(), function.id());
            self.taken.insert(name.to_owned());
        }
    }

    /// `wanted`, or else the first of `wanted_0`, `wanted_1`… that no symbol has.
    pub fn free_name(&self, wanted: &str) -> String {
        let numbered = (0..=self.taken.len()).map(|number| format!("{wanted}_{number}"));
        let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
        names.find(|name| !self.taken.contains(name)).unwrap_or_default()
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
    last_ops.filter(|op| op.is("func.return"))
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
