//! Calls, branches and loops.

use itertools::Itertools;
use mlir_analyzer_interpreter::flow::{
    case_regions, if_regions, is_true, last_if_out_of_range, while_loop, while_regions,
};
use mlir_analyzer_interpreter::{Call, Fault, Machine, Results, Runs, many};
use mlir_analyzer_ir::{Attr, Code, Type, count};
use mlir_analyzer_rewrite::{Rewrites, Role};
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::{Context, Fact, Known, Outcome};
use mlir_analyzer_semantics::types::cast_compatible;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::require;

use super::checks::{Described, function, lists_agree, referred_function, terminator};
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ASSERT]).kernel_values(|call| {
        require!(is_true(&call.operands)?, "the assertion fails");
        many([])
    });
    rows.row(&[BATCH_FUNCTION])
        .verify_opaque(|cx| function(cx, "f").map(drop))
        .control(|machine, call| call.invoke(machine, "f", call.values(..)?));
    rows.row(&[CASE])
        .verify_opaque(|cx| branches(cx, listed(cx, "branches")?.iter().map(|it| ("branches", it))))
        .shape(case_functions)
        .control(|machine, call| {
            let all = call.read("branches", Attr::as_array)?;
            let branch = all.get(last_if_out_of_range(call.int(0)?, all.len()));
            machine.call_symbol(call.op, call.read("branches", |_| branch)?, call.values(1..)?)
        });
    rows.row(&[CASE_REGION])
        .verify_opaque(branch_regions)
        .shape(rules::branch_regions)
        .control(case_regions)
        .wraps_results();
    rows.row(&[IF])
        .verify_opaque(|cx| {
            let named = |attr| Some((attr, cx.attr(attr)?));
            branches(cx, ["then_branch", "else_branch"].into_iter().filter_map(named))
        })
        .shape(if_functions)
        .control(|machine, call| {
            let branch = if is_true(&call.operands)? { "then_branch" } else { "else_branch" };
            call.invoke(machine, branch, call.values(1..)?)
        });
    rows.row(&[IF_REGION])
        .verify_opaque(branch_regions)
        .shape(rules::branch_regions)
        .control(if_regions)
        .wraps_results();
    rows.row(&[LEGACY_CALL, PARTITIONED_CALL, STATEFUL_PARTITIONED_CALL])
        .verify_opaque(verify_call)
        .shape(infer_call::<0>)
        .calls("f")
        .role(Role::Inlinable);
    rows.row(&[NO_OP]).kernel_values(|_| many([]));
    rows.row(&[STATELESS_CASE]).shape(case_functions).control(|machine, call| {
        let all = call.read("branches", Attr::as_array)?;
        let branch = all.get(last_if_out_of_range(call.int(0)?, all.len()));
        machine.call_symbol(call.op, call.read("branches", |_| branch)?, call.values(1..)?)
    });
    rows.row(&[STATELESS_IF]).shape(if_functions).control(|machine, call| {
        let branch = if is_true(&call.operands)? { "then_branch" } else { "else_branch" };
        call.invoke(machine, branch, call.values(1..)?)
    });
    rows.row(&[STATELESS_WHILE]).shape(while_functions).control(|machine, call| {
        while_loop(call.values(..)?, &mut |part, values| {
            call.invoke(machine, ["cond", "body"][part], values)
        })
    });
    rows.row(&[TPU_PARTITIONED_CALL]).verify_opaque(verify_call).shape(infer_call::<1>).control(
        |machine, call| {
            call.invoke(machine, "f", call.values(..call.operands.len().saturating_sub(1))?)
        },
    );
    rows.row(&[TPU_REPLICATED_INPUT])
        .shape(|cx| rules::set_either(cx, &cx.facts_from(0)))
        .control(one_replica);
    rows.row(&[TPU_REPLICATED_OUTPUT]).shape(like::<0>).control(one_replica);
    rows.row(&[TPU_REPLICATE_METADATA]).control(one_replica);
    rows.row(&[WHILE]).verify_opaque(loop_functions).shape(while_functions).control(
        |machine, call| {
            while_loop(call.values(..)?, &mut |part, values| {
                call.invoke(machine, ["cond", "body"][part], values)
            })
        },
    );
    rows.row(&[WHILE_REGION])
        .verify_opaque(loop_regions)
        .shape(infer_while_regions)
        .control(while_regions);
    rows.row(&[XLA_LAUNCH]).shape(infer_call::<0>);
}

pub(crate) fn listed<'a>(cx: &Check<'a>, attr: &str) -> Verdict<&'a [Attr]> {
    cx.attr(attr).and_then(Attr::as_array).or_unchecked()
}

fn compatible(cx: &Check<'_>, ours: Described<'_>, theirs: Described<'_>) -> Verdict {
    lists_agree(cx.op, ours, theirs, cast_compatible)
}

/// Upstream compares no types here.
fn verify_call(cx: &Check<'_>) -> Verdict {
    let (taken, given) = (function(cx, "f")?.0.len(), cx.operands_named("args")?.len());
    ensure!(
        cx,
        taken == given,
        Code::Arity,
        "the callee takes {}, but is given {given}",
        count(taken, "value")
    );
    Ok(())
}

fn branches<'a>(cx: &Check<'_>, references: impl Iterator<Item = (&'a str, &'a Attr)>) -> Verdict {
    let inputs: Vec<Type> = cx.op.operand_types().skip(1).collect();
    let results: Vec<Type> = cx.op.result_types().collect();
    let mut earlier: Vec<(String, &[Type])> = Vec::new();
    for (attr, reference) in references {
        let (taken, given) = referred_function(cx, attr, reference)?;
        let arguments = format!("the arguments of `{reference}`");
        compatible(cx, ("the inputs", &inputs), (&arguments, taken))?;
        compatible(cx, ("the results", &results), (&format!("those of `{reference}`"), given))?;
        if earlier.iter().all(|(_, other)| *other != taken) {
            earlier.iter().try_for_each(|(words, other)| {
                compatible(cx, (words, other), (&arguments, taken))
            })?;
            earlier.push((arguments, taken));
        }
    }
    Ok(())
}

fn branch_regions(cx: &Check<'_>) -> Verdict {
    ensure!(cx, cx.op.regions().len() > 0, Code::Arity, "the op needs a branch");
    let results: Vec<Type> = cx.op.result_types().collect();
    (0..cx.op.regions().len()).try_for_each(|branch| {
        let yielded: Vec<Type> = terminator(cx, branch)?.operand_types().collect();
        compatible(
            cx,
            (&format!("the values of branch {branch}"), &yielded),
            ("the results", &results),
        )
    })
}

/// What the condition and the body take, and what the body gives.
fn carried_values(cx: &Check<'_>, tested: &[Type], taken: &[Type], given: &[Type]) -> Verdict {
    let (inputs, results) =
        (cx.op.operand_types().collect_vec(), cx.op.result_types().collect_vec());
    let (inputs, results) = (("the inputs", &*inputs), ("the results", &*results));
    let arguments = [("the condition's arguments", tested), ("the body's arguments", taken)];
    // Under a shape invariant, a value may leave the loop in another shape than it entered.
    if !cx.flag("shape_invariant") {
        compatible(cx, inputs, results)?;
    }
    arguments.into_iter().try_for_each(|arguments| compatible(cx, inputs, arguments))?;
    let later = [results, ("the body's results", given)].into_iter().chain(arguments);
    later.tuple_combinations().try_for_each(|(ours, theirs)| compatible(cx, ours, theirs))
}

fn loop_functions(cx: &Check<'_>) -> Verdict {
    let ((tested, verdicts), (taken, given)) = (function(cx, "cond")?, function(cx, "body")?);
    ensure!(cx at cx.at_attr("cond"), verdicts.len() == 1, Code::Arity,
        "the condition must give one value, not {}", verdicts.len());
    carried_values(cx, tested, taken, given)
}

fn loop_regions(cx: &Check<'_>) -> Verdict {
    let (condition, body) = cx.op.entry(0).zip(cx.op.entry(1)).or_unchecked()?;
    let yielded = terminator(cx, 0)?;
    let is_boolean = |ty: Type| ty.may_equal(Type::tensor([], Type::int(1)));
    ensure!(
        cx,
        yielded.operand_types().next().is_some_and(is_boolean),
        Code::InvalidRegion,
        "the condition must yield a `tensor<i1>`"
    );
    let rest = yielded.operand_ids().get(1..).unwrap_or_default();
    ensure!(
        cx,
        rest.is_empty() || rest == condition.argument_ids(),
        Code::InvalidRegion,
        "after its boolean, the condition yields all of its arguments in order, or nothing"
    );
    let given = terminator(cx, 1)?.operand_types().collect_vec();
    carried_values(
        cx,
        &condition.argument_types().collect_vec(),
        &body.argument_types().collect_vec(),
        &given,
    )
}

/// Passes all but the last `HELD` operands to the function `f`.
fn infer_call<const HELD: usize>(cx: &mut Context<'_>) -> Outcome {
    let mut arguments = cx.facts_from(0);
    arguments.truncate(arguments.len().saturating_sub(HELD));
    let results = cx.call(cx.attr("f").or_else(|_| cx.attr("function"))?, &arguments)?;
    cx.set_facts(&results)
}

fn choose(cx: &mut Context<'_>, callees: &[&Attr]) -> Outcome {
    let arguments = cx.facts_from(1);
    cx.branches(callees.len(), |cx, index| cx.call(callees[index], &arguments))
}

fn if_functions(cx: &mut Context<'_>) -> Outcome {
    choose(cx, &[cx.attr("then_branch")?, cx.attr("else_branch")?])
}

fn case_functions(cx: &mut Context<'_>) -> Outcome {
    choose(cx, &cx.attr("branches")?.as_array().known()?.iter().collect::<Vec<_>>())
}

fn while_functions(cx: &mut Context<'_>) -> Outcome {
    let (condition, body) = (cx.attr("cond")?, cx.attr("body")?);
    let state = iterate(cx, |cx, state| cx.call(body, state));
    cx.note_call(condition, &state);
    cx.set_facts(&state)
}

fn infer_while_regions(cx: &mut Context<'_>) -> Outcome {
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

/// With one replica, there is nothing to replicate.
fn one_replica<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let count = call.int_attr("num_replicas").unwrap_or(1);
    match count == 1 && call.operands.len() == call.op.result_ids().len() {
        true => machine.world().and(call.values(..)),
        false => Err(Fault::unsupported("more than one replica")),
    }
}
