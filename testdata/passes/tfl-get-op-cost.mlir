// PASSES: tfl-get-op-cost
// A hundred additions cost a fifth as much on the GPU.
func.func @f(%x: tensor<100xf32>) -> tensor<100xf32> {
  %y = tfl.add %x, %x {fused_activation_function = "NONE", tac.device = "CPU"} : tensor<100xf32>
  %z = tfl.add %y, %y {fused_activation_function = "NONE", tac.device = "GPU"} : tensor<100xf32>
  return %z : tensor<100xf32>
}

// -----

// 2 * 12 * 5 + 15 = 135 for the layer, and 27 on NNAPI; 0.3 * 0.5 * 40 for quantized copying; fixed guesses for the rest.
!q = tensor<20x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: tensor<5x4xf32>, %w: tensor<3x4xf32>, %b: tensor<3xf32>, %q: !q, %any: tensor<?xf32>)
    -> (tensor<5x3xf32>, tensor<2x20x!quant.uniform<i8:f32, 0.5>>, tensor<?xf32>) {
  %0 = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT", tac.device = "NNAPI"}
    : (tensor<5x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<5x3xf32>
  %1 = "tfl.pack"(%q, %q) {axis = 0 : i32, values_count = 2 : i32, tac.device = "CPU"} : (!q, !q) -> tensor<2x20x!quant.uniform<i8:f32, 0.5>>
  %2 = tfl.mul %any, %any {fused_activation_function = "NONE", tac.device = "CPU"} : tensor<?xf32>
  %3 = "tfl.sin"(%2) {tac.device = "GPU"} : (tensor<?xf32>) -> tensor<?xf32>
  %4 = "tfl.sin"(%3) {tac.device = "CPU"} : (tensor<?xf32>) -> tensor<?xf32>
  %5 = "tfl.sin"(%4) : (tensor<?xf32>) -> tensor<?xf32>
  return %0, %1, %5 : tensor<5x3xf32>, tensor<2x20x!quant.uniform<i8:f32, 0.5>>, tensor<?xf32>
}
