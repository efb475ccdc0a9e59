//! How the handles of resources are passed around a module, unchanged.

use mlir_analyzer_analysis::wraps_results;
use mlir_analyzer_ir::{Block, Body, Op, OpId, Region, Use, Value, ValueId};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::is_resource;
use rustc_hash::{FxHashMap, FxHashSet};

use super::resources::{Callees, Invocation, Manner, endings};
use crate::names::tf;

#[derive(Default)]
pub(crate) struct Handles {
    next: FxHashMap<ValueId, Vec<ValueId>>,
    previous: FxHashMap<ValueId, Vec<ValueId>>,
    /// The uses that only pass a handle on.
    passing: FxHashSet<Use>,
    /// The functions that something refers to.
    pub(crate) referred: FxHashSet<OpId>,
    /// Those that are also run in a way that is not followed here.
    pub(crate) escaped: FxHashSet<OpId>,
}

impl Handles {
    pub(crate) fn of(body: &Body, registry: &Registry) -> Handles {
        let (callees, mut handles) = (Callees::of(body, registry), Handles::default());
        for op in body.walk() {
            let named = callees.named_by(op);
            match callees.invocation(op) {
                Some(invocation) => handles.add_invocation(op, &invocation),
                None => {
                    handles.escaped.extend(&named);
                    handles.add_op(op, registry);
                }
            }
            handles.referred.extend(named);
        }
        handles
    }

    fn add_invocation(&mut self, op: Op<'_>, invocation: &Invocation) {
        let function = |&id| op.body().op(id);
        let entries: Vec<_> =
            invocation.callees.iter().filter_map(|id| function(id).entry(0)).collect();
        let returns = invocation.givers().iter().flat_map(|id| endings(function(id)));
        if invocation.manner == Manner::Loop {
            return self.add_loop(op, &entries, returns);
        }
        entries.iter().for_each(|entry| self.link(op, invocation.skipped, entry.arguments()));
        returns.for_each(|last| self.link(last, 0, op.results()));
    }

    fn add_op(&mut self, op: Op<'_>, registry: &Registry) {
        if wraps_results(op, registry) {
            endings(op).for_each(|last| self.link(last, 0, op.results()));
        } else if is_forwarder(op) {
            self.link(op, 0, op.results());
        } else if op.is(tf::WHILE_REGION) && op.is_exact() {
            let entries: Vec<_> = op.regions().filter_map(Region::entry).collect();
            self.add_loop(op, &entries, op.entry(1).and_then(Block::last));
            // A condition may hand its arguments on, after its verdict.
            if let (Some(verdict), Some(body)) = (op.entry(0).and_then(Block::last), op.entry(1)) {
                self.link(verdict, 1, body.arguments());
            }
        }
    }

    fn add_loop<'a>(
        &mut self,
        op: Op<'a>,
        entries: &[Block<'a>],
        returns: impl IntoIterator<Item = Op<'a>>,
    ) {
        for giver in std::iter::once(op).chain(returns) {
            entries.iter().for_each(|entry| self.link(giver, 0, entry.arguments()));
            self.link(giver, 0, op.results());
        }
    }

    /// The operands of `giver`, but for the first `skipped`, become `takers`.
    fn link<'a>(&mut self, giver: Op<'a>, skipped: usize, takers: impl Iterator<Item = Value<'a>>) {
        for ((operand, given), taken) in (0..).zip(giver.operands()).skip(skipped).zip(takers) {
            if is_resource(given.ty()) && is_resource(taken.ty()) {
                self.next.entry(given.id()).or_default().push(taken.id());
                self.previous.entry(taken.id()).or_default().push(given.id());
                self.passing.insert(Use { op: giver.id(), operand });
            }
        }
    }

    pub(crate) fn is_passed_by(&self, usage: Use) -> bool {
        self.passing.contains(&usage)
    }

    /// Whether `value` is one that another is passed to.
    pub(crate) fn is_received(&self, value: ValueId) -> bool {
        self.previous.contains_key(&value)
    }

    /// `start` and the values that it is passed to, the nearest first.
    pub(crate) fn downstream(&self, start: ValueId) -> impl Iterator<Item = ValueId> {
        flood(vec![start], vec![&self.next])
    }

    /// `starts`, and all values that are joined to them in either direction.
    pub(crate) fn connected(&self, starts: &[ValueId]) -> impl Iterator<Item = ValueId> {
        flood(starts.to_vec(), vec![&self.next, &self.previous])
    }
}

/// Whether each result of `op` is the operand at its position.
pub(crate) fn is_forwarder(op: Op<'_>) -> bool {
    matches!(op.name().as_str(), tf::IDENTITY | tf::IDENTITY_N | tf::STOP_GRADIENT)
        || op.is(tf::CAST) && op.operand_types().all(is_resource)
}

fn flood(
    mut found: Vec<ValueId>,
    edges: Vec<&FxHashMap<ValueId, Vec<ValueId>>>,
) -> impl Iterator<Item = ValueId> {
    let mut seen: FxHashSet<_> = found.iter().copied().collect();
    (0..).map_while(move |index| {
        let value = *found.get(index)?;
        let neighbours = edges.iter().filter_map(|edges| edges.get(&value)).flatten();
        found.extend(neighbours.filter(|&&other| seen.insert(other)));
        Some(value)
    })
}
