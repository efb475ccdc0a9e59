//! Shows each value of a run to an observer, with the loops and calls in which it is made.

use std::cell::{Cell, RefCell};

use mlir_analyzer_ir::{Op, OpId, Region, RegionId, Type, ValueId};

use crate::budget;
use crate::fault::Result;
use crate::value::Value;

pub trait Observer {
    /// A function is about to run. If its invented inputs make it trap, it starts again.
    fn start(&mut self, function: Op<'_>);

    /// A fault ends the run.
    fn see(&mut self, event: &Event<'_>) -> Result<()>;
}

/// An op has given its results, or a block has got its arguments.
pub struct Event<'a> {
    pub op: Option<Op<'a>>,
    pub operands: &'a [Value],
    pub names: &'a [ValueId],
    pub values: &'a [Value],
    /// Whether other ops have made the values, as for a call or a loop.
    pub is_passed_on: bool,
    running: &'a [Running],
}

/// An op in whose region or callee a value is made.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub op: OpId,
    /// Of a loop, from 0.
    pub turn: Option<u64>,
    pub is_call: bool,
}

impl Event<'_> {
    /// The loops and calls around it, the innermost first.
    pub fn frames(&self) -> Vec<Frame> {
        let frames = self.running.iter().rev().map(|it| it.frame);
        frames.filter(|it| it.turn.is_some() || it.is_call).collect()
    }
}

struct Running {
    frame: Frame,
    /// How often it has entered each region.
    entries: Vec<(RegionId, u64)>,
    /// The turns that all loops had taken when it started.
    earlier_turns: u64,
}

pub(crate) type Listener<'a> = &'a dyn Fn(&Event<'_>) -> Result<()>;

pub(crate) struct Tracer<'a> {
    listener: Listener<'a>,
    running: RefCell<Vec<Running>>,
    /// The depth of the op whose region is run for each element. Nothing within it is shown.
    muted_by: Cell<Option<usize>>,
}

impl<'a> Tracer<'a> {
    pub(crate) fn new(listener: Listener<'a>) -> Tracer<'a> {
        Tracer { listener, running: RefCell::default(), muted_by: Cell::default() }
    }

    pub(crate) fn begin(&self, op: Op<'_>) {
        self.running.borrow_mut().push(Running {
            frame: Frame { op: op.id(), turn: None, is_call: false },
            entries: Vec::new(),
            earlier_turns: budget::turns_taken(),
        });
    }

    /// `results` are absent if the op has failed.
    pub(crate) fn end(
        &self,
        op: Op<'_>,
        operands: &[Value],
        results: Option<&[Value]>,
    ) -> Result<()> {
        let ended = self.running.borrow_mut().pop();
        self.muted_by.update(|depth| depth.filter(|&it| it <= self.running.borrow().len()));
        let is_passed_on = ended.is_some_and(|it| !it.entries.is_empty());
        results.map_or(Ok(()), |values| {
            self.show(Some(op), operands, op.result_ids(), values, is_passed_on)
        })
    }

    pub(crate) fn enter(&self, region: Region<'_>) {
        let mut all = self.running.borrow_mut();
        let depth = all.len();
        let Some(running) = all.last_mut().filter(|_| self.muted_by.get().is_none()) else {
            return;
        };
        let Some(owner) = region.parent() else { return };
        let is_own = owner.id() == running.frame.op;
        if is_own && is_per_element(owner, region) {
            return self.muted_by.set(Some(depth));
        }
        let known = running.entries.iter().rposition(|it| it.0 == region.id());
        let turn = known.map_or(0, |at| running.entries[at].1);
        match known {
            Some(at) => running.entries[at].1 += 1,
            // A graph has a region for each node, and only the last is kept.
            None if !is_own && owner.symbol_name().is_none() => {
                running.entries = vec![(region.id(), 1)]
            }
            None => running.entries.push((region.id(), 1)),
        }
        running.frame.is_call = owner.symbol_name().is_some();
        let has_turned = turn > 0 || budget::turns_taken() > running.earlier_turns;
        running.frame.turn = (has_turned && (is_own || running.frame.is_call)).then_some(turn);
    }

    /// A node of a graph is not applied: its results are what its region gives.
    pub(crate) fn leave(&self, region: Region<'_>, values: &[Value]) -> Result<()> {
        let innermost = self.running.borrow().last().map(|it| it.frame.op);
        let is_node =
            |op: &Op<'_>| op.parent().map(Op::id) == innermost && op.symbol_name().is_none();
        let node = region.parent().filter(is_node);
        node.map_or(Ok(()), |op| self.show(Some(op), &[], op.result_ids(), values, true))
    }

    pub(crate) fn arguments(&self, names: &[ValueId], values: &[Value]) -> Result<()> {
        self.show(None, &[], names, values, true)
    }

    fn show(
        &self,
        op: Option<Op<'_>>,
        operands: &[Value],
        names: &[ValueId],
        values: &[Value],
        is_passed_on: bool,
    ) -> Result<()> {
        if self.muted_by.get().is_some() {
            return Ok(());
        }
        let running = &self.running.borrow();
        (self.listener)(&Event { op, operands, names, values, is_passed_on, running })
    }
}

/// As those of a reduction or a sort, which take single elements of the op's tensors.
fn is_per_element(op: Op<'_>, region: Region<'_>) -> bool {
    let has_axes = |ty: Type| ty.is_shaped() && ty.rank() != Some(0);
    let takes_elements = region.entry().is_some_and(|block| {
        !block.argument_ids().is_empty() && !block.argument_types().any(has_axes)
    });
    takes_elements && !op.result_ids().is_empty() && op.operand_types().any(has_axes)
}
