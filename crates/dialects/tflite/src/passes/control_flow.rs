//! TensorFlow's branches and loops, on their way to TFLite.

use mlir_analyzer_analysis::only_reads;
use mlir_analyzer_analysis::shapes::is_entry_point;
use mlir_analyzer_ir::{Attr, Body, Op, OpId, Place, RegionId, Substitution, Type, ValueId};
use mlir_analyzer_rewrite::{
    Fallible, Functions, Match, Matched, OrMiss, PassInfo, Run, Scope, Val, failure, insert_value,
    replace_value, signature, update_signature,
};
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::passes::conventions::{self, new_cast};
use mlir_analyzer_upstream::names::{arith, func};
use rustc_hash::FxHashSet;

use crate::names::tfl;

pub(crate) const BRANCHES: PassInfo = PassInfo {
    name: "tfl-optimize-functional-ops",
    summary: "Replaces a `tf.If` whose condition is constant by its branch, and drops unused ones.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: fold_branches,
};

pub(crate) const LOOPS: PassInfo = PassInfo {
    name: "tfl-legalize-tf-while",
    summary: "Converts `tf.While` to a `tfl.while` whose regions call the condition and the body.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: convert_loops,
};

/// A branch may hold the op that calls it, and would then be copied for ever.
const MOST_COPIED_OPS: usize = 1_000_000;

/// Whether `user` stays valid when an operand's shape becomes more or less precise.
pub(crate) fn takes_any_shape(user: Op<'_>) -> bool {
    user.name().dialect() == "tf"
}

fn fold_branches(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    let referred = run.body.walk().flat_map(|op| functions.all_referred(op));
    let referred: FxHashSet<_> = referred.collect();
    let mut budget = MOST_COPIED_OPS;
    for &function in &functions.defined {
        if sole_block(run.body.op(function)).is_none() {
            continue;
        }
        let mut folder =
            Folder { functions: &functions, may_retype: !referred.contains(&function), budget };
        let mut pending: Vec<_> = run.body.op(function).walk().map(Op::id).collect();
        pending.reverse();
        while let Some(op) = pending.pop() {
            let first_copy = run.body.op_capacity();
            folder.fold(run, op)?;
            pending.extend((first_copy..run.body.op_capacity()).rev().map(mlir_analyzer_ir::id_at));
        }
        budget = folder.budget;
        update_signature(run.body, function);
    }
    run.greedily(&[])
}

/// The ops of a function that has one block, and the return that ends it.
fn sole_block(function: Op<'_>) -> Option<(Vec<Op<'_>>, Op<'_>)> {
    let entry =
        function.entry(0).filter(|_| function.regions().all(|it| it.blocks().len() == 1))?;
    let mut ops: Vec<_> = entry.ops().collect();
    let end = ops.pop().filter(|end| end.is(func::RETURN))?;
    Some((ops, end))
}

struct Folder<'a> {
    functions: &'a Functions,
    /// Whether the function's result types may change, since nothing calls it.
    may_retype: bool,
    /// How many more ops may be copied.
    budget: usize,
}

impl Folder<'_> {
    fn fold(&mut self, run: &mut Run<'_>, id: OpId) -> Fallible {
        let op = run.body.op(id);
        if !op.is(tf::IF) || op.block().is_none() {
            return Ok(());
        }
        let branch = |name| Some(run.body.op(self.functions.referred(op, op.attr(name)?)?));
        let (Some(yes), Some(no)) = (branch("then_branch"), branch("else_branch")) else {
            return Ok(());
        };
        let is_harmless = |branch| {
            sole_block(branch).is_some_and(|it| it.0.iter().all(|&op| only_reads(op, run.registry)))
        };
        let is_stateless = op.attr("is_stateless").and_then(Attr::as_bool) == Some(true);
        if op.is_unused() && (is_stateless || is_harmless(yes) && is_harmless(no)) {
            run.body.erase(id);
            return Ok(());
        }
        let Some(taken) = condition(op).map(|it| if it { yes } else { no }) else { return Ok(()) };
        if op.ancestors().any(|it| it == taken) {
            return Ok(());
        }
        let too_many = || failure(id, format!("this would copy more than {MOST_COPIED_OPS} ops"));
        self.budget = self.budget.checked_sub(taken.walk().count()).ok_or_else(too_many)?;
        let taken = taken.id();
        self.splice(run.body, id, taken);
        Ok(())
    }

    /// Puts a copy of the ops of `branch` in place of `op`.
    fn splice(&self, body: &mut Body, op: OpId, branch: OpId) -> Option<()> {
        let (ops, end) = sole_block(body.op(branch))?;
        let (ops, returned): (Vec<_>, _) =
            (ops.into_iter().map(Op::id).collect(), end.operand_ids().to_vec());
        let parameters = body.op(branch).entry(0)?.argument_ids().to_vec();
        let arguments = body.op(op).operand_ids().get(1..)?.to_vec();
        let results = body.op(op).result_ids().to_vec();
        if (parameters.len(), returned.len()) != (arguments.len(), results.len()) {
            return None;
        }
        let bind = |(parameter, argument)| (parameter, fitted(body, op, argument, parameter, true));
        let mut substitution: Substitution =
            parameters.into_iter().zip(arguments).map(bind).collect();
        ops.into_iter().for_each(|it| _ = body.duplicate(it, Place::Before(op), &mut substitution));
        for (result, value) in results.into_iter().zip(returned) {
            let value = fitted(body, op, substitution.get(value), result, self.may_retype);
            replace_value(body, result, value);
        }
        body.erase(op);
        Some(())
    }
}

fn condition(op: Op<'_>) -> Option<bool> {
    let is_constant = |it: &Op<'_>| {
        [tf::CONST, arith::CONSTANT, tfl::PSEUDO_CONST].iter().any(|&name| it.is(name))
    };
    let value = op.operand(0)?.producer().filter(is_constant)?.attr("value")?.as_dense()?;
    (value.ty() == Type::tensor([], Type::int(1))).then(|| value.int(0) != Some(0))
}

/// `value`, cast before `at` unless the users of `old` can take it as it is.
fn fitted(body: &mut Body, at: OpId, value: ValueId, old: ValueId, may_return: bool) -> ValueId {
    let (ty, mut users) = (body.value(old).ty(), body.value(old).users());
    let takes_it = |user: Op<'_>| takes_any_shape(user) || may_return && user.is(func::RETURN);
    if body.value(value).ty() == ty || users.all(takes_it) {
        return value;
    }
    drop(users);
    insert_value(body, at, Place::Before(at), new_cast(value, ty))
}

fn convert_loops(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    let module = functions.module.map(|it| run.body.op(it).attrs().clone()).unwrap_or_default();
    for op in run.ops_named(&[tf::WHILE]) {
        for callee in run.try_edit(op, |m| convert_loop(m, &functions))?.into_iter().flatten() {
            // So that it goes once it is inlined.
            if !is_entry_point(run.body.op(callee).attrs(), &module) {
                run.body.attrs_mut(callee).set("sym_visibility", Attr::string("private"));
            }
        }
    }
    Ok(())
}

/// Gives the functions that the regions call.
fn convert_loop(m: Match<'_>, functions: &Functions) -> Matched<[OpId; 2]> {
    let callee = |name| functions.referred(m.op, m.attr(name)?).or_unrelated();
    let (cond, body) = (callee("cond")?, callee("body")?);
    // A result's type tells only of the last round.
    let either = |(last, first)| Fact::of(last).join(&Fact::of(first)).refined_type();
    let state: Vec<_> = m.op.result_types().zip(m.op.operand_types()).map(either).collect();
    require!(
        signature(m.at(cond).op).1.iter().all(|ty| ty.element().is_int(1)),
        "its condition is not a boolean"
    );
    let initial = cast_all(m, m.all_operands(), &state)?;
    let regions =
        [calling(m, cond, &state, signature(m.at(cond).op).1)?, calling(m, body, &state, &state)?];
    let op = m.build(tfl::WHILE, initial).copy(m, "is_stateless");
    let last = op.region(regions[0]).region(regions[1]).values(state);
    m.replace(cast_all(m, last, &m.op.result_types().collect::<Vec<_>>())?)?;
    Ok([cond, body])
}

/// A region that passes its arguments to `callee`, and yields the results as `yielded`.
fn calling(m: Match<'_>, callee: OpId, state: &[Type], yielded: &[Type]) -> Matched<RegionId> {
    let function = m.at(callee).op;
    let ((inputs, outputs), name) = (signature(function), function.symbol_name().or_unrelated()?);
    m.region(state, |arguments| {
        let call = m.build(func::CALL, cast_all(m, arguments.to_vec(), inputs)?);
        let results = call.attr("callee", Attr::symbol(name)).values(outputs.iter().copied());
        m.build(tfl::YIELD, cast_all(m, results, yielded)?).emit();
        Ok(())
    })
}

pub(super) fn cast_all<'a>(
    m: Match<'a>,
    values: Vec<Val<'a>>,
    types: &[Type],
) -> Matched<Vec<Val<'a>>> {
    require!(values.len() == types.len());
    Ok(values
        .into_iter()
        .zip(types)
        .map(|(value, &ty)| conventions::fitted(m, value, ty))
        .collect())
}
