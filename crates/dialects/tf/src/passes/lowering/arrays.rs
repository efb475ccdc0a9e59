//! Ops that make, measure, rearrange or reduce tensors.

use std::collections::BTreeMap;

use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::{is_numeric, numbers};
use crate::names::tf;
use crate::passes::builders::TfBuilders;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!("lower_fill", &[tf::FILL], |m| m
        .replace_with(tf::BROADCAST_TO, [m.operand(1)?, m.operand(0)?])),
    pattern!(&[tf::EMPTY], empty),
    pattern!(&[tf::SIZE], size),
    pattern!(&[tf::PAD], pad),
    pattern!(&[tf::PACK], pack),
    pattern!(&[tf::DYNAMIC_STITCH, tf::PARALLEL_DYNAMIC_STITCH], stitch),
    pattern!(&[tf::ROLL], roll),
    pattern!(&[tf::MATRIX_BAND_PART], band_part),
    pattern!(&[tf::L2_LOSS], l2_loss),
    pattern!(&[tf::BIAS_ADD_GRAD], bias_gradient),
    pattern!(&[tf::SPARSE_MAT_MUL], dense_product),
];

pub(super) const FILLS: &[Pattern] = &[
    pattern!("lower_zeros_like", &[tf::ZEROS_LIKE], |m| filled_like(m, 0.0)),
    pattern!("lower_ones_like", &[tf::ONES_LIKE], |m| filled_like(m, 1.0)),
];

/// The most rows that a `DynamicStitch` is taken apart into.
const MOST_ROWS: usize = 1 << 16;

fn filled_like(m: Match<'_>, number: f64) -> Matched {
    let [x] = numbers(m)?;
    m.replace_with(tf::BROADCAST_TO, [m.scalar_like(x, number), m.shape_of(x, Type::int(64))])
}

fn empty(m: Match<'_>) -> Matched {
    let element = m.ty()?.element();
    require!(m.flag("init") && is_numeric(element));
    m.replace_with(tf::BROADCAST_TO, [m.scalar(element, 0.0), m.operand(0)?])
}

fn size(m: Match<'_>) -> Matched {
    let element = m.ty()?.element();
    require!(element.is_integer());
    let shape = m.shape_of(m.operand(0)?, element);
    m.reduction(tf::PROD, shape, m.scalar(element, 0.0), false).replacing(m)
}

fn pad(m: Match<'_>) -> Matched {
    let [x, paddings] = numbers(m)?;
    m.replace_with(tf::PAD_V2, [x, paddings, m.scalar_like(x, 0.0)])
}

fn pack(m: Match<'_>) -> Matched {
    let axis = m.int_scalar(64, m.int("axis")?);
    let parts = m.all_operands().into_iter().map(|part| m.apply(tf::EXPAND_DIMS, [part, axis]));
    m.replace_with(tf::CONCAT_V2, parts.chain([axis]))
}

fn stitch(m: Match<'_>) -> Matched {
    let shape = m.result()?.static_shape().because("the result's shape is not static")?;
    let (&length, row) = shape.split_first().or_unrelated()?;
    let operands = m.all_operands();
    let (indices, data) = operands.split_at(operands.len() / 2);
    let mut rows = BTreeMap::new();
    for (indices, &data) in indices.iter().zip(data) {
        let indices = indices.ints().because("the indices are not constants")?;
        require!(indices.len() <= MOST_ROWS, "there are more than {MOST_ROWS} indices");
        if indices.is_empty() {
            continue;
        }
        let count = indices.len() as i64;
        let leading = if row.contains(&0) { count } else { -1 };
        let target = m.int_list(64, [&[leading], row].concat());
        let table = m.reshape_by(data, target, &[&[count], row].concat());
        let parts = m.unpack(table, 0, indices.len(), data.ty().with_shape(row));
        rows.extend(indices.into_iter().zip(parts));
    }
    require!(length > 0 && rows.keys().copied().eq(0..length), "some row has no index");
    m.build(tf::PACK, rows.into_values()).attr("axis", Attr::i64(0)).replacing(m)
}

fn roll(m: Match<'_>) -> Matched {
    let [mut x, shifts, axes] = m.operands()?;
    let shape = x.static_shape().because("the input's shape is not static")?;
    let shifts = shifts.ints().because("the shifts are not constants")?;
    let axes = axes.ints().because("the axes are not constants")?;
    require!(shifts.len() == axes.len());
    let rank = shape.len() as i64;
    let mut totals = BTreeMap::<usize, i128>::new();
    for (axis, shift) in axes.into_iter().zip(shifts) {
        require!((-rank..rank).contains(&axis), "there is no axis {axis}");
        *totals.entry(axis.rem_euclid(rank) as usize).or_default() += i128::from(shift);
    }
    for (axis, total) in totals {
        let wrapped = total.checked_rem_euclid(shape[axis].into()).unwrap_or(0) as i64;
        if wrapped == 0 {
            continue;
        }
        let part = |start, length| {
            let (mut begin, mut sizes) = (vec![0; shape.len()], shape.to_vec());
            (begin[axis], sizes[axis]) = (start, length);
            m.slice(x, &begin, &sizes)
        };
        let kept = shape[axis] - wrapped;
        x = m.concat([part(kept, wrapped), part(0, kept)], m.int_scalar(32, axis as i64));
    }
    m.replace([m.cast_to(x, m.ty()?)])
}

fn band_part(m: Match<'_>) -> Matched {
    let [x, below, above] = numbers(m)?;
    let [zero, one] = [0.0, 1.0].map(|number| m.scalar_like(below, number));
    let [rows, columns] = [-2, -1].map(|axis| size_along(m, x, axis, below.element()));
    // A negative number of diagonals keeps them all.
    let [below, above] = [(below, rows), (above, columns)]
        .map(|(count, all)| m.select(m.compare(tf::LESS, count, zero), all, count));
    let [row, column] = [rows, columns].map(|end| m.apply(tf::RANGE, [zero, end, one]));
    let depth = m.sub(m.apply(tf::EXPAND_DIMS, [row, m.int_scalar(32, -1)]), column);
    let is_near_below = m.compare(tf::LESS_EQUAL, depth, below);
    let is_near_above = m.compare(tf::GREATER_EQUAL, depth, m.apply(tf::NEG, [above]));
    let is_in_band = m.apply(tf::LOGICAL_AND, [is_near_below, is_near_above]);
    m.replace_with(tf::SELECT_V2, [is_in_band, x, m.apply(tf::ZEROS_LIKE, [x])])
}

/// A size of `x` as a scalar. `axis` counts from the end.
fn size_along<'a>(m: Match<'a>, x: Val<'a>, axis: i64, element: Type) -> Val<'a> {
    let axis = x.ty().rank().map_or(axis, |rank| rank as i64 + axis);
    let known = x.ty().shape().and_then(|sizes| sizes.get(usize::try_from(axis).ok()?));
    if let Some(&size) = known.filter(|&&size| size != DYNAMIC) {
        return m.scalar(element, size as f64);
    }
    let bounds = [axis, axis + 1, 1].map(|bound| m.int_list(32, [bound]));
    let slice = m.build(tf::STRIDED_SLICE, [m.shape_of(x, element)].into_iter().chain(bounds));
    ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask"]
        .into_iter()
        .fold(slice, |slice, mask| slice.attr(mask, Attr::i64(0)))
        .attr("shrink_axis_mask", Attr::i64(1))
        .value(Type::tensor([], element))
}

fn l2_loss(m: Match<'_>) -> Matched {
    let [x] = numbers(m)?;
    let rank = x.rank().because("the input has no known rank")?;
    let sum = m.reduction(tf::SUM, m.mul(x, x), m.int_list(64, 0..rank as i64), false).inferred();
    m.replace_with(tf::DIV, [sum, m.scalar_like(x, 2.0)])
}

fn bias_gradient(m: Match<'_>) -> Matched {
    let [x] = m.operands()?;
    let rank = x.rank().because("the input has no known rank")? as i64;
    let channels = if m.text("data_format")? == "NCHW" { 1 } else { rank - 1 };
    let axes = m.int_list(64, (0..rank).filter(|&axis| axis != channels));
    m.reduction(tf::SUM, x, axes, false).replacing(m)
}

/// Sparsity is only a hint.
fn dense_product(m: Match<'_>) -> Matched {
    let factors = m.operands::<2>()?.map(|factor| m.cast(factor, Type::f32()));
    m.build(tf::MAT_MUL, factors).copy(m, "transpose_a transpose_b").replacing(m)
}
