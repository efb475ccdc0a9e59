//! The `tf` ops that stand for XLA's.

use itertools::izip;
use mlir_analyzer_interpreter::flow::{pad, pass_through};
use mlir_analyzer_interpreter::{Call, Result, Runs, size};
use mlir_analyzer_ir::{Body, Code, Op, Type, count};
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::{Context, Fact, Known, Outcome, Stop, array};
use mlir_analyzer_semantics::types::elements_compatible;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict, signature};
use mlir_analyzer_semantics::{Hooks, Registry, ensure};
use mlir_analyzer_syntax::parse_module;
use mlir_analyzer_tensor::{
    self as tensor, Convolution, Dim, Pad, Padding, Shape, Window, distinct_axes, raise_rank,
    wrap_axis,
};
use mlir_analyzer_upstream::names::func;

use super::arrays::passed_on;
use super::checks::{constant, function, rank, referred_function, result_fits, scalar, shape};
use super::control::listed;
use super::datasets::attr_shape;
use super::proto::Message;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[APPROX_TOP_K]).shape(approximate_top_k);
    rows.row(&[SET_STATIC_DIMENSION_BOUNDS]).verify(|cx| {
        let bounds = shape(cx, 1).dim(0);
        cx.shapes(bounds.meet(rank(cx, 0)? as i64, "the number of bounds and the operand's rank"))
            .map(drop)
    });
    rows.row(&[XLA_ALL_REDUCE, XLA_REDUCE_PRECISION, XLA_SORT]).shape(like::<0>);
    rows.row(&[XLA_BROADCAST_HELPER]).verify(verify_broadcast_helper).shape(infer_broadcast_helper);
    rows.row(&[XLA_CALL_MODULE])
        .verify_opaque(|cx| {
            listed(cx, "function_list")?
                .iter()
                .try_for_each(|it| referred_function(cx, "function_list", it).map(drop))
        })
        .shape(stated);
    rows.row(&[XLA_CLUSTER_OUTPUT, XLA_SET_BOUND]).shape(rules::identity);
    rows.row(&[XLA_CONV])
        .shape(conv)
        .kernel(|call| call.factor(0)?.convolve(&call.factor(1)?, &actual_convolution(call)?));
    rows.row(&[XLA_CONV_V2])
        .verify(verify_convolution)
        .lenient()
        .shape(conv)
        .kernel(|call| call.factor(0)?.convolve(&call.factor(1)?, &actual_convolution(call)?));
    rows.row(&[
        XLA_CUSTOM_CALL_V2, XLA_HOST_COMPUTE, XLA_RECV, XLA_RECV_FROM_HOST,
        XLA_SPMD_SHARD_TO_FULL_SHAPE,
    ])
    .shape(stated);
    rows.row(&[XLA_DOT, XLA_DOT_V2])
        .shape(dot)
        .kernel(|call| call.factor(0)?.dot_general(&call.factor(1)?, &numbers(call)?.dot_dims()));
    rows.row(&[XLA_DYNAMIC_SLICE]).shape(dynamic_slice).kernel(|call| {
        call.tensor(0)?.read(&call.tensor(0)?.clamped(&call.ints(1)?, &call.sizes(2)?)?)
    });
    rows.row(&[XLA_DYNAMIC_UPDATE_SLICE]).shape(like::<0>).kernel(|call| {
        call.tensor(0)?
            .write(&call.tensor(0)?.clamped(&call.ints(2)?, &call.shape(1)?)?, &call.tensor(1)?)
    });
    rows.row(&[XLA_GATHER]).shape(gather).kernel(|call| {
        call.tensor(0)?.gather(&call.tensor(1)?, &call.ints(2)?, &numbers(call)?.gather_dims())
    });
    rows.row(&[_XLA_HOST_COMPUTE_MLIR]).verify(runtime_host_module);
    rows.row(&[XLA_KEY_VALUE_SORT]).shape(sort);
    rows.row(&[XLA_PAD])
        .shape(infer_pad)
        .kernel(|call| pad(call, [call.ints(2)?, call.ints(3)?, call.ints(4)?]));
    rows.row(&[XLA_RECV_TPU_EMBEDDING_DEDUPLICATION_DATA, XLA_REPLICA_ID]).shape(rules::scalar);
    rows.row(&[XLA_REDUCE]).shape(reduce);
    rows.row(&[XLA_REDUCE_SCATTER]).shape(reduce_scatter);
    rows.row(&[XLA_REDUCE_WINDOW])
        .verify(|cx| window(cx, 2..6))
        .verify(|cx| takes_two(cx, "computation").map(drop))
        .shape(reduce_window);
    rows.row(&[XLA_REMOVE_DYNAMIC_DIMENSION_SIZE]).shape(forget_size);
    rows.row(&[XLA_RNG_BIT_GENERATOR]).shape(|cx| cx.set_each([cx.shape(1), cx.shape_from(2)]));
    rows.row(&[XLA_SCATTER]).shape(update_elements);
    rows.row(&[XLA_SELECT_AND_SCATTER])
        .verify(|cx| window(cx, 1..3))
        .verify(select_and_scatter)
        .shape(update_elements);
    rows.row(&[XLA_SET_DYNAMIC_DIMENSION_SIZE])
        .verify(set_dynamic_size)
        .shape(forget_size)
        .kernel(|call| call.tensor(0)?.narrow(size(call.int(1)?)?, 0, size(call.int(2)?)?));
    rows.row(&[XLA_SHARDING]).shape(rules::identity).kernel_values(pass_through);
    rows.row(&[XLA_SPMD_FULL_TO_SHARD_SHAPE]).shape(shard);
    rows.row(&[XLA_VARIADIC_REDUCE])
        .verify(|cx| {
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
        })
        .shape(reduce);
    rows.row(&[XLA_VARIADIC_REDUCE_V2]).verify(variadic_reduce).shape(reduce);
    rows.row(&[XLA_VARIADIC_SORT])
        .verify(|cx| {
            inputs_agree(cx)?;
            constant_has_shape(cx, cx.op.operands().len().saturating_sub(1), &Shape::SCALAR)?;
            function(cx, "comparator").map(drop)
        })
        .shape(sort);
}

/// The module that a `tf._XlaHostComputeMlir` holds as text.
pub(crate) fn tf_host_module(op: Op<'_>, registry: &Registry) -> Option<Body> {
    Some(parse_module(op.attr("host_mlir_module")?.as_str()?, registry).0)
}

fn runtime_host_module(cx: &Check<'_>) -> Verdict {
    let (text, at) = (cx.case("host_mlir_module")?, cx.at_attr("host_mlir_module"));
    if text.is_empty() {
        return Ok(());
    }
    let (module, diagnostics) = parse_module(text, cx.registry);
    let error = diagnostics.iter().find(|found| found.is_error()).map(|found| &found.message);
    ensure!(cx at at, error.is_none(), Code::InvalidAttribute, "the host's module is not MLIR: {}", error.or_unchecked()?);
    let function =
        module.walk().find(|op| op.is(func::FUNC) && op.symbol_name() == Some("host_func"));
    ensure!(cx at at, function.is_some(), Code::InvalidAttribute, "the host's module has no function `@host_func`");
    let (inputs, results) = function.and_then(signature).or_unchecked()?;
    ensure!(
        cx,
        (inputs.len(), results.len()) == (cx.op.operands().len(), cx.op.results().len()),
        Code::Arity,
        "`@host_func` takes {} and gives {}, unlike the op",
        count(inputs.len(), "value"),
        results.len()
    );
    Ok(())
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

fn verify_broadcast_helper(cx: &Check<'_>) -> Verdict {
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

fn verify_convolution(cx: &Check<'_>) -> Verdict {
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
    passed_on(cx, |input, output| elements_compatible(input.element(), output.element()))?;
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

/// Notes that the op calls the functions of these attributes on scalars.
fn note_scalar_functions(cx: &mut Context<'_>, names: &[&str], count: usize) {
    let arguments = vec![Fact::unknown().with_shape(Shape::SCALAR); count];
    for name in names {
        if let Ok(callee) = cx.attr(name) {
            cx.note_call(callee, &arguments);
        }
    }
}

/// The results have the shapes that an attribute states: one for all, or a list.
pub(crate) fn stated(cx: &mut Context<'_>) -> Outcome {
    let names = ["shape", "shapes", "output_shapes", "result_shapes", "full_shape", "Sout"];
    let attr = names.into_iter().find_map(|name| cx.attr(name).ok()).known()?;
    cx.set_each(attr.as_array().unwrap_or(std::slice::from_ref(attr)).iter().map(attr_shape))
}

pub(crate) fn message(cx: &Context<'_>, name: &str) -> Outcome<Message> {
    cx.attr(name)?.as_bytes().and_then(Message::parse).known()
}

/// Windows from the operands that hold strides, padding, and the input's and window's dilations.
fn windows(cx: &Context<'_>, operands: [usize; 4]) -> Outcome<Vec<Window>> {
    let [strides, padding, input_dilations, dilations] = operands.map(|operand| cx.ints(operand));
    let (padding, input_dilations, dilations) = (padding?, input_dilations?, dilations?);
    let window = |(axis, stride)| {
        let padding = Padding::Explicit(*padding.get(2 * axis)?, *padding.get(2 * axis + 1)?);
        let (dilation, input_dilation) = (*dilations.get(axis)?, *input_dilations.get(axis)?);
        Some(Window { stride, dilation, input_dilation, padding })
    };
    strides?.into_iter().enumerate().map(window).collect::<Option<_>>().known()
}

fn conv(cx: &mut Context<'_>) -> Outcome {
    let [input, kernel] = [0, 1].map(|it| cx.shape(it).rank().map(|rank| rank as i64));
    Dim::from(input).meet(kernel, "the ranks of the input and the kernel")?;
    cx.set(0, array::rank_only(&cx.shape(0), 0))?;
    let [input, kernel, output] = message(cx, "dimension_numbers")?.conv_dims();
    let conv = Convolution {
        input,
        kernel,
        output,
        windows: windows(cx, [2, 3, 4, 5])?,
        feature_groups: cx.int(6).ok(),
        batch_groups: cx.attr_int("batch_group_count").unwrap_or(1),
    };
    cx.set(0, conv.apply(&cx.shape(0), &cx.shape(1))?)
}

fn dot(cx: &mut Context<'_>) -> Outcome {
    let dims = message(cx, "dimension_numbers")?.dot_dims();
    cx.set(0, tensor::dot_general(&cx.shape(0), &cx.shape(1), &dims)?)
}

fn gather(cx: &mut Context<'_>) -> Outcome {
    let dims = message(cx, "dimension_numbers")?.gather_dims();
    cx.set(0, tensor::gather(&cx.shape(0), &cx.shape(1), &cx.values(2)?, &dims)?)
}

/// `(input, value, low, high, interior)`.
fn infer_pad(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let [low, high, interior] = [2, 3, 4].map(|operand| array::per_axis(cx, operand, &input));
    let amounts = itertools::izip!(low?, high?, interior?);
    let pads: Vec<_> = amounts.map(|(low, high, interior)| Pad { low, high, interior }).collect();
    cx.set(0, tensor::pad(&input, &pads)?)
}

fn dynamic_slice(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, array::rank_only(&cx.shape(0), 0))?;
    rules::shaped_by::<2>(cx)
}

/// The inputs, and then as many initial values.
fn reduce(cx: &mut Context<'_>) -> Outcome {
    note_scalar_functions(cx, &["reducer"], cx.operand_count());
    let input = rules::common_shape(&cx.shapes(0..cx.operand_count() / 2))?;
    cx.set_all(tensor::reduce(&input, &cx.attr_ints("dimensions_to_reduce")?, false)?)
}

fn reduce_window(cx: &mut Context<'_>) -> Outcome {
    note_scalar_functions(cx, &["computation"], 2);
    cx.set(0, array::rank_only(&cx.shape(0), 0))?;
    cx.set(0, tensor::pool(&cx.shape(0), &cx.values(2)?, &windows(cx, [3, 6, 4, 5])?)?)
}

/// The result is like the first operand, and the op's functions combine or compare its elements.
fn update_elements(cx: &mut Context<'_>) -> Outcome {
    note_scalar_functions(cx, &["select", "scatter", "update_computation"], 2);
    rules::like::<0>(cx)
}

fn sort(cx: &mut Context<'_>) -> Outcome {
    note_scalar_functions(cx, &["comparator"], 2 * cx.result_count());
    rules::pairwise(cx)
}

/// `(input, axis, ...)`: the size along the axis changes.
fn forget_size(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    cx.set(0, array::rank_only(&input, 0))?;
    let axis = wrap_axis(cx.int(1)?, input.rank().known()?)?;
    cx.set(0, input.with_dim(axis, Dim::UNKNOWN))
}

/// `(input, groups, axis)`: each member of a group gets an equal part.
pub(crate) fn reduce_scatter(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    cx.set(0, array::rank_only(&input, 0))?;
    let axis = wrap_axis(cx.int(2)?, input.rank().known()?)?;
    let part = input.dim(axis).divide(cx.shape(1).dim(1), "the size that is scattered")?;
    cx.set(0, input.with_dim(axis, part))
}

/// The operand of lower rank gets sizes of 1, so that its axes are where the third operand says.
fn infer_broadcast_helper(cx: &mut Context<'_>) -> Outcome {
    let (shapes, axes) = (cx.shapes(0..2), cx.ints(2)?);
    let rank = shapes[0].rank().known()?.max(shapes[1].rank().known()?);
    let raise = |shape: Shape| {
        if axes.is_empty() || shape.rank() == Some(rank) {
            return Ok(shape);
        }
        Ok(tensor::raise_rank(&shape, &axes, rank)?)
    };
    cx.set_each(shapes.into_iter().map(raise).collect::<Outcome<Vec<_>>>()?)
}

/// One tile of a sharded tensor.
fn shard(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    cx.set(0, array::rank_only(&input, 0))?;
    let (tiles, only) = (message(cx, "manual_sharding")?.list(3), cx.attr_int("dim")?);
    cx.set(
        0,
        input.map(|axis, dim| match tiles.get(axis) {
            Some(&count) if count > 0 && (only < 0 || only == axis as i64) => dim.div_ceil(count),
            _ => dim,
        }),
    )
}

fn approximate_top_k(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let axis = wrap_axis(cx.attr_int("reduction_dimension")?, input.rank().known()?)?;
    let kept = if cx.flag("aggregate_to_topk") { cx.attr_int("k") } else { Err(Stop::Unknown) };
    cx.set_all(input.with_dim(axis, array::count(kept.ok().into())))
}

fn numbers(call: &Call<'_>) -> Result<Message> {
    call.read("dimension_numbers", |attr| Message::parse(attr.as_bytes()?))
}

fn actual_convolution(call: &Call<'_>) -> Result<Convolution> {
    let ([input, kernel, output], edges) = (numbers(call)?.conv_dims(), call.ints(3)?);
    let window = |(stride, edges, input_dilation, dilation): (_, &[i64], _, _)| Window {
        stride,
        dilation,
        input_dilation,
        padding: Padding::Explicit(edges[0], edges[1]),
    };
    let windows = izip!(call.ints(2)?, edges.chunks_exact(2), call.ints(4)?, call.ints(5)?)
        .map(window)
        .collect();
    let batch_groups = call.int_attr("batch_group_count").unwrap_or(1);
    Ok(Convolution {
        input,
        kernel,
        output,
        windows,
        feature_groups: Some(call.int(6)?),
        batch_groups,
    })
}
