//! The ops that make, move and cut tensors.

use itertools::Itertools;
use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::passes::matching::{Hlo, HloVal, item, other_axes, reshaped_type};
use mlir_analyzer_hlo::passes::simplify::evaluate::moved_splat;
use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use crate::names::tfl;
use crate::passes::builders::{Tfl, i32_attr};
use crate::passes::kernels::axis_runs;
use crate::passes::pooling::padding_table;

pub(super) const RULES: &[Pattern] = &[
    pattern!(&[hlo::CONSTANT], constant),
    pattern!(&[hlo::IOTA], iota),
    pattern!(&[hlo::DYNAMIC_IOTA], dynamic_iota),
    pattern!("reshaped", &[hlo::RESHAPE], |m| m.replace([reshaped(m, m.operand(0)?, m.ty()?)?])),
    pattern!(&[hlo::DYNAMIC_RESHAPE], dynamic_reshape),
    pattern!(&[hlo::TRANSPOSE], transpose),
    pattern!(&[hlo::REVERSE], reverse),
    pattern!(&[hlo::BROADCAST_IN_DIM], moved_splat),
    pattern!(&[hlo::BROADCAST_IN_DIM], broadcast),
    pattern!("broadcast_to", &[hlo::BROADCAST], |m| m.replace([broadcast_to(
        m,
        m.operand(0)?,
        m.ty()?
    )?])),
    pattern!(&[hlo::DYNAMIC_BROADCAST_IN_DIM], dynamic_broadcast),
    pattern!("legalize_concatenate", &[hlo::CONCATENATE], |m| concatenation(
        m,
        m.all_operands(),
        m.int("dimension")?
    )?
    .replacing(m)),
    pattern!(&[hlo::PAD], pad),
    pattern!(&[hlo::SLICE], slice_of_high_rank),
    pattern!(&[hlo::SLICE], slice),
    pattern!("legalize_real_dynamic_slice", &[hlo::REAL_DYNAMIC_SLICE], |m| strided_slice(
        m,
        [m.operand(1)?, m.operand(2)?, m.operand(3)?]
    )),
    pattern!(&[hlo::DYNAMIC_SLICE], dynamic_slice),
    pattern!(&[hlo::DYNAMIC_UPDATE_SLICE], dynamic_update_slice),
    pattern!(&[hlo::GET_DIMENSION_SIZE], dimension_size),
];

const HIGHEST_SLICED_RANK: usize = 5;
/// Beyond this, not every integer is an `f32`.
const MOST_EXACT_F32: i64 = 1 << f32::MANTISSA_DIGITS;

fn i64s<'a>(m: Match<'a>, values: &[i64]) -> Val<'a> {
    m.tfl_constant(Dense::list(64, values.to_vec()))
}

/// A cast to `i32`, even from `i32`.
fn narrowed<'a>(m: Match<'a>, indices: Val<'a>) -> Val<'a> {
    m.build(tfl::CAST, [indices]).value(indices.ty().with_element(Type::int(32)))
}

/// Numbers that are about to be narrowed.
fn small<'a>(m: Match<'a>, values: &[i64]) -> Matched<Val<'a>> {
    values.iter().try_for_each(|&value| i32_attr(value).map(drop))?;
    Ok(i64s(m, values))
}

fn reshaped<'a>(m: Match<'a>, input: Val<'a>, ty: Type) -> Matched<Val<'a>> {
    let sizes = small(m, ty.static_shape().because("the result's shape is not static")?)?;
    Ok(m.build(tfl::RESHAPE, [input, narrowed(m, sizes)]).value(ty))
}

fn dynamic_reshape(m: Match<'_>) -> Matched {
    let [input, shape] = m.operands()?;
    m.build(tfl::RESHAPE, [input, narrowed(m, shape)]).replacing(m)
}

fn broadcast_to<'a>(m: Match<'a>, input: Val<'a>, ty: Type) -> Matched<Val<'a>> {
    let shape = ty.static_shape().because("the result's shape is not static")?;
    require!(shape.len() <= 8, "TFLite broadcasts up to rank 8");
    Ok(m.build(tfl::BROADCAST_TO, [input, i64s(m, shape)]).value(ty))
}

pub(super) fn concatenation<'a>(
    m: Match<'a>,
    pieces: Vec<Val<'a>>,
    axis: i64,
) -> Matched<Building<'a>> {
    Ok(m.unfused(tfl::CONCATENATION, pieces).attr("axis", i32_attr(axis)?))
}

fn constant(m: Match<'_>) -> Matched {
    let value = m.attr("value")?;
    m.build(m.constant_op("tfl", value, m.ty()?), []).attr("value", value.clone()).replacing(m)
}

/// The element type in which TFLite counts for an iota.
fn counting_type(element: Type) -> Matched<Type> {
    match element.width() {
        Some(16 | 32) if element.is_float() => Ok(Type::f32()),
        _ if element.is_int(32) || element.is_int(64) => Ok(element),
        _ => None.because(&format!("`tfl.range` does not count in {element}")),
    }
}

fn iota(m: Match<'_>) -> Matched {
    let (shape, axis) = (m.result()?.static_shape()?, m.int("iota_dimension")?);
    let (size, element) = (item(shape, axis)?, counting_type(m.ty()?.element())?);
    require!(!element.is_float() || size <= MOST_EXACT_F32, "`f32` cannot count to {size}");
    let bounds = [0.0, size as f64, 1.0].map(|number| m.scalar(element, number));
    let mut range = m.build(tfl::RANGE, bounds).value(Type::tensor([size], element));
    if shape.len() > 1 {
        let line = (0..shape.len() as i64).map(|it| if it == axis { size } else { 1 });
        range = reshaped(m, range, Type::tensor(line.collect_vec(), element))?;
        range = broadcast_to(m, range, Type::tensor(shape, element))?;
    }
    m.fold_to(m.cast(range, m.ty()?.element()))
}

fn dynamic_iota(m: Match<'_>) -> Matched {
    require!(m.result()?.rank()? == 1, "`tfl.range` gives a tensor of rank 1");
    let element = counting_type(m.ty()?.element())?;
    let [start, step] = [0.0, 1.0].map(|number| m.scalar(element, number));
    let limit = m.reshape(m.cast(m.operand(0)?, element), &[]);
    let range = m.build(tfl::RANGE, [start, limit, step]).value(m.ty()?.with_element(element));
    m.fold_to(m.cast(range, m.ty()?.element()))
}

fn transpose(m: Match<'_>) -> Matched {
    let permutation = m.constant(tfl::PSEUDO_CONST, Dense::list(64, m.ints("permutation")?));
    m.build(tfl::TRANSPOSE, [m.operand(0)?, narrowed(m, permutation)]).replacing(m)
}

/// The kernel takes one run of neighbouring axes, which may not be empty.
fn reverse(m: Match<'_>) -> Matched {
    let ty = m.ty()?;
    let runs = axis_runs(ty, m.ints("dimensions")?).or_unrelated()?;
    let reversed = |input, axes: &Vec<i64>| {
        m.build(tfl::REVERSE_V2, [input, narrowed(m, i64s(m, axes))]).value(ty)
    };
    m.fold_to(runs.iter().fold(m.operand(0)?, reversed))
}

/// Whether a broadcast to `rank` axes only adds leading ones, as TFLite's does.
pub(super) fn is_trailing(axes: &[i64], rank: usize) -> bool {
    axes.iter().rev().zip((0..rank as i64).rev()).all(|(&ours, theirs)| ours == theirs)
}

/// A broadcast's input with its axes in the order of the result's, and where they go.
fn in_result_order(m: Match<'_>) -> Matched<(Val<'_>, Vec<i64>)> {
    let axes = m.ints("broadcast_dimensions")?.into_iter().zip(0i64..);
    let (axes, order): (Vec<i64>, Vec<i64>) = axes.sorted().unzip();
    Ok((m.permuted(m.operand(0)?, &order)?, axes))
}

fn broadcast(m: Match<'_>) -> Matched {
    let ((mut input, axes), rank) = (in_result_order(m)?, m.result()?.rank()?);
    if !is_trailing(&axes, rank) {
        let mut shape = vec![1; rank];
        for (&axis, &size) in axes.iter().zip(input.static_shape()?) {
            *shape.get_mut(axis as usize).or_unrelated()? = size;
        }
        reshaped_type(input.ty(), &shape)?;
        input = m.reshape(input, &shape);
    }
    m.replace([broadcast_to(m, input, m.ty()?)?])
}

fn dynamic_broadcast(m: Match<'_>) -> Matched {
    let ((mut input, axes), rank) = (in_result_order(m)?, m.result()?.rank()?);
    if !is_trailing(&axes, rank) {
        for axis in other_axes(rank, &axes) {
            let axis = m.scalar(Type::int(64), axis as f64);
            input = m.build(tfl::EXPAND_DIMS, [input, axis]).inferred();
        }
    }
    m.build(tfl::BROADCAST_TO, [input, m.operand(1)?]).replacing(m)
}

fn pad(m: Match<'_>) -> Matched {
    let [input, filler] = m.operands()?;
    let edges = m.ints("edge_padding_low")?.into_iter().zip(m.ints("edge_padding_high")?);
    let edges: Vec<[i64; 2]> = edges.map(Into::into).collect();
    require!(edges.iter().flatten().all(|&edge| edge >= 0), "TFLite has no negative padding");
    require!(m.ints("interior_padding")?.iter().all(|&it| it == 0), "TFLite pads only the edges");
    require!(edges.len() <= 5 && filler.rank()? == 0, "TFLite pads up to rank 5, with a scalar");
    let table = padding_table(m, 64, &edges);
    match filler.is_all(0.0) {
        true => m.build(tfl::PAD, [input, table]).replacing(m),
        false => m.build(tfl::PADV2, [input, table, filler]).replacing(m),
    }
}

fn strided_slice<'a>(m: Match<'a>, bounds: [Val<'a>; 3]) -> Matched {
    let [starts, limits, steps] = bounds.map(|bound| narrowed(m, bound));
    let slice = m.build(tfl::STRIDED_SLICE, [m.operand(0)?, starts, limits, steps]);
    let masks = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"];
    let slice = masks.into_iter().fold(slice, |slice, mask| slice.attr(mask, Attr::i32(0)));
    slice.attr("offset", Attr::bool(false)).replacing(m)
}

fn slice(m: Match<'_>) -> Matched {
    let bound = |name| small(m, &m.ints(name)?);
    strided_slice(m, [bound("start_indices")?, bound("limit_indices")?, bound("strides")?])
}

/// An axis that is taken whole can be merged into the one before it.
fn slice_of_high_rank(m: Match<'_>) -> Matched {
    let input = m.operand(0)?;
    require!(input.rank()? > HIGHEST_SLICED_RANK && input.ty().element_count() > Some(0));
    let (starts, limits) = (m.ints("start_indices")?, m.ints("limit_indices")?);
    let mut axes: Vec<_> =
        itertools::izip!(input.shape()?.to_vec(), starts, limits, m.ints("strides")?).collect();
    while axes.len() > HIGHEST_SLICED_RANK {
        let mut pairs = axes.iter().tuple_windows();
        let at = pairs.position(|(&(.., outer_step), &(size, start, limit, step))| {
            (outer_step, start, limit, step) == (1, 0, size, 1)
        });
        let at = at.because("TFLite slices up to rank 5")?;
        let (inner, (size, start, limit, _)) = (axes.remove(at + 1).0, axes[at]);
        axes[at] = (size * inner, start * inner, limit * inner, 1);
    }
    let (shape, starts, limits, steps): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
        axes.into_iter().multiunzip();
    let slice = m.slice(m.with_shape(input, &shape)?, &starts, &limits, &steps).inferred();
    m.fold_to(m.with_shape(slice, m.result()?.static_shape()?)?)
}

/// Indices in one of the two types that TFLite takes.
pub(super) fn as_indices<'a>(m: Match<'a>, indices: Val<'a>) -> Val<'a> {
    if indices.element().is_int(32) { indices } else { m.cast(indices, Type::int(64)) }
}

fn packed<'a>(m: Match<'a>, scalars: Vec<Val<'a>>) -> Matched<Val<'a>> {
    let count = scalars.len() as i64;
    let ty = Type::tensor([count], scalars.first().or_unrelated()?.element());
    let pack = m.build(tfl::PACK, scalars).attr("axis", Attr::i32(0));
    Ok(pack.attr("values_count", i32_attr(count)?).value(ty))
}

fn start_indices(m: Match<'_>) -> Matched<Vec<Val<'_>>> {
    Ok(m.operands_named("start_indices")?.into_iter().map(|it| as_indices(m, it)).collect())
}

fn dynamic_slice(m: Match<'_>) -> Matched {
    let (input, sizes) = (m.operand(0)?, m.ints("slice_sizes")?);
    let shape = input.static_shape().because("the input's shape is not static")?;
    let starts = start_indices(m)?;
    let Some(first) = starts.first() else { return m.fold_to(input) };
    let (ty, zero) = (first.ty(), m.scalar(first.element(), 0.0));
    let clamped = itertools::izip!(starts, shape, &sizes).map(|(start, whole, size)| {
        let most = m.tfl_constant(m.indices(ty, [whole.saturating_sub(*size)]));
        m.build(tfl::MINIMUM, [most, m.build(tfl::MAXIMUM, [zero, start]).value(ty)]).value(ty)
    });
    m.build(tfl::SLICE, [input, packed(m, clamped.collect())?, i64s(m, &sizes)]).replacing(m)
}

fn dynamic_update_slice(m: Match<'_>) -> Matched {
    let (input, update, starts) = (m.operand(0)?, m.operand(1)?, start_indices(m)?);
    if starts.is_empty() {
        return m.fold_to(update);
    }
    m.build(tfl::DYNAMIC_UPDATE_SLICE, [input, update, packed(m, starts)?]).replacing(m)
}

fn dimension_size(m: Match<'_>) -> Matched {
    let (input, axis) = (m.operand(0)?, m.int("dimension")?);
    if let Some(size) = input.ty().dim(axis as usize) {
        return m.fold_to(m.tfl_constant(m.indices(m.ty()?, [size])));
    }
    let shape = Type::tensor([input.rank()? as i64], Type::int(64));
    let shape = m.build(tfl::SHAPE, [input]).value(shape);
    let (count, start) = (i64s(m, &[1]), i64s(m, &[axis]));
    let size = m.build(tfl::SLICE, [shape, start, count]).value(count.ty());
    let squeeze = m.build(tfl::SQUEEZE, [m.cast(size, m.ty()?.element())]);
    squeeze.attr("squeeze_dims", Attr::i64_list([0])).replacing(m)
}
