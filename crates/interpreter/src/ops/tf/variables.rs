//! Resource variables and stacks.

use std::rc::Rc;

use mlir_analyzer_dialects::tf_type::ANONYMOUS;
use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{Shape, require};

use super::indexing::{subscript, update_function};
use super::optimizers;
use crate::fault::{Fault, Result};
use crate::list::List;
use crate::machine::Machine;
use crate::ops::{Call, Outcome, one};
use crate::tensor::Tensor;
use crate::value::{Value, Variable, subtype};
use crate::world::World;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let Ok(world) = machine.world() else { return Ok(None) };
    let variable = || call.value(0)?.variable();
    let like = |index| call.tensor(index).ok().map(|it| it.ty());
    let result = call.result_type().ok();
    let open = |ty: Option<Type>| ty.map(|ty| Type::unranked_tensor(ty.element()));
    let current = |wanted| read(world, call, 0, wanted);
    let updated = match call.name {
        "VarHandleOp" if call.text("shared_name") != ANONYMOUS => {
            let name =
                format!("variable \"{}/{}\"", call.text("container"), call.text("shared_name"))
                    .replace("\"/", "\"");
            return Ok(Some(vec![Value::Resource(world.variable(name, result.and_then(subtype)))]));
        }
        "VarHandleOp" | "MlirLocalVarOp" => return Ok(Some(vec![Value::Resource(Rc::default())])),
        "ReadVariableOp" => return Ok(Some(vec![world.read(variable()?, result)?])),
        "VarIsInitializedOp" => {
            return one(Tensor::from_bools(
                &[],
                vec![variable()?.name.is_some() || variable()?.value.borrow().is_some()],
            )?);
        }
        "VariableShape" => return one(Tensor::from_sizes(current(None)?.shape())?),
        "ResourceGather" => {
            let shared = call.int_or_zero("batch_dims");
            return one(current(open(result))?.take(&call.tensor(1)?, shared, shared)?);
        }
        "ResourceGatherNd" => return one(current(open(result))?.gather_nd(&call.tensor(1)?)?),
        // Handles within handles could form a cycle, or a chain too long to be dropped.
        "AssignVariableOp" if call.value(1)?.variable().is_ok() => {
            return Err(Fault::unsupported("a variable that holds a handle"));
        }
        "AssignVariableOp" => call.value(1)?.clone(),
        "AssignAddVariableOp" | "AssignSubVariableOp" => {
            let (old, change) = (current(like(1))?, call.tensor(1)?);
            require!(
                old.shape() == change.shape(),
                "the update does not have the variable's shape"
            );
            if call.name == "AssignAddVariableOp" { old.add(&change) } else { old.sub(&change) }?
                .into()
        }
        "ResourceStridedSliceAssign" => {
            let old = current(open(like(4)))?;
            old.write(&subscript(call, &old)?, &call.tensor(4)?)?.into()
        }
        name => match name.strip_prefix("ResourceScatter") {
            Some(how) => scatter(call, &current(open(like(2)))?, how)?.into(),
            None if name.starts_with("ResourceApply") => return optimizers::apply(world, call),
            None => return stack(call),
        },
    };
    variable()?.write(updated);
    Ok(Some(Vec::new()))
}

/// The tensor in the variable that an operand is a handle to.
pub(super) fn read(
    world: &World<'_>,
    call: &Call<'_>,
    index: usize,
    wanted: Option<Type>,
) -> Result<Tensor> {
    let written =
        call.op.operand(index).and_then(|it| subtype(it.ty())).filter(|it| it.rank().is_some());
    world.read(call.value(index)?.variable()?, written.or(wanted))?.tensor().cloned()
}

fn scatter(call: &Call<'_>, old: &Tensor, how: &str) -> Result<Tensor> {
    let (indices, how) = match how.strip_prefix("Nd") {
        Some(how) => (call.tensor(1)?, how),
        None => (call.tensor(1)?.expand_dims(-1)?, how),
    };
    old.scatter_nd(&indices, &call.tensor(2)?, update_function(how)?)
}

fn stack(call: &Call<'_>) -> Outcome {
    let change = |apply: &dyn Fn(&mut List) -> Result<Vec<Value>>| {
        let variable = call.value(0)?.variable()?;
        match &mut *variable.value.borrow_mut() {
            Some(Value::List(list)) => apply(Rc::make_mut(list)).map(Some),
            _ => Err(Fault::unsupported("a stack that was made outside the function")),
        }
    };
    match call.name {
        "StackV2" => {
            let list = List::new(Shape::UNRANKED, call.int(0)?.try_into().ok());
            let variable = Variable { value: Some(list.into()).into(), ..Variable::default() };
            Ok(Some(vec![Value::Resource(Rc::new(variable))]))
        }
        "StackPushV2" => change(&|list| list.push(call.tensor(1)?).and_then(|()| call.values(1..))),
        "StackPopV2" => change(&|list| {
            Ok(vec![list.pop().ok_or_else(|| Fault::trap("the stack is empty"))?.into()])
        }),
        "StackCloseV2" => change(&|_| Ok(Vec::new())),
        _ => Ok(None),
    }
}
