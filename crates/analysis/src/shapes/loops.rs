//! How many turns a loop takes, where it counts from one known number to another.

use mlir_analyzer_ir::{Block, Op, Value};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::Dim;

use super::cost::Program;
use super::references;

/// How far a value is followed through ops that only pass it on.
const MOST_STEPS: usize = 16;

/// What an op has to do with counting. A row says so with `extend`.
#[derive(Clone, Copy)]
pub enum Counting {
    /// It has the regions, or else the function attributes, `cond` and `body`.
    While,
    /// Its first operands are the start, the end and the step.
    For,
    /// The same, where it says them itself.
    Bounded(fn(Op<'_>) -> Option<[i64; 3]>),
    /// By how much the first operand may exceed the second: -1 for "less". `None` for another comparison.
    AtMost(fn(Op<'_>) -> Option<i64>),
    Add,
    And,
    /// It gives its operand.
    Same,
}

pub(super) fn role(program: &dyn Program<'_>, op: Op<'_>) -> Option<Counting> {
    program.registry().info_of(op)?.semantics.all::<Counting>().next().copied()
}

/// Unknown if `op` is no loop, or does not count.
pub(super) fn turns<'a>(program: &dyn Program<'a>, op: Op<'a>) -> Dim {
    let number = |index| op.operand(index).map_or(Dim::UNKNOWN, |it| scalar(program, it));
    match role(program, op) {
        Some(Counting::For) => between(number(0), number(1), number(2)),
        Some(Counting::Bounded(bounds)) => bounds(op).map_or(Dim::UNKNOWN, |[start, end, step]| {
            between(start.into(), end.into(), step.into())
        }),
        Some(Counting::While) => While::of(program, op)
            .and_then(|it| it.turns(it.cond.last()?.operand(0)?, 0))
            .unwrap_or(Dim::UNKNOWN),
        _ => Dim::UNKNOWN,
    }
}

fn scalar(program: &dyn Program<'_>, value: Value<'_>) -> Dim {
    let constant = || {
        let attr = value
            .producer()
            .filter(|&op| program.registry().has_trait(op, Trait::ConstantLike))?
            .attr("value")?;
        attr.as_int()
            .or_else(|| attr.as_dense().filter(|it| it.len() == 1)?.int(0)?.try_into().ok())
    };
    constant()
        .map(Dim::new)
        .or_else(|| program.fact(value).values()?.first().copied())
        .unwrap_or(Dim::UNKNOWN)
}

fn between(start: Dim, end: Dim, step: Dim) -> Dim {
    let turns = step
        .size()
        .filter(|&step| step > 0)
        .map_or(Dim::UNKNOWN, |step| (end - start).div_ceil(step));
    if turns.is_negative() { Dim::new(0) } else { turns }
}

struct While<'p, 'a> {
    program: &'p dyn Program<'a>,
    op: Op<'a>,
    cond: Block<'a>,
    body: Block<'a>,
}

impl<'p, 'a> While<'p, 'a> {
    fn of(program: &'p dyn Program<'a>, op: Op<'a>) -> Option<While<'p, 'a>> {
        let part = |index, name| {
            let Some(block) = op.entry(index) else {
                return program.function(op, op.attr(name)?)?.entry(0);
            };
            let is_all = |call: &Op<'_>| {
                call.operand_ids() == block.argument_ids()
                    && block.last().is_some_and(|it| it.operand_ids() == call.result_ids())
            };
            let call = block
                .first()
                .filter(|&call| program.registry().has_trait(call, Trait::Call))
                .filter(is_all);
            call.map_or(Some(block), |call| {
                program.function(call, references(call).first()?)?.entry(0)
            })
        };
        Some(While { program, op, cond: part(0, "cond")?, body: part(1, "body")? })
    }

    fn origin(&self, value: Value<'a>) -> Value<'a> {
        let before = |value: &Value<'a>| {
            value
                .producer()
                .filter(|&op| matches!(role(self.program, op), Some(Counting::Same)))?
                .operand(0)
        };
        std::iter::successors(Some(value), before).take(MOST_STEPS).last().unwrap_or(value)
    }

    /// Which of the loop's values it is at the start of a turn.
    fn carried(&self, value: Value<'a>) -> Option<usize> {
        let value = self.origin(value);
        value.position().filter(|_| {
            value.producer().is_none()
                && [Some(self.cond), Some(self.body)].contains(&value.block())
        })
    }

    fn next(&self, index: usize) -> Option<Value<'a>> {
        Some(self.origin(self.body.last()?.operand(index)?))
    }

    /// A number that is the same in every turn.
    fn fixed(&self, value: Value<'a>) -> Option<Dim> {
        let outer = match self.carried(value) {
            Some(index) => self
                .op
                .operand(index)
                .filter(|_| self.next(index).and_then(|it| self.carried(it)) == Some(index))?,
            None => self.origin(value),
        };
        Some(scalar(self.program, outer))
    }

    fn turns(&self, condition: Value<'a>, depth: usize) -> Option<Dim> {
        let test = self.origin(condition).producer().filter(|_| depth < 4)?;
        match role(self.program, test)? {
            Counting::And => {
                let (a, b) = (
                    self.turns(test.operand(0)?, depth + 1)?,
                    self.turns(test.operand(1)?, depth + 1)?,
                );
                a.size()
                    .zip(b.size())
                    .map(|(a, b)| Dim::new(a.min(b)))
                    .or(a.must_equal(b).then_some(a))
            }
            Counting::AtMost(excess) => {
                let index = self.carried(test.operand(0)?)?;
                let sum = self
                    .next(index)?
                    .producer()
                    .filter(|&op| matches!(role(self.program, op), Some(Counting::Add)))?;
                let counter = sum.operands().position(|it| self.carried(it) == Some(index))?;
                let (step, limit) =
                    (self.fixed(sum.operand(1 - counter.min(1))?)?, self.fixed(test.operand(1)?)?);
                Some(between(
                    scalar(self.program, self.op.operand(index)?),
                    limit + (excess(test)? + 1),
                    step,
                ))
            }
            _ => None,
        }
    }
}
