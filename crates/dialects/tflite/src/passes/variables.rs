//! The variables that a model keeps between runs.

use mlir_analyzer_rewrite::{PassInfo, Patterns, Scope, pattern};

use crate::legalize::convert;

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
    pattern("tf.VarHandleOp", |m| {
        m.build("tfl.var_handle", []).copy(m, "container shared_name").replacing(m)
    }),
    pattern("tf.ReadVariableOp", |m| m.build("tfl.read_variable", m.all_operands()).replacing(m)),
    pattern("tf.AssignVariableOp", |m| {
        m.build("tfl.assign_variable", m.all_operands()).replacing(m)
    }),
]]);
