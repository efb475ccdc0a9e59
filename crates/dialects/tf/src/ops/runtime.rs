//! The ops of TensorFlow's runtime that have no other topic.

use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::rules::{self, ranked};

use super::xla::stated;
use crate::names::tf::*;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks
        .row(&[
            ACCUMULATE_N_V2, FAKE_PARAM, GET_ELEMENT_AT_INDEX, IMMUTABLE_CONST, UNCOMPRESS_ELEMENT,
        ])
        .shape(stated);
    hooks
        .row(&[
            ACCUMULATOR_NUM_ACCUMULATED, ANONYMOUS_MEMORY_CACHE, ANONYMOUS_SEED_GENERATOR,
            COMPOSITE_TENSOR_VARIANT_FROM_COMPONENTS, COMPRESS_ELEMENT, COMPUTE_BATCH_SIZE,
            COUNT_UP_TO, DEBUG_NAN_COUNT, DEVICE_INDEX, DUMMY_ITERATION_COUNTER,
            DUMMY_MEMORY_CACHE, DUMMY_SEED_GENERATOR, GET_OPTIONS, GET_SESSION_HANDLE,
            GET_SESSION_HANDLE_V2, GLOBAL_ITER_ID, IS_BOOSTED_TREES_ENSEMBLE_INITIALIZED,
            KMC2_CHAIN_INITIALIZATION, LOOP_COND, MAP_INCOMPLETE_SIZE, MAP_SIZE, MUTEX_LOCK,
            MUTEX_V2, ORDERED_MAP_INCOMPLETE_SIZE, ORDERED_MAP_SIZE, PRELINEARIZE,
            PRELINEARIZE_TUPLE, SERIALIZE_TENSOR, STAGE_SIZE, THREAD_POOL_HANDLE, TIMESTAMP,
            WINDOW_OP, WORKER_HEARTBEAT,
        ])
        .shape(rules::scalar);
    hooks
        .row(&[
            BINCOUNT, COMPUTE_ACCIDENTAL_HITS, CONVERT_TO_COO_TENSOR,
            CUDNN_RNN_CANONICAL_TO_PARAMS, CUDNN_RNN_CANONICAL_TO_PARAMS_V2, KTH_ORDER_STATISTIC,
            LIST_DIFF, MATCHING_FILES, SPARSE_SOFTMAX,
        ])
        .shape(ranked::<1>);
}
