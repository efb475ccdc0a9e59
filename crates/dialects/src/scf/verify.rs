//! The rules of loops and conditionals.

use std::iter::repeat_n;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, Type, Value, count};

use crate::Hooks;
use crate::upstream::regions::{branches, carries, gives, regions_give_results, takes, terminator};
use crate::upstream::rules::fills_dynamic;
use crate::verify::{Check, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_opaque("for", |cx| {
        carries(cx, [cx.operand(0)?].into_iter(), cx.op.operands().skip(3))
    });
    hooks.verify_opaque("if", branches);
    hooks.verify_opaque("index_switch", index_switch);
    hooks.verify_opaque("execute_region", |cx| {
        ensure!(cx, cx.op.entry(0).is_some(), Code::InvalidRegion, "the region cannot be empty");
        takes(cx, 0, std::iter::empty())
    });
    hooks.verify_opaque("for index_switch execute_region", regions_give_results);
    hooks.verify_opaque("while", while_loop);
    hooks.verify_opaque("forall", forall);
    hooks.verify_opaque("parallel", parallel);
    hooks.verify_opaque("reduce", reduce);
}

fn index_switch(cx: &Check<'_>) -> Verdict {
    let (cases, regions) = (cx.ints("cases")?, cx.op.regions().len().saturating_sub(1));
    ensure!(
        cx,
        cases.len() == regions,
        Code::Arity,
        "there are {}, but {}",
        count(cases.len(), "case"),
        count(regions, "region")
    );
    ensure!(cx, cases.iter().all_unique(), Code::InvalidAttribute, "two cases have the same value");
    Ok(())
}

fn while_loop(cx: &Check<'_>) -> Verdict {
    takes(cx, 0, cx.op.operand_types())?;
    takes(cx, 1, cx.op.result_types())?;
    let (condition, last) = (terminator(cx, cx.op.entry(0))?, terminator(cx, cx.op.entry(1))?);
    ensure!(
        cx,
        condition.is("scf.condition"),
        Code::Terminator,
        "the first region must end with `scf.condition`"
    );
    ensure!(
        cx,
        last.is("scf.yield"),
        Code::Terminator,
        "the second region must end with `scf.yield`"
    );
    gives(cx, condition, 1, cx.op.result_types())?;
    gives(cx, last, 0, cx.op.operand_types())
}

fn forall(cx: &Check<'_>) -> Verdict {
    let rank = cx.ints("staticUpperBound")?.len();
    for (numbers, values) in super::syntax::FORALL_BOUNDS {
        let numbers = cx.ints(numbers)?;
        ensure!(
            cx,
            numbers.len() == rank,
            Code::Arity,
            "the bounds and the steps must be equally many"
        );
        fills_dynamic(cx, &numbers, values)?;
    }
    carries(cx, repeat_n(Type::index(), rank), cx.operands_named("outputs")?.into_iter())
}

fn parallel(cx: &Check<'_>) -> Verdict {
    let steps = cx.operands_named("step")?;
    let is_even = cx.operands_named("lowerBound")?.len() == steps.len()
        && cx.operands_named("upperBound")?.len() == steps.len();
    ensure!(
        cx,
        is_even && !steps.is_empty(),
        Code::Arity,
        "the bounds and the steps must be equally many, and at least one"
    );
    let mut constants = steps.iter().filter_map(|&step| cx.constant(step).and_then(Attr::as_int));
    ensure!(cx, constants.all(|step| step > 0), Code::InvalidOp, "a step must be positive");
    takes(cx, 0, repeat_n(Type::index(), steps.len()))?;
    let last = terminator(cx, cx.op.entry(0))?;
    gives(cx, last, 0, cx.op.result_types())?;
    gives(cx, last, 0, cx.operands_named("initVals")?.into_iter().map(Value::ty))
}

fn reduce(cx: &Check<'_>) -> Verdict {
    ensure!(
        cx,
        cx.op.regions().len() == cx.op.operands().len(),
        Code::Arity,
        "each operand needs one region that combines it"
    );
    cx.op.operand_types().enumerate().try_for_each(|(index, ty)| {
        takes(cx, index, repeat_n(ty, 2))?;
        let last = terminator(cx, cx.op.entry(index))?;
        ensure!(
            cx,
            last.is("scf.reduce.return"),
            Code::Terminator,
            "each region must end with `scf.reduce.return`"
        );
        gives(cx, last, 0, repeat_n(ty, 1))
    })
}
