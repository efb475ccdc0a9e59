// PASSES: tf-stablehlo-fold-constant-transpose
// Only floats of 32 bits are transposed.
func.func @main() -> (tensor<2x2xf32>, tensor<2x2xi8>) {
  %weights = stablehlo.constant dense<[[1.5, 2.5], [3.5, 4.5]]> : tensor<2x2xf32>
  %0 = stablehlo.transpose %weights, dims = [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %table = stablehlo.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %1 = stablehlo.transpose %table, dims = [1, 0] : (tensor<2x2xi8>) -> tensor<2x2xi8>
  return %0, %1 : tensor<2x2xf32>, tensor<2x2xi8>
}
