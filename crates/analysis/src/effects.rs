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

fn only_reads(op: Op<'_>, registry: &Registry) -> bool {
    let Some(info) = registry.info_of(op) else { return false };
    if info.has(Trait::RecursiveEffects) {
        let mut inner = op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.ops());
        return with_stack(|| inner.all(|op| only_reads(op, registry)));
    }
    info.has(Trait::Pure) || info.has(Trait::ReadOnly)
}
