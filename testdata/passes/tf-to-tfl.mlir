// PASSES: tf-to-tfl
// A convolution, its batch norm and its activation become one op.
func.func @main(%x: tensor<1x2x2x1xf32>) -> tensor<1x2x2x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[4.0, 8.0]]]]> : tensor<1x1x1x2xf32>} : () -> tensor<1x1x1x2xf32>
  %v = "tf.Const"() {value = dense<[3.0, 15.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %y = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<1x2x2x1xf32>, tensor<1x1x1x2xf32>) -> tensor<1x2x2x2xf32>
  %norm:6 = "tf.FusedBatchNormV3"(%y, %v, %v, %v, %v) {epsilon = 1.0 : f32, is_training = false}
      : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
      -> (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  %z = "tf.Relu6"(%norm#0) : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %z : tensor<1x2x2x2xf32>
}

// -----
// Shapes are inferred, and a loop's functions are brought into its regions.
module attributes {tf.versions = {producer = 1 : i32}} {
  func.func @main(%x: tensor<f32>) -> tensor<*xf32> {
    %y = "tf.While"(%x) {cond = @is_small, body = @grow, is_stateless = true} : (tensor<f32>) -> tensor<*xf32>
    return %y : tensor<*xf32>
  }
  func.func @is_small(%x: tensor<*xf32>) -> tensor<*xi1> {
    %limit = "tf.Const"() {value = dense<9.0> : tensor<f32>} : () -> tensor<f32>
    %less = "tf.Less"(%x, %limit) : (tensor<*xf32>, tensor<f32>) -> tensor<*xi1>
    return %less : tensor<*xi1>
  }
  func.func @grow(%x: tensor<*xf32>) -> tensor<*xf32> {
    %y = "tf.Exp"(%x) : (tensor<*xf32>) -> tensor<*xf32>
    return %y : tensor<*xf32>
  }
}
