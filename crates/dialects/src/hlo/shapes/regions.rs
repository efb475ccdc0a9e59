//! Ops that apply a region or outside code to their operands, and tuples.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, distinct_axes, require};

use super::movement::{axis_of, sizes};
use crate::hlo::numbers;
use crate::shape::{Context, Fact, Known, Outcome, rules};

/// The one shape of the operands that the definition calls `name`.
fn common(cx: &Context<'_>, name: &str) -> Outcome<Shape> {
    Ok(rules::common_shape(&cx.shapes(cx.group(name)?))?)
}

pub(super) fn reduce(cx: &mut Context<'_>) -> Outcome {
    let (input, axes) = (common(cx, "inputs")?, cx.attr_ints("dimensions")?);
    distinct_axes(&axes, input.rank(), "the reduced axes")?;
    cx.set_all(tensor::reduce(&input, &axes, false)?)
}

fn pool(cx: &Context<'_>, input: &Shape) -> Outcome<Shape> {
    let sizes = match cx.attr("window_dimensions") {
        Ok(_) => sizes(cx, "window_dimensions")?,
        Err(_) => Vec::new(),
    };
    Ok(tensor::pool(input, &sizes, &numbers::windows(cx.op(), sizes.len())?)?)
}

pub(super) fn reduce_window(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(pool(cx, &common(cx, "inputs")?)?)
}

pub(super) fn select_and_scatter(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape(0))?;
    cx.shape(1).meet(&pool(cx, &cx.shape(0))?, "the shapes of the source and of the windows")?;
    Ok(())
}

pub(super) fn scatter(cx: &mut Context<'_>) -> Outcome {
    let dims = numbers::gather_dims(cx.attr("scatter_dimension_numbers")?).known()?;
    let (input, indices) = (common(cx, "inputs")?, common(cx, "scatter_indices")?);
    cx.set_all(tensor::scatter(&input, &indices, &common(cx, "updates")?, &dims)?)
}

/// The body takes a slice of each input and then the carries, and gives a slice of each output and
/// then the carries.
pub(super) fn scan(cx: &mut Context<'_>) -> Outcome {
    let (inputs, inits) = (cx.group("inputs")?, cx.group("inits")?);
    let body = cx.op().entry(0).known()?;
    let axis = cx.attr_int("dimension")?;
    let mut steps = Dim::from(cx.attr_int("scan_dim_size").ok());
    for (operand, argument) in body.argument_types().enumerate().take(inits.end) {
        let mut shape = cx.shape(operand);
        if inputs.contains(&operand) {
            let size = shape.dim(axis_of(cx, "dimension", &shape)?);
            steps = steps.meet(size, "the numbers of steps")?;
            shape = tensor::reduce(&shape, &[axis], false)?;
        }
        shape.meet(&Shape::of(argument), "the shapes that the body gets and takes")?;
    }
    let outputs = cx.result_count().checked_sub(inits.len()).known()?;
    for (result, ty) in body.last().known()?.operand_types().enumerate() {
        match result < outputs {
            true => cx.set(result, tensor::expand_dims(&Shape::of(ty), axis, steps)?)?,
            false => cx.set(result, Shape::of(ty))?,
        }
    }
    Ok(())
}

pub(super) fn get_tuple_element(cx: &mut Context<'_>) -> Outcome {
    cx.fact(0).base_type().as_tuple().known()?;
    let (members, index) = (cx.fact(0).parts(), cx.attr_int("index")?);
    let member = usize::try_from(index).ok().and_then(|index| members.get(index));
    require!(member.is_some(), "a tuple of {} has no member {index}", members.len());
    cx.set_fact(0, member.known()?)
}

/// Targets that only annotate their operand.
const ANNOTATIONS: [&str; 3] = ["Sharding", "LayoutConstraint", "annotate_device_placement"];

pub(super) fn custom_call(cx: &mut Context<'_>) -> Outcome {
    for callee in cx.attr("called_computations").ok().and_then(Attr::as_array).unwrap_or_default() {
        cx.note_call(callee, &[]);
    }
    if ANNOTATIONS.contains(&cx.attr_str("call_target_name")?) {
        return rules::pairwise(cx);
    }
    let operands = cx.attr_ints("indices_of_shape_operands")?;
    let shape = |operand| usize::try_from(operand).map_or(Shape::UNRANKED, |it| cx.shape_from(it));
    let mut shapes = operands.into_iter().map(shape);
    let facts: Vec<_> =
        cx.op().result_types().map(|ty| with_next_shapes(ty, &mut shapes)).collect();
    cx.set_facts(&facts)
}

/// Each tensor in `ty`, at any depth of tuples, takes one of `shapes`.
fn with_next_shapes(ty: Type, shapes: &mut dyn Iterator<Item = Shape>) -> Fact {
    match ty.as_tuple() {
        Some(members) => Fact::of(ty)
            .with_parts(members.iter().map(|&it| with_next_shapes(it, shapes)).collect()),
        None => Fact::of(ty).with_shape(shapes.next().unwrap_or(Shape::UNRANKED)),
    }
}
