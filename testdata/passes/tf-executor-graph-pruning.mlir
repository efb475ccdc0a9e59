// PASSES: tf-executor-graph-pruning
// Nothing waits for the Exp, but a check always runs.
func.func @f(%x: tensor<f32>) -> tensor<f32> {
  %y = tf_executor.graph {
    %neg, %c0 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    %exp, %c1 = tf_executor.island wraps "tf.Exp"(%x) : (tensor<f32>) -> tensor<f32>
    %ok, %c2 = tf_executor.island wraps "tf.CheckNumerics"(%x) {message = "x"} : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %neg : tensor<f32>
  }
  return %y : tensor<f32>
}

// -----

// PASSES: tf-executor-graph-pruning{ops-to-preserve=tf.OutfeedEnqueue}
// A preserved op keeps what it needs.
func.func @f(%x: tensor<f32>) {
  tf_executor.graph {
    %neg, %c0 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    %c1 = tf_executor.island wraps "tf.OutfeedEnqueue"(%neg) : (tensor<f32>) -> ()
    %c2 = tf_executor.island(%c1) wraps "tf.NoOp"() : () -> ()
    tf_executor.fetch
  }
  return
}
