// Every function runs, and its checks hold.

func.func @narrow_types_wrap_and_round() {
  %a = stablehlo.constant dense<[7, -8]> : tensor<2xi4>
  %wrapped = stablehlo.add %a, %a : tensor<2xi4>
  check.expect_eq_const %wrapped, dense<[-2, 0]> : tensor<2xi4>
  %b = stablehlo.constant dense<[17.0, 19.0, 0.001]> : tensor<3xf32>
  %small = stablehlo.convert %b : (tensor<3xf32>) -> tensor<3xf8E4M3FN>
  check.expect_eq_const %small, dense<[16.0, 20.0, 0.001953125]> : tensor<3xf8E4M3FN>
  %c = stablehlo.constant dense<[300.0, -1.5, 0x7FC00000]> : tensor<3xf32>
  %saturated = stablehlo.convert %c : (tensor<3xf32>) -> tensor<3xui8>
  check.expect_eq_const %saturated, dense<[255, 0, 0]> : tensor<3xui8>
  return
}

func.func @a_reducer_may_take_several_inputs() {
  %values = stablehlo.constant dense<[[1.0, 7.0, 3.0], [9.0, 2.0, 9.0]]> : tensor<2x3xf32>
  %places = stablehlo.iota dim = 1 : tensor<2x3xi32>
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %best:2 = stablehlo.reduce(%values init: %least), (%places init: %zero) across dimensions = [1]
      : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
    reducer(%a: tensor<f32>, %b: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {
      %keep = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %value = stablehlo.select %keep, %a, %b : tensor<i1>, tensor<f32>
      %place = stablehlo.select %keep, %i, %j : tensor<i1>, tensor<i32>
      stablehlo.return %value, %place : tensor<f32>, tensor<i32>
    }
  check.expect_eq_const %best#1, dense<[1, 0]> : tensor<2xi32>
  return
}

func.func @a_scatter_drops_what_falls_outside() {
  %zeros = stablehlo.constant dense<0> : tensor<4xi32>
  %starts = stablehlo.constant dense<[[-1], [3], [0]]> : tensor<3x1xi32>
  %updates = stablehlo.constant dense<[[1, 2], [10, 20], [100, 200]]> : tensor<3x2xi32>
  %sums = "stablehlo.scatter"(%zeros, %starts, %updates) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %sum = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<4xi32>, tensor<3x1xi32>, tensor<3x2xi32>) -> tensor<4xi32>
  check.expect_eq_const %sums, dense<[102, 200, 0, 10]> : tensor<4xi32>
  return
}

func.func @batch_groups_and_a_reversed_window() {
  %x = stablehlo.constant dense<[[[1], [2], [3]], [[4], [5], [6]]]> : tensor<2x3x1xi32>
  %w = stablehlo.constant dense<[[[1, 100]], [[10, 0]]]> : tensor<2x1x2xi32>
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {reverse = [true]}
    {batch_group_count = 2 : i64, feature_group_count = 1 : i64} : (tensor<2x3x1xi32>, tensor<2x1x2xi32>) -> tensor<1x2x2xi32>
  check.expect_eq_const %y, dense<[[[12, 500], [23, 600]]]> : tensor<1x2x2xi32>
  return
}

func.func @an_upper_cholesky_factor() {
  %a = stablehlo.constant dense<[[4.0, 6.0], [0.0, 25.0]]> : tensor<2x2xf32>
  %u = stablehlo.cholesky %a : tensor<2x2xf32>
  check.expect_almost_eq_const %u, dense<[[2.0, 3.0], [0.0, 4.0]]> : tensor<2x2xf32>
  return
}

func.func @batch_statistics() {
  %x = stablehlo.constant dense<[[1.0], [5.0]]> : tensor<2x1xf32>
  %three = stablehlo.constant dense<3.0> : tensor<1xf32>
  %y, %mean, %variance = "stablehlo.batch_norm_training"(%x, %three, %three) {epsilon = 0.0 : f32, feature_index = 1 : i64}
    : (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>)
  check.expect_almost_eq_const %y, dense<[[0.0], [6.0]]> : tensor<2x1xf32>
  check.expect_almost_eq_const %variance, dense<4.0> : tensor<1xf32>
  return
}

func.func @quantized_values_round_to_even_and_saturate() {
  %x = stablehlo.constant dense<[0.25, 0.75, 100.0]> : tensor<3xf32>
  %q = stablehlo.uniform_quantize %x : (tensor<3xf32>) -> tensor<3x!quant.uniform<i8:f32, 0.5:2>>
  %y = stablehlo.uniform_dequantize %q : (tensor<3x!quant.uniform<i8:f32, 0.5:2>>) -> tensor<3xf32>
  check.expect_eq_const %y, dense<[0.0, 1.0, 62.5]> : tensor<3xf32>
  return
}

func.func @tuples_and_one_device() {
  %id = stablehlo.replica_id : tensor<ui32>
  %token = stablehlo.after_all : !stablehlo.token
  %pair = stablehlo.tuple %token, %id : tuple<!stablehlo.token, tensor<ui32>>
  %second = stablehlo.get_tuple_element %pair[1] : (tuple<!stablehlo.token, tensor<ui32>>) -> tensor<ui32>
  check.expect_eq_const %second, dense<0> : tensor<ui32>
  return
}

func.func @chlo_broadcasts_along_named_axes() {
  %matrix = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %column = stablehlo.constant dense<[10, 20]> : tensor<2xi32>
  %sum = chlo.broadcast_add %matrix, %column {broadcast_dimensions = array<i64: 0>} : (tensor<2x2xi32>, tensor<2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %sum, dense<[[11, 12], [23, 24]]> : tensor<2x2xi32>
  return
}
