//! Walks ops in order, runs their rules, and follows them into regions.

use std::collections::BTreeMap;

use mlir_analyzer_ir::{
    Attr, Block, Op, OpId, Region, RegionId, Value, ValueId, checkpoint, with_stack,
};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::shape::{self, Context, Fact, Flow};
use mlir_analyzer_semantics::{OpInfo, Registry};
use mlir_analyzer_tensor::Dim;
use rustc_hash::FxHashMap;

use super::calls::{Call, references};
use super::conflict::{Conflict, name_sources};
use super::{Environment, Facts, Inference};

pub struct Engine<'a> {
    registry: &'a Registry,
    environment: &'a mut dyn Environment,
    facts: Facts,
    loops: u32,
    conflicts: BTreeMap<OpId, Conflict>,
    calls: BTreeMap<OpId, Vec<Call>>,
    /// The regions that were entered, each with the number of the last entry.
    entered: FxHashMap<RegionId, u64>,
    entries: u64,
    /// The imports that each hole last defined.
    filled: FxHashMap<OpId, Vec<ValueId>>,
}

impl<'a> Engine<'a> {
    /// `imports` are the facts of the values from other bodies, and `loops` counts the loops around
    /// this one.
    pub fn new(
        registry: &'a Registry,
        environment: &'a mut dyn Environment,
        imports: Facts,
        loops: u32,
    ) -> Engine<'a> {
        let (conflicts, calls, entered, filled) = Default::default();
        Engine {
            registry,
            environment,
            facts: imports,
            loops,
            conflicts,
            calls,
            entered,
            entries: 0,
            filled,
        }
    }

    /// Infers the ops of a block, but for the bodies of functions.
    pub fn infer_block(mut self, block: Block<'_>) -> Inference {
        block.ops().for_each(|op| self.visit(op));
        self.finish(None)
    }

    pub fn infer_op(mut self, op: Op<'_>) -> Inference {
        self.visit(op);
        self.finish(None)
    }

    pub fn infer_function(mut self, function: Op<'_>, arguments: &[Fact]) -> Inference {
        let results = function.region(0).and_then(|body| self.region(body, arguments));
        self.finish(results.map(|results| results.into_iter().map(untraced).collect()))
    }

    fn finish(self, results: Option<Vec<Fact>>) -> Inference {
        let calls = self
            .calls
            .into_iter()
            .flat_map(|(op, calls)| calls.into_iter().map(move |call| (op, call)));
        Inference {
            facts: self.facts,
            conflicts: self.conflicts.into_values().collect(),
            calls: calls.collect(),
            results,
        }
    }

    fn visit(&mut self, op: Op<'_>) {
        checkpoint();
        if op.as_hole().is_some() {
            let defined = self.environment.hole(op, &self.facts, self.loops);
            self.filled.insert(op.id(), defined.iter().map(|(value, _)| *value).collect());
            return self.facts.extend(defined);
        }
        let info = self.registry.info_of(op);
        if info.is_some_and(|info| info.has(Trait::Function)) || op.is_loose_function() {
            return;
        }
        let symbols = references(op);
        let before = self.entries;
        let leads_elsewhere = op.regions().len() > 0 || !symbols.is_empty();
        if let Some(info) = info.filter(|info| leads_elsewhere || self.is_worth_a_rule(op, info)) {
            self.apply_rule(op, info);
        }
        for region in op.regions() {
            if self.entered.get(&region.id()).is_none_or(|&entry| entry <= before) {
                self.region(region, &[]);
            }
        }
        // A function that is referred to in some other way may get any arguments.
        for symbol in symbols {
            let calls = self.calls.entry(op.id()).or_default();
            if calls.iter().all(|call| call.callee != *symbol) {
                calls.push(Call { callee: symbol.clone(), arguments: Vec::new() });
            }
        }
    }

    /// Whether the op's rule could learn something, or find a conflict that the verifier cannot.
    fn is_worth_a_rule(&self, op: Op<'_>, info: &OpInfo) -> bool {
        let is_verified = || {
            !info.semantics.verifiers.is_empty() && !info.semantics.has_lenient_verifier
                || info.has(Trait::SameOperandsAndResultType)
                || info.has(Trait::SameOperandsAndResultShape)
                || info.has(Trait::ResultsBroadcastableShape)
                || info.has(Trait::ConstantLike)
        };
        !op.result_types().all(Fact::is_final_type)
            || op
                .operand_ids()
                .iter()
                .any(|&id| self.facts.get(id).is_some_and(Fact::refines_shape))
            || info.semantics.shape.is_some() && !is_verified()
    }

    fn apply_rule(&mut self, op: Op<'_>, info: &OpInfo) {
        let rule = info.semantics.shape.unwrap_or(shape::by_definition);
        match Context::run(rule, op, Some(info.def()), self) {
            Ok(facts) => {
                for (&result, fact) in op.result_ids().iter().zip(facts) {
                    self.facts.set(result, name_sources(fact, op));
                }
            }
            Err(error) => drop(self.conflicts.insert(op.id(), Conflict::new(op, &error))),
        }
    }

    /// Forgets an earlier round, so that no op sees a fact from later in the text.
    fn reset(&mut self, region: Region<'_>) {
        for op in region.blocks().flat_map(Block::walk) {
            let filled = self.filled.remove(&op.id()).unwrap_or_default();
            op.result_ids().iter().chain(&filled).for_each(|&value| self.facts.forget(value));
            self.conflicts.remove(&op.id());
            self.calls.remove(&op.id());
            op.regions().for_each(|inner| _ = self.entered.remove(&inner.id()));
        }
    }

    /// What the terminators that leave `region` agree on.
    fn yielded(&self, region: Region<'_>) -> Option<Vec<Fact>> {
        let exits = region
            .blocks()
            .map(Block::last)
            .filter(|last| last.is_none_or(|op| op.successors().len() == 0));
        let operands = exits.map(|exit| {
            let exit = exit.filter(|&op| self.registry.has_trait(op, Trait::Terminator))?;
            Some(exit.operands().map(|value| self.facts.of(value)).collect::<Vec<_>>())
        });
        operands.reduce(|all, next| {
            let (all, next) = all.zip(next).filter(|(all, next)| all.len() == next.len())?;
            Some(all.iter().zip(&next).map(|(a, b)| a.join(b)).collect())
        })?
    }
}

impl Flow for Engine<'_> {
    fn fact(&self, value: Value<'_>) -> Fact {
        self.facts.of(value)
    }

    fn region(&mut self, region: Region<'_>, arguments: &[Fact]) -> Option<Vec<Fact>> {
        self.entries += 1;
        if self.entered.insert(region.id(), self.entries).is_some() {
            self.reset(region);
        }
        for (index, argument) in region.entry()?.arguments().enumerate() {
            let fact = arguments
                .get(index)
                .map_or(Fact::of(argument.ty()), |fact| fact.as_type(argument.ty()));
            self.facts.set(argument.id(), fact);
        }
        with_stack(|| region.blocks().flat_map(Block::ops).for_each(|op| self.visit(op)));
        self.yielded(region)
    }

    fn note_call(&mut self, op: Op<'_>, callee: &Attr, arguments: &[Fact]) {
        let shared = |dim: Dim| if dim.is_named() { dim } else { dim.with_identity(None) };
        let anonymous = |fact: &Fact| untraced(fact.clone()).map_dims(&shared);
        let call =
            Call { callee: callee.clone(), arguments: arguments.iter().map(anonymous).collect() };
        self.calls.entry(op.id()).or_default().push(call);
    }

    fn call(&mut self, op: Op<'_>, callee: &Attr, arguments: &[Fact]) -> Option<Vec<Fact>> {
        self.environment.call(op, callee, arguments.iter().cloned().map(untraced).collect())
    }

    fn nest_loops(&mut self, by: i32) -> u32 {
        self.loops = self.loops.saturating_add_signed(by);
        self.loops
    }
}

/// Sources name the values of one function, so they stop at its border. Calls that differ only in
/// them then share their inference.
fn untraced(fact: Fact) -> Fact {
    fact.map_dims(&|dim| dim.with_source(None))
}
