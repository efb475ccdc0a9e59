//! The ops by which a loop counts its turns.

use mlir_analyzer_analysis::shapes::Counting;
use mlir_analyzer_semantics::Hooks;

use crate::names::tfl::*;

pub(super) fn register(rows: &mut Hooks) {
    rows.row(&[WHILE]).extend(Counting::While);
    rows.row(&[ADD]).extend(Counting::Add);
    rows.row(&[LOGICAL_AND]).extend(Counting::And);
    rows.row(&[LESS]).extend(Counting::AtMost(|_| Some(-1)));
    rows.row(&[LESS_EQUAL]).extend(Counting::AtMost(|_| Some(0)));
}
