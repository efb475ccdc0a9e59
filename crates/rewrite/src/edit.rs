//! Edits that keep what ties an op to the user's text: its origin, location and names.

use mlir_analyzer_ir::{Block, Body, NewOp, Op, OpId, Place, Region, ValueId};

/// Makes an op with the origin and the location of `source`.
pub fn insert_for(body: &mut Body, source: OpId, place: Place, mut new: NewOp) -> OpId {
    let source = body.op(source);
    (new.origin, new.location) = (source.origin(), source.location().cloned());
    body.insert(place, new)
}

/// The same for an op with one result, which is returned.
pub fn insert_value(body: &mut Body, source: OpId, place: Place, new: NewOp) -> ValueId {
    let op = insert_for(body, source, place, new);
    body.op(op).result_ids()[0]
}

/// Moves the uses of `old` to `new`, and its name too if `new` has none.
pub fn replace_value(body: &mut Body, old: ValueId, new: ValueId) {
    let name = body.value(old).name().to_owned();
    // `%3#1` names a member of a group, which a lone value cannot be.
    if body.value(new).name().is_empty() && !name.contains('#') {
        body.set_name(new, name);
    }
    body.replace_uses(old, new);
}

pub fn remove_operand(body: &mut Body, op: OpId, index: usize) {
    let mut operands = body.op(op).operand_ids().to_vec();
    operands.remove(index);
    body.set_operands(op, operands);
}

/// The ops directly in the regions of `op`.
pub fn children(op: Op<'_>) -> Vec<OpId> {
    op.regions().flat_map(Region::blocks).flat_map(Block::ops).map(Op::id).collect()
}
