//! The `builtin` dialect: modules, and the custom directives that every dialect may use.

use mlir_analyzer_ir::Code;

use crate::names::builtin::*;
use crate::verify::{Check, Verdict};
use crate::{Bundle, Hooks, ensure, syntax};

pub(crate) const DIALECT: Bundle = Bundle {
    name: "builtin",
    definitions: || include_str!("../definitions/builtin.dialect").into(),
    hooks: &[syntax::register, register],
};

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.row(&[MODULE]).verify(verify_module);
    hooks.row(&[UNREALIZED_CONVERSION_CAST]).verify(|cx| {
        ensure!(cx, cx.op.results().len() > 0, Code::Arity, "a cast has at least one result");
        Ok(())
    });
}

fn verify_module(cx: &Check<'_>) -> Verdict {
    for (name, _) in cx.op.attrs().iter().filter(|(name, _)| !cx.def.is_inherent(name)) {
        ensure!(cx at cx.at_attr(&name), name.contains('.'), Code::InvalidAttribute,
            "a module's attributes are named for a dialect, as in `mydialect.{name}`");
    }
    Ok(())
}
