//! Spellings that TensorFlow has since changed.

use mlir_analyzer_schema::OPERAND_SEGMENTS;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_syntax::{OpState, Parse, Parser};

use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[IFRT_CALL, ASYNC_IFRT_CALL]).upgrade(add_static_shapes);
}

/// The call once had one list of operands, and so no segment sizes.
fn add_static_shapes(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let Some(at) = p.attr_range("program_id").filter(|_| !state.attrs.contains(OPERAND_SEGMENTS))
    else {
        return Ok(());
    };
    let arguments = state.operands.len();
    state.set_segment_sizes([arguments, 0]);
    let replacement = format!("{OPERAND_SEGMENTS} = array<i32: {arguments}, 0>, {}", p.text_of(at));
    p.old_spelling(at, format!("the call now needs `{OPERAND_SEGMENTS}`"), replacement);
    Ok(())
}
