// PASSES: stablehlo-canonicalize-dynamism
func.func @main(%x: tensor<2x2xf32>) -> (tensor<4xf32>, tensor<4xi32>) {
  %shape = stablehlo.constant dense<4> : tensor<1xi64>
  %flat = stablehlo.dynamic_reshape %x, %shape : (tensor<2x2xf32>, tensor<1xi64>) -> tensor<4xf32>
  %count = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi64>) -> tensor<4xi32>
  return %flat, %count : tensor<4xf32>, tensor<4xi32>
}
