//! Carries types into the functions and regions that an op runs.

use std::ops::Range;

use mlir_analyzer_analysis::shapes::{is_entry_point, references};
use mlir_analyzer_ir::{Attr, Block, DYNAMIC, NewOp, Op, OpId, Place, Type, Value};
use mlir_analyzer_rewrite::{
    Fallible, Snapshot, insert_value, replace_value, signature, update_signature,
};
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_upstream::names::func;

use super::Inference;
use super::ops::forwards_from_condition;
use crate::names::tf;

/// How an op runs the functions that it names.
pub(super) enum Callees<'a> {
    /// On these of its operands.
    Call(&'a Attr, Range<usize>),
    /// One of them, on all operands but the first.
    Branches(Vec<&'a Attr>),
    Loop([&'a Attr; 2]),
    /// On a state of that many values, an element of the dataset, and the other operands.
    PerElement(&'a Attr, usize),
    /// On a host, where it receives the operands.
    Host(&'a Attr),
}

pub(super) fn callees(op: Op<'_>) -> Option<Callees<'_>> {
    let count = op.operand_ids().len();
    Some(match op.name().as_str() {
        func::CALL => Callees::Call(op.attr("callee")?, 0..count),
        tf::PARTITIONED_CALL | tf::STATEFUL_PARTITIONED_CALL | tf::LEGACY_CALL => {
            Callees::Call(op.attr("f")?, 0..count)
        }
        tf::TPU_PARTITIONED_CALL => Callees::Call(op.attr("f")?, 0..count.checked_sub(1)?),
        tf::IF | tf::STATELESS_IF => {
            Callees::Branches(vec![op.attr("then_branch")?, op.attr("else_branch")?])
        }
        tf::CASE | tf::STATELESS_CASE => {
            Callees::Branches(op.attr("branches")?.as_array()?.iter().collect())
        }
        tf::WHILE | tf::STATELESS_WHILE => Callees::Loop([op.attr("cond")?, op.attr("body")?]),
        tf::MAP_DATASET => Callees::PerElement(op.attr("f")?, 0),
        tf::TAKE_WHILE_DATASET => Callees::PerElement(op.attr("predicate")?, 0),
        tf::REDUCE_DATASET => {
            Callees::PerElement(op.attr("f")?, op.attr("Tstate")?.as_array()?.len())
        }
        tf::XLA_HOST_COMPUTE => Callees::Host(op.attr("shape_inference_graph")?),
        _ => return None,
    })
}

impl Inference<'_, '_> {
    pub(super) fn enter_regions(&mut self, id: OpId) {
        if !self.op(id).is(tf::WHILE_REGION) {
            return;
        }
        for region in 0..2 {
            let op = self.op(id);
            let Some(block) = op.entry(region) else { continue };
            let types = match op.entry(0).and_then(Block::last) {
                Some(last) if region == 1 && forwards_from_condition(op) => {
                    last.operand_types().skip(1).collect()
                }
                _ => self.loop_types(op, block.argument_types()),
            };
            for (argument, ty) in block.argument_ids().to_vec().into_iter().zip(types) {
                self.overwrite(argument, ty);
            }
        }
    }

    pub(super) fn enter_callees(&mut self, id: OpId) -> Fallible {
        if let Some(Callees::Host(callee)) = callees(self.op(id)) {
            return self
                .functions
                .referred(self.op(id), callee)
                .map_or(Ok(()), |it| self.enter_host(id, it));
        }
        for (callee, arguments) in self.calls_of(self.op(id)) {
            self.enter_function(id, callee, arguments)?;
        }
        Ok(())
    }

    /// The functions that `op` runs, with what is known of their arguments.
    fn calls_of(&self, op: Op<'_>) -> Vec<(OpId, Vec<Fact>)> {
        let facts = |range: Range<usize>| -> Vec<_> {
            op.operands().take(range.end).skip(range.start).map(|it| self.fact(it)).collect()
        };
        let with = |callee: &Attr, arguments: &dyn Fn(&[Type]) -> Vec<Fact>| {
            let callee = self.functions.referred(op, callee)?;
            Some((callee, arguments(signature(self.op(callee)).0)))
        };
        let plain = |types: Vec<Type>| types.into_iter().map(Fact::of).collect();
        match callees(op) {
            Some(Callees::Call(callee, range)) => {
                Vec::from_iter(with(callee, &|_| facts(range.clone())))
            }
            Some(Callees::Branches(all)) => {
                all.iter().filter_map(|it| with(it, &|_| facts(1..usize::MAX))).collect()
            }
            Some(Callees::Loop(both)) => {
                let types = |old: &[Type]| plain(self.loop_types(op, old.iter().copied()));
                both.iter().filter_map(|it| with(it, &types)).collect()
            }
            Some(Callees::PerElement(callee, state)) => {
                Vec::from_iter(with(callee, &|old| plain(per_element_types(op, state, old))))
            }
            _ if op.name().dialect() != "tf" || references(op).is_empty() => Vec::new(),
            // The op's shape rule knows, as for the scalars that a reducer takes.
            _ => {
                let mut snapshot = Snapshot::new(|value: Value<'_>| Fact::of(value.ty()));
                _ = snapshot.infer(op, self.run.registry);
                let typed = |facts: &[Fact], old: &[Type]| {
                    facts.iter().zip(old).map(|(fact, &ty)| fact.as_type(ty)).collect()
                };
                let calls = snapshot.calls.iter();
                calls.filter_map(|(callee, facts)| with(callee, &|old| typed(facts, old))).collect()
            }
        }
    }

    fn enter_function(&mut self, user: OpId, callee: OpId, arguments: Vec<Fact>) -> Fallible {
        let Some(entry) = self.op(callee).entry(0) else { return Ok(()) };
        let parameters = entry.argument_ids().to_vec();
        if parameters.len() != arguments.len() || self.in_progress.contains(&callee) {
            return Ok(());
        }
        if self.is_called_from_outside(callee) {
            return self.infer_if_stale(callee);
        }
        let users = self.users.get(&callee).map_or(&[][..], Vec::as_slice);
        let is_shared = users.len() > 1;
        // Comparing all calls at each of them would take time with the square of their number.
        let is_plain_call = || matches!(callees(self.op(user)), Some(Callees::Call(..)));
        let has_types = || entry.argument_types().eq(arguments.iter().map(Fact::refined_type));
        if is_shared && is_plain_call() && has_types() && !self.stale.contains(&callee) {
            return Ok(());
        }
        if is_shared && !self.are_calls_alike(user, users) {
            self.warn_of_sharing(user, callee);
            return Ok(());
        }
        let mut is_news = false;
        for (parameter, fact) in parameters.into_iter().zip(arguments) {
            is_news |= self.run.body.value(parameter).ty() != fact.refined_type();
            self.overwrite(parameter, fact.refined_type());
            is_news |= !is_shared && self.note_elements(parameter, fact);
        }
        if is_news {
            update_signature(self.run.body, callee);
            self.stale.insert(callee);
        }
        self.infer_if_stale(callee)
    }

    fn is_called_from_outside(&self, function: OpId) -> bool {
        let module = self.functions.module.map(|module| self.op(module).attrs());
        module.is_none_or(|module| is_entry_point(self.op(function).attrs(), module))
    }

    /// Whether all users are plain calls with the argument types of `call`.
    fn are_calls_alike(&self, call: OpId, users: &[(OpId, OpId)]) -> bool {
        let types = |id| match callees(self.op(id)) {
            Some(Callees::Call(_, range)) => Some(self.op(id).operand_types().take(range.end)),
            _ => None,
        };
        let Some(wanted) = types(call) else { return false };
        // From the back, since a walk refines the last call last.
        users.iter().rev().all(|&(user, _)| types(user).is_some_and(|it| it.eq(wanted.clone())))
    }

    fn warn_of_sharing(&mut self, user: OpId, callee: OpId) {
        let is_control_flow =
            matches!(callees(self.op(user)), Some(Callees::Branches(_) | Callees::Loop(_)));
        if is_control_flow && self.warned.insert(callee) {
            let name = self.op(callee).symbol_name().unwrap_or_default();
            let uses = self.users.get(&callee).map_or(0, Vec::len);
            let message = format!(
                "expected control flow function @{name} to have exactly 1 use, found {uses} uses, so \
                 its arguments keep their types"
            );
            self.run.warn(callee, message);
        }
    }

    /// Copies the constant operands of a host computation to where its function receives them.
    fn enter_host(&mut self, id: OpId, callee: OpId) -> Fallible {
        let receives = |op: &Op<'_>| op.name().starts_with(tf::_XLA_RECV_AT_HOST);
        let receiver = self.op(callee).entry(0).and_then(|entry| entry.ops().find(receives));
        let is_own = self.users.get(&callee).is_some_and(|users| users.len() == 1)
            && !self.is_called_from_outside(callee);
        let Some(receiver) = receiver.filter(|_| is_own) else { return Ok(()) };
        let copies =
            receiver.results().zip(self.op(id).operands()).filter_map(|(received, sent)| {
                let constant = sent.producer().filter(|op| op.is(tf::CONST))?;
                let new = NewOp::new(constant.name()).results([sent.ty()]);
                let new = new.attr("value", constant.attr("value")?.clone());
                (!received.is_unused() && received.ty() == sent.ty())
                    .then_some((received.id(), new))
            });
        let entry = receiver.block().map(Block::id);
        for (received, new) in copies.collect::<Vec<_>>().into_iter().rev() {
            let Some(entry) = entry else { break };
            let copy = insert_value(self.run.body, callee, Place::Start(entry), new);
            replace_value(self.run.body, received, copy);
            self.note_change();
            self.stale.insert(callee);
        }
        self.infer_if_stale(callee)
    }
}

/// The argument types of a function that a dataset op runs, which were `old`.
fn per_element_types(op: Op<'_>, state: usize, old: &[Type]) -> Vec<Type> {
    let mut types: Vec<_> = op.operand_types().skip(1).collect();
    let element =
        old.len().checked_sub(types.len()).and_then(|count| old.get(state..state + count));
    let Some(element) = element.filter(|_| state <= types.len()) else { return old.to_vec() };
    let stated = op.operand(0).and_then(element_types).filter(|it| it.len() == element.len());
    types.splice(state..state, stated.unwrap_or_else(|| element.to_vec()));
    // A state may change its shape from one element to the next.
    types[..state].copy_from_slice(&old[..state]);
    types
}

/// What the op that makes a dataset says of its elements.
fn element_types(dataset: Value<'_>) -> Option<Vec<Type>> {
    let producers = std::iter::successors(dataset.producer(), |op| op.operand(0)?.producer());
    let maker = producers.take(100).find(|op| !op.is(tf::IDENTITY))?;
    let [shapes, types] = ["output_shapes", "output_types"].map(|it| maker.attr(it)?.as_array());
    let tensor = |(shape, element): (&Attr, &Attr)| {
        let element = element.as_type()?;
        let size = |size| if size < 0 { DYNAMIC } else { size };
        Some(match shape.param("shape").and_then(Attr::as_ints) {
            Some(sizes) => Type::tensor(sizes.into_iter().map(size).collect::<Vec<_>>(), element),
            None => Type::unranked_tensor(element),
        })
    };
    shapes?.iter().zip(types?).map(tensor).collect()
}
