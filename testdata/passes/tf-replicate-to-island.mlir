// PASSES: tf-replicate-to-island
// Each replica gets an island, with its own input.
func.func @f(%a: tensor<f32>, %b: tensor<f32>) {
  tf_executor.graph {
    %done = tf_executor.island wraps tf_device.replicate([%a, %b] as %x: tensor<f32>) {n = 2 : i32} {
      "tf.OutfeedEnqueue"(%x) : (tensor<f32>) -> ()
    }
    tf_executor.fetch
  }
  return
}

// -----

// PASSES: tf-replicate-to-island{legacy-graph-export=false}
// Once the ops are apart, a read still waits for the write of its variable.
!f = tensor<f32>
!var = tensor<!tf_type.resource<!f>>
func.func @f(%v: !var, %w: !var, %x: !f) -> (!f, !f) {
  %y:2 = tf_executor.graph {
    %i:3 = tf_executor.island {
      %r:2 = tf_device.replicate([%v, %w] as %own: !var, %x as %same: !f) {n = 2 : i32, devices = {CORE = ["/TPU:0", "/TPU:1"]}} {
        "tf_device.launch"() ({
          "tf.AssignVariableOp"(%own, %same) : (!var, !f) -> ()
          tf_device.return
        }) {device = "CORE"} : () -> ()
        %new = "tf.ReadVariableOp"(%own) : (!var) -> !f
        tf_device.return %new : !f
      }
      tf_executor.yield %r#0, %r#1 : !f, !f
    }
    tf_executor.fetch %i#0, %i#1 : !f, !f
  }
  return %y#0, %y#1 : !f, !f
}
