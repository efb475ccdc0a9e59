//! One form for all control flow on the way to a model: regions, with no call left in them.

use itertools::Itertools;
use mlir_analyzer_analysis::shapes::is_entry_point;
use mlir_analyzer_ir::{Attr, Op, Place, Type};
use mlir_analyzer_rewrite::{
    Fallible, Functions, Match, Matched, OrMiss, PassInfo, Run, Scope, Val, signature,
};
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::passes::conventions::fitted;
use mlir_analyzer_upstream::names::func;

use super::control_flow::cast_all;
use crate::names::tfl;

pub(crate) const OPEN: PassInfo = PassInfo {
    name: "tfl-open-calls",
    summary: "Turns branches, loops and composites into plain calls, and lets `inline` take every call.",
    scope: Scope::Module,
    is_exact: true,
    dialects: &["tf", "tf_executor", "tfl", "stablehlo", "mhlo"],
    options: &[],
    run: open,
};

pub(crate) const LEGALIZE: PassInfo = PassInfo {
    name: "tfl-legalize-tf-regions",
    summary: "Converts `tf.IfRegion` and `tf.WhileRegion` to `tfl.if` and `tfl.while`.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| {
        let ops = run.ops_named(&[tf::IF_REGION, tf::WHILE_REGION]);
        ops.into_iter().try_for_each(|op| run.try_edit(op, legalize).map(drop))
    },
};

fn open(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    let module = functions.module.map(|it| run.body.op(it).attrs().clone()).unwrap_or_default();
    for op in run.body.walk().map(Op::id).collect_vec() {
        for name in ["no_inline", "tf._noinline", "_noinline"] {
            if run.body.op(op).attr(name).is_some() {
                run.body.attrs_mut(op).remove(name);
            }
        }
        let rewrite = match run.body.op(op).name().parts() {
            ("tf", "If" | "StatelessIf") => open_branch,
            ("tf", "While" | "StatelessWhile") => open_loop,
            ("stablehlo" | "mhlo", "composite") => open_composite,
            _ => continue,
        };
        let callees = functions.all_referred(run.body.op(op)).collect_vec();
        if run.try_edit(op, |m| rewrite(m, &functions))?.is_none() {
            continue;
        }
        // So that they go once they are inlined.
        for callee in callees {
            if !is_entry_point(run.body.op(callee).attrs(), &module) {
                run.body.attrs_mut(callee).set("sym_visibility", Attr::string("private"));
            }
        }
    }
    Ok(())
}

/// Calls the function that the attribute `name` refers to.
fn call<'a>(
    m: Match<'a>,
    functions: &Functions,
    name: &str,
    arguments: Vec<Val<'a>>,
) -> Matched<Vec<Val<'a>>> {
    let callee = m.at(functions.referred(m.op, m.attr(name)?).or_unrelated()?).op;
    let (inputs, outputs) = signature(callee);
    let call = m.build(func::CALL, cast_all(m, arguments, inputs)?);
    Ok(call.attr("callee", m.attr(name)?.clone()).values(outputs.iter().copied()))
}

/// TensorFlow takes a number for true if it is not zero.
fn truth<'a>(m: Match<'a>, value: Val<'a>) -> Val<'a> {
    let scalar = Type::tensor([], Type::int(1));
    match value.element().is_int(1) && value.ty().rank().is_none_or(|rank| rank == 0) {
        true => fitted(m, value, scalar),
        false => m.build(tf::TO_BOOL, [value]).value(scalar),
    }
}

fn open_branch(m: Match<'_>, functions: &Functions) -> Matched {
    let types = m.op.result_types().collect_vec();
    let arm = |name| {
        m.region(&[], |_| {
            let results = call(m, functions, name, m.all_operands().split_off(1))?;
            m.build(tf::YIELD, cast_all(m, results, &types)?).emit();
            Ok(())
        })
    };
    let op = m.build(tf::IF_REGION, [truth(m, m.operand(0)?)]);
    let op = op.attr("is_stateless", Attr::bool(m.flag("is_stateless")));
    op.region(arm("then_branch")?).region(arm("else_branch")?).replacing(m)
}

/// The types that hold in every round. A result's type tells only of the last.
fn state_types(m: Match<'_>) -> Vec<Type> {
    let either = |(last, first)| Fact::of(last).join(&Fact::of(first)).refined_type();
    m.op.result_types().zip(m.op.operand_types()).map(either).collect()
}

fn open_loop(m: Match<'_>, functions: &Functions) -> Matched {
    let body = m.at(functions.referred(m.op, m.attr("body")?).or_unrelated()?).op;
    let state = signature(body).0;
    let first = cast_all(m, m.all_operands(), state)?;
    let condition = m.region(state, |arguments| {
        let [verdict] = *call(m, functions, "cond", arguments.to_vec())? else {
            return None.or_unrelated();
        };
        m.build(tf::YIELD, [truth(m, verdict)]).emit();
        Ok(())
    })?;
    let round = m.region(state, |arguments| {
        m.build(tf::YIELD, cast_all(m, call(m, functions, "body", arguments.to_vec())?, state)?)
            .emit();
        Ok(())
    })?;
    let op =
        m.build(tf::WHILE_REGION, first).attr("is_stateless", Attr::bool(m.flag("is_stateless")));
    let last = op
        .attr("shape_invariant", Attr::unit())
        .region(condition)
        .region(round)
        .values(state.to_vec());
    m.replace(cast_all(m, last, &m.op.result_types().collect_vec())?)
}

fn open_composite(m: Match<'_>, functions: &Functions) -> Matched {
    m.replace(call(m, functions, "decomposition", m.all_operands())?)
}

fn legalize(m: Match<'_>) -> Matched {
    let block =
        |index| m.op.entry(index).and_then(|it| Some((it, m.at(it.last()?.id())))).or_unrelated();
    let ((first, first_end), (second, second_end)) = (block(0)?, block(1)?);
    let results = m.op.result_types().collect_vec();
    let (op, types, first_types) = if m.is(tf::IF_REGION) {
        (m.build(tfl::IF, m.all_operands()), results.clone(), results.clone())
    } else {
        require!(first_end.op.operand_ids().len() == 1, "its condition passes values on");
        let state = state_types(m);
        for (argument, &ty) in [first, second].into_iter().flat_map(|it| it.arguments().zip(&state))
        {
            m.set_type(m.val(argument.id()), ty)?;
        }
        let op =
            m.build(tfl::WHILE, cast_all(m, m.all_operands(), &state)?).copy(m, "is_stateless");
        (op, state, first_end.op.operand_types().collect())
    };
    for (end, types) in [(first_end, &first_types), (second_end, &types)] {
        m.insert_at(Place::Before(end.id()));
        end.build(tfl::YIELD, cast_all(end, end.all_operands(), types)?).emit();
        end.erase()?;
    }
    m.insert_at(Place::Before(m.id()));
    let op = m.op.regions().fold(op, |op, region| op.region(m.moved(region)));
    m.replace(cast_all(m, op.values(types), &results)?)
}
