//! Whether two ops say the same, whatever their ids, names and locations.

use rustc_hash::FxHashMap;

use super::{Block, Op, Region};
use crate::checkpoint;

impl Op<'_> {
    /// Whether the ops, with all that is in them, differ in nothing but the identity of what they
    /// define. What they use from outside must be the very same value, or else an import of the
    /// same name.
    pub fn is_equivalent(self, other: Op<'_>) -> bool {
        let (mut values, mut blocks) = (FxHashMap::default(), FxHashMap::default());
        for (ours, theirs) in self.walk().zip(other.walk()) {
            if !look_alike(ours, theirs) {
                return false;
            }
            values.extend(ours.result_ids().iter().zip(theirs.result_ids()));
            for (ours, theirs) in blocks_of(ours).zip(blocks_of(theirs)) {
                blocks.insert(ours.id(), theirs.id());
                values.extend(ours.argument_ids().iter().zip(theirs.argument_ids()));
            }
        }
        self.walk().zip(other.walk()).all(|(ours, theirs)| {
            let same_operands = ours.operands().zip(theirs.operands()).all(|(a, b)| {
                let is_outer_same =
                    || a == b || a.block().or(b.block()).is_none() && a.name() == b.name();
                values.get(&a.id()).map_or_else(is_outer_same, |&&id| id == b.id())
            });
            let mut successors = ours.successors().zip(theirs.successors());
            same_operands
                && successors.all(|(a, b)| blocks.get(&a.id()).map_or(a == b, |&id| id == b.id()))
        })
    }
}

fn blocks_of(op: Op<'_>) -> impl Iterator<Item = Block<'_>> {
    op.regions().flat_map(Region::blocks)
}

fn look_alike(ours: Op<'_>, theirs: Op<'_>) -> bool {
    checkpoint();
    let block_count = |region: Region<'_>| region.blocks().len();
    ours.name() == theirs.name()
        && ours.operand_ids().len() == theirs.operand_ids().len()
        && ours.successors().len() == theirs.successors().len()
        && ours.result_types().eq(theirs.result_types())
        && ours.attrs() == theirs.attrs()
        && ours.properties() == theirs.properties()
        && ours.form() == theirs.form()
        && ours.regions().map(block_count).eq(theirs.regions().map(block_count))
        && blocks_of(ours).zip(blocks_of(theirs)).all(|(a, b)| {
            a.argument_types().eq(b.argument_types()) && a.ops().count() == b.ops().count()
        })
}
