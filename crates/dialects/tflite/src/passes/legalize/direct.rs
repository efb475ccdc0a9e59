//! The ops that TFLite has too, or nearly.

use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_rewrite::{
    Building, Match, Matched, OrMiss, Pattern, Val, constant_op, pattern, require,
};

use crate::Tfl;
use crate::builders::i32_attr;
use crate::reasons::Known;

/// Only the name changes.
pub(super) const RENAMED: &[Pattern] = &[
    pattern("tf.Abs", |m| rename(m, "tfl.abs")),
    pattern("tf.AddN", |m| rename(m, "tfl.add_n")),
    pattern("tf.ArgMax", |m| rename(m, "tfl.arg_max")),
    pattern("tf.ArgMin", |m| rename(m, "tfl.arg_min")),
    pattern("tf.Atan2", |m| rename(m, "tfl.atan2")),
    pattern("tf.Bitcast", |m| rename(m, "tfl.bitcast")),
    pattern("tf.BitwiseXor", |m| rename(m, "tfl.bitwise_xor")),
    pattern("tf.BroadcastArgs", |m| rename(m, "tfl.broadcast_args")),
    pattern("tf.BroadcastTo", |m| rename(m, "tfl.broadcast_to")),
    pattern("tf.Cast", |m| rename(m, "tfl.cast")),
    pattern("tf.Ceil", |m| rename(m, "tfl.ceil")),
    pattern("tf.ComplexAbs", |m| rename(m, "tfl.complex_abs")),
    pattern("tf.Cos", |m| rename(m, "tfl.cos")),
    pattern("tf.Elu", |m| rename(m, "tfl.elu")),
    pattern("tf.Exp", |m| rename(m, "tfl.exp")),
    pattern("tf.ExpandDims", |m| rename(m, "tfl.expand_dims")),
    pattern("tf.Fill", |m| rename(m, "tfl.fill")),
    pattern("tf.Floor", |m| rename(m, "tfl.floor")),
    pattern("tf.FloorDiv", |m| rename(m, "tfl.floor_div")),
    pattern("tf.FloorMod", |m| rename(m, "tfl.floor_mod")),
    pattern("tf.GatherNd", |m| rename(m, "tfl.gather_nd")),
    pattern("tf.Greater", |m| rename(m, "tfl.greater")),
    pattern("tf.GreaterEqual", |m| rename(m, "tfl.greater_equal")),
    pattern("tf.Imag", |m| rename(m, "tfl.imag")),
    pattern("tf.Less", |m| rename(m, "tfl.less")),
    pattern("tf.LessEqual", |m| rename(m, "tfl.less_equal")),
    pattern("tf.Log", |m| rename(m, "tfl.log")),
    pattern("tf.LogSoftmax", |m| rename(m, "tfl.log_softmax")),
    pattern("tf.LogicalAnd", |m| rename(m, "tfl.logical_and")),
    pattern("tf.LogicalNot", |m| rename(m, "tfl.logical_not")),
    pattern("tf.LogicalOr", |m| rename(m, "tfl.logical_or")),
    pattern("tf.MatrixDiag", |m| rename(m, "tfl.matrix_diag")),
    pattern("tf.Maximum", |m| rename(m, "tfl.maximum")),
    pattern("tf.Minimum", |m| rename(m, "tfl.minimum")),
    pattern("tf.Neg", |m| rename(m, "tfl.neg")),
    pattern("tf.NonMaxSuppressionV4", |m| suppression(m, "tfl.non_max_suppression_v4")),
    pattern("tf.NonMaxSuppressionV5", |m| suppression(m, "tfl.non_max_suppression_v5")),
    pattern("tf.Pad", |m| rename(m, "tfl.pad")),
    pattern("tf.PadV2", |m| rename(m, "tfl.padv2")),
    pattern("tf.Pow", |m| rename(m, "tfl.pow")),
    pattern("tf.RFFT2D", |m| {
        if m.operand(1)?.constant().is_err() {
            m.inexact("if a length is no power of two, at which the kernel stops");
        }
        rename(m, "tfl.rfft2d")
    }),
    pattern("tf.Range", |m| rename(m, "tfl.range")),
    pattern("tf.Rank", |m| rename(m, "tfl.rank")),
    pattern("tf.Real", |m| rename(m, "tfl.real")),
    pattern("tf.Relu", |m| rename(m, "tfl.relu")),
    pattern("tf.Relu6", |m| rename(m, "tfl.relu6")),
    pattern("tf.RightShift", |m| rename(m, "tfl.right_shift")),
    pattern("tf.Round", |m| rename(m, "tfl.round")),
    pattern("tf.Rsqrt", |m| rename(m, "tfl.rsqrt")),
    pattern("tf.Select", |m| rename(m, "tfl.select")),
    pattern("tf.Shape", |m| rename(m, "tfl.shape")),
    pattern("tf.Sigmoid", |m| rename(m, "tfl.logistic")),
    pattern("tf.Sign", |m| rename(m, "tfl.sign")),
    pattern("tf.Sin", |m| rename(m, "tfl.sin")),
    pattern("tf.Slice", |m| rename(m, "tfl.slice")),
    pattern("tf.SparseToDense", |m| rename(m, "tfl.sparse_to_dense")),
    pattern("tf.Sqrt", |m| rename(m, "tfl.sqrt")),
    pattern("tf.Square", |m| rename(m, "tfl.square")),
    pattern("tf.SquaredDifference", |m| rename(m, "tfl.squared_difference")),
    pattern("tf.Tanh", |m| rename(m, "tfl.tanh")),
    pattern("tf.Tile", |m| rename(m, "tfl.tile")),
    pattern("tf.TopKV2", |m| rename(m, "tfl.topk_v2")),
    pattern("tf.Unique", |m| rename(m, "tfl.unique")),
    pattern("tf.Where", |m| rename(m, "tfl.where")),
    pattern("tf.XlaDynamicUpdateSlice", |m| rename(m, "tfl.dynamic_update_slice")),
    pattern("tf.ZerosLike", |m| rename(m, "tfl.zeros_like")),
];

/// Attributes are added or narrowed, or operands are cast to `i32`.
pub(super) const ADAPTED: &[Pattern] = &[
    pattern("tf.Const", constant),
    pattern("tf.Add tf.AddV2", |m| arithmetic(m, "tfl.add")),
    pattern("tf.Sub", |m| arithmetic(m, "tfl.sub")),
    pattern("tf.Mul", |m| arithmetic(m, "tfl.mul")),
    pattern("tf.Div tf.RealDiv", |m| arithmetic(m, "tfl.div")),
    pattern("tf.Equal", |m| equality(m, "tfl.equal")),
    pattern("tf.NotEqual", |m| equality(m, "tfl.not_equal")),
    pattern("tf.SelectV2", select),
    pattern("tf.Sum", |m| adapt(m, "tfl.sum", &[1], "keep_dims")),
    pattern("tf.Mean", |m| adapt(m, "tfl.mean", &[1], "keep_dims")),
    pattern("tf.Min", |m| adapt(m, "tfl.reduce_min", &[1], "keep_dims")),
    pattern("tf.Max", |m| adapt(m, "tfl.reduce_max", &[1], "keep_dims")),
    pattern("tf.Prod", |m| adapt(m, "tfl.reduce_prod", &[1], "keep_dims")),
    pattern("tf.Any", |m| adapt(m, "tfl.reduce_any", &[1], "keep_dims")),
    pattern("tf.All", |m| adapt(m, "tfl.reduce_all", &[1], "keep_dims")),
    pattern("tf.Cumsum", |m| adapt(m, "tfl.cumsum", &[1], "exclusive reverse")),
    pattern("tf.SegmentSum", |m| {
        if m.operand(1)?.constant().is_err() {
            m.inexact("if an id is skipped, at which the kernel stops");
        }
        adapt(m, "tfl.segment_sum", &[1], "")
    }),
    pattern("tf.UnsortedSegmentSum", |m| adapt(m, "tfl.unsorted_segment_sum", &[1, 2], "")),
    pattern("tf.UnsortedSegmentProd", |m| adapt(m, "tfl.unsorted_segment_prod", &[1, 2], "")),
    pattern("tf.UnsortedSegmentMin", |m| adapt(m, "tfl.unsorted_segment_min", &[1, 2], "")),
    pattern("tf.UnsortedSegmentMax", |m| adapt(m, "tfl.unsorted_segment_max", &[1, 2], "")),
    pattern("tf.Reshape", |m| adapt(m, "tfl.reshape", &[1], "")),
    pattern("tf.Squeeze", |m| adapt(m, "tfl.squeeze", &[], "squeeze_dims")),
    pattern("tf.Transpose", |m| adapt(m, "tfl.transpose", &[1], "")),
    pattern("tf.ReverseV2", |m| {
        if m.operand(1).is_ok_and(|it| it.constant().is_err() && it.ty().element_count() != Some(1))
        {
            m.inexact("if the axes are not neighbours, at which the kernel stops");
        }
        adapt(m, "tfl.reverse_v2", &[1], "")
    }),
    pattern("tf.ScatterNd", |m| adapt(m, "tfl.scatter_nd", &[0, 2], "")),
    pattern("tf.BatchToSpaceND", |m| adapt(m, "tfl.batch_to_space_nd", &[1, 2], "")),
    pattern("tf.SpaceToBatchND", |m| adapt(m, "tfl.space_to_batch_nd", &[1, 2], "")),
    pattern("tf.LeakyRelu", |m| adapt(m, "tfl.leaky_relu", &[], "alpha")),
    pattern("tf.Bucketize", |m| adapt(m, "tfl.bucketize", &[], "boundaries")),
    pattern("tf.ResizeBilinear", |m| adapt(m, "tfl.resize_bilinear", &[], SAMPLING)),
    pattern("tf.ResizeNearestNeighbor", |m| adapt(m, "tfl.resize_nearest_neighbor", &[], SAMPLING)),
    pattern("tf.RandomUniform", |m| adapt(m, "tfl.random_uniform", &[], SEEDS)),
    pattern("tf.RandomStandardNormal", |m| adapt(m, "tfl.random_standard_normal", &[], SEEDS)),
    pattern("tf.Multinomial", |m| adapt(m, "tfl.multinomial", &[], SEEDS)),
    pattern("tf.Softmax", |m| {
        start(m, "tfl.softmax").attr("beta", Attr::float(1.0, Type::f32())).replacing(m)
    }),
    pattern("tf.OneHot", |m| narrow(m, start(m, "tfl.one_hot"), "axis")?.replacing(m)),
    pattern("tf.ReverseSequence", |m| {
        narrow(m, start(m, "tfl.reverse_sequence"), "seq_dim batch_dim")?.replacing(m)
    }),
    pattern("tf.SpaceToDepth", |m| blocks(m, "tfl.space_to_depth")),
    pattern("tf.DepthToSpace", |m| blocks(m, "tfl.depth_to_space")),
    pattern("tf.LRN", |m| {
        let norm = start(m, "tfl.local_response_normalization").copy(m, "bias alpha beta");
        norm.attr("radius", i32_attr(m.int("depth_radius")?)?).replacing(m)
    }),
    pattern("tf.MirrorPad", |m| {
        let mode = m.parse_attr(&format!("#tfl<mirror_pad_attr {}>", m.text("mode")?))?;
        start(m, "tfl.mirror_pad").attr("mode", mode).replacing(m)
    }),
    pattern("tf.Pack", |m| {
        let count = i32_attr(m.op.operand_ids().len())?;
        narrow(m, start(m, "tfl.pack"), "axis")?.attr("values_count", count).replacing(m)
    }),
    pattern("tf.Unpack", |m| narrow(m, parts(m, "tfl.unpack", "num")?, "axis")?.replacing(m)),
    pattern("tf.Split", |m| parts(m, "tfl.split", "num_splits")?.replacing(m)),
    pattern("tf.SplitV", split_by_sizes),
    pattern("tf.ConcatV2", concatenation),
    pattern("tf.Gather", |m| gather(m, 0, 0)),
    pattern("tf.GatherV2", |m| {
        gather(m, m.operand(2)?.known("the axis")?.int()?, m.int("batch_dims")?)
    }),
    pattern("tf.StridedSlice", strided_slice),
    pattern("tf.MatrixDiagV2 tf.MatrixDiagV3", main_diagonal),
    pattern("tf.MatrixSetDiagV3", |m| {
        let [input, diagonal, band] = m.operands()?;
        require!(band.known("`k`")?.is_splat_of(0.0), "TFLite sets only the main diagonal");
        m.build("tfl.matrix_set_diag", [input, diagonal]).replacing(m)
    }),
    pattern("tf.ApproxTopK", top_k),
];

/// One op becomes another kind, or a few.
pub(super) const EXPANDED: &[Pattern] = &[
    pattern("tf.BiasAdd", |m| {
        require!(m.text("data_format")? == "NHWC", "its channels do not come last");
        require!(m.ty()?.element() == Type::f32());
        start(m, "tf.AddV2").replacing(m)
    }),
    pattern("tf.Relu", |m| {
        let [x] = m.operands()?;
        require!(x.element().is_int(32) || x.element().is_int(64));
        m.build("tfl.maximum", [x, m.scalar(x.element(), 0.0)]).replacing(m)
    }),
    pattern("tf.Log1p", |m| {
        let x = single_precision(m)?;
        m.inexact("if x is near 0");
        let sum = m.unfused("tfl.add", [x, m.scalar(x.element(), 1.0)]).value(x.ty());
        m.build("tfl.log", [sum]).replacing(m)
    }),
    pattern("tf.Softplus", |m| {
        m.inexact("if x is far from 0");
        m.build("tfl.log", [one_more_than(m, "tfl.exp")?]).replacing(m)
    }),
    pattern("tf.Softsign", |m| {
        m.unfused("tfl.div", [m.operand(0)?, one_more_than(m, "tfl.abs")?]).replacing(m)
    }),
    pattern("tf.SigmoidGrad", |m| {
        let (y, dy) = (single_precision(m)?, m.operand(1)?);
        let rest = m.unfused("tfl.sub", [m.scalar(y.element(), 1.0), y]).value(y.ty());
        m.unfused("tfl.mul", [dy, m.unfused("tfl.mul", [y, rest]).value(y.ty())]).replacing(m)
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
    mlir_analyzer_passes_tf::TfBuilders::cast(m, indices, Type::int(32))
}

/// Gives `op` the integer attributes of `m` that have these names, as `i32`.
fn narrow<'a>(m: Match<'a>, op: Building<'a>, names: &str) -> Matched<Building<'a>> {
    names.split_whitespace().try_fold(op, |op, name| Ok(op.attr(name, i32_attr(m.int(name)?)?)))
}

fn constant(m: Match<'_>) -> Matched {
    let value = m.attr("value")?;
    let name = if value.as_dense().is_some() {
        constant_op("tfl", value, m.ty()?)
    } else {
        "tfl.pseudo_const"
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
    require!(super::limits::gives_padded_lists(m));
    rename(m, name)
}

fn select(m: Match<'_>) -> Matched {
    let [condition, yes, no] = m.operands()?.map(|operand| operand.ty().static_shape());
    let are_alike = condition.is_some() && condition == yes && yes == no;
    rename(m, if are_alike { "tfl.select" } else { "tfl.select_v2" })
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
    let split = m.build("tfl.split_v", [value, as_i32(m, sizes), axis]);
    split.attr("num_splits", i32_attr(m.op.result_ids().len())?).replacing(m)
}

fn concatenation(m: Match<'_>) -> Matched {
    let mut values = m.all_operands();
    let axis = values.pop().or_unrelated()?.known("the axis")?.int()?;
    m.unfused("tfl.concatenation", values).attr("axis", i32_attr(axis)?).replacing(m)
}

fn gather(m: Match<'_>, axis: i64, batch_dims: i64) -> Matched {
    let gather = m.build("tfl.gather", [m.operand(0)?, m.operand(1)?]);
    gather.attr("axis", i32_attr(axis)?).attr("batch_dims", i32_attr(batch_dims)?).replacing(m)
}

fn strided_slice(m: Match<'_>) -> Matched {
    let [input, begin, end, strides] = m.operands()?;
    let [begin, end, strides] = [begin, end, strides].map(|bounds| clamped(m, bounds));
    let slice = m.build("tfl.strided_slice", [input, begin, end, strides]);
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
    m.build("tfl.matrix_diag", [diagonal]).replacing(m)
}

fn top_k(m: Match<'_>) -> Matched {
    let ([input], axis) = (m.operands()?, m.int("reduction_dimension")?);
    let is_last = axis == -1 || input.rank().is_ok_and(|rank| rank as i64 - 1 == axis);
    require!(is_last && m.flag("is_max_k"), "TFLite finds only the greatest along the last axis");
    m.build("tfl.topk_v2", [input, m.scalar(Type::int(32), m.int("k")? as f64)]).replacing(m)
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
    Ok(m.unfused("tfl.add", [mapped, m.scalar(x.element(), 1.0)]).value(x.ty()))
}
