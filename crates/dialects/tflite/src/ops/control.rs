//! Control flow, variables, tables and custom ops.

use itertools::Itertools;
use mlir_analyzer_interpreter::flow::{if_regions, run_inline, while_regions};
use mlir_analyzer_interpreter::{Fault, Runs, Value};
use mlir_analyzer_ir::{Attr, Code};
use mlir_analyzer_rewrite::{Rewrites, Role};
use mlir_analyzer_semantics::shape::rules;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::shapes_compatible;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::ops::checks::lists_agree;
use mlir_analyzer_tf::ops::strings::lookup;
use mlir_analyzer_tf::syntax::wrapper;

use crate::names::tfl::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ASSIGN_VARIABLE]).runs_as(tf::ASSIGN_VARIABLE_OP);
    rows.row(&[CALL_ONCE]).control(|machine, call| {
        machine.call_symbol(
            call.op,
            &Attr::symbol(call.text("session_init_function")),
            Vec::new(),
        )?;
        machine.world()?.start_over_from_here();
        Ok(Vec::new())
    });
    rows.row(&[CONTROL_NODE]).verify_opaque(wrapper::verify).shape(rules::inline_region).control(
        |machine, call| {
            Ok([machine.run_region(call.op.region(0), Vec::new())?, vec![Value::Nothing]].concat())
        },
    );
    rows.row(&[CUSTOM]).kernel_values(|call| match call.text("custom_code") {
        "VariantAddN" => call.renamed(tf::ADD_N).run(),
        "VariantZerosLike" => call.renamed(tf::ZEROS_LIKE).run(),
        code if code.starts_with("TensorList") => call.renamed(&format!("tf.{code}")).run(),
        code => Err(Fault::unsupported(format!("the custom op `{code}`"))),
    });
    rows.row(&[CUSTOM_TF, POLY_CALL]).shape(rules::inline_region).control(run_inline);
    rows.row(&[HASHTABLE_FIND]).shape(lookup);
    rows.row(&[IF]).shape(rules::branch_regions).control(if_regions);
    rows.row(&[NO_VALUE]).kernel_values(|_| Ok(vec![Value::Nothing]));
    rows.row(&[READ_VARIABLE])
        .shape(|cx| cx.set_facts(&cx.fact(0).parts()))
        .runs_as(tf::READ_VARIABLE_OP);
    rows.row(&[VAR_HANDLE]).runs_as(tf::VAR_HANDLE_OP);
    rows.row(&[WHILE])
        .verify(while_loop)
        .shape(rules::while_regions)
        .control(while_regions)
        .role(Role::KeepsConstants);
}

fn while_loop(cx: &Check<'_>) -> Verdict {
    let (inputs, results) = (cx.op.operands().len(), cx.op.results().len());
    ensure!(
        cx,
        inputs == results,
        Code::Arity,
        "the loop's inputs number {inputs}, but its results {results}"
    );
    let arguments = |region| cx.op.entry(region).map(|block| block.argument_types().collect_vec());
    let (tested, taken) = arguments(0).zip(arguments(1)).or_unchecked()?;
    lists_agree(
        cx.op,
        ("the condition's arguments", &tested),
        ("the body's", &taken),
        shapes_compatible,
    )
}
