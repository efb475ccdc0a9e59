// PASSES: tfl-compute-cost
// The subgraph costs what its ops do, but for constants and casts.
!q = tensor<10x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !q) -> tensor<10xf32> attributes {tac.device = "GPU", tac.interface_name = "f"} {
  %one = arith.constant dense<1.0> : tensor<10xf32>
  %real = "tfl.dequantize"(%x) : (!q) -> tensor<10xf32>
  %sum = tfl.add %real, %one {fused_activation_function = "NONE"} : tensor<10xf32>
  %square = tfl.mul %sum, %sum {fused_activation_function = "NONE"} : tensor<10xf32>
  return %square : tensor<10xf32>
}

// -----

func.func @f() attributes {tac.interface_name = "f"} {
  return
}
