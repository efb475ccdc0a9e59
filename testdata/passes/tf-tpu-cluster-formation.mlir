// PASSES: tf-tpu-cluster-formation
// The marked op becomes a cluster that runs on two replicas.
!f = tensor<f32>
func.func @f(%a: !f, %b: !f) -> (!f, !f) {
  "tf.TPUReplicateMetadata"() {_replication_info = "step", num_replicas = 2} : () -> ()
  %x = "tf.TPUReplicatedInput"(%a, %b) : (!f, !f) -> !f
  %y = "tf.Exp"(%x) {_replication_info = "step", _xla_compile_device_type = "TPU"} : (!f) -> !f
  %each:2 = "tf.TPUReplicatedOutput"(%y) : (!f) -> (!f, !f)
  return %each#0, %each#1 : !f, !f
}

// -----

// A read of what the cluster writes moves after it, even through a call. That of another variable stays.
!f = tensor<f32>
!var = tensor<!tf_type.resource<!f>>
func.func @f(%v: !var, %w: !var, %x: !f) -> (!f, !f) {
  "tf.TPUReplicateMetadata"() {_replication_info = "step", num_replicas = 1} : () -> ()
  "tf.AssignVariableOp"(%v, %x) {_replication_info = "step", _xla_compile_device_type = "TPU"} : (!var, !f) -> ()
  %same = "tf.Identity"(%v) : (!var) -> !var
  %new = call @read(%same) : (!var) -> !f
  %other = call @read(%w) : (!var) -> !f
  %y = "tf.Exp"(%other) {_replication_info = "step", _xla_compile_device_type = "TPU"} : (!f) -> !f
  return %new, %y : !f, !f
}
func.func private @read(%v: !var) -> !f {
  %x = "tf.ReadVariableOp"(%v) : (!var) -> !f
  return %x : !f
}

// -----

// A value cannot leave the cluster and come back.
!f = tensor<f32>
func.func @f(%x: !f) -> !f {
  "tf.TPUReplicateMetadata"() {_replication_info = "step", num_replicas = 1} : () -> ()
  %0 = "tf.Exp"(%x) {_replication_info = "step", _xla_compile_device_type = "TPU"} : (!f) -> !f
  %1 = "tf.Neg"(%0) : (!f) -> !f
  %2 = "tf.Abs"(%1) : (!f) -> !f
  %3 = "tf.Log"(%2) {_replication_info = "step", _xla_compile_device_type = "TPU"} : (!f) -> !f
  return %3 : !f
}
