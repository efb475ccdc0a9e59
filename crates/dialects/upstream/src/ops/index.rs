//! The `index` dialect.

use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::values::{self, combine};

use crate::names::index::*;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.row(&[ADD]).shape(|cx| combine(cx, |a, b| a + b));
    hooks.row(&[CEILDIVS, CEILDIVU]).shape(|cx| combine(cx, values::ceiling_quotient));
    hooks.row(&[DIVS, DIVU, FLOORDIVS]).shape(|cx| combine(cx, values::quotient));
    hooks.row(&[MAXS]).shape(|cx| combine(cx, values::greater));
    hooks.row(&[MINS]).shape(|cx| combine(cx, values::lesser));
    hooks.row(&[MUL]).shape(|cx| combine(cx, values::times));
    hooks.row(&[REMS, REMU]).shape(|cx| combine(cx, values::modulus));
    hooks.row(&[SUB]).shape(|cx| combine(cx, |a, b| a - b));
}
