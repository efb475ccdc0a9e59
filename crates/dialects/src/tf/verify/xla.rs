//! Ops that stand for those of XLA.

use mlir_analyzer_ir::{Code, Type, count};
use mlir_analyzer_tensor::{Dim, Shape, distinct_axes, raise_rank};

use crate::Hooks;
use crate::tf::checks::{constant, function, rank, result_fits, scalar, shape};
use crate::tf_type::elements_compatible;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("XlaBroadcastHelper", broadcast_helper);
    hooks.verify("XlaConvV2", convolution);
    hooks.verify("XlaReduceWindow", |cx| window(cx, 2..6));
    hooks.verify("XlaReduceWindow", |cx| takes_two(cx, "computation").map(drop));
    hooks.verify("XlaSelectAndScatter", |cx| window(cx, 1..3));
    hooks.verify("XlaSelectAndScatter", select_and_scatter);
    hooks.verify("XlaSetDynamicDimensionSize", set_dynamic_size);
    hooks.verify("XlaVariadicReduce", |cx| {
        let mut elements =
            cx.operands_named("input")?.into_iter().map(|input| input.ty().element());
        let first = elements.next();
        ensure!(
            cx,
            first.is_some() && elements.all(|other| Some(other) == first),
            Code::OperandType,
            "the op needs inputs, all of one element type"
        );
        Ok(())
    });
    hooks.verify("XlaVariadicReduceV2", variadic_reduce);
    hooks.verify("XlaVariadicSort", |cx| {
        inputs_agree(cx)?;
        constant_has_shape(cx, cx.op.operands().len().saturating_sub(1), &Shape::SCALAR)?;
        function(cx, "comparator").map(drop)
    });
    hooks.verify("SetStaticDimensionBounds", |cx| {
        let bounds = shape(cx, 1).dim(0);
        cx.shapes(bounds.meet(rank(cx, 0)? as i64, "the number of bounds and the operand's rank"))
            .map(drop)
    });
}

/// Upstream looks at these operands only where they are constants.
fn constant_has_shape(cx: &Check<'_>, operand: usize, wanted: &Shape) -> Verdict {
    let is_constant = cx.op.operand(operand).and_then(|value| cx.constant(value)).is_some();
    ensure!(cx at cx.at_operand(operand), !is_constant || shape(cx, operand).may_equal(wanted),
        Code::ShapeMismatch, "this operand needs the shape {wanted}, not {}", shape(cx, operand));
    Ok(())
}

fn pairs() -> Shape {
    [Dim::UNKNOWN, Dim::new(2)].into()
}

fn broadcast_helper(cx: &Check<'_>) -> Verdict {
    let (ranks, axes) = ([rank(cx, 0)?, rank(cx, 1)?], constant(cx, 2)?);
    let (raised, kept) = if ranks[0] < ranks[1] { (0, 1) } else { (1, 0) };
    let mut expected = shape(cx, raised);
    if !axes.is_empty() || ![0, ranks[kept]].contains(&ranks[raised]) {
        ensure!(cx at cx.at_operand(2), axes.len() == ranks[raised], Code::ShapeMismatch,
            "the operand of lower rank needs {}", count(ranks[raised], "broadcast dimension"));
        expected = cx.shapes(raise_rank(&expected, &axes, ranks[kept]))?;
    }
    result_fits(cx, raised, &expected)?;
    result_fits(cx, kept, &shape(cx, kept))
}

fn convolution(cx: &Check<'_>) -> Verdict {
    (2..7).try_for_each(|operand| constant(cx, operand).map(drop))?;
    let list = Shape::of_rank(1);
    let wanted = [&list, &pairs(), &list, &list, &Shape::SCALAR];
    (2..).zip(wanted).try_for_each(|(operand, wanted)| constant_has_shape(cx, operand, wanted))
}

/// The operands `lists` have a number for each axis of the first, and the padding follows them.
fn window(cx: &Check<'_>, mut lists: std::ops::Range<usize>) -> Verdict {
    let (padding, per_axis) =
        (lists.end, [Dim::from(cx.operand(0)?.rank().map(|rank| rank as i64))].into());
    lists.try_for_each(|operand| constant_has_shape(cx, operand, &per_axis))?;
    constant_has_shape(cx, padding, &pairs())
}

/// The results of a function that must combine two values.
fn takes_two(cx: &Check<'_>, attr: &str) -> Verdict<&'static [Type]> {
    let (inputs, results) = function(cx, attr)?;
    ensure!(cx at cx.at_attr(attr), inputs.len() == 2, Code::Arity,
        "the function `{attr}` must take 2 values, not {}", inputs.len());
    Ok(results)
}

fn select_and_scatter(cx: &Check<'_>) -> Verdict {
    let gives_boolean = matches!(takes_two(cx, "select")?, [ty] if ty.element().is_int(1) && ty.rank().unwrap_or(0) == 0);
    ensure!(cx at cx.at_attr("select"), gives_boolean, Code::TypeMismatch, "the function `select` must give one `tensor<i1>`");
    takes_two(cx, "scatter").map(drop)
}

fn set_dynamic_size(cx: &Check<'_>) -> Verdict {
    super::passed_on(cx, |input, output| elements_compatible(input.element(), output.element()))?;
    let rank = rank(cx, 0)?;
    result_fits(cx, 0, &Shape::of_rank(rank))?;
    let axis = cx.shapes(distinct_axes(&[scalar(cx, 1)?], Some(rank), "the dimension"))?;
    result_fits(cx, 0, &shape(cx, 0).with_dim(*axis.first().or_unchecked()?, Dim::UNKNOWN))
}

/// Inputs with static shapes have that of the first. Gives their number.
fn inputs_agree(cx: &Check<'_>) -> Verdict<usize> {
    let (inputs, first) = (cx.operands_named("inputs")?.len(), shape(cx, 0));
    ensure!(cx, inputs > 0, Code::Arity, "the op needs an input");
    for other in (1..inputs)
        .map(|input| shape(cx, input))
        .filter(|other| first.is_static() && other.is_static())
    {
        cx.shapes(first.meet(&other, "the shapes of the inputs"))?;
    }
    Ok(inputs)
}

fn variadic_reduce(cx: &Check<'_>) -> Verdict {
    let (inputs, starts) = (inputs_agree(cx)?, cx.operands_named("init_values")?.len());
    ensure!(
        cx,
        inputs == starts,
        Code::Arity,
        "the op has {}, but {}",
        count(inputs, "input"),
        count(starts, "initial value")
    );
    let (axes, input) = (cx.ints("dimensions_to_reduce")?.len(), cx.operand(0)?);
    ensure!(cx at cx.at_attr("dimensions_to_reduce"), input.static_shape().is_none_or(|sizes| axes <= sizes.len()),
        Code::InvalidAttribute, "`{input}` does not have {axes} dimensions to reduce");
    function(cx, "reducer").map(drop)
}
