//! One op at a time. A line reads `op {attributes} operand operand -> result result`. An operand
//! is a shape such as `2x?`, `*` or `scalar`, or a constant such as `[1,2]` or `=3`.

use itertools::Itertools;

use super::infer;

/// The type of an operand, and its value if it is a constant.
fn operand(text: &str) -> (String, Option<&str>) {
    let rows = text.matches('[').count().saturating_sub(1);
    let count = text.split(',').count();
    match text.as_bytes() {
        [b'=', ..] => ("tensor<i32>".into(), Some(&text[1..])),
        [b'[', b'[', ..] => (format!("tensor<{rows}x{}xi32>", count / rows), Some(text)),
        [b'[', ..] => (format!("tensor<{count}xi32>"), Some(text)),
        b"scalar" => ("tensor<i32>".into(), None),
        _ => (format!("tensor<{text}xi32>"), None),
    }
}

#[track_caller]
fn check(lines: &str) {
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (call, expected) = line.rsplit_once(" -> ").unwrap();
        let (name, rest) = call.split_once(' ').unwrap();
        let (attrs, operands) = rest.split_at(rest.rfind('}').map_or(0, |end| end + 1));
        let operands = operands.split_whitespace().map(operand).collect_vec();
        let define = |(index, (ty, value)): (usize, &(String, Option<&str>))| match value {
            Some(value) => {
                format!("%{index} = \"tf.Const\"() {{value = dense<{value}> : {ty}}} : () -> {ty}")
            }
            None => format!("%{index} = \"test.source\"() : () -> {ty}"),
        };
        let count = expected.split(' ').count();
        let text = format!(
            "func.func @f() {{\n{}\n%r:{count} = \"{name}\"({}) {attrs} : ({}) -> ({})\nreturn\n}}",
            operands.iter().enumerate().map(define).join("\n"),
            (0..operands.len()).map(|index| format!("%{index}")).join(", "),
            operands.iter().map(|(ty, _)| ty).join(", "),
            vec!["tensor<*xi32>"; count].join(", "),
        );
        let found = infer(&text, |function, inference| {
            let op = function
                .walk()
                .find(|op| op.result(0).is_some_and(|it| it.name().starts_with('r')));
            let shape = |result| match inference.facts.of(result).shape().dims() {
                _ if !inference.conflicts.is_empty() => "conflict".into(),
                None => "*".into(),
                Some([]) => "scalar".into(),
                Some(dims) => dims.iter().join("x"),
            };
            vec![op.unwrap().results().map(shape).join(" ")]
        });
        assert_eq!(found, expected, "{line}");
    }
}

#[test]
fn tensorflow_arrays() {
    check(
        "tf.AddV2 ?x1x3 4x1 -> ?x4x3
        tf.AddV2 2x3 4 -> conflict
        tf.Equal {incompatible_shape_error = false} 2x3 4 -> scalar
        tf.Reshape 4x6 [-1,8] -> 3x8
        tf.Reshape * 3 -> ?x?x?
        tf.ExpandDims 2x3 =-1 -> 2x3x1
        tf.Squeeze {squeeze_dims = [-1]} 1x?x1 -> 1x?
        tf.Squeeze 1x?x1 -> *
        tf.Transpose 2x3x4 [2,0,1] -> 4x2x3
        tf.GatherV2 {batch_dims = -2} 2x3x7 2x6x5 scalar -> ?x?x?x?
        tf.BroadcastTo 1x0 [6,5] -> conflict
        tf.GatherV2 {batch_dims = 1} 6x3x2x7 7 =2 -> conflict
        tf.ScatterNd 5x3 5 [3,4] -> conflict
        tf.StridedSlice {shrink_axis_mask = 1} 2x3 [5] 1 [1] -> conflict
        tf.StridedSlice {shrink_axis_mask = 1} 2x3 [5] [6] [1] -> conflict
        tf.Tile 2x? [3,2] -> 6x?
        tf.ConcatV2 2x3 ?x4 =1 -> 2x7
        tf.Pack {axis = 1} 2x3 * -> 2x2x3
        tf.Unpack {axis = 1} 5x2 -> 5 5
        tf.Split =1 5x6 -> 5x3 5x3
        tf.SplitV 5x6 [-1,2] =1 -> 5x4 5x2
        tf.Slice 5x6 [1,2] [-1,3] -> 4x3
        tf.StridedSlice {shrink_axis_mask = 1, end_mask = 2} 5x7 [0,1] [1,0] [1,2] -> 3
        tf.GatherV2 {batch_dims = 1} 2x5x3 2x4 =1 -> 2x4x3
        tf.Pad 2x3 [[1,1],[0,2]] -> 4x5
        tf.OneHot {axis = 0} 2x3 =5 scalar scalar -> 5x2x3
        tf.Range =2 =9 =3 -> 3
        tf.Sum {keep_dims = true} 2x3x4 [0,-1] -> 1x3x1
        tf.Sum 2x3x4 2 -> *
        tf.ArgMax 2x3 =0 -> 3
        tf.UnsortedSegmentSum 2x3x4 2x3 =7 -> 7x4
        tf.TopKV2 2x9 =4 -> 2x4 2x4
        tf.BroadcastGradientArgs [2,1,3] [3] -> 1 2
        tf.DynamicStitch [0,4] 2x3 -> 5x3",
    );
}

#[test]
fn tensorflow_networks_and_matrices() {
    check(
        r#"tf.Conv2D {padding = "SAME", strides = [1,2,2,1]} ?x7x8x3 3x3x3x16 -> ?x4x4x16
        tf.Conv2D {padding = "VALID", strides = [1,1,1,1], dilations = [1,1,2,1], data_format = "NCHW"} 1x3x9x9 3x3x3x4 -> 1x4x5x7
        tf.Conv2D {padding = "EXPLICIT", strides = [1,1,1,1], explicit_paddings = [0,0,1,2,0,0,0,0]} 1x4x4x1 2x2x1x1 -> 1x6x3x1
        tf.Conv2D {padding = "SAME", strides = [1,1,1,1]} 1x4x4x6 2x2x3x5 -> conflict
        tf.Conv2D {padding = "SAME", strides = [1,1,1,1]} 1x4x4x7 2x2x3x6 -> conflict
        tf.Conv2D {padding = "SAME", strides = [1,1,1,1]} 1x4x4x3 0x2x3x6 -> conflict
        tf._FusedConv2D {padding = "VALID", strides = [1,1,1,1], filter_format = "OIHW"} 1x4x4x3 8x3x2x2 -> 1x3x3x8
        tf.DepthwiseConv2dNative {padding = "VALID", strides = [1,1,1,1]} 1x5x5x3 2x2x3x2 -> 1x4x4x6
        tf.MaxPool {padding = "VALID", ksize = [1,3,3,1], strides = [1,2,2,1]} 1x9x8x2 -> 1x4x3x2
        tf.BiasAdd 2x? 5 -> 2x5
        tf.SpaceToBatchND 1x5x2 [2] [[1,0]] -> 2x3x2
        tf.DepthToSpace {block_size = 2} 1x2x3x8 -> 1x4x6x2
        tf.ResizeBilinear 1x2x2x3 [8,9] -> 1x8x9x3
        tf.MatMul {transpose_b = true} 2x3 5x3 -> 2x5
        tf.MatMul 2x3 5x3 -> conflict
        tf.BatchMatMulV2 7x1x2x3 4x3x5 -> 7x4x2x5
        tf.Svd 7x5x3 -> 7x3 7x5x3 7x3x3
        tf.Qr {full_matrices = true} 5x3 -> 5x5 5x3
        tf.MatrixDiagPartV3 3x4 [-1,1] scalar -> 3x3
        tf.MatrixDiagV3 3 =1 =-1 =-1 scalar -> 4x4
        tf.RFFT2D 2x9x9 [4,8] -> 2x4x5
        tf.XlaDotV2 {dimension_numbers = "\0A\01\00\12\01\01"} 3x2 5x3 -> 2x5"#,
    );
}

#[test]
fn tflite() {
    check(
        r#"tfl.conv_2d {padding = "VALID", stride_h = 2, stride_w = 1} 1x9x9x3 8x3x2x3 8 -> 1x4x8x8
        tfl.depthwise_conv_2d {padding = "SAME", stride_h = 2, stride_w = 2} 1x9x9x3 1x3x3x6 6 -> 1x5x5x6
        tfl.fully_connected {keep_num_dims = false} 2x3x4 5x4 5 -> 6x5
        tfl.fully_connected {keep_num_dims = true} 2x3x4 5x4 5 -> 2x3x5
        tfl.transpose_conv 4 8x2x2x3 1x4x4x3 8 -> 1x?x?x8
        tfl.strided_slice {offset = true} 9 [2] [3] [1] -> 3
        tfl.embedding_lookup 5 20x2 -> 5x2
        tfl.dilate 3x2 [2,1] scalar -> 5x2
        tfl.logistic 3x? -> 3x?"#,
    );
}

#[test]
fn tosa_and_upstream() {
    check(
        "tosa.conv2d {pad = array<i64: 1, 1, 0, 0>, stride = array<i64: 1, 2>} 1x4x5x3 ?x3x3x3 8 1 1 -> 1x4x2x8
        tosa.transpose_conv2d {out_pad = array<i64: 0, 1, 0, 0>, stride = array<i64: 2, 2>} 1x4x4x3 8x3x3x3 1 1 1 -> 1x10x9x8
        tosa.reduce_sum {axis = 1 : i32} 2x3 -> 2x1
        tosa.gather 2x9x4 ?x5 -> 2x5x4
        tosa.resize 1x4x4x3 [2,1,3,1] [0,0] [1,0] -> 1x8x10x3
        tensor.collapse_shape {reassociation = [[0, 1], [2]]} 2x3x? -> 6x?
        tensor.concat {dim = 0} 2x3 4x? -> 6x3
        linalg.transpose {permutation = array<i64: 1, 0>} 2x? 3x? -> 3x2
        arith.select scalar 2x3 2x4 -> 2x?
        shape.broadcast [2,1,3] [4,1] -> 3",
    );
}

#[test]
fn hlo_movement() {
    check(
        "
        stablehlo.add ?x3 2x? -> 2x3
        stablehlo.add 1 3 -> conflict
        stablehlo.select 4x? ?x5 * -> 4x5
        stablehlo.clamp scalar ?x2 7x? -> 7x2
        stablehlo.broadcast {broadcast_sizes = array<i64: 5>} ?x2 -> 5x?x2
        stablehlo.dynamic_broadcast_in_dim {broadcast_dimensions = array<i64: 1>} 3 2 -> ?x3
        stablehlo.dynamic_reshape 4x6 [3,8] -> 3x8
        stablehlo.dynamic_iota {iota_dimension = 0} [2,5] -> 2x5
        stablehlo.real_dynamic_slice ?x9 [0,1] [4,8] [1,3] -> 4x3
        stablehlo.dynamic_pad 3 scalar [1] [-1] [2] -> 7
        stablehlo.dynamic_slice {slice_sizes = array<i64: 2>} ? scalar -> 2
        stablehlo.set_dimension_size {dimension = 0} 8x2 =5 -> ?<=8x2
        stablehlo.set_dimension_size {dimension = 0} 8x2 =8 -> 8x2
        mhlo.transpose {permutation = dense<[1, 0]> : tensor<2xi64>} ?x2 -> 2x?
        mhlo.torch_index_select {dim = 1, batch_dims = 0} 5x6x7 2x3 -> 5x2x3x7
        chlo.top_k {k = 2} ?x9 -> ?x2 ?x2
        chlo.broadcast_add ?x1 4 -> ?x4
        chlo.broadcast_add {broadcast_dimensions = array<i64: 0>} 3 1x5 -> 3x5
        stablehlo.custom_call {call_target_name = \"f\", indices_of_shape_operands = [1]} 3 [4,2] -> 4x2
        ",
    );
}

#[test]
fn hlo_products_and_collectives() {
    let conv = "dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, \
        feature_group_count = 1, batch_group_count = 1";
    let ragged = "ragged_dot_dimension_numbers = #chlo.ragged_dot<\
        lhs_contracting_dimensions = [1], rhs_contracting_dimensions";
    let groups = "replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>";
    check(&format!(
        "
        stablehlo.dot ?x3 3 -> ?
        stablehlo.einsum {{einsum_config = \"ab,bc->ca\"}} 2x3 3x4 -> 4x2
        stablehlo.convolution {{{conv}, window_strides = array<i64: 2>}} ?x9x3 3x3x4 -> ?x4x4
        stablehlo.dynamic_conv {{{conv}}} 1x9x3 3x3x4 [[2,1]] -> 1x10x4
        stablehlo.dynamic_conv {{{conv}}} 1x9x3 3x3x4 1x2 -> 1x?x4
        chlo.ragged_dot {{{ragged} = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}} 9x5 3x5x7 3 -> 9x7
        chlo.ragged_dot {{{ragged} = [0], lhs_ragged_dimensions = [1]>}} 9x5 5x7 3 -> 3x9x7
        stablehlo.cholesky 2x?x4 -> 2x4x4
        stablehlo.triangular_solve {{left_side = true}} 3x? ?x5 -> 3x5
        stablehlo.fft {{fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 10>}} 2x? -> 2x6
        stablehlo.batch_norm_training {{feature_index = 1}} 2x? 6 ? -> 2x6 6 6
        stablehlo.all_gather {{all_gather_dim = 1, {groups}}} 3x4 -> 3x8
        stablehlo.reduce_scatter {{scatter_dimension = 1, {groups}}} 3x4 -> 3x2
        stablehlo.all_to_all {{split_dimension = 1, concat_dimension = 0, split_count = 2}} 3x4 -> 6x2
        "
    ));
}

#[test]
fn a_rank_does_not_grow_without_limit() {
    let ones = |rank| vec!["1"; rank].join("x");
    check(&format!("tf.Diag {} -> {}\ntf.Diag {} -> *", ones(127), ones(254), ones(128)));
}
