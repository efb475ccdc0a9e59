//! TensorFlow 1's branches and loops become `tf.IfRegion` and `tf.WhileRegion`.
//!
//! A branch or a loop with only islands in it contracts to one island, so they go from the inside
//! out. The pass fails unless nothing but islands remains.

mod branches;
mod loops;

use itertools::Itertools;
use mlir_analyzer_ir::{
    Block, BlockId, Body, NewOp, Op, OpId, Place, RegionId, Substitution, Type, Value, ValueId,
};
use mlir_analyzer_rewrite::{
    Fallible, PassInfo, Run, Scope, children, failure, insert_for, insert_value,
};
use mlir_analyzer_semantics::types::is_control;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ISLAND;
use crate::names::{tf, tf_executor};
use crate::passes::conventions::new_cast;
use crate::passes::executor::producers;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-executor-structure-control-flow",
    summary: "Turns the Switch and Merge nodes of a graph into branches and loops with regions.",
    scope: Scope::Function,
    is_exact: true,
    dialects: &["tf_executor"],
    options: &[],
    run,
};

fn run(run: &mut Run<'_>) -> Fallible {
    for graph in run.ops_named(&[tf_executor::GRAPH]).into_iter().rev() {
        if loose_node(run.body.op(graph)).is_none() {
            continue;
        }
        while branches::contract(run.body, graph) | loops::contract(run.body, run.registry, graph) {
        }
        // To go on would be unsafe: passes fold away the uses that keep an island dead.
        if let Some(node) = loose_node(run.body.op(graph)) {
            return Err(failure(
                node.id(),
                format!("this `{}` is no part of a well-nested branch or loop", node.name()),
            ));
        }
        if !sort(run.body, graph) {
            return Err(failure(graph, "a branch of this graph needs its own result"));
        }
    }
    Ok(())
}

fn nodes(graph: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    graph.entry(0).into_iter().flat_map(Block::ops)
}

fn loose_node(graph: Op<'_>) -> Option<Op<'_>> {
    let is_loose = |node: &Op<'_>| !node.is(ISLAND) && !node.is(tf_executor::CONTROL_TRIGGER);
    nodes(graph).filter(|node| node.next().is_some()).find(is_loose)
}

/// The nodes of `graph` that use `value`.
fn consumers<'a>(graph: Op<'a>, value: Value<'a>) -> impl Iterator<Item = Op<'a>> {
    value.users().filter_map(move |user| user.ancestors().find(|it| it.parent() == Some(graph)))
}

/// Each of `roots` after those of its producers that `is_wanted`. `None` if there is a cycle.
fn in_order<'a>(
    roots: impl IntoIterator<Item = Op<'a>>,
    is_wanted: impl Fn(Op<'a>) -> bool,
) -> Option<Vec<OpId>> {
    let (mut is_done, mut order) = (FxHashMap::default(), Vec::new());
    for root in roots {
        let mut pending = vec![(root, false)];
        while let Some((node, is_ready)) = pending.pop() {
            match (is_done.get(&node.id()), is_ready) {
                (_, true) => {
                    is_done.insert(node.id(), true);
                    order.push(node.id());
                }
                (Some(true), _) => {}
                (Some(false), _) => return None,
                (None, _) => {
                    is_done.insert(node.id(), false);
                    pending.push((node, true));
                    pending
                        .extend(producers(node).filter(|&it| is_wanted(it)).map(|it| (it, false)));
                }
            }
        }
    }
    Some(order)
}

fn sort(body: &mut Body, graph: OpId) -> bool {
    let block = body.op(graph).entry(0).map(Block::id);
    let Some((order, block)) = in_order(nodes(body.op(graph)), |_| true).zip(block) else {
        return false;
    };
    order.into_iter().for_each(|node| body.move_op(node, Place::End(block)));
    true
}

/// The tokens for which `members` wait, but for their own.
fn outer_controls(body: &Body, members: &[OpId]) -> Vec<ValueId> {
    let is_member: FxHashSet<_> = members.iter().copied().collect();
    let is_outer = |it: &Value<'_>| it.producer().is_none_or(|op| !is_member.contains(&op.id()));
    let operands = members.iter().flat_map(|&member| body.op(member).operands());
    operands.filter(|it| is_control(it.ty())).filter(is_outer).map(Value::id).unique().collect()
}

/// A region that is being filled with what some islands do.
struct Arm {
    source: OpId,
    region: RegionId,
    block: BlockId,
    values: Substitution,
}

impl Arm {
    fn new(body: &mut Body, source: OpId) -> Arm {
        let (region, block) = (body.new_region(), body.new_block());
        body.append_block(region, block);
        Arm { source, region, block, values: Substitution::default() }
    }

    /// Any node but an island stands for its first operand.
    fn add(&mut self, body: &mut Body, node: OpId) {
        let results = body.op(node).result_ids().to_vec();
        let mut ops = children(body.op(node));
        let given = match ops.pop() {
            Some(end) => body.op(end).operand_ids().to_vec(),
            None => body.op(node).operand(0).map_or(Vec::new(), |it| vec![it.id(); results.len()]),
        };
        ops.into_iter()
            .for_each(|op| _ = body.duplicate(op, Place::End(self.block), &mut self.values));
        for (result, value) in results.into_iter().zip(given) {
            self.values.set(result, self.values.get(value));
        }
    }

    /// Yields what stands for each value, as that type.
    fn finish(self, body: &mut Body, yielded: &[(ValueId, Type)]) -> RegionId {
        let end = Place::End(self.block);
        let fit = |&(value, ty)| as_type(body, self.source, end, self.values.get(value), ty);
        let yielded: Vec<_> = yielded.iter().map(fit).collect();
        insert_for(body, self.source, end, NewOp::new(tf::YIELD).operands(yielded));
        self.region
    }
}

fn as_type(body: &mut Body, source: OpId, place: Place, value: ValueId, ty: Type) -> ValueId {
    match body.value(value).ty() == ty {
        true => value,
        false => insert_value(body, source, place, new_cast(value, ty)),
    }
}

fn truth_type() -> Type {
    Type::tensor([], Type::int(1))
}

/// Erases nodes that only use each other, and has what waited for one wait for `control`.
fn retire(body: &mut Body, members: &[OpId], control: ValueId) {
    members.iter().rev().for_each(|&member| body.erase(member));
    for &member in members {
        if let Some(&token) = body.op(member).result_ids().last() {
            body.replace_uses(token, control);
        }
    }
}
