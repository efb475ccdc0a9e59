//! Calls, branches and loops.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_tensor::Shape;

use crate::shape::{Context, Fact, Known, Outcome};

/// Passes all but the last `HELD` operands to the function `f`.
pub(super) fn call<const HELD: usize>(cx: &mut Context<'_>) -> Outcome {
    let mut arguments = cx.facts_from(0);
    arguments.truncate(arguments.len().saturating_sub(HELD));
    let results = cx.call(cx.attr("f").or_else(|_| cx.attr("function"))?, &arguments)?;
    cx.set_facts(&results)
}

fn choose(cx: &mut Context<'_>, callees: &[&Attr]) -> Outcome {
    let arguments = cx.facts_from(1);
    cx.branches(callees.len(), |cx, index| cx.call(callees[index], &arguments))
}

pub(super) fn if_functions(cx: &mut Context<'_>) -> Outcome {
    choose(cx, &[cx.attr("then_branch")?, cx.attr("else_branch")?])
}

pub(super) fn case_functions(cx: &mut Context<'_>) -> Outcome {
    choose(cx, &cx.attr("branches")?.as_array().known()?.iter().collect::<Vec<_>>())
}

pub(super) fn while_functions(cx: &mut Context<'_>) -> Outcome {
    let (condition, body) = (cx.attr("cond")?, cx.attr("body")?);
    let state = iterate(cx, |cx, state| cx.call(body, state));
    cx.note_call(condition, &state);
    cx.set_facts(&state)
}

pub(super) fn while_regions(cx: &mut Context<'_>) -> Outcome {
    let mut forwarded = None;
    let state = iterate(cx, |cx, state| {
        // The condition may pass other values on to the body and the results.
        let passed = cx.region(0, state)?.split_first().known()?.1.to_vec();
        forwarded = (!passed.is_empty()).then_some(passed);
        cx.region(1, forwarded.as_deref().unwrap_or(state))
    });
    cx.set_facts(&forwarded.unwrap_or(state))
}

/// A round may change a shape, with `shape_invariant` or without.
fn iterate(
    cx: &mut Context<'_>,
    mut round: impl FnMut(&mut Context<'_>, &[Fact]) -> Outcome<Vec<Fact>>,
) -> Vec<Fact> {
    cx.fixed_point(cx.facts_from(0), |cx, state| {
        let written = (0..cx.result_count()).map(|result| cx.result(result)).collect();
        Ok(round(cx, state).unwrap_or(written))
    })
}

/// Notes that the op calls the functions of these attributes on scalars.
pub(super) fn note_scalar_functions(cx: &mut Context<'_>, names: &[&str], count: usize) {
    let arguments = vec![Fact::unknown().with_shape(Shape::SCALAR); count];
    for name in names {
        if let Ok(callee) = cx.attr(name) {
            cx.note_call(callee, &arguments);
        }
    }
}
