// PASSES: tfl-get-alternative-subgraph{device-specs=GPU}
// The GPU gets a copy in which the subtraction is an addition.
func.func private @func_0_CPU_FLOAT(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32>
    attributes {tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "func_0"} {
  %z = tfl.sub %x, %y {fused_activation_function = "NONE"} : tensor<4xf32>
  return %z : tensor<4xf32>
}

// -----

// A quantized subgraph gets float copies, with no casts inside and a float bias. The GPU's is dropped, since it has no sum.
!q = tensor<1x2x!quant.uniform<i8:f32, 0.5>>
!r = tensor<1x2x!quant.uniform<i8:f32, 0.25>>
!w = tensor<2x2x!quant.uniform<i8:f32:0, {1.0, 2.0}>>
!b = tensor<2x!quant.uniform<i32:f32:0, {0.5, 1.0}>>
func.func private @g_CPU_QUANTIZED_INT8(%x: !q, %w: !w, %axis: tensor<i32>) -> !r
    attributes {tac.device = "CPU", tac.inference_type = "QUANTIZED_INT8", tac.interface_name = "g"} {
  %b = "tfl.pseudo_qconst"() {qtype = !b, value = dense<3> : tensor<2xi32>} : () -> !b
  %y = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!q, !w, !b) -> !q
  %finer = "tfl.quantize"(%y) {qtype = !r} : (!q) -> !r
  %sum = "tfl.sum"(%finer, %axis) {keep_dims = true} : (!r, tensor<i32>) -> !r
  return %sum : !r
}

// -----

func.func @f() attributes {tac.device = "CPU", tac.interface_name = "f"} {
  return
}

// -----

// PASSES: tfl-get-alternative-subgraph
func.func @f() {
  return
}
