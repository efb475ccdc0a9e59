//! The `builtin` dialect: modules, and the custom directives that every dialect may use.

use mlir_analyzer_ir::Code;

use crate::verify::{Check, Verdict, ensure};
use crate::{Bundle, Hooks};

pub(crate) const DIALECT: Bundle = Bundle {
    name: "builtin",
    definitions: || include_str!("builtin.dialect").into(),
    hooks: &[
        crate::upstream::lists::register,
        register,
        crate::tf_saved_model::register_module_rules,
    ],
};

fn register(hooks: &mut Hooks) {
    hooks.verify("module", verify_module);
    hooks.verify("unrealized_conversion_cast", |cx| {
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
