//! The functions and other symbols of a body.

use std::cell::RefCell;

use mlir_analyzer_ir::{Attr, Body, Op, OpId, Type, with_stack};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::{Registry, Symbols};
use rustc_hash::FxHashMap;

use crate::dispatch::sure_callee;

pub struct Program<'a> {
    pub(crate) registry: &'a Registry,
    symbols: Symbols,
    /// Those with a body, in the order of the text.
    pub(crate) functions: Vec<Op<'a>>,
    least_steps: RefCell<FxHashMap<OpId, u64>>,
}

/// An argument of a function.
#[derive(Clone, Copy)]
pub(crate) struct Parameter<'a> {
    pub(crate) ty: Type,
    /// The global of a SavedModel that gives its value.
    pub(crate) bound: Option<Op<'a>>,
}

pub(crate) fn has_body(function: Op<'_>) -> bool {
    function.entry(0).is_some()
}

/// `@f`, or `@inner::@f` in a module within the outermost one.
pub fn path(function: Op<'_>) -> String {
    let is_named = |op: &Op<'_>| {
        *op == function || op.parent().is_some() || op.next().or(op.previous()).is_some()
    };
    let mut names: Vec<_> = function
        .ancestors()
        .filter(is_named)
        .filter_map(Op::symbol_name)
        .map(|it| format!("@{it}"))
        .collect();
    names.reverse();
    names.join("::")
}

impl<'a> Program<'a> {
    pub(crate) fn new(body: &'a Body, registry: &'a Registry) -> Program<'a> {
        let (symbols, (functions, least_steps)) = (Symbols::of(body, registry), Default::default());
        let mut program = Program { registry, symbols, functions, least_steps };
        let mut pending: Vec<_> = body.top().first().into_iter().collect();
        while let Some(op) = pending.pop() {
            pending.extend(op.next());
            if registry.has_trait(op, Trait::Function) && has_body(op) {
                program.functions.push(op);
            } else if registry.has_trait(op, Trait::SymbolTable) {
                pending.extend(op.entry(0).and_then(|block| block.first()));
            }
        }
        program
    }

    pub fn resolve(&self, user: Op<'a>, symbol: &Attr) -> Option<Op<'a>> {
        self.symbols.resolve(user, symbol)
    }

    /// The steps that every call of `function` takes if it returns: one for each op of its first
    /// block, and those of the functions that such an op always calls.
    pub(crate) fn least_steps(&self, function: Op<'a>) -> u64 {
        if let Some(&known) = self.least_steps.borrow().get(&function.id()) {
            return known;
        }
        // Recursion adds nothing here, and has a limit of its own.
        self.least_steps.borrow_mut().insert(function.id(), 0);
        let steps_of = |op: Op<'a>| {
            let callee = sure_callee(op, self.registry).and_then(|symbol| self.resolve(op, symbol));
            callee.map_or(0, |it| with_stack(|| self.least_steps(it))).saturating_add(1)
        };
        let ops = function.entry(0).into_iter().flat_map(|block| block.ops());
        let steps = ops.map(steps_of).fold(0, u64::saturating_add);
        self.least_steps.borrow_mut().insert(function.id(), steps);
        steps
    }

    pub(crate) fn parameters(&self, function: Op<'a>) -> Vec<Parameter<'a>> {
        let bound = |index: usize| {
            let attrs = function.attr("arg_attrs")?.as_array()?.get(index)?.as_dict()?;
            self.resolve(function, attrs.get("tf_saved_model.bound_input")?)
        };
        let types = function.entry(0).into_iter().flat_map(|block| block.argument_types());
        types.enumerate().map(|(index, ty)| Parameter { ty, bound: bound(index) }).collect()
    }

    /// The types of the arguments that a caller gives.
    pub(crate) fn input_types(&self, function: Op<'a>) -> Vec<Type> {
        self.parameters(function).iter().filter(|it| it.bound.is_none()).map(|it| it.ty).collect()
    }
}
