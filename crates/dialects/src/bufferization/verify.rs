//! The rules of the ops that connect tensors and buffers.

use mlir_analyzer_ir::Code;

use crate::Hooks;
use crate::upstream::rules::{compatible_shapes, fills_dynamic, has_type, keeps_element, shape_of};
use crate::verify::{Check, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_opaque("alloc_tensor", |cx| match cx.operands_named("copy")?.first() {
        Some(copied) => fills_dynamic(cx, &[], "dynamic_sizes")
            .and_then(|()| has_type(cx, "the copy", cx.result(0)?, copied.ty())),
        None => fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamic_sizes"),
    });
    hooks.verify("clone", keeps_element);
    hooks.verify("dealloc", |cx| {
        let length = |name| cx.operands_named(name).map(|values| values.len());
        ensure!(
            cx,
            length("memrefs")? == length("conditions")?,
            Code::Arity,
            "each buffer needs one condition"
        );
        ensure!(
            cx,
            length("retained")? == cx.op.results().len(),
            Code::Arity,
            "each retained buffer has one result"
        );
        Ok(())
    });
    hooks.verify("materialize_in_destination", materialize);
}

fn materialize(cx: &Check<'_>) -> Verdict {
    let destination = cx.operand(1)?;
    let results = usize::from(destination.is_tensor());
    ensure!(
        cx,
        cx.op.results().len() == results,
        Code::Arity,
        "the op has a result if its destination is a tensor, and not otherwise"
    );
    ensure!(
        cx,
        cx.flag("writable") == destination.is_memref(),
        Code::InvalidOp,
        "a destination is `writable` if it is a memref, and not otherwise"
    );
    compatible_shapes(cx, cx.operand(0)?, destination)?;
    has_type(cx, "the result", cx.result(0)?, destination)
}
