//! Private symbols that nothing live refers to are dropped.

use mlir_analyzer_ir::{Body, Op};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{PassInfo, Scope, is_private};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "symbol-dce",
    summary: "Drops the private functions and globals that nothing refers to.",
    scope: Scope::Module,
    is_exact: true,
    dialects: &[],
    options: &[],
    run: |run| {
        drop_dead_symbols(run.body, run.registry, |_| true);
        Ok(())
    },
};

/// The names of the symbols that `op` itself may refer to. Text that is not understood may refer
/// to any that it spells.
pub fn mentioned(op: Op<'_>) -> Vec<String> {
    let mut names = Vec::new();
    op.mentioned_symbols(|name| names.push(name.to_owned()));
    names
}

/// Names are matched whatever table they are in, which at worst keeps a symbol that could go.
pub fn drop_dead_symbols(body: &mut Body, registry: &Registry, may_go: impl Fn(Op<'_>) -> bool) {
    let is_table = |op: Op<'_>| registry.has_trait(op, Trait::SymbolTable);
    let is_candidate = |op: Op<'_>| {
        [Trait::Symbol, Trait::Function].iter().any(|&it| registry.has_trait(op, it))
            && is_private(op)
            && op.is_unused()
            && op.parent().is_none_or(is_table)
            && may_go(op)
    };
    let mut dormant = FxHashMap::<&str, Vec<Op<'_>>>::default();
    let (mut live, mut wanted): (Vec<_>, FxHashSet<String>) =
        (body.top().ops().collect(), FxHashSet::default());
    while let Some(op) = live.pop() {
        if let Some(name) =
            op.symbol_name().filter(|name| is_candidate(op) && !wanted.contains(*name))
        {
            dormant.entry(name).or_default().push(op);
            continue;
        }
        for name in mentioned(op).into_iter().filter(|name| wanted.insert(name.clone())) {
            live.extend(dormant.remove(name.as_str()).unwrap_or_default());
        }
        live.extend(op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.ops()));
    }
    let dead: Vec<_> = dormant.into_values().flatten().map(Op::id).collect();
    dead.into_iter().for_each(|op| body.erase(op));
}
