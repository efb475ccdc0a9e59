// PASSES: transpose-commute-ops
// The padding moves to the axes that the transpose starts from.
func.func @main(%x: tensor<2x3x4xf32>, %zero: tensor<f32>) -> tensor<6x2x3xf32> {
  %0 = stablehlo.transpose %x, dims = [2, 0, 1] : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  %1 = stablehlo.pad %0, %zero, low = [2, 0, 0], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<4x2x3xf32>, tensor<f32>) -> tensor<6x2x3xf32>
  return %1 : tensor<6x2x3xf32>
}
// -----
func.func @window(%x: tensor<2x3x6xf32>, %init: tensor<f32>) -> tensor<3x2x3xf32> {
  %0 = stablehlo.transpose %x, dims = [2, 0, 1] : (tensor<2x3x6xf32>) -> tensor<6x2x3xf32>
  %1 = "stablehlo.reduce_window"(%0, %init) <{padding = dense<[[1, 0], [0, 0], [0, 0]]> : tensor<3x2xi64>, window_dimensions = array<i64: 3, 1, 1>, window_strides = array<i64: 2, 1, 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %2 = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %2 : tensor<f32>
  }) : (tensor<6x2x3xf32>, tensor<f32>) -> tensor<3x2x3xf32>
  return %1 : tensor<3x2x3xf32>
}
// -----
func.func @shared(%x: tensor<2x3xf32>, %zero: tensor<f32>) -> (tensor<3x2xf32>, tensor<4x2xf32>) {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.pad %0, %zero, low = [1, 0], high = [0, 0], interior = [0, 0] : (tensor<3x2xf32>, tensor<f32>) -> tensor<4x2xf32>
  return %0, %1 : tensor<3x2xf32>, tensor<4x2xf32>
}
