// PASSES: tfl-optimize-functional-ops
// The condition is constant, so the branch takes the op's place.
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %yes = arith.constant dense<true> : tensor<i1>
  %y = "tf.If"(%yes, %x) {then_branch = @negate, else_branch = @negate, is_stateless = true} : (tensor<i1>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
func.func private @negate(%x: tensor<f32>) -> tensor<f32> {
  %y = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----
// An unused op goes only if its branches have no effect.
func.func @main(%p: tensor<i1>, %x: tensor<f32>) {
  "tf.If"(%p, %x) {then_branch = @quiet, else_branch = @quiet, is_stateless = false} : (tensor<i1>, tensor<f32>) -> ()
  "tf.If"(%p, %x) {then_branch = @quiet, else_branch = @loud, is_stateless = false} : (tensor<i1>, tensor<f32>) -> ()
  return
}
func.func private @quiet(%x: tensor<f32>) {
  return
}
func.func private @loud(%x: tensor<f32>) {
  "tf.Announce"(%x) : (tensor<f32>) -> ()
  return
}

// -----
// A function that is called keeps its type, and one that branches to itself is not copied into itself.
func.func @called(%x: tensor<2xf32>) -> tensor<2xf32> {
  %no = arith.constant dense<false> : tensor<i1>
  %y = "tf.If"(%no, %x) {then_branch = @called, else_branch = @vague, is_stateless = true} : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  %z = "tf.If"(%no, %y) {then_branch = @vague, else_branch = @called, is_stateless = true} : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  %w = "tf.If"(%no, %z) {then_branch = @called, else_branch = @vague, is_stateless = true} : (tensor<i1>, tensor<2xf32>) -> tensor<2xf32>
  return %w : tensor<2xf32>
}
func.func private @vague(%x: tensor<*xf32>) -> tensor<*xf32> {
  %y = "tf.Exp"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
