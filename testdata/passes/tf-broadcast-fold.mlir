// PASSES: tf-broadcast-fold
// The left operand goes first and may rule out the right.
func.func @f(%x: tensor<3xf32>, %s: tensor<2xi32>) -> tensor<2x3xf32> {
  %wide = "tf.BroadcastTo"(%x, %s) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = "tf.Sub"(%wide, %wide) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// Only batch dimensions of a product broadcast.
func.func @f(%a: tensor<3x2xf32>, %b: tensor<4x3x1xf32>, %s: tensor<3xi32>) -> tensor<4x2x5xf32> {
  %l = "tf.BroadcastTo"(%a, %s) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<4x3x2xf32>
  %r = "tf.BroadcastTo"(%b, %s) : (tensor<4x3x1xf32>, tensor<3xi32>) -> tensor<4x3x5xf32>
  %y = "tf.BatchMatMulV2"(%l, %r) {adj_x = true} : (tensor<4x3x2xf32>, tensor<4x3x5xf32>) -> tensor<4x2x5xf32>
  return %y : tensor<4x2x5xf32>
}
