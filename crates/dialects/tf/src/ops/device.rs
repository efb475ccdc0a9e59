//! The `tf_device` dialect. When it is run, every device is this one.

use std::iter::repeat_n;

use mlir_analyzer_interpreter::{Call, Machine, Result, Runs, Value, budget};
use mlir_analyzer_ir::{Code, Type, count};
use mlir_analyzer_semantics::shape::{Context, Fact, Known, Outcome, rules};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{require, shapes_compatible};

use super::checks::{function, lists_agree, terminator};
use crate::names::tf_device::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.extend(super::all::TF_CONSTANTS);
    rows.row(&[CLUSTER, LAUNCH]).wraps_results().shape(rules::inline_region).control(
        |machine, call| {
            let results =
                call.op.regions().map(|region| machine.run_region(Some(region), Vec::new()));
            Ok(results.collect::<Result<Vec<_>>>()?.concat())
        },
    );
    rows.row(&[CLUSTER_FUNC])
        .verify_opaque(|cx| function(cx, "func").map(drop))
        .shape(rules::call)
        .calls("func");
    rows.row(&[LAUNCH_FUNC]).shape(rules::call).calls("func");
    rows.row(&[PARALLEL_EXECUTE])
        .verify_opaque(verify_parallel_execute)
        .shape(infer_parallel_execute)
        .control(|machine, call| {
            let results =
                call.op.regions().map(|region| machine.run_region(Some(region), Vec::new()));
            Ok(results.collect::<Result<Vec<_>>>()?.concat())
        });
    rows.row(&[REMOTE_RUN]).shape(rules::call);
    rows.row(&[REPLICATE])
        .verify_opaque(devices)
        .verify_opaque(verify_replicate)
        .shape(infer_replicate)
        .control(actual_replicate);
}

fn verify_parallel_execute(cx: &Check<'_>) -> Verdict {
    ensure!(cx, cx.op.regions().len() > 0, Code::Arity, "the op needs a region");
    let mut returned = Vec::new();
    for region in 0..cx.op.regions().len() {
        returned.extend(terminator(cx, region)?.operand_types());
    }
    let results: Vec<Type> = cx.op.result_types().collect();
    lists_agree(
        cx.op,
        ("the values of all regions", &returned),
        ("the results", &results),
        Type::may_equal,
    )
}

fn devices(cx: &Check<'_>) -> Verdict {
    let replicas = cx.int("n")?;
    for (alias, devices) in cx.attr("devices").and_then(|it| it.as_dict()).or_unchecked()?.iter() {
        let names =
            devices.as_array().filter(|names| names.iter().all(|name| name.as_bytes().is_some()));
        ensure!(cx at cx.at_attr("devices"), names.is_some_and(|names| names.len() as i64 == replicas),
            Code::InvalidAttribute, "`{alias}` must list a device's name for each of {replicas} replicas");
    }
    Ok(())
}

fn verify_replicate(cx: &Check<'_>) -> Verdict {
    let replicas = usize::try_from(cx.int("n")?).ok().or_unchecked()?;
    let replicated = cx.operands_named("replicated_inputs")?.len();
    ensure!(
        cx,
        replicated.checked_rem(replicas) == Some(0),
        Code::Arity,
        "{replicas} replicas cannot share {}",
        count(replicated, "input")
    );
    let agree = |a: Type, b: Type| {
        a.is_opaque() || b.is_opaque() || a.element() == b.element() && shapes_compatible(a, b)
    };

    let (groups, block) = (replicated / replicas, cx.op.entry(0).or_unchecked()?);
    let wanted = groups + (cx.op.operands().len() - replicated);
    ensure!(
        cx,
        block.arguments().len() == wanted,
        Code::InvalidRegion,
        "the body needs {}, not {}",
        count(wanted, "argument"),
        block.arguments().len()
    );
    let spread = |(index, ty)| repeat_n(ty, if index < groups { replicas } else { 1 });
    let taken: Vec<Type> = block.argument_types().enumerate().flat_map(spread).collect();
    let operands: Vec<Type> = cx.op.operand_types().collect();
    lists_agree(cx.op, ("the inputs", &operands), ("the replicas' arguments", &taken), agree)?;

    let (ending, results) = (terminator(cx, 0)?, cx.op.result_types().collect::<Vec<_>>());
    let wanted = ending.operands().len().saturating_mul(replicas);
    ensure!(
        cx,
        results.len() == wanted,
        Code::Arity,
        "the replicas give {}, not {}",
        count(wanted, "result"),
        results.len()
    );
    let given: Vec<Type> = ending.operand_types().flat_map(|ty| repeat_n(ty, replicas)).collect();
    lists_agree(cx.op, ("the replicas' values", &given), ("the results", &results), agree)
}

/// The results are those of each region in turn.
fn infer_parallel_execute(cx: &mut Context<'_>) -> Outcome {
    let regions = 0..cx.op().regions().len();
    let results = regions.map(|index| cx.region(index, &[])).collect::<Outcome<Vec<_>>>()?;
    cx.set_facts(&results.concat())
}

/// An argument stands for the operands of all `n` replicas, and each value that the region yields
/// for as many results.
fn infer_replicate(cx: &mut Context<'_>) -> Outcome {
    let replicas = usize::try_from(cx.attr_int("n")?).ok().filter(|&count| count > 0).known()?;
    let operands = cx.facts_from(0);
    let (replicated, packed) = operands.split_at(cx.group("replicated_inputs")?.end);
    let either = |facts: &[Fact]| facts.iter().cloned().reduce(|all, fact| all.join(&fact));
    let arguments = replicated.chunks(replicas).filter_map(either).chain(packed.iter().cloned());
    let yielded = cx.region(0, &arguments.collect::<Vec<_>>())?;
    (0..cx.result_count())
        .try_for_each(|result| cx.set_fact(result, yielded.get(result / replicas).known()?))
}

/// Operands and results list all replicas of one value, and then those of the next.
fn actual_replicate<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Result<Vec<Value>> {
    let count = call.size_attr("n")?;
    let replicated = call.first_group_size()?;
    let mut replicas = Vec::new();
    for replica in 0..count {
        budget::iteration()?;
        let own = call.values(..replicated)?.into_iter().skip(replica).step_by(count);
        replicas.push(
            machine
                .run_region(call.op.region(0), own.chain(call.values(replicated..)?).collect())?,
        );
    }
    let each = replicas.first().map_or(0, Vec::len);
    require!(
        replicas.iter().all(|it| it.len() == each),
        "the replicas give different numbers of results"
    );
    Ok((0..each).flat_map(|at| replicas.iter().map(move |results| results[at].clone())).collect())
}
