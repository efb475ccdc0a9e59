// PASSES: tf-executor-structure-control-flow
// The nodes between a Switch and a Merge become the regions of a branch.
func.func @main(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> attributes {tf.entry_function = {}} {
  %y = tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : tensor<f32>
    %neg, %c1 = tf_executor.island wraps "tf.Neg"(%no) : (tensor<f32>) -> tensor<f32>
    %either, %index, %c2 = tf_executor.Merge %neg, %yes : tensor<f32>
    tf_executor.fetch %either : tensor<f32>
  }
  return %y : tensor<f32>
}

// -----
// A branch within a loop, with a constant that only its control input ties to one side.
func.func @main(%x: tensor<f32>) -> tensor<f32> attributes {tf.entry_function = {}} {
  %y = tf_executor.graph {
    %again, %token, %c0 = tf_executor.NextIteration.Source : tensor<f32>
    %first, %c1 = tf_executor.Enter %x frame "f" : tensor<f32>
    %now, %i, %c2 = tf_executor.Merge %first, %again : tensor<f32>
    %three, %c3 = tf_executor.island(%c2) wraps "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
    %small, %c4 = tf_executor.island wraps "tf.Less"(%now, %three) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %goes, %c5 = tf_executor.LoopCond %small : tensor<i1>
    %last, %round, %c6 = tf_executor.Switch %now, %goes : tensor<f32>
    %out, %c7 = tf_executor.Exit %last : tensor<f32>
    %square, %c8 = tf_executor.island wraps "tf.Square"(%round) : (tensor<f32>) -> tensor<f32>
    %far, %c9 = tf_executor.island wraps "tf.Greater"(%square, %three) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %no, %yes, %c10 = tf_executor.Switch %square, %far : tensor<f32>
    %pivot, %c11 = tf_executor.island wraps "tf.Identity"(%no) : (tensor<f32>) -> tensor<f32>
    %two, %c12 = tf_executor.island(%c11) wraps "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
    %next, %j, %c13 = tf_executor.Merge %yes, %two : tensor<f32>
    tf_executor.NextIteration.Sink[%token] %next : tensor<f32>
    tf_executor.fetch %out : tensor<f32>
  }
  return %y : tensor<f32>
}

// -----
// Refused: the fetch may be dead.
func.func @main(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %y = tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : tensor<f32>
    // expected-warning @+1 {{may be dead}}
    tf_executor.fetch %yes : tensor<f32>
  }
  return %y : tensor<f32>
}
