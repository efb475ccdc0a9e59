//! The variables that a model keeps between runs.

use mlir_analyzer_rewrite::{PassInfo, Patterns, Scope, pattern};
use mlir_analyzer_tf::names::tf;

use super::legalize::convert;
use crate::names::tfl;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-legalize-variables-tf",
    summary: "Converts the ops that make, read and assign variables to TFLite's.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| convert(run, &[&PATTERNS], true),
};

static PATTERNS: Patterns = Patterns::new(&[&[
    pattern!("legalize_var_handle_op", &[tf::VAR_HANDLE_OP], |m| {
        m.build(tfl::VAR_HANDLE, []).copy(m, "container shared_name").replacing(m)
    }),
    pattern!("legalize_read_variable_op", &[tf::READ_VARIABLE_OP], |m| m
        .build(tfl::READ_VARIABLE, m.all_operands())
        .replacing(m)),
    pattern!("legalize_assign_variable_op", &[tf::ASSIGN_VARIABLE_OP], |m| {
        m.build(tfl::ASSIGN_VARIABLE, m.all_operands()).replacing(m)
    }),
]]);
