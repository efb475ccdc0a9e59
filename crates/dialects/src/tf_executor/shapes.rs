//! Shapes in executor graphs. What comes round a loop is known only by its written type.

use mlir_analyzer_tensor::Shape;

use super::is_control;
use crate::Hooks;
use crate::shape::{Context, Outcome, Rule, rules};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[
    ("graph island", rules::inline_region),
    ("Switch _SwitchN Enter Exit LoopCond", pass_on),
    ("Merge", merge),
];

/// Every result but the last, which is a control, is the first operand.
fn pass_on(cx: &mut Context<'_>) -> Outcome {
    (0..cx.result_count().saturating_sub(1)).try_for_each(|result| cx.forward(0, result))
}

fn merge(cx: &mut Context<'_>) -> Outcome {
    let mut inputs = cx.facts_from(0);
    inputs.retain(|input| !is_control(input.base_type()));
    cx.set(1, Shape::SCALAR)?;
    rules::set_either(cx, &inputs)
}
