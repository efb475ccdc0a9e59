//! Ops that only move data become reshapes, or merge.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dense};
use mlir_analyzer_rewrite::sizes::product;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::{require, wrap_axis};

use super::reading::{
    Read, is_unfused, permutation, pseudo_const, reshape_to_result, without_leading_ones,
};
use crate::names::tfl;
use crate::passes::builders::Tfl;

pub(super) const EARLY: &[Pattern] = &[
    pattern!(&[tfl::BROADCAST_TO], trim_broadcast),
    pattern!(&[tfl::SQUEEZE], squeeze_before_transpose),
];

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tfl::TRANSPOSE], cancelling_transposes),
    pattern!(&[tfl::TRANSPOSE], double_transpose),
    pattern!(&[tfl::TRANSPOSE], trivial_transpose),
    pattern!("squeeze_to_reshape", &[tfl::SQUEEZE], |m| reshape_to_result(m, m.operand(0)?)),
    pattern!("expand_dims_to_reshape", &[tfl::EXPAND_DIMS], |m| {
        m.result()?.static_shape().and_then(|_| reshape_to_result(m, m.operand(0)?))
    }),
];

pub(super) const LATE: &[Pattern] = &[
    pattern!(&[tfl::CONCATENATION], unpack_and_concatenate),
    pattern!(&[tfl::TRANSPOSE], reshape_first),
];

/// The order in which a transpose of `input` leaves the axes that are not of size 1, which are
/// numbered among themselves.
fn real_order(input: Val<'_>, order: &[i64]) -> Matched<Vec<usize>> {
    let shape = input.static_shape()?;
    require!(shape.len() == order.len());
    let real = order.iter().map(|&axis| axis as usize).filter(|&axis| shape[axis] != 1);
    Ok(real.map(|axis| shape[..axis].iter().filter(|&&size| size != 1).count()).collect())
}

fn trivial_transpose(m: Match<'_>) -> Matched {
    let (input, order) = m.result()?.transposed()?;
    require!(real_order(input, &order)?.is_sorted());
    m.result()?.static_shape().and_then(|_| reshape_to_result(m, input))
}

fn double_transpose(m: Match<'_>) -> Matched {
    let (between, second) = m.result()?.transposed()?;
    let (input, first) = between.sole()?.transposed()?;
    require!(first.len() == second.len());
    m.rebuild([input, m.i32s(second.iter().map(|&axis| first[axis as usize]))]).replacing(m)
}

/// Two transposes that undo each other, around a reshape that adds or drops dimensions of size 1.
fn cancelling_transposes(m: Match<'_>) -> Matched {
    let [reshaped, second] = m.operands()?;
    let between = reshaped.input_of(tfl::RESHAPE)?;
    let [input, first] = between.parts(tfl::TRANSPOSE)?;
    let real = |shape: &'static [i64]| shape.iter().filter(|&&size| size != 1);
    require!(real(between.static_shape()?).eq(real(reshaped.static_shape()?)));
    let first = real_order(input, &permutation(first)?)?;
    let second = real_order(reshaped, &permutation(second)?)?;
    require!(first.len() == second.len() && second.iter().map(|&axis| first[axis]).is_sorted());
    reshape_to_result(m, input)
}

/// A reshape between two transposes goes first, so that they merge.
fn reshape_first(m: Match<'_>) -> Matched {
    let reshaped = m.operand(0)?.sole()?;
    let [matrix, order] = reshaped.input_of(tfl::RESHAPE)?.parts(tfl::TRANSPOSE)?;
    let (sizes, columns) = (reshaped.static_shape()?, matrix.last_size()?);
    require!(order.ints()? == [1, 0] && matrix.element() == reshaped.element());
    let cut = (1..=sizes.len()).rfind(|&cut| product(&sizes[..cut]) == Some(columns));
    let (front, back) = sizes.split_at(cut.or_unrelated()?);
    let swapped = m.reshape(matrix, &[back, front].concat());
    let order = (back.len()..sizes.len()).chain(0..back.len()).map(|axis| axis as i64);
    m.set_operand(0, m.transpose(swapped, &order.collect_vec()))
}

fn squeeze_before_transpose(m: Match<'_>) -> Matched {
    let transposed = m.operand(0)?;
    let [input, order] = transposed.parts(tfl::TRANSPOSE)?;
    let (order, sizes) = (permutation(order)?, transposed.static_shape()?);
    require!(order.len() == sizes.len() && input.element() == m.ty()?.element());
    let named: Vec<_> = (m.ints("squeeze_dims")?.into_iter())
        .map(|axis| wrap_axis(axis, sizes.len()).ok().or_unrelated())
        .try_collect()?;
    let goes =
        |axis: &usize| if named.is_empty() { sizes[*axis] == 1 } else { named.contains(axis) };
    let (dropped, kept): (Vec<_>, Vec<_>) = (0..sizes.len()).partition(goes);
    let dropped = dropped.into_iter().map(|axis| order[axis]).sorted().collect_vec();
    let renumbered = |axis: i64| axis - dropped.partition_point(|&it| it < axis) as i64;
    let squeezed =
        m.rebuild([input]).attr("squeeze_dims", Attr::i64_list(dropped.clone())).inferred();
    let order = m.i32s(kept.into_iter().map(|axis| renumbered(order[axis])));
    m.build(tfl::TRANSPOSE, [squeezed, order]).replacing(m)
}

/// Between two reshapes, a broadcast of high rank needs no dimensions of size 1 at its ends.
fn trim_broadcast(m: Match<'_>) -> Matched {
    let (reshaped, result) = (m.operand(0)?, m.result()?.sole()?);
    let (input, flat) = (reshaped.input_of(tfl::RESHAPE)?, result.used_by(tfl::RESHAPE)?.result()?);
    let (before, after) = (reshaped.static_shape()?, result.static_shape()?);
    require!(after.len() >= 6 && before.len() == after.len());
    require!(
        Some(input.last_size()?) == product(before) && Some(flat.last_size()?) == product(after)
    );
    let start = after.len() - without_leading_ones(after).len();
    let end = after.iter().rposition(|&size| size != 1).or_unrelated()? + 1;
    require!(end - start < after.len() && input.element() == result.element());
    let input = m.reshape(input, &before[start..end]);
    let sizes = m.tfl_constant(Dense::list(64, after[start..end].iter().copied()));
    m.replace([m.rebuild([input, sizes]).value(result.ty().with_shape(&after[start..end]))])
}

fn unpack_and_concatenate(m: Match<'_>) -> Matched {
    let unpack = m.operand(0)?.made_by(tfl::UNPACK)?;
    require!(is_unfused(m) && unpack.op.result_ids() == m.op.operand_ids());
    let (input, sizes) = (unpack.operand(0)?, m.operand(0)?.static_shape()?);
    let from = wrap_axis(unpack.int("axis")?, sizes.len() + 1).ok().or_unrelated()?;
    let to = wrap_axis(m.int("axis")?, sizes.len()).ok().or_unrelated()?;
    // The elements keep their order only if the axis passes none but those of size 1.
    require!(sizes[from.min(to)..from.max(to)].iter().all(|&size| size == 1));
    let shape = m.index_list(32, m.result()?.static_shape()?.iter().copied());
    m.build(tfl::RESHAPE, [input, pseudo_const(m, shape)]).replacing(m)
}
