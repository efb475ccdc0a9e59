//! Whether running an op can be observed other than through its results.

use mlir_analyzer_dialects::Registry;
use mlir_analyzer_ir::{Op, with_stack};
use mlir_analyzer_schema::Trait;

/// Whether `op` may go once nothing uses its results. An op that is not known, or not parsed in
/// full, may have any effect.
pub fn is_removable(op: Op<'_>, registry: &Registry) -> bool {
    let is_structural = |which| registry.has_trait(op, which);
    !is_structural(Trait::Terminator) && !is_structural(Trait::Symbol) && only_reads(op, registry)
}

/// Whether `op` neither reads nor changes any state, so that it may be moved or merged with its like.
pub fn is_pure(op: Op<'_>, registry: &Registry) -> bool {
    has_only(op, registry, &[Trait::Pure])
}

/// Whether `op` changes no state.
pub fn only_reads(op: Op<'_>, registry: &Registry) -> bool {
    has_only(op, registry, &[Trait::Pure, Trait::ReadOnly])
}

fn has_only(op: Op<'_>, registry: &Registry, allowed: &[Trait]) -> bool {
    let Some(info) = registry.info_of(op) else { return false };
    if op.is("stablehlo.custom_call") || op.is("mhlo.custom_call") {
        return op.attr("has_side_effect").is_none_or(|flag| flag.as_bool() == Some(false));
    }
    if info.has(Trait::RecursiveEffects) {
        let mut inner = op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.ops());
        return with_stack(|| inner.all(|op| has_only(op, registry, allowed)));
    }
    allowed.iter().any(|&which| info.has(which))
}
