func.func @main(%x: tensor<1x4xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [0.5, 0.0, -0.5, 1.0]]> : tensor<2x4xf32>
  %none = "tfl.no_value"() : () -> none
  %y = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "RELU", keep_num_dims = false, weights_format = "DEFAULT"}
    : (tensor<1x4xf32>, tensor<2x4xf32>, none) -> tensor<1x2xf32> loc("head/dense")
  return %y : tensor<1x2xf32>
}
