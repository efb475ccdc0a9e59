//! The `complex` dialect.

use mlir_analyzer_ir::{Attr, Code};
use mlir_analyzer_semantics::types::stored_width;
use mlir_analyzer_semantics::verify::OrUnchecked;
use mlir_analyzer_semantics::{Hooks, ensure};

use super::rules::from_and_to;
use crate::names::complex::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BITCAST]).verify(|cx| {
        let (from, to) = from_and_to(cx)?;
        ensure!(
            cx,
            from == to || from.as_complex().or(to.as_complex()).is_some(),
            Code::TypeMismatch,
            "`{from}` or `{to}` must be complex"
        );
        ensure!(
            cx,
            stored_width(from) == stored_width(to),
            Code::TypeMismatch,
            "`{from}` and `{to}` must be equally wide"
        );
        Ok(())
    });
    rows.row(&[CONSTANT]).verify(|cx| {
        let part = cx.result(0)?.as_complex().or_unchecked()?;
        let parts = cx.attr("value").and_then(Attr::as_array).or_unchecked()?;
        ensure!(
            cx,
            parts.iter().map(Attr::value_type).eq([Some(part); 2]),
            Code::InvalidAttribute,
            "the value must be two numbers of `{part}`"
        );
        Ok(())
    });
}
