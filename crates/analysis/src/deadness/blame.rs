//! Finds the Switches that are behind a finding.

use std::collections::VecDeque;

use mlir_analyzer_ir::{Anchor, ValueId};
use mlir_analyzer_semantics::types::is_control;
use rustc_hash::FxHashSet;

use super::Budget;
use super::graph::{Graph, Input, Kind, Node, Port};
use super::predicate::{Predicate, Term, Terms};
use super::transfer::Solution;

const MAX_LABELS: usize = 4;
pub(super) type Label = (Anchor, String);

pub(super) struct Blame<'a> {
    pub(super) graph: &'a Graph<'a>,
    pub(super) solution: &'a Solution,
    pub(super) terms: &'a Terms,
    pub(super) budget: Budget,
}

impl Blame<'_> {
    /// The values that the symbols of `predicates` test, each with whether it is under a `~`.
    pub(super) fn selectors(
        &mut self,
        predicates: impl IntoIterator<Item = Predicate>,
    ) -> FxHashSet<(ValueId, bool)> {
        let mut pending: Vec<_> = predicates.into_iter().map(|it| (it, false)).collect();
        let (mut seen, mut found) = (FxHashSet::default(), FxHashSet::default());
        while let Some((predicate, is_negated)) = pending.pop().filter(|_| self.budget.spend(1)) {
            match self.terms.get(predicate) {
                _ if !seen.insert((predicate, is_negated)) => {}
                Term::Symbol { value, .. } => _ = found.insert((*value, is_negated)),
                Term::Not(inner) => pending.push((*inner, !is_negated)),
                term => pending.extend(term.parts().map(|part| (part, is_negated))),
            }
        }
        found
    }

    /// Labels the nearest Switches upstream of `inputs` whose selectors are suspects.
    pub(super) fn switches<'i>(
        &mut self,
        inputs: impl IntoIterator<Item = &'i Input<'i>>,
        is_suspect: impl Fn(ValueId) -> bool,
    ) -> Vec<Label> {
        let mut pending: VecDeque<Port> = inputs.into_iter().filter_map(|it| it.port).collect();
        let (mut seen, mut labels) = (FxHashSet::default(), Vec::new());
        while let Some(port) = pending.pop_front().filter(|_| self.budget.spend(1)) {
            if self.solution.results[port.node][port.result] == Predicate::TRUE
                || !seen.insert(port)
            {
                continue;
            }
            let node = &self.graph.nodes[port.node];
            match side(node, port.result).filter(|(selector, _)| is_suspect(*selector)) {
                Some((_, label)) => labels.push(label),
                None => pending.extend(node.inputs.iter().filter_map(|input| input.port)),
            }
            if labels.len() == MAX_LABELS {
                break;
            }
        }
        labels
    }

    /// The node at which the value of `input`, which is never live, first is so.
    pub(super) fn first_dead(&mut self, input: &Input<'_>) -> Option<Label> {
        let mut input = input;
        loop {
            let node = &self.graph.nodes[input.port?.node];
            self.budget.spend(node.inputs.len() + 1).then_some(())?;
            match node.inputs.iter().find(|it| self.solution.of(it) == Predicate::FALSE) {
                Some(dead) => input = dead,
                None => return Some((input.value.into(), "it is dead from here on".into())),
            }
        }
    }
}

/// The selector of a Switch, and a label that says when it takes that output.
fn side(node: &Node<'_>, index: usize) -> Option<(ValueId, Label)> {
    let (selector, result) = (node.selector()?, node.op.result(index)?);
    let condition = match node.kind {
        _ if is_control(result.ty()) => return None,
        Kind::Switch(_) => (index == 1).to_string(),
        _ if index + 2 == node.op.result_ids().len() => "none of the other cases".to_owned(),
        _ => index.to_string(),
    };
    let (name, tested) = (result.name(), selector.name());
    let text = format!("this Switch gives `%{name}` only when `%{tested}` is {condition}");
    Some((selector.id(), (result.into(), text)))
}
