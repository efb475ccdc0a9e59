//! What lists and variables hold, as the ops that use them show it.

use mlir_analyzer_ir::{DYNAMIC, Op, OpId, Place, Type, Value, ValueId};
use mlir_analyzer_rewrite::meet;
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_tensor::{Dim, Shape};
use rustc_hash::FxHashSet;

use super::Inference;
use crate::names::tf;

/// All that is done with a list.
#[derive(Default)]
struct ListUses {
    /// The one static type of the elements that are written.
    element: Option<Type>,
    shape_readers: Vec<OpId>,
}

impl Inference<'_, '_> {
    pub(super) fn infer_list(&mut self, id: OpId) -> Option<()> {
        let op = self.op(id);
        let is_filled = op.is(tf::TENSOR_LIST_FROM_TENSOR);
        let (list, shape) = (op.result(0)?, op.operand(usize::from(is_filled))?.id());
        let mut uses = ListUses::default();
        if is_filled {
            uses.write(row_type(op.operand(0)?.ty())?)?;
        }
        uses.follow(list)?;
        self.refine_contents(list.id(), uses.element?);

        // The list's shape is now more exact than the one that the program gave it.
        for reader in uses.shape_readers {
            let result = self.op(reader).result(0).filter(|it| !it.is_unused());
            let Some((result, ty)) = result.map(|it| (it.id(), it.ty())) else { continue };
            let given = match self.run.body.value(shape).ty().element() == ty.element() {
                true => shape,
                false => self.cast(reader, Place::Before(reader), shape, ty),
            };
            self.run.body.replace_uses(result, given);
            self.note_change();
        }
        Some(())
    }

    /// A list whose later elements are not known need not keep the shape of its first ones: only the
    /// shape that it is made with binds them.
    pub(super) fn infer_open_list(&mut self, id: OpId) -> Option<()> {
        let op = self.op(id);
        let (rows, shape, list) = (op.operand(0)?.ty(), self.fact(op.operand(1)?), op.result(0)?);
        let size = |dim: &Dim| dim.size().filter(|&size| size >= 0).unwrap_or(DYNAMIC);
        let sizes = shape.values().filter(|_| shape.shape().rank() == Some(1));
        let content = sizes.map_or(Type::unranked_tensor(rows.element()), |sizes| {
            rows.with_shape(sizes.iter().map(size).collect::<Vec<_>>())
        });
        let fact =
            Fact::of(list.ty()).with_shape(Shape::SCALAR).with_parts(vec![Fact::of(content)]);
        self.refine(list.id(), fact.refined_type());
        Some(())
    }

    /// A variable that is only read and assigned holds what those values agree on.
    pub(super) fn infer_variable(&mut self, id: OpId) -> Option<()> {
        let handle = self.op(id).result(0)?;
        let accessed = handle.users().map(|user| match user.name().as_str() {
            tf::READ_VARIABLE_OP => user.result(0),
            tf::ASSIGN_VARIABLE_OP => user.operand(1),
            _ => None,
        });
        let types: Vec<_> = accessed.map(|value| Some(value?.ty())).collect::<Option<_>>()?;
        let content = types.iter().copied().reduce(meet)?;
        let agree = types.iter().all(|&ty| meet(ty, content) == content);
        agree.then_some(handle.id()).map(|handle| self.refine_contents(handle, content))
    }

    /// A restored tensor has the shape of the variable that it is assigned to.
    pub(super) fn infer_restored(&mut self, id: OpId) {
        let assigned = |result: Value<'_>| Some((result.id(), assigned_type(result)?));
        for (result, ty) in self.op(id).results().filter_map(assigned).collect::<Vec<_>>() {
            self.refine(result, ty);
        }
    }

    fn refine_contents(&mut self, handle: ValueId, content: Type) {
        let fact = Fact::of(self.run.body.value(handle).ty()).with_parts(vec![Fact::of(content)]);
        self.refine(handle, fact.refined_type());
    }
}

impl ListUses {
    /// `None` if the writes disagree, or the list goes where it cannot be followed.
    fn follow(&mut self, list: Value<'_>) -> Option<()> {
        let (mut pending, mut seen) = (vec![list], FxHashSet::default());
        while let Some(list) = pending.pop() {
            if !seen.insert(list.id()) {
                continue;
            }
            for usage in list.uses() {
                let (op, position) = (list.body().op(usage.op), usage.operand as usize);
                self.visit(op, position, &mut pending)?;
            }
        }
        Some(())
    }

    /// Notes what `op` does with the list at `position`, and where the list goes from there.
    fn visit<'a>(&mut self, op: Op<'a>, position: usize, next: &mut Vec<Value<'a>>) -> Option<()> {
        let ("tf", mnemonic) = op.name().parts() else { return None };
        match mnemonic {
            "Identity" | "IdentityN" | "StopGradient" => {}
            "WhileRegion" | "Yield" => {
                let cycle = op.ancestors().take(2).find(|it| !it.is(tf::YIELD));
                let cycle = cycle.filter(|it| it.is(tf::WHILE_REGION))?;
                let ends_condition = op.block() == cycle.entry(0);
                let position = position.checked_sub(usize::from(ends_condition))?;
                next.extend((0..2).filter_map(|region| cycle.entry(region)?.argument(position)));
                next.extend(cycle.result(position));
                return Some(());
            }
            _ if position != 0 => return None,
            "TensorListPushBack" => self.write(op.operand(1)?.ty())?,
            "TensorListSetItem" => self.write(op.operand(2)?.ty())?,
            "TensorListScatterIntoExistingList" => self.write(row_type(op.operand(1)?.ty())?)?,
            "TensorListPopBack" | "TensorListResize" => {}
            "TensorListElementShape" => {
                self.shape_readers.push(op.id());
                return Some(());
            }
            "TensorListConcatV2" | "TensorListGather" | "TensorListGetItem"
            | "TensorListLength" | "TensorListStack" => return Some(()),
            _ => return None,
        }
        next.extend(op.result(position));
        Some(())
    }

    fn write(&mut self, ty: Type) -> Option<()> {
        (ty.static_shape().is_some() && *self.element.get_or_insert(ty) == ty).then_some(())
    }
}

fn row_type(ty: Type) -> Option<Type> {
    Some(ty.with_shape(ty.shape()?.get(1..)?))
}

/// The content of a variable to which `value` is assigned, perhaps after casts and copies.
fn assigned_type(value: Value<'_>) -> Option<Type> {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        for user in value.users().filter(|user| seen.insert(user.id())) {
            if user.is(tf::IDENTITY) || user.is(tf::CAST) {
                pending.extend(user.result(0));
            } else if user.is(tf::ASSIGN_VARIABLE_OP)
                && let [content] = &*Fact::of(user.operand(0)?.ty()).parts()
            {
                return Some(content.refined_type());
            }
        }
    }
    None
}
