//! A SavedModel's state, as a model keeps it: in named variables that a function sets up once.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Body, NewOp, OpId, Place, Type, ValueId};
use mlir_analyzer_rewrite::{Fallible, Functions, PassInfo, Run, Scope};
use mlir_analyzer_rewrite::{insert_for, insert_value, is_private, update_signature};
use mlir_analyzer_tf::names::tf_saved_model;
use mlir_analyzer_upstream::names::func;

use crate::names::tfl;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-legalize-saved-state",
    summary: "Turns global tensors into variables, and has `tfl.call_once` run the initializers.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf_saved_model"],
    options: &[],
    run,
};

fn run(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    let mut initializers = Vec::from_iter(lower_globals(run, &functions));
    for session in run.ops_named(&[tf_saved_model::SESSION_INITIALIZER]) {
        let listed = functions.all_referred(run.body.op(session)).collect_vec();
        let takes_nothing =
            |&it: &OpId| run.body.op(it).entry(0).is_some_and(|it| it.argument_ids().is_empty());
        if listed.iter().all(takes_nothing) {
            run.body.erase(session);
            initializers.extend(listed);
        }
    }
    let mut names = Vec::new();
    for function in initializers.into_iter().unique() {
        if run.body.op(function).walk().count() == 2 {
            run.body.erase(function);
            continue;
        }
        names.extend(run.body.op(function).symbol_name().map(Attr::string));
        let attrs = run.body.attrs_mut(function);
        attrs.set("sym_visibility", Attr::string("private"));
        attrs.remove("tf_saved_model.exported_names");
        attrs.remove("tf_saved_model.initializer_type");
    }
    for &function in &functions.defined {
        let entry = Some(run.body.op(function)).filter(|&it| !is_private(it));
        let Some(first) = entry.and_then(|it| Some(it.entry(0)?.first()?.id())) else { continue };
        for name in &names {
            let call = NewOp::new(tfl::CALL_ONCE).attr("session_init_function", name.clone());
            insert_for(run.body, function, Place::Before(first), call);
        }
    }
    Ok(())
}

fn handle(body: &mut Body, global: OpId, place: Place, ty: Type) -> ValueId {
    let name = format!("@{}", body.op(global).symbol_name().unwrap_or_default());
    let new = NewOp::new(tfl::VAR_HANDLE).attr("container", Attr::string(""));
    insert_value(body, global, place, new.attr("shared_name", Attr::string(name)).results([ty]))
}

/// Gives the function that sets them.
fn lower_globals(run: &mut Run<'_>, functions: &Functions) -> Option<OpId> {
    let mut bound = Vec::new();
    for &function in &functions.defined {
        let Some(mut attrs) =
            run.body.op(function).attr("arg_attrs").and_then(Attr::as_array).map(<[_]>::to_vec)
        else {
            continue;
        };
        let (entry, count) = (run.body.op(function).entry(0)?.id(), attrs.len());
        for index in (0..count).rev() {
            let name = attrs[index]
                .as_dict()
                .and_then(|it| it.get("tf_saved_model.bound_input")?.as_symbol());
            let mut globals =
                functions.block(run.body).ops().filter(|it| it.is(tf_saved_model::GLOBAL_TENSOR));
            let Some(global) =
                name.and_then(|name| globals.find(|it| it.symbol_name() == Some(name)))
            else {
                continue;
            };
            let (Some(value), Some(argument)) =
                (global.attr("value").cloned(), run.body.block(entry).argument(index))
            else {
                continue;
            };
            let (global, ty, argument) = (global.id(), argument.ty(), argument.id());
            drop(globals);
            let variable = handle(run.body, global, Place::Start(entry), ty);
            run.body.replace_uses(argument, variable);
            run.body.remove_argument(entry, index);
            attrs.remove(index);
            bound.push((global, value, ty));
        }
        if attrs.len() < count {
            run.body.attrs_mut(function).set("arg_attrs", Attr::array(attrs));
            run.body.attrs_mut(function).remove("tf._input_shapes");
            update_signature(run.body, function);
        }
    }
    let (source, end) = (bound.first()?.0, Place::End(functions.block(run.body).id()));
    let (region, block) = (run.body.new_region(), run.body.new_block());
    run.body.append_block(region, block);
    let new =
        NewOp::new(func::FUNC).attr("sym_name", Attr::string(functions.free_name("initialize")));
    let new = new.attr("function_type", Type::function(Vec::new(), Vec::new())).region(region);
    let function = insert_for(run.body, source, end, new);
    let last =
        Place::Before(insert_for(run.body, source, Place::End(block), NewOp::new(func::RETURN)));
    for (global, value, ty) in bound.into_iter().unique_by(|it| it.0) {
        let constant =
            NewOp::new(tfl::PSEUDO_CONST).results(value.value_type()).attr("value", value);
        let operands =
            [handle(run.body, global, last, ty), insert_value(run.body, global, last, constant)];
        insert_for(run.body, global, last, NewOp::new(tfl::ASSIGN_VARIABLE).operands(operands));
        run.body.erase(global);
    }
    Some(function)
}
