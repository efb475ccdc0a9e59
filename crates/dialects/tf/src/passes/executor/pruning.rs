//! Drops the nodes that nothing needs, or that never run.

use mlir_analyzer_analysis::deadness::Deadness;
use mlir_analyzer_ir::{Attr, BlockId, Body, Op, OpId, Value};
use mlir_analyzer_rewrite::{Fallible, OptionInfo, OptionKind, PassInfo, Run, Scope};
use mlir_analyzer_semantics::types::is_control;
use rustc_hash::FxHashSet;

use super::{graphs, producers};
use crate::names::tf_executor;
use crate::passes::resources::must_execute;

const PRESERVED: OptionInfo = OptionInfo::new(
    "ops-to-preserve",
    OptionKind::Text,
    "",
    "The ops that stay even if no fetch needs them, with commas between.",
);

pub(crate) const UNNEEDED: PassInfo = PassInfo {
    name: "tf-executor-graph-pruning",
    summary: "Drops the nodes of a graph that no fetch needs.",
    scope: Scope::Function,
    is_exact: true,
    dialects: &["tf_executor"],
    options: &[PRESERVED],
    run: prune_unneeded,
};

pub(crate) const DEAD: PassInfo = PassInfo {
    name: "tf-executor-prune-dead",
    summary: "Drops the nodes of a graph that deadness analysis proves never run.",
    options: &[],
    run: prune_dead,
    ..UNNEEDED
};

const SOURCE: &str = tf_executor::NEXT_ITERATION_SOURCE;

fn prune_unneeded(run: &mut Run<'_>) -> Fallible {
    // Such a graph was imported with no word of what will be fetched.
    let is_open =
        |op: &Op<'_>| op.symbol_name() == Some("main") && op.attr("tf.entry_function").is_none();
    if let Some(function) = run.body.top().first().filter(is_open) {
        let reason = "`@main` has no `tf.entry_function`, so any node may be fetched";
        let misses = graphs(run).into_iter().take(1).map(|_| (function.origin(), reason.into()));
        run.outcome.misses.extend(misses);
        return Ok(());
    }
    let preserved = run.options.list(&PRESERVED);
    let is_kept = |op: Op<'_>| must_execute(op) || preserved.contains(&op.name().as_str());
    for graph in graphs(run) {
        keep_only(run.body, graph, |node| node.next().is_none() || node.walk().any(is_kept));
    }
    Ok(())
}

fn prune_dead(run: &mut Run<'_>) -> Fallible {
    let deadness = Deadness::of(run.body);
    let is_dead = |value: Value<'_>| deadness.is_never_live(value.id());
    for merge in run.ops_named(&[tf_executor::MERGE]) {
        let op = run.body.op(merge);
        let kept: Vec<_> =
            op.operands().filter(|&it| is_control(it.ty()) || !is_dead(it)).collect();
        let inputs = kept.iter().filter(|&&operand| !is_control(operand.ty())).count();
        let kept: Vec<_> = kept.into_iter().map(Value::id).collect();
        if inputs == 0 || kept == op.operand_ids() {
            continue;
        }
        if op.result(1).is_some_and(|index| !index.is_unused()) {
            let reason = "the Merge's index is used, so its dead inputs must keep their places";
            run.outcome.misses.push((op.origin(), reason.into()));
            continue;
        }
        if op.attr("N").is_some() {
            run.body.attrs_mut(merge).set("N", Attr::i64(inputs as i64));
        }
        run.body.set_operands(merge, kept);
    }
    // A sink has no result to tell by, and stays with its source.
    let may_run = |node: Op<'_>| node.next().is_none() || !node.results().all(is_dead);
    graphs(run).into_iter().for_each(|graph| keep_only(run.body, graph, may_run));
    Ok(())
}

/// Erases all nodes but the roots and those that they need.
fn keep_only(body: &mut Body, graph: BlockId, is_root: impl Fn(Op<'_>) -> bool) {
    let nodes = body.block(graph).ops();
    let mut pending: Vec<_> = nodes.clone().filter(|&node| is_root(node)).collect();
    let mut needed = FxHashSet::default();
    while let Some(node) = pending.pop() {
        if needed.insert(node.id()) {
            pending.extend(producers(node));
            let token = node.result(1).filter(|_| node.is(SOURCE));
            pending.extend(token.into_iter().flat_map(Value::users));
        }
    }
    let unneeded: Vec<OpId> = nodes.map(Op::id).filter(|node| !needed.contains(node)).collect();
    unneeded.into_iter().rev().for_each(|node| body.erase(node));
}
