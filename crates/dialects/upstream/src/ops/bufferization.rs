//! The `bufferization` dialect.

use mlir_analyzer_interpreter::{MemRef, Runs, Tensor, many};
use mlir_analyzer_ir::Code;
use mlir_analyzer_semantics::shape::rules;
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};

use super::rules::{compatible_shapes, fills_dynamic, has_type, keeps_element, shape_of};
use super::tensor::{sized, written_shape};
use crate::names::bufferization::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ALLOC_TENSOR])
        .verify_opaque(|cx| match cx.operands_named("copy")?.first() {
            Some(copied) => fills_dynamic(cx, &[], "dynamic_sizes")
                .and_then(|()| has_type(cx, "the copy", cx.result(0)?, copied.ty())),
            None => fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamic_sizes"),
        })
        .shape(|cx| match cx.group("copy")?.next() {
            Some(copy) => cx.set(0, cx.shape(copy)),
            None => sized::<0>(cx),
        })
        .kernel(|call| {
            match call.optional(0)?.filter(|_| call.op.operand_types().any(|ty| ty.is_tensor())) {
                Some(copied) => Ok(copied),
                None => Tensor::unset(call.element()?, &written_shape(call, 0)?),
            }
        });
    rows.row(&[CLONE])
        .verify(keeps_element)
        .shape(rules::like::<0>)
        .buffer(|call| MemRef::holding(call.result_type()?, call.memref(0)?.load()?));
    rows.row(&[DEALLOC]).verify(|cx| {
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
    rows.row(&[MATERIALIZE_IN_DESTINATION])
        .verify(materialize)
        .shape(rules::like::<0>)
        .kernel_values(|call| match call.memref(1) {
            Ok(destination) => destination.store(&call.tensor(0)?).and(many([])),
            Err(_) => call.values(..1),
        });
    rows.row(&[TO_BUFFER, TO_MEMREF])
        .buffer(|call| MemRef::holding(call.result_type()?, call.tensor(0)?));
    rows.row(&[TO_TENSOR]).kernel(|call| call.memref(0)?.load());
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
