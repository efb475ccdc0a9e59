// PASSES: tf-tpu-space-to-depth-pass
// The convolution gets 12 channels in place of 3, and no stride.
!w = tensor<3x3x3x4xf32>
!y = tensor<1x4x4x4xf32>
func.func @f(%x: tensor<1x8x8x3xf32>, %w: !w) -> !y {
  %y = "tf_device.cluster_func"(%x, %w) {func = @stem} : (tensor<1x8x8x3xf32>, !w) -> !y
  return %y : !y
}
func.func private @stem(%x: tensor<1x8x8x3xf32>, %w: !w) -> !y {
  %y = "tf.Conv2D"(%x, %w) {strides = [1, 2, 2, 1], padding = "SAME"} : (tensor<1x8x8x3xf32>, !w) -> !y
  return %y : !y
}

// -----

// The window is shifted to start with a block, and the gradient is shifted back.
!x = tensor<2x6x8x1xf32>
!p = tensor<2x8x12x1xf32>
!w = tensor<3x5x1x2xf32>
!y = tensor<2x3x4x2xf32>
func.func @f(%x: !x, %w: !w) -> !w {
  %dw = "tf_device.cluster_func"(%x, %w) {func = @step} : (!x, !w) -> !w
  return %dw : !w
}
func.func private @step(%x: !x, %w: !w) -> !w {
  %edge = "tf.Const"() {value = dense<[[0, 0], [1, 1], [2, 2], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %sizes = "tf.Shape"(%w) : (!w) -> tensor<4xi32>
  %p = "tf.Pad"(%x, %edge) : (!x, tensor<4x2xi32>) -> !p
  %y = "tf.Conv2D"(%p, %w) {strides = [1, 2, 2, 1], padding = "VALID"} : (!p, !w) -> !y
  %dw = "tf.Conv2DBackpropFilter"(%p, %sizes, %y) {strides = [1, 2, 2, 1], padding = "VALID"} : (!p, tensor<4xi32>, !y) -> !w
  return %dw : !w
}
