//! Strings and tables.

use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::rules::{self, like, ranked};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome};
use mlir_analyzer_tensor::Dim;

use super::sparse::fixed;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[
        ANONYMOUS_HASH_TABLE, ANONYMOUS_MUTABLE_DENSE_HASH_TABLE, ANONYMOUS_MUTABLE_HASH_TABLE,
        ANONYMOUS_MUTABLE_HASH_TABLE_OF_TENSORS, ENCODE_WAV, HASH_TABLE_V2, LOOKUP_TABLE_SIZE,
        LOOKUP_TABLE_SIZE_V2, MUTABLE_DENSE_HASH_TABLE_V2, MUTABLE_HASH_TABLE_OF_TENSORS_V2,
        MUTABLE_HASH_TABLE_V2, READ_FILE, SHARDED_FILENAME, SHARDED_FILESPEC, STRING_FORMAT,
    ])
    .shape(rules::scalar);
    rows.row(&[
        AS_STRING, DECODE_BASE64, DECODE_COMPRESSED, DECODE_CSV, DECODE_JSON_EXAMPLE,
        ENCODE_BASE64, REGEX_FULL_MATCH, REGEX_REPLACE, STATIC_REGEX_FULL_MATCH,
        STATIC_REGEX_REPLACE, STRING_LENGTH, STRING_LOWER, STRING_STRIP, STRING_TO_HASH_BUCKET,
        STRING_TO_HASH_BUCKET_FAST, STRING_TO_HASH_BUCKET_STRONG, STRING_TO_NUMBER, STRING_UPPER,
        UNICODE_SCRIPT, UNICODE_TRANSCODE,
    ])
    .shape(like::<0>);
    rows.row(&[DECODE_PADDED_RAW, DECODE_RAW])
        .shape(|cx| cx.set(0, cx.shape(0).then(&[Dim::UNKNOWN].into())));
    rows.row(&[HASH_TABLE, MUTABLE_HASH_TABLE, MUTABLE_HASH_TABLE_OF_TENSORS])
        .shape(|cx| fixed(cx, &[&[2]]));
    rows.row(&[LOOKUP_TABLE_FIND, LOOKUP_TABLE_FIND_V2]).shape(lookup);
    rows.row(&[STRING_JOIN]).shape(rules::elementwise);
    rows.row(&[STRING_N_GRAMS, UNICODE_DECODE, UNICODE_DECODE_WITH_OFFSETS, UNICODE_ENCODE])
        .shape(ranked::<1>);
    rows.row(&[STRING_SPLIT, STRING_SPLIT_V2]).shape(|cx| fixed(cx, &[&[-1, 2], &[-1], &[2]]));
}

/// `(table, keys, default)`: for each key, a value like the default.
pub fn lookup(cx: &mut Context<'_>) -> Outcome {
    (cx.shape(2).rank() == Some(0)).then_some(()).known()?;
    cx.set(0, cx.shape(1))
}
