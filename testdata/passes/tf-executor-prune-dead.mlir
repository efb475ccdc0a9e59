// PASSES: tf-executor-prune-dead
// The sum needs both sides of one Switch, so it never runs.
func.func @f(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %y = tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : tensor<f32>
    %sum, %c1 = tf_executor.island wraps "tf.AddV2"(%no, %yes) : (tensor<f32>, tensor<f32>) -> tensor<f32> // expected-warning {{never runs}}
    %any, %which, %c2 = tf_executor.Merge %no, %sum, %yes
      : (tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<i32>, !tf_executor.control)
    tf_executor.fetch %any : tensor<f32>
  }
  return %y : tensor<f32>
}

// -----

// The inputs of a Merge keep their places if its index is used.
func.func @f(%x: tensor<f32>) -> tensor<i32> {
  %y = tf_executor.graph {
    %true, %c = tf_executor.island wraps "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
    %no, %yes, %c0 = tf_executor.Switch %x, %true : tensor<f32> // expected-warning {{is never live}}
    %neg, %c1 = tf_executor.island wraps "tf.Neg"(%no) : (tensor<f32>) -> tensor<f32>
    %exp, %c2 = tf_executor.island wraps "tf.Exp"(%neg) : (tensor<f32>) -> tensor<f32>
    %any, %which, %c3 = tf_executor.Merge %neg, %yes : tensor<f32>
    tf_executor.fetch %which : tensor<i32>
  }
  return %y : tensor<i32>
}
