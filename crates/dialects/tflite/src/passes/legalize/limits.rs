//! The ops whose namesakes or plain formulas in TFLite fail for some operands, spelled so that they
//! do not. Where a pattern here misses, that of `direct` is right, or fast math has asked for it.

use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::passes::TfBuilders;
use mlir_analyzer_tf::passes::conventions::fitted;

use crate::passes::kernels::{axis_runs, skips_no_id};

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tf::LOG1P], log1p),
    pattern!(&[tf::SOFTPLUS], softplus),
    pattern!(&[tf::FLOOR_DIV], floor_of_quotient),
    pattern!("legalize_clip_by_value", &[tf::CLIP_BY_VALUE], |m| {
        let [x, low, high] = m.operands()?;
        m.replace_with(tf::MAXIMUM, [m.apply(tf::MINIMUM, [x, high]), low])
    }),
    pattern!(&[tf::REVERSE_V2], reverse_by_runs),
    pattern!(&[tf::SEGMENT_SUM], sum_with_gaps),
    pattern!(&[tf::NON_MAX_SUPPRESSION_V4, tf::NON_MAX_SUPPRESSION_V5], without_padding),
    pattern!(&[tf::STRIDED_SLICE], index_from_begin),
    pattern!(&[tf::STRIDED_SLICE], new_axes_first),
];

/// The first operand of an op whose rough form is not wanted.
fn precise_operand(m: Match<'_>) -> Matched<Val<'_>> {
    require!(!m.has_fast_math() && m.ty()?.element() == Type::f32());
    m.operand(0)
}

/// `1 + x` keeps only a part of `x`, so its logarithm is scaled by the whole over that part.
fn log1p(m: Match<'_>) -> Matched {
    let x = precise_operand(m)?;
    let one = m.scalar_like(x, 1.0);
    let sum = m.add(x, one);
    let (kept, log) = (m.sub(sum, one), m.apply(tf::LOG, [sum]));
    let scaled = m.select(m.equal(kept, x), log, m.mul(log, m.div(x, kept)));
    m.replace_with(tf::SELECT_V2, [m.equal(sum, one), x, scaled])
}

/// `max(x, 0) + log1p(exp(-|x|))`, whose power cannot overflow.
fn softplus(m: Match<'_>) -> Matched {
    let x = precise_operand(m)?;
    let steps = [tf::ABS, tf::NEG, tf::EXP, tf::LOG1P];
    let rest = steps.into_iter().fold(x, |value, name| m.apply(name, [value]));
    m.replace_with(tf::ADD_V2, [m.apply(tf::RELU, [x]), rest])
}

/// The kernel stops at a divisor of 0, and floors the quotient before that is rounded.
fn floor_of_quotient(m: Match<'_>) -> Matched {
    let quotient = m.div(precise_operand(m)?, m.operand(1)?);
    m.replace_with(tf::FLOOR, [quotient])
}

fn reverse_by_runs(m: Match<'_>) -> Matched {
    let [input, axes] = m.operands()?;
    let runs = axis_runs(input.ty(), axes.ints()?).or_unrelated()?;
    require!(runs.len() != 1);
    let reverse = |value, run| m.build(m.name(), [value, m.int_list(32, run)]).value(input.ty());
    m.replace([fitted(m, runs.into_iter().fold(input, reverse), m.ty()?)])
}

fn sum_with_gaps(m: Match<'_>) -> Matched {
    let [data, ids] = m.operands()?;
    require!(ids.ints().map_or(!m.has_fast_math(), |ids| !skips_no_id(&ids)));
    let last = m.reduction(tf::MAX, ids, m.int_scalar(32, 0), false).inferred();
    // The greatest of no ids is the lowest integer.
    let count =
        m.apply(tf::MAXIMUM, [m.add(last, m.scalar_like(ids, 1.0)), m.scalar_like(ids, 0.0)]);
    m.replace_with(tf::UNSORTED_SEGMENT_SUM, [data, ids, count])
}

/// The kernels always pad their lists to the most boxes that they may pick.
fn without_padding(m: Match<'_>) -> Matched {
    require!(!gives_padded_lists(m));
    let types: Vec<_> = m.op.result_types().collect();
    let (&count, lists) = types.split_last().or_unrelated()?;
    let padded = m.rebuild(m.all_operands()).attr(PADS, Attr::bool(true));
    let mut padded = padded.values(lists.iter().map(|ty| ty.with_shape([DYNAMIC])).chain([count]));
    let count = padded.pop().or_unrelated()?;
    let (begin, size) = (m.int_list(32, [0]), m.reshape(count, 32, &[1]));
    let cut = |(list, &ty)| m.build(tf::SLICE, [list, begin, size]).value(ty);
    m.replace(padded.into_iter().zip(lists).map(cut).chain([count]))
}

const PADS: &str = "pad_to_max_output_size";

/// Fast math takes a static length for the most that may be picked.
pub(super) fn gives_padded_lists(m: Match<'_>) -> bool {
    let is_static = m.op.result_types().all(|ty| ty.static_shape().is_some());
    m.flag(PADS) || m.has_fast_math() && is_static
}

/// The entries that pick one element and have a `begin_mask`, which TensorFlow ignores there, and
/// the kernel does not.
fn masked_indices(m: Match<'_>) -> Matched<i64> {
    Ok(m.int("begin_mask")? & m.int("shrink_axis_mask")?)
}

fn index_from_begin(m: Match<'_>) -> Matched {
    require!(masked_indices(m)? != 0);
    let mask = Attr::i64(m.int("begin_mask")? & !masked_indices(m)?);
    m.rebuild(m.all_operands()).attr("begin_mask", mask).replacing(m)
}

/// A slice may have no more entries than its input has axes. So each entry that stands for no axis
/// gets one of size 1, and takes all of it.
fn new_axes_first(m: Match<'_>) -> Matched {
    let [mut input, begin, end, strides] = m.operands()?;
    let (rank, count) = (input.rank()? as i64, begin.ty().dim(0).or_unrelated()?);
    require!(count > rank && count < 32);
    let mask = |name| m.int(name).map(|mask| mask & ((1 << count) - 1));
    let ellipsis = mask("ellipsis_mask")?;
    let new = mask("new_axis_mask")? & !ellipsis;
    let elided = rank - count + i64::from((new | ellipsis).count_ones());
    let empty = if elided == 0 { ellipsis } else { 0 };
    let (added, shrunk) = (new | empty, mask("shrink_axis_mask")? & !(new | ellipsis));
    require!(added != 0 && elided >= 0);
    for entry in (0..count).filter(|entry| added >> entry & 1 == 1) {
        let follows_ellipsis = ellipsis != empty && ellipsis < 1 << entry;
        let axis = if follows_ellipsis { entry + elided - 1 } else { entry };
        input = m.apply(tf::EXPAND_DIMS, [input, m.int_scalar(32, axis)]);
    }
    let slice = m
        .rebuild([input, begin, end, strides])
        .attr("begin_mask", Attr::i64(mask("begin_mask")? | added))
        .attr("end_mask", Attr::i64(mask("end_mask")? | added))
        .attr("ellipsis_mask", Attr::i64(ellipsis & !empty))
        .attr("new_axis_mask", Attr::i64(0))
        .attr("shrink_axis_mask", Attr::i64(shrunk));
    if empty == 0 {
        return slice.replacing(m);
    }
    let kept_before = ((empty - 1) & !shrunk).count_ones();
    let squeeze = m.build(tf::SQUEEZE, [slice.inferred()]);
    squeeze.attr("squeeze_dims", Attr::i64_list([kept_before.into()])).replacing(m)
}
