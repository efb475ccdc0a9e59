//! The rewrites that suit ops to the GPU and to NNAPI.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, DYNAMIC, Dense, Type};
use mlir_analyzer_rewrite::{
    Building, Match, Matched, OrMiss, PassInfo, Pattern, Patterns, Scope, Val, pattern,
};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::{require, wrap_axis};
use mlir_analyzer_tf::names::tf;

use crate::names::tfl;
use crate::passes::builders::{ACTIVATION, Tfl};

pub(crate) const GPU_PASS: PassInfo = PassInfo {
    name: "tfl-device-transform-gpu",
    summary: "Rewrites ops into those that TFLite's GPU delegate runs.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tfl"],
    options: &[],
    run: |run| run.greedily(&[&GPU]),
};

pub(crate) const NNAPI_PASS: PassInfo = PassInfo {
    name: "tfl-device-transform-nnapi",
    summary: "Rewrites ops into those that Android's NNAPI runs.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tfl"],
    options: &[],
    run: |run| run.greedily(&[&NNAPI]),
};

const SHARED: &[Pattern] = &[
    pattern!(&[tfl::PACK], pack_to_concatenation),
    pattern!(&[tfl::SQUARED_DIFFERENCE], expand_squared_difference),
];

pub(crate) static GPU: Patterns = Patterns::new(&[
    SHARED,
    &[
        pattern!(&[tfl::SPLIT], split_to_slices),
        pattern!("split_to_slices", &[tfl::SPLIT_V], |m| {
            slices(m, m.operand(0)?, m.operand(2)?.int().because("the axis is not constant")?)
        }),
        pattern!(&[tfl::SUB], subtraction_to_addition),
        pattern!(&[tfl::CONV_2D], add_zero_bias),
        pattern!(&[tfl::SLICE], slice_in_four_dimensions),
        pattern!(&[tfl::CONCATENATION], concatenate_in_four_dimensions),
        pattern!(&[tfl::FULLY_CONNECTED], fully_connected_to_convolution),
    ],
]);

pub(crate) static NNAPI: Patterns = Patterns::new(&[
    SHARED,
    &[pattern!(&[tfl::MEAN], requantize_after_mean), pattern!(&[tfl::MEAN], mean_to_pool)],
]);

const NOT_STATIC: &str = "not all its shapes are static";
/// The rank of the tensors on which the GPU works.
const GPU_RANK: usize = 4;

/// A list of sizes or indices, in the op of that name.
fn list<'a>(m: Match<'a>, name: &str, values: impl IntoIterator<Item = i64>) -> Val<'a> {
    let values = values.into_iter().map(|value| if value == DYNAMIC { -1 } else { value });
    m.constant(name, m.index_list(32, values))
}

fn reshape<'a>(m: Match<'a>, input: Val<'a>, shape: &[i64]) -> Matched<Val<'a>> {
    require!(
        shape.iter().filter(|&&size| size == DYNAMIC).count() <= 1,
        "more than one size is dynamic"
    );
    let axis = Uniform::of(input.ty()).and_then(|it| it.axis);
    require!(
        axis.is_none_or(|axis| axis == 0 && input.ty().dim(0) == shape.first().copied()),
        "a reshape would move the quantized axis"
    );
    let sizes = list(m, tfl::PSEUDO_CONST, shape.iter().copied());
    Ok(m.build(tfl::RESHAPE, [input, sizes]).value(input.ty().with_shape(shape)))
}

/// Replaces the op by a new value that is of its type as far as that is known.
fn replace_keeping_type<'a>(m: Match<'a>, value: Val<'a>) -> Matched {
    m.set_type(value, m.ty()?)?;
    m.replace([value])
}

fn pack_to_concatenation(m: Match<'_>) -> Matched {
    let mut shape =
        m.operand(0)?.shape().because("the rank of its operands is not known")?.to_vec();
    let axis = wrap_axis(m.int("axis")?, shape.len() + 1).ok().or_unrelated()?;
    let mut parts = m.all_operands();
    let count = parts.len() as i64;
    let mut packed = shape.clone();
    packed.insert(axis, count);
    if axis == shape.len() {
        shape.push(1);
        parts = parts.into_iter().map(|part| reshape(m, part, &shape)).try_collect()?;
    }
    if shape[axis] != DYNAMIC {
        shape[axis] = shape[axis].checked_mul(count).or_unrelated()?;
    }
    let joined = m.unfused(tfl::CONCATENATION, parts).attr("axis", Attr::i32(axis as i32));
    replace_keeping_type(
        m,
        reshape(m, joined.value(Type::tensor(shape, m.ty()?.element())), &packed)?,
    )
}

fn expand_squared_difference(m: Match<'_>) -> Matched {
    let [x, y] = m.operands()?;
    require!(x.shape()? == y.shape()?, "the operands differ in shape");
    require!(
        Uniform::of(x.ty()).is_none(),
        "the difference would need quantization parameters of its own"
    );
    let difference = m.build(tf::SUB, [x, y]).value(m.ty()?);
    m.build(tf::MUL, [difference, difference]).replacing(m)
}

fn split_to_slices(m: Match<'_>) -> Matched {
    let [axis, input] = m.operands()?;
    let whole = input.static_shape().because("the input's shape is not static")?;
    // In a subgraph, the axis is an argument and shows only in the shapes.
    let part = m.op.result(0).and_then(|part| part.ty().static_shape()).unwrap_or_default();
    let shrunk =
        whole.iter().zip(part).position(|(whole, part)| whole != part).map(|axis| axis as i64);
    slices(m, input, axis.int().ok().or(shrunk).because("the axis is not known")?)
}

fn slices<'a>(m: Match<'a>, input: Val<'a>, axis: i64) -> Matched {
    let rank = input.rank()?;
    let axis = wrap_axis(axis, rank).ok().or_unrelated()?;
    let along_axis = |value, others| {
        list(m, tfl::PSEUDO_CONST, (0..rank).map(|at| if at == axis { value } else { others }))
    };
    let (mut parts, mut start) = (Vec::new(), 0);
    for ty in m.op.result_types() {
        let size = ty.dim(axis).because("the sizes of the parts are not known")?;
        parts.push(
            m.build(tfl::SLICE, [input, along_axis(start, 0), along_axis(size, -1)]).value(ty),
        );
        start = size.saturating_add(start);
    }
    m.replace(parts)
}

fn subtraction_to_addition(m: Match<'_>) -> Matched {
    let [x, y] = m.operands()?;
    require!(y.element() == Type::f32(), "the operands are not `f32`");
    let negated = m.unfused(tfl::MUL, [y, m.scalar(y.element(), -1.0)]).value(y.ty());
    m.build(tfl::ADD, [x, negated]).copy(m, ACTIVATION).replacing(m)
}

fn add_zero_bias(m: Match<'_>) -> Matched {
    require!(m.operand(2)?.ty().is_none() && m.ty()?.element() == Type::f32());
    let channels = m.ty()?.dim(3).because("the number of channels is not known")?;
    m.set_operand(
        2,
        m.constant(tfl::PSEUDO_CONST, Dense::splat(Type::tensor([channels], Type::f32()), 0.0)),
    )
}

/// `values` with as many `filler`s before them as the GPU's rank asks for.
fn padded(values: &[i64], filler: i64) -> Vec<i64> {
    std::iter::repeat_n(filler, GPU_RANK.saturating_sub(values.len()))
        .chain(values.iter().copied())
        .collect()
}

fn in_four_dimensions<'a>(m: Match<'a>, value: Val<'a>) -> Matched<Val<'a>> {
    reshape(m, value, &padded(value.static_shape().because(NOT_STATIC)?, 1))
}

/// Replaces the op by one that gives the same with four dimensions.
fn replace_by_padded<'a>(m: Match<'a>, new: Building<'a>) -> Matched {
    let shape = m.result()?.static_shape().because(NOT_STATIC)?;
    m.replace([reshape(m, new.value(m.ty()?.with_shape(padded(shape, 1))), shape)?])
}

fn slice_in_four_dimensions(m: Match<'_>) -> Matched {
    let [input, begin, size] = m.operands()?;
    require!(input.rank()? < GPU_RANK);
    let bounds = |value: Val<'_>, filler| {
        let bounds = value.ints().ok().filter(|bounds| Some(bounds.len()) == input.ty().rank());
        bounds
            .because("the bounds are not constant")
            .map(|it| list(m, tf::CONST, padded(&it, filler)))
    };
    let (begin, size) = (bounds(begin, 0)?, bounds(size, 1)?);
    replace_by_padded(m, m.build(tfl::SLICE, [in_four_dimensions(m, input)?, begin, size]))
}

fn concatenate_in_four_dimensions(m: Match<'_>) -> Matched {
    let (rank, axis) = (m.operand(0)?.rank()?, m.int("axis")?);
    require!(rank < GPU_RANK);
    let parts: Vec<_> =
        m.all_operands().into_iter().map(|part| in_four_dimensions(m, part)).try_collect()?;
    let axis = if axis < 0 { axis } else { axis + (GPU_RANK - rank) as i64 };
    replace_by_padded(
        m,
        m.build(m.name(), parts).copy(m, ACTIVATION).attr("axis", Attr::i32(axis as i32)),
    )
}

/// The attributes of a window that moves by one and has no padding.
fn dense_window(op: Building<'_>) -> Building<'_> {
    op.attr("padding", Attr::string("VALID"))
        .attr("stride_h", Attr::i32(1))
        .attr("stride_w", Attr::i32(1))
}

fn fully_connected_to_convolution(m: Match<'_>) -> Matched {
    let [input, weights, bias] = m.operands()?;
    require!(m.text("weights_format")? == "DEFAULT", "the weights are shuffled");
    let shape = m.result()?.static_shape().because(NOT_STATIC)?;
    let &[outputs, depth] = weights.static_shape().because(NOT_STATIC)? else {
        return None.or_unrelated();
    };
    let rows = input.ty().element_count().because(NOT_STATIC)?.checked_div(depth).or_unrelated()?;
    let (image, filter) =
        (reshape(m, input, &[1, 1, rows, depth])?, reshape(m, weights, &[outputs, 1, 1, depth])?);
    let convolution = dense_window(m.build(tfl::CONV_2D, [image, filter, bias]))
        .attr("dilation_h_factor", Attr::i32(1))
        .attr("dilation_w_factor", Attr::i32(1))
        .copy(m, ACTIVATION);
    m.replace([reshape(m, convolution.value(m.ty()?.with_shape([1, 1, rows, outputs])), shape)?])
}

/// NNAPI's mean cannot change the scale.
fn requantize_after_mean(m: Match<'_>) -> Matched {
    let (input, ty) = (m.operand(0)?, m.ty()?);
    require!(
        input.element() != ty.element()
            && Uniform::of(input.ty()).is_some_and(|it| it.axis.is_none())
    );
    let mean = m
        .build(m.name(), m.all_operands())
        .copy(m, "keep_dims")
        .value(ty.with_element(input.element()));
    m.build(tfl::QUANTIZE, [mean]).attr("qtype", ty).replacing(m)
}

fn mean_to_pool(m: Match<'_>) -> Matched {
    let [input, axes] = m.operands()?;
    let &[batch, height, width, channels] = input.shape()? else { return None.or_unrelated() };
    require!(
        axes.ints()? == [1, 2]
            && input.element() == m.ty()?.element()
            && !input.element().is_integer()
    );
    let size = |size: i64| {
        i32::try_from(size).ok().filter(|&size| size > 0).because("the image's size is not known")
    };
    let pool = dense_window(m.unfused(tfl::AVERAGE_POOL_2D, [input]))
        .attr("filter_height", Attr::i32(size(height)?))
        .attr("filter_width", Attr::i32(size(width)?))
        .value(input.ty().with_shape([batch, 1, 1, channels]));
    replace_keeping_type(
        m,
        if m.flag("keep_dims") { pool } else { reshape(m, pool, &[batch, channels])? },
    )
}
