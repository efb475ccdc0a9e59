//! The variables that a model keeps between runs.

use mlir_analyzer_rewrite::{Match, Matched, PassInfo, Patterns, Scope, pattern};

use crate::Tfl;
use crate::legalize::convert;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-legalize-variables-tf",
    summary: "Converts the ops that make, read and assign variables to TFLite's.",
    scope: Scope::Function,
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
    pattern("tf.AssignAddVariableOp", |m| update(m, "tfl.add")),
    pattern("tf.AssignSubVariableOp", |m| update(m, "tfl.sub")),
]]);

fn update(m: Match<'_>, operation: &str) -> Matched {
    let [variable, change] = m.operands()?;
    let old = m.build("tfl.read_variable", [variable]).value(change.ty());
    let new = m.unfused(operation, [old, change]).value(change.ty());
    m.build("tfl.assign_variable", [variable, new]).replacing(m)
}
