//! How values pass into and out of functions and regions.

use mlir_analyzer_analysis::shapes::references;
use mlir_analyzer_ir::{Attr, Block, Body, Op, OpId, Region};
use mlir_analyzer_semantics::{Registry, Symbols};
use mlir_analyzer_upstream::names::func;

use crate::names::{tf, tf_device};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Manner {
    Call,
    /// One of the callees runs.
    Branch,
    /// The callees are the body and then the condition.
    Loop,
}

/// An op that passes its operands to functions, and has their results as its own.
#[derive(Clone)]
pub(crate) struct Invocation {
    pub manner: Manner,
    /// How many operands come before those that are passed.
    pub skipped: usize,
    /// The attributes that name the callees.
    pub attrs: &'static [&'static str],
    pub callees: Vec<OpId>,
}

impl Invocation {
    /// The callees whose results become the op's.
    pub(crate) fn givers(&self) -> &[OpId] {
        if self.manner == Manner::Loop { &self.callees[..1] } else { &self.callees }
    }
}

/// Finds the functions that have a body.
#[derive(Default)]
pub(crate) struct Callees(Symbols);

impl Callees {
    pub(crate) fn of(body: &Body, registry: &Registry) -> Callees {
        Callees(Symbols::of(body, registry))
    }

    /// `None` too if a callee has no body, or does not take and give as many values as `op`.
    pub(crate) fn invocation(&self, op: Op<'_>) -> Option<Invocation> {
        let (manner, skipped, attrs): (_, _, &[_]) = match op.name().as_str() {
            func::CALL => (Manner::Call, 0, &["callee"]),
            tf::PARTITIONED_CALL
            | tf::STATEFUL_PARTITIONED_CALL
            | tf::LEGACY_CALL
            | tf::BATCH_FUNCTION => (Manner::Call, 0, &["f"]),
            tf_device::CLUSTER_FUNC | tf_device::LAUNCH_FUNC => (Manner::Call, 0, &["func"]),
            tf::IF => (Manner::Branch, 1, &["then_branch", "else_branch"]),
            tf::CASE => (Manner::Branch, 1, &["branches"]),
            tf::WHILE => (Manner::Loop, 0, &["body", "cond"]),
            _ => return None,
        };
        let mut callees = Vec::new();
        for name in attrs {
            let attr = op.attr(name)?;
            for reference in attr.as_array().unwrap_or(std::slice::from_ref(attr)) {
                callees.push(self.find(op, reference)?);
            }
        }
        let passed = op.operand_ids().len().checked_sub(skipped)?;
        let given = op.result_ids().len();
        let invocation = Invocation { manner, skipped, attrs, callees };
        let takes = |&id: &OpId| op.body().op(id).entry(0).map(|it| it.arguments().len());
        let gives = |&id: &OpId| endings(op.body().op(id)).all(|it| it.operands().len() == given);
        let fits = invocation.callees.iter().all(|id| takes(id) == Some(passed))
            && (manner != Manner::Loop || passed == given && invocation.callees.len() == 2)
            && invocation.givers().iter().all(gives);
        (fits && op.is_exact()).then_some(invocation)
    }

    /// The functions that any attribute of `op` names.
    pub(crate) fn named_by(&self, op: Op<'_>) -> Vec<OpId> {
        references(op).into_iter().filter_map(|reference| self.find(op, reference)).collect()
    }

    fn find(&self, user: Op<'_>, reference: &Attr) -> Option<OpId> {
        let function = self.0.resolve(user, reference)?;
        (function.is(func::FUNC) && function.entry(0).is_some()).then_some(function.id())
    }
}

/// The terminators that leave the regions of `op`.
pub(crate) fn endings(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    let last_ops = op.regions().flat_map(Region::blocks).filter_map(Block::last);
    last_ops.filter(|last| last.successors().len() == 0)
}
