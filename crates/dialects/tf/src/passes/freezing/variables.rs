//! The variables that `VarHandleOp`s name, and those that an entry function is given.

use itertools::Itertools;
use mlir_analyzer_analysis::argument_attrs;
use mlir_analyzer_interpreter::INVENTED_WEIGHTS;
use mlir_analyzer_ir::{Attr, Body, Location, NewOp, Op, OpId, Place, Type, Value, ValueId, count};
use mlir_analyzer_rewrite::{
    Fallible, Functions, OptionInfo, OptionKind, PassInfo, Run, Scope, failure, insert_for,
    insert_value, is_private, meet,
};
use mlir_analyzer_semantics::types::{cast_compatible, is_resource, subtypes};
use rustc_hash::{FxHashMap, FxHashSet};

use super::checkpoint::Checkpoint;
use super::globals::BOUND_INPUT;
use super::seeded::{StandIns, seeded};
use super::{Obstacle, Web, freeze};
use crate::names::{tf, tf_saved_model};
use crate::passes::handles::Handles;
use crate::passes::ops::{place_after, text};
use crate::passes::resources::{Resource, Resources};

const FILE: OptionInfo =
    OptionInfo::new("file", OptionKind::Text, "", "The `.npz` file that has the values, by name.");

const SEED: OptionInfo = OptionInfo::new(
    "seed",
    OptionKind::Integer,
    "-1",
    "Unless negative, gives seeded values to the variables that the file lacks.",
);

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-saved-model-freeze-variables",
    summary: "Turns the variables that nothing writes into constants.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[FILE, SEED, OptionInfo::BASELINE],
    run: freeze_from_file,
};

/// A variable that can be frozen.
struct Variable {
    /// Its handle op, or its function.
    at: OpId,
    /// What a checkpoint may call it; there is at least one.
    names: Vec<String>,
    roots: Vec<ValueId>,
    web: Web,
    /// The ops of the initializer that go with it.
    setup: Vec<OpId>,
}

impl Variable {
    /// All that its handles and reads say of its value. `None` if it is never read.
    fn ty(&self, body: &Body) -> Option<Type> {
        let read = self.web.reads.iter().flat_map(|&read| body.op(read).result_types());
        let held = self.web.values.iter().flat_map(|&value| subtypes(body.value(value).ty()));
        read.chain(held).reduce(meet).filter(|_| !self.web.reads.is_empty())
    }
}

fn freeze_from_file(run: &mut Run<'_>) -> Fallible {
    let is_baseline = run.options.flag(&OptionInfo::BASELINE);
    if !is_baseline {
        super::globals::freeze_unwritten(run)?;
    }
    let variables = find(run);
    let Some(first) = variables.first().map(|variable| variable.at) else { return Ok(()) };
    let path = Some(run.options.text(&FILE)).filter(|path| !path.is_empty());
    let mut file = path.map(Checkpoint::open).transpose().map_err(|it| failure(first, it))?;
    let seed = u64::try_from(run.options.integer(&SEED)).ok();
    let mut stand_ins = StandIns::new(run.body);
    let (mut values, mut invented) = (Vec::new(), Vec::new());
    for variable in &variables {
        let value = variable.ty(run.body).map(|ty| {
            let stored = file.as_mut().map(|file| file.get(&variable.names)).transpose()?;
            match (stored.flatten(), seed) {
                (Some(value), _) if cast_compatible(value.ty(), ty) => Ok(value),
                (Some(value), _) => Err(format!("it is a {ty}, but the file has a {}", value.ty())),
                (None, Some(seed)) => {
                    invented.push(variable);
                    seeded(seed, &variable.names[0], stand_ins.complete(ty, &variable.web.reads))
                }
                (None, None) if file.is_some() => Err("the file has no array of that name".into()),
                (None, None) => Err("give its value with `file=x.npz`, or use `seed=N`".into()),
            }
        });
        let blame =
            |it| failure(variable.at, format!("cannot freeze `{}`: {it}", variable.names[0]));
        values.push(value.transpose().map_err(blame)?.map(Attr::from));
    }
    if stand_ins.invented > 0 {
        let variables = count(stand_ins.invented, "variable");
        let message = format!(
            "the program leaves open the shapes of {variables}, so small ones that fit stand in"
        );
        run.warn(first, message);
    }
    mark_invented(run, &invented);
    variables.iter().flat_map(|variable| &variable.setup).for_each(|&op| run.body.erase(op));
    if is_baseline {
        return give_values(run.body, &variables, values);
    }
    freeze(run.body, variables.into_iter().map(|variable| variable.web).zip(values).collect())
}

/// Makes each handle that of a local variable with the value, and leaves the reads as they are.
fn give_values(body: &mut Body, variables: &[Variable], values: Vec<Option<Attr>>) -> Fallible {
    for (variable, value) in variables.iter().zip(values) {
        for &root in &variable.roots {
            let Some(place) = place_after(body.value(root)) else { continue };
            let local = NewOp::new(tf::MLIR_LOCAL_VAR_OP).results([body.value(root).ty()]);
            let local = insert_for(body, variable.at, place, local);
            let handle = body.op(local).result_ids()[0];
            body.replace_uses(root, handle);
            let Some(value) = &value else { continue };
            let constant =
                NewOp::new(tf::CONST).attr("value", value.clone()).results(value.value_type());
            let constant = insert_value(body, local, Place::Before(local), constant);
            let assignment = NewOp::new(tf::ASSIGN_VARIABLE_OP).operands([handle, constant]);
            insert_for(body, local, Place::After(local), assignment);
        }
    }
    super::removal::remove(body, &variables.iter().flat_map(|it| it.roots.clone()).collect_vec())
}

/// Marks the module. Without one, it marks each function that has a handle or leads to one that
/// has, since inlining keeps only the attributes of the caller.
fn mark_invented(run: &mut Run<'_>, variables: &[&Variable]) {
    let Some(first) = variables.first() else { return };
    let message = format!(
        "the values of {} are made up from the seed; `{INVENTED_WEIGHTS}` lists them",
        count(variables.len(), "variable")
    );
    run.warn(first.at, message);
    let (body, functions) = (&*run.body, Functions::of(run.body, run.registry));
    let mut users = FxHashMap::<_, Vec<_>>::default();
    for &function in functions.defined.iter().filter(|_| functions.module.is_none()) {
        let callees = body.op(function).walk().flat_map(|op| functions.all_referred(op));
        callees.for_each(|callee| users.entry(callee).or_default().push(function));
    }
    let mut names = FxHashMap::<_, Vec<_>>::default();
    for variable in variables {
        let outermost = |&read: &OpId| body.op(read).ancestors().last().map(Op::id);
        let mut pending: Vec<_> = variable.web.reads.iter().filter_map(outermost).collect();
        let mut seen = FxHashSet::default();
        while let Some(holder) = pending.pop() {
            if seen.insert(holder) {
                names.entry(holder).or_default().push(Attr::string(&variable.names[0]));
                pending.extend(users.get(&holder).into_iter().flatten());
            }
        }
    }
    for (holder, new) in names {
        let old =
            run.body.op(holder).attr(INVENTED_WEIGHTS).and_then(Attr::as_array).unwrap_or_default();
        let all = Attr::array(old.iter().cloned().chain(new).unique());
        run.body.attrs_mut(holder).set(INVENTED_WEIGHTS, all);
    }
}

/// The variables that can be frozen. Each of the others leaves its reason at its obstacle.
fn find(run: &mut Run<'_>) -> Vec<Variable> {
    let (body, functions) = (&*run.body, Functions::of(run.body, run.registry));
    let (handles, resources) = (Handles::of(body, run.registry), Resources::of(body, run.registry));
    let mut candidates = named_variables(body, &functions, &resources);
    let defined = functions.defined.iter().map(|&id| body.op(id));
    let entries = defined.filter(|&it| !is_private(it) && !handles.referred.contains(&it.id()));
    candidates.extend(entries.flat_map(|entry| given_variables(entry, &resources)));
    let mut variables = Vec::new();
    for Candidate { at, names, roots, in_initializer } in candidates {
        let web = Web::of(body, &handles, &roots);
        match web.and_then(|web| Ok((web, dependents(body, &in_initializer)?))) {
            Ok((web, setup)) => variables.push(Variable { at, names, roots, web, setup }),
            Err(Obstacle(at, reason)) => {
                let reason = format!("`{}` is not frozen: {reason}", names[0]);
                run.outcome.misses.push((body.op(at).origin(), reason));
            }
        }
    }
    variables
}

/// All the handles of one variable.
struct Candidate {
    at: OpId,
    names: Vec<String>,
    roots: Vec<ValueId>,
    in_initializer: Vec<ValueId>,
}

/// The values, grouped by the resource that they stand for, in the order of the text.
fn by_resource<'a>(
    values: impl Iterator<Item = Value<'a>>,
    resources: &Resources,
) -> Vec<Vec<Value<'a>>> {
    let (mut groups, mut indices) = (Vec::<Vec<_>>::new(), FxHashMap::<&[Resource], _>::default());
    for value in values {
        let index = *indices.entry(resources.targets(value.id())).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(value);
    }
    groups
}

fn named_variables(body: &Body, functions: &Functions, resources: &Resources) -> Vec<Candidate> {
    let session = functions.block(body).ops().find(|op| op.is(tf_saved_model::SESSION_INITIALIZER));
    let first = session.and_then(|op| op.attr("initializers")?.as_array()?.first());
    let initializer =
        session.zip(first).and_then(|(op, reference)| functions.referred(op, reference));
    let is_in_initializer = |value: &Value<'_>| {
        value.producer().is_some_and(|op| op.ancestors().any(|it| Some(it.id()) == initializer))
    };
    let ops = functions.defined.iter().flat_map(|&id| body.op(id).walk());
    let handles = ops.filter(|op| op.is(tf::VAR_HANDLE_OP)).filter_map(|op| op.result(0));
    let is_known = |it: &Value<'_>| resources.targets(it.id()) != [Resource::Unknown];
    let candidate = |group: Vec<Value<'_>>| {
        let (in_initializer, roots): (Vec<_>, Vec<_>) =
            group.into_iter().partition(is_in_initializer);
        let op = roots.first()?.producer()?;
        let located = match op.location().and_then(Attr::as_location) {
            Some(Location::Name { name, .. }) => std::str::from_utf8(name).ok(),
            _ => None,
        };
        let names = located.into_iter().chain([text(op, "shared_name").unwrap_or_default()]);
        let [roots, in_initializer] =
            [roots, in_initializer].map(|values| values.into_iter().map(Value::id).collect());
        Some(Candidate { at: op.id(), names: names.map_into().collect(), roots, in_initializer })
    };
    by_resource(handles.filter(is_known), resources).into_iter().filter_map(candidate).collect()
}

/// A traced `tf.function` takes the variables that it captures as arguments.
fn given_variables(function: Op<'_>, resources: &Resources) -> Vec<Candidate> {
    let entry = function.attr("tf.entry_function").and_then(Attr::as_dict);
    let inputs = entry.and_then(|entry| entry.get("inputs")?.as_str()).unwrap_or_default();
    let inputs: Vec<_> = inputs.split(',').collect();
    let is_variable = |argument: &Value<'_>| {
        let attrs = argument.position().and_then(|index| argument_attrs(function, index));
        is_resource(argument.ty()) && attrs.is_none_or(|attrs| !attrs.contains(BOUND_INPUT))
    };
    let arguments = function.entry(0).into_iter().flat_map(|entry| entry.arguments());
    let candidate = |group: Vec<Value<'_>>| {
        let index = group.first()?.position()?;
        let given = inputs.get(index).filter(|name| !name.is_empty()).map(|&name| name.to_owned());
        let names = given.into_iter().chain([format!("arg{index}")]).collect();
        let roots = group.into_iter().map(Value::id).collect();
        Some(Candidate { at: function.id(), names, roots, in_initializer: Vec::new() })
    };
    let groups = by_resource(arguments.filter(is_variable), resources);
    groups.into_iter().filter_map(candidate).collect()
}

/// The ops that give `handles`, and all that depend on them.
fn dependents(body: &Body, handles: &[ValueId]) -> Result<Vec<OpId>, Obstacle> {
    let mut pending: Vec<_> = handles.iter().filter_map(|&it| body.value(it).producer()).collect();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(op) = pending.pop() {
        let is_other = |it: Value<'_>| is_resource(it.ty()) && !handles.contains(&it.id());
        if op.next().is_none() || op.operands().any(is_other) {
            return Err(Obstacle(op.id(), "the initializer needs it for something else".into()));
        }
        if seen.insert(op.id()) {
            found.push(op.id());
            pending.extend(op.results().flat_map(Value::users));
        }
    }
    Ok(found)
}
