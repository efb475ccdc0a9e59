//! Ops that make, reshape, join, split and reduce tensors.

use mlir_analyzer_ir::{Code, Type, count};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, wrap_axis};

use crate::Hooks;
use crate::quant::Uniform;
use crate::shape::rules;
use crate::tf::checks::{constant, parts_of, rank, result_fits, scalar, shape};
use crate::tf_type::{elements_compatible, subtypes};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("All Any Cumprod Cumsum CumulativeLogsumexp", |cx| {
        axes_in_range(cx, &constant(cx, 1)?)
    });
    hooks.verify("Squeeze", |cx| axes_in_range(cx, &cx.ints("squeeze_dims")?));
    hooks.verify("Bitcast", |cx| {
        cx.operand(0)?.static_shape().and(cx.result(0)?.static_shape()).or_unchecked()?;
        cx.operand(0)?.element().width().and(cx.result(0)?.element().width()).or_unchecked()?;
        cx.shape_rule(rules::bitcast)
    });
    hooks.verify("BroadcastGradientArgs", broadcast_gradient_args);
    hooks.verify("Concat", |cx| concat(cx, 0));
    hooks.verify("ConcatV2", |cx| concat(cx, cx.op.operands().len().saturating_sub(1)));
    hooks.verify("ConcatOffset", concat_offset);
    hooks.verify("DataFormatVecPermute", permuted_layout);
    hooks.verify("Equal NotEqual", |cx| {
        if cx.flag("incompatible_shape_error") { broadcasts(cx) } else { Ok(()) }
    });
    hooks.verify("OneHot", one_hot);
    hooks.verify("Pack", pack);
    hooks.verify("Unpack", unpack);
    hooks.verify("Reshape", reshape);
    hooks.verify("Select", select);
    hooks.verify("Shape ShapeN", shapes);
    hooks.verify("VariableShape", variable_shape);
    hooks.verify("Split", split);
    hooks.verify("SplitV", split_sizes);
    hooks.verify("Tile", tile);
    hooks.verify("Transpose", |cx| {
        cx.shapes(
            shape(cx, 0).meet(&rank_of(cx.result(0)?), "the ranks of the operand and the result"),
        )?;
        transpose(cx)
    });
}

/// The rank of a type, and none of its sizes.
fn rank_of(ty: Type) -> Shape {
    Shape::of(ty).map(|_, _| Dim::UNKNOWN)
}

fn axes_in_range(cx: &Check<'_>, axes: &[i64]) -> Verdict {
    let rank = rank(cx, 0)?;
    axes.iter().try_for_each(|&axis| cx.shapes(wrap_axis(axis, rank)).map(drop))
}

fn broadcasts(cx: &Check<'_>) -> Verdict {
    let both = cx.shapes(tensor::broadcast(&shape(cx, 0), &shape(cx, 1)))?;
    // Upstream lets the result have further axes in front.
    let extra = cx.result(0)?.rank().or_unchecked()?.saturating_sub(both.rank().or_unchecked()?);
    result_fits(cx, 0, &Shape::of_rank(extra).then(&both))
}

fn broadcast_gradient_args(cx: &Check<'_>) -> Verdict {
    let shapes = [Shape::new(&constant(cx, 0)?), Shape::new(&constant(cx, 1)?)];
    let both = cx.shapes(tensor::broadcast(&shapes[0], &shapes[1]))?;
    let rank = both.rank().or_unchecked()?;
    for (index, own) in shapes.iter().enumerate() {
        let is_stretched = |&axis: &usize| own.rank() <= Some(axis) || own.dim_back(axis).is(1);
        let stretched =
            if shapes[0] == shapes[1] { 0 } else { (0..rank).filter(is_stretched).count() };
        result_fits(cx, index, &Shape::new(&[stretched as i64]))?;
    }
    Ok(())
}

/// The values differ in size along one axis at most, whichever the operand `axis` names.
fn concat(cx: &Check<'_>, axis: usize) -> Verdict {
    let (mut common, mut joined) = (Shape::UNRANKED, None);
    for operand in (0..cx.op.operands().len()).filter(|&operand| operand != axis) {
        let next = shape(cx, operand);
        let differs = |&axis: &usize| !common.dim(axis).may_equal(next.dim(axis));
        joined = joined.or_else(|| (0..next.rank().unwrap_or(0)).find(differs));
        let off_axis = |shape: Shape| shape.with_dim(joined.unwrap_or(usize::MAX), Dim::UNKNOWN);
        common =
            cx.shapes(off_axis(common).meet(&off_axis(next), "the shapes off the joined axis"))?;
    }
    Ok(())
}

fn concat_offset(cx: &Check<'_>) -> Verdict {
    let (shapes, offsets) = (cx.op.operands().len().saturating_sub(1), cx.op.results().len());
    ensure!(cx, shapes >= 2, Code::Arity, "the op needs two shapes or more");
    ensure!(
        cx,
        shapes == offsets,
        Code::Arity,
        "{shapes} shapes cannot give {}",
        count(offsets, "offset")
    );
    let mut common = Shape::UNRANKED;
    for index in 0..shapes {
        result_fits(cx, index, &shape(cx, index + 1))?;
        common = cx.shapes(common.meet(&shape(cx, index + 1), "the lengths of the shapes"))?;
    }
    Ok(())
}

fn permuted_layout(cx: &Check<'_>) -> Verdict {
    let fits = match cx.operand(0)?.shape().or_unchecked()?.len() {
        1 => [2, 3, 4, 5].into_iter().any(|axes| shape(cx, 0).dim(0).may_equal(axes)),
        2 => {
            [4, 5].into_iter().any(|axes| shape(cx, 0).dim(0).may_equal(axes))
                && shape(cx, 0).dim(1).may_equal(2)
        }
        _ => false,
    };
    ensure!(cx at cx.at_operand(0), fits, Code::ShapeMismatch,
        "the operand needs a number, or a pair of them, for each axis of the layout");
    Ok(())
}

fn one_hot(cx: &Check<'_>) -> Verdict {
    let (axis, most) =
        (cx.int("axis")?, cx.operand(0)?.rank().map_or(i64::MAX, |rank| rank as i64));
    ensure!(cx at cx.at_attr("axis"), (-1..=most).contains(&axis), Code::InvalidAttribute,
        "the indices have no place {axis} for a new axis");
    ensure!(cx at cx.at_operand(1), scalar(cx, 1)? >= 0, Code::InvalidOp, "the depth cannot be negative");
    Ok(())
}

fn pack(cx: &Check<'_>) -> Verdict {
    let values: Vec<Shape> =
        (0..cx.op.operands().len()).map(|operand| shape(cx, operand)).collect();
    cx.shapes(tensor::stack(&values, cx.int("axis")?)).map(drop)
}

fn unpack(cx: &Check<'_>) -> Verdict {
    let axis = cx.shapes(wrap_axis(cx.int("axis")?, rank(cx, 0)?))?;
    let results = cx.op.results().len() as i64;
    cx.shapes(
        shape(cx, 0).dim(axis).meet(results, "the size of the axis and the number of results"),
    )
    .map(drop)
}

/// `(input, shape)`, as TFLite has it too.
pub(crate) fn reshape(cx: &Check<'_>) -> Verdict {
    let (input, [length]) = (shape(cx, 0), cx.shapes(shape(cx, 1).unpack("the shape"))?);
    let output = Shape::of(cx.result(0)?);
    let expected = match cx.constant_ints(1) {
        Some(sizes) => {
            // Without a size to work out, the sizes that are asked for may be any.
            let is_solved = input.is_static() && sizes.contains(&-1) && !sizes.contains(&0);
            let target: Vec<Dim> = sizes.into_iter().map(Dim::new).collect();
            cx.shapes(tensor::reshape(if is_solved { &input } else { &Shape::UNRANKED }, &target))?
        }
        None => {
            length.size().and_then(|it| it.try_into().ok()).map_or(Shape::UNRANKED, Shape::of_rank)
        }
    };
    if let Some(sizes) = output.dims().filter(|_| input.is_static() && output.is_static()) {
        cx.shapes(tensor::reshape(&input, sizes))?;
    }
    result_fits(cx, 0, &expected)?;
    // A quantized axis may move, which is for TFLite's rule on scales to judge.
    expected
        .rank()
        .and(output.rank())
        .filter(|_| cx.operand(0).is_ok_and(|ty| Uniform::of(ty).is_none()))
        .or_unchecked()?;
    super::passed_on(cx, |input, output| elements_compatible(input.element(), output.element()))
}

fn select(cx: &Check<'_>) -> Verdict {
    let (chosen, other) = (cx.operand(1)?, cx.operand(2)?);
    ensure!(cx at cx.at_operand(2), elements_compatible(chosen.element(), other.element()), Code::TypeMismatch,
        "the two choices, `{chosen}` and `{other}`, differ in element type");
    let values = cx.shapes(shape(cx, 1).meet(&shape(cx, 2), "the shapes of the two choices"))?;
    let (condition, choices) = (rank(cx, 0)?, values.rank().or_unchecked()?);
    ensure!(cx at cx.at_operand(0), [0, choices].contains(&condition) || condition == 1 && choices > 0,
        Code::ShapeMismatch, "the condition must be a scalar, a vector over the rows, or of the choices' rank");
    if condition == 1 && choices > 1 {
        cx.shapes(
            shape(cx, 0).dim(0).meet(values.dim(0), "the lengths of the condition and the choices"),
        )?;
    }
    Ok(())
}

fn lists_sizes(cx: &Check<'_>, result: usize, of: Type) -> Verdict {
    // Upstream lets any length through for a scalar.
    let length = of.rank().filter(|&rank| rank > 0).map(|rank| rank as i64);
    result_fits(cx, result, &[Dim::from(length)].into())
}

fn shapes(cx: &Check<'_>) -> Verdict {
    let (operands, results) = (cx.op.operands().len(), cx.op.results().len());
    ensure!(
        cx,
        operands == results,
        Code::Arity,
        "the op has {}, but {}",
        count(operands, "operand"),
        count(results, "result")
    );
    cx.op.operand_types().enumerate().try_for_each(|(index, ty)| lists_sizes(cx, index, ty))
}

fn variable_shape(cx: &Check<'_>) -> Verdict {
    let (handle, at) = (cx.operand(0)?, cx.at_operand(0));
    ensure!(cx at at, handle.element_count().is_none_or(|count| count == 1), Code::OperandType,
        "the operand must hold one resource");
    let held = subtypes(handle);
    ensure!(cx at at, held.len() <= 1, Code::OperandType, "a variable holds one tensor, not {}", held.len());
    held.first()
        .map_or_else(|| result_fits(cx, 0, &Shape::of_rank(1)), |&ty| lists_sizes(cx, 0, ty))
}

fn split(cx: &Check<'_>) -> Verdict {
    let parts = Some(cx.op.results().len() as i64).filter(|&parts| parts > 0).or_unchecked()?;
    cx.shapes(tensor::split(&shape(cx, 1), scalar(cx, 0)?, parts)).map(drop)
}

fn split_sizes(cx: &Check<'_>) -> Verdict {
    let parts = Shape::new(&[cx.op.results().len() as i64]);
    cx.shapes(shape(cx, 1).meet(&parts, "the shape of the sizes and the number of results"))?;
    let whole = shape(cx, 0).dim(cx.shapes(wrap_axis(scalar(cx, 2)?, rank(cx, 0)?))?);
    whole.size().or_unchecked()?;
    parts_of(cx, whole).map(drop)
}

fn tile(cx: &Check<'_>) -> Verdict {
    let (input, output) = (shape(cx, 0), cx.result(0)?);
    let rank = rank(cx, 0)?;
    cx.shapes(
        shape(cx, 1).dim(0).meet(rank as i64, "the number of multiples and the operand's rank"),
    )?;
    output.rank().or_unchecked()?;
    result_fits(cx, 0, &Shape::of_rank(rank))?;
    let multiples: Vec<Dim> = constant(cx, 1)?.into_iter().map(Dim::new).collect();
    result_fits(cx, 0, &cx.shapes(tensor::tile(&input, &multiples))?)
}

/// `(input, permutation)`, whose axes may count from the end.
fn transpose(cx: &Check<'_>) -> Verdict {
    cx.result(0)?.rank().or_unchecked()?;
    let rank = rank(cx, 0)?;
    cx.shapes(
        shape(cx, 1)
            .dim(0)
            .meet(rank as i64, "the length of the permutation and the operand's rank"),
    )?;
    let axes = constant(cx, 1)?
        .into_iter()
        .map(|axis| Ok(shape(cx, 0).dim(cx.shapes(wrap_axis(axis, rank))?)));
    result_fits(cx, 0, &axes.collect::<Verdict<Shape>>()?)
}
