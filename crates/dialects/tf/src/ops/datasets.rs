//! Datasets, queues, readers and summaries.

use mlir_analyzer_ir::{Attr, Code};
use mlir_analyzer_semantics::shape::rules::{self, ranked};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, array};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Dim, Shape};

use super::checks::attr_counts;
use super::xla::stated;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[
        ANONYMOUS_ITERATOR, ANONYMOUS_ITERATOR_V2, ANONYMOUS_ITERATOR_V3,
        ASSERT_CARDINALITY_DATASET, ASSERT_NEXT_DATASET, ASSERT_PREV_DATASET, AUDIO_SUMMARY_V2,
        AUTO_SHARD_DATASET, BARRIER_INCOMPLETE_SIZE, BARRIER_READY_SIZE, BATCH_DATASET,
        BATCH_DATASET_V2, BYTES_PRODUCED_STATS_DATASET, CACHE_DATASET, CACHE_DATASET_V2,
        CHOOSE_FASTEST_DATASET, CONCATENATE_DATASET, CSV_DATASET, CSV_DATASET_V2,
        DATA_SERVICE_DATASET, DATA_SERVICE_DATASET_V2, DATA_SERVICE_DATASET_V3,
        DATA_SERVICE_DATASET_V4, DATASET_CARDINALITY, DATASET_FINGERPRINT, DATASET_FROM_GRAPH,
        DATASET_TO_GRAPH, DATASET_TO_GRAPH_V2, DENSE_TO_SPARSE_BATCH_DATASET,
        DIRECTED_INTERLEAVE_DATASET, FIFO_QUEUE_V2, FILTER_BY_LAST_COMPONENT_DATASET,
        FILTER_DATASET, FINALIZE_DATASET, FIXED_LENGTH_RECORD_DATASET,
        FIXED_LENGTH_RECORD_DATASET_V2, FIXED_LENGTH_RECORD_READER_V2, FLAT_MAP_DATASET,
        GENERATOR_DATASET, GLOBAL_SHUFFLE_DATASET, GROUP_BY_REDUCER_DATASET,
        GROUP_BY_WINDOW_DATASET, HISTOGRAM_SUMMARY, IDENTITY_READER_V2, IGNORE_ERRORS_DATASET,
        IMAGE_SUMMARY, INDEX_FLAT_MAP_DATASET, INTERLEAVE_DATASET, ITERATOR,
        ITERATOR_FROM_STRING_HANDLE, ITERATOR_FROM_STRING_HANDLE_V2, ITERATOR_GET_DEVICE,
        ITERATOR_GET_MODEL_PROTO, ITERATOR_GET_NEXT_AS_OPTIONAL, ITERATOR_TO_STRING_HANDLE,
        ITERATOR_V2, LATENCY_STATS_DATASET, LEGACY_PARALLEL_INTERLEAVE_DATASET_V2, LIST_DATASET,
        LIST_SNAPSHOT_CHUNKS_DATASET, LMDB_DATASET, LOAD_DATASET, MAP_AND_BATCH_DATASET,
        MAP_DATASET, MATCHING_FILES_DATASET, MAX_INTRA_OP_PARALLELISM_DATASET, MERGE_SUMMARY,
        MODEL_DATASET, MULTI_DEVICE_ITERATOR_FROM_STRING_HANDLE, MULTI_DEVICE_ITERATOR_INIT,
        MULTI_DEVICE_ITERATOR_TO_STRING_HANDLE, NON_SERIALIZABLE_DATASET, ONE_SHOT_ITERATOR,
        OPTIMIZE_DATASET, OPTIMIZE_DATASET_V2, OPTIONAL_FROM_VALUE, OPTIONAL_HAS_VALUE,
        OPTIONAL_NONE, OPTIONS_DATASET, PADDED_BATCH_DATASET, PADDED_BATCH_DATASET_V2,
        PADDING_FIFO_QUEUE_V2, PARALLEL_BATCH_DATASET, PARALLEL_FILTER_DATASET,
        PARALLEL_INTERLEAVE_DATASET, PARALLEL_INTERLEAVE_DATASET_V2,
        PARALLEL_INTERLEAVE_DATASET_V3, PARALLEL_INTERLEAVE_DATASET_V4, PARALLEL_MAP_DATASET,
        PARALLEL_MAP_DATASET_V2, PARSE_EXAMPLE_DATASET, PARSE_EXAMPLE_DATASET_V2, PREFETCH_DATASET,
        PRIORITY_QUEUE_V2, PRIVATE_THREAD_POOL_DATASET, QUEUE_IS_CLOSED, QUEUE_IS_CLOSED_V2,
        QUEUE_SIZE, RANDOM_DATASET, RANDOM_DATASET_V2, RANDOM_SHUFFLE_QUEUE_V2, RANGE_DATASET,
        READER_NUM_RECORDS_PRODUCED, READER_NUM_RECORDS_PRODUCED_V2,
        READER_NUM_WORK_UNITS_COMPLETED, READER_NUM_WORK_UNITS_COMPLETED_V2, READER_READ,
        READER_READ_V2, READER_SERIALIZE_STATE, READER_SERIALIZE_STATE_V2, REBATCH_DATASET,
        REBATCH_DATASET_V2, REGISTER_DATASET, REGISTER_DATASET_V2, REPEAT_DATASET, REWRITE_DATASET,
        SAMPLING_DATASET, SAVE_DATASET_V2, SCALAR_SUMMARY, SCAN_DATASET,
        SET_STATS_AGGREGATOR_DATASET, SHARD_DATASET, SHUFFLE_AND_REPEAT_DATASET,
        SHUFFLE_AND_REPEAT_DATASET_V2, SHUFFLE_DATASET, SHUFFLE_DATASET_V2, SHUFFLE_DATASET_V3,
        SKIP_DATASET, SLEEP_DATASET, SLIDING_WINDOW_DATASET, SNAPSHOT_CHUNK_DATASET,
        SNAPSHOT_DATASET, SNAPSHOT_DATASET_READER, SNAPSHOT_DATASET_V2,
        SNAPSHOT_NESTED_DATASET_READER, SPARSE_TENSOR_SLICE_DATASET, SQL_DATASET,
        STATS_AGGREGATOR_HANDLE, STATS_AGGREGATOR_HANDLE_V2, STATS_AGGREGATOR_SUMMARY,
        SUMMARY_WRITER, TAKE_DATASET, TAKE_WHILE_DATASET, TENSOR_DATASET, TENSOR_SLICE_DATASET,
        TENSOR_SUMMARY, TENSOR_SUMMARY_V2, TEXT_LINE_DATASET, TEXT_LINE_READER_V2,
        TF_RECORD_DATASET, TF_RECORD_DATASET_V2, TF_RECORD_READER_V2, THREAD_POOL_DATASET,
        UNBATCH_DATASET, UNIQUE_DATASET, UNWRAP_DATASET_VARIANT, WEIGHTED_FLAT_MAP_DATASET,
        WHOLE_FILE_READER_V2, WINDOW_DATASET, WRAP_DATASET_VARIANT, ZIP_DATASET,
    ])
    .shape(rules::scalar);
    rows.row(&[
        DATASET_TO_SINGLE_ELEMENT, ITERATOR_GET_NEXT, ITERATOR_GET_NEXT_SYNC,
        MULTI_DEVICE_ITERATOR_GET_NEXT_FROM_SHARD, OPTIONAL_GET_VALUE, REDUCE_DATASET,
    ])
    .shape(stated);
    rows.row(&[PARSE_EXAMPLE, PARSE_SINGLE_EXAMPLE]).shape(infer_parse_example);
    rows.row(&[PARSE_EXAMPLE_V2]).verify(verify_parse_example).shape(infer_parse_example);
    rows.row(&[READER_READ_UP_TO, READER_READ_UP_TO_V2, SERIALIZE_ITERATOR]).shape(ranked::<1>);
    rows.row(&[XLA_OPTIMIZATION_BARRIER]).shape(rules::identity);
}

fn verify_parse_example(cx: &Check<'_>) -> Verdict {
    let groups = cx.def.result_groups(cx.op).or_unchecked()?;
    let sizes: Vec<usize> = groups.iter().map(|group| group.len()).collect();
    let [indices, values, shapes, dense, ragged, splits] =
        sizes[..].try_into().ok().or_unchecked()?;
    attr_counts(cx, "num_sparse", values, "sparse value")?;
    ensure!(
        cx,
        indices == values && shapes == values,
        Code::Arity,
        "each sparse value needs its indices and its shape"
    );
    ensure!(
        cx,
        dense == cx.operands_named("dense_defaults")?.len(),
        Code::Arity,
        "each dense value needs a default"
    );
    ensure!(cx, ragged == splits, Code::Arity, "each ragged value needs its row splits");
    Ok(())
}

/// The indices, the values and the shapes of the sparse features; the dense ones; the values and
/// the splits of the ragged ones.
fn infer_parse_example(cx: &mut Context<'_>) -> Outcome {
    let groups = cx.def()?.result_groups(cx.op()).known()?;
    let batch = cx.shape(0);
    let rank = Dim::from(batch.rank().map(|rank| rank as i64 + 1));
    let dense = cx.attr("dense_shapes").ok().and_then(Attr::as_array).unwrap_or_default();
    for (group, results) in groups.into_iter().enumerate() {
        for (index, result) in results.enumerate() {
            let shape = match group {
                0 => [Dim::UNKNOWN, rank].into(),
                2 => [rank].into(),
                3 => batch.then(&dense.get(index).map_or(Shape::UNRANKED, attr_shape)),
                5 if batch.rank() == Some(1) => [batch.dim(0) + 1].into(),
                _ => Shape::of_rank(1),
            };
            cx.set(result, shape)?;
        }
    }
    Ok(())
}

/// The sizes in a `#tf_type.shape`.
pub fn attr_shape(attr: &Attr) -> Shape {
    let sizes = attr.param("shape").and_then(Attr::as_ints);
    sizes.map_or(Shape::UNRANKED, |sizes| Shape::new(&sizes).map(|_, size| array::count(size)))
}
