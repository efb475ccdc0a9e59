//! A loop is what lies between the Enters of one frame and its Exits.

use itertools::Itertools;
use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_ir::{Attr, Body, NewOp, Op, OpId, Place, Value, ValueId, index_of};
use mlir_analyzer_rewrite::{children, insert_for};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::is_control;
use rustc_hash::FxHashSet;

use crate::names::{tf, tf_executor};
use crate::passes::executor::structure::{
    Arm, as_type, consumers, in_order, nodes, outer_controls, retire, truth_type,
};
use crate::passes::executor::{ISLAND, Island};
use crate::passes::ops::text;

/// Contracts the loops that hold only islands. Returns whether there was one.
pub(super) fn contract(body: &mut Body, registry: &Registry, graph: OpId) -> bool {
    let enters = nodes(body.op(graph)).filter(|it| it.is(tf_executor::ENTER));
    let frames =
        enters.map(|it| (text(it, "frame_name").map(str::to_owned), it.id())).into_group_map();
    let mut has_changed = false;
    for (_, enters) in frames.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        if let Some(found) = Frame::of(body.op(graph), &enters, registry) {
            found.contract(body);
            has_changed = true;
        }
    }
    has_changed
}

/// A value that goes round.
struct Carried {
    first: ValueId,
    /// The result of its Merge.
    current: ValueId,
    next: ValueId,
}

struct Frame {
    members: Vec<OpId>,
    carried: Vec<Carried>,
    /// The LoopCond.
    test: OpId,
    /// The nodes of the condition, and of the body, in order and without the Merges.
    parts: [Vec<OpId>; 2],
    /// The result of each Exit, with the number of the value that it gives.
    exits: Vec<(ValueId, usize)>,
}

/// `starts` and the nodes that depend on them, up to the Exits.
fn downstream<'a>(graph: Op<'a>, mut pending: Vec<Op<'a>>) -> Vec<Op<'a>> {
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(node) = pending.pop() {
        if seen.insert(node.id()) {
            found.push(node);
            let results = node.results().filter(|_| !node.is(tf_executor::EXIT));
            pending.extend(results.flat_map(|it| consumers(graph, it)));
        }
    }
    found
}

impl Frame {
    fn of(graph: Op<'_>, enters: &[OpId], registry: &Registry) -> Option<Frame> {
        let body = graph.body();
        let inside = downstream(graph, enters.iter().map(|&it| body.op(it)).collect());
        let named = |name: &'static str| inside.iter().copied().filter(move |it| it.is(name));
        let test = named(tf_executor::LOOP_COND).exactly_one().ok()?;
        let (mut members, mut carried) =
            (inside.iter().map(|it| it.id()).collect_vec(), Vec::new());
        for merge in named(tf_executor::MERGE).sorted_by_key(|it| index_of(it.id())) {
            let input =
                |name| merge.operands().take(2).filter_map(Value::producer).find(|it| it.is(name));
            let (enter, source) =
                (input(tf_executor::ENTER)?, input(tf_executor::NEXT_ITERATION_SOURCE)?);
            let sink = source.result(1)?.sole_user().filter(|it| members.contains(&it.id()))?;
            let is_plain =
                merge.operand_types().skip(2).all(is_control) && merge.result(1)?.is_unused();
            source.result(0)?.sole_user().filter(|_| is_plain)?;
            let [first, current, next] =
                [enter.operand(0)?, merge.result(0)?, sink.operand(1)?].map(Value::id);
            carried.push(Carried { first, current, next });
            members.push(source.id());
        }
        let is_in_place = |node: &Op<'_>| match node.name().as_str() {
            tf_executor::ENTER => {
                let is_constant = node.attr("is_constant").and_then(Attr::as_bool) == Some(true);
                let mut users = node.results().flat_map(Value::users);
                enters.contains(&node.id())
                    && (is_constant || users.all(|it| it.is(tf_executor::MERGE)))
            }
            tf_executor::SWITCH => {
                let mut leaving = node.results().take(1).flat_map(Value::users);
                node.operand(1) == test.result(0) && leaving.all(|it| it.is(tf_executor::EXIT))
            }
            ISLAND | tf_executor::MERGE | tf_executor::LOOP_COND | tf_executor::EXIT => true,
            name => name == tf_executor::NEXT_ITERATION_SINK,
        };
        if !inside.iter().all(is_in_place)
            || named(tf_executor::NEXT_ITERATION_SINK).count() != carried.len()
        {
            return None;
        }
        let exit = |exit: Op<'_>| {
            let input = exit.operand(0).filter(|it| it.position() == Some(0))?;
            let value = input.producer().filter(|it| it.is(tf_executor::SWITCH))?.operand(0)?.id();
            Some((exit.result(0)?.id(), carried.iter().position(|it| it.current == value)?))
        };
        let exits = named(tf_executor::EXIT).map(exit).collect::<Option<_>>()?;

        let ids = |nodes: &[Op<'_>]| nodes.iter().map(|it| it.id()).collect::<FxHashSet<_>>();
        let (is_inside, is_late) =
            (ids(&inside), ids(&downstream(graph, named(tf_executor::SWITCH).collect())));
        let is_copied = |it: Op<'_>| {
            let is_joint =
                it.is(tf_executor::MERGE) || it.is(tf_executor::EXIT) || it.result_ids().is_empty();
            is_inside.contains(&it.id()) && !is_joint
        };
        let order = in_order(inside.iter().copied().filter(|&it| is_copied(it)), is_copied)?;
        let (late, early): (Vec<_>, Vec<_>) =
            order.into_iter().partition(|it| is_late.contains(it));
        // The body computes again what it takes from the condition, which nothing may notice.
        let taken =
            late.iter().map(|&it| body.op(it)).chain(named(tf_executor::NEXT_ITERATION_SINK));
        let data = |node: Op<'_>| match node.is(tf_executor::SWITCH) {
            true => node.operand_ids()[..1].to_vec(),
            false => node
                .walk()
                .flat_map(Op::operands)
                .filter(|it| !is_control(it.ty()))
                .map(Value::id)
                .collect(),
        };
        let mut needed: FxHashSet<_> = taken.flat_map(data).collect();
        let mut again = Vec::new();
        for node in early.iter().rev().map(|&it| body.op(it)) {
            if node.result_ids().iter().any(|it| needed.contains(it)) {
                needed.extend(data(node));
                again.push(node.id());
            }
        }
        let repeated =
            again.iter().flat_map(|&it| children(body.op(it)).into_iter().dropping_back(1));
        let is_harmless = |op: Op<'_>| op.is(tf::IDENTITY) || is_pure(op, registry);
        if !repeated.into_iter().all(|op| is_harmless(body.op(op))) {
            return None;
        }
        let parts = [early, again.into_iter().rev().chain(late).collect()];
        Some(Frame { members, carried, test: test.id(), parts, exits })
    }

    fn contract(&self, body: &mut Body) {
        let source = self.test;
        let types = self.carried.iter().map(|it| body.value(it.current).ty()).collect_vec();
        let next = self.carried.iter().map(|it| it.next).zip(types.clone()).collect();
        let yielded = [vec![(body.op(source).result_ids()[0], truth_type())], next];
        let [condition, round] = [0, 1].map(|part| {
            let mut arm = Arm::new(body, source);
            for (carried, &ty) in self.carried.iter().zip(&types) {
                arm.values.set(carried.current, body.add_argument(arm.block, ty, None));
            }
            self.parts[part].iter().for_each(|&node| arm.add(body, node));
            arm.finish(body, &yielded[part])
        });
        let controls = outer_controls(body, &self.members);
        let island = Island::new(body, source, Place::Before(source), &controls);
        let end = Place::End(island.block);
        let first = self
            .carried
            .iter()
            .zip(&types)
            .map(|(it, &ty)| as_type(body, source, end, it.first, ty));
        let new = NewOp::new(tf::WHILE_REGION).operands(first.collect_vec()).results(types);
        let new = new.attr("is_stateless", Attr::bool(false)).attr("shape_invariant", Attr::unit());
        let op = insert_for(body, source, end, new.region(condition).region(round));
        let last = |&(exit, index): &(ValueId, usize)| {
            let (value, ty) = (body.op(op).result_ids()[index], body.value(exit).ty());
            as_type(body, source, end, value, ty)
        };
        let last = self.exits.iter().map(last).collect_vec();
        let (results, control) = island.finish(body, &last);
        self.exits.iter().zip(results).for_each(|(exit, new)| body.replace_uses(exit.0, new));
        retire(body, &self.members, control);
    }
}
