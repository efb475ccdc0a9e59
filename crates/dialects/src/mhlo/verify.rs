//! The rules that mhlo has and stablehlo lacks.

use mlir_analyzer_ir::{Attr, Code, Type};

use crate::Hooks;
use crate::hlo::verify::{output_aliases, precision_config, require_results, scan, top_k};
use crate::verify::{Check, OrUnchecked, Verdict, by_rule, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify(
        "broadcast dynamic_slice fft gather map pad reduce reduce_window reverse \
         select_and_scatter slice transpose",
        lists_are_flat,
    );
    hooks.verify("topk ragged_dot", by_rule);
    hooks.verify("topk", top_k);
    hooks.verify("ragged_dot", precision_config);
    hooks.verify("scan", scan);
    hooks.verify("fusion", output_aliases);
    hooks.verify("add_dependency async_update", |cx| require_results(cx, &[cx.operand(0)?]));
    hooks.verify("stochastic_convert", stochastic_convert);
    hooks.verify("minimum_broadcast_shapes", |cx| {
        let count = cx.op.operand_ids().len();
        ensure!(
            cx,
            count >= 2 && count == cx.op.result_ids().len(),
            Code::Arity,
            "the op takes two or more shapes, and gives as many"
        );
        Ok(())
    });
    hooks.verify("async_start", async_start);
    hooks.verify("async_done", async_done);
}

/// Every dense attribute of these ops but `padding` is a list.
fn lists_are_flat(cx: &Check<'_>) -> Verdict {
    for def in cx.def.attrs.iter().filter(|def| def.name != "padding") {
        let Some(dense) = cx.op.attr(&def.name).and_then(Attr::as_dense) else { continue };
        ensure!(
            cx,
            dense.ty().rank() == Some(1),
            Code::InvalidAttribute,
            "`{}` must have rank 1, but is `{}`",
            def.name,
            dense.ty()
        );
    }
    Ok(())
}

fn stochastic_convert(cx: &Check<'_>) -> Verdict {
    let (value, random) = (cx.operand(0)?.element(), cx.operand(1)?.element());
    ensure!(cx at cx.at_operand(1), random.is_unsigned() && random.width() == value.width(), Code::OperandType,
        "the random bits must be unsigned and as wide as `{value}`, but are `{random}`");
    Ok(())
}

/// The inputs and the results that a bundle starts with.
fn components(cx: &Check<'_>, bundle: Type) -> Verdict<(Type, Type)> {
    let types = bundle.as_dialect().and_then(|it| it.param("types")?.as_array()).or_unchecked()?;
    ensure!(
        cx,
        types.len() >= 2,
        Code::InvalidType,
        "`{bundle}` must start with the inputs and the results"
    );
    types[0].as_type().zip(types[1].as_type()).or_unchecked()
}

/// Whether a bundle's component stands for `types`: as their tuple, or as the only one.
fn packs(component: Type, types: &[Type]) -> bool {
    types == [component] || component.as_tuple() == Some(types)
}

fn async_start(cx: &Check<'_>) -> Verdict {
    let callee = cx.symbol("called_computation", "func.func")?;
    let thread = cx.case("execution_thread")?;
    ensure!(
        cx,
        callee.attrs.get("execution_thread").and_then(Attr::as_str) == Some(thread),
        Code::InvalidAttribute,
        "the callee must have `execution_thread = \"{thread}\"` too"
    );
    let (inputs, results) = callee.signature().or_unchecked()?;
    cx.operands_match(0, cx.op.operand_ids().len(), inputs, "the callee")?;
    let (taken, given) = components(cx, cx.result(0)?)?;
    ensure!(
        cx,
        packs(taken, inputs),
        Code::TypeMismatch,
        "the bundle's `{taken}` is not what the callee takes"
    );
    ensure!(
        cx,
        packs(given, results),
        Code::TypeMismatch,
        "the bundle's `{given}` is not what the callee gives"
    );
    Ok(())
}

fn async_done(cx: &Check<'_>) -> Verdict {
    let (_, given) = components(cx, cx.operand(0)?)?;
    ensure!(
        cx,
        packs(given, &cx.op.result_types().collect::<Vec<_>>()),
        Code::TypeMismatch,
        "the results must be those in the bundle, `{given}`"
    );
    Ok(())
}
