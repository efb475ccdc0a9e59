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
