//! Branches, loops, tuples and barriers.

use mlir_analyzer_ir::{Code, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::Shape;

use super::elements::{operand_element, result_element};
use super::types::{require_all, require_compatible, require_results, scalar};
use crate::Hooks;
use crate::verify::{Check, OrUnchecked, Verdict, by_rule, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("if case", branches);
    hooks.verify("while", loop_while);
    hooks.verify("tuple", |cx| {
        require_results(cx, &[Type::tuple(cx.op.operand_types().collect::<Vec<_>>())])
    });
    hooks.verify("get_tuple_element", |cx| {
        let members = cx.operand(0)?.as_tuple().or_unchecked()?;
        require_results(cx, &[*members.get(cx.int("index")? as usize).or_unchecked()?])
    });
    hooks.verify("optimization_barrier", |cx| {
        ensure!(
            cx,
            cx.op.operand_types().eq(cx.op.result_types()),
            Code::TypeMismatch,
            "the results must have the types of the operands"
        );
        Ok(())
    });
}

/// The types that a region takes, and those that its terminator gives.
pub(crate) fn body_of(cx: &Check<'_>, region: usize) -> Verdict<(Vec<Type>, Vec<Type>)> {
    let block = cx.op.entry(region).or_unchecked()?;
    let end = block.last().filter(|&end| cx.registry.has_trait(end, Trait::Terminator));
    let arguments: Vec<Type> = block.argument_types().collect();
    let results: Vec<Type> = end.or_unchecked()?.operand_types().collect();
    let is_known = !arguments.iter().chain(&results).any(|ty| ty.is_opaque());
    is_known.then_some((arguments, results)).or_unchecked()
}

fn branches(cx: &Check<'_>) -> Verdict {
    let choice = cx.operand(0)?;
    ensure!(cx at cx.at_operand(0), choice.rank() == Some(0), Code::OperandType,
        "a branch is chosen by a tensor of rank 0, not by `{choice}`");
    ensure!(cx, cx.op.regions().len() > 0, Code::InvalidRegion, "the op needs at least one branch");
    let (_, first) = body_of(cx, 0)?;
    let mut joined = first.clone();
    for region in 0..cx.op.regions().len() {
        let (arguments, results) = body_of(cx, region)?;
        ensure!(cx, arguments.is_empty(), Code::InvalidRegion, "a branch takes no arguments");
        require_all(cx, &format!("the results of branch {region}"), &results, &first)?;
        for (all, ty) in joined.iter_mut().zip(results).filter(|(all, ty)| **all != *ty) {
            let shape = Shape::of(*all).join(&Shape::of(ty));
            let sizes = shape.dims().or_unchecked()?.iter().map(|dim| dim.written());
            *all = Type::tensor(sizes.collect::<Vec<_>>(), all.element());
        }
    }
    require_results(cx, &joined)
}

fn loop_while(cx: &Check<'_>) -> Verdict {
    let state: Vec<Type> = cx.op.operand_types().collect();
    require_results(cx, &state)?;
    let (arguments, results) = body_of(cx, 0)?;
    require_all(cx, "the condition's arguments", &arguments, &state)?;
    require_all(cx, "the condition's results", &results, &[scalar(Type::int(1))])?;
    let (arguments, results) = body_of(cx, 1)?;
    require_all(cx, "the body's arguments", &arguments, &state)?;
    require_all(cx, "the body's results", &results, &state)
}

pub(crate) fn scan(cx: &Check<'_>) -> Verdict {
    let (arguments, results) = body_of(cx, 0)?;
    let (operands, carries) = (cx.op.operand_ids().len(), cx.operands_named("inits")?.len());
    ensure!(
        cx,
        arguments.len() == operands,
        Code::InvalidRegion,
        "the body must take an argument for each of the {operands} operands, not {}",
        arguments.len()
    );
    ensure!(
        cx,
        results.len() == cx.op.result_ids().len() && results.len() >= carries,
        Code::InvalidRegion,
        "the body must give a value for each output and each carry"
    );
    by_rule(cx)?;
    arguments.iter().enumerate().try_for_each(|(index, &ty)| operand_element(cx, index, ty))?;
    results.iter().enumerate().try_for_each(|(index, &ty)| result_element(cx, index, ty))?;
    let mut carried = results.iter().rev().zip(arguments.iter().rev()).take(carries);
    carried.try_for_each(|(&next, &ty)| require_compatible(cx.op, "the next carry", next, ty))
}
