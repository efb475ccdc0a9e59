// PASSES: tfl-legalize-tf-while
// The regions call the two functions, for `inline` to bring in.
func.func @main(%more: tensor<i1>) -> tensor<i1> {
  %last = "tf.While"(%more) {cond = @same, body = @same, is_stateless = true} : (tensor<i1>) -> tensor<i1>
  return %last : tensor<i1>
}
func.func private @same(%more: tensor<i1>) -> tensor<i1> {
  return %more : tensor<i1>
}

// -----
// Values are cast where the functions' types are not the loop's.
func.func @main(%n: tensor<i32>) -> tensor<i32> {
  %last = "tf.While"(%n) {cond = @goes_on, body = @step, is_stateless = false} : (tensor<i32>) -> tensor<i32>
  return %last : tensor<i32>
}
func.func private @goes_on(%n: tensor<*xi32>) -> tensor<*xi1> {
  %less = "tf.Less"(%n, %n) : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi1>
  return %less : tensor<*xi1>
}
func.func private @step(%n: tensor<*xi32>) -> tensor<*xi32> {
  return %n : tensor<*xi32>
}
