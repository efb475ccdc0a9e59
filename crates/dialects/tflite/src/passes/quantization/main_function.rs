//! One `@main` that calls every signature of a saved model.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, AttrKind, Body, Dense, Dict, Location, Op, OpId, Place, Type};
use mlir_analyzer_rewrite::{
    Fallible, Functions, Match, Matched, PassInfo, Run, Scope, Val, failure, is_private, signature,
};
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_upstream::names::func;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "quant-insert-main-function",
    summary: "Adds a `@main` that calls every exported function of a saved model.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf", "tf_executor", "tfl", "stablehlo", "mhlo"],
    options: &[],
    run,
};

const ENTRY: &str = "tf.entry_function";
const EXPORTED_NAMES: &str = "tf_saved_model.exported_names";
/// The most outputs that a node is taken to have.
const MOST_OUTPUTS: usize = 1 << 16;

fn run(run: &mut Run<'_>) -> Fallible {
    let Some(&module) = run.outermost().first() else { return Ok(()) };
    if run.module_attr("tf_saved_model.semantics").is_none() {
        return Err(failure(
            module,
            "the module is no saved model: it lacks `tf_saved_model.semantics`",
        ));
    }
    let functions = Functions::of(run.body, run.registry);
    if let Some(main) = functions.named("main") {
        rename(run.body, main, &functions.free_name("main"));
    }
    let is_entry = |&function: &OpId| {
        let op = run.body.op(function);
        let exported = op.attr(EXPORTED_NAMES).and_then(Attr::as_array);
        !is_private(op)
            && op.attr(ENTRY).is_some()
            && exported.is_some_and(|names| !names.is_empty())
    };
    let entries = functions.defined.iter().copied().filter(is_entry).collect_vec();
    let end = Place::End(functions.block(run.body).id());
    run.edit(module, |m| {
        m.insert_at(end);
        build_main(m, &entries.iter().map(|&entry| m.at(entry)).collect_vec())
    })?;
    entries.into_iter().for_each(|entry| make_private(run.body, entry));
    Ok(())
}

fn rename(body: &mut Body, main: OpId, name: &str) {
    body.attrs_mut(main).set("sym_name", Attr::string(name));
    for op in body.walk().map(Op::id).collect_vec() {
        *body.attrs_mut(op) = with_main_renamed(body.op(op).attrs(), name);
    }
}

fn with_main_renamed(attrs: &Dict, name: &str) -> Dict {
    fn renamed(attr: &Attr, name: &str) -> Attr {
        match attr.kind() {
            AttrKind::Symbol(_) if attr.as_symbol() == Some("main") => Attr::symbol(name),
            AttrKind::Array(items) => Attr::array(items.iter().map(|item| renamed(item, name))),
            AttrKind::Dict(dict) => with_main_renamed(dict, name).into(),
            _ => attr.clone(),
        }
    }
    attrs.iter().map(|(key, attr)| (key, renamed(attr, name))).collect()
}

/// Only a public function may have the attributes of a saved model.
fn make_private(body: &mut Body, function: OpId) {
    let stripped = |attrs: &Dict| -> Dict {
        attrs.clone().into_iter().filter(|(name, _)| name.dialect() != "tf_saved_model").collect()
    };
    let mut attrs =
        stripped(body.op(function).attrs()).with("sym_visibility", Attr::string("private"));
    for list in ["arg_attrs", "res_attrs"] {
        let Some(old) = attrs.remove(list) else { continue };
        let new = old
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Attr::as_dict)
            .map(stripped)
            .collect_vec();
        if !new.iter().all(Dict::is_empty) {
            attrs.set(list, Attr::array(new.into_iter().map(Attr::from)));
        }
    }
    *body.attrs_mut(function) = attrs;
}

/// The names of the tensors on one side of all entries: each with its function's name before it, if
/// any two would be the same.
fn tensor_names(
    entries: &[Match<'_>],
    side: &str,
    count: fn(Op<'_>) -> usize,
) -> Matched<Vec<String>> {
    let mut all = Vec::new();
    for &entry in entries {
        let list =
            entry.attr(ENTRY)?.as_dict().and_then(|it| it.get(side)?.as_str()).unwrap_or_default();
        let names = list.split(',').filter(|name| !name.is_empty()).collect_vec();
        if names.len() != count(entry.op) {
            return Err(entry.failure(format!(
                "Number of inputs and outputs in the tf.entry_function attribute mismatched: it names {} {side}, and the function has {}",
                names.len(),
                count(entry.op)
            )));
        }
        all.extend(
            names.into_iter().map(|name| (entry.op.symbol_name().unwrap_or_default(), name)),
        );
    }
    let are_distinct = all.iter().map(|(_, name)| name).all_unique();
    let unique = |(function, name): (_, &str)| {
        if are_distinct { name.into() } else { format!("{function}_{name}") }
    };
    Ok(all.into_iter().map(unique).collect())
}

fn build_main<'a>(m: Match<'a>, entries: &[Match<'a>]) -> Matched {
    let inputs = tensor_names(entries, "inputs", |entry| signature(entry).0.len())?;
    let outputs = tensor_names(entries, "outputs", |entry| signature(entry).1.len())?;
    let taken = entries.iter().flat_map(|entry| signature(entry.op).0).copied().collect_vec();
    let given = entries.iter().flat_map(|entry| signature(entry.op).1).copied().collect_vec();
    let region = m.region(&taken, |arguments| {
        let mut arguments = arguments.iter().copied();
        let results = entries.iter().flat_map(|&entry| call(entry, &mut arguments)).collect_vec();
        m.build(func::RETURN, name_outputs(m, results, &outputs)?).emit();
        Ok(())
    })?;
    let joined = |names: &[String]| Attr::string(names.join(","));
    let mut main = m
        .build(func::FUNC, [])
        .attr("sym_name", Attr::string("main"))
        .attr("function_type", Type::function(taken, given))
        .attr(
            ENTRY,
            Dict::default().with("inputs", joined(&inputs)).with("outputs", joined(&outputs)),
        )
        .attr(EXPORTED_NAMES, Attr::array([Attr::string("main")]));
    let path = |name| {
        Dict::default().with("tf_saved_model.index_path", Attr::array([Attr::string(name)])).into()
    };
    for (list, names) in [("arg_attrs", inputs), ("res_attrs", outputs)] {
        if !names.is_empty() {
            main = main.attr(list, Attr::array(names.into_iter().map(path)));
        }
    }
    main.region(region).emit();
    Ok(())
}

fn call<'a>(entry: Match<'a>, arguments: &mut impl Iterator<Item = Val<'a>>) -> Vec<Val<'a>> {
    let (inputs, results) = signature(entry.op);
    let callee = Attr::symbol(entry.op.symbol_name().unwrap_or_default());
    let call = entry.build(tf::PARTITIONED_CALL, arguments.take(inputs.len())).attr("f", callee);
    let settings = ["config", "config_proto", "executor_type"];
    settings
        .into_iter()
        .fold(call, |call, name| call.attr(name, Attr::string("")))
        .values(results.iter().copied())
}

/// Passes each output `node:i` through result `i` of an op that is named `node`, so that it keeps
/// its name in an exported graph.
fn name_outputs<'a>(
    m: Match<'a>,
    mut results: Vec<Val<'a>>,
    names: &[String],
) -> Matched<Vec<Val<'a>>> {
    let mut slots = Vec::new();
    for (output, name) in names.iter().enumerate() {
        let (node, index) = name.rsplit_once(':').unwrap_or((name, "0"));
        let index = index.parse::<usize>().ok().filter(|&index| index < MOST_OUTPUTS);
        let index = index
            .ok_or_else(|| m.failure(format!("the output `{name}` is not of the form `node:0`")))?;
        slots.push((node, (index, output)));
    }
    let filler = m.constant(tf::CONST, Dense::scalar(Type::f32(), 1.0));
    let by_node = slots.iter().copied().into_group_map();
    for &node in slots.iter().map(|(node, _)| node).unique() {
        let slots = by_node[node].iter().copied().unique_by(|&(index, _)| index).collect_vec();
        let mut operands =
            vec![filler; slots.iter().map(|&(index, _)| index + 1).max().unwrap_or(1)];
        slots.iter().for_each(|&(index, output)| operands[index] = results[output]);
        let name = if operands.len() == 1 { tf::IDENTITY } else { tf::IDENTITY_N };
        let (op, named) =
            m.build(name, operands.iter().copied()).finish(operands.iter().map(|it| it.ty()));
        let location = Location::Name { name: node.as_bytes().into(), child: None };
        m.then(move |rewriter| rewriter.body.set_location(op, Some(location.into())));
        slots.iter().for_each(|&(index, output)| results[output] = named[index]);
    }
    Ok(results)
}
