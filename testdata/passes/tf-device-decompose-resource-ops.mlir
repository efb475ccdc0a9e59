// PASSES: tf-device-decompose-resource-ops
// A step of gradient descent.
!var = tensor<!tf_type.resource<tensor<3xf32>>>
func.func @f(%w: !var, %rate: tensor<f32>, %gradient: tensor<3xf32>) {
  "tf.ResourceApplyGradientDescent"(%w, %rate, %gradient) : (!var, tensor<f32>, tensor<3xf32>) -> ()
  return
}

// -----

// Optimizers with state.
!s = tensor<f32>
!v = tensor<3xf32>
!var = tensor<!tf_type.resource<!v>>
func.func @adam(%w: !var, %m: !var, %n: !var, %a: !s, %b: !s, %c: !s, %g: !v) {
  "tf.ResourceApplyAdam"(%w, %m, %n, %a, %b, %c, %a, %b, %c, %g) {use_nesterov = true} : (!var, !var, !var, !s, !s, !s, !s, !s, !s, !v) -> ()
  return
}
func.func @keras(%w: !var, %m: !var, %rate: !s, %momentum: !s, %g: !v) {
  "tf.ResourceApplyKerasMomentum"(%w, %m, %rate, %g, %momentum) {use_nesterov = true} : (!var, !var, !s, !v, !s) -> ()
  return
}
func.func @ftrl(%w: !var, %n: !var, %z: !var, %g: !v, %rate: !s, %l1: !s, %l2: !s, %shrinkage: !s, %power: !s) {
  "tf.ResourceApplyFtrlV2"(%w, %n, %z, %g, %rate, %l1, %l2, %shrinkage, %power) {multiply_linear_by_lr = true} : (!var, !var, !var, !v, !s, !s, !s, !s, !s) -> ()
  return
}

// -----

// The counter of ThreeFry has one word. Philox needs two, which this state lacks.
!var = tensor<!tf_type.resource<tensor<2xi64>>>
func.func @f(%state: !var, %delta: tensor<ui64>) -> (tensor<3xi64>, tensor<3xi64>) {
  %philox = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %threefry = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.RngReadAndSkip"(%state, %threefry, %delta) : (!var, tensor<i32>, tensor<ui64>) -> tensor<3xi64>
  %1 = "tf.RngReadAndSkip"(%state, %philox, %delta) : (!var, tensor<i32>, tensor<ui64>) -> tensor<3xi64>
  return %0, %1 : tensor<3xi64>, tensor<3xi64>
}

// -----

// Rows of a table.
!var = tensor<!tf_type.resource<tensor<5x2xf32>>>
func.func @f(%table: !var, %rows: tensor<3xi32>) {
  %picked = "tf.ResourceGather"(%table, %rows) : (!var, tensor<3xi32>) -> tensor<3x2xf32>
  "tf.ResourceScatterAdd"(%table, %rows, %picked) : (!var, tensor<3xi32>, tensor<3x2xf32>) -> ()
  return
}
