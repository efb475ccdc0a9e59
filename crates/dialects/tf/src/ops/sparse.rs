//! Sparse and ragged tensors.

use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::rules::{self, ranked};
use mlir_analyzer_semantics::shape::{Context, Outcome, array};
use mlir_analyzer_tensor::Shape;

use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[
        ADD_MANY_SPARSE_TO_TENSORS_MAP, RAGGED_RANGE, SPARSE_ADD_GRAD, SPARSE_DENSE_CWISE_ADD,
        SPARSE_DENSE_CWISE_DIV, SPARSE_DENSE_CWISE_MUL, SPARSE_SLICE_GRAD,
    ])
    .shape(ranked::<1>);
    rows.row(&[ADD_SPARSE_TO_TENSORS_MAP, GET_STATS_FROM_LIST_OF_SPARSE_CORE_COO_TENSORS])
        .shape(rules::scalar);
    rows.row(&[
        DENSE_COUNT_SPARSE_OUTPUT, DENSE_TO_DENSE_SET_OPERATION, DENSE_TO_SPARSE_SET_OPERATION,
        DESERIALIZE_MANY_SPARSE, DESERIALIZE_SPARSE, RAGGED_COUNT_SPARSE_OUTPUT,
        RAGGED_TENSOR_TO_SPARSE, SPARSE_ADD, SPARSE_CONCAT, SPARSE_COUNT_SPARSE_OUTPUT,
        SPARSE_FILL_EMPTY_ROWS, SPARSE_REORDER, SPARSE_RESHAPE, SPARSE_SPARSE_MAXIMUM,
        SPARSE_SPARSE_MINIMUM, SPARSE_TO_SPARSE_SET_OPERATION, TAKE_MANY_SPARSE_FROM_TENSORS_MAP,
    ])
    .shape(|cx| fixed(cx, &[&[-1, -1], &[-1], &[-1], &[-1]]));
    rows.row(&[SERIALIZE_SPARSE]).shape(|cx| fixed(cx, &[&[3]]));
    rows.row(&[SPARSE_CROSS, SPARSE_CROSS_HASHED, SPARSE_CROSS_V2])
        .shape(|cx| fixed(cx, &[&[-1, 2], &[-1], &[2]]));
    rows.row(&[
        SPARSE_SEGMENT_MEAN, SPARSE_SEGMENT_MEAN_GRAD, SPARSE_SEGMENT_MEAN_WITH_NUM_SEGMENTS,
        SPARSE_SEGMENT_SQRT_N, SPARSE_SEGMENT_SQRT_N_GRAD, SPARSE_SEGMENT_SQRT_N_WITH_NUM_SEGMENTS,
        SPARSE_SEGMENT_SUM, SPARSE_SEGMENT_SUM_GRAD, SPARSE_SEGMENT_SUM_WITH_NUM_SEGMENTS,
    ])
    .shape(with_rows::<3>);
}

/// The first operand, with as many rows as another says. One that the op lacks says nothing.
fn with_rows<const OPERAND: usize>(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape(0).with_dim(0, array::count(cx.value(OPERAND))))
}

/// The results have these shapes, where a negative size is unknown.
pub(crate) fn fixed(cx: &mut Context<'_>, shapes: &[&[i64]]) -> Outcome {
    cx.set_each(shapes.iter().map(|sizes| Shape::new(sizes).map(|_, size| array::count(size))))
}
