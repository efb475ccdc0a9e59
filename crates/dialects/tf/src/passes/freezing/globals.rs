//! The global tensors of a saved model.

use mlir_analyzer_analysis::argument_attrs;
use mlir_analyzer_ir::{Diagnostic, Op, ValueId};
use mlir_analyzer_rewrite::{Fallible, Functions, OptionInfo, PassInfo, Run, Scope, failure};
use rustc_hash::FxHashMap;

use super::{Obstacle, Web, freeze};
use crate::names::tf_saved_model;
use crate::passes::handles::Handles;

const ALLOW_MUTABLE: OptionInfo = OptionInfo::flag(
    "allow-mutable-tensors",
    false,
    "Leave the tensors that cannot be frozen, instead of failing.",
);

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-saved-model-freeze-global-tensors",
    summary: "Turns the immutable global tensors of a saved model into constants.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf_saved_model"],
    options: &[ALLOW_MUTABLE],
    run: freeze_globals,
};

pub(crate) const UNWRITTEN: PassInfo = PassInfo {
    name: "tf-saved-model-freeze-unwritten-tensors",
    summary: "Turns the global tensors that nothing writes into constants, even if they are mutable.",
    options: &[],
    run: freeze_unwritten,
    ..PASS
};

pub(super) const BOUND_INPUT: &str = "tf_saved_model.bound_input";

fn freeze_globals(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    let is_saved_model = run.module_attr("tf_saved_model.semantics").is_some();
    let Some(module) = functions.module.filter(|_| is_saved_model) else { return Ok(()) };
    let (body, is_lenient) = (&*run.body, run.options.flag(&ALLOW_MUTABLE));
    let (handles, bound) = (Handles::of(body, run.registry), bound_inputs(run, &functions));

    let (mut variables, mut frozen, mut left) = (Vec::new(), Vec::new(), Vec::new());
    for global in functions.block(body).ops().filter(|op| op.is(tf_saved_model::GLOBAL_TENSOR)) {
        let roots = global.symbol_name().and_then(|name| bound.get(name));
        let is_mutable = global.attr("is_mutable").is_some();
        if is_mutable && !is_lenient {
            let message = "the tensor is not immutable; `allow-mutable-tensors` leaves it as it is";
            return Err(failure(global.id(), message));
        }
        let Some((roots, value)) = roots.zip(global.attr("value")).filter(|_| !is_mutable) else {
            left.push(global);
            continue;
        };
        let web = Web::of(body, &handles, roots).map_err(|Obstacle(at, reason)| {
            let message = format!("could not rewrite use of immutable bound input: {reason}");
            failure(at, message).label(global, "the tensor is declared here")
        })?;
        variables.push((web, Some(value.clone())));
        frozen.push(global.id());
    }
    if !is_lenient && !left.is_empty() {
        let error = *failure(module, "could not freeze all global tensors in the module");
        let reason = |it: Op<'_>| it.attr("value").map_or("has no value", |_| "is never bound");
        let label = |error: Diagnostic, it| error.label(it, format!("this one {}", reason(it)));
        return Err(left.into_iter().fold(error, label).into());
    }
    frozen.into_iter().for_each(|global| run.body.erase(global));
    freeze(run.body, variables)
}

/// The arguments that stand for each global, by its name.
fn bound_inputs<'a>(run: &'a Run<'_>, functions: &Functions) -> FxHashMap<&'a str, Vec<ValueId>> {
    let mut bound = FxHashMap::<_, Vec<_>>::default();
    for function in functions.defined.iter().map(|&id| run.body.op(id)) {
        let arguments = function.entry(0).into_iter().flat_map(|entry| entry.argument_ids());
        for (index, &argument) in arguments.enumerate() {
            let attrs = argument_attrs(function, index);
            if let Some(name) = attrs.and_then(|it| it.get(BOUND_INPUT)?.as_symbol()) {
                bound.entry(name).or_default().push(argument);
            }
        }
    }
    bound
}

pub(super) fn freeze_unwritten(run: &mut Run<'_>) -> Fallible {
    let globals = run.ops_named(&[tf_saved_model::GLOBAL_TENSOR]);
    if globals.is_empty() {
        return Ok(());
    }
    let (body, functions) = (&*run.body, Functions::of(run.body, run.registry));
    let (handles, bound) = (Handles::of(body, run.registry), bound_inputs(run, &functions));
    let (mut variables, mut frozen, mut misses) = (Vec::new(), Vec::new(), Vec::new());
    for global in globals.into_iter().map(|id| body.op(id)) {
        let (Some(name), Some(value)) = (global.symbol_name(), global.attr("value")) else {
            continue;
        };
        if global.block() != Some(functions.block(body)) {
            continue;
        }
        match Web::of(body, &handles, bound.get(name).map_or(&[], Vec::as_slice)) {
            Ok(web) => {
                variables.push((web, Some(value.clone())));
                frozen.push(global.id());
            }
            Err(Obstacle(at, reason)) => {
                misses.push((body.op(at).origin(), format!("`{name}` is not frozen: {reason}")));
            }
        }
    }
    run.outcome.misses.extend(misses);
    frozen.into_iter().for_each(|global| run.body.erase(global));
    freeze(run.body, variables)
}
