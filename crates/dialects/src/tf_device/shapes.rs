//! Shapes through the regions and functions that run on devices.

use crate::Hooks;
use crate::shape::{Context, Fact, Known, Outcome, Rule, rules};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[
    ("launch cluster", rules::inline_region),
    ("launch_func cluster_func remote_run", rules::call),
    ("parallel_execute", parallel_execute),
    ("replicate", replicate),
];

/// The results are those of each region in turn.
fn parallel_execute(cx: &mut Context<'_>) -> Outcome {
    let regions = 0..cx.op().regions().len();
    let results = regions.map(|index| cx.region(index, &[])).collect::<Outcome<Vec<_>>>()?;
    cx.set_facts(&results.concat())
}

/// An argument stands for the operands of all `n` replicas, and each value that the region yields
/// for as many results.
fn replicate(cx: &mut Context<'_>) -> Outcome {
    let replicas = usize::try_from(cx.attr_int("n")?).ok().filter(|&count| count > 0).known()?;
    let operands = cx.facts_from(0);
    let (replicated, packed) = operands.split_at(cx.group("replicated_inputs")?.end);
    let either = |facts: &[Fact]| facts.iter().cloned().reduce(|all, fact| all.join(&fact));
    let arguments = replicated.chunks(replicas).filter_map(either).chain(packed.iter().cloned());
    let yielded = cx.region(0, &arguments.collect::<Vec<_>>())?;
    (0..cx.result_count())
        .try_for_each(|result| cx.set_fact(result, yielded.get(result / replicas).known()?))
}
