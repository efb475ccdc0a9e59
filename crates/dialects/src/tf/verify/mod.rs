//! The rules of TensorFlow's ops, beyond their definitions.
//!
//! They refuse what TensorFlow's verifier refuses and no more. That lets through much that cannot
//! run, which shape inference then warns of.

mod arrays;
mod control;
mod layers;
mod runtime;
mod slices;
mod xla;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, Diagnostic, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::shapes_compatible;

pub(crate) use self::arrays::reshape;
pub(crate) use self::layers::batch_matmul;
use crate::Hooks;
use crate::tf_type::{
    broadcast_compatible, cast_compatible, elements_compatible, referent, value_element,
};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_trait(Trait::CompatibleOperandsAndResultType, same_type);
    hooks.verify_trait(Trait::CompatibleOperandsAndResultElementType, same_element);
    hooks.verify("Identity", |cx| {
        passed_on(cx, |input, output| {
            let (given, wanted) = (input.element(), output.element());
            (elements_compatible(given, wanted)
                || referent(given).is_some_and(|it| elements_compatible(it, wanted)))
                && shapes_compatible(input, output)
        })
    });
    hooks.verify(
        "CrossReplicaSum Cumprod Cumsum CumulativeLogsumexp InplaceAdd MatrixBandPart StopGradient",
        |cx| passed_on(cx, cast_compatible),
    );
    hooks.verify("Const", |cx| {
        let (value, result) =
            (cx.attr("value").and_then(Attr::value_type).or_unchecked()?, cx.result(0)?);
        ensure!(cx at cx.at_attr("value"), broadcast_compatible(value, result), Code::TypeMismatch,
            "the value has the type `{value}`, but the result `{result}`");
        Ok(())
    });
    for register in [
        arrays::register,
        control::register,
        layers::register,
        runtime::register,
        slices::register,
        xla::register,
    ] {
        register(hooks);
    }
}

fn passed_on(cx: &Check<'_>, agree: fn(Type, Type) -> bool) -> Verdict {
    let (input, output) = (cx.operand(0)?, cx.result(0)?);
    ensure!(cx at cx.at_operand(0), agree(input, output), Code::TypeMismatch,
        "`{input}` cannot be passed on as `{output}`");
    Ok(())
}

/// One element type, where a reference counts as what it refers to.
fn same_element(cx: &Check<'_>) -> Verdict {
    let result = cx.result(0)?;
    let differs =
        |ty: Type| ty.element() != result.element() && value_element(ty) != value_element(result);
    disagreement(cx, cx.op.operand_types().position(differs), Code::TypeMismatch, "element type")
}

/// The same, and compatible shapes.
pub(crate) fn same_type(cx: &Check<'_>) -> Verdict {
    same_element(cx)?;
    let result = cx.result(0)?;
    if cx.op.operand_types().all(|ty| ty == result) {
        return Ok(());
    }
    let distinct = cx.op.operand_types().chain([result]).unique().collect_vec();
    let differs = |ty| distinct.iter().any(|&other| !shapes_compatible(ty, other));
    disagreement(cx, cx.op.operand_types().position(differs), Code::ShapeMismatch, "shape")
}

fn disagreement(cx: &Check<'_>, operand: Option<usize>, code: Code, what: &str) -> Verdict {
    let Some((index, value)) = operand.and_then(|index| Some((index, cx.op.operand(index)?)))
    else {
        return Ok(());
    };
    let message = format!("the operands and the result, `{}`, must agree in {what}", cx.result(0)?);
    let error = Diagnostic::new(code, cx.at_operand(index), message);
    Err(error.label(value, format!("this is `{}`", value.ty())).into())
}
