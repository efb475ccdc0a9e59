//! A tensor with a row for each element of a list or a stack. A position is a `tensor<1xi32>`.

use mlir_analyzer_ir::Type;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val};
use mlir_analyzer_semantics::types::cast_compatible;
use mlir_analyzer_tensor::require;

use crate::names::tf;
use crate::passes::builders::TfBuilders;

/// The sizes of one element.
pub(super) fn row(buffer: Val<'_>) -> Matched<&'static [i64]> {
    buffer.static_shape()?.get(1..).or_unrelated()
}

/// Zeros, with as many rows as the constant `capacity` says.
pub(super) fn allocate<'a>(m: Match<'a>, capacity: Val<'a>, element: Type) -> Matched<Val<'a>> {
    let rows = capacity.int().ok().filter(|&rows| rows >= 0);
    let rows =
        rows.because("unknown max element count: it must be a constant, and not negative")?;
    let sizes = [&[rows], element.static_shape().or_unrelated()?].concat();
    require!(sizes.iter().all(|&size| i32::try_from(size).is_ok()), "the buffer is too large");
    let mut zero = m.int_scalar(32, 0);
    if zero.element() != element.element() {
        zero = m.build(tf::CAST, [zero]).value(element.with_shape([]));
    }
    let broadcast = m.build(tf::BROADCAST_TO, [zero, m.int_list(32, sizes.clone())]);
    Ok(broadcast.value(element.with_shape(sizes)))
}

pub(super) fn position<'a>(m: Match<'a>, scalar: Val<'a>) -> Val<'a> {
    m.reshape(scalar, 32, &[1])
}

pub(super) fn after<'a>(m: Match<'a>, position: Val<'a>) -> Val<'a> {
    m.add(position, m.int_list(32, [1]))
}

pub(super) fn before<'a>(m: Match<'a>, position: Val<'a>) -> Val<'a> {
    m.sub(position, m.int_list(32, [1]))
}

/// Has the run fail unless all `positions` are from 0 to below `end`, as the container's op would.
/// A buffer clamps a write into its rows, and has rows beyond the last element.
pub(super) fn check<'a>(m: Match<'a>, positions: Val<'a>, end: impl FnOnce() -> Val<'a>) {
    if m.has_fast_math() {
        return;
    }
    let from_first = m.compare(tf::GREATER_EQUAL, positions, m.int_scalar(32, 0));
    let is_inside = m.apply(tf::LOGICAL_AND, [from_first, m.compare(tf::LESS, positions, end())]);
    let are_inside = m.reduction(tf::ALL, is_inside, m.int_list(32, [0]), false);
    m.build(tf::ASSERT, [are_inside.value(Type::tensor([], Type::int(1))), positions]).emit();
}

/// [`set`] at the end of a container of that size.
pub(super) fn push<'a>(
    m: Match<'a>,
    buffer: Val<'a>,
    size: Val<'a>,
    element: Val<'a>,
) -> Matched<Val<'a>> {
    let capacity = buffer.ty().dim(0).or_unrelated()?;
    check(m, size, || m.int_scalar(32, capacity));
    set(m, buffer, size, element)
}

/// The index of the first number of the row at `position`.
fn corner<'a>(m: Match<'a>, position: Val<'a>, row: &[i64]) -> Val<'a> {
    if row.is_empty() {
        return position;
    }
    m.concat([position, m.int_list(32, vec![0; row.len()])], m.int_scalar(32, 0))
}

pub(super) fn get<'a>(m: Match<'a>, buffer: Val<'a>, position: Val<'a>) -> Matched<Val<'a>> {
    let row = row(buffer)?;
    let sizes = [&[1], row].concat();
    let counts = m.int_list(32, sizes.clone());
    let slice = m.build(tf::SLICE, [buffer, corner(m, position, row), counts]);
    Ok(m.reshape(slice.value(buffer.ty().with_shape(sizes)), 32, row))
}

pub(super) fn set<'a>(
    m: Match<'a>,
    buffer: Val<'a>,
    position: Val<'a>,
    element: Val<'a>,
) -> Matched<Val<'a>> {
    let row = row(buffer)?;
    let wanted = buffer.ty().with_shape(row);
    require!(
        cast_compatible(element.ty(), wanted),
        "the element is a {}, but the others are each a {wanted}",
        element.ty()
    );
    let update = m.reshape(element, 32, &[&[1], row].concat());
    let operands = [buffer, update, corner(m, position, row)];
    Ok(m.build(tf::XLA_DYNAMIC_UPDATE_SLICE, operands).value(buffer.ty()))
}
