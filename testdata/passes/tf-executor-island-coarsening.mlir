// PASSES: tf-executor-island-coarsening
// A chain of islands becomes one.
func.func @f(%x: tensor<f32>) -> tensor<f32> {
  %y = tf_executor.graph {
    %neg, %c0 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    %exp, %c1 = tf_executor.island wraps "tf.Exp"(%neg) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %exp : tensor<f32>
  }
  return %y : tensor<f32>
}

// -----

// The Neg runs in every case, so it joins neither branch.
!f = tensor<f32>
func.func @f(%x: !f, %p: tensor<i1>) -> !f {
  %y = tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : !f
    %neg, %c1 = tf_executor.island wraps "tf.Neg"(%x) : (!f) -> !f
    %sum, %c2 = tf_executor.island wraps "tf.AddV2"(%neg, %no) : (!f, !f) -> !f
    %mul, %c3 = tf_executor.island wraps "tf.Mul"(%neg, %yes) : (!f, !f) -> !f
    %exp, %c4 = tf_executor.island wraps "tf.Exp"(%mul) : (!f) -> !f
    %any, %which, %c5 = tf_executor.Merge %sum, %exp : !f
    tf_executor.fetch %any : !f
  }
  return %y : !f
}
