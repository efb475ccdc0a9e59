//! Every fold and every canonical pattern, until nothing changes.

use mlir_analyzer_ir::OpId;

use crate::{Fallible, Greedy, OptionInfo, OptionKind, PassInfo, Run, Scope, failure};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "canonicalize",
    summary: "Folds constants, simplifies each op and drops dead ones.",
    scope: Scope::Function,
    is_exact: true,
    dialects: &[],
    options: &[TOP_DOWN, REGION_SIMPLIFY, MAX_ITERATIONS, MAX_NUM_REWRITES, TEST_CONVERGENCE],
    run,
};

const TOP_DOWN: OptionInfo =
    OptionInfo::flag("top-down", true, "Starts with the first op, and not the last.");

const REGION_SIMPLIFY: OptionInfo = OptionInfo::new(
    "region-simplify",
    OptionKind::Choice(&["disabled", "normal", "aggressive"]),
    "normal",
    "Whether unreachable blocks and unused block arguments go. `aggressive` does no more than `normal`.",
);

const MAX_ITERATIONS: OptionInfo = OptionInfo::new(
    "max-iterations",
    OptionKind::Integer,
    "10",
    "How many rounds are made at most; -1 for a thousand.",
);

const MAX_NUM_REWRITES: OptionInfo = OptionInfo::new(
    "max-num-rewrites",
    OptionKind::Integer,
    "-1",
    "How many rewrites a round makes at most, folds included; -1 for no limit.",
);

const TEST_CONVERGENCE: OptionInfo =
    OptionInfo::flag("test-convergence", false, "Fails if the last round still changed something.");

fn run(run: &mut Run<'_>) -> Fallible {
    let driver = Greedy {
        top_down: run.options.flag(&TOP_DOWN),
        simplifies_regions: run.options.text(&REGION_SIMPLIFY) != "disabled",
        most_rounds: run.options.integer(&MAX_ITERATIONS).try_into().unwrap_or(1000),
        most_rewrites: run.options.integer(&MAX_NUM_REWRITES).try_into().unwrap_or(usize::MAX),
        ..Greedy::new(run.catalog.canonical())
    };
    for function in run.outermost() {
        if !driver.apply_in(run, function)? && run.options.flag(&TEST_CONVERGENCE) {
            return Err(failure(function, "the rewrites did not converge within `max-iterations`"));
        }
    }
    Ok(())
}

/// What the pass does by default, for another pass to do to one function.
pub fn simplify(run: &mut Run<'_>, function: OpId) -> Fallible {
    Greedy { top_down: true, ..Greedy::new(run.catalog.canonical()) }
        .apply_in(run, function)
        .map(drop)
}
