//! The `index` dialect.

use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::values::{self, combine};

use crate::names::index::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ADD]).shape(|cx| combine(cx, |a, b| a + b));
    rows.row(&[CEILDIVS, CEILDIVU]).shape(|cx| combine(cx, values::ceiling_quotient));
    rows.row(&[DIVS, DIVU, FLOORDIVS]).shape(|cx| combine(cx, values::quotient));
    rows.row(&[MAXS]).shape(|cx| combine(cx, values::greater));
    rows.row(&[MINS]).shape(|cx| combine(cx, values::lesser));
    rows.row(&[MUL]).shape(|cx| combine(cx, values::times));
    rows.row(&[REMS, REMU]).shape(|cx| combine(cx, values::modulus));
    rows.row(&[SUB]).shape(|cx| combine(cx, |a, b| a - b));
}
