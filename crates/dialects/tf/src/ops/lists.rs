//! TensorLists, TensorArrays and TensorMaps.

use mlir_analyzer_interpreter::{
    Call, Fault, List, Result, Results, Runs, Tensor, Value, many, size, subtype,
};
use mlir_analyzer_ir::{Attr, Code, Type};
use mlir_analyzer_rewrite::Rewrites;
use mlir_analyzer_semantics::shape::rules::{self, like, ranked};
use mlir_analyzer_semantics::shape::{Context, Fact, Known, Outcome, array};
use mlir_analyzer_semantics::types::subtypes;
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Dim, Shape, require};

use super::datasets::attr_shape;
use super::shapes::open_shape;
use super::variables::{new_array, read_variable, shape_of_contents};
use crate::names::tf::*;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks
        .row(&[EMPTY_TENSOR_LIST])
        .verify(states_one_subtype)
        .shape(new_list)
        .kernel_values(|call| Ok(vec![empty(call, 0, call.int(1)?.try_into().ok())?.into()]));
    hooks
        .row(&[
            EMPTY_TENSOR_MAP, TENSOR_ARRAY_SCATTER_V3, TENSOR_ARRAY_SIZE_V3, TENSOR_ARRAY_SPLIT_V3,
            TENSOR_ARRAY_WRITE_V3, TENSOR_LIST_SPLIT, TENSOR_MAP_ERASE, TENSOR_MAP_HAS_KEY,
            TENSOR_MAP_INSERT, TENSOR_MAP_SIZE,
        ])
        .shape(rules::scalar);
    hooks.row(&[TENSOR_ARRAY_CONCAT_V3, TENSOR_LIST_CONCAT]).shape(concat_items);
    hooks.row(&[TENSOR_ARRAY_GATHER_V3]).shape(gather_array);
    hooks
        .row(&[TENSOR_ARRAY_GRAD_V3, TENSOR_ARRAY_GRAD_WITH_SHAPE, TENSOR_ARRAY_V3])
        .shape(new_array);
    hooks.row(&[TENSOR_ARRAY_READ_V3]).shape(read_variable);
    hooks.row(&[TENSOR_LIST_CONCAT_LISTS]).shape(like::<0>);
    hooks.row(&[TENSOR_LIST_CONCAT_V2]).shape(concat_items).kernel_values(|call| {
        let list = list(call, 0)?;
        let items =
            list.gather(&Vec::from_iter(0..list.len() as i64), call.element()?, &shape(call, 1)?)?;
        let lengths: Vec<_> = items.iter().filter_map(|it| it.shape().first().copied()).collect();
        many([Tensor::concat(&items, 0)?, Tensor::from_sizes(&lengths)?])
    });
    hooks
        .row(&[TENSOR_LIST_ELEMENT_SHAPE])
        .shape(list_element_shape)
        .kernel(|call| match list(call, 0)?.item_shape.dims() {
            Some(dims) => {
                let sizes = dims.iter().map(|it| it.size().unwrap_or(-1));
                Tensor::from_ints(call.element()?, &[dims.len()], sizes.collect())
            }
            None => Tensor::splat(call.element()?, &[], -1.0),
        })
        .fold(shape_of_contents);
    hooks.row(&[TENSOR_LIST_FROM_TENSOR]).shape(list_of_rows::<1>).kernel_values(|call| {
        let rows = call.tensor(0)?.unstack(0)?;
        changed(empty(call, 1, None)?, |it| rows.into_iter().try_for_each(|row| it.push(row)))
    });
    hooks.row(&[TENSOR_LIST_GATHER]).shape(gather_list).kernel(|call| {
        stack(&list(call, 0)?, &call.indices(1)?, item_element(call), &shape(call, 2)?)
    });
    hooks.row(&[TENSOR_LIST_GET_ITEM]).shape(get_item).kernel_values(|call| {
        many(list(call, 0)?.gather(&[call.int(1)?], item_element(call), &shape(call, 2)?)?)
    });
    hooks
        .row(&[TENSOR_LIST_LENGTH])
        .shape(rules::scalar)
        .kernel(|call| Tensor::from_size(list(call, 0)?.len()));
    hooks.row(&[TENSOR_LIST_POP_BACK]).shape(pop_item).kernel_values(|call| {
        let mut list = list(call, 0)?;
        let last =
            list.gather(&[list.len() as i64 - 1], item_element(call), &shape(call, 1)?)?.remove(0);
        list.pop();
        Ok(vec![list.into(), last.into()])
    });
    hooks
        .row(&[TENSOR_LIST_PUSH_BACK])
        .shape(write_list::<1, false>)
        .kernel_values(|call| changed(list(call, 0)?, |it| it.push(call.tensor(1)?)));
    hooks.row(&[TENSOR_LIST_PUSH_BACK_BATCH]).shape(ranked::<1>);
    hooks
        .row(&[TENSOR_LIST_RESERVE])
        .verify(states_one_subtype)
        .shape(new_list)
        .kernel_values(|call| changed(empty(call, 0, None)?, |it| it.resize(size(call.int(1)?)?)));
    hooks
        .row(&[TENSOR_LIST_RESIZE])
        .shape(resize_list)
        .kernel_values(|call| changed(list(call, 0)?, |it| it.resize(size(call.int(1)?)?)));
    hooks
        .row(&[TENSOR_LIST_SCATTER, TENSOR_LIST_SCATTER_V2])
        .shape(list_of_rows::<2>)
        .kernel_values(|call| {
            changed(empty(call, 2, None)?, |it| {
                it.resize(call.int(3).map_or(0, |length| length.max(0) as usize))?;
                it.scatter(call.indices(1)?, call.tensor(0)?.unstack(0)?)
            })
        });
    hooks
        .row(&[TENSOR_LIST_SCATTER_INTO_EXISTING_LIST])
        .shape(write_list::<1, true>)
        .kernel_values(|call| {
            changed(list(call, 0)?, |it| it.scatter(call.indices(2)?, call.tensor(1)?.unstack(0)?))
        });
    hooks.row(&[TENSOR_LIST_SET_ITEM]).shape(write_list::<2, false>).kernel_values(|call| {
        changed(list(call, 0)?, |it| match call.flag("resize_if_index_out_of_bounds") {
            true => it.scatter(vec![call.int(1)?], vec![call.tensor(2)?]),
            false => it.set(call.int(1)?, call.tensor(2)?),
        })
    });
    hooks.row(&[TENSOR_LIST_STACK]).shape(stack_list).kernel(|call| {
        let (list, stated) = (list(call, 0)?, call.int_attr("num_elements").unwrap_or(-1));
        let length = list.len() as i64;
        require!(stated == -1 || stated == length, "the list has {length} items, not {stated}");
        stack(&list, &Vec::from_iter(0..length), item_element(call), &shape(call, 1)?)
    });
}

pub(crate) fn states_one_subtype(cx: &Check<'_>) -> Verdict {
    ensure!(
        cx,
        subtypes(cx.result(0)?).len() == 1,
        Code::ResultType,
        "the result's element type must state the one type that it holds"
    );
    Ok(())
}

/// What the handle that is the first operand holds.
pub(crate) fn held(cx: &Context<'_>) -> Fact {
    <[Fact; 1]>::try_from(cx.fact(0).parts()).map_or_else(|_| Fact::unknown(), |[only]| only)
}

/// The shape that an operand gives a list's elements. The scalar -1 means any shape.
fn element_shape(cx: &Context<'_>, operand: usize) -> Shape {
    if cx.shape(operand).rank() == Some(1) { cx.shape_from(operand) } else { Shape::UNRANKED }
}

/// The shape of the first operand's elements, which `operand` states too.
fn item_shape(cx: &Context<'_>, operand: usize) -> Outcome<Shape> {
    Ok(held(cx).shape().meet(&element_shape(cx, operand), "the shapes of the list's elements")?)
}

/// Says that the result is a list of tensors of that shape. Its own subtype, or else `like`, gives
/// their element type.
fn set_list(cx: &mut Context<'_>, like: Option<Type>, items: Shape) -> Outcome {
    cx.set(0, Shape::SCALAR)?;
    let written = cx.result(0).parts().first().map(Fact::base_type);
    let ty = written.or(like.map(|like| Type::unranked_tensor(like.element()))).known()?;
    cx.set_parts(0, vec![Fact::of(ty).with_shape(items)])
}

/// `(element shape, length)`.
fn new_list(cx: &mut Context<'_>) -> Outcome {
    set_list(cx, cx.attr("element_dtype").ok().and_then(Attr::as_type), element_shape(cx, 0))
}

/// The rows of the first operand; another gives their shape.
fn list_of_rows<const SHAPE: usize>(cx: &mut Context<'_>) -> Outcome {
    let rows = cx
        .shape(0)
        .skip(1)
        .meet(&element_shape(cx, SHAPE), "the shapes of a row and an element")?;
    set_list(cx, Some(cx.fact(0).base_type()), rows)
}

/// The first operand, changed by putting in another, whose type it takes if it has none.
fn write_list<const ITEM: usize, const ARE_ROWS: bool>(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::SCALAR)?;
    // A list that was made from rows may take items of another shape.
    let item = if ARE_ROWS { cx.shape(ITEM).skip(1) } else { cx.shape(ITEM) };
    if held(cx).shape().may_equal(&item) {
        cx.set_parts(0, cx.fact(0).parts())?;
    }
    set_list(cx, Some(cx.fact(ITEM).base_type()), Shape::UNRANKED)
}

fn resize_list(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::SCALAR)?;
    cx.set_parts(0, cx.fact(0).parts())
}

fn get_item(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, item_shape(cx, 2)?)?;
    cx.set_fact(0, &held(cx))
}

fn pop_item(cx: &mut Context<'_>) -> Outcome {
    resize_list(cx)?;
    cx.set(1, item_shape(cx, 1)?)
}

fn stack_list(cx: &mut Context<'_>) -> Outcome {
    let length = array::count(cx.attr_int("num_elements").ok().into());
    cx.set(0, Shape::from([length]).then(&item_shape(cx, 1)?))
}

fn gather_list(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::from([cx.shape(1).dim(0)]).then(&item_shape(cx, 2)?))
}

/// The elements joined along their first axis, and the length of each.
fn concat_items(cx: &mut Context<'_>) -> Outcome {
    cx.set_each([held(cx).shape().with_dim(0, Dim::UNKNOWN), Shape::of_rank(1)])
}

fn list_element_shape(cx: &mut Context<'_>) -> Outcome {
    // An unknown size is given as -1, which is no size of any tensor.
    let shape = held(cx).shape().map(|_, dim| dim.size().into());
    shape.rank().known()?;
    rules::set_listed(cx, 0, &shape)
}

fn gather_array(cx: &mut Context<'_>) -> Outcome {
    let stated = cx.attr("element_shape").map_or(Shape::UNRANKED, attr_shape);
    let items = held(cx).shape().meet(&stated, "the shapes of the array's elements")?;
    cx.set(0, Shape::from([cx.shape(1).dim(0)]).then(&items))
}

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

pub(crate) fn list(call: &Call<'_>, index: usize) -> Result<List> {
    match call.value(index)? {
        Value::List(list) => list.copy(),
        _ => Err(Fault::unsupported("a variant that is not a TensorList")),
    }
}

fn stack(list: &List, indices: &[i64], element: Type, asked: &Shape) -> Result<Tensor> {
    match indices {
        [] => list.zeros(element, asked)?.expand_dims(0)?.narrow(0, 0, 0),
        _ => Tensor::stack(&list.gather(indices, element, asked)?, 0),
    }
}

pub(crate) fn changed(mut list: List, change: impl FnOnce(&mut List) -> Result<()>) -> Results {
    change(&mut list).map(|()| vec![list.into()])
}

fn item_element(call: &Call<'_>) -> Type {
    call.op.result_types().next_back().map_or(Type::f32(), Type::element)
}
