//! Variables and stacks.

use std::rc::Rc;

use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::{
    Call, Fault, List, Machine, Result, Results, Runs, Tensor, Value, Variable, World, many, one,
    subtype,
};
use mlir_analyzer_ir::{Code, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Rewrites};
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::{Context, Outcome, array};
use mlir_analyzer_semantics::types::{ANONYMOUS, subtypes};
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, require};

use super::checks::result_fits;
use super::indexing::subscript;
use super::lists::{held, states_one_subtype};
use super::shapes::shape_constant;
use super::sparse::fixed;
use super::xla::stated;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ASSIGN]).shape(|cx| cx.set(0, cx.shape(1)));
    rows.row(&[ASSIGN_ADD, ASSIGN_SUB, DESTROY_TEMPORARY_VARIABLE]).shape(like::<0>);
    rows.row(&[ASSIGN_ADD_VARIABLE_OP, ASSIGN_SUB_VARIABLE_OP]).control(|machine, call| {
        let change = call.tensor(1)?;
        let old = read(machine.world()?, call, 0, Some(change.ty()))?;
        require!(old.shape() == change.shape(), "the update does not have the variable's shape");
        assign(
            call,
            if call.is(ASSIGN_ADD_VARIABLE_OP) { old.add(&change) } else { old.sub(&change) }?
                .into(),
        )
    });
    rows.row(&[ASSIGN_VARIABLE_OP]).kernel_values(|call| assign(call, call.value(1)?.clone()));
    rows.row(&[IS_VARIABLE_INITIALIZED, RESOURCE_ACCUMULATOR_NUM_ACCUMULATED]).shape(rules::scalar);
    rows.row(&[MLIR_LOCAL_VAR_OP]).control(handle);
    rows.row(&[READ_VARIABLE_OP]).shape(read_variable).control(|machine, call| {
        Ok(vec![machine.world()?.read(call.value(0)?.variable()?, call.result_type().ok())?])
    });
    rows.row(&[RESOURCE_GATHER]).shape(gather).control(|machine, call| {
        let shared = call.int_or_zero("batch_dims");
        one(current(machine, call, call.result_type()?)?.take(&call.tensor(1)?, shared, shared)?)
    });
    rows.row(&[RESOURCE_GATHER_ND]).shape(gather_nd).control(|machine, call| {
        one(current(machine, call, call.result_type()?)?.gather_nd(&call.tensor(1)?)?)
    });
    rows.row(&[RESOURCE_SCATTER_ADD, RESOURCE_SCATTER_ND_ADD])
        .control(|machine, call| scatter(machine, call, Some(Binary::Add)));
    rows.row(&[RESOURCE_SCATTER_DIV])
        .control(|machine, call| scatter(machine, call, Some(Binary::Div)));
    rows.row(&[RESOURCE_SCATTER_MAX, RESOURCE_SCATTER_ND_MAX])
        .control(|machine, call| scatter(machine, call, Some(Binary::Max)));
    rows.row(&[RESOURCE_SCATTER_MIN, RESOURCE_SCATTER_ND_MIN])
        .control(|machine, call| scatter(machine, call, Some(Binary::Min)));
    rows.row(&[RESOURCE_SCATTER_MUL])
        .control(|machine, call| scatter(machine, call, Some(Binary::Mul)));
    rows.row(&[RESOURCE_SCATTER_ND_SUB, RESOURCE_SCATTER_SUB])
        .control(|machine, call| scatter(machine, call, Some(Binary::Sub)));
    rows.row(&[RESOURCE_SCATTER_ND_UPDATE, RESOURCE_SCATTER_UPDATE])
        .control(|machine, call| scatter(machine, call, None));
    rows.row(&[RESOURCE_STRIDED_SLICE_ASSIGN]).control(|machine, call| {
        let old = current(machine, call, call.tensor(4)?.ty())?;
        assign(call, old.write(&subscript(call, &old)?, &call.tensor(4)?)?.into())
    });
    rows.row(&[STACK]).shape(|cx| fixed(cx, &[&[2]]));
    rows.row(&[STACK_CLOSE_V2]).kernel_values(|call| on_stack(call, |_| many([])));
    rows.row(&[STACK_POP_V2]).shape(read_variable).kernel_values(|call| {
        on_stack(call, |list| one(list.pop().ok_or_else(|| Fault::trap("the stack is empty"))?))
    });
    rows.row(&[STACK_PUSH_V2]).shape(like::<1>).kernel_values(|call| {
        on_stack(call, |list| list.push(call.tensor(1)?).and(call.values(1..)))
    });
    rows.row(&[STACK_V2]).shape(new_array).control(|machine, call| {
        let list = List::new(Shape::UNRANKED, call.int(0)?.try_into().ok());
        let variable = Variable { value: Some(list.into()).into(), ..Variable::default() };
        machine.world().map(|_| vec![Value::Resource(Rc::new(variable))])
    });
    rows.row(&[TEMPORARY_VARIABLE, VARIABLE, VARIABLE_V2]).shape(stated);
    rows.row(&[VAR_HANDLE_OP]).verify(states_one_subtype).shape(rules::scalar).control(handle);
    rows.row(&[VARIABLE_SHAPE])
        .verify(verify_variable_shape)
        .shape(infer_variable_shape)
        .control(|machine, call| {
            one(Tensor::from_sizes(read(machine.world()?, call, 0, None)?.shape())?)
        })
        .fold(shape_of_contents);
    rows.row(&[VAR_IS_INITIALIZED_OP]).shape(rules::scalar).kernel(|call| {
        let variable = call.value(0)?.variable()?;
        Tensor::from_bools(&[], vec![variable.name.is_some() || variable.value.borrow().is_some()])
    });
}

pub(crate) fn lists_sizes(cx: &Check<'_>, result: usize, of: Type) -> Verdict {
    // Upstream lets any length through for a scalar.
    let length = of.rank().filter(|&rank| rank > 0).map(|rank| rank as i64);
    result_fits(cx, result, &[Dim::from(length)].into())
}

fn verify_variable_shape(cx: &Check<'_>) -> Verdict {
    let (handle, at) = (cx.operand(0)?, cx.at_operand(0));
    ensure!(cx at at, handle.element_count().is_none_or(|count| count == 1), Code::OperandType,
        "the operand must hold one resource");
    let held = subtypes(handle);
    ensure!(cx at at, held.len() <= 1, Code::OperandType, "a variable holds one tensor, not {}", held.len());
    held.first()
        .map_or_else(|| result_fits(cx, 0, &Shape::of_rank(1)), |&ty| lists_sizes(cx, 0, ty))
}

pub(crate) fn read_variable(cx: &mut Context<'_>) -> Outcome {
    cx.set_fact(0, &held(cx))
}

fn infer_variable_shape(cx: &mut Context<'_>) -> Outcome {
    rules::set_listed(cx, 0, &held(cx).shape())
}

fn gather(cx: &mut Context<'_>) -> Outcome {
    array::take(cx, &held(cx).shape(), cx.attr_int("batch_dims"))
}

fn gather_nd(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::gather_nd(&held(cx).shape(), &cx.shape(1))?)
}

/// A handle, and a scalar that orders the array's uses.
pub(crate) fn new_array(cx: &mut Context<'_>) -> Outcome {
    // Some exporters write the handle as a scalar.
    if cx.result(0).shape().rank() != Some(0) {
        cx.set(0, Shape::new(&[2]))?;
    }
    cx.set(1, Shape::SCALAR)
}

/// The tensor in the variable that an operand is a handle to.
pub(crate) fn read(
    world: &World<'_>,
    call: &Call<'_>,
    index: usize,
    wanted: Option<Type>,
) -> Result<Tensor> {
    let written =
        call.op.operand(index).and_then(|it| subtype(it.ty())).filter(|it| it.rank().is_some());
    world.read(call.value(index)?.variable()?, written.or(wanted))?.tensor().cloned()
}

fn handle<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let (world, name) = (machine.world()?, call.text("shared_name"));
    if name == ANONYMOUS || call.is(MLIR_LOCAL_VAR_OP) {
        return Ok(vec![Value::Resource(Rc::default())]);
    }
    // A global tensor that has become a variable keeps its symbol for a name.
    let name = match (name.starts_with('@'), call.text("container")) {
        (true, "") => format!("global {name}"),
        (_, container) => format!("variable \"{container}/{name}\"").replace("\"/", "\""),
    };
    Ok(vec![Value::Resource(world.variable(name, subtype(call.result_type()?)))])
}

/// What the first operand's variable holds, which has the elements of `like`.
fn current(machine: &Machine<'_>, call: &Call<'_>, like: Type) -> Result<Tensor> {
    read(machine.world()?, call, 0, Some(Type::unranked_tensor(like.element())))
}

fn assign(call: &Call<'_>, value: Value) -> Results {
    // Handles within handles could form a cycle, or a chain too long to be dropped.
    if value.variable().is_ok() {
        return Err(Fault::unsupported("a variable that holds a handle"));
    }
    call.value(0)?.variable()?.write(value);
    many([])
}

fn scatter(machine: &Machine<'_>, call: &Call<'_>, function: Option<Binary>) -> Results {
    let (indices, updates) = (call.tensor(1)?, call.tensor(2)?);
    let indices = if call.name.contains("Nd") { indices } else { indices.expand_dims(-1)? };
    assign(
        call,
        current(machine, call, updates.ty())?.scatter_nd(&indices, &updates, function)?.into(),
    )
}

fn on_stack(call: &Call<'_>, change: impl FnOnce(&mut List) -> Results) -> Results {
    match &mut *call.value(0)?.variable()?.value.borrow_mut() {
        Some(Value::List(list)) => change(Rc::make_mut(list)),
        _ => Err(Fault::unsupported("a stack that was made outside the function")),
    }
}

pub(crate) fn shape_of_contents(m: Match<'_>) -> Matched {
    let [contents] = subtypes(m.operand(0)?.ty()).try_into().ok().or_unrelated()?;
    m.replace([shape_constant(m, contents, m.ty()?)?])
}
