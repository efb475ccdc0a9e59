//! Whether running an op can be observed other than through its results. An op has any effect
//! unless its definition says otherwise, for the types that it is given.

use mlir_analyzer_ir::{Attr, Block, Dict, Op, Region, Type, with_stack};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::{is_reference, is_variable};

use crate::shapes::references;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    None,
    /// It reads or allocates.
    Reads,
    Any,
}

/// Whether `op` may go once nothing uses its results.
pub fn is_removable(op: Op<'_>, registry: &Registry) -> bool {
    let is_structural = |which| registry.has_trait(op, which);
    !is_structural(Trait::Terminator) && !is_structural(Trait::Symbol) && only_reads(op, registry)
}

/// Whether `op` neither reads nor changes any state, so that it may be moved or merged with its like.
pub fn is_pure(op: Op<'_>, registry: &Registry) -> bool {
    has_at_most(op, registry, Effect::None)
}

/// Whether `op` changes no state.
pub fn only_reads(op: Op<'_>, registry: &Registry) -> bool {
    has_at_most(op, registry, Effect::Reads)
}

/// Whether what `op` gives may depend on the ops around it, as a loop's index or a thread's id does:
/// it has no operand to tell it, and is no constant.
pub fn depends_on_place(op: Op<'_>, registry: &Registry) -> bool {
    op.operand_ids().is_empty() && !registry.has_trait(op, Trait::ConstantLike)
}

fn has_at_most(op: Op<'_>, registry: &Registry, most: Effect) -> bool {
    if own_effect(op, registry) > most {
        return false;
    }
    // The ops in such a terminator only describe how its parent's results are put together.
    if op.regions().len() == 0
        || registry.has_trait(op, Trait::Terminator) && registry.has_trait(op, Trait::Pure)
    {
        return true;
    }
    let mut inner = op.regions().flat_map(Region::blocks).flat_map(Block::ops);
    with_stack(|| inner.all(|op| has_at_most(op, registry, most)))
}

/// That of `op`, without those of the ops in it.
pub(crate) fn own_effect(op: Op<'_>, registry: &Registry) -> Effect {
    let Some(info) = registry.info_of(op) else { return Effect::Any };
    let mut given = op.operand_types().filter(|&ty| is_reference(ty)).peekable();
    if let Some(is_pure) = info.semantics.pure_if {
        return if is_pure(op) && given.peek().is_none() { Effect::None } else { Effect::Any };
    }
    let declared = match info.has(Trait::ReadOnly) {
        true => Effect::Reads,
        false if info.has(Trait::Pure) || info.has(Trait::RecursiveEffects) => Effect::None,
        false => return Effect::Any,
    };
    if given.peek().is_none() {
        return declared;
    }
    // What it does not hand to its regions, it uses itself: so `linalg.matmul` writes to a buffer.
    let is_handed_on = |ty: Type| {
        op.regions().filter_map(Region::entry).flat_map(Block::argument_types).any(|it| it == ty)
    };
    let is_holder = info.has(Trait::RecursiveEffects) && !info.has(Trait::ReadOnly);
    if is_holder && !given.all(is_handed_on) || !references(op).is_empty() {
        return Effect::Any;
    }
    declared.max(if op.operand_types().any(is_variable) { Effect::Reads } else { Effect::None })
}

/// Whether the first results of `op` are the operands of whichever of its regions' ends is reached.
pub fn wraps_results(op: Op<'_>, registry: &Registry) -> bool {
    registry.info_of(op).is_some_and(|info| info.semantics.wraps_results)
}

/// The attributes of an argument of `function`.
pub fn argument_attrs(function: Op<'_>, index: usize) -> Option<&Dict> {
    function.attr("arg_attrs")?.as_array()?.get(index).and_then(Attr::as_dict)
}
