//! Drops the blocks that no branch reaches, and the block arguments that nothing uses.

use mlir_analyzer_ir::{Attr, BlockId, Body, Dominance, Op, OpId, RegionId};
use mlir_analyzer_schema::OPERAND_SEGMENTS;
use mlir_analyzer_semantics::Registry;

use crate::remove_operand;

/// Simplifies every region in `scope`. Returns whether anything changed.
pub(super) fn simplify(body: &mut Body, registry: &Registry, scope: OpId) -> bool {
    let regions =
        body.op(scope).walk().filter(|&op| registry.info_of(op).is_some()).flat_map(Op::regions);
    let regions: Vec<_> = regions.filter(|it| it.blocks().len() > 1).map(|it| it.id()).collect();
    let mut changed = false;
    for region in regions {
        // An op that is not known may branch anywhere, and one that is no terminator may too.
        let is_followed = |op: Op<'_>| match op.next() {
            Some(_) => op.successors().len() == 0,
            None => op.is_exact(),
        };
        if body.region(region).blocks().all(|it| it.last().is_some() && it.ops().all(is_followed)) {
            changed |= drop_unreachable_blocks(body, region);
            changed |= drop_unused_arguments(body, registry, region);
        }
    }
    changed
}

fn drop_unreachable_blocks(body: &mut Body, region: RegionId) -> bool {
    let dominance = Dominance::new(body.region(region));
    let blocks = body.region(region).blocks().map(|block| block.id());
    let unreachable: Vec<_> = blocks.filter(|&block| !dominance.is_reachable(block)).collect();
    for &block in &unreachable {
        while let Some(last) = body.block(block).last() {
            body.erase(last.id());
        }
    }
    body.retain_blocks(region, |block| dominance.is_reachable(block));
    !unreachable.is_empty()
}

/// A branch to a block.
#[derive(Clone, Copy)]
struct Edge {
    branch: OpId,
    successor: usize,
}

fn drop_unused_arguments(body: &mut Body, registry: &Registry, region: RegionId) -> bool {
    let mut incoming = std::collections::BTreeMap::<BlockId, Vec<Edge>>::new();
    for branch in body.region(region).blocks().filter_map(|block| block.last()) {
        for (successor, block) in branch.successors().enumerate().filter(|(_, it)| !it.is_entry()) {
            incoming.entry(block.id()).or_default().push(Edge { branch: branch.id(), successor });
        }
    }
    let mut changed = false;
    for (block, edges) in incoming {
        for index in (0..body.block(block).argument_ids().len()).rev() {
            if body.block(block).argument(index).is_some_and(|argument| argument.is_unused())
                && edges.iter().all(|&edge| passed_operand(body, registry, edge, index).is_some())
            {
                edges.iter().for_each(|&edge| _ = stop_passing(body, registry, edge, index));
                body.remove_argument(block, index);
                changed = true;
            }
        }
    }
    changed
}

/// The group and the position of the operand that `edge` passes as argument `index`. By upstream's
/// convention, a successor `dest` takes the operands named `destOperands`.
fn passed_operand(
    body: &Body,
    registry: &Registry,
    edge: Edge,
    index: usize,
) -> Option<(usize, usize)> {
    let branch = body.op(edge.branch);
    let def = registry.info_of(branch)?.def();
    let successor = def.successors.get(edge.successor).filter(|it| !it.variadic)?;
    let name = format!("{}Operands", successor.name);
    let group = def.operands.iter().position(|operand| operand.name == name.as_str())?;
    Some((group, def.operand_groups(branch)?.swap_remove(group).nth(index)?))
}

fn stop_passing(body: &mut Body, registry: &Registry, edge: Edge, index: usize) -> Option<()> {
    let (group, position) = passed_operand(body, registry, edge, index)?;
    remove_operand(body, edge.branch, position);
    let mut sizes = body.op(edge.branch).attr(OPERAND_SEGMENTS)?.as_ints()?;
    *sizes.get_mut(group)? -= 1;
    body.attrs_mut(edge.branch).set(OPERAND_SEGMENTS, Attr::i32_array(sizes));
    Some(())
}
