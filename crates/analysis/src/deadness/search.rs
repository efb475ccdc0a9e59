//! Looks for an assignment of the symbols under which some predicates hold and others do not.

use mlir_analyzer_ir::{Body, Value, ValueId, with_stack};
use rustc_hash::FxHashMap;

use super::Budget;
use super::graph::{decide, yielded};
use super::predicate::{Connective, Predicate, Term, Terms, Test};

/// The work that one question may take.
const QUESTION_BUDGET: usize = 200_000;
const MAX_FORWARDS: usize = 1000;

/// A predicate, and the truth that it is to have.
pub(super) type Goal = (Predicate, bool);

pub(super) enum Answer {
    /// The symbols that had to be set.
    Found(Vec<Goal>),
    Impossible,
    Unknown,
}

pub(super) struct Search<'a> {
    terms: &'a Terms,
    body: &'a Body,
    total: Budget,
    budget: Budget,
    meanings: FxHashMap<Predicate, Meaning>,
    assigned: FxHashMap<Variable, bool>,
    trail: Vec<(Variable, Goal)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Symbol(ValueId, Test),
    Compound(Predicate),
}

/// Predicates name a copy of a value apart from the value, but no run tells them apart.
#[derive(Clone, Copy)]
enum Meaning {
    Constant(bool),
    Variable { variable: Variable, is_negated: bool },
}

struct OutOfBudget;

impl<'a> Search<'a> {
    pub(super) fn new(terms: &'a Terms, body: &'a Body) -> Search<'a> {
        let (meanings, assigned, trail) = Default::default();
        let total = Budget(20 * QUESTION_BUDGET + 20 * body.op_capacity());
        Search { terms, body, total, budget: Budget(0), meanings, assigned, trail }
    }

    pub(super) fn solve(&mut self, goals: &[Goal]) -> Answer {
        let granted = QUESTION_BUDGET.min(self.total.0);
        self.budget = Budget(granted);
        let answer = match self.satisfy(goals.to_vec(), Vec::new()) {
            Ok(true) => {
                let symbols = self.trail.iter().filter(|it| matches!(it.0, Variable::Symbol(..)));
                Answer::Found(symbols.map(|&(_, goal)| goal).collect())
            }
            Ok(false) => Answer::Impossible,
            Err(OutOfBudget) => Answer::Unknown,
        };
        self.undo(0);
        self.total.spend(granted - self.budget.0);
        answer
    }

    /// Meets `goals`, and then one operand of each of `choices`. What forces a symbol goes first.
    fn satisfy(
        &mut self,
        mut goals: Vec<Goal>,
        mut choices: Vec<Goal>,
    ) -> Result<bool, OutOfBudget> {
        let terms = self.terms;
        while let Some((predicate, truth)) = goals.pop() {
            self.budget.spend(1).then_some(()).ok_or(OutOfBudget)?;
            if let Term::Not(inner) = *terms.get(predicate) {
                goals.push((inner, !truth));
                continue;
            }
            let (variable, wanted) = match self.meaning(predicate) {
                Meaning::Constant(value) if value == truth => continue,
                Meaning::Constant(_) => return Ok(false),
                Meaning::Variable { variable, is_negated } => (variable, truth != is_negated),
            };
            match self.assigned.get(&variable) {
                Some(&value) if value == wanted => continue,
                Some(_) => return Ok(false),
                None => self.assigned.insert(variable, wanted),
            };
            self.trail.push((variable, (predicate, truth)));
            match terms.get(predicate) {
                Term::Join(connective, operands) if (*connective == Connective::And) == truth => {
                    goals.extend(operands.iter().rev().map(|&operand| (operand, truth)));
                }
                Term::Join(..) => choices.push((predicate, truth)),
                _ => {}
            }
        }
        let Some((choice, truth)) = choices.pop() else { return Ok(true) };
        let mark = self.trail.len();
        for operand in terms.get(choice).parts() {
            self.budget.spend(choices.len() / 8).then_some(()).ok_or(OutOfBudget)?;
            if with_stack(|| self.satisfy(vec![(operand, truth)], choices.clone()))? {
                return Ok(true);
            }
            self.undo(mark);
        }
        Ok(false)
    }

    fn undo(&mut self, mark: usize) {
        for (variable, _) in self.trail.drain(mark..) {
            self.assigned.remove(&variable);
        }
    }

    fn meaning(&mut self, predicate: Predicate) -> Meaning {
        let plain = |variable| Meaning::Variable { variable, is_negated: false };
        match *self.terms.get(predicate) {
            Term::Symbol { value, test: Test::IsLive, .. } => {
                plain(Variable::Symbol(value, Test::IsLive))
            }
            Term::Symbol { value, test, .. } => *self
                .meanings
                .entry(predicate)
                .or_insert_with(|| trace(self.body.value(value), test)),
            _ => plain(Variable::Compound(predicate)),
        }
    }
}

/// Follows a selector back through the ops that pass it on.
fn trace(mut value: Value<'_>, test: Test) -> Meaning {
    let mut is_negated = false;
    for _ in 0..MAX_FORWARDS {
        value = yielded(value);
        let Some(op) = value.producer() else { break };
        let Some(operand) = op.operand(0) else { break };
        match op.name().as_str() {
            "tf.LogicalNot" => is_negated = !is_negated,
            "tf.Identity" | "tf_executor.Switch" | "tf_executor._SwitchN" => {}
            _ => break,
        }
        value = operand;
    }
    match decide(value, test) {
        Some(outcome) => Meaning::Constant(outcome != is_negated),
        None => Meaning::Variable { variable: Variable::Symbol(value.id(), test), is_negated },
    }
}
