//! TensorLists.

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{Shape, require};

use super::arrays::open_shape;
use crate::fault::{Fault, Result};
use crate::list::List;
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, size};
use crate::value::{Value, subtype};

/// A shape in which -1 is an open size. The scalar -1 is an open rank.
fn shape(call: &Call<'_>, index: usize) -> Result<Shape> {
    match call.optional(index)?.filter(|it| it.rank() > 0) {
        Some(sizes) => Ok(open_shape(sizes.to_short_list()?)),
        None => Ok(Shape::UNRANKED),
    }
}

/// A new list whose items have the shape in operand `index`, and that which its type gives them.
fn empty(call: &Call<'_>, index: usize, capacity: Option<usize>) -> Result<List> {
    let written = subtype(call.result_type()?).map_or(Shape::UNRANKED, Shape::of);
    Ok(List::new(shape(call, index)?.meet(&written, "the shapes of the items")?, capacity))
}

fn list(call: &Call<'_>, index: usize) -> Result<List> {
    match call.value(index)? {
        Value::List(list) => list.copy(),
        _ => Err(Fault::unsupported("a variant that is not a TensorList")),
    }
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let holds_lists = matches!(call.operands.first(), Some(Value::List(_)));
    let mut changed = match call.name {
        "EmptyTensorList" => empty(call, 0, call.int(1)?.try_into().ok())?,
        "TensorListReserve" => empty(call, 0, None)?,
        "TensorListFromTensor" => empty(call, 1, None)?,
        "TensorListScatter" | "TensorListScatterV2" => empty(call, 2, None)?,
        "AddN" | "ZerosLike" if holds_lists => list(call, 0)?,
        name if name.starts_with("TensorList") => list(call, 0)?,
        _ => return Ok(None),
    };
    match call.name {
        "EmptyTensorList" => {}
        "TensorListReserve" | "TensorListResize" => changed.resize(size(call.int(1)?)?)?,
        "TensorListFromTensor" => {
            call.tensor(0)?.unstack(0)?.into_iter().try_for_each(|item| changed.push(item))?
        }
        "TensorListPushBack" => changed.push(call.tensor(1)?)?,
        "TensorListSetItem" if call.flag("resize_if_index_out_of_bounds") => {
            changed.scatter(vec![call.int(1)?], vec![call.tensor(2)?])?
        }
        "TensorListSetItem" => changed.set(call.int(1)?, call.tensor(2)?)?,
        "TensorListScatterIntoExistingList" => {
            changed.scatter(call.indices(2)?, call.tensor(1)?.unstack(0)?)?
        }
        "TensorListScatter" | "TensorListScatterV2" => {
            changed.resize(call.int(3).map_or(0, |length| length.max(0) as usize))?;
            changed.scatter(call.indices(1)?, call.tensor(0)?.unstack(0)?)?;
        }
        "ZerosLike" => changed.clear_items()?,
        "AddN" => {
            (1..call.operands.len()).try_for_each(|index| changed.add(&list(call, index)?))?
        }
        _ => return read(call, changed),
    }
    Ok(Some(vec![changed.into()]))
}

fn read(call: &Call<'_>, mut list: List) -> Outcome {
    let element = call.op.result_types().next_back().map_or(Type::f32(), Type::element);
    let length = list.len() as i64;
    let all = || (0..length).collect::<Vec<_>>();
    one(match call.name {
        "TensorListLength" => Tensor::from_size(list.len())?,
        "TensorListElementShape" => match list.item_shape.dims() {
            Some(dims) => {
                let sizes = dims.iter().map(|it| it.size().unwrap_or(-1));
                Tensor::from_ints(element, &[dims.len()], sizes.collect())?
            }
            None => Tensor::splat(element, &[], -1.0)?,
        },
        "TensorListGetItem" => {
            return many(list.gather(&[call.int(1)?], element, &shape(call, 2)?)?);
        }
        "TensorListGather" => stack(&list, &call.indices(1)?, element, &shape(call, 2)?)?,
        "TensorListStack" => {
            let stated = call.int_attr("num_elements").unwrap_or(-1);
            require!(stated == -1 || stated == length, "the list has {length} items, not {stated}");
            stack(&list, &all(), element, &shape(call, 1)?)?
        }
        "TensorListPopBack" => {
            let last = list.gather(&[length - 1], element, &shape(call, 1)?)?.remove(0);
            list.pop();
            return Ok(Some(vec![list.into(), last.into()]));
        }
        "TensorListConcatV2" => {
            let items = list.gather(&all(), call.element()?, &shape(call, 1)?)?;
            let lengths: Vec<_> =
                items.iter().filter_map(|it| it.shape().first().copied()).collect();
            return many([Tensor::concat(&items, 0)?, Tensor::from_sizes(&lengths)?]);
        }
        _ => return Ok(None),
    })
}

fn stack(list: &List, indices: &[i64], element: Type, asked: &Shape) -> Result<Tensor> {
    match indices {
        [] => list.zeros(element, asked)?.expand_dims(0)?.narrow(0, 0, 0),
        _ => Tensor::stack(&list.gather(indices, element, asked)?, 0),
    }
}
