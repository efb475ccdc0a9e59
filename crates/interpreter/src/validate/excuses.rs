//! What may make two versions of a function differ although the rewrite is right. Each test takes
//! the original first.

use mlir_analyzer_ir::{Op, Value};

use crate::fault::Fault;

/// Whether a private function has ceased to use an argument, and has callers that may fix it.
pub(super) fn is_specialized([before, after]: [Op<'_>; 2]) -> bool {
    let [ours, theirs] =
        [before, after].map(|it| it.entry(0).into_iter().flat_map(|block| block.arguments()));
    let names_it = |op: Op<'_>| {
        let mut is_named = false;
        for (_, attr) in op.attrs().iter() {
            attr.walk(&mut |it| {
                is_named |= it.as_symbol().is_some() && it.as_symbol() == before.symbol_name()
            });
        }
        is_named
    };
    after.attr("sym_visibility").is_some_and(|it| it.as_str() == Some("private"))
        && ours.zip(theirs).any(|(ours, theirs)| !ours.is_unused() && theirs.is_unused())
        && before.body().walk().any(names_it)
}

/// Whether `function` sets up a SavedModel, which it need not do for a variable that is frozen.
pub(super) fn is_initializer(function: Op<'_>) -> bool {
    function.attr("tf_saved_model.initializer_type").is_some()
}

/// Whether the op at which the rewritten function fails may take its shape from an argument, and
/// stands for one that took the same argument and stated the same types. A drawn argument then
/// breaks a promise of the original, even if that did not notice.
pub(super) fn is_shaped_by_input([before, after]: [Op<'_>; 2], fault: &Fault) -> bool {
    let Some(op) = fault.op.map(|(id, _)| after.body().op(id)) else { return false };
    let lists = list_arguments(op, after);
    let made_the_promise = |original: Op<'_>| {
        original.origin() == op.origin()
            && original.result_types().eq(op.result_types())
            && list_arguments(original, before) == lists
    };
    !lists.is_empty() && before.walk().any(made_the_promise)
}

/// The positions of the arguments of `function` that are operands of `op`, and lists of integers.
fn list_arguments(op: Op<'_>, function: Op<'_>) -> Vec<usize> {
    let is_list = |value: &Value<'_>| {
        let element = value.ty().element();
        value.ty().rank() == Some(1) && (element.is_integer() || element.is_index())
    };
    let is_argument =
        |value: &Value<'_>| value.producer().is_none() && value.block() == function.entry(0);
    op.operands().filter(is_list).filter(is_argument).filter_map(|it| it.position()).collect()
}
