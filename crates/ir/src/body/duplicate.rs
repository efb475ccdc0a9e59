//! Copying ops within one body.

use rustc_hash::FxHashMap;

use super::{BlockId, Body, NewOp, OpId, Place, RegionId, ValueId};

/// What values and blocks stand for in the duplicates to come. Any other stands for itself.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    values: FxHashMap<ValueId, ValueId>,
    blocks: FxHashMap<BlockId, BlockId>,
}

impl Substitution {
    pub fn get(&self, value: ValueId) -> ValueId {
        self.values.get(&value).copied().unwrap_or(value)
    }

    pub fn set(&mut self, old: ValueId, new: ValueId) {
        self.values.insert(old, new);
    }
}

impl FromIterator<(ValueId, ValueId)> for Substitution {
    fn from_iter<I: IntoIterator<Item = (ValueId, ValueId)>>(pairs: I) -> Substitution {
        Substitution { values: pairs.into_iter().collect(), blocks: FxHashMap::default() }
    }
}

impl Body {
    /// Copies `op` with all that is in it, and enters what it defines in `substitution`.
    pub fn duplicate(&mut self, op: OpId, place: Place, substitution: &mut Substitution) -> OpId {
        let copy = self.duplicate_definitions(op, place, substitution);
        self.fill_operands(op, copy, substitution);
        copy
    }

    /// Appends copies of the blocks of `from` to `to`, which is another region.
    pub fn duplicate_blocks(
        &mut self,
        from: RegionId,
        to: RegionId,
        substitution: &mut Substitution,
    ) {
        for (source, copy) in self.duplicate_block_definitions(from, to, substitution) {
            self.fill_operands(source, copy, substitution);
        }
    }

    /// Operands are left for later, since a use may come before its definition.
    fn duplicate_definitions(
        &mut self,
        op: OpId,
        place: Place,
        substitution: &mut Substitution,
    ) -> OpId {
        let source = self.op(op);
        let block = |id| substitution.blocks.get(&id).copied().unwrap_or(id);
        let mut new = NewOp {
            attrs: source.attrs().clone(),
            properties: source.properties().cloned(),
            successors: source.successors().map(|it| block(it.id())).collect(),
            location: source.location().cloned(),
            origin: source.origin(),
            form: source.form().clone(),
            ..NewOp::new(source.name()).results(source.result_types())
        };
        for region in source.regions().map(|region| region.id()).collect::<Vec<_>>() {
            let copy = self.new_region();
            crate::with_stack(|| self.duplicate_block_definitions(region, copy, substitution));
            new.regions.push(copy);
        }
        let copy = self.insert(place, new);
        for (old, new) in
            self.ops[op].results.clone().into_iter().zip(self.ops[copy].results.clone())
        {
            self.values[new].name = self.values[old].name.clone();
            substitution.set(old, new);
        }
        copy
    }

    /// Gives each op directly in `from` with its copy.
    fn duplicate_block_definitions(
        &mut self,
        from: RegionId,
        to: RegionId,
        substitution: &mut Substitution,
    ) -> Vec<(OpId, OpId)> {
        let blocks = self.regions[from].blocks.clone();
        for &block in &blocks {
            let copy = self.new_block();
            self.append_block(to, copy);
            self.blocks[copy].label = self.blocks[block].label.clone();
            substitution.blocks.insert(block, copy);
            for old in self.blocks[block].arguments.clone() {
                let (ty, location) = (self.values[old].ty, self.value(old).location().cloned());
                let new = self.add_argument(copy, ty, location);
                self.values[new].name = self.values[old].name.clone();
                substitution.set(old, new);
            }
        }
        let mut pairs = Vec::new();
        for block in blocks {
            let end = Place::End(substitution.blocks[&block]);
            for op in self.block(block).ops().map(|op| op.id()).collect::<Vec<_>>() {
                pairs.push((op, self.duplicate_definitions(op, end, substitution)));
            }
        }
        pairs
    }

    fn fill_operands(&mut self, source: OpId, copy: OpId, substitution: &Substitution) {
        let pairs = self.op(source).walk().zip(self.op(copy).walk());
        for (source, copy) in pairs.map(|(a, b)| (a.id(), b.id())).collect::<Vec<_>>() {
            let operands = self.ops[source].operands.clone();
            self.set_operands(copy, operands.into_iter().map(|value| substitution.get(value)));
        }
    }
}
