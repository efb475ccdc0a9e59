//! The lists of integers that rules read from attributes and constants.

use mlir_analyzer_ir::Attr;

/// Room for two numbers for each axis of the highest rank that a type can have.
const LONGEST_SPLAT: usize = 2048;

/// The integers of a list in any of its spellings. A long splat counts as unknown: a few bytes of
/// text would otherwise cost each op that reads them gigabytes.
pub fn listed_ints(attr: &Attr) -> Option<Vec<i64>> {
    match attr.as_dense() {
        Some(dense) if dense.len() > LONGEST_SPLAT && dense.is_splat() => None,
        _ => attr.as_ints(),
    }
}
