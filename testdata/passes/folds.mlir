// PASSES: tf-broadcast-fold
// Shapes and neutral elements fold.
func.func @f(%x: tensor<2x3xf32>, %y: tensor<?xf32>) {
  %one = "tf.Const"() {value = dense<1.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %same = "tf.Mul"(%one, %x) : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %wider = "tf.Mul"(%y, %one) : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  %shape = "tf.Shape"(%same) : (tensor<2x3xf32>) -> tensor<2xi32>
  %ones = "tf.BroadcastTo"(%one, %shape) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  "my.use"(%same, %wider, %ones) : (tensor<2x3xf32>, tensor<?xf32>, tensor<2x3xf32>) -> ()
  return
}
// -----
// PASSES: canonicalize
func.func @long_range() -> (tensor<1000000xi32>, tensor<?xi32>) {
  %start = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %limit = "tf.Const"() {value = dense<1000000> : tensor<i32>} : () -> tensor<i32>
  %step = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %sized = "tf.Range"(%start, %limit, %step) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1000000xi32>
  %unsized = "tf.Range"(%start, %limit, %step) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  return %sized, %unsized : tensor<1000000xi32>, tensor<?xi32>
}
