//! The ops by which a loop counts its turns.

use mlir_analyzer_analysis::shapes::Counting;
use mlir_analyzer_semantics::Hooks;

use crate::names::tf::*;

pub(super) fn register(rows: &mut Hooks) {
    rows.row(&[WHILE, STATELESS_WHILE, WHILE_REGION]).extend(Counting::While);
    rows.row(&[ADD, ADD_V2]).extend(Counting::Add);
    rows.row(&[LOGICAL_AND]).extend(Counting::And);
    rows.row(&[IDENTITY]).extend(Counting::Same);
    rows.row(&[LESS]).extend(Counting::AtMost(|_| Some(-1)));
    rows.row(&[LESS_EQUAL]).extend(Counting::AtMost(|_| Some(0)));
}
