//! How rules follow facts into regions, callees and loops.

use mlir_analyzer_ir::{Attr, Op, Region, Value};

use super::context::Context;
use super::fact::Fact;
use super::{Known, Outcome, Stop};

/// After this many rounds, what still changes in a loop is given up.
const MAX_ROUNDS: usize = 6;
/// Each loop multiplies the rounds of those inside it, so deeper ones keep their written types.
const MAX_LOOP_DEPTH: u32 = 4;

/// The inference that a rule runs in. The defaults know nothing beyond the op.
pub trait Flow {
    fn fact(&self, value: Value<'_>) -> Fact {
        Fact::of(value.ty())
    }

    /// Infers a region from its arguments, and gives the operands of its terminator.
    fn region(&mut self, _region: Region<'_>, _arguments: &[Fact]) -> Option<Vec<Fact>> {
        None
    }

    /// Notes that `op` calls a function with these arguments.
    fn note_call(&mut self, _op: Op<'_>, _callee: &Attr, _arguments: &[Fact]) {}

    /// The results of a function for these arguments.
    fn call(&mut self, _op: Op<'_>, _callee: &Attr, _arguments: &[Fact]) -> Option<Vec<Fact>> {
        None
    }

    /// Changes the number of loops around the op at hand, and gives the new number.
    fn nest_loops(&mut self, _by: i32) -> u32 {
        0
    }
}

impl Context<'_> {
    /// Infers a region, and gives the operands of its terminator. A region that the rule leaves
    /// alone is inferred afterwards, from its arguments' written types.
    pub fn region(&mut self, index: usize, arguments: &[Fact]) -> Outcome<Vec<Fact>> {
        let region = self.op().region(index).known()?;
        self.flow.region(region, arguments).known()
    }

    /// The results of the function that a symbol attribute names. They are unknown if the op's own
    /// results are static, so that such a call never depends on the callee's body.
    pub fn call(&mut self, callee: &Attr, arguments: &[Fact]) -> Outcome<Vec<Fact>> {
        self.note_call(callee, arguments);
        let op = self.op();
        if op.result_types().all(Fact::is_static_type) {
            return Err(Stop::Unknown);
        }
        self.flow.call(op, callee, arguments).known()
    }

    /// Says that the op calls a function whose results the rule does not need.
    pub fn note_call(&mut self, callee: &Attr, arguments: &[Fact]) {
        let op = self.op();
        self.flow.note_call(op, callee, arguments);
    }

    /// Sets the results to what holds for every one of `count` branches.
    pub fn branches(
        &mut self,
        count: usize,
        mut branch: impl FnMut(&mut Self, usize) -> Outcome<Vec<Fact>>,
    ) -> Outcome {
        // Every branch is inferred, even when an earlier one gives nothing.
        let outcomes: Vec<_> = (0..count).map(|index| branch(self, index)).collect();
        let joined = outcomes.into_iter().reduce(|all, next| Ok(join_all(&all?, &next?)));
        self.set_facts(&joined.known()??)
    }

    /// What holds for a loop's values in every round. `round` takes them at its start, and gives
    /// them for the next. Its last run is on the answer.
    pub fn fixed_point(
        &mut self,
        initial: Vec<Fact>,
        mut round: impl FnMut(&mut Self, &[Fact]) -> Outcome<Vec<Fact>>,
    ) -> Vec<Fact> {
        let mut state = initial;
        if self.flow.nest_loops(1) > MAX_LOOP_DEPTH {
            state.fill(Fact::unknown());
        }
        for rounds in 1.. {
            let next = join_all(&state, &round(self, &state).unwrap_or_default());
            if next == state {
                break;
            }
            for (fact, next) in state.iter_mut().zip(next).filter(|(fact, next)| *fact != next) {
                *fact = if rounds < MAX_ROUNDS { next } else { Fact::unknown() };
            }
            if rounds > MAX_ROUNDS {
                state.fill(Fact::unknown());
            }
        }
        self.flow.nest_loops(-1);
        state
    }
}

/// Where `others` is too short, nothing is known.
fn join_all(facts: &[Fact], others: &[Fact]) -> Vec<Fact> {
    let unknown = Fact::unknown();
    let join = |(index, fact): (usize, &Fact)| match fact.base_type().is_unknown() {
        true => Fact::unknown(),
        false => fact.join(others.get(index).unwrap_or(&unknown)),
    };
    facts.iter().enumerate().map(join).collect()
}
