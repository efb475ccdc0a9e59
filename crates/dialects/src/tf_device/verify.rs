//! The rules of replicated and parallel regions.

use std::iter::repeat_n;

use mlir_analyzer_ir::{Code, Type, count};
use mlir_analyzer_tensor::shapes_compatible;

use crate::Hooks;
use crate::tf::checks::{function, lists_agree, terminator};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_opaque("cluster_func", |cx| function(cx, "func").map(drop));
    hooks.verify_opaque("parallel_execute", parallel_execute);
    hooks.verify_opaque("replicate", devices);
    hooks.verify_opaque("replicate", replicate);
}

fn parallel_execute(cx: &Check<'_>) -> Verdict {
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

fn replicate(cx: &Check<'_>) -> Verdict {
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
