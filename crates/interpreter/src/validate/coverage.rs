//! Which changes the comparisons of functions have seen.

use mlir_analyzer_ir::{Body, Op};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use rustc_hash::FxHashMap;

use super::{FunctionVerdict, Verdict};
use crate::program::Program;

pub(super) fn names_symbols(function: Op<'_>) -> bool {
    let mut found = false;
    function.walk().for_each(|op| op.mentioned_symbols(|_| found = true));
    found
}

/// A private function is covered if each that names it was checked, or is covered in turn.
/// `verdicts` are those of the functions of `original`.
pub(super) fn excuse_callees(
    original: &Program<'_>,
    verdicts: &mut [FunctionVerdict],
    remains: impl Fn(&str) -> bool,
) {
    let functions = &original.functions;
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    for (index, function) in functions.iter().enumerate() {
        by_name.entry(function.symbol_name().unwrap_or_default()).or_default().push(index);
    }
    let mut callees = vec![Vec::new(); functions.len()];
    for (function, callees) in functions.iter().zip(&mut callees) {
        for op in function.walk() {
            op.mentioned_symbols(|name| callees.extend(by_name.get(name).into_iter().flatten()));
        }
    }
    let mut is_called = vec![false; functions.len()];
    callees.iter().flatten().for_each(|&callee: &usize| is_called[callee] = true);
    let is_private = |it: usize| {
        functions[it].attr("sym_visibility").is_some_and(|it| it.as_str() != Some("public"))
    };
    let is_unchecked = |it: usize| matches!(verdicts[it].verdict, Verdict::NotChecked(_));
    let is_root = |it: usize| !is_private(it) || !is_called[it] && remains(&verdicts[it].function);
    // What an unchecked root leads to, by way of no checked function, may never have run.
    let mut pending: Vec<_> = (0..functions.len()).filter(|&it| is_root(it)).collect();
    let mut is_exposed = vec![false; functions.len()];
    while let Some(next) = pending.pop() {
        if is_unchecked(next) && !std::mem::replace(&mut is_exposed[next], true) {
            pending.extend(&callees[next]);
        }
    }
    verdicts.iter_mut().zip(is_exposed).for_each(|(it, is_exposed)| it.is_gap &= is_exposed);
}

/// Whether the ops that compute something, but are in no function, have changed.
pub(super) fn differ_outside_functions(bodies: [&Body; 2], registry: &Registry) -> bool {
    let [before, after] = bodies.map(|body| {
        let (mut pending, mut found): (Vec<_>, Vec<_>) = (body.top().ops().collect(), Vec::new());
        while let Some(op) = pending.pop() {
            if registry.has_trait(op, Trait::SymbolTable) {
                pending.extend(op.entry(0).into_iter().flat_map(|block| block.ops()));
            } else if !registry.has_trait(op, Trait::Function) {
                let computes = |it: &Op<'_>| it.operands().len() + it.results().len() > 0;
                found.extend(op.walk().filter(computes));
            }
        }
        found
    });
    let is_alike = |(a, b): (&Op<'_>, &Op<'_>)| {
        a.name() == b.name() && a.attrs() == b.attrs() && a.operand_types().eq(b.operand_types())
    };
    before.len() != after.len() || !before.iter().zip(&after).all(is_alike)
}
