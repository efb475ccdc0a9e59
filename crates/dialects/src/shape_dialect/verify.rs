//! The rules of the ops on shapes.

use mlir_analyzer_ir::{Code, Type};

use crate::Hooks;
use crate::func::verify::{function, return_matches_function};
use crate::upstream::regions::{carries, regions_give_results};
use crate::upstream::rules::{fits_shape, shape_of};
use crate::verify::{Check, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_opaque("func", function);
    hooks.verify_opaque("return", return_matches_function);
    hooks.verify_opaque("assuming reduce", regions_give_results);
    hooks.verify("reduce", |cx| {
        let size = if cx.operand(0)?.is_tensor() {
            Type::index()
        } else {
            Type::dialect(mlir_analyzer_ir::DialectValue::plain("shape.size"))
        };
        carries(cx, [Type::index(), size].into_iter(), cx.op.operands().skip(1))
    });
    hooks.verify("add div mul get_extent num_elements rank broadcast shape_of", passes_errors_on);
    hooks.verify("shape_of", |cx| {
        fits_shape(cx, "the result", cx.result(0)?, &[shape_of(cx.operand(0)?)?.len() as i64])
    });
    hooks.verify("const_shape", |cx| {
        fits_shape(cx, "the result", cx.result(0)?, &[cx.ints("shape")?.len() as i64])
    });
    hooks.verify("assuming_all", |cx| at_least(cx, 1));
    hooks.verify("cstr_broadcastable", |cx| at_least(cx, 2));
}

/// The dialect's own types can hold an error, which an `index` or a tensor cannot.
fn passes_errors_on(cx: &Check<'_>) -> Verdict {
    let may_be_error = |ty: Type| ty.as_dialect().is_some();
    let result = cx.result(0)?;
    ensure!(
        cx,
        may_be_error(result) || !cx.op.operand_types().any(may_be_error),
        Code::ResultType,
        "an operand may hold an error, which `{result}` cannot pass on"
    );
    Ok(())
}

fn at_least(cx: &Check<'_>, least: usize) -> Verdict {
    ensure!(
        cx,
        cx.op.operands().len() >= least,
        Code::Arity,
        "the op needs at least {}",
        mlir_analyzer_ir::count(least, "operand")
    );
    Ok(())
}
