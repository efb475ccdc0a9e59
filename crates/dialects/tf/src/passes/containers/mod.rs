//! Tensor lists and stacks become a buffer of fixed capacity and a size.
//!
//! One walk serves both. It knows the parts of each container that it has met, has `lists` or
//! `stacks` rewrite the ops on them, and has `flow` thread the parts through calls, branches and
//! loops. The old ops stay until the end, so that a value is a container just if it is known as one.

mod buffers;
mod flow;
mod lists;
mod stacks;

use mlir_analyzer_ir::{Op, OpId, ValueId, with_stack};
use mlir_analyzer_rewrite::{
    Fallible, Functions, Match, Matched, PassInfo, Run, Scope, Val, children, failure, is_private,
};
use rustc_hash::FxHashMap;

use super::handles::{Handles, is_forwarder};
use super::ops::replace_compatible;
use super::resources::{Callees, Invocation};

pub(crate) const LISTS: PassInfo = PassInfo {
    name: "tf-tensor-list-ops-decomposition",
    summary: "Turns each tensor list into a buffer and a size.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| decompose(run, Kind::List),
};

pub(crate) const STACKS: PassInfo = PassInfo {
    name: "tf-stack-ops-decomposition",
    summary: "Turns each stack into two local variables, a buffer and a size.",
    run: |run| decompose(run, Kind::Stack),
    ..LISTS
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// The parts are tensors, and each change gives new ones.
    List,
    /// The parts are the handles of variables.
    Stack,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Parts {
    buffer: ValueId,
    size: ValueId,
    /// Whether the size is always the capacity.
    is_fixed: bool,
}

impl Parts {
    fn new(buffer: Val<'_>, size: Val<'_>, is_fixed: bool) -> Parts {
        Parts { buffer: buffer.id(), size: size.id(), is_fixed }
    }

    fn values(self, m: Match<'_>) -> (Val<'_>, Val<'_>) {
        (m.val(self.buffer), m.val(self.size))
    }
}

/// What stands for a result of an op that was rewritten.
enum Outcome {
    Container(Parts),
    Tensor(ValueId),
}

impl From<Val<'_>> for Outcome {
    fn from(value: Val<'_>) -> Outcome {
        Outcome::Tensor(value.id())
    }
}

type Known = FxHashMap<ValueId, Parts>;

struct Walk<'r, 'a> {
    run: &'r mut Run<'a>,
    kind: Kind,
    known: Known,
    functions: Functions,
    /// As they were before any signature changed.
    invocations: FxHashMap<OpId, Invocation>,
    handles: Handles,
    decomposed: FxHashMap<OpId, flow::Decomposed>,
    obsolete: Vec<OpId>,
}

/// Starts at `@main`, or if there is none, at each public function that nothing refers to.
fn decompose(run: &mut Run<'_>, kind: Kind) -> Fallible {
    let (functions, handles) =
        (Functions::of(run.body, run.registry), Handles::of(run.body, run.registry));
    let is_entry = |&id: &OpId| !is_private(run.body.op(id)) && !handles.referred.contains(&id);
    let entries = || functions.defined.iter().copied().filter(is_entry).collect();
    let entries: Vec<_> = functions.named("main").map_or_else(entries, |main| vec![main]);
    let callees = Callees::of(run.body, run.registry);
    let invocations =
        run.body.walk().filter_map(|op| Some((op.id(), callees.invocation(op)?))).collect();
    let (known, decomposed, obsolete) = Default::default();
    let mut walk = Walk { run, kind, known, functions, invocations, handles, decomposed, obsolete };
    for entry in entries {
        walk.visit_inside(entry)?;
        walk.refuse_leaks(entry)?;
    }
    walk.obsolete.into_iter().rev().for_each(|op| walk.run.body.erase(op));
    Ok(())
}

impl Walk<'_, '_> {
    fn op(&self, id: OpId) -> Op<'_> {
        self.run.body.op(id)
    }

    fn visit_inside(&mut self, op: OpId) -> Fallible {
        children(self.op(op)).into_iter().try_for_each(|inner| with_stack(|| self.visit(inner)))
    }

    fn visit(&mut self, id: OpId) -> Fallible {
        let op = self.op(id);
        if is_forwarder(op) {
            self.bypass(id);
            return Ok(());
        }
        let outcomes = match self.kind {
            Kind::List if lists::is_handled(op, &self.known) => {
                self.run.edit(id, |m| lists::rewrite(m, &self.known))?
            }
            Kind::Stack if stacks::is_handled(op) => {
                self.run.edit(id, |m| stacks::rewrite(m, &self.known, &self.handles))?
            }
            _ => return self.follow(id),
        };
        for (result, outcome) in self.op(id).result_ids().to_vec().into_iter().zip(outcomes) {
            match outcome {
                Outcome::Container(parts) => _ = self.known.insert(result, parts),
                Outcome::Tensor(value) => replace_compatible(self.run.body, result, value),
            }
        }
        self.retire(id);
        Ok(())
    }

    fn bypass(&mut self, id: OpId) {
        let op = self.op(id);
        if !op.operand_ids().iter().any(|operand| self.known.contains_key(operand)) {
            return;
        }
        for (operand, result) in op.operand_ids().to_vec().into_iter().zip(op.result_ids().to_vec())
        {
            match self.known.get(&operand) {
                Some(&parts) => _ = self.known.insert(result, parts),
                None => replace_compatible(self.run.body, result, operand),
            }
        }
        self.retire(id);
    }

    /// Lets go of the operands now, so that the op counts as no user of them.
    fn retire(&mut self, op: OpId) {
        self.run.body.set_operands(op, []);
        self.obsolete.push(op);
    }

    /// Fails if `op` takes a container.
    fn refuse(&self, op: Op<'_>) -> Fallible {
        let noun = if self.kind == Kind::List { "tensor list" } else { "stack" };
        match op.operand_ids().iter().any(|operand| self.known.contains_key(operand)) {
            true => Err(failure(
                op.id(),
                format!("a {noun} that `{}` takes cannot be decomposed", op.name()),
            )),
            false => Ok(()),
        }
    }

    /// Fails if a container leaves a region of `op`.
    fn refuse_leaks(&self, op: OpId) -> Fallible {
        let blocks = self.op(op).regions().flat_map(|region| region.blocks());
        blocks.filter_map(|block| block.last()).try_for_each(|last| self.refuse(last))
    }
}

/// The parts of the first operand, or else the error `unknown`.
fn container(m: Match<'_>, known: &Known, unknown: &str) -> Matched<Parts> {
    let reason = || m.failure(format!("{unknown}: it does not come from one op that makes it"));
    known.get(&m.operand(0)?.id()).copied().ok_or_else(reason)
}
