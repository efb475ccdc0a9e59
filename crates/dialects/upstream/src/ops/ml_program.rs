//! The `ml_program` dialect.

use mlir_analyzer_ir::{Attr, Code};
use mlir_analyzer_semantics::names::builtin;
use mlir_analyzer_semantics::verify::{Check, Lookup, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};

use super::func::{function, return_matches_function};
use super::rules::has_type;
use crate::names::ml_program::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[FUNC, SUBGRAPH]).verify_opaque(function);
    rows.row(&[GLOBAL]).verify(|cx| {
        ensure!(
            cx,
            cx.flag("is_mutable") || cx.attr("value").is_some(),
            Code::MissingAttribute,
            "a global that is not `mutable` needs a value"
        );
        Ok(())
    });
    rows.row(&[
        GLOBAL_LOAD, GLOBAL_LOAD_CONST, GLOBAL_LOAD_GRAPH, GLOBAL_STORE, GLOBAL_STORE_GRAPH,
    ])
    .verify_opaque(access);
    rows.row(&[OUTPUT, RETURN]).verify_opaque(return_matches_function);
}

fn access(cx: &Check<'_>) -> Verdict {
    // The global may be in any module around this one, and only the nearest can be asked.
    let is_nested = || cx.ancestors().filter(|parent| parent.name == builtin::MODULE).count() > 1;
    if matches!(cx.lookup(cx.attr("global").or_unchecked()?), Lookup::Missing(_)) && is_nested() {
        return Ok(());
    }
    let global = cx.symbol("global", GLOBAL)?;
    let (mnemonic, is_mutable) = (cx.op.name().mnemonic(), global.attrs.contains("is_mutable"));
    let is_store = mnemonic.starts_with("global_store");
    ensure!(cx, is_mutable || !is_store, Code::InvalidOp, "the global is not `mutable`");
    ensure!(
        cx,
        !is_mutable || mnemonic != "global_load_const",
        Code::InvalidOp,
        "the global is `mutable`, so it is no constant"
    );
    let value = if is_store { cx.operand(0)? } else { cx.result(0)? };
    has_type(
        cx,
        "the value",
        value,
        global.attrs.get("type").and_then(Attr::as_type).or_unchecked()?,
    )
}
