// PASSES: stablehlo-refine-arguments{types=tensor<3xf32>,tensor<f32>}
func.func @main(%x: tensor<?xf32>, %same: tensor<f32>) -> tensor<?xf32> {
  %y = stablehlo.negate %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
