//! Ops that wrap XLA's, and the quantized and distributed ops that are modelled on them.

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{
    self as tensor, ConvDims, Convolution, Dim, Pad, Padding, Shape, Window, wrap_axis,
};

use super::control::note_scalar_functions;
use super::proto::Message;
use crate::shape::{Context, Fact, Known, Outcome, Stop, array, rules};

fn message(cx: &Context<'_>, name: &str) -> Outcome<Message> {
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

pub(super) fn conv(cx: &mut Context<'_>) -> Outcome {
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

pub(super) fn quantized_conv(cx: &mut Context<'_>) -> Outcome {
    let (lhs, rhs) = (cx.shape(0), cx.shape(1));
    let spatial = lhs.rank().or(rhs.rank()).and_then(|rank| rank.checked_sub(2)).known()?;
    let [input, kernel, output] = match cx.attr("dimension_numbers")?.as_bytes().known()? {
        [] => [(); 3].map(|()| ConvDims::channels_first(spatial)),
        _ => {
            let numbers = message(cx, "dimension_numbers")?;
            [[1, 2, 3], [5, 4, 6], [7, 8, 9]].map(|fields| numbers.layout(fields))
        }
    };
    let explicit = cx.attr_ints("explicit_padding").unwrap_or_default();
    let window = |axis: usize| {
        let entry = |name| cx.attr_ints(name).unwrap_or_default().get(axis).copied().unwrap_or(1);
        let padding = super::nn::padding(cx, explicit.get(2 * axis..).unwrap_or_default())?;
        let [stride, input_dilation, dilation] =
            ["window_strides", "lhs_dilation", "rhs_dilation"].map(entry);
        Ok(Window { stride, dilation, input_dilation, padding })
    };
    let windows = (0..spatial).map(window).collect::<Outcome<_>>()?;
    let feature_groups = cx.attr_int("feature_group_count").ok();
    let batch_groups = cx.attr_int("batch_group_count")?;
    let conv = Convolution { input, kernel, output, windows, feature_groups, batch_groups };
    cx.set(0, conv.apply(&lhs, &rhs)?)
}

pub(super) fn dot(cx: &mut Context<'_>) -> Outcome {
    let dims = message(cx, "dimension_numbers")?.dot_dims();
    cx.set(0, tensor::dot_general(&cx.shape(0), &cx.shape(1), &dims)?)
}

pub(super) fn gather(cx: &mut Context<'_>) -> Outcome {
    let dims = message(cx, "dimension_numbers")?.gather_dims();
    cx.set(0, tensor::gather(&cx.shape(0), &cx.shape(1), &cx.values(2)?, &dims)?)
}

/// `(input, value, low, high, interior)`.
pub(super) fn pad(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let [low, high, interior] = [2, 3, 4].map(|operand| array::per_axis(cx, operand, &input));
    let amounts = itertools::izip!(low?, high?, interior?);
    let pads: Vec<_> = amounts.map(|(low, high, interior)| Pad { low, high, interior }).collect();
    cx.set(0, tensor::pad(&input, &pads)?)
}

pub(super) fn dynamic_slice(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, array::rank_only(&cx.shape(0), 0))?;
    rules::shaped_by::<2>(cx)
}

/// The inputs, and then as many initial values.
pub(super) fn reduce(cx: &mut Context<'_>) -> Outcome {
    note_scalar_functions(cx, &["reducer"], cx.operand_count());
    let input = rules::common_shape(&cx.shapes(0..cx.operand_count() / 2))?;
    cx.set_all(tensor::reduce(&input, &cx.attr_ints("dimensions_to_reduce")?, false)?)
}

pub(super) fn reduce_window(cx: &mut Context<'_>) -> Outcome {
    note_scalar_functions(cx, &["computation"], 2);
    cx.set(0, array::rank_only(&cx.shape(0), 0))?;
    cx.set(0, tensor::pool(&cx.shape(0), &cx.values(2)?, &windows(cx, [3, 6, 4, 5])?)?)
}

/// The result is like the first operand, and the op's functions combine or compare its elements.
pub(super) fn update_elements(cx: &mut Context<'_>) -> Outcome {
    note_scalar_functions(cx, &["select", "scatter", "update_computation"], 2);
    rules::like::<0>(cx)
}

pub(super) fn sort(cx: &mut Context<'_>) -> Outcome {
    note_scalar_functions(cx, &["comparator"], 2 * cx.result_count());
    rules::pairwise(cx)
}

/// `(input, axis, ...)`: the size along the axis changes.
pub(super) fn forget_size(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    cx.set(0, array::rank_only(&input, 0))?;
    let axis = wrap_axis(cx.int(1)?, input.rank().known()?)?;
    cx.set(0, input.with_dim(axis, Dim::UNKNOWN))
}

/// `(input, groups, axis)`: each member of a group gets an equal part.
pub(super) fn reduce_scatter(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    cx.set(0, array::rank_only(&input, 0))?;
    let axis = wrap_axis(cx.int(2)?, input.rank().known()?)?;
    let part = input.dim(axis).divide(cx.shape(1).dim(1), "the size that is scattered")?;
    cx.set(0, input.with_dim(axis, part))
}

pub(super) fn all_to_all(cx: &mut Context<'_>) -> Outcome {
    let parts = cx.attr_int("split_count")?;
    let part = tensor::split(&cx.shape(0), cx.attr_int("split_dimension")?, parts)?;
    let axis = wrap_axis(cx.attr_int("concat_dimension")?, part.rank().known()?)?;
    cx.set(0, part.clone().with_dim(axis, part.dim(axis) * parts))
}

/// The operand of lower rank gets sizes of 1, so that its axes are where the third operand says.
pub(super) fn broadcast_helper(cx: &mut Context<'_>) -> Outcome {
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
pub(super) fn shard(cx: &mut Context<'_>) -> Outcome {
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

/// How many parts there are along each axis, from either version of the attributes.
fn partitions(cx: &Context<'_>, parts: usize) -> Outcome<impl Fn(usize) -> i64 + use<>> {
    let only = cx.attr_int("partition_dim").ok();
    let counts = if only.is_some() { Vec::new() } else { cx.attr_ints("partition_dims")? };
    Ok(move |axis| {
        if only == Some(axis as i64) {
            parts as i64
        } else {
            counts.get(axis).copied().unwrap_or(1)
        }
    })
}

pub(super) fn join_partitions(cx: &mut Context<'_>) -> Outcome {
    let count = partitions(cx, cx.operand_count())?;
    let whole = |part: Shape| part.map(|axis, dim| dim * count(axis));
    let Some(held) = cx.fact(0).parts().pop() else { return cx.set(0, whole(cx.shape(0))) };
    cx.set(0, cx.shape(0))?;
    let unranked = Type::unranked_tensor(held.base_type().element());
    cx.set_parts(0, vec![Fact::of(unranked).with_shape(whole(held.shape()))])
}

pub(super) fn split_partitions(cx: &mut Context<'_>) -> Outcome {
    let count = partitions(cx, cx.result_count())?;
    cx.set_all(
        cx.shape(0).map(|axis, dim| dim.checked_div(count(axis).into()).unwrap_or(Dim::UNKNOWN)),
    )
}

pub(super) fn approximate_top_k(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let axis = wrap_axis(cx.attr_int("reduction_dimension")?, input.rank().known()?)?;
    let kept = if cx.flag("aggregate_to_topk") { cx.attr_int("k") } else { Err(Stop::Unknown) };
    cx.set_all(input.with_dim(axis, array::count(kept.ok().into())))
}
