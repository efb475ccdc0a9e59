//! The rules of branches.

use mlir_analyzer_ir::{Attr, Block, Code, Form, count};

use crate::Hooks;
use crate::upstream::rules::has_type;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_opaque("br", |cx| targets(cx, 0, [cx.op.operands().len()]));
    hooks.verify_opaque("cond_br", |cx| {
        targets(
            cx,
            1,
            [
                cx.operands_named("trueDestOperands")?.len(),
                cx.operands_named("falseDestOperands")?.len(),
            ],
        )
    });
    hooks.verify_opaque("switch", switch);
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
