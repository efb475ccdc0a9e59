//! Reductions along axes and over segments.

use mlir_analyzer_interpreter::Runs;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::array;
use mlir_analyzer_semantics::shape::rules::like;
use mlir_analyzer_tf::names::tf;

use super::arrays::keeps_scale;
use crate::names::tfl::*;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.row(&[ARG_MAX]).shape(array::arg_extreme).runs_as(tf::ARG_MAX);
    hooks.row(&[ARG_MIN]).shape(array::arg_extreme).runs_as(tf::ARG_MIN);
    hooks.row(&[CUMSUM]).shape(like::<0>).runs_as(tf::CUMSUM);
    hooks.row(&[MEAN]).shape(array::reduce).runs_as(tf::MEAN);
    hooks.row(&[REDUCE_ALL]).shape(array::reduce).runs_as(tf::ALL);
    hooks.row(&[REDUCE_ANY]).shape(array::reduce).runs_as(tf::ANY);
    hooks.row(&[REDUCE_MAX]).verify(keeps_scale).shape(array::reduce).runs_as(tf::MAX);
    hooks.row(&[REDUCE_MIN]).verify(keeps_scale).shape(array::reduce).runs_as(tf::MIN);
    hooks.row(&[REDUCE_PROD]).shape(array::reduce_product).runs_as(tf::PROD);
    hooks.row(&[SEGMENT_SUM]).shape(array::sorted_segments).runs_as(tf::SEGMENT_SUM);
    hooks.row(&[SUM]).shape(array::reduce).runs_as(tf::SUM);
    hooks.row(&[TOPK_V2]).verify(keeps_scale).shape(array::top_k).runs_as(tf::TOP_K_V2);
    hooks.row(&[UNIQUE]).shape(array::unique).runs_as(tf::UNIQUE);
    hooks
        .row(&[UNSORTED_SEGMENT_MAX])
        .shape(array::unsorted_segments)
        .runs_as(tf::UNSORTED_SEGMENT_MAX);
    hooks
        .row(&[UNSORTED_SEGMENT_MIN])
        .shape(array::unsorted_segments)
        .runs_as(tf::UNSORTED_SEGMENT_MIN);
    hooks
        .row(&[UNSORTED_SEGMENT_PROD])
        .shape(array::unsorted_segments)
        .runs_as(tf::UNSORTED_SEGMENT_PROD);
    hooks
        .row(&[UNSORTED_SEGMENT_SUM])
        .shape(array::unsorted_segments)
        .runs_as(tf::UNSORTED_SEGMENT_SUM);
    hooks.row(&[WHERE]).shape(array::where_true).runs_as(tf::WHERE);
}
