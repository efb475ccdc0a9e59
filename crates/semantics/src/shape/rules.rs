//! Rules that ops of several dialects share as they are.

use mlir_analyzer_tensor::{self as tensor, Dim, Shape};

use super::context::Context;
use super::fact::Fact;
use super::{Known, Outcome};
use crate::types::stored_width;

/// Says nothing, where the op's traits would say something wrong.
pub fn nothing(_: &mut Context<'_>) -> Outcome {
    Ok(())
}

/// The result is the `value` attribute.
pub fn constant(cx: &mut Context<'_>) -> Outcome {
    cx.set_fact(0, &Fact::constant(cx.attr("value")?))
}

/// Each result is the operand at its position.
pub fn identity(cx: &mut Context<'_>) -> Outcome {
    (0..cx.result_count()).try_for_each(|index| cx.forward(index, index))
}

/// Each result has the shape of the operand at its position.
pub fn pairwise(cx: &mut Context<'_>) -> Outcome {
    (0..cx.result_count()).try_for_each(|index| cx.set(index, cx.shape(index)))
}

/// Every result has the shape of that operand.
pub fn like<const OPERAND: usize>(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(cx.shape(OPERAND))
}

/// All operands and results have one shape.
pub fn same_shape(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(common_shape(&cx.shapes(0..cx.operand_count()))?)
}

/// As [`same_shape`], but any operand may be a scalar instead.
pub fn elementwise(cx: &mut Context<'_>) -> Outcome {
    let mut shapes = cx.shapes(0..cx.operand_count());
    if shapes.iter().any(|shape| shape.rank() != Some(0)) {
        shapes.retain(|shape| shape.rank() != Some(0));
    }
    cx.set_all(common_shape(&shapes)?)
}

/// The one shape that all of `shapes` are.
pub fn common_shape(shapes: &[Shape]) -> tensor::Result<Shape> {
    shapes.iter().try_fold(Shape::UNRANKED, |all, shape| all.meet(shape, "the operands' shapes"))
}

/// The operands broadcast to the results, by NumPy's rule.
pub fn broadcast(cx: &mut Context<'_>) -> Outcome {
    let stretch = |all: Shape, operand| tensor::broadcast(&all, &cx.shape(operand));
    cx.set_all((1..cx.operand_count()).try_fold(cx.shape(0), stretch)?)
}

/// Every result has rank 0.
pub fn scalar(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(Shape::SCALAR)
}

/// Every result has that rank.
pub fn ranked<const RANK: usize>(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(Shape::of_rank(RANK))
}

/// Every result has the shape that the elements of that operand spell.
pub fn shaped_by<const OPERAND: usize>(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(cx.shape_from(OPERAND))
}

/// Converts each element. Integers that the new type can hold stay known.
pub fn cast(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape(0))?;
    cx.set_fact(0, &cx.fact(0))
}

/// Reads the bits of each element as another type. A change of width adds or drops a last axis.
pub fn bitcast(cx: &mut Context<'_>) -> Outcome {
    let width =
        |fact: Fact| stored_width(fact.base_type()).filter(|&bits| bits > 0).map(i64::from).known();
    let (from, to, input) = (width(cx.fact(0))?, width(cx.result(0))?, cx.shape(0));
    if from < to {
        input.require_min_rank(1, "the operand of a widening bitcast")?;
        input.dim_back(0).meet(to / from, "the last size and the ratio of the widths")?;
        return cx.set(0, input.skip_back(1));
    }
    cx.set(0, if from == to { input } else { input.then(&Shape::new(&[from / to])) })
}

/// Each result lists the sizes of the operand at its position.
pub fn shape_of(cx: &mut Context<'_>) -> Outcome {
    (0..cx.result_count()).try_for_each(|index| set_listed(cx, index, &cx.shape(index)))
}

/// Says that a result lists the sizes of `shape`.
pub fn set_listed(cx: &mut Context<'_>, result: usize, shape: &Shape) -> Outcome {
    cx.set(result, [Dim::from(shape.rank().map(|rank| rank as i64))])?;
    shape.dims().map_or(Ok(()), |dims| cx.set_values(result, dims.to_vec()))
}

/// Says that the result is one of the values that `facts` describe.
pub fn set_either(cx: &mut Context<'_>, facts: &[Fact]) -> Outcome {
    cx.set_fact(0, &facts.iter().cloned().reduce(|all, fact| all.join(&fact)).known()?)
}

/// The result is the operand's rank.
pub fn rank_of(cx: &mut Context<'_>) -> Outcome {
    set_scalar(cx, cx.shape(0).rank().map(|rank| rank as i64).into())
}

/// The result is the number of the operand's elements.
pub fn size_of(cx: &mut Context<'_>) -> Outcome {
    set_scalar(cx, cx.shape(0).element_count())
}

/// Says that the result is this one integer.
pub fn set_scalar(cx: &mut Context<'_>, value: Dim) -> Outcome {
    cx.suggest(0, Shape::SCALAR);
    cx.set_values(0, vec![value])
}

/// Says that the result has the first operand's elements, in order, under `shape`.
pub fn set_reshaped(cx: &mut Context<'_>, shape: Shape) -> Outcome {
    cx.set(0, shape)?;
    cx.set_values(0, cx.values(0)?)
}

/// The first operand under the sizes that the second lists, of which one may be -1.
pub fn reshape(cx: &mut Context<'_>) -> Outcome {
    set_reshaped(cx, tensor::reshape(&cx.shape(0), &cx.values(1)?)?)
}

/// Passes all operands to the function that the op's symbol attribute names.
pub fn call(cx: &mut Context<'_>) -> Outcome {
    let declared = cx.def()?.attrs.iter().filter_map(|attr| cx.op().attr(&attr.name));
    let callee = declared.into_iter().find(|attr| attr.as_symbol_path().is_some()).known()?;
    let results = cx.call(callee, &cx.facts_from(0))?;
    cx.set_facts(&results)
}

/// The results are what the only region yields. Its arguments, if any, are the operands.
pub fn inline_region(cx: &mut Context<'_>) -> Outcome {
    let results = cx.region(0, &cx.facts_from(0))?;
    cx.set_facts(&results)
}

/// The results are what one of the regions yields. They have no arguments.
pub fn branch_regions(cx: &mut Context<'_>) -> Outcome {
    cx.branches(cx.op().regions().len(), |cx, index| cx.region(index, &[]))
}

/// A loop over the operands, with a region for the condition and one for the body.
pub fn while_regions(cx: &mut Context<'_>) -> Outcome {
    let state = cx.fixed_point(cx.facts_from(0), |cx, state| cx.region(1, state));
    cx.set_facts(&state)?;
    cx.region(0, &state).map(drop)
}
