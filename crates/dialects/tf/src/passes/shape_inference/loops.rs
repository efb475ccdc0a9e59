//! The types that a loop's values have in every round.
//!
//! Writing the first round's types into the body would have it infer from a guess. So the rounds are
//! first followed on the side, until they agree.

use mlir_analyzer_analysis::shapes::{Engine, Environment, Facts};
use mlir_analyzer_ir::{Attr, Block, Op, OpId, Type, ValueId, with_stack};
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_tensor::shapes_compatible;
use rustc_hash::FxHashMap;

use super::Inference;

/// How many calls are followed for one loop, which also bounds their depth.
const MOST_CALLS: usize = 512;

/// What is known of a loop's values at the start of any round, given those of the first.
pub(super) struct Rounds {
    first: Vec<Fact>,
    every: Vec<Fact>,
}

impl Inference<'_, '_> {
    pub(super) fn follow_rounds(&mut self, id: OpId) {
        let op = self.op(id);
        let is_loop =
            matches!(op.name().parts(), ("tf", "While" | "StatelessWhile" | "WhileRegion"));
        if !is_loop || self.run.catalog.has_fast_math() {
            return;
        }
        let first: Vec<_> = op.operands().map(|operand| self.fact(operand)).collect();
        if self.loops.get(&id).is_some_and(|known| known.first == first) {
            return;
        }
        let mut given = Facts::default();
        given.extend(op.walk().flat_map(Op::operands).map(|it| (it.id(), self.fact(it))));
        let mut calls = Calls { inference: self, results: FxHashMap::default() };
        let found = Engine::new(self.run.registry, &mut calls, given, 0).infer_op(op);
        // The condition sees the values of every round.
        let every = match found
            .calls
            .iter()
            .rfind(|it| it.0 == id && op.attr("cond") == Some(&it.1.callee))
        {
            Some((_, call)) => call.arguments.clone(),
            None => op
                .entry(0)
                .into_iter()
                .flat_map(Block::arguments)
                .map(|it| found.facts.of(it))
                .collect(),
        };
        self.loops.insert(id, Rounds { first, every });
    }

    /// The types for the values of a loop that were `old`.
    pub(super) fn loop_types(&self, op: Op<'_>, old: impl Iterator<Item = Type>) -> Vec<Type> {
        let mut every = self.loops.get(&op.id()).into_iter().flat_map(|rounds| &rounds.every);
        let may_change = op.attr("shape_invariant").is_some_and(|it| it.as_bool() != Some(false));
        let invariant = |((first, last), old): ((Type, Type), Type)| {
            let (start, end) = (Fact::of(first), Fact::of(last));
            let fact = match every.next() {
                Some(fact) if shapes_compatible(fact.as_type(old).refined_type(), last) => {
                    fact.clone()
                }
                Some(fact) => fact.join(&end),
                None if !self.run.catalog.has_fast_math() => return old,
                // Upstream takes it that the first and the last round show all that changes.
                None if may_change => start.clone().with_shape(start.shape().join(&end.shape())),
                None => return first,
            };
            fact.as_type(old).refined_type()
        };
        op.operand_types().zip(op.result_types()).zip(old).map(invariant).collect()
    }
}

struct Calls<'i, 'r, 'a> {
    inference: &'i Inference<'r, 'a>,
    results: FxHashMap<(OpId, Vec<Fact>), Option<Vec<Fact>>>,
}

impl Environment for Calls<'_, '_, '_> {
    fn hole(&mut self, _: Op<'_>, _: &Facts, _: u32) -> Vec<(ValueId, Fact)> {
        Vec::new()
    }

    fn call(&mut self, op: Op<'_>, callee: &Attr, arguments: Vec<Fact>) -> Option<Vec<Fact>> {
        let inference = self.inference;
        let key = (inference.functions.referred(op, callee)?, arguments);
        if self.results.contains_key(&key) || self.results.len() >= MOST_CALLS {
            return self.results.get(&key)?.clone();
        }
        // A recursive call finds this.
        self.results.insert(key.clone(), None);
        let engine = Engine::new(inference.run.registry, self, Facts::default(), 0);
        let results = with_stack(|| engine.infer_function(inference.op(key.0), &key.1)).results;
        self.results.insert(key, results.clone());
        results
    }
}
