// PASSES: tf-tpu-merge-variables-with-execute
// The variable stays on its device.
!var = tensor<!tf_type.resource<tensor<f32>>>
func.func @f(%v: !var {tf.device = "/TPU:0"}, %key: tensor<3x!tf_type.string>) {
  %old = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
  %new = "tf_device.launch"() ({
    %y = "tf.TPUExecute"(%old, %key) : (tensor<f32>, tensor<3x!tf_type.string>) -> tensor<f32>
    tf_device.return %y : tensor<f32>
  }) {device = "/TPU:0"} : () -> tensor<f32>
  "tf.AssignVariableOp"(%v, %new) : (!var, tensor<f32>) -> ()
  return
}

// -----

// `@reset` writes `a` after its read, by a handle of its own. `b` is read again before its update.
!f = tensor<f32>
!var = tensor<!tf_type.resource<!f>>
func.func @f(%x: !f, %key: tensor<3x!tf_type.string>) -> !f {
  %a = "tf.VarHandleOp"() {shared_name = "a", device = "/TPU:0"} : () -> !var
  %b = "tf.VarHandleOp"() {shared_name = "b", device = "/TPU:0"} : () -> !var
  %0 = "tf.ReadVariableOp"(%a) : (!var) -> !f
  %1 = "tf.ReadVariableOp"(%b) : (!var) -> !f
  call @reset(%x) : (!f) -> ()
  %new = "tf_device.launch"() ({
    %y = "tf.TPUExecute"(%0, %1, %key) : (!f, !f, tensor<3x!tf_type.string>) -> !f
    tf_device.return %y : !f
  }) {device = "/TPU:0"} : () -> !f
  %old = "tf.ReadVariableOp"(%b) : (!var) -> !f
  "tf.AssignVariableOp"(%b, %new) : (!var, !f) -> ()
  return %old : !f
}
func.func private @reset(%x: !f) {
  %a = "tf.VarHandleOp"() {shared_name = "a", device = "/TPU:0"} : () -> !var
  "tf.AssignVariableOp"(%a, %x) : (!var, !f) -> ()
  return
}
