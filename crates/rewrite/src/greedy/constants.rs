//! The sweep that merges equal constants and gathers them at the front of their region.

use mlir_analyzer_ir::Name;
use mlir_analyzer_ir::{Attr, BlockId, Body, Op, OpId, Place, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Role, replace_value};

/// Constants with one key are interchangeable.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    home: BlockId,
    /// A dialect, or the name of an op that says more than a value.
    kind: &'static str,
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
    let says_more =
        |name: Name| registry.info(op.name()).is_some_and(|it| it.def().attr(&name).is_some());
    let value = op
        .attr("value")
        .filter(|_| op.attrs().iter().all(|(name, _)| name == "value" || !says_more(name)));
    Some(Key {
        home: outermost.block()?.region()?.entry()?.id(),
        kind: if value.is_some() { op.name().dialect() } else { op.name().as_str() },
        value: value.cloned().unwrap_or_else(|| op.attrs().clone().into()),
        ty: Some(op.result(0)?.ty()).filter(|ty| !ty.is_unknown())?,
    })
}
