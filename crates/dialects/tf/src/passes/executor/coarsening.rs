//! Merges islands. An island joins its nearest neighbour in the order of the graph, which can
//! close no cycle, and only if the two are live in the same runs.

use itertools::Itertools;
use mlir_analyzer_analysis::deadness::{Deadness, Liveness};
use mlir_analyzer_ir::{Block, BlockId, Body, Op, OpId, Place, Value, ValueId};
use mlir_analyzer_rewrite::{Fallible, PassInfo, Run, Scope, children};
use mlir_analyzer_semantics::types::is_control;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ISLAND, Island, graphs, producers};
use crate::names::tf_executor;
use crate::passes::ops::ancestor_in;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-executor-island-coarsening",
    summary: "Merges the islands of a graph into as few as its other nodes allow.",
    scope: Scope::Function,
    is_exact: true,
    dialects: &["tf_executor"],
    options: &[],
    run: coarsen,
};

fn coarsen(run: &mut Run<'_>) -> Fallible {
    let deadness = Deadness::of(run.body);
    for graph in graphs(run) {
        let fetched = gather_fetches(run.body, graph, &deadness);
        let liveness = |node: Op<'_>| match fetched {
            Some((island, liveness)) if island == node.id() => liveness,
            _ => node.result_ids().last().and_then(|&control| deadness.liveness(control)),
        };
        let mut groups = Groups::of(run.body.block(graph), liveness);
        groups.grow();
        groups.each().for_each(|(home, members)| merge(run.body, graph, home, &members));
    }
    Ok(())
}

/// Has the fetch take all from one new island, which draws unrelated islands together.
fn gather_fetches(
    body: &mut Body,
    graph: BlockId,
    deadness: &Deadness,
) -> Option<(OpId, Option<Liveness>)> {
    let fetch = body.block(graph).last()?;
    let inner = fetch.operands().filter(|value| value.block() == fetch.block());
    let lives = inner.map(|value| deadness.liveness(value.id())).collect_vec();
    let liveness = lives.first().copied().flatten();
    if !lives.iter().all_equal() {
        return None;
    }
    let (controls, data): (Vec<_>, Vec<_>) = fetch.operands().partition(|&it| is_control(it.ty()));
    let [controls, data] = [controls, data].map(|it| it.into_iter().map(Value::id).collect_vec());
    let fetch = fetch.id();
    let island = Island::new(body, fetch, Place::Before(fetch), &controls);
    let op = island.op;
    let (results, control) = island.finish(body, &data);
    body.set_operands(fetch, results.into_iter().chain(controls.first().map(|_| control)));
    Some((op, liveness))
}

struct Node {
    op: OpId,
    is_island: bool,
    liveness: Option<Liveness>,
    producers: Vec<usize>,
    consumers: Vec<usize>,
    /// A node nearer to the one where its group sits, which has itself.
    leader: usize,
    /// The next member of its group.
    next: Option<usize>,
    /// The first and the last member of the group that sits here.
    ends: (usize, usize),
}

/// The nodes of a graph, in order.
struct Groups(Vec<Node>);

impl Groups {
    fn of(graph: Block<'_>, liveness: impl Fn(Op<'_>) -> Option<Liveness>) -> Groups {
        let indices: FxHashMap<_, usize> = graph.ops().map(Op::id).zip(0..).collect();
        let node = |(index, op): (usize, Op<'_>)| Node {
            op: op.id(),
            is_island: op.is(ISLAND) && op.is_exact(),
            liveness: liveness(op),
            producers: producers(op).map(|producer| indices[&producer.id()]).collect(),
            consumers: Vec::new(),
            leader: index,
            next: None,
            ends: (index, index),
        };
        let mut nodes: Vec<_> = graph.ops().enumerate().map(node).collect();
        for index in 0..nodes.len() {
            for producer in nodes[index].producers.clone() {
                nodes[producer].consumers.push(index);
            }
        }
        Groups(nodes)
    }

    fn home(&mut self, mut node: usize) -> usize {
        while self.0[node].leader != node {
            self.0[node].leader = self.0[self.0[node].leader].leader;
            node = self.0[node].leader;
        }
        node
    }

    fn members(&self, home: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.0[home].ends.0), |&member| self.0[member].next)
    }

    fn grow(&mut self) {
        let mut homes: Vec<_> = (0..self.0.len()).filter(|&it| self.0[it].is_island).collect();
        let mut count = usize::MAX;
        while homes.len() < count {
            count = homes.len();
            homes.iter().rev().for_each(|&home| self.join_nearest(home, true));
            homes.iter().for_each(|&home| self.join_nearest(home, false));
            homes.retain(|&home| self.0[home].leader == home);
        }
    }

    /// Moves the group at `home` down to its first consumer, or up to its last producer.
    fn join_nearest(&mut self, home: usize, downwards: bool) {
        if self.0[home].leader != home {
            return;
        }
        let edges =
            |node: usize| if downwards { &self.0[node].consumers } else { &self.0[node].producers };
        let neighbours: Vec<_> = self.members(home).flat_map(edges).copied().collect();
        let others = neighbours.into_iter().map(|it| self.home(it)).filter(|&it| it != home);
        let Some(nearest) = (if downwards { others.min() } else { others.max() }) else { return };
        if !self.0[nearest].is_island || self.0[nearest].liveness != self.0[home].liveness {
            return;
        }
        let [first, second] = [home.min(nearest), home.max(nearest)].map(|it| self.0[it].ends);
        self.0[first.1].next = Some(second.0);
        self.0[nearest].ends = (first.0, second.1);
        self.0[home].leader = nearest;
    }

    /// Each group of several islands, with the one where it sits.
    fn each(&self) -> impl Iterator<Item = (OpId, Vec<OpId>)> {
        let is_group = |&it: &usize| self.0[it].leader == it && self.0[it].ends != (it, it);
        let ops = |home| self.members(home).map(|member| self.0[member].op).collect();
        (0..self.0.len()).filter(is_group).map(move |home| (self.0[home].op, ops(home)))
    }
}

fn merge(body: &mut Body, graph: BlockId, home: OpId, members: &[OpId]) {
    let is_member: FxHashSet<_> = members.iter().copied().collect();
    let is_inside =
        |op: Op<'_>| ancestor_in(graph, op).is_some_and(|it| is_member.contains(&it.id()));
    let controls = members.iter().flat_map(|&member| body.op(member).operands());
    let controls = controls.filter(|control| !control.producer().is_some_and(is_inside));
    let controls: Vec<_> = controls.map(Value::id).unique().collect();

    let mut outputs: Vec<(ValueId, ValueId)> = Vec::new();
    for &member in members {
        let op = body.op(member);
        let yielded = op.entry(0).and_then(Block::last).map_or(&[][..], Op::operand_ids);
        // A branch's constants wait for such an island, which is dead only while it uses the Switch.
        let is_pivot = op.results().dropping_back(1).all(|it| it.is_unused())
            && op.results().last().is_some_and(|token| !token.is_unused())
            && super::producers(op).any(|it| it.is(tf_executor::SWITCH));
        for (output, inner) in op.result_ids().iter().copied().zip(yielded.to_vec()).collect_vec() {
            body.replace_uses_if(output, inner, is_inside);
            outputs
                .extend((is_pivot || !body.value(output).is_unused()).then_some((output, inner)));
        }
    }
    let island = Island::new(body, home, Place::Before(home), &controls);
    for &member in members {
        for op in children(body.op(member)).into_iter().dropping_back(1) {
            body.move_op(op, Place::End(island.block));
        }
    }
    let (results, control) = island.finish(body, &outputs.iter().map(|it| it.1).collect_vec());
    outputs.iter().zip(results).for_each(|(&(old, _), new)| body.replace_uses(old, new));
    members.iter().rev().for_each(|&member| body.erase(member));
    for &member in members {
        if let Some(&old) = body.op(member).result_ids().last() {
            body.replace_uses(old, control);
        }
    }
}
