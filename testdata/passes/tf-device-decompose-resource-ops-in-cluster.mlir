// PASSES: tf-device-decompose-resource-ops-in-cluster
// Only the update in the cluster is decomposed.
!var = tensor<!tf_type.resource<tensor<f32>>>
func.func @f(%v: !var, %x: tensor<f32>) {
  "tf.AssignAddVariableOp"(%v, %x) : (!var, tensor<f32>) -> ()
  "tf_device.cluster"() ({
    "tf.AssignSubVariableOp"(%v, %x) : (!var, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// -----

// So is one in a function that the cluster calls.
!var = tensor<!tf_type.resource<tensor<f32>>>
func.func @f(%v: !var, %x: tensor<f32>) {
  "tf_device.cluster"() ({
    func.call @add(%v, %x) : (!var, tensor<f32>) -> ()
    tf_device.return
  }) : () -> ()
  return
}
func.func private @add(%v: !var, %x: tensor<f32>) {
  "tf.AssignAddVariableOp"(%v, %x) : (!var, tensor<f32>) -> ()
  return
}
