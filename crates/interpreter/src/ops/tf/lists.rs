//! TensorLists.

use mlir_analyzer_ir::{DYNAMIC, Type};
use mlir_analyzer_tensor::{Shape, require};

use crate::budget::room;
use crate::fault::{Fault, Result};
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, known, size};
use crate::value::{List, Value, subtype};

/// An item takes the room of this many elements, even if it is not set.
const ITEM_WEIGHT: usize = 8;

impl List {
    pub(super) fn push(&mut self, item: Tensor) -> Result<()> {
        require!(
            self.capacity.is_none_or(|most| self.items.len() < most),
            "there is no room for another item"
        );
        self.items.push(None);
        self.set(self.items.len() as i64 - 1, item)
    }

    fn position(&self, index: i64) -> Result<usize> {
        let length = self.items.len();
        require!(
            (0..length as i64).contains(&index),
            "index {index} is out of range for a list of {length}"
        );
        Ok(index as usize)
    }

    fn set(&mut self, index: i64, item: Tensor) -> Result<()> {
        self.item_shape.meet(&item.dims(), "the shapes of the item and of the list's items")?;
        let at = self.position(index)?;
        self.items[at] = Some(item);
        Ok(())
    }

    fn resize(&mut self, length: usize) -> Result<()> {
        room(length.saturating_mul(ITEM_WEIGHT))?;
        self.items.resize(length, None);
        Ok(())
    }

    /// What an item that was never set reads as.
    fn zeros(&self, element: Type, asked: &Shape) -> Result<Tensor> {
        let shape = self.item_shape.meet(asked, "the shapes of the items")?;
        let shape = match self.items.iter().flatten().next() {
            Some(item) if !shape.is_static() => item.dims(),
            _ => shape,
        };
        Tensor::splat(element, &known(shape)?, 0.0)
    }

    fn get(&self, index: i64, element: Type, asked: &Shape) -> Result<Tensor> {
        self.items[self.position(index)?].clone().map_or_else(|| self.zeros(element, asked), Ok)
    }

    fn gather(&self, indices: &[i64], element: Type, asked: &Shape) -> Result<Tensor> {
        if indices.is_empty() {
            return self.zeros(element, asked)?.expand_dims(0)?.narrow(0, 0, 0);
        }
        Tensor::stack(
            &indices.iter().map(|&at| self.get(at, element, asked)).collect::<Result<Vec<_>>>()?,
            0,
        )
    }

    fn all(&self) -> Vec<i64> {
        (0..self.items.len() as i64).collect()
    }
}

/// A shape in which -1 is an open size. The scalar -1 is an open rank.
fn shape(call: &Call<'_>, index: usize) -> Result<Shape> {
    let Some(sizes) = call.optional(index)?.filter(|it| it.rank() > 0) else {
        return Ok(Shape::UNRANKED);
    };
    Ok(Shape::new(
        &sizes
            .to_ints()?
            .into_iter()
            .map(|size| if size < 0 { DYNAMIC } else { size })
            .collect::<Vec<_>>(),
    ))
}

/// A new list whose items have the shape in operand `index`, and that which its type gives them.
fn empty(call: &Call<'_>, index: usize) -> Result<List> {
    let written = subtype(call.result_type()?).map_or(Shape::UNRANKED, Shape::of);
    let item_shape = shape(call, index)?.meet(&written, "the shapes of the items")?;
    Ok(List { items: Vec::new(), item_shape, capacity: None })
}

fn list(call: &Call<'_>, index: usize) -> Result<List> {
    match call.value(index)? {
        Value::List(list) => room(list.items.len() * ITEM_WEIGHT).map(|_| List::clone(list)),
        _ => Err(Fault::unsupported("a variant that is not a TensorList")),
    }
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let holds_lists = matches!(call.operands.first(), Some(Value::List(_)));
    let mut changed = match call.name {
        "EmptyTensorList" => List { capacity: call.int(1)?.try_into().ok(), ..empty(call, 0)? },
        "TensorListReserve" => empty(call, 0)?,
        "TensorListFromTensor" => empty(call, 1)?,
        "TensorListScatter" | "TensorListScatterV2" => empty(call, 2)?,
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
            scatter(&mut changed, vec![call.int(1)?], vec![call.tensor(2)?])?
        }
        "TensorListSetItem" => changed.set(call.int(1)?, call.tensor(2)?)?,
        "TensorListScatterIntoExistingList" => {
            scatter(&mut changed, call.ints(2)?, call.tensor(1)?.unstack(0)?)?
        }
        "TensorListScatter" | "TensorListScatterV2" => {
            changed.resize(call.int(3).map_or(0, |length| length.max(0) as usize))?;
            scatter(&mut changed, call.ints(1)?, call.tensor(0)?.unstack(0)?)?;
        }
        "ZerosLike" => {
            for item in changed.items.iter_mut().flatten() {
                *item = Tensor::splat(item.element(), item.shape(), 0.0)?;
            }
        }
        "AddN" => {
            (1..call.operands.len()).try_for_each(|index| add(&mut changed, list(call, index)?))?
        }
        _ => return read(call, changed),
    }
    Ok(Some(vec![changed.into()]))
}

fn read(call: &Call<'_>, mut list: List) -> Outcome {
    let element = call.op.result_types().next_back().map_or(Type::f32(), Type::element);
    one(match call.name {
        "TensorListLength" => Tensor::from_size(list.items.len())?,
        "TensorListElementShape" => match list.item_shape.dims() {
            Some(dims) => Tensor::from_ints(
                element,
                &[dims.len()],
                dims.iter().map(|it| it.size().unwrap_or(-1)).collect(),
            )?,
            None => Tensor::splat(element, &[], -1.0)?,
        },
        "TensorListGetItem" => list.get(call.int(1)?, element, &shape(call, 2)?)?,
        "TensorListGather" => list.gather(&call.ints(1)?, element, &shape(call, 2)?)?,
        "TensorListStack" => list.gather(&list.all(), element, &shape(call, 1)?)?,
        "TensorListPopBack" => {
            let last = list.get(list.items.len() as i64 - 1, element, &shape(call, 1)?)?;
            list.items.pop();
            return Ok(Some(vec![list.into(), last.into()]));
        }
        "TensorListConcatV2" => {
            let items =
                list.all().into_iter().map(|at| list.get(at, call.element()?, &shape(call, 1)?));
            let items: Vec<_> = items.collect::<Result<_>>()?;
            let lengths: Vec<_> =
                items.iter().filter_map(|it| it.shape().first().copied()).collect();
            return many([Tensor::concat(&items, 0)?, Tensor::from_sizes(&lengths)?]);
        }
        _ => return Ok(None),
    })
}

/// The list grows as far as it must.
fn scatter(list: &mut List, indices: Vec<i64>, items: Vec<Tensor>) -> Result<()> {
    require!(indices.len() == items.len(), "there must be an index for each item");
    for (index, item) in indices.into_iter().zip(items) {
        list.resize(list.items.len().max(size(index)? + 1))?;
        list.set(index, item)?;
    }
    Ok(())
}

fn add(sum: &mut List, other: List) -> Result<()> {
    require!(sum.items.len() == other.items.len(), "the lists differ in length");
    for (ours, theirs) in sum.items.iter_mut().zip(other.items) {
        *ours = match (ours.take(), theirs) {
            (Some(ours), Some(theirs)) => Some(ours.add(&theirs)?),
            (ours, theirs) => ours.or(theirs),
        };
    }
    Ok(())
}
