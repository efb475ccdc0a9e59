// PASSES: tfl-open-calls
// The branches are called from regions, and may be inlined there.
func.func @main(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %y = "tf.If"(%p, %x) {then_branch = @same, else_branch = @same, is_stateless = true} : (tensor<i1>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
func.func private @same(%x: tensor<f32>) -> tensor<f32> attributes {tf._noinline = true} {
  return %x : tensor<f32>
}
