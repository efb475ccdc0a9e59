// PASSES: tf-stack-ops-decomposition
// A push writes the buffer and counts up.
!stack = tensor<!tf_type.resource>
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %most = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %stack = "tf.StackV2"(%most) {elem_type = f32} : (tensor<i32>) -> !stack
  %y = "tf.StackPushV2"(%stack, %x) : (!stack, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// The element's shape is found in a callee, which is changed once for its two calls.
!v = tensor<2xf32>
!stack = tensor<!tf_type.resource>
func.func @main(%x: !v, %y: !v) -> !v {
  %most = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.StackV2"(%most) {elem_type = f32} : (tensor<i32>) -> !stack
  %1:2 = call @push(%0, %x) : (!stack, !v) -> (!stack, !v)
  %2:2 = call @push(%1#0, %y) : (!stack, !v) -> (!stack, !v)
  %top = "tf.StackPopV2"(%2#0) : (!stack) -> !v
  "tf.StackCloseV2"(%0) : (!stack) -> ()
  return %top : !v
}
func.func private @push(%stack: !stack, %x: !v) -> (!stack, !v) {
  %y = "tf.StackPushV2"(%stack, %x) : (!stack, !v) -> !v
  return %stack, %y : !stack, !v
}

// -----

// A second stack learns its element from a callee that the first has changed.
!stack = tensor<!tf_type.resource>
func.func @main(%x: tensor<f32>) {
  %most = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.StackV2"(%most) {elem_type = f32} : (tensor<i32>) -> !stack
  %a = call @push(%0, %x) : (!stack, tensor<f32>) -> tensor<f32>
  %1 = "tf.StackV2"(%most) {elem_type = f32} : (tensor<i32>) -> !stack
  %b = call @push(%1, %x) : (!stack, tensor<f32>) -> tensor<f32>
  return
}
func.func private @push(%stack: !stack, %x: tensor<f32>) -> tensor<f32> {
  %y = "tf.StackPushV2"(%stack, %x) : (!stack, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
