//! The `cf` dialect.

use mlir_analyzer_interpreter::flow::is_true;
use mlir_analyzer_interpreter::{Call, Fault, Result, Runs, Value, many};
use mlir_analyzer_ir::{Attr, Block, Code, Form, count};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::require;

use super::rules::has_type;
use crate::names::cf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ASSERT]).kernel_values(|call| {
        require!(is_true(&call.operands)?, "{}", call.text("msg"));
        many([])
    });
    rows.row(&[BR])
        .verify_opaque(|cx| targets(cx, 0, [cx.op.operands().len()]))
        .branch(|call| go_to(call, 0, 0));
    rows.row(&[COND_BR])
        .verify_opaque(|cx| {
            targets(
                cx,
                1,
                [
                    cx.operands_named("trueDestOperands")?.len(),
                    cx.operands_named("falseDestOperands")?.len(),
                ],
            )
        })
        .branch(|call| go_to(call, usize::from(call.int(0)? == 0), 1));
    rows.row(&[SWITCH])
        .verify_opaque(switch)
        .branch(|call| go_to(call, chosen_case(call, "case_values")?, 1));
}

/// The operands from `first` on are passed to the successors, so many to each.
fn targets(cx: &Check<'_>, mut first: usize, lengths: impl IntoIterator<Item = usize>) -> Verdict {
    // A block that is not defined, or whose header is broken, has its own error.
    let is_sound = |block: Block<'_>| {
        block.region().is_some() && block.first().is_some_and(|op| *op.form() != Form::Binder)
    };
    for (block, length) in cx.op.successors().zip(lengths) {
        if is_sound(block) {
            let wanted: Vec<_> = block.argument_types().collect();
            cx.operands_match(first, length, &wanted, &format!("`^{}`", block.label()))?;
        }
        first = first.checked_add(length).or_unchecked()?;
    }
    Ok(())
}

fn switch(cx: &Check<'_>) -> Verdict {
    let (values, cases) = (
        cx.attr("case_values").and_then(Attr::as_dense),
        cx.op.successors().len().saturating_sub(1),
    );
    let given = values.map_or(0, |values| values.len());
    ensure!(
        cx,
        given == cases,
        Code::Arity,
        "there are {}, but {}",
        count(cases, "case"),
        count(given, "value")
    );
    if let Some(values) = values {
        has_type(cx, "the type of the cases", values.ty().element(), cx.operand(0)?)?;
    }
    let lengths = cx
        .ints("case_operand_segments")?
        .into_iter()
        .map(|length| usize::try_from(length).unwrap_or(0));
    targets(cx, 1, [cx.operands_named("defaultOperands")?.len()].into_iter().chain(lengths))
}

/// The successor of that number and its arguments. Those of the first start at operand `start`.
fn go_to<'a>(call: &Call<'a>, taken: usize, mut start: usize) -> Result<(Block<'a>, Vec<Value>)> {
    start += call.op.successors().take(taken).map(|block| block.arguments().len()).sum::<usize>();
    let block =
        call.op.successors().nth(taken).ok_or_else(|| Fault::trap("a successor is missing"))?;
    Ok((block, call.values(start..start + block.arguments().len())?))
}

/// The default is 0, and the cases in the attribute `name` follow.
pub(crate) fn chosen_case(call: &Call<'_>, name: &str) -> Result<usize> {
    let (cases, flag) = (call.ints_attr(name).unwrap_or_default(), call.int(0)?);
    Ok(cases.iter().position(|&case| case == flag).map_or(0, |case| case + 1))
}
