//! The names of constants.

use mlir_analyzer_ir::Attr;

use crate::Hooks;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.name_results("constant bool.constant", |op| {
        let name = |value: &Attr| {
            value
                .as_bool()
                .map(|flag| flag.to_string())
                .or_else(|| Some(format!("idx{}", value.as_int()?)))
        };
        op.attr("value").and_then(name).map(|name| (0, name)).into_iter().collect()
    });
}
