//! Reductions along axes and over segments.

use mlir_analyzer_interpreter::Runs;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::array;
use mlir_analyzer_semantics::shape::rules::like;
use mlir_analyzer_tf::names::tf;

use super::arrays::keeps_scale;
use crate::names::tfl::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ARG_MAX]).shape(array::arg_extreme).runs_as(tf::ARG_MAX);
    rows.row(&[ARG_MIN]).shape(array::arg_extreme).runs_as(tf::ARG_MIN);
    rows.row(&[CUMSUM]).shape(like::<0>).runs_as(tf::CUMSUM);
    rows.row(&[MEAN]).shape(array::reduce).runs_as(tf::MEAN);
    rows.row(&[REDUCE_ALL]).shape(array::reduce).runs_as(tf::ALL);
    rows.row(&[REDUCE_ANY]).shape(array::reduce).runs_as(tf::ANY);
    rows.row(&[REDUCE_MAX]).verify(keeps_scale).shape(array::reduce).runs_as(tf::MAX);
    rows.row(&[REDUCE_MIN]).verify(keeps_scale).shape(array::reduce).runs_as(tf::MIN);
    rows.row(&[REDUCE_PROD]).shape(array::reduce_product).runs_as(tf::PROD);
    rows.row(&[SEGMENT_SUM]).shape(array::sorted_segments).runs_as(tf::SEGMENT_SUM);
    rows.row(&[SUM]).shape(array::reduce).runs_as(tf::SUM);
    rows.row(&[TOPK_V2]).verify(keeps_scale).shape(array::top_k).runs_as(tf::TOP_K_V2);
    rows.row(&[UNIQUE]).shape(array::unique).runs_as(tf::UNIQUE);
    rows.row(&[UNSORTED_SEGMENT_MAX])
        .shape(array::unsorted_segments)
        .runs_as(tf::UNSORTED_SEGMENT_MAX);
    rows.row(&[UNSORTED_SEGMENT_MIN])
        .shape(array::unsorted_segments)
        .runs_as(tf::UNSORTED_SEGMENT_MIN);
    rows.row(&[UNSORTED_SEGMENT_PROD])
        .shape(array::unsorted_segments)
        .runs_as(tf::UNSORTED_SEGMENT_PROD);
    rows.row(&[UNSORTED_SEGMENT_SUM])
        .shape(array::unsorted_segments)
        .runs_as(tf::UNSORTED_SEGMENT_SUM);
    rows.row(&[WHERE]).shape(array::where_true).runs_as(tf::WHERE);
}
