//! A branch is what lies between the Switches of one predicate and their Merges.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Body, Dense, NewOp, Op, OpId, Place, Type, Value};
use mlir_analyzer_rewrite::{insert_for, insert_value};
use mlir_analyzer_semantics::types::is_control;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::{tf, tf_executor};
use crate::passes::executor::structure::{
    Arm, as_type, consumers, in_order, nodes, outer_controls, retire, truth_type,
};
use crate::passes::executor::{ISLAND, Island, producers};
use crate::passes::ops::{sole_op, types_of};

/// Contracts the branches that hold only islands. Returns whether anything changed.
pub(super) fn contract(body: &mut Body, graph: OpId) -> bool {
    let mut has_changed = false;
    let switches = nodes(body.op(graph)).filter(|it| it.is(tf_executor::SWITCH)).map(Op::id);
    let mut seen = FxHashSet::default();
    for switch in switches.collect_vec().into_iter().rev() {
        if body.op(switch).block().is_none() || seen.contains(&switch) {
            continue;
        }
        let Some(predicate) = predicate_of(body.op(switch)) else { continue };
        let group = switches_on(body.op(graph), predicate);
        seen.extend(group.iter().copied());
        for branch in Branch::all(body.op(graph), &group).unwrap_or_default() {
            has_changed |= branch.contract(body, &group).is_some();
        }
        for switch in group {
            if body.op(switch).is_unused() {
                body.erase(switch);
                has_changed = true;
            }
        }
    }
    has_changed
}

/// The input of the island that gives `value`, if that only copies it.
fn copied(value: Value<'_>) -> Option<Value<'_>> {
    let island = value.producer().filter(|it| it.is(ISLAND))?;
    sole_op(island.entry(0)?).filter(|it| it.is(tf::IDENTITY))?.operand(0)
}

/// Before any copies. A loop's Switch has none.
fn predicate_of(switch: Op<'_>) -> Option<Value<'_>> {
    let source = std::iter::successors(switch.operand(1), |&it| copied(it)).last()?;
    source.producer().is_none_or(|it| !it.is(tf_executor::LOOP_COND)).then_some(source)
}

fn switches_on<'a>(graph: Op<'a>, predicate: Value<'a>) -> Vec<OpId> {
    let (mut pending, mut found) = (vec![predicate], Vec::new());
    while let Some(value) = pending.pop() {
        for node in consumers(graph, value) {
            if node.is(tf_executor::SWITCH) && node.operand(1) == Some(value) {
                found.push(node.id());
            }
            pending.extend(node.result(0).filter(|&it| copied(it) == Some(value)));
        }
    }
    found.into_iter().unique().collect()
}

/// Nodes that hang together without the Switches. One predicate may steer several such.
#[derive(Default)]
struct Branch {
    /// Those for a false predicate, and for a true one.
    islands: [Vec<OpId>; 2],
    /// Each with the position of its input on either side.
    merges: Vec<(OpId, [usize; 2])>,
}

impl Branch {
    /// `None` if a node is on both sides.
    fn all(graph: Op<'_>, switches: &[OpId]) -> Option<Vec<Branch>> {
        let body = graph.body();
        let outputs = switches.iter().flat_map(|&it| body.op(it).results().take(2).zip(0usize..));
        let (mut pending, mut sides, mut reached) =
            (outputs.collect_vec(), FxHashMap::default(), Vec::new());
        while let Some((value, side)) = pending.pop() {
            match sides.insert(value.id(), side) {
                Some(other) if other != side => return None,
                Some(_) => continue,
                None => {}
            }
            for node in consumers(graph, value) {
                reached.push(node);
                pending.extend(node.results().filter(|_| node.is(ISLAND)).map(|it| (it, side)));
            }
        }
        let side_of = |island: Op<'_>| sides.get(island.result_ids().last()?).copied();
        let (mut seen, mut branches) = (FxHashSet::default(), Vec::new());
        for start in reached {
            let (mut pending, mut branch, mut is_innermost) =
                (vec![start], Branch::default(), true);
            while let Some(node) = pending.pop() {
                if !seen.insert(node.id()) {
                    continue;
                }
                pending.extend(producers(node).filter(|&it| side_of(it).is_some()));
                let input = |side| {
                    node.operand_ids().iter().take(2).position(|it| sides.get(it) == Some(&side))
                };
                let inputs = node.operand_types().filter(|&ty| !is_control(ty)).count();
                match (side_of(node), input(0), input(1)) {
                    (Some(side), ..) => {
                        branch.islands[side].push(node.id());
                        pending.extend(node.results().flat_map(|it| consumers(graph, it)));
                    }
                    (None, Some(no), Some(yes)) if node.is(tf_executor::MERGE) && inputs == 2 => {
                        branch.merges.push((node.id(), [no, yes]));
                    }
                    _ => is_innermost = false,
                }
            }
            let is_empty = branch.merges.is_empty() && branch.islands.iter().all(Vec::is_empty);
            branches.extend((is_innermost && !is_empty).then_some(branch));
        }
        Some(branches)
    }

    fn contract(&self, body: &mut Body, switches: &[OpId]) -> Option<()> {
        let merges = self.merges.iter().map(|it| it.0);
        let members = self.islands.concat().into_iter().chain(merges.clone()).collect_vec();
        let is_member: FxHashSet<_> = members.iter().copied().collect();
        let feeding = members.iter().flat_map(|&it| producers(body.op(it))).map(Op::id);
        let switches = feeding.unique().filter(|it| switches.contains(it)).collect_vec();
        let source = *switches.first()?;
        let sorted = |side: usize| {
            in_order(self.islands[side].iter().map(|&it| body.op(it)), |it| {
                it.is(ISLAND) && is_member.contains(&it.id())
            })
        };
        let (orders, predicate) = ([sorted(0)?, sorted(1)?], body.op(source).operand(1)?.id());
        let outputs = merges.flat_map(|it| body.op(it).results().take(2));
        let outputs = outputs.filter(|it| !it.is_unused()).map(Value::id).collect_vec();
        let [no, yes] = [0, 1].map(|side| {
            let mut arm = Arm::new(body, source);
            switches.iter().chain(&orders[side]).for_each(|&node| arm.add(body, node));
            for &(merge, positions) in &self.merges {
                let (input, results) = (
                    body.op(merge).operand_ids()[positions[side]],
                    body.op(merge).result_ids().to_vec(),
                );
                arm.values.set(results[0], arm.values.get(input));
                if !body.value(results[1]).is_unused() {
                    let index = Dense::scalar(Type::int(32), positions[side] as f64);
                    let new = NewOp::new(tf::CONST).results([index.ty()]).attr("value", index);
                    arm.values
                        .set(results[1], insert_value(body, merge, Place::End(arm.block), new));
                }
            }
            let yielded = outputs.iter().copied().zip(types_of(body, &outputs)).collect_vec();
            arm.finish(body, &yielded)
        });
        let controls = outer_controls(body, &[&*members, &*switches].concat());
        let island = Island::new(body, source, Place::Before(source), &controls);
        let end = Place::End(island.block);
        // The copies keep the island dead wherever a Switch was.
        for &switch in &switches {
            let data = body.op(switch).operand_ids()[0];
            let copy = NewOp::new(tf::IDENTITY).operands([data]).results([body.value(data).ty()]);
            insert_for(body, switch, end, copy);
        }
        let new = NewOp::new(tf::IF_REGION).operands([as_type(
            body,
            source,
            end,
            predicate,
            truth_type(),
        )]);
        let new = new.attr("is_stateless", Attr::bool(false)).results(types_of(body, &outputs));
        let op = insert_for(body, source, end, new.region(yes).region(no));
        let yielded = body.op(op).result_ids().to_vec();
        let (results, control) = island.finish(body, &yielded);
        outputs.into_iter().zip(results).for_each(|(old, new)| body.replace_uses(old, new));
        retire(body, &members, control);
        Some(())
    }
}
