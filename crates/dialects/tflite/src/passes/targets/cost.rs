//! Writes down what ops and subgraphs cost on their devices.

use mlir_analyzer_ir::{Attr, Op, Type};
use mlir_analyzer_rewrite::{Catalog, Fallible, Functions, PassInfo, Run, Scope, failure};

use super::builtin::UNMODELLED;
use super::placement::{COST, device_of, interface_of, is_cast, work_in};
use super::target::Target;

pub(crate) const OP_PASS: PassInfo = PassInfo {
    name: "tfl-get-op-cost",
    summary: "Marks each op that has a device with its cost there.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tfl"],
    options: &[],
    run: price_ops,
};

pub(crate) const FUNCTION_PASS: PassInfo = PassInfo {
    name: "tfl-compute-cost",
    summary: "Marks each subgraph with the cost of all its ops on its device.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tfl"],
    options: &[],
    run: price_functions,
};

fn cost(op: Op<'_>, device: &str, catalog: &Catalog) -> f64 {
    Target::named(catalog, device).map_or(UNMODELLED, |target| (target.cost)(op)).into()
}

fn price_ops(run: &mut Run<'_>) -> Fallible {
    for function in run.outermost() {
        for op in work_in(run, function) {
            let Some(device) = device_of(run.body.op(op)) else { continue };
            let cost = cost(run.body.op(op), &device, run.catalog);
            run.body.attrs_mut(op).set(COST, Attr::float(cost, Type::f32()));
        }
    }
    Ok(())
}

fn price_functions(run: &mut Run<'_>) -> Fallible {
    for function in Functions::of(run.body, run.registry).defined {
        if interface_of(run.body.op(function)).is_none() {
            continue;
        }
        let device = device_of(run.body.op(function)).ok_or_else(|| {
            failure(
                function,
                "we cannot get hardware info for this function: it has no `tac.device`",
            )
        })?;
        // Casts between subgraphs of one kind cancel; the others count as part of switching.
        let ops =
            work_in(run, function).into_iter().map(|op| run.body.op(op)).filter(|&op| !is_cast(op));
        let total = ops.fold(0.0, |total, op| total + cost(op, &device, run.catalog));
        run.body.attrs_mut(function).set(COST, Attr::float(total, Type::f32()));
    }
    Ok(())
}
