// PASSES: tfl-dense-to-sparse
// Only the blocks of four that are not all zeros are stored.
!w = tensor<2x4xf32>
func.func @f(%x: tensor<1x4xf32>, %b: none) -> tensor<1x2xf32> {
  %w = "tfl.pseudo_const"() {value = dense<[[0.0, 0.0, 0.0, 0.0], [1.0, 2.0, 3.0, 4.0]]> : !w} : () -> !w
  %y = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
    : (tensor<1x4xf32>, !w, none) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// -----

// Scattered zeros have no kernel, so the weights are expanded again, before their cast.
!q = tensor<2x4x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: tensor<1x4xf32>, %b: none) -> tensor<1x2xf32> {
  %stored = "tfl.pseudo_qconst"() {qtype = !q, value = dense<[[0, -5, 0, 0], [1, 0, 0, 4]]> : tensor<2x4xi8>} : () -> !q
  %w = "tfl.dequantize"(%stored) : (!q) -> tensor<2x4xf32>
  %y = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
    : (tensor<1x4xf32>, tensor<2x4xf32>, none) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// -----

// Weights with few zeros, and a huge splat, stay as they are.
!huge = tensor<1000000x1000000xf32>
func.func @f(%x: tensor<?x?xf32>, %b: none) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %full = "tfl.pseudo_const"() {value = dense<[[0.0, 1.0, 2.0, 3.0]]> : tensor<1x4xf32>} : () -> tensor<1x4xf32>
  %huge = "tfl.pseudo_const"() {value = dense<0.0> : !huge} : () -> !huge
  %y = "tfl.fully_connected"(%x, %full, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
    : (tensor<?x?xf32>, tensor<1x4xf32>, none) -> tensor<?x?xf32>
  %z = "tfl.fully_connected"(%x, %huge, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
    : (tensor<?x?xf32>, !huge, none) -> tensor<?x?xf32>
  return %y, %z : tensor<?x?xf32>, tensor<?x?xf32>
}
