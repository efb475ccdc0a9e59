//! The `scf` dialect.

use std::iter::repeat_n;

use itertools::Itertools;
use mlir_analyzer_interpreter::flow::{if_regions, is_true, run_inline};
use mlir_analyzer_interpreter::kernels::compare::Comparison;
use mlir_analyzer_interpreter::{self as interpreter, Call, Machine, Result, Runs, budget};
use mlir_analyzer_ir::{Attr, Code, Type, Value, count};
use mlir_analyzer_semantics::shape::{Context, Fact, Known, Outcome, rules};
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::require;

use super::cf::chosen_case;
use super::regions::{branches, carries, gives, regions_give_results, takes, terminator};
use super::rules::fills_dynamic;
use crate::names::scf::*;
use crate::syntax::scf::FORALL_BOUNDS;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[FOR]).extend(mlir_analyzer_analysis::shapes::Counting::For);
    rows.row(&[WHILE, PARALLEL, FORALL])
        .extend(mlir_analyzer_analysis::shapes::Counting::Bounded(|_| None));
    rows.row(&[EXECUTE_REGION])
        .verify_opaque(|cx| {
            ensure!(
                cx,
                cx.op.entry(0).is_some(),
                Code::InvalidRegion,
                "the region cannot be empty"
            );
            takes(cx, 0, std::iter::empty())
        })
        .verify_opaque(regions_give_results)
        .shape(rules::inline_region)
        .control(run_inline);
    rows.row(&[FOR])
        .verify_opaque(|cx| carries(cx, [cx.operand(0)?].into_iter(), cx.op.operands().skip(3)))
        .verify_opaque(regions_give_results)
        .shape(for_loop)
        .control(counted_loop);
    rows.row(&[FORALL]).verify_opaque(verify_forall).shape(infer_forall);
    rows.row(&[IF]).verify_opaque(branches).shape(rules::branch_regions).control(if_regions);
    rows.row(&[INDEX_SWITCH])
        .verify_opaque(index_switch)
        .verify_opaque(regions_give_results)
        .shape(rules::branch_regions)
        .control(|machine, call| {
            machine.run_region(call.op.region(chosen_case(call, "cases")?), Vec::new())
        });
    rows.row(&[PARALLEL]).verify_opaque(parallel);
    rows.row(&[REDUCE]).verify_opaque(reduce);
    rows.row(&[WHILE]).verify_opaque(verify_while_loop).shape(infer_while_loop).control(
        |machine, call| {
            let mut values = call.values(..)?;
            loop {
                let mut passed = machine.run_region(call.op.region(0), values)?;
                values = passed.split_off(passed.len().min(1));
                if !is_true(&passed)? {
                    return Ok(values);
                }
                budget::iteration()?;
                values = machine.run_region(call.op.region(1), values)?;
            }
        },
    );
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

fn verify_while_loop(cx: &Check<'_>) -> Verdict {
    takes(cx, 0, cx.op.operand_types())?;
    takes(cx, 1, cx.op.result_types())?;
    let (condition, last) = (terminator(cx, cx.op.entry(0))?, terminator(cx, cx.op.entry(1))?);
    ensure!(
        cx,
        condition.is(CONDITION),
        Code::Terminator,
        "the first region must end with `scf.condition`"
    );
    ensure!(cx, last.is(YIELD), Code::Terminator, "the second region must end with `scf.yield`");
    gives(cx, condition, 1, cx.op.result_types())?;
    gives(cx, last, 0, cx.op.operand_types())
}

fn verify_forall(cx: &Check<'_>) -> Verdict {
    let rank = cx.ints("staticUpperBound")?.len();
    for (numbers, values) in FORALL_BOUNDS {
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
            last.is(REDUCE_RETURN),
            Code::Terminator,
            "each region must end with `scf.reduce.return`"
        );
        gives(cx, last, 0, repeat_n(ty, 1))
    })
}

/// `(lower, upper, step, initial values...)`. The body takes the counter first.
fn for_loop(cx: &mut Context<'_>) -> Outcome {
    let state = cx.fixed_point(cx.facts_from(3), |cx, state| {
        cx.region(0, &[&[Fact::unknown()], state].concat())
    });
    cx.set_facts(&state)
}

/// The first region yields a condition, and then the values for the second or for the results.
fn infer_while_loop(cx: &mut Context<'_>) -> Outcome {
    let mut passed = Vec::new();
    cx.fixed_point(cx.facts_from(0), |cx, state| {
        passed.clear();
        passed.extend_from_slice(cx.region(0, state)?.get(1..).known()?);
        cx.region(1, &passed)
    });
    cx.set_facts(&passed)
}

/// The body takes the counters, and then the outputs, whose shapes cannot change.
fn infer_forall(cx: &mut Context<'_>) -> Outcome {
    let outputs: Vec<_> = cx.group("outputs")?.map(|at| cx.fact(at).without_elements()).collect();
    cx.set_facts(&outputs)?;
    let counters = cx.op().entry(0).known()?.argument_ids().len().saturating_sub(outputs.len());
    cx.region(0, &[vec![Fact::unknown(); counters], outputs].concat()).map(drop)
}

fn counted_loop<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Result<Vec<interpreter::Value>> {
    let ([mut index, end, step], mut values) = (call.first()?, call.values(3..)?);
    if call.flag("unsignedCmp") {
        return Err(call.unsupported("unsignedCmp"));
    }
    require!(step.to_int()? > 0, "the step is not positive");
    let span = end.to_int()?.saturating_sub(index.to_int()?).max(0);
    budget::foresee((span / step.to_int()?) as u64)?;
    while index.compare(Comparison::Less, &end)?.to_int()? != 0 {
        values.insert(0, index.clone().into());
        values = machine.run_region(call.op.region(0), values)?;
        let next = index.add(&step)?;
        index = if next.to_int()? < index.to_int()? { end.clone() } else { next };
    }
    Ok(values)
}
