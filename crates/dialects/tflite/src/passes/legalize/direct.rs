//! The ops that TFLite has too, or nearly.

use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;

use super::limits::gives_padded_lists;
use crate::names::tfl;
use crate::passes::builders::{Tfl, i32_attr};
use crate::passes::reasons::Known;

/// Only the name changes.
pub(super) const RENAMED: &[Pattern] = &[
    pattern!("legalize_abs", &[tf::ABS], |m| rename(m, tfl::ABS)),
    pattern!("legalize_add_n", &[tf::ADD_N], |m| rename(m, tfl::ADD_N)),
    pattern!("legalize_arg_max", &[tf::ARG_MAX], |m| rename(m, tfl::ARG_MAX)),
    pattern!("legalize_arg_min", &[tf::ARG_MIN], |m| rename(m, tfl::ARG_MIN)),
    pattern!("legalize_atan2", &[tf::ATAN2], |m| rename(m, tfl::ATAN2)),
    pattern!("legalize_bitcast", &[tf::BITCAST], |m| rename(m, tfl::BITCAST)),
    pattern!("legalize_bitwise_xor", &[tf::BITWISE_XOR], |m| rename(m, tfl::BITWISE_XOR)),
    pattern!("legalize_broadcast_args", &[tf::BROADCAST_ARGS], |m| rename(m, tfl::BROADCAST_ARGS)),
    pattern!("legalize_broadcast_to", &[tf::BROADCAST_TO], |m| rename(m, tfl::BROADCAST_TO)),
    pattern!("legalize_cast", &[tf::CAST], |m| rename(m, tfl::CAST)),
    pattern!("legalize_ceil", &[tf::CEIL], |m| rename(m, tfl::CEIL)),
    pattern!("legalize_complex_abs", &[tf::COMPLEX_ABS], |m| rename(m, tfl::COMPLEX_ABS)),
    pattern!("legalize_cos", &[tf::COS], |m| rename(m, tfl::COS)),
    pattern!("legalize_elu", &[tf::ELU], |m| rename(m, tfl::ELU)),
    pattern!("legalize_exp", &[tf::EXP], |m| rename(m, tfl::EXP)),
    pattern!("legalize_expand_dims", &[tf::EXPAND_DIMS], |m| rename(m, tfl::EXPAND_DIMS)),
    pattern!("legalize_fill", &[tf::FILL], |m| rename(m, tfl::FILL)),
    pattern!("legalize_floor", &[tf::FLOOR], |m| rename(m, tfl::FLOOR)),
    pattern!("legalize_floor_div", &[tf::FLOOR_DIV], |m| rename(m, tfl::FLOOR_DIV)),
    pattern!("legalize_floor_mod", &[tf::FLOOR_MOD], |m| rename(m, tfl::FLOOR_MOD)),
    pattern!("legalize_gather_nd", &[tf::GATHER_ND], |m| rename(m, tfl::GATHER_ND)),
    pattern!("legalize_greater", &[tf::GREATER], |m| rename(m, tfl::GREATER)),
    pattern!("legalize_greater_equal", &[tf::GREATER_EQUAL], |m| rename(m, tfl::GREATER_EQUAL)),
    pattern!("legalize_imag", &[tf::IMAG], |m| rename(m, tfl::IMAG)),
    pattern!("legalize_less", &[tf::LESS], |m| rename(m, tfl::LESS)),
    pattern!("legalize_less_equal", &[tf::LESS_EQUAL], |m| rename(m, tfl::LESS_EQUAL)),
    pattern!("legalize_log", &[tf::LOG], |m| rename(m, tfl::LOG)),
    pattern!("legalize_log_softmax", &[tf::LOG_SOFTMAX], |m| rename(m, tfl::LOG_SOFTMAX)),
    pattern!("legalize_logical_and", &[tf::LOGICAL_AND], |m| rename(m, tfl::LOGICAL_AND)),
    pattern!("legalize_logical_not", &[tf::LOGICAL_NOT], |m| rename(m, tfl::LOGICAL_NOT)),
    pattern!("legalize_logical_or", &[tf::LOGICAL_OR], |m| rename(m, tfl::LOGICAL_OR)),
    pattern!("legalize_matrix_diag", &[tf::MATRIX_DIAG], |m| rename(m, tfl::MATRIX_DIAG)),
    pattern!("legalize_maximum", &[tf::MAXIMUM], |m| rename(m, tfl::MAXIMUM)),
    pattern!("legalize_minimum", &[tf::MINIMUM], |m| rename(m, tfl::MINIMUM)),
    pattern!("legalize_neg", &[tf::NEG], |m| rename(m, tfl::NEG)),
    pattern!("legalize_non_max_suppression_v4", &[tf::NON_MAX_SUPPRESSION_V4], |m| suppression(
        m,
        tfl::NON_MAX_SUPPRESSION_V4
    )),
    pattern!("legalize_non_max_suppression_v5", &[tf::NON_MAX_SUPPRESSION_V5], |m| suppression(
        m,
        tfl::NON_MAX_SUPPRESSION_V5
    )),
    pattern!("legalize_pad", &[tf::PAD], |m| rename(m, tfl::PAD)),
    pattern!("legalize_pad_v2", &[tf::PAD_V2], |m| rename(m, tfl::PADV2)),
    pattern!("legalize_pow", &[tf::POW], |m| rename(m, tfl::POW)),
    pattern!("legalize_rfft2d", &[tf::RFFT2D], |m| {
        if m.operand(1)?.constant().is_err() {
            m.inexact("if a length is no power of two, at which the kernel stops");
        }
        rename(m, tfl::RFFT2D)
    }),
    pattern!("legalize_range", &[tf::RANGE], |m| rename(m, tfl::RANGE)),
    pattern!("legalize_rank", &[tf::RANK], |m| rename(m, tfl::RANK)),
    pattern!("legalize_real", &[tf::REAL], |m| rename(m, tfl::REAL)),
    pattern!("legalize_relu", &[tf::RELU], |m| rename(m, tfl::RELU)),
    pattern!("legalize_relu6", &[tf::RELU6], |m| rename(m, tfl::RELU6)),
    pattern!("legalize_right_shift", &[tf::RIGHT_SHIFT], |m| rename(m, tfl::RIGHT_SHIFT)),
    pattern!("legalize_round", &[tf::ROUND], |m| rename(m, tfl::ROUND)),
    pattern!("legalize_rsqrt", &[tf::RSQRT], |m| rename(m, tfl::RSQRT)),
    pattern!("legalize_select", &[tf::SELECT], |m| rename(m, tfl::SELECT)),
    pattern!("legalize_shape", &[tf::SHAPE], |m| rename(m, tfl::SHAPE)),
    pattern!("legalize_sigmoid", &[tf::SIGMOID], |m| rename(m, tfl::LOGISTIC)),
    pattern!("legalize_sign", &[tf::SIGN], |m| rename(m, tfl::SIGN)),
    pattern!("legalize_sin", &[tf::SIN], |m| rename(m, tfl::SIN)),
    pattern!("legalize_slice", &[tf::SLICE], |m| rename(m, tfl::SLICE)),
    pattern!("legalize_sparse_to_dense", &[tf::SPARSE_TO_DENSE], |m| rename(
        m,
        tfl::SPARSE_TO_DENSE
    )),
    pattern!("legalize_sqrt", &[tf::SQRT], |m| rename(m, tfl::SQRT)),
    pattern!("legalize_square", &[tf::SQUARE], |m| rename(m, tfl::SQUARE)),
    pattern!("legalize_squared_difference", &[tf::SQUARED_DIFFERENCE], |m| rename(
        m,
        tfl::SQUARED_DIFFERENCE
    )),
    pattern!("legalize_tanh", &[tf::TANH], |m| rename(m, tfl::TANH)),
    pattern!("legalize_tile", &[tf::TILE], |m| rename(m, tfl::TILE)),
    pattern!("legalize_top_k_v2", &[tf::TOP_K_V2], |m| rename(m, tfl::TOPK_V2)),
    pattern!("legalize_unique", &[tf::UNIQUE], |m| rename(m, tfl::UNIQUE)),
    pattern!("legalize_where", &[tf::WHERE], |m| rename(m, tfl::WHERE)),
    pattern!("legalize_xla_dynamic_update_slice", &[tf::XLA_DYNAMIC_UPDATE_SLICE], |m| rename(
        m,
        tfl::DYNAMIC_UPDATE_SLICE
    )),
    pattern!("legalize_zeros_like", &[tf::ZEROS_LIKE], |m| rename(m, tfl::ZEROS_LIKE)),
];

/// Attributes are added or narrowed, or operands are cast to `i32`.
pub(super) const ADAPTED: &[Pattern] = &[
    pattern!(&[tf::CONST], constant),
    pattern!("legalize_add", &[tf::ADD, tf::ADD_V2], |m| arithmetic(m, tfl::ADD)),
    pattern!("legalize_sub", &[tf::SUB], |m| arithmetic(m, tfl::SUB)),
    pattern!("legalize_mul", &[tf::MUL], |m| arithmetic(m, tfl::MUL)),
    pattern!("legalize_div", &[tf::DIV, tf::REAL_DIV], |m| arithmetic(m, tfl::DIV)),
    pattern!("legalize_equal", &[tf::EQUAL], |m| equality(m, tfl::EQUAL)),
    pattern!("legalize_not_equal", &[tf::NOT_EQUAL], |m| equality(m, tfl::NOT_EQUAL)),
    pattern!(&[tf::SELECT_V2], select),
    pattern!("legalize_sum", &[tf::SUM], |m| adapt(m, tfl::SUM, &[1], "keep_dims")),
    pattern!("legalize_mean", &[tf::MEAN], |m| adapt(m, tfl::MEAN, &[1], "keep_dims")),
    pattern!("legalize_min", &[tf::MIN], |m| adapt(m, tfl::REDUCE_MIN, &[1], "keep_dims")),
    pattern!("legalize_max", &[tf::MAX], |m| adapt(m, tfl::REDUCE_MAX, &[1], "keep_dims")),
    pattern!("legalize_prod", &[tf::PROD], |m| adapt(m, tfl::REDUCE_PROD, &[1], "keep_dims")),
    pattern!("legalize_any", &[tf::ANY], |m| adapt(m, tfl::REDUCE_ANY, &[1], "keep_dims")),
    pattern!("legalize_all", &[tf::ALL], |m| adapt(m, tfl::REDUCE_ALL, &[1], "keep_dims")),
    pattern!("legalize_cumsum", &[tf::CUMSUM], |m| adapt(
        m,
        tfl::CUMSUM,
        &[1],
        "exclusive reverse"
    )),
    pattern!("legalize_segment_sum", &[tf::SEGMENT_SUM], |m| {
        if m.operand(1)?.constant().is_err() {
            m.inexact("if an id is skipped, at which the kernel stops");
        }
        adapt(m, tfl::SEGMENT_SUM, &[1], "")
    }),
    pattern!("legalize_unsorted_segment_sum", &[tf::UNSORTED_SEGMENT_SUM], |m| adapt(
        m,
        tfl::UNSORTED_SEGMENT_SUM,
        &[1, 2],
        ""
    )),
    pattern!("legalize_unsorted_segment_prod", &[tf::UNSORTED_SEGMENT_PROD], |m| adapt(
        m,
        tfl::UNSORTED_SEGMENT_PROD,
        &[1, 2],
        ""
    )),
    pattern!("legalize_unsorted_segment_min", &[tf::UNSORTED_SEGMENT_MIN], |m| adapt(
        m,
        tfl::UNSORTED_SEGMENT_MIN,
        &[1, 2],
        ""
    )),
    pattern!("legalize_unsorted_segment_max", &[tf::UNSORTED_SEGMENT_MAX], |m| adapt(
        m,
        tfl::UNSORTED_SEGMENT_MAX,
        &[1, 2],
        ""
    )),
    pattern!("legalize_reshape", &[tf::RESHAPE], |m| adapt(m, tfl::RESHAPE, &[1], "")),
    pattern!("legalize_squeeze", &[tf::SQUEEZE], |m| adapt(m, tfl::SQUEEZE, &[], "squeeze_dims")),
    pattern!("legalize_transpose", &[tf::TRANSPOSE], |m| adapt(m, tfl::TRANSPOSE, &[1], "")),
    pattern!("legalize_reverse_v2", &[tf::REVERSE_V2], |m| {
        if m.operand(1).is_ok_and(|it| it.constant().is_err() && it.ty().element_count() != Some(1))
        {
            m.inexact("if the axes are not neighbours, at which the kernel stops");
        }
        adapt(m, tfl::REVERSE_V2, &[1], "")
    }),
    pattern!("legalize_scatter_nd", &[tf::SCATTER_ND], |m| adapt(m, tfl::SCATTER_ND, &[0, 2], "")),
    pattern!("legalize_batch_to_space_nd", &[tf::BATCH_TO_SPACE_ND], |m| adapt(
        m,
        tfl::BATCH_TO_SPACE_ND,
        &[1, 2],
        ""
    )),
    pattern!("legalize_space_to_batch_nd", &[tf::SPACE_TO_BATCH_ND], |m| adapt(
        m,
        tfl::SPACE_TO_BATCH_ND,
        &[1, 2],
        ""
    )),
    pattern!("legalize_leaky_relu", &[tf::LEAKY_RELU], |m| adapt(m, tfl::LEAKY_RELU, &[], "alpha")),
    pattern!("legalize_bucketize", &[tf::BUCKETIZE], |m| adapt(
        m,
        tfl::BUCKETIZE,
        &[],
        "boundaries"
    )),
    pattern!("legalize_resize_bilinear", &[tf::RESIZE_BILINEAR], |m| adapt(
        m,
        tfl::RESIZE_BILINEAR,
        &[],
        SAMPLING
    )),
    pattern!("legalize_resize_nearest_neighbor", &[tf::RESIZE_NEAREST_NEIGHBOR], |m| adapt(
        m,
        tfl::RESIZE_NEAREST_NEIGHBOR,
        &[],
        SAMPLING
    )),
    pattern!("legalize_random_uniform", &[tf::RANDOM_UNIFORM], |m| adapt(
        m,
        tfl::RANDOM_UNIFORM,
        &[],
        SEEDS
    )),
    pattern!("legalize_random_standard_normal", &[tf::RANDOM_STANDARD_NORMAL], |m| adapt(
        m,
        tfl::RANDOM_STANDARD_NORMAL,
        &[],
        SEEDS
    )),
    pattern!("legalize_multinomial", &[tf::MULTINOMIAL], |m| adapt(
        m,
        tfl::MULTINOMIAL,
        &[],
        SEEDS
    )),
    pattern!("legalize_softmax", &[tf::SOFTMAX], |m| {
        start(m, tfl::SOFTMAX).attr("beta", Attr::float(1.0, Type::f32())).replacing(m)
    }),
    pattern!("legalize_one_hot", &[tf::ONE_HOT], |m| narrow(m, start(m, tfl::ONE_HOT), "axis")?
        .replacing(m)),
    pattern!("legalize_reverse_sequence", &[tf::REVERSE_SEQUENCE], |m| {
        narrow(m, start(m, tfl::REVERSE_SEQUENCE), "seq_dim batch_dim")?.replacing(m)
    }),
    pattern!("legalize_space_to_depth", &[tf::SPACE_TO_DEPTH], |m| blocks(m, tfl::SPACE_TO_DEPTH)),
    pattern!("legalize_depth_to_space", &[tf::DEPTH_TO_SPACE], |m| blocks(m, tfl::DEPTH_TO_SPACE)),
    pattern!("legalize_lrn", &[tf::LRN], |m| {
        let norm = start(m, tfl::LOCAL_RESPONSE_NORMALIZATION).copy(m, "bias alpha beta");
        norm.attr("radius", i32_attr(m.int("depth_radius")?)?).replacing(m)
    }),
    pattern!("legalize_mirror_pad", &[tf::MIRROR_PAD], |m| {
        let mode = m.parse_attr(&format!("#tfl<mirror_pad_attr {}>", m.text("mode")?))?;
        start(m, tfl::MIRROR_PAD).attr("mode", mode).replacing(m)
    }),
    pattern!("legalize_pack", &[tf::PACK], |m| {
        let count = i32_attr(m.op.operand_ids().len())?;
        narrow(m, start(m, tfl::PACK), "axis")?.attr("values_count", count).replacing(m)
    }),
    pattern!("legalize_unpack", &[tf::UNPACK], |m| narrow(
        m,
        parts(m, tfl::UNPACK, "num")?,
        "axis"
    )?
    .replacing(m)),
    pattern!("legalize_split", &[tf::SPLIT], |m| parts(m, tfl::SPLIT, "num_splits")?.replacing(m)),
    pattern!(&[tf::SPLIT_V], split_by_sizes),
    pattern!(&[tf::CONCAT_V2], concatenation),
    pattern!("gather", &[tf::GATHER], |m| gather(m, 0, 0)),
    pattern!("legalize_gather_v2", &[tf::GATHER_V2], |m| {
        gather(m, m.operand(2)?.known("the axis")?.int()?, m.int("batch_dims")?)
    }),
    pattern!(&[tf::STRIDED_SLICE], strided_slice),
    pattern!(&[tf::MATRIX_DIAG_V2, tf::MATRIX_DIAG_V3], main_diagonal),
    pattern!("legalize_matrix_set_diag_v3", &[tf::MATRIX_SET_DIAG_V3], |m| {
        let [input, diagonal, band] = m.operands()?;
        require!(band.known("`k`")?.is_splat_of(0.0), "TFLite sets only the main diagonal");
        m.build(tfl::MATRIX_SET_DIAG, [input, diagonal]).replacing(m)
    }),
    pattern!(&[tf::APPROX_TOP_K], top_k),
];

/// One op becomes another kind, or a few.
pub(super) const EXPANDED: &[Pattern] = &[
    pattern!("legalize_bias_add", &[tf::BIAS_ADD], |m| {
        require!(m.text("data_format")? == "NHWC", "its channels do not come last");
        require!(m.ty()?.element() == Type::f32());
        start(m, tf::ADD_V2).replacing(m)
    }),
    pattern!("legalize_relu", &[tf::RELU], |m| {
        let [x] = m.operands()?;
        require!(x.element().is_int(32) || x.element().is_int(64));
        m.build(tfl::MAXIMUM, [x, m.scalar(x.element(), 0.0)]).replacing(m)
    }),
    pattern!("legalize_log1p", &[tf::LOG1P], |m| {
        let x = single_precision(m)?;
        m.inexact("if x is near 0");
        let sum = m.unfused(tfl::ADD, [x, m.scalar(x.element(), 1.0)]).value(x.ty());
        m.build(tfl::LOG, [sum]).replacing(m)
    }),
    pattern!("legalize_softplus", &[tf::SOFTPLUS], |m| {
        m.inexact("if x is far from 0");
        m.build(tfl::LOG, [one_more_than(m, tfl::EXP)?]).replacing(m)
    }),
    pattern!("legalize_softsign", &[tf::SOFTSIGN], |m| {
        m.unfused(tfl::DIV, [m.operand(0)?, one_more_than(m, tfl::ABS)?]).replacing(m)
    }),
    pattern!("legalize_sigmoid_grad", &[tf::SIGMOID_GRAD], |m| {
        let (y, dy) = (single_precision(m)?, m.operand(1)?);
        let rest = m.unfused(tfl::SUB, [m.scalar(y.element(), 1.0), y]).value(y.ty());
        m.unfused(tfl::MUL, [dy, m.unfused(tfl::MUL, [y, rest]).value(y.ty())]).replacing(m)
    }),
];

const SAMPLING: &str = "align_corners half_pixel_centers";
const SEEDS: &str = "seed seed2";
const MASKS: &str = "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask";

fn start<'a>(m: Match<'a>, name: &str) -> Building<'a> {
    m.build(name, m.all_operands())
}

fn rename(m: Match<'_>, name: &str) -> Matched {
    start(m, name).replacing(m)
}

/// Casts the operands at `indices` to `i32`, and keeps the attributes `attrs`.
fn adapt(m: Match<'_>, name: &str, indices: &[usize], attrs: &str) -> Matched {
    let cast =
        |(index, operand)| if indices.contains(&index) { as_i32(m, operand) } else { operand };
    m.build(name, m.all_operands().into_iter().enumerate().map(cast)).copy(m, attrs).replacing(m)
}

/// By a `tf.Cast`, which folds where a `tfl.cast` would be left as legal.
pub(super) fn as_i32<'a>(m: Match<'a>, indices: Val<'a>) -> Val<'a> {
    mlir_analyzer_tf::passes::TfBuilders::cast(m, indices, Type::int(32))
}

/// Gives `op` the integer attributes of `m` that have these names, as `i32`.
fn narrow<'a>(m: Match<'a>, op: Building<'a>, names: &str) -> Matched<Building<'a>> {
    names.split_whitespace().try_fold(op, |op, name| Ok(op.attr(name, i32_attr(m.int(name)?)?)))
}

fn constant(m: Match<'_>) -> Matched {
    let value = m.attr("value")?;
    let name = if value.as_dense().is_some() {
        m.constant_op("tfl", value, m.ty()?)
    } else {
        tfl::PSEUDO_CONST
    };
    m.build(name, []).attr("value", value.clone()).replacing(m)
}

fn arithmetic(m: Match<'_>, name: &str) -> Matched {
    m.unfused(name, m.all_operands()).replacing(m)
}

fn equality(m: Match<'_>, name: &str) -> Matched {
    require!(m.flag("incompatible_shape_error"), "TFLite cannot compare shapes that do not fit");
    rename(m, name)
}

fn suppression(m: Match<'_>, name: &str) -> Matched {
    require!(gives_padded_lists(m));
    rename(m, name)
}

fn select(m: Match<'_>) -> Matched {
    let [condition, yes, no] = m.operands()?.map(|operand| operand.ty().static_shape());
    let are_alike = condition.is_some() && condition == yes && yes == no;
    rename(m, if are_alike { tfl::SELECT } else { tfl::SELECT_V2 })
}

fn blocks(m: Match<'_>, name: &str) -> Matched {
    require!(m.text("data_format")? == "NHWC", "its channels do not come last");
    narrow(m, start(m, name), "block_size")?.replacing(m)
}

/// Starts an op whose attribute `count` has the number of its results.
fn parts<'a>(m: Match<'a>, name: &str, count: &str) -> Matched<Building<'a>> {
    Ok(start(m, name).attr(count, i32_attr(m.op.result_ids().len())?))
}

fn split_by_sizes(m: Match<'_>) -> Matched {
    let [value, sizes, axis] = m.operands()?;
    let split = m.build(tfl::SPLIT_V, [value, as_i32(m, sizes), axis]);
    split.attr("num_splits", i32_attr(m.op.result_ids().len())?).replacing(m)
}

fn concatenation(m: Match<'_>) -> Matched {
    let mut values = m.all_operands();
    let axis = values.pop().or_unrelated()?.known("the axis")?.int()?;
    m.unfused(tfl::CONCATENATION, values).attr("axis", i32_attr(axis)?).replacing(m)
}

fn gather(m: Match<'_>, axis: i64, batch_dims: i64) -> Matched {
    let gather = m.build(tfl::GATHER, [m.operand(0)?, m.operand(1)?]);
    gather.attr("axis", i32_attr(axis)?).attr("batch_dims", i32_attr(batch_dims)?).replacing(m)
}

fn strided_slice(m: Match<'_>) -> Matched {
    let [input, begin, end, strides] = m.operands()?;
    let [begin, end, strides] = [begin, end, strides].map(|bounds| clamped(m, bounds));
    let slice = m.build(tfl::STRIDED_SLICE, [input, begin, end, strides]);
    narrow(m, slice, MASKS)?.attr("offset", Attr::bool(false)).replacing(m)
}

/// A bound past the end often is the largest `i64`, which a cast would turn into -1.
fn clamped<'a>(m: Match<'a>, bounds: Val<'a>) -> Val<'a> {
    let clamp = |bound: i64| bound.clamp(i32::MIN.into(), i32::MAX.into());
    match bounds.dense().ok().filter(|_| bounds.element().is_int(64)).zip(bounds.ints().ok()) {
        Some((dense, values)) => {
            let ty = dense.ty().with_element(Type::int(32));
            m.tfl_constant(Dense::from_ints(ty, values.into_iter().map(clamp)))
        }
        None => as_i32(m, bounds),
    }
}

fn main_diagonal(m: Match<'_>) -> Matched {
    let [diagonal, band, rows, columns, padding] = m.operands()?;
    for (operand, default) in [(band, 0.0), (rows, -1.0), (columns, -1.0), (padding, 0.0)] {
        require!(
            operand.known("an operand after the diagonal")?.is_splat_of(default),
            "TFLite makes only square matrices, with zeros off the main diagonal"
        );
    }
    m.build(tfl::MATRIX_DIAG, [diagonal]).replacing(m)
}

fn top_k(m: Match<'_>) -> Matched {
    let ([input], axis) = (m.operands()?, m.int("reduction_dimension")?);
    let is_last = axis == -1 || input.rank().is_ok_and(|rank| rank as i64 - 1 == axis);
    require!(is_last && m.flag("is_max_k"), "TFLite finds only the greatest along the last axis");
    m.build(tfl::TOPK_V2, [input, m.scalar(Type::int(32), m.int("k")? as f64)]).replacing(m)
}

fn single_precision(m: Match<'_>) -> Matched<Val<'_>> {
    let x = m.operand(0)?;
    require!(x.element() == Type::f32(), "its elements are not `f32`");
    Ok(x)
}

/// `name(x) + 1`, for the operand `x`.
fn one_more_than<'a>(m: Match<'a>, name: &str) -> Matched<Val<'a>> {
    let x = single_precision(m)?;
    let mapped = m.build(name, [x]).value(x.ty());
    Ok(m.unfused(tfl::ADD, [mapped, m.scalar(x.element(), 1.0)]).value(x.ty()))
}
