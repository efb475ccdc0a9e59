//! Shapes through structured control flow.

use crate::Hooks;
use crate::shape::{Context, Fact, Known, Outcome, Rule, rules};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[
    ("if index_switch", rules::branch_regions),
    ("execute_region", rules::inline_region),
    ("for", for_loop),
    ("while", while_loop),
    ("forall", forall),
];

/// `(lower, upper, step, initial values...)`. The body takes the counter first.
fn for_loop(cx: &mut Context<'_>) -> Outcome {
    let state = cx.fixed_point(cx.facts_from(3), |cx, state| {
        cx.region(0, &[&[Fact::unknown()], state].concat())
    });
    cx.set_facts(&state)
}

/// The first region yields a condition, and then the values for the second or for the results.
fn while_loop(cx: &mut Context<'_>) -> Outcome {
    let mut passed = Vec::new();
    cx.fixed_point(cx.facts_from(0), |cx, state| {
        passed.clear();
        passed.extend_from_slice(cx.region(0, state)?.get(1..).known()?);
        cx.region(1, &passed)
    });
    cx.set_facts(&passed)
}

/// The body takes the counters, and then the outputs, whose shapes cannot change.
fn forall(cx: &mut Context<'_>) -> Outcome {
    let outputs: Vec<_> = cx.group("outputs")?.map(|at| cx.fact(at).without_elements()).collect();
    cx.set_facts(&outputs)?;
    let counters = cx.op().entry(0).known()?.argument_ids().len().saturating_sub(outputs.len());
    cx.region(0, &[vec![Fact::unknown(); counters], outputs].concat()).map(drop)
}
