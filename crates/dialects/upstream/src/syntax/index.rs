//! The names of constants.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_semantics::Hooks;

use crate::names::index::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[CONSTANT, BOOL_CONSTANT]).name_results(|op| {
        let name = |value: &Attr| {
            value
                .as_bool()
                .map(|flag| flag.to_string())
                .or_else(|| Some(format!("idx{}", value.as_int()?)))
        };
        op.attr("value").and_then(name).map(|name| (0, name)).into_iter().collect()
    });
}
