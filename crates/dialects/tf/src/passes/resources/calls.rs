//! How values pass into and out of functions and regions.

use mlir_analyzer_dialects::{Registry, Symbols};
use mlir_analyzer_ir::{Attr, Block, Body, Dict, Op, OpId, Region};

use crate::shapes::references;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    Call,
    /// One of the callees runs.
    Branch,
    /// The callees are the body and then the condition.
    Loop,
}

/// An op that passes its operands to functions, and has their results as its own.
#[derive(Clone)]
pub struct Invocation {
    pub manner: Manner,
    /// How many operands come before those that are passed.
    pub skipped: usize,
    /// The attributes that name the callees.
    pub attrs: &'static [&'static str],
    pub callees: Vec<OpId>,
}

impl Invocation {
    /// The callees whose results become the op's.
    pub fn givers(&self) -> &[OpId] {
        if self.manner == Manner::Loop { &self.callees[..1] } else { &self.callees }
    }
}

/// Finds the functions that have a body.
#[derive(Default)]
pub struct Callees(Symbols);

impl Callees {
    pub fn of(body: &Body, registry: &Registry) -> Callees {
        Callees(Symbols::of(body, registry))
    }

    /// `None` too if a callee has no body, or does not take and give as many values as `op`.
    pub fn invocation(&self, op: Op<'_>) -> Option<Invocation> {
        let (manner, skipped, attrs): (_, _, &[_]) = match op.name().as_str() {
            "func.call" => (Manner::Call, 0, &["callee"]),
            "tf.PartitionedCall"
            | "tf.StatefulPartitionedCall"
            | "tf.LegacyCall"
            | "tf.BatchFunction" => (Manner::Call, 0, &["f"]),
            "tf_device.cluster_func" | "tf_device.launch_func" => (Manner::Call, 0, &["func"]),
            "tf.If" => (Manner::Branch, 1, &["then_branch", "else_branch"]),
            "tf.Case" => (Manner::Branch, 1, &["branches"]),
            "tf.While" => (Manner::Loop, 0, &["body", "cond"]),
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
    pub fn named_by(&self, op: Op<'_>) -> Vec<OpId> {
        references(op).into_iter().filter_map(|reference| self.find(op, reference)).collect()
    }

    fn find(&self, user: Op<'_>, reference: &Attr) -> Option<OpId> {
        let function = self.0.resolve(user, reference)?;
        (function.is("func.func") && function.entry(0).is_some()).then_some(function.id())
    }
}

/// The terminators that leave the regions of `op`.
pub fn endings(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    let last_ops = op.regions().flat_map(Region::blocks).filter_map(Block::last);
    last_ops.filter(|last| last.successors().len() == 0)
}

/// Whether the first results of `op` are the operands of whichever of its [`endings`] is reached.
pub fn wraps_results(op: Op<'_>) -> bool {
    let wrappers = [
        "tf.IfRegion",
        "tf.CaseRegion",
        "tf_device.launch",
        "tf_device.cluster",
        "tf_executor.graph",
        "tf_executor.island",
    ];
    op.is_exact() && wrappers.contains(&op.name().as_str())
}

/// The attributes of an argument of `function`.
pub fn argument_attrs(function: Op<'_>, index: usize) -> Option<&Dict> {
    function.attr("arg_attrs")?.as_array()?.get(index).and_then(Attr::as_dict)
}
