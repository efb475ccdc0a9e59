//! The rules of TFLite's ops, beyond their definitions. The limits of its kernels are not among them.

mod arrays;
mod elements;
mod layers;
mod recurrent;

use itertools::Itertools;
use mlir_analyzer_ir::Code;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::shapes_compatible;

use crate::Hooks;
use crate::tf::checks::lists_agree;
use crate::tf_executor::wrapper;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_trait(Trait::CompatibleOperandsAndResultType, crate::tf::verify::same_type);
    hooks.verify_opaque("control_node", wrapper::verify);
    hooks.verify("while", while_loop);
    for register in [elements::register, arrays::register, layers::register, recurrent::register] {
        register(hooks);
    }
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
