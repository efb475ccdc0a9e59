// PASSES: tf-move-transposes
// The transpose moves above the Relu.
func.func @f(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %flip = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %r = "tf.Relu"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %y = "tf.Transpose"(%r, %flip) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// -----

// PASSES: tf-move-transposes{direction=end}
// A mean ends a transpose, unless it keeps its dimensions or those that remain are reordered.
!t = tensor<4x2x3xf32>
func.func @f(%x: tensor<2x3x4xf32>) -> (tensor<2x3xf32>, tensor<4x2x1xf32>, tensor<4x2xf32>) {
  %turn = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %first = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %last = "tf.Const"() {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %t = "tf.Transpose"(%x, %turn) : (tensor<2x3x4xf32>, tensor<3xi32>) -> !t
  %0 = "tf.Mean"(%t, %first) : (!t, tensor<1xi32>) -> tensor<2x3xf32>
  %1 = "tf.Mean"(%t, %last) {keep_dims = true} : (!t, tensor<1xi32>) -> tensor<4x2x1xf32>
  %2 = "tf.Mean"(%t, %last) : (!t, tensor<1xi32>) -> tensor<4x2xf32>
  return %0, %1, %2 : tensor<2x3xf32>, tensor<4x2x1xf32>, tensor<4x2xf32>
}

// -----

// Past a Pad, the transpose meets its inverse.
func.func @f(%x: tensor<2x3x4xf32>) -> tensor<2x3x7xf32> {
  %turn = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %back = "tf.Const"() {value = dense<[1, 2, 0]> : tensor<3xi32>} : () -> tensor<3xi32>
  %edge = "tf.Const"() {value = dense<[[1, 2], [0, 0], [0, 0]]> : tensor<3x2xi64>} : () -> tensor<3x2xi64>
  %t = "tf.Transpose"(%x, %turn) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  %p = "tf.Pad"(%t, %edge) : (tensor<4x2x3xf32>, tensor<3x2xi64>) -> tensor<7x2x3xf32>
  %y = "tf.Transpose"(%p, %back) : (tensor<7x2x3xf32>, tensor<3xi32>) -> tensor<2x3x7xf32>
  return %y : tensor<2x3x7xf32>
}
