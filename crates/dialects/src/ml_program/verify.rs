//! The rules of globals and their uses.

use mlir_analyzer_ir::{Attr, Code};

use crate::Hooks;
use crate::func::verify::{function, return_matches_function};
use crate::upstream::rules::has_type;
use crate::verify::{Check, Lookup, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_opaque("func subgraph", function);
    hooks.verify_opaque("return output", return_matches_function);
    hooks.verify("global", |cx| {
        ensure!(
            cx,
            cx.flag("is_mutable") || cx.attr("value").is_some(),
            Code::MissingAttribute,
            "a global that is not `mutable` needs a value"
        );
        Ok(())
    });
    hooks.verify_opaque(
        "global_load global_load_const global_load_graph global_store global_store_graph",
        access,
    );
}

fn access(cx: &Check<'_>) -> Verdict {
    // The global may be in any module around this one, and only the nearest can be asked.
    let is_nested = || cx.ancestors().filter(|parent| parent.name == "builtin.module").count() > 1;
    if matches!(cx.lookup(cx.attr("global").or_unchecked()?), Lookup::Missing(_)) && is_nested() {
        return Ok(());
    }
    let global = cx.symbol("global", "ml_program.global")?;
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
