//! The `tf_executor` dialect: dataflow graphs.

use mlir_analyzer_interpreter::Runs;
use mlir_analyzer_ir::{Code, Op, Type, count};
use mlir_analyzer_rewrite::passes::regions::sole_block;
use mlir_analyzer_rewrite::{Match, Matched, Rewrites, Role, Val};
use mlir_analyzer_semantics::shape::{Context, Outcome, rules};
use mlir_analyzer_semantics::types::{
    broadcast_compatible, is_control, referent, shapes_broadcast, value_element,
};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Shape, require};

use super::checks::{lists_agree, terminator};
use super::scheduler::run_graph;
use crate::names::tf_executor::*;
use crate::syntax::wrapper;

pub(crate) fn register(rows: &mut Hooks) {
    rows.extend(super::all::TF_CONSTANTS);
    rows.row(&[ENTER, EXIT]).verify(|cx| forwards_data(cx, 1)).shape(pass_on);
    rows.row(&[FETCH]).verify_opaque(controls_come_last);
    rows.row(&[GRAPH])
        .wraps_results()
        .verify_opaque(graph)
        .verify_child(|cx| node(cx.op))
        .shape(rules::inline_region)
        .control(run_graph);
    rows.row(&[ISLAND])
        .wraps_results()
        .verify_opaque(wrapper::verify)
        .shape(rules::inline_region)
        .fold(relay)
        .role(Role::KeepsConstants);
    rows.row(&[LOOP_COND]).shape(pass_on);
    rows.row(&[MERGE]).verify_opaque(controls_come_last).verify(verify_merge).shape(infer_merge);
    rows.row(&[NEXT_ITERATION_SINK]).verify_opaque(sink);
    rows.row(&[NEXT_ITERATION_SOURCE]).verify_opaque(source);
    rows.row(&[SWITCH]).verify(|cx| forwards_data(cx, 2)).shape(pass_on);
    rows.row(&[_SWITCH_N]).verify(switch_n).shape(pass_on);
}

fn graph(cx: &Check<'_>) -> Verdict {
    let body = cx.op.entry(0).or_unchecked()?;
    let mut unknown = body.ops().filter(|&op| op.is_exact() && cx.registry.info_of(op).is_none());
    if cx.sees_all_of(body) {
        unknown.try_for_each(node)?;
    }
    let fetch = terminator(cx, 0)?;
    let fetched: Vec<Type> = fetch.operand_types().filter(|&ty| !is_control(ty)).collect();
    let results: Vec<Type> = cx.op.result_types().collect();
    lists_agree(
        fetch,
        ("the values fetched", &fetched),
        ("the graph's results", &results),
        Type::may_equal,
    )
}

fn node(op: Op<'_>) -> Verdict {
    ensure!(op at op, op.name().dialect() == "tf_executor" && !op.is(GRAPH), Code::MisplacedOp,
        "in a graph, `{}` belongs inside a `tf_executor.island`", op.name());
    Ok(())
}

fn controls_come_last(cx: &Check<'_>) -> Verdict {
    let rest = cx.op.operand_types().enumerate().skip_while(|&(_, ty)| !is_control(ty));
    for (index, ty) in rest {
        ensure!(cx at cx.at_operand(index), is_control(ty) || ty.is_unknown(), Code::OperandType,
            "data cannot follow a control token");
    }
    Ok(())
}

fn forwards_data(cx: &Check<'_>, outputs: usize) -> Verdict {
    let data = cx.operand(0)?;
    for output in cx.op.result_types().take(outputs) {
        ensure!(cx at cx.at_operand(0), broadcast_compatible(data, output), Code::TypeMismatch,
            "`{data}` cannot be passed on as `{output}`");
    }
    Ok(())
}

/// As [`forwards_data`], but for tensors only, and whatever resources and variants hold.
fn flows_into(cx: &Check<'_>, operand: usize, output: Type) -> Verdict {
    let (data, at) = (cx.operand(operand)?, cx.at_operand(operand));
    ensure!(cx at at, data.is_tensor() && output.is_tensor(), Code::OperandType,
        "only tensors can be passed on, not `{data}` as `{output}`");
    let kind = |ty| match value_element(ty).as_dialect() {
        Some(own) if own.name().dialect() == "tf_type" => Err(own.name()),
        _ => Ok(value_element(ty)),
    };
    let makes_reference =
        referent(output.element()).is_some() && referent(data.element()).is_none();
    ensure!(cx at at, !makes_reference && kind(data) == kind(output) && shapes_broadcast(data, output),
        Code::TypeMismatch, "`{data}` cannot be passed on as `{output}`");
    Ok(())
}

fn switch_n(cx: &Check<'_>) -> Verdict {
    let (stated, outputs) = (cx.int("num_outs")?, cx.op.results().len().saturating_sub(1));
    ensure!(cx at cx.at_attr("num_outs"), stated == outputs as i64, Code::Arity,
        "`num_outs` is {stated}, but the switch has {}", count(outputs, "output"));
    cx.op.result_types().take(outputs).try_for_each(|output| flows_into(cx, 0, output))
}

fn verify_merge(cx: &Check<'_>) -> Verdict {
    let inputs = cx.op.operand_types().take_while(|&ty| !is_control(ty)).count();
    ensure!(cx, inputs > 0, Code::Arity, "a merge needs a data input");
    (0..inputs).try_for_each(|input| flows_into(cx, input, cx.result(0)?))
}

fn source(cx: &Check<'_>) -> Verdict {
    let token = cx.op.result(1).or_unchecked()?;
    let is_paired = token.sole_user().is_some_and(|user| user.is(NEXT_ITERATION_SINK));
    let may_be_paired = || {
        let block = cx.op.block();
        block.is_none_or(|block| !cx.sees_all_of(block) || block.ops().any(|op| !op.is_exact()))
    };
    ensure!(
        cx,
        is_paired || may_be_paired(),
        Code::InvalidOp,
        "the token needs exactly one user, a `tf_executor.NextIteration.Sink`"
    );
    Ok(())
}

fn sink(cx: &Check<'_>) -> Verdict {
    let token = cx.op.operand(0).or_unchecked()?;
    let producer = cx.producer(token);
    let is_known = producer.map_or(token.position().is_some(), Op::is_exact);
    let source = producer.filter(|op| op.is(NEXT_ITERATION_SOURCE));
    ensure!(cx at cx.at_operand(0), source.is_some() || !is_known, Code::InvalidOp,
        "the token must come from a `tf_executor.NextIteration.Source`");
    let (given, wanted) = (cx.operand(1)?, source.and_then(|op| op.result(0)).or_unchecked()?.ty());
    ensure!(cx at cx.at_operand(1), given.may_equal(wanted), Code::TypeMismatch,
        "the source gives `{wanted}`, but its sink takes `{given}`");
    Ok(())
}

/// Every result but the last, which is a control, is the first operand.
fn pass_on(cx: &mut Context<'_>) -> Outcome {
    (0..cx.result_count().saturating_sub(1)).try_for_each(|result| cx.forward(0, result))
}

fn infer_merge(cx: &mut Context<'_>) -> Outcome {
    let mut inputs = cx.facts_from(0);
    inputs.retain(|input| !is_control(input.base_type()));
    cx.set(1, Shape::SCALAR)?;
    rules::set_either(cx, &inputs)
}

/// What an island with no op in it yields.
pub(crate) fn passed_on(island: Match<'_>) -> Matched<Vec<Val<'_>>> {
    let (_, end) = sole_block(island, 0)?;
    require!(end.op.previous().is_none());
    Ok(end.all_operands())
}

/// An island that only waits for one token.
fn relay(m: Match<'_>) -> Matched {
    let [token] = m.operands()?;
    require!(passed_on(m)?.is_empty());
    m.fold_to(token)
}
