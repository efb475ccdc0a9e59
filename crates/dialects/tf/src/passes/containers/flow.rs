//! Threads containers through calls, branches and loops: a buffer takes its container's place, and
//! the sizes come after all other values.

use itertools::Itertools;
use mlir_analyzer_analysis::wraps_results;
use mlir_analyzer_ir::{Attr, Block, BlockId, Op, OpId, Type, ValueId};
use mlir_analyzer_rewrite::{Fallible, failure, is_private};
use mlir_analyzer_schema::OPERAND_SEGMENTS;

use super::{Kind, Parts, Walk};
use crate::names::tf;
use crate::passes::ops::{op_failure, pad_attrs, refresh_signature};
use crate::passes::resources::{Invocation, Manner, endings};

/// A container among the values that go into or come out of something.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot {
    position: usize,
    buffer: Type,
    size: Type,
    is_fixed: bool,
    /// For a stack that a function gives, the argument that it is.
    argument: Option<usize>,
}

/// What has become of a function.
#[derive(Clone)]
pub(super) struct Decomposed {
    function: OpId,
    taken: Vec<Slot>,
    /// `None` while it is being decomposed.
    given: Option<Vec<Slot>>,
}

impl Walk<'_, '_> {
    /// Visits an op that is no operation on containers.
    pub(super) fn follow(&mut self, id: OpId) -> Fallible {
        let op = self.op(id);
        if let Some(invocation) = self.invocations.get(&id).cloned() {
            return self.follow_invocation(id, &invocation);
        }
        let is_loop = op.is(tf::WHILE_REGION) && op.is_exact();
        let is_branch =
            wraps_results(op, self.run.registry) && op.name().dialect() != "tf_executor";
        match self.kind {
            // Whoever visits the region sees to its terminator.
            _ if op.next().is_none() && op.regions().len() == 0 => Ok(()),
            Kind::Stack if is_loop || is_branch => self.follow_capturing(id),
            Kind::List if is_loop => self.follow_region_loop(id),
            Kind::List if is_branch => {
                self.visit_inside(id)?;
                let given = self.give_all(endings(self.op(id)).map(Op::id).collect(), true);
                self.receive(id, &self.agreed(id, given)?);
                Ok(())
            }
            _ => {
                self.refuse(op)?;
                self.visit_inside(id)?;
                self.refuse_leaks(id)
            }
        }
    }

    fn slots(&self, values: &[ValueId]) -> Vec<Slot> {
        let body = &*self.run.body;
        let slot = |(position, value)| {
            let &Parts { buffer, size, is_fixed } = self.known.get(value)?;
            let [buffer, size] = [buffer, size].map(|part| body.value(part));
            let is_argument = self.kind == Kind::Stack && buffer.producer().is_none();
            let argument = buffer.position().filter(|_| is_argument);
            Some(Slot { position, buffer: buffer.ty(), size: size.ty(), is_fixed, argument })
        };
        values.iter().enumerate().filter_map(slot).collect()
    }

    /// Has `op` take the parts of its containers. The first `skipped` operands do not count.
    fn give(&mut self, op: OpId, skipped: usize, with_sizes: bool) -> Vec<Slot> {
        let mut operands = self.op(op).operand_ids().to_vec();
        let slots = self.slots(&operands[skipped..]);
        for slot in &slots {
            let parts = self.known[&operands[skipped + slot.position]];
            operands[skipped + slot.position] = parts.buffer;
            operands.extend(with_sizes.then_some(parts.size));
        }
        if !slots.is_empty() {
            self.run.body.set_operands(op, operands);
        }
        slots
    }

    fn give_all(&mut self, terminators: Vec<OpId>, with_sizes: bool) -> Vec<Vec<Slot>> {
        terminators.into_iter().map(|last| self.give(last, 0, with_sizes)).collect()
    }

    /// The containers that all ways through `op` give alike. Stacks may differ, until one is used.
    fn agreed(&self, op: OpId, given: Vec<Vec<Slot>>) -> Fallible<Vec<Slot>> {
        let mut given = given.into_iter();
        let mut slots = given.next().unwrap_or_default();
        let outline = |it: &Slot| (it.position, it.buffer);
        for others in given {
            if !slots.iter().map(outline).eq(others.iter().map(outline)) {
                return Err(failure(
                    op,
                    "the branches give containers of different sizes or shapes",
                ));
            }
            for (slot, other) in slots.iter_mut().zip(others) {
                slot.is_fixed &= other.is_fixed;
                slot.argument = slot.argument.filter(|_| slot.argument == other.argument);
            }
        }
        Ok(slots)
    }

    fn take(&mut self, block: BlockId, slots: &[Slot]) {
        for slot in slots {
            let buffer = self.run.body.block(block).argument_ids()[slot.position];
            let size = self.run.body.add_argument(block, slot.size, None);
            self.enter(buffer, size, slot);
        }
    }

    fn receive(&mut self, op: OpId, slots: &[Slot]) {
        for slot in slots {
            let buffer = self.op(op).result_ids()[slot.position];
            let size = self.run.body.add_result(op, slot.size);
            self.enter(buffer, size, slot);
            self.run.body.attrs_mut(op).remove("output_shapes");
        }
    }

    fn enter(&mut self, buffer: ValueId, size: ValueId, slot: &Slot) {
        self.run.body.set_type(buffer, slot.buffer);
        self.known.insert(buffer, Parts { buffer, size, is_fixed: slot.is_fixed });
    }

    /// A stack that comes out of `op` is the one that went in, or else is not known.
    fn receive_stacks(&mut self, op: OpId, passed: &[Option<Parts>], slots: &[Slot]) {
        for slot in slots {
            let result = self.op(op).result_ids()[slot.position];
            self.run.body.set_type(result, slot.buffer);
            match slot.argument.and_then(|index| *passed.get(index)?) {
                Some(parts) => self.known.insert(result, parts),
                None => self.known.remove(&result),
            };
        }
    }

    fn follow_invocation(&mut self, op: OpId, invocation: &Invocation) -> Fallible {
        let Invocation { manner, skipped, .. } = *invocation;
        if self.op(op).attr(OPERAND_SEGMENTS).is_some() {
            self.refuse(self.op(op))?;
        }
        let operands = self.op(op).operand_ids().iter().skip(skipped);
        let passed: Vec<_> = operands.map(|operand| self.known.get(operand).copied()).collect();
        let taken = self.give(op, skipped, true).into_iter();
        let taken = taken.map(|slot| Slot { argument: None, ..slot }).collect_vec();
        let mut given = Vec::new();
        for &callee in &invocation.callees {
            let (function, slots) = self.decompose_callee(op, manner, callee, &taken)?;
            if let Some(name) = self.op(function).symbol_name().filter(|_| function != callee) {
                let reference = Attr::symbol(name);
                self.run.body.attrs_mut(op).set(invocation.attrs[0], reference);
            }
            given.push(slots);
        }
        given.truncate(invocation.givers().len());
        let given = self.agreed(op, given)?;
        if manner == Manner::Loop {
            check_loop(op, &taken, &given)?;
        }
        if manner == Manner::Loop || self.kind == Kind::List {
            self.receive(op, &given);
        }
        if self.kind == Kind::Stack {
            self.receive_stacks(op, &passed, &given);
        }
        let counts = [self.op(op).operands().len(), self.op(op).results().len()];
        pad_attrs(self.run.body, op, counts);
        Ok(())
    }

    /// The function that takes the parts in place of `callee`, and the containers that it gives.
    fn decompose_callee(
        &mut self,
        op: OpId,
        manner: Manner,
        callee: OpId,
        taken: &[Slot],
    ) -> Fallible<(OpId, Vec<Slot>)> {
        if let Some(done) = self.decomposed.get(&callee).cloned() {
            let problem = match done.given {
                _ if done.taken != taken => "is also given other containers; `inline` parts them",
                Some(given) => return Ok((done.function, given)),
                None if !self.may_change(callee, taken) => return Ok((callee, Vec::new())),
                None => "is recursive, so its containers cannot be decomposed",
            };
            let name = self.op(callee).symbol_name().unwrap_or_default();
            return Err(failure(op, format!("`@{name}` {problem}")));
        }
        let function = self.own_version(manner, callee, taken);
        let mut done = Decomposed { function, taken: taken.to_vec(), given: None };
        self.decomposed.insert(callee, done.clone());
        if let Some(entry) = self.op(function).entry(0).map(Block::id) {
            self.take(entry, taken);
        }
        self.visit_inside(function)?;
        let with_sizes = self.kind == Kind::List || manner == Manner::Loop;
        let given = self.give_all(endings(self.op(function)).map(Op::id).collect(), with_sizes);
        let given = self.agreed(function, given)?;
        self.refuse_leaks_to_blocks(function)?;
        refresh_signature(self.run.body, function);
        if !taken.is_empty() {
            self.run.body.attrs_mut(function).remove("tf._input_shapes");
        }
        done.given = Some(given.clone());
        self.decomposed.insert(callee, done);
        Ok((function, given))
    }

    fn refuse_leaks_to_blocks(&self, function: OpId) -> Fallible {
        let blocks = self.op(function).regions().flat_map(|region| region.blocks());
        let mut branches = blocks.filter_map(Block::last).filter(|it| it.successors().len() > 0);
        branches.try_for_each(|branch| self.refuse(branch))
    }

    /// Whether the signature of `function` may change.
    fn may_change(&self, function: OpId, taken: &[Slot]) -> bool {
        let handle = if self.kind == Kind::List { "tf_type.variant" } else { "tf_type.resource" };
        let mut results = endings(self.op(function)).flat_map(Op::operand_types);
        !taken.is_empty() || results.any(|ty| ty.element().is(handle))
    }

    /// A function that others may call keeps its signature, and has a private copy changed.
    fn own_version(&mut self, manner: Manner, callee: OpId, taken: &[Slot]) -> OpId {
        if manner != Manner::Call || is_private(self.op(callee)) {
            return callee;
        }
        if self.may_change(callee, taken) {
            let kind = if self.kind == Kind::List { "tensorlist" } else { "stack" };
            let name = self.op(callee).symbol_name().unwrap_or_default();
            let name = format!("{name}_{kind}_decomposed");
            let copy = self.functions.add_copy(self.run.body, callee, &name);
            self.run.body.attrs_mut(copy).remove("tf_saved_model.exported_names");
            for (old, new) in self.run.body.op(callee).walk().zip(self.run.body.op(copy).walk()) {
                let invocation = self.invocations.get(&old.id()).cloned();
                self.invocations.extend(invocation.map(|it| (new.id(), it)));
            }
            return copy;
        }
        // As upstream's does, but what a saved model exports must stay public.
        let is_exported = self.op(callee).attr("tf_saved_model.exported_names").is_some();
        if self.kind == Kind::List && !is_exported {
            self.run.body.attrs_mut(callee).set("sym_visibility", Attr::string("private"));
        }
        callee
    }

    fn follow_region_loop(&mut self, op: OpId) -> Fallible {
        let entry =
            |index| self.op(op).entry(index).and_then(|it| Some((it.id(), it.last()?.id())));
        let (Some(condition), Some(body)) = (entry(0), entry(1)) else { return Ok(()) };
        let taken = self.give(op, 0, true);
        [condition.0, body.0].into_iter().for_each(|block| self.take(block, &taken));
        self.visit_inside(op)?;
        self.give(condition.1, 0, true);
        let given = self.give(body.1, 0, true);
        check_loop(op, &taken, &given)?;
        self.receive(op, &given);
        Ok(())
    }

    /// The regions of `op` may use a stack from outside, but none may pass through it.
    fn follow_capturing(&mut self, id: OpId) -> Fallible {
        let error = |op: Op<'_>, ty: Type, what: &str, index: usize| {
            let message = format!(
                "found unexpected type '{ty}' of {what} #{index}, resource type {what}s are \
                 expected to have been canonicalized away for region based control flow ops"
            );
            Err(op_failure(op, message))
        };
        if let Some(slot) = self.slots(self.op(id).operand_ids()).first() {
            return error(self.op(id), slot.buffer, "operand", slot.position);
        }
        self.visit_inside(id)?;
        let op = self.op(id);
        let given = endings(op).flat_map(|last| self.slots(last.operand_ids()));
        match given.filter_map(|slot| op.result(slot.position)).min_by_key(|it| it.position()) {
            Some(result) => error(op, result.ty(), "result", result.position().unwrap_or(0)),
            None => self.refuse_leaks(id),
        }
    }
}

/// Each container must come around to its own place, with the type that it had.
fn check_loop(op: OpId, taken: &[Slot], given: &[Slot]) -> Fallible {
    let comes_around = |(a, b): (&Slot, &Slot)| {
        (a.position, a.buffer) == (b.position, b.buffer)
            && (b.is_fixed || !a.is_fixed)
            && b.argument.is_none_or(|index| index == a.position)
    };
    match taken.len() == given.len() && taken.iter().zip(given).all(comes_around) {
        true => Ok(()),
        false => Err(failure(op, "the loop's body gives other containers than it takes")),
    }
}
