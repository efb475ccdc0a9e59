//! Building and changing a body.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{
    BlockData, BlockId, Body, Def, Form, Link, Op, OpData, OpId, Origin, RareParts, RegionData,
    RegionId, Use, Uses, ValueData, ValueId,
};
use crate::{Attr, Dict, Name, Type};

/// An op that is yet to be made.
#[derive(Clone, Debug)]
pub struct NewOp {
    pub name: Name,
    pub operands: SmallVec<[ValueId; 4]>,
    pub result_types: SmallVec<[Type; 2]>,
    pub attrs: Dict,
    pub properties: Option<Attr>,
    /// Regions that belong to no op yet.
    pub regions: SmallVec<[RegionId; 4]>,
    pub successors: SmallVec<[BlockId; 4]>,
    pub location: Option<Attr>,
    pub origin: Origin,
    pub form: Form,
}

impl NewOp {
    pub fn new(name: impl Into<Name>) -> NewOp {
        NewOp {
            name: name.into(),
            operands: SmallVec::new(),
            result_types: SmallVec::new(),
            attrs: Dict::default(),
            properties: None,
            regions: SmallVec::new(),
            successors: SmallVec::new(),
            location: None,
            origin: Origin::default(),
            form: Form::Exact,
        }
    }

    #[must_use]
    pub fn operands(mut self, operands: impl IntoIterator<Item = ValueId>) -> NewOp {
        self.operands.extend(operands);
        self
    }

    #[must_use]
    pub fn results(mut self, types: impl IntoIterator<Item = Type>) -> NewOp {
        self.result_types.extend(types);
        self
    }

    #[must_use]
    pub fn attr(mut self, name: &str, value: impl Into<Attr>) -> NewOp {
        self.attrs.set(name, value);
        self
    }

    #[must_use]
    pub fn region(mut self, region: RegionId) -> NewOp {
        self.regions.push(region);
        self
    }
}

/// Where an op goes.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Start(BlockId),
    End(BlockId),
    Before(OpId),
    After(OpId),
}

impl Body {
    /// A region with no blocks, to be given to a [`NewOp`].
    pub fn new_region(&mut self) -> RegionId {
        self.regions.alloc(RegionData::default())
    }

    /// A block that is in no region yet.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks.alloc(BlockData::default())
    }

    /// Puts `block` last in `region`, taking it out of the region that had it.
    pub fn append_block(&mut self, region: RegionId, block: BlockId) {
        self.detach_block(block);
        self.blocks[block].parent = Some(region);
        self.regions[region].blocks.push(block);
    }

    pub fn detach_block(&mut self, block: BlockId) {
        if let Some(region) = self.blocks[block].parent.take() {
            let blocks = &mut self.regions[region].blocks;
            if let Some(position) = blocks.iter().position(|&other| other == block) {
                blocks.remove(position);
            }
        }
    }

    /// Takes out of `region` the blocks that `stays` does not pick.
    pub fn retain_blocks(&mut self, region: RegionId, stays: impl Fn(BlockId) -> bool) {
        self.regions[region].blocks.retain(|&mut block| {
            self.blocks[block].parent = stays(block).then_some(region);
            self.blocks[block].parent.is_some()
        });
    }

    /// Puts the blocks of `from` last in `to`.
    pub fn move_blocks(&mut self, from: RegionId, to: RegionId) {
        for block in std::mem::take(&mut self.regions[from].blocks) {
            self.blocks[block].parent = Some(to);
            self.regions[to].blocks.push(block);
        }
    }

    /// Runs `work` on the body as if it held only `op`, which `work` must leave in place.
    pub fn with_only<T>(&mut self, op: OpId, work: impl FnOnce(&mut Body) -> T) -> T {
        let next = self.op(op).next().map(|next| Place::Before(next.id()));
        let home = next.or(self.op(op).block().map(|block| Place::End(block.id())));
        let alone = self.new_block();
        self.move_op(op, Place::End(alone));
        let top = std::mem::replace(&mut self.top, alone);
        let result = work(self);
        self.top = top;
        home.into_iter().for_each(|place| self.move_op(op, place));
        result
    }

    pub fn set_label(&mut self, block: BlockId, label: impl Into<SmolStr>) {
        self.blocks[block].label = label.into();
    }

    fn new_value(&mut self, ty: Type, def: Def) -> ValueId {
        self.values.alloc(ValueData { ty, def, name: SmolStr::default(), uses: Uses::Zero })
    }

    pub fn add_argument(&mut self, block: BlockId, ty: Type, location: Option<Attr>) -> ValueId {
        let index = self.blocks[block].arguments.len();
        let value = self.new_value(ty, Def::Argument(block, index as u32));
        self.blocks[block].arguments.push(value);
        self.set_argument_location(value, location);
        value
    }

    pub fn set_argument_location(&mut self, argument: ValueId, location: Option<Attr>) {
        let Def::Argument(block, index) = self.values[argument].def else { return };
        let (locations, index) = (&mut self.blocks[block].argument_locations, index as usize);
        if location.is_some() || index < locations.len() {
            locations.resize(locations.len().max(index + 1), None);
            locations[index] = location;
        }
    }

    /// Removes an argument that nothing uses.
    pub fn remove_argument(&mut self, block: BlockId, index: usize) {
        let data = &mut self.blocks[block];
        data.arguments.remove(index);
        if index < data.argument_locations.len() {
            data.argument_locations.remove(index);
        }
        for (index, &value) in data.arguments.iter().enumerate().skip(index) {
            self.values[value].def = Def::Argument(block, index as u32);
        }
    }

    pub fn add_result(&mut self, op: OpId, ty: Type) -> ValueId {
        let value = self.new_value(ty, Def::Result(op, self.ops[op].results.len() as u32));
        self.ops[op].results.push(value);
        value
    }

    /// Removes a result that nothing uses.
    pub fn remove_result(&mut self, op: OpId, index: usize) {
        self.ops[op].results.remove(index);
        for (index, &value) in self.ops[op].results.iter().enumerate().skip(index) {
            self.values[value].def = Def::Result(op, index as u32);
        }
    }

    pub fn add_import(&mut self, name: impl Into<SmolStr>, ty: Type) -> ValueId {
        let value = self.new_value(ty, Def::Import);
        self.values[value].name = name.into();
        self.imports.push(value);
        value
    }

    /// Forgets the imports that nothing uses any more.
    pub(super) fn drop_unused_imports(&mut self) {
        self.imports.retain(|&value| self.values[value].uses.iter().len() != 0);
    }

    pub fn set_type(&mut self, value: ValueId, ty: Type) {
        self.values[value].ty = ty;
    }

    pub fn set_name(&mut self, value: ValueId, name: impl Into<SmolStr>) {
        self.values[value].name = name.into();
    }

    /// Makes an op and puts it at `place`.
    pub fn insert(&mut self, place: Place, new: NewOp) -> OpId {
        let NewOp { regions, successors, properties, form, .. } = new;
        let is_common = regions.is_empty()
            && successors.is_empty()
            && properties.is_none()
            && matches!(form, Form::Exact);
        let op = super::id_at(self.ops.len());
        self.has_binders |=
            matches!(form, Form::Binder) || matches!(&form, Form::Loose(it) if it.is_function);
        for &region in &regions {
            self.regions[region].parent = Some(op);
        }
        for &block in &successors {
            self.blocks[block].incoming += 1;
        }
        for (index, &value) in new.operands.iter().enumerate() {
            self.values[value].uses.push(Use { op, operand: index as u32 });
        }
        let result = |(index, &ty)| self.new_value(ty, Def::Result(op, index as u32));
        let results = new.result_types.iter().enumerate().map(result).collect();
        self.ops.alloc(OpData {
            name: new.name,
            operands: new.operands,
            results,
            attrs: new.attrs,
            location: new.location,
            origin: new.origin,
            rare: (!is_common)
                .then(|| Box::new(RareParts { regions, successors, properties, form })),
            parent: Link::new(None),
            previous: Link::new(None),
            next: Link::new(None),
        });
        self.move_op(op, place);
        op
    }

    /// Next to an op that is itself in no block, `op` ends up in none.
    pub fn move_op(&mut self, op: OpId, place: Place) {
        if matches!(place, Place::Before(other) | Place::After(other) if other == op) {
            return;
        }
        self.detach(op);
        let (block, previous, next) = match place {
            Place::Start(block) => (Some(block), None, self.blocks[block].first),
            Place::End(block) => (Some(block), self.blocks[block].last, None),
            Place::Before(next) => {
                (self.ops[next].parent.get(), self.ops[next].previous.get(), Some(next))
            }
            Place::After(other) => {
                (self.ops[other].parent.get(), Some(other), self.ops[other].next.get())
            }
        };
        let Some(block) = block else { return };
        self.ops[op].parent = Link::new(Some(block));
        self.link(block, previous, Some(op));
        self.link(block, Some(op), next);
    }

    fn link(&mut self, block: BlockId, previous: Option<OpId>, next: Option<OpId>) {
        match previous {
            Some(previous) => self.ops[previous].next = Link::new(next),
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.ops[next].previous = Link::new(previous),
            None => self.blocks[block].last = previous,
        }
    }

    fn detach(&mut self, op: OpId) {
        let data = &mut self.ops[op];
        let (previous, next) = (data.previous.take(), data.next.take());
        if let Some(block) = data.parent.take() {
            self.link(block, previous, next);
        }
    }

    /// Removes an op with all that is in it. Ids stay valid, and erased ops are in no block.
    pub fn erase(&mut self, op: OpId) {
        let doomed: SmallVec<[OpId; 4]> = self.op(op).walk().map(|op| op.id()).collect();
        for op in doomed.into_iter().rev() {
            self.set_operands(op, []);
            if let Some(rare) = &mut self.ops[op].rare {
                rare.successors.drain(..).for_each(|block| self.blocks[block].incoming -= 1);
            }
            self.detach(op);
        }
    }

    pub fn set_operand(&mut self, op: OpId, index: usize, value: ValueId) {
        let usage = Use { op, operand: index as u32 };
        let old = std::mem::replace(&mut self.ops[op].operands[index], value);
        self.values[old].uses.remove(usage);
        self.values[value].uses.push(usage);
    }

    pub fn set_operands(&mut self, op: OpId, operands: impl IntoIterator<Item = ValueId>) {
        let old = std::mem::take(&mut self.ops[op].operands);
        for (index, value) in old.into_iter().enumerate() {
            self.values[value].uses.remove(Use { op, operand: index as u32 });
        }
        for (index, value) in operands.into_iter().enumerate() {
            self.ops[op].operands.push(value);
            self.values[value].uses.push(Use { op, operand: index as u32 });
        }
    }

    /// As in MLIR, the newest use moves first, so the moved uses end up reversed.
    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) {
        if old == new {
            return;
        }
        for usage in std::mem::take(&mut self.values[old].uses).iter().rev() {
            self.ops[usage.op].operands[usage.operand as usize] = new;
            self.values[new].uses.push(usage);
        }
    }

    /// The same for the uses that `is_moved` picks.
    pub fn replace_uses_if(
        &mut self,
        old: ValueId,
        new: ValueId,
        is_moved: impl Fn(Op<'_>) -> bool,
    ) {
        let uses = self.values[old].uses.iter();
        let (moved, kept): (Vec<Use>, Vec<Use>) =
            uses.partition(|usage| is_moved(self.op(usage.op)));
        self.values[old].uses = kept.into_iter().collect();
        for usage in moved.into_iter().rev() {
            self.ops[usage.op].operands[usage.operand as usize] = new;
            self.values[new].uses.push(usage);
        }
    }

    pub fn rename_op(&mut self, op: OpId, name: impl Into<Name>) {
        self.ops[op].name = name.into();
    }

    pub fn attrs_mut(&mut self, op: OpId) -> &mut Dict {
        &mut self.ops[op].attrs
    }

    pub fn set_origin(&mut self, op: OpId, origin: crate::Origin) {
        self.ops[op].origin = origin;
    }

    pub fn set_location(&mut self, op: OpId, location: Option<Attr>) {
        self.ops[op].location = location;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_edits_keep_the_order_and_the_use_lists() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut body = Body::default();
        let top = body.top().id();
        let mut values = vec![body.add_argument(top, Type::f32(), None)];
        let mut order: Vec<OpId> = Vec::new();
        for _ in 0..2000 {
            let [a, b] = [(); 2].map(|()| values[rng.usize(..values.len())]);
            let at = rng.usize(..order.len().max(1));
            match (rng.u32(..5), order.get(at).copied()) {
                (0, Some(op)) => {
                    body.erase(op);
                    order.remove(at);
                }
                (1, Some(op)) => body.set_operand(op, 1, a),
                (2, _) => body.replace_uses(a, b),
                (_, next) => {
                    let new = NewOp::new("test.op").operands([a, b]).results([Type::f32()]);
                    let op = body.insert(next.map_or(Place::End(top), Place::Before), new);
                    values.extend(body.op(op).result_ids());
                    order.insert(at, op);
                }
            }
        }
        assert_eq!(body.walk().map(|op| op.id()).collect::<Vec<_>>(), order);
        let mut count = 0;
        for &value in &values {
            for usage in body.value(value).uses() {
                assert_eq!(body.op(usage.op).operand_ids()[usage.operand as usize], value);
                count += 1;
            }
        }
        assert_eq!(count, 2 * order.len());
    }
}
