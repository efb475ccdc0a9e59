//! Variables, lists and arrays: handles whose subtype is that of what they hold.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape};

use super::attr_shape;
use crate::shape::{Context, Fact, Known, Outcome, array, rules};

/// What the handle that is the first operand holds.
fn held(cx: &Context<'_>) -> Fact {
    <[Fact; 1]>::try_from(cx.fact(0).parts()).map_or_else(|_| Fact::unknown(), |[only]| only)
}

pub(super) fn read_variable(cx: &mut Context<'_>) -> Outcome {
    cx.set_fact(0, &held(cx))
}

pub(super) fn variable_shape(cx: &mut Context<'_>) -> Outcome {
    rules::set_listed(cx, 0, &held(cx).shape())
}

pub(super) fn gather(cx: &mut Context<'_>) -> Outcome {
    array::take(cx, &held(cx).shape(), cx.attr_int("batch_dims"))
}

pub(super) fn gather_nd(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::gather_nd(&held(cx).shape(), &cx.shape(1))?)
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
pub(super) fn new_list(cx: &mut Context<'_>) -> Outcome {
    set_list(cx, cx.attr("element_dtype").ok().and_then(Attr::as_type), element_shape(cx, 0))
}

/// The rows of the first operand; another gives their shape.
pub(super) fn list_of_rows<const SHAPE: usize>(cx: &mut Context<'_>) -> Outcome {
    let rows = cx
        .shape(0)
        .skip(1)
        .meet(&element_shape(cx, SHAPE), "the shapes of a row and an element")?;
    set_list(cx, Some(cx.fact(0).base_type()), rows)
}

/// The first operand, changed by putting in another, whose type it takes if it has none.
pub(super) fn write_list<const ITEM: usize, const ARE_ROWS: bool>(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::SCALAR)?;
    // A list that was made from rows may take items of another shape.
    let item = if ARE_ROWS { cx.shape(ITEM).skip(1) } else { cx.shape(ITEM) };
    if held(cx).shape().may_equal(&item) {
        cx.set_parts(0, cx.fact(0).parts())?;
    }
    set_list(cx, Some(cx.fact(ITEM).base_type()), Shape::UNRANKED)
}

pub(super) fn resize_list(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::SCALAR)?;
    cx.set_parts(0, cx.fact(0).parts())
}

pub(super) fn get_item(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, item_shape(cx, 2)?)?;
    cx.set_fact(0, &held(cx))
}

pub(super) fn pop_item(cx: &mut Context<'_>) -> Outcome {
    resize_list(cx)?;
    cx.set(1, item_shape(cx, 1)?)
}

pub(super) fn stack_list(cx: &mut Context<'_>) -> Outcome {
    let length = array::count(cx.attr_int("num_elements").ok().into());
    cx.set(0, Shape::from([length]).then(&item_shape(cx, 1)?))
}

pub(super) fn gather_list(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, Shape::from([cx.shape(1).dim(0)]).then(&item_shape(cx, 2)?))
}

/// The elements joined along their first axis, and the length of each.
pub(super) fn concat_items(cx: &mut Context<'_>) -> Outcome {
    cx.set_each([held(cx).shape().with_dim(0, Dim::UNKNOWN), Shape::of_rank(1)])
}

pub(super) fn list_element_shape(cx: &mut Context<'_>) -> Outcome {
    // An unknown size is given as -1, which is no size of any tensor.
    let shape = held(cx).shape().map(|_, dim| dim.size().into());
    shape.rank().known()?;
    rules::set_listed(cx, 0, &shape)
}

/// A handle, and a scalar that orders the array's uses.
pub(super) fn new_array(cx: &mut Context<'_>) -> Outcome {
    // Some exporters write the handle as a scalar.
    if cx.result(0).shape().rank() != Some(0) {
        cx.set(0, Shape::new(&[2]))?;
    }
    cx.set(1, Shape::SCALAR)
}

pub(super) fn gather_array(cx: &mut Context<'_>) -> Outcome {
    let stated = cx.attr("element_shape").map_or(Shape::UNRANKED, attr_shape);
    let items = held(cx).shape().meet(&stated, "the shapes of the array's elements")?;
    cx.set(0, Shape::from([cx.shape(1).dim(0)]).then(&items))
}
