//! Makes the shapes of a StableHLO program static, from those of its arguments.
//!
//! Arithmetic on shapes is evaluated into constants, which the rules of the dynamic ops then read.
//! A callee is specialised in place, so all its calls must agree. JAX shares one function among calls
//! that do not, so in its exports each kind of call gets a copy.

use std::fmt;

use itertools::Itertools;
use mlir_analyzer_analysis::is_removable;
use mlir_analyzer_ir::{
    Attr, Body, Dense, Diagnostic, NewOp, Op, OpId, Place, Type, Value, ValueId, count, with_stack,
};
use mlir_analyzer_rewrite::{
    Fallible, Functions, Greedy, PassInfo, Run, Scope, Snapshot, children, failure, insert_value,
    meet, replace_value, returns, signature, update_signature,
};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::names::builtin;
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_upstream::names::func;
use rustc_hash::FxHashMap;

use crate::names::{hlo, stablehlo};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "stablehlo-refine-shapes",
    summary: "Makes dynamic StableHLO shapes static, from those of the entry's arguments.",
    scope: Scope::Module,
    is_exact: true,
    dialects: &["stablehlo"],
    options: &[],
    run,
};

/// The ops that become constants where their integer results are known.
const EVALUATED: &[&str] = &[
    hlo::ADD,
    hlo::AND,
    hlo::BROADCAST_IN_DIM,
    hlo::CLAMP,
    hlo::COMPARE,
    hlo::CONCATENATE,
    hlo::CONVERT,
    hlo::DIVIDE,
    hlo::GET_DIMENSION_SIZE,
    hlo::MAXIMUM,
    hlo::MINIMUM,
    hlo::MULTIPLY,
    hlo::OR,
    hlo::REMAINDER,
    hlo::RESHAPE,
    hlo::SELECT,
    hlo::SIGN,
    hlo::SLICE,
    hlo::SUBTRACT,
];

fn run(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    let Some(entry) = entry(&functions)? else { return Ok(()) };
    let is_export = run
        .body
        .op(entry)
        .parent()
        .is_some_and(|it| it.attr("jax.uses_shape_polymorphism").is_some());
    let mut refiner = Refiner {
        run,
        functions,
        states: FxHashMap::default(),
        variants: is_export.then(FxHashMap::default),
    };
    let outcome = refiner.function(entry, Key::default());
    for variants in refiner.variants.into_iter().flat_map(FxHashMap::into_values) {
        refiner.run.body.erase(variants.template);
    }
    outcome
}

pub(super) fn entry(functions: &Functions) -> Fallible<Option<OpId>> {
    match *functions.defined {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        [first, ..] => functions.named("main").map(Some).ok_or_else(|| {
            let message = "the module must have no more than one function or a `main` function to \
                           clearly identify which function will be refined";
            failure(functions.module.unwrap_or(first), message)
        }),
    }
}

struct Refiner<'r, 'a> {
    run: &'r mut Run<'a>,
    functions: Functions,
    states: FxHashMap<OpId, State>,
    /// For each callee, if callees may be copied.
    variants: Option<FxHashMap<OpId, Variants>>,
}

struct Variants {
    /// A copy from before the function was specialised.
    template: OpId,
    made: Vec<(Key, OpId)>,
}

/// Without a limit, a chain of calls could make exponentially many.
const MOST_VARIANTS: usize = 256;

enum State {
    InProgress(Key),
    Done { key: Key, is_pure: bool },
}

/// What a callee is specialised for.
#[derive(Clone, Default, PartialEq)]
struct Key {
    /// The tokens come first, and then the constants, which leave the signature.
    tokens: usize,
    constants: Vec<Attr>,
    types: Vec<Type>,
}

impl Refiner<'_, '_> {
    fn function(&mut self, function: OpId, key: Key) -> Fallible {
        if self.run.body.op(function).region(0).is_none_or(|body| body.blocks().len() != 1) {
            let message = "'func.func' op must have exactly one block for its shapes to be refined";
            return Err(failure(function, message));
        }
        self.states.insert(function, State::InProgress(key));
        self.inside(function)?;
        self.bypass_casts(function);
        update_signature(self.run.body, function);
        Greedy::new(&[]).apply_in(self.run, function)?;
        Ok(())
    }

    fn inside(&mut self, op: OpId) -> Fallible {
        with_stack(|| children(self.run.body.op(op)).into_iter().try_for_each(|op| self.op(op)))
    }

    fn op(&mut self, id: OpId) -> Fallible {
        let op = self.run.body.op(id);
        if op.is(stablehlo::WHILE) {
            let blocks = op.regions().filter_map(|region| region.entry());
            let arguments = blocks.flat_map(|it| it.argument_ids().iter().zip(op.operand_types()));
            for (argument, ty) in arguments.map(|(&it, ty)| (it, ty)).collect::<Vec<_>>() {
                self.refine(argument, ty);
            }
        }
        self.inside(id)?;
        let op = self.run.body.op(id);
        match op.name().as_str() {
            _ if !op.is_exact() => Ok(()),
            func::CALL => self.call(id),
            _ if is_hlo(op) && !changes_width(op) => self.apply_rule(id),
            _ => Ok(()),
        }
    }

    fn apply_rule(&mut self, id: OpId) -> Fallible {
        let op = self.run.body.op(id);
        let fact = |value: Value<'_>| constant(value).map_or(Fact::of(value.ty()), Fact::constant);
        let facts = Snapshot::new(fact).infer(op, self.run.registry).map_err(|error| {
            let rule = match self.run.registry.has_trait(op, Trait::Elementwise) {
                true => "requires the same shape for all operands and results",
                false => "has operands that do not fit",
            };
            failure(id, format!("once refined, '{}' op {rule}: {}", op.name(), error.message))
        })?;
        let results = op.result_ids().to_vec();
        for (&result, fact) in results.iter().zip(&facts) {
            self.refine(result, fact.refined_type());
        }

        let op = self.run.body.op(id);
        let (Some(result), [fact]) = (op.result(0), &*facts) else { return Ok(()) };
        let replacement = match evaluate(op, result.ty(), fact) {
            Some(value) => Some(self.constant(id, Place::Before(id), value)),
            None => unwrapped(op).filter(|it| it.ty() == result.ty()).map(Value::id),
        };
        if let Some(replacement) = replacement {
            replace_value(self.run.body, results[0], replacement);
            self.run.body.erase(id);
        }
        Ok(())
    }

    fn call(&mut self, call: OpId) -> Fallible {
        let op = self.run.body.op(call);
        let callee = op.attr("callee").and_then(|callee| self.functions.referred(op, callee));
        let Some(callee) = callee else { return Ok(()) };
        let key = Key::of(op);
        let callee = self.variant(call, callee, &key);
        match self.states.get(&callee) {
            Some(State::InProgress(earlier)) => {
                let name = self.run.body.op(callee).symbol_name().unwrap_or_default();
                let why = format!("Function {name} is being refined recursively");
                return Err(self.refuse(call, callee, earlier.constants.len(), why));
            }
            Some(State::Done { key: earlier, .. }) if *earlier != key => {
                let why = format!(
                    "'func.func' op refined with incompatible refinement keys: one call passes \
                     {earlier}, and another {key}"
                );
                return Err(self.refuse(call, callee, earlier.constants.len(), why));
            }
            Some(State::Done { .. }) => {}
            None => self.specialise(callee, &key)?,
        }

        let mut operands = self.run.body.op(call).operand_ids().to_vec();
        operands.drain(key.dropped());
        self.run.body.set_operands(call, operands);
        key.drop_argument_attrs(self.run.body, call);
        self.take_results(call, callee);
        Ok(())
    }

    /// The version of `callee` for this key, to which the call is redirected.
    fn variant(&mut self, call: OpId, callee: OpId, key: &Key) -> OpId {
        let is_recursive = matches!(self.states.get(&callee), Some(State::InProgress(_)));
        let Some(all) = self.variants.as_mut().filter(|_| !is_recursive) else { return callee };
        let body = &mut *self.run.body;
        let name = body.op(callee).symbol_name().unwrap_or_default().to_owned();
        let variants = all.entry(callee).or_insert_with(|| Variants {
            template: self.functions.add_copy(body, callee, &format!("{name}_template")),
            made: vec![(key.clone(), callee)],
        });
        let variant = match variants.made.iter().find(|it| it.0 == *key) {
            Some(&(_, variant)) => variant,
            None if variants.made.len() == MOST_VARIANTS => return callee,
            None => {
                let copy = self.functions.add_copy(body, variants.template, &name);
                variants.made.push((key.clone(), copy));
                copy
            }
        };
        let symbol = Attr::symbol(body.op(variant).symbol_name().unwrap_or_default());
        body.attrs_mut(call).set("callee", symbol);
        variant
    }

    /// Fails at a callee, and at the call too if it passes what the callee no longer takes.
    fn refuse(&mut self, call: OpId, callee: OpId, dropped: usize, why: String) -> Box<Diagnostic> {
        if dropped > 0 {
            let message = format!(
                "incorrect number of operands for callee: an earlier call has made {} constant",
                count(dropped, "argument")
            );
            self.run.report(*failure(call, message));
        }
        failure(callee, why)
    }

    fn specialise(&mut self, callee: OpId, key: &Key) -> Fallible {
        let entry = self.run.body.op(callee).entry(0);
        let Some(entry) = entry.filter(|it| it.argument_ids().len() == key.types.len()) else {
            return Err(failure(callee, "a callee needs a body, for its shapes to be refined"));
        };
        let (block, arguments) = (entry.id(), entry.argument_ids().to_vec());
        for (&argument, &ty) in arguments.iter().zip(&key.types) {
            self.set_type(argument, ty);
        }
        for (index, value) in key.dropped().zip(&key.constants).rev() {
            let constant = self.constant(callee, Place::Start(block), value.clone());
            replace_value(self.run.body, arguments[index], constant);
            self.run.body.remove_argument(block, index);
        }
        key.drop_argument_attrs(self.run.body, callee);
        self.function(callee, key.clone())?;

        let registry = self.run.registry;
        let is_pure = self.run.body.op(callee).walk().skip(1).all(|op| {
            is_removable(op, registry)
                || registry.has_trait(op, Trait::Terminator)
                || self.is_pure_call(op)
        });
        self.states.insert(callee, State::Done { key: key.clone(), is_pure });
        Ok(())
    }

    fn is_pure_call(&self, op: Op<'_>) -> bool {
        let state =
            op.attr("callee").and_then(|it| self.states.get(&self.functions.referred(op, it)?));
        op.is(func::CALL) && matches!(state, Some(State::Done { is_pure: true, .. }))
    }

    /// Gives a call the callee's result types, and its users the integer constants that it returns.
    fn take_results(&mut self, call: OpId, callee: OpId) {
        let function = self.run.body.op(callee);
        let returned = returns(function).flat_map(Op::operands);
        let constants: Vec<_> = returned.map(|it| integer_constant(it).cloned()).collect();
        let is_constant = !constants.is_empty() && constants.iter().all(Option::is_some);
        let results = self.run.body.op(call).result_ids().to_vec();
        for ((result, &ty), value) in results.into_iter().zip(signature(function).1).zip(constants)
        {
            self.set_type(result, ty);
            if let Some(value) = value {
                let constant = self.constant(call, Place::Before(call), value);
                replace_value(self.run.body, result, constant);
            }
        }
        if is_constant && self.is_pure_call(self.run.body.op(call)) {
            self.run.body.erase(call);
        }
    }

    /// Returns what an `unrealized_conversion_cast` takes, where that is more exact.
    fn bypass_casts(&mut self, function: OpId) {
        let Some(last) = returns(self.run.body.op(function)).next() else { return };
        let bypass = |value: Value<'_>| {
            let cast = value.producer().filter(|op| op.is(CAST) && op.operand_ids().len() == 1);
            let input = cast.and_then(|op| op.operand(0));
            input.filter(|input| meet(value.ty(), input.ty()) == input.ty()).unwrap_or(value).id()
        };
        let (id, operands) = (last.id(), last.operands().map(bypass).collect::<Vec<_>>());
        if operands != last.operand_ids() {
            self.run.body.set_operands(id, operands);
        }
    }

    /// Refines a value's type, if all its users take any compatible type.
    fn refine(&mut self, id: ValueId, ty: Type) {
        let value = self.run.body.value(id);
        let ty = meet(value.ty(), ty);
        if ty != value.ty() && value.users().all(takes_refined_operands) {
            self.set_type(id, ty);
        }
    }

    /// Changes a type that a signature dictates. Users that need the old one get it from a cast.
    fn set_type(&mut self, id: ValueId, ty: Type) {
        let body = &mut *self.run.body;
        let old = body.value(id).ty();
        if old == ty {
            return;
        }
        body.set_type(id, ty);
        for usage in body.value(id).uses().collect::<Vec<_>>() {
            if !takes_refined_operands(body.op(usage.op)) {
                let cast = NewOp::new(CAST).operands([id]).results([old]);
                let cast = insert_value(body, usage.op, Place::Before(usage.op), cast);
                body.set_operand(usage.op, usage.operand as usize, cast);
            }
        }
    }

    fn constant(&mut self, source: OpId, place: Place, value: Attr) -> ValueId {
        let new = NewOp::new(stablehlo::CONSTANT).results(value.value_type()).attr("value", value);
        insert_value(self.run.body, source, place, new)
    }
}

const CAST: &str = builtin::UNREALIZED_CONVERSION_CAST;

impl Key {
    fn of(call: Op<'_>) -> Key {
        let tokens = call.operand_types().take_while(|ty| ty.is("stablehlo.token")).count();
        let scalar =
            |it: Value<'_>| integer_constant(it).filter(|_| it.ty().rank() == Some(0)).cloned();
        let constants = call.operands().skip(tokens).map_while(scalar).collect();
        Key { tokens, constants, types: call.operand_types().collect() }
    }

    fn dropped(&self) -> std::ops::Range<usize> {
        self.tokens..self.tokens + self.constants.len()
    }

    fn drop_argument_attrs(&self, body: &mut Body, op: OpId) {
        let Some(attrs) = body.op(op).attr("arg_attrs").and_then(Attr::as_array) else { return };
        let kept = attrs.iter().enumerate().filter(|(index, _)| !self.dropped().contains(index));
        let kept = Attr::array(kept.map(|(_, attr)| attr.clone()));
        body.attrs_mut(op).set("arg_attrs", kept);
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let argument = |(index, ty): (usize, &Type)| {
            let constant = index.checked_sub(self.tokens).and_then(|at| self.constants.get(at));
            constant.map_or_else(|| ty.to_string(), Attr::to_string)
        };
        write!(f, "({})", self.types.iter().enumerate().map(argument).format(", "))
    }
}

fn is_hlo(op: Op<'_>) -> bool {
    matches!(op.name().dialect(), "stablehlo" | "chlo")
        || op.is(crate::names::sdy::SHARDING_CONSTRAINT)
}

fn takes_refined_operands(op: Op<'_>) -> bool {
    op.is_exact() && (is_hlo(op) || op.is(func::CALL) || op.is(func::RETURN))
}

/// Upstream leaves a bitcast alone if it adds or drops a dimension.
fn changes_width(op: Op<'_>) -> bool {
    op.is(stablehlo::BITCAST_CONVERT)
        && !op.operand_types().map(Type::rank).eq(op.result_types().map(Type::rank))
}

fn constant(value: Value<'_>) -> Option<&Attr> {
    let attr = value.producer().filter(|op| op.is(stablehlo::CONSTANT))?.attr("value")?;
    (attr.value_type() == Some(value.ty())).then_some(attr)
}

fn integer_constant(value: Value<'_>) -> Option<&Attr> {
    constant(value).filter(|_| value.ty().element().is_integer())
}

/// The constant that a result of type `ty` is, if `op` is shape arithmetic.
fn evaluate(op: Op<'_>, ty: Type, fact: &Fact) -> Option<Attr> {
    let is_arithmetic =
        op.name().dialect() == "stablehlo" && EVALUATED.contains(&op.name().mnemonic());
    let count = ty.element_count().filter(|_| is_arithmetic && ty.element().is_integer())?;
    let values = if count == 0 { &[] } else { fact.values()? };
    let numbers: Vec<_> = values.iter().map(|value| value.size()).collect::<Option<_>>()?;
    Some(Dense::from_ints(ty, numbers).into())
}

/// The operand of the call that only hides a static shape until this pass runs.
fn unwrapped(op: Op<'_>) -> Option<Value<'_>> {
    let target = op.attr("call_target_name")?.as_str()?;
    op.operand(0).filter(|_| target == "stablehlo.shape_refinement_operand_wrapper")
}
