// Every function runs, and its checks hold.

!input = tensor<1x2x!quant.uniform<i8:f32, 0.5:1>>
!weights = tensor<2x2x!quant.uniform<i8<-127:127>:f32:0, {1.0, 0.25}>>
!output = tensor<1x2x!quant.uniform<i8:f32, 0.5:-128>>

func.func @a_quantized_layer_rounds_away_from_zero() {
  %x = arith.constant dense<[[1.25, -1.0]]> : tensor<1x2xf32>
  %q = "tfl.quantize"(%x) {qtype = !input} : (tensor<1x2xf32>) -> !input
  %w = "tfl.pseudo_qconst"() {qtype = !weights, value = dense<[[6, 1], [4, 1]]> : tensor<2x2xi8>} : () -> !weights
  %none = "tfl.no_value"() {value} : () -> none
  %y = "tfl.fully_connected"(%q, %w, %none) {fused_activation_function = "RELU6", keep_num_dims = false, weights_format = "DEFAULT"}
    : (!input, !weights, none) -> !output
  %real = "tfl.dequantize"(%y) : (!output) -> tensor<1x2xf32>
  check.expect_eq_const %real, dense<[[6.0, 1.5]]> : tensor<1x2xf32>
  return
}

func.func @a_sparse_constant_is_read_from_its_blocks() {
  %sparse = "tfl.pseudo_sparse_const"() {compressed_data = dense<[1.0, 2.0, 3.0, 0.0]> : tensor<4xf32>, value = dense<0.0> : tensor<2x4xf32>,
    s_param = #tfl.sparsity_parameter<traversal_order = [0, 1, 2], block_map = [1], dim_metadata =
      <format = DENSE, dense_size = 2, segments = [], indices = []>,
      <format = SPARSE_CSR, dense_size = 0, segments = [0, 1, 2], indices = [1, 0]>,
      <format = DENSE, dense_size = 2, segments = [], indices = []>>} : () -> tensor<2x4xf32>
  %dense = "tfl.densify"(%sparse) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  check.expect_eq_const %dense, dense<[[0.0, 0.0, 1.0, 2.0], [3.0, 0.0, 0.0, 0.0]]> : tensor<2x4xf32>
  return
}

func.func @a_recurrent_layer_carries_its_state() {
  %x = arith.constant dense<[[[1.0], [2.0], [-9.0]]]> : tensor<1x3x1xf32>
  %two = arith.constant dense<2.0> : tensor<1x1xf32>
  %bias = arith.constant dense<1.0> : tensor<1xf32>
  %y = "tfl.unidirectional_sequence_rnn"(%x, %two, %two, %bias, %two) {fused_activation_function = "RELU", time_major = false}
    : (tensor<1x3x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>, tensor<1xf32>, tensor<1x1xf32>) -> tensor<1x3x1xf32>
  check.expect_eq_const %y, dense<[[[7.0], [19.0], [21.0]]]> : tensor<1x3x1xf32>
  return
}
