//! Copying ops from one body into another.

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use super::{
    Block, BlockId, Body, NewOp, Op, OpId, Origin, Place, Region, RegionId, Value, ValueId,
};
use crate::checkpoint;

/// What the entities of a source body have become in a target body.
#[derive(Debug, Default)]
pub struct Mapping {
    values: ArenaMap<ValueId, ValueId>,
    blocks: FxHashMap<BlockId, BlockId>,
    holes: Vec<OpId>,
    part: Option<u32>,
}

impl Mapping {
    /// A mapping whose copies have their source op, in the body numbered `part`, as their origin.
    /// Otherwise copies keep the origin of their source.
    pub fn marking(part: u32) -> Mapping {
        Mapping { part: Some(part), ..Mapping::default() }
    }

    pub fn get(&self, source: ValueId) -> Option<ValueId> {
        self.values.get(source).copied()
    }

    /// Says what `source` stands for in the copies to come.
    pub fn set(&mut self, source: ValueId, target: ValueId) {
        self.values.insert(source, target);
    }

    /// The copies of the holes, in order.
    pub fn holes(&self) -> &[OpId] {
        &self.holes
    }
}

impl Body {
    /// Copies `op`, an op of another body, with all that is in it. An operand that `mapping` does
    /// not have becomes an import, until its definition is copied too.
    pub fn copy_op(&mut self, op: Op<'_>, place: Place, mapping: &mut Mapping) -> OpId {
        checkpoint();
        let mut new = NewOp::new(op.name()).results(op.result_types());
        new.operands = op.operands().map(|value| self.mapped_value(value, mapping)).collect();
        new.successors = op.successors().map(|block| self.mapped_block(block, mapping)).collect();
        new.regions = op.regions().map(|region| self.copy_region(region, mapping)).collect();
        new.attrs = op.attrs().clone();
        new.properties = op.properties().cloned();
        new.location = op.location().cloned();
        new.form = op.form().clone();
        new.origin = match mapping.part {
            Some(part) => Origin { part, op: super::index_of(op.id()) as u32 },
            None => op.origin(),
        };
        let copy = self.insert(place, new);
        for (index, result) in op.results().enumerate() {
            self.define(result, self.ops[copy].results[index], mapping);
        }
        mapping.holes.extend(op.as_hole().map(|_| copy));
        copy
    }

    /// Copies a region of another body; the copy belongs to no op yet.
    fn copy_region(&mut self, region: Region<'_>, mapping: &mut Mapping) -> RegionId {
        let copy = self.new_region();
        for block in region.blocks() {
            let target = self.mapped_block(block, mapping);
            self.append_block(copy, target);
            self.set_label(target, block.label());
            for argument in block.arguments() {
                let value = self.add_argument(target, argument.ty(), argument.location().cloned());
                self.define(argument, value, mapping);
            }
            crate::with_stack(|| {
                for op in block.ops() {
                    self.copy_op(op, Place::End(target), mapping);
                }
            });
        }
        copy
    }

    fn define(&mut self, source: Value<'_>, target: ValueId, mapping: &mut Mapping) {
        self.values[target].name = source.body.values[source.id].name.clone();
        if let Some(stand_in) = mapping.values.insert(source.id(), target) {
            self.replace_uses(stand_in, target);
        }
    }

    fn mapped_value(&mut self, source: Value<'_>, mapping: &mut Mapping) -> ValueId {
        *mapping
            .values
            .entry(source.id())
            .or_insert_with(|| self.add_import(source.name(), source.ty()))
    }

    fn mapped_block(&mut self, source: Block<'_>, mapping: &mut Mapping) -> BlockId {
        *mapping.blocks.entry(source.id()).or_insert_with(|| self.new_block())
    }
}
