//! HLO's gather takes boxes from any axes. `tfl.gather_nd` takes whole rows from the leading ones.

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::numbers::gather_dims;
use mlir_analyzer_hlo::passes::matching::{
    Hlo, HloVal, item, other_axes, pick, position, reshaped_type,
};
use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::sizes::inverse;
use mlir_analyzer_rewrite::{Match, Matched, OptionInfo, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::{GatherDims, require};

use super::dot::merged_size;
use super::movement::{as_indices, concatenation};
use crate::names::tfl;
use crate::passes::builders::Tfl;

pub(super) const RULES: &[Pattern] =
    &[pattern!(&[hlo::GATHER], parts_of_rows), pattern!(&[hlo::GATHER], gather)];
pub(super) const CLAMP: OptionInfo = OptionInfo::flag(
    "clamp-gather-indices",
    true,
    "Clamps a gather's indices as HLO does. Without it, one out of range makes the model fail.",
);

/// The most rows that get a slice each.
const MOST_ROWS: i64 = 50;

fn numbers(m: Match<'_>) -> Matched<(GatherDims, Vec<i64>)> {
    Ok((gather_dims(m.attr("dimension_numbers")?).or_unrelated()?, m.ints("slice_sizes")?))
}

/// Each index vector, with its indices between 0 and `most`.
fn clamped<'a>(m: Match<'a>, indices: Val<'a>, most: &[i64]) -> Val<'a> {
    let vector = Type::tensor([most.len() as i64], indices.element());
    let [most, least] = [most, &[0]].map(|it| m.tfl_constant(m.indices(vector, it.to_vec())));
    let raised = m.build(tfl::MAXIMUM, [indices, least]).value(indices.ty());
    m.build(tfl::MINIMUM, [raised, most]).value(indices.ty())
}

/// Takes a part of a row of a matrix for each of a few pairs of indices.
fn parts_of_rows<'a>(m: Match<'a>) -> Matched {
    let ([input, indices], (dims, sizes)) = (m.operands()?, numbers(m)?);
    let (&[rows, columns], &[1, width]) = (input.static_shape()?, &*sizes) else {
        return None.or_unrelated();
    };
    require!((1..=MOST_ROWS).contains(&rows) && indices.shape()? == [rows, 2]);
    require!(dims.index_vector_dim == 1 && dims.index_map == [0, 1]);
    require!(dims.collapsed == [0] && dims.window == [1] && m.result()?.static_shape().is_ok());
    let indices = as_indices(m, indices);
    let pair = indices.ty().with_shape([2]);
    let starts = clamped(m, indices, &[rows - 1, columns - width]);
    let (size, part) = (m.i32s([1, width]), m.ty()?.with_shape([1, width]));
    let slice_at = |start: Val<'a>| {
        let start = m.build(tfl::SQUEEZE, [start]).attr("squeeze_dims", Attr::i64_list([0]));
        m.build(tfl::SLICE, [input, start.value(pair), size]).value(part)
    };
    if rows == 1 {
        return m.replace([slice_at(starts)]);
    }
    let row = |row| m.build(tfl::SLICE, [starts, m.i32s([row, 0]), m.i32s([1, 2])]);
    let parts = (0..rows).map(|index| slice_at(row(index).value(pair.with_shape([1, 2]))));
    concatenation(m, parts.collect(), 0)?.replacing(m)
}

fn gather(m: Match<'_>) -> Matched {
    let ([input, indices], (mut dims, sizes)) = (m.operands()?, numbers(m)?);
    let shape = input.static_shape().because("the input's shape is not static")?;
    let leading = [&*dims.operand_batching, &*dims.index_map].concat();
    let whole = other_axes(shape.len(), &leading);
    require!(
        pick(&sizes, &whole)? == pick(shape, &whole)? && !sizes.contains(&0),
        "`tfl.gather_nd` takes all of each axis that is not indexed"
    );
    require!(!dims.index_map.is_empty(), "no axis is indexed");
    let room: Vec<_> = shape.iter().zip(&sizes).map(|(whole, size)| whole - size).collect();
    let room = pick(&room, &dims.index_map)?;
    let is_in_range = |index: &i64| room.iter().all(|most| (0..=*most).contains(index));
    let are_in_range = indices.sizes().is_ok_and(|indices| indices.iter().all(is_in_range));
    let mut indices = with_vectors_last(m, as_indices(m, indices), &mut dims)?;
    if m.options().flag(&CLAMP) && !m.has_fast_math() && !are_in_range {
        indices = clamped(m, indices, &room);
    }
    let input = m.permuted(input, &[leading, whole.clone()].concat())?;
    let input =
        m.with_shape(input, &merge_leading(input.shape()?, dims.operand_batching.len())?)?;
    let indices = row_indices(m, indices, &dims, &sizes)?;

    let (_, batch) = indices.shape()?.split_last().or_unrelated()?;
    let ty = reshaped_type(m.ty()?, &[batch, &pick(shape, &whole)?].concat())?;
    let rows = m.build(tfl::GATHER_ND, [input, indices]).value(ty);
    let order = result_order(&dims, &whole, m.result()?.rank()?, shape.len())?;
    let rows = m.with_shape(rows, &pick(m.result()?.shape()?, &order)?)?;
    m.fold_to(m.permuted(rows, &inverse(&order).or_unrelated()?)?)
}

fn with_vectors_last<'a>(
    m: Match<'a>,
    indices: Val<'a>,
    dims: &mut GatherDims,
) -> Matched<Val<'a>> {
    let (rank, axis) = (indices.rank()?, dims.index_vector_dim);
    if axis == rank as i64 {
        return m.with_shape(indices, &[indices.shape()?, &[1]].concat());
    }
    dims.indices_batching.iter_mut().for_each(|it| *it -= i64::from(*it > axis));
    m.permuted(indices, &[other_axes(rank, &[axis]), vec![axis]].concat())
}

/// `shape` with its first `count` axes as one, if there are any.
fn merge_leading(shape: &[i64], count: usize) -> Matched<Vec<i64>> {
    let (leading, rest) = shape.split_at_checked(count).or_unrelated()?;
    let merged = if count > 0 { vec![merged_size(leading)?] } else { Vec::new() };
    Ok([&*merged, rest].concat())
}

/// The index of each row of each box. A box that is longer than 1 along an indexed axis adds an
/// axis to the indices, and the batching axes, merged, add a first index.
fn row_indices<'a>(
    m: Match<'a>,
    indices: Val<'a>,
    dims: &GatherDims,
    sizes: &[i64],
) -> Matched<Val<'a>> {
    let (batching, element) = (&dims.indices_batching, indices.element());
    let order = [batching.clone(), other_axes(indices.rank()?, batching)].concat();
    let indices = m.permuted(indices, &order)?;
    let mut shape = merge_leading(indices.shape()?, batching.len())?;
    let length =
        shape.pop().filter(|&it| it > 0).because("the index vectors' length is dynamic")?;
    let long: Vec<_> = (0..).zip(pick(sizes, &dims.index_map)?).filter(|it| it.1 > 1).collect();
    let first_long = shape.len();
    shape.extend(long.iter().map(|_| 1).chain([length]));
    let (mut indices, last) = (m.with_shape(indices, &shape)?, shape.len() - 1);
    let iota = |shape: &[i64], axis: usize| {
        let iota = m.hlo(hlo::IOTA, []).attr("iota_dimension", Attr::i64(axis as i64));
        iota.value(Type::tensor(shape, element))
    };
    for (axis, (component, size)) in (first_long..).zip(long) {
        let mut line = vec![1; shape.len()];
        (line[axis], shape[axis]) = (size, size);
        let on_last = |amount| m.dims((0..=last).map(|it| if it == last { amount } else { 0 }));
        let offsets = m
            .hlo(hlo::PAD, [iota(&line, axis), m.scalar(element, 0.0)])
            .attr("edge_padding_low", on_last(component))
            .attr("edge_padding_high", on_last(length - component - 1))
            .attr("interior_padding", on_last(0))
            .inferred();
        indices = m.unfused(tfl::ADD, [indices, offsets]).value(Type::tensor(&*shape, element));
    }
    if batching.is_empty() {
        return Ok(indices);
    }
    indices.static_shape().because("a gather with batching axes needs indices of static shape")?;
    shape[last] = 1;
    Ok(concatenation(m, vec![iota(&shape, 0), indices], last as i64)?.inferred())
}

/// The axes of the gather's result, in the order in which the rows have them.
fn result_order(
    dims: &GatherDims,
    whole: &[i64],
    rank: usize,
    input_rank: usize,
) -> Matched<Vec<i64>> {
    let batch = other_axes(rank, &dims.window);
    let order = [dims.indices_batching.clone(), other_axes(batch.len(), &dims.indices_batching)];
    let mut order = pick(&batch, &order.concat())?;
    let kept = other_axes(input_rank, &[&*dims.collapsed, &*dims.operand_batching].concat());
    for axis in dims.index_map.iter().chain(whole) {
        if let Ok(index) = position(&kept, *axis) {
            order.push(item(&dims.window, index)?);
        }
    }
    Ok(order)
}
