//! Reductions along axes and over segments.

use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::special;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Result, Runs, Tensor, many, size};
use mlir_analyzer_ir::Code;
use mlir_analyzer_rewrite::Rewrites;
use mlir_analyzer_rewrite::passes::unchanged::same_static_shape;
use mlir_analyzer_semantics::shape::array;
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::types::cast_compatible;
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Shape, require};

use super::arrays::{axes_in_range, passed_on};
use super::checks::{constant, scalar, shape};
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ALL])
        .verify(|cx| axes_in_range(cx, &constant(cx, 1)?))
        .shape(array::reduce)
        .kernel(|call| reduce(call, Binary::And));
    rows.row(&[ANY])
        .verify(|cx| axes_in_range(cx, &constant(cx, 1)?))
        .shape(array::reduce)
        .kernel(|call| reduce(call, Binary::Or));
    rows.row(&[ARG_MAX, ARG_MIN])
        .shape(array::arg_extreme)
        .kernel(|call| call.tensor(0)?.extreme_index(call.int(1)?, call.is(ARG_MAX)));
    rows.row(&[CUMPROD, CUMSUM])
        .verify(|cx| passed_on(cx, cast_compatible))
        .verify(|cx| axes_in_range(cx, &constant(cx, 1)?))
        .shape(like::<0>)
        .kernel(|call| {
            let (axis, function) =
                (call.int(1)?, if call.is(CUMSUM) { Binary::Add } else { Binary::Mul });
            let reversed = if call.flag("reverse") { vec![axis] } else { Vec::new() };
            call.tensor(0)?
                .reverse(&reversed)?
                .scan(function, axis, call.flag("exclusive"))?
                .reverse(&reversed)
        });
    rows.row(&[EUCLIDEAN_NORM, REDUCE_JOIN]).shape(array::reduce);
    rows.row(&[L2_LOSS]).shape(rules::scalar).kernel(|call| {
        let squares = call.tensor(0)?.widened()?.flatten()?.unary(Unary::Square)?;
        squares.sum(&[0], false)?.map_floats(&|sum| sum / 2.0)
    });
    rows.row(&[MAX]).shape(array::reduce).kernel(|call| reduce(call, Binary::Max));
    rows.row(&[MEAN])
        .shape(array::reduce)
        .kernel(|call| call.tensor(0)?.mean(&call.ints(1)?, call.flag("keep_dims")));
    rows.row(&[MIN]).shape(array::reduce).kernel(|call| reduce(call, Binary::Min));
    rows.row(&[NTH_ELEMENT]).shape(|cx| cx.set(0, cx.shape(0).skip_back(1)));
    rows.row(&[PROD]).shape(array::reduce_product).kernel(|call| reduce(call, Binary::Mul));
    rows.row(&[SEGMENT_MAX])
        .shape(array::sorted_segments)
        .kernel(|call| run_segments(call, Binary::Max, true));
    rows.row(&[
        SEGMENT_MAX_V2, SEGMENT_MIN_V2, SEGMENT_PROD_V2, SEGMENT_SUM_V2, UNSORTED_SEGMENT_JOIN,
    ])
    .shape(array::unsorted_segments);
    rows.row(&[SEGMENT_MEAN]).shape(array::sorted_segments);
    rows.row(&[SEGMENT_MIN])
        .shape(array::sorted_segments)
        .kernel(|call| run_segments(call, Binary::Min, true));
    rows.row(&[SEGMENT_PROD])
        .shape(array::sorted_segments)
        .kernel(|call| run_segments(call, Binary::Mul, true));
    rows.row(&[SEGMENT_SUM])
        .shape(array::sorted_segments)
        .kernel(|call| run_segments(call, Binary::Add, true));
    rows.row(&[SUM])
        .shape(array::reduce)
        .kernel(|call| reduce(call, Binary::Add))
        .fold(same_static_shape);
    rows.row(&[TOP_K_V2])
        .shape(array::top_k)
        .kernel_values(|call| many(call.tensor(0)?.top_k(size(call.int(1)?)?, true)?));
    rows.row(&[UNSORTED_SEGMENT_MAX])
        .verify(verify_segments)
        .shape(array::unsorted_segments)
        .kernel(|call| run_segments(call, Binary::Max, false));
    rows.row(&[UNSORTED_SEGMENT_MIN])
        .verify(verify_segments)
        .shape(array::unsorted_segments)
        .kernel(|call| run_segments(call, Binary::Min, false));
    rows.row(&[UNSORTED_SEGMENT_PROD])
        .verify(verify_segments)
        .shape(array::unsorted_segments)
        .kernel(|call| run_segments(call, Binary::Mul, false));
    rows.row(&[UNSORTED_SEGMENT_SUM])
        .verify(verify_segments)
        .shape(array::unsorted_segments)
        .kernel(|call| run_segments(call, Binary::Add, false));
}

/// The rest of the shape of `data`, which must start with that of `indices`.
pub(crate) fn after_prefix(cx: &Check<'_>, indices: usize, data: usize) -> Verdict<Shape> {
    let (prefix, whole) = (shape(cx, indices), shape(cx, data));
    let Some((length, dims)) = prefix.rank().zip(whole.dims()) else { return Ok(Shape::UNRANKED) };
    let start = Shape::from(dims.get(..length).unwrap_or(dims));
    cx.shapes(prefix.meet(&start, "the shape of the indices and the start of the data's"))?;
    Ok(whole.skip(length))
}

fn verify_segments(cx: &Check<'_>) -> Verdict {
    after_prefix(cx, 1, 0)?;
    ensure!(cx at cx.at_operand(2), scalar(cx, 2)? >= 0, Code::InvalidOp, "the number of segments cannot be negative");
    Ok(())
}

/// Rows whose segment is negative are dropped.
fn run_segments(call: &Call<'_>, function: Binary, sorted: bool) -> Result<Tensor> {
    let ([x, ids], segments) = (call.first()?, call.indices(1)?);
    require!(x.shape().starts_with(ids.shape()), "there must be a segment for each row");
    require!(
        !sorted || segments.is_sorted() && segments.first().is_none_or(|&it| it >= 0),
        "the segments are not sorted from 0 up"
    );
    let count =
        if sorted { segments.last().map_or(0, |it| it.saturating_add(1)) } else { call.int(2)? };
    let row = &x.shape()[ids.rank()..];
    let kept: Vec<_> = (0..segments.len()).filter(|&at| segments[at] >= 0).collect();
    let kept = Tensor::from_sizes(&kept)?;
    let rows = x.reshape(&[&[ids.len()], row].concat())?.take(&kept, 0, 0)?;
    let ids = ids.flatten()?.take(&kept, 0, 0)?.expand_dims(-1)?;
    let mut start = x.identity(function)?;
    if let Some(kind) = x.element().as_float() {
        let largest = special::next_after(kind, f64::INFINITY, 0.0);
        start = start.clamp_between(-largest, largest)?;
    }
    let shape = [&[size(count)?], row].concat();
    let mut canvas = start.broadcast_to(&shape)?;
    if sorted && matches!(function, Binary::Max | Binary::Min) {
        // An empty segment is zero.
        canvas = x.scalar(0.0)?.broadcast_to(&shape)?.scatter_nd(&ids, &start, None)?;
    }
    canvas.scatter_nd(&ids, &rows, Some(function))
}

fn reduce(call: &Call<'_>, function: Binary) -> Result<Tensor> {
    let x = call.tensor(0)?;
    let reduced = x.reduce(function, &call.ints(1)?, call.flag("keep_dims"))?;
    // A lone term is passed on as it is, so that -0 keeps its sign.
    if reduced.len() == x.len() && function == Binary::Add {
        x.reshape(reduced.shape())
    } else {
        Ok(reduced)
    }
}
