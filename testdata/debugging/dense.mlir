// Two dense layers.
func.func @main(%x: tensor<1x4xf32>) -> tensor<1x2xf32> {
  %w0 = arith.constant dense<[[0.5, -0.3, 0.8, 0.1], [0.2, 0.9, 0.4, -0.6], [0.7, 0.1, 0.3, 0.5]]> : tensor<3x4xf32>
  %b0 = arith.constant dense<[0.1, 0.2, -0.1]> : tensor<3xf32>
  %w1 = arith.constant dense<[[0.3, 2.5, 0.2], [-0.4, 0.1, 0.6]]> : tensor<2x3xf32>
  %b1 = arith.constant dense<[0.0, 0.1]> : tensor<2xf32>
  %hidden = "tfl.fully_connected"(%x, %w0, %b0) {fused_activation_function = "RELU", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<1x3xf32> loc("hidden")
  %logits = "tfl.fully_connected"(%hidden, %w1, %b1) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x3xf32>, tensor<2x3xf32>, tensor<2xf32>) -> tensor<1x2xf32> loc("logits")
  return %logits : tensor<1x2xf32>
}
