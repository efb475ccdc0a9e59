// PASSES: constant-op-device-assignment
// Each device gets a copy.
func.func @f() -> (tensor<f32>, tensor<f32>) {
  %c = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %a = "tf.Neg"(%c) {device = "/CPU:0"} : (tensor<f32>) -> tensor<f32>
  %b = "tf.Exp"(%c) {device = "/GPU:0"} : (tensor<f32>) -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}

// -----

// A user with no device keeps the original, and a constant that has a device is left alone.
func.func @f() -> (tensor<f32>, tensor<f32>) {
  %c = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %d = "tf.Const"() {value = dense<4.0> : tensor<f32>, device = "/CPU:1"} : () -> tensor<f32>
  %a = "tf.Mul"(%c, %d) {device = "/CPU:0"} : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %a, %c : tensor<f32>, tensor<f32>
}
