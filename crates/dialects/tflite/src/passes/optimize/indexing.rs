//! Slices and gathers that take everything, or that a simpler op can do.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::sizes::is_run_from;
use mlir_analyzer_rewrite::{Match, Matched, Miss, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::reading::{Read, outer, pseudo_const};
use crate::names::tfl;
use crate::passes::builders::Tfl;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tfl::TRANSPOSE], doubled_image),
    pattern!("gather_of_every_row", &[tfl::GATHER_ND], |m| every_row(
        m,
        m.operand(0)?,
        m.operand(1)?
    )),
    pattern!("scatter_of_every_row", &[tfl::SCATTER_ND], |m| every_row(
        m,
        m.operand(1)?,
        m.operand(0)?
    )),
    pattern!(&[tfl::GATHER_ND], run_of_rows),
    pattern!(&[tfl::GATHER_ND], sliding_window),
    pattern!(&[tfl::SLICE], slice_to_the_ends),
    pattern!(&[tfl::STRIDED_SLICE], unit_strides),
    pattern!(&[tfl::PACK], repacked),
];

pub(super) const LATE: &[Pattern] =
    &[pattern!(&[tfl::TOPK_V2], sliced_top), pattern!(&[tfl::STRIDED_SLICE], relative_end)];

/// A window takes a slice for each of its rows, so a wide one is better gathered.
const WIDEST_WINDOW: i64 = 16;

/// The rows that a constant of shape `Nx1` names.
fn rows(indices: Val<'_>) -> Matched<Vec<i64>> {
    require!(matches!(indices.shape()?, [_, 1]));
    indices.ints()
}

fn every_row<'a>(m: Match<'a>, input: Val<'a>, indices: Val<'a>) -> Matched {
    let rows = rows(indices.literal()?)?;
    require!(input.ty().dim(0) == Some(rows.len() as i64) && is_run_from(0, &rows));
    m.fold_to(input)
}

fn slice_rows<'a>(m: Match<'a>, input: Val<'a>, start: i64, count: i64) -> Matched<Val<'a>> {
    let (&length, inner) = input.static_shape()?.split_first().or_unrelated()?;
    require!(start >= 0 && count <= length - start && input.has_rank_up_to(5));
    let begin = m.i32s([start].into_iter().chain(inner.iter().map(|_| 0)));
    let sizes = [&[count], inner].concat();
    let slice = m.build(tfl::SLICE, [input, begin, m.i32s(sizes.iter().copied())]);
    Ok(slice.value(input.ty().with_shape(sizes)))
}

fn run_of_rows(m: Match<'_>) -> Matched {
    let [input, indices] = m.operands()?;
    let rows = rows(indices)?;
    let &start = rows.first().or_unrelated()?;
    require!(is_run_from(start, &rows));
    m.fold_to(slice_rows(m, input, start, rows.len() as i64)?)
}

/// Window `i` has the rows from `i` on.
fn sliding_window(m: Match<'_>) -> Matched {
    let [input, indices] = m.operands()?;
    let &[count, width @ 1..=WIDEST_WINDOW, 1] = indices.shape()? else {
        return Err(Miss::Unrelated);
    };
    let windows = indices.ints()?;
    require!(windows.chunks(width as usize).zip(0..).all(|(rows, start)| is_run_from(start, rows)));
    let column = |start| {
        let slice = slice_rows(m, input, start, count)?;
        Ok(m.reshape(slice, &[&[count, 1], &slice.shape()?[1..]].concat()))
    };
    let columns: Vec<_> = (0..width).map(column).collect::<Matched<_>>()?;
    m.unfused(tfl::CONCATENATION, columns).attr("axis", Attr::i32(1)).replacing(m)
}

/// What `doubled` is made from by taking each row twice.
fn undoubled(doubled: Val<'_>) -> Matched<Val<'_>> {
    let [input, indices] = doubled.sole()?.parts(tfl::GATHER_ND)?;
    let length = input.ty().dim(0).or_unrelated()?;
    require!(rows(indices)?.into_iter().eq((0..length).flat_map(|row| [row; 2])));
    Ok(input)
}

/// JAX doubles an image's rows and then its columns.
fn doubled_image(m: Match<'_>) -> Matched {
    let [columns, last_order] = m.operands()?;
    let [rows, first_order] = undoubled(columns)?.sole()?.parts(tfl::TRANSPOSE)?;
    let image = undoubled(rows)?;
    require!(first_order.ints()? == [2, 1, 0, 3] && last_order.ints()? == [1, 2, 0, 3]);
    let &[height, 1, width, channels] = image.static_shape()? else { return Err(Miss::Unrelated) };
    require!(image.element() == Type::f32());
    let image = m.reshape(image, &[1, height, width, channels]);
    let size = m.i32s([height, width].map(|size| size.saturating_mul(2)));
    m.build(tfl::RESIZE_NEAREST_NEIGHBOR, [image, size])
        .attr("align_corners", Attr::bool(false))
        .attr("half_pixel_centers", Attr::bool(false))
        .replacing(m)
}

fn slice_to_the_ends(m: Match<'_>) -> Matched {
    let [input, begin, sizes] = m.operands()?;
    let (shape, sizes) = (input.shape()?, sizes.literal()?.ints()?);
    require!(begin.literal()?.is_splat_of(0.0) && sizes.len() == shape.len());
    require!(sizes.iter().zip(shape).all(|(&size, &own)| size == -1 || size == own));
    m.fold_to(input)
}

fn has_no_mask(slice: Match<'_>, names: &[&str]) -> bool {
    let is_clear = |name| slice.int(&format!("{name}_mask")).is_ok_and(|mask| mask == 0);
    !slice.flag("offset") && names.iter().all(is_clear)
}

fn unit_strides(m: Match<'_>) -> Matched {
    let [input, begin, end, strides] = m.operands()?;
    require!(has_no_mask(m, &["begin", "end", "ellipsis", "new_axis", "shrink_axis"]));
    let (starts, ends, shape) = (begin.literal()?.ints()?, end.literal()?.ints()?, input.shape()?);
    require!(strides.literal()?.is_splat_of(1.0) && [starts.len(), ends.len()] == [shape.len(); 2]);
    // Unlike a strided slice, a slice does not stop at the edge.
    let axes = || itertools::izip!(starts.iter().copied(), ends.iter().copied(), shape);
    require!(axes().all(|(start, end, &size)| [0, start, end, size].is_sorted()));
    let sizes = m.indices(begin.ty(), axes().map(|(start, end, _)| end - start));
    m.build(tfl::SLICE, [input, begin, m.tfl_constant(sizes)]).replacing(m)
}

/// An end that is the beginning plus a constant makes the size of the result known.
fn relative_end(m: Match<'_>) -> Matched {
    let [input, begin, end, strides] = m.operands()?;
    let [start, length] = end.parts([tfl::ADD, tfl::SUB])?;
    require!(start == begin && has_no_mask(m, &["begin", "end", "ellipsis"]));
    require!(strides.constant().is_ok() && length.has_rank_up_to(1) && end.static_shape().is_ok());
    m.inexact("if the start and the end differ in sign");
    let sign = if end.made_by(tfl::ADD).is_ok() { 1 } else { -1 };
    let lengths = length.ints()?.into_iter().map(|length| length.wrapping_mul(sign));
    let lengths = m.tfl_constant(m.indices(end.ty(), lengths));
    m.rebuild([input, begin, lengths, strides]).attr("offset", Attr::bool(true)).replacing(m)
}

/// A vector that is packed from its own elements.
fn repacked(m: Match<'_>) -> Matched {
    let source = |(element, index): (Val<'_>, i64)| {
        let [vector, begin, size] = element.input_of(tfl::RESHAPE)?.parts(tfl::SLICE)?;
        require!(begin.ints()? == [index] && size.ints()? == [1]);
        Ok(vector.id())
    };
    let sources: Vec<_> =
        m.all_operands().into_iter().zip(0..).map(source).collect::<Matched<_>>()?;
    let vector = m.val(sources.into_iter().all_equal_value().ok().or_unrelated()?);
    vector.static_shape().and_then(|_| m.fold_to(vector))
}

/// The slice that alone uses `value`, if it keeps the start of each row.
fn slice_of_start(value: Val<'_>) -> Matched<Match<'_>> {
    let slice = value.sole()?.used_by(tfl::SLICE)?;
    let [input, begin, sizes] = slice.operands()?;
    require!(input == value && begin.is_splat_of(0.0) && sizes.constant().is_ok());
    require!(outer(value.static_shape()?) == outer(slice.result()?.static_shape()?));
    Ok(slice)
}

/// Only as many of the greatest elements need to be found as are used.
fn sliced_top(m: Match<'_>) -> Matched {
    let results: [_; 2] = m.results()?;
    let used = results.iter().positions(|result| result.use_count() > 0);
    let slices: Vec<_> =
        used.map(|at| Ok((at, slice_of_start(results[at])?))).collect::<Matched<_>>()?;
    let mut shapes = slices.iter().map(|(_, slice)| slice.ty().ok().and_then(Type::shape));
    let shape = shapes.all_equal_value().ok().flatten().or_unrelated()?;
    let &count = shape.last().filter(|&&count| count > 0).or_unrelated()?;
    let count = pseudo_const(m, m.number(Type::int(32), count as f64));
    let top = m.rebuild([m.operand(0)?, count]).values(results.map(|it| it.ty().with_shape(shape)));
    slices.into_iter().try_for_each(|(at, slice)| slice.replace([top[at]]))
}
