//! TensorFlow's branches, loops and device regions.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::passes::regions::{
    Loop, drop_passed_results, hoist, sole_block, true_assertion, truth,
};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::heir;
use crate::names::{tf, tf_device};
use crate::passes::conventions::fitted;

pub(crate) const CANONICAL: &[Pattern] = &[
    pattern!(&[tf::ASSERT], true_assertion),
    pattern!(&[tf::IF], constant_if),
    pattern!(&[tf::CASE], constant_case),
    pattern!(&[tf::IF, tf::CASE], drop_output_shapes),
    pattern!(&[tf::IF_REGION], constant_if_region),
    pattern!("drop_passed_results", &[tf::IF_REGION, tf::CASE_REGION], |m| {
        drop_passed_results(m, false, |_| true)
    }),
    pattern!(&[tf::WHILE_REGION], explicit_casts),
    pattern!("simplify_loop", &[tf::WHILE_REGION], |m| {
        Loop { may_capture: |_| true, look_through: without_identities }.simplify(m)
    }),
    pattern!(&[tf_device::LAUNCH], empty_launch),
    // XLA cannot compile a string, so one that only passes through must go round.
    pattern!("drop_passed_results", &[tf_device::CLUSTER], |m| {
        drop_passed_results(m, false, |it| it.element().is("tf_type.string"))
    }),
];

fn call(m: Match<'_>, callee: &Attr, is_stateless: bool) -> Matched {
    let name = if is_stateless { tf::PARTITIONED_CALL } else { tf::STATEFUL_PARTITIONED_CALL };
    let call = heir(m, name, m.all_operands().into_iter().skip(1)).attr("f", callee.clone());
    ["config", "config_proto", "executor_type"]
        .iter()
        .fold(call, |it, name| it.attr(name, Attr::string("")))
        .replacing(m)
}

fn constant_if(m: Match<'_>) -> Matched {
    let branch = if truth(m.operand(0)?)? { "then_branch" } else { "else_branch" };
    call(m, m.attr(branch)?, m.flag("is_stateless"))
}

/// An index out of range picks the last branch.
fn constant_case(m: Match<'_>) -> Matched {
    let (index, branches) = (m.operand(0)?.int()?, m.attr("branches")?.as_array().or_unrelated()?);
    let picked = usize::try_from(index).ok().and_then(|index| branches.get(index));
    call(m, picked.or(branches.last()).or_unrelated()?, m.flag("is_stateless"))
}

/// They repeat the result types, and would go stale.
fn drop_output_shapes(m: Match<'_>) -> Matched {
    require!(m.op.attrs().contains("output_shapes"));
    let op = m.id();
    m.then(move |rewriter| _ = rewriter.body.attrs_mut(op).remove("output_shapes"));
    Ok(())
}

fn constant_if_region(m: Match<'_>) -> Matched {
    let (block, end) = sole_block(m, usize::from(!truth(m.operand(0)?)?))?;
    let given = end.all_operands().into_iter().zip(m.op.result_types());
    let results: Vec<_> = given.map(|(value, ty)| fitted(m, value, ty)).collect();
    let first_cast = results.iter().find(|result| result.value().is_none()).map(|it| it.id());
    hoist(m, block, first_cast);
    m.replace(results)
}

/// With the types of the regions' arguments, an operand can stand for them.
fn explicit_casts(m: Match<'_>) -> Matched {
    let (condition, body) = (sole_block(m, 0)?.0, sole_block(m, 1)?.0);
    let types = condition.argument_types().zip(body.argument_types());
    for (index, (operand, (ty, other))) in m.all_operands().into_iter().zip(types).enumerate() {
        if ty == other && operand.ty() != ty && operand.element() == ty.element() {
            m.set_operand(index, fitted(m, operand, ty))?;
        }
    }
    Ok(())
}

fn without_identities(mut value: Val<'_>) -> Val<'_> {
    let source = |value: Val<'_>| {
        let position = value.value()?.position()?;
        Some(value.made_by([tf::IDENTITY, tf::IDENTITY_N]).ok()?.op.operand(position)?.id())
    };
    while let (Some(input), Ok(identity)) = (source(value), value.producer()) {
        value = identity.val(input);
    }
    value
}

fn empty_launch(m: Match<'_>) -> Matched {
    let (_, end) = sole_block(m, 0)?;
    require!(end.op.previous().is_none());
    m.replace(end.all_operands())
}
