// PASSES: canonicalize
// MHLO is folded and simplified, and StableHLO is not.
func.func @main(%x: tensor<2x3xf32>) -> (tensor<6xf32>, tensor<2xi32>, tensor<2x3xf32>) {
  %one = mhlo.constant dense<1.0> : tensor<2x3xf32>
  %0 = mhlo.multiply %one, %x : tensor<2x3xf32>
  %1 = "mhlo.broadcast_in_dim"(%0) {broadcast_dimensions = dense<[0, 2]> : tensor<2xi64>} : (tensor<2x3xf32>) -> tensor<2x1x3xf32>
  %2 = mhlo.reshape %1 : (tensor<2x1x3xf32>) -> tensor<6xf32>
  %c = mhlo.constant dense<[3, 4]> : tensor<2xi32>
  %3 = mhlo.multiply %c, %c : tensor<2xi32>
  %4 = stablehlo.multiply %one, %x : tensor<2x3xf32>
  return %2, %3, %4 : tensor<6xf32>, tensor<2xi32>, tensor<2x3xf32>
}
