//! Calls, branches and loops, held against the functions and regions that they run.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, Type, count};

use crate::Hooks;
use crate::tf::checks::{Described, function, lists_agree, referred_function, terminator};
use crate::tf_type::cast_compatible;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_opaque(
        "PartitionedCall StatefulPartitionedCall TPUPartitionedCall LegacyCall",
        call,
    );
    hooks.verify_opaque("BatchFunction", |cx| function(cx, "f").map(drop));
    hooks.verify_opaque("XlaCallModule", |cx| {
        listed(cx, "function_list")?
            .iter()
            .try_for_each(|it| referred_function(cx, "function_list", it).map(drop))
    });
    hooks.verify_opaque("If", |cx| {
        let named = |attr| Some((attr, cx.attr(attr)?));
        branches(cx, ["then_branch", "else_branch"].into_iter().filter_map(named))
    });
    hooks.verify_opaque("Case", |cx| {
        branches(cx, listed(cx, "branches")?.iter().map(|it| ("branches", it)))
    });
    hooks.verify_opaque("IfRegion CaseRegion", branch_regions);
    hooks.verify_opaque("While", loop_functions);
    hooks.verify_opaque("WhileRegion", loop_regions);
}

fn listed<'a>(cx: &Check<'a>, attr: &str) -> Verdict<&'a [Attr]> {
    cx.attr(attr).and_then(Attr::as_array).or_unchecked()
}

fn compatible(cx: &Check<'_>, ours: Described<'_>, theirs: Described<'_>) -> Verdict {
    lists_agree(cx.op, ours, theirs, cast_compatible)
}

/// Upstream compares no types here.
fn call(cx: &Check<'_>) -> Verdict {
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
