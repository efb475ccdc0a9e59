//! Branches, loops, tuples, tokens and random numbers.

use fastrand::Rng;
use mlir_analyzer_interpreter::flow::{case_regions, if_regions, pass_through, while_regions};
use mlir_analyzer_interpreter::{
    Call, Fault, Result, Results, Runs, Tensor, Value, many, one, sizes,
};
use mlir_analyzer_ir::{Code, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, rules};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict, by_rule};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Shape, require};

use super::movement::{by_rule_with_constants, constant_shape};
use super::types::{require_all, require_results, scalar};
use crate::names::hlo::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ADD_DEPENDENCY])
        .verify(|cx| require_results(cx, &[cx.operand(0)?]))
        .shape(rules::identity)
        .kernel_values(|call| call.values(..1));
    rows.row(&[AFTER_ALL, CREATE_TOKEN]).kernel_values(|_| Ok(vec![Value::Nothing]));
    rows.row(&[CASE]).verify(branches).shape(rules::branch_regions).control(case_regions);
    rows.row(&[COPY, DOMAIN]).shape(rules::identity).kernel_values(|call| call.values(..1));
    rows.row(&[GET_TUPLE_ELEMENT])
        .verify(by_rule)
        .verify(|cx| {
            let members = cx.operand(0)?.as_tuple().or_unchecked()?;
            require_results(cx, &[*members.get(cx.int("index")? as usize).or_unchecked()?])
        })
        .shape(get_tuple_element)
        .kernel_values(|call| {
            let Value::Tuple(members) = call.value(0)? else {
                return Err(Fault::trap("the operand is no tuple"));
            };
            let member = members.get(call.size_attr("index")?);
            Ok(vec![member.ok_or_else(|| Fault::trap("the tuple is too short"))?.clone()])
        });
    rows.row(&[IF]).verify(branches).shape(rules::branch_regions).control(if_regions);
    rows.row(&[OPTIMIZATION_BARRIER])
        .verify(|cx| {
            ensure!(
                cx,
                cx.op.operand_types().eq(cx.op.result_types()),
                Code::TypeMismatch,
                "the results must have the types of the operands"
            );
            Ok(())
        })
        .shape(rules::identity)
        .kernel_values(pass_through);
    rows.row(&[RNG])
        .verify(|cx| {
            let element = cx.operand(0)?.element();
            ensure!(
                cx,
                element.is_float() || cx.case("rng_distribution")? != "NORMAL",
                Code::OperandType,
                "a normal distribution is of floats, not of `{element}`"
            );
            Ok(())
        })
        .verify(by_rule_with_constants)
        .verify(|cx| constant_shape(cx, 2))
        .shape(rules::shaped_by::<2>)
        .control(|machine, call| one(random(call, &mut machine.world()?.rng(call.op))?));
    rows.row(&[RNG_BIT_GENERATOR])
        .verify(by_rule)
        .shape(|cx| cx.set(0, cx.shape(0)))
        .control(|machine, call| machine.world().and_then(|_| random_bits(call)));
    rows.row(&[TRACE]).kernel_values(|_| many([]));
    rows.row(&[TUPLE])
        .verify(|cx| require_results(cx, &[Type::tuple(cx.op.operand_types().collect::<Vec<_>>())]))
        .shape(|cx| cx.set_parts(0, cx.facts_from(0)))
        .kernel_values(|call| Ok(vec![Value::Tuple(call.values(..)?.into())]));
    rows.row(&[WHILE]).verify(loop_while).shape(rules::while_regions).control(while_regions);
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

fn get_tuple_element(cx: &mut Context<'_>) -> Outcome {
    cx.fact(0).base_type().as_tuple().known()?;
    let (members, index) = (cx.fact(0).parts(), cx.attr_int("index")?);
    let member = usize::try_from(index).ok().and_then(|index| members.get(index));
    require!(member.is_some(), "a tuple of {} has no member {index}", members.len());
    cx.set_fact(0, member.known()?)
}

fn random(call: &Call<'_>, rng: &mut Rng) -> Result<Tensor> {
    let ([a, b], shape) = (call.first()?, call.sizes(2)?);
    match call.text("rng_distribution") {
        "NORMAL" => Tensor::normal(rng, &shape)?.mul(&b)?.add(&a),
        _ => Tensor::uniform_between(rng, &shape, &a, &b),
    }
}

fn random_bits(call: &Call<'_>) -> Results {
    let shape = call.op.result(1).and_then(|it| it.ty().static_shape());
    let shape =
        shape.ok_or_else(|| Fault::unsupported("a result whose shape is not static here"))?;
    super::bits::generate(call, &sizes(shape)?)
}
