//! The sweep that merges equal constants and gathers them at the front of their region.

use mlir_analyzer_ir::{Attr, BlockId, Body, Op, OpId, Place, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Role, replace_value};

/// Constants with one key are interchangeable.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    home: BlockId,
    dialect: &'static str,
    value: Attr,
    ty: Type,
}

/// Sweeps `ops`, in that order.
pub(super) fn sweep(body: &mut Body, registry: &Registry, ops: &[OpId]) {
    let (mut firsts, mut kept) = (FxHashMap::default(), FxHashSet::default());
    for &id in ops {
        let op = body.op(id);
        let (Some(key), &[result]) = (key(op, registry), op.result_ids()) else { continue };
        let home = key.home;
        let first = *firsts.entry(key).or_insert(result);
        if first != result {
            replace_value(body, result, first);
            body.erase(id);
            continue;
        }
        let is_in_place = op.block().is_some_and(|block| block.id() == home)
            && op.previous().is_none_or(|previous| kept.contains(&previous.id()));
        if !is_in_place {
            body.move_op(id, Place::Start(home));
        }
        kept.insert(id);
    }
}

fn key(op: Op<'_>, registry: &Registry) -> Option<Key> {
    if !op.operand_ids().is_empty()
        || !registry.has_trait(op, Trait::ConstantLike)
        || op.is_pinned()
    {
        return None;
    }
    let is_home = |parent: Op<'_>| {
        parent.parent().is_none()
            || Role::KeepsConstants.is_of(parent, registry)
            || registry.info_of(parent).is_none_or(|info| info.has(Trait::IsolatedFromAbove))
    };
    let outermost = op.ancestors().find(|op| op.parent().is_some_and(is_home))?;
    Some(Key {
        home: outermost.block()?.region()?.entry()?.id(),
        dialect: op.name().dialect(),
        value: op.attr("value").cloned().unwrap_or_else(|| op.attrs().clone().into()),
        ty: op.result(0)?.ty(),
    })
}
