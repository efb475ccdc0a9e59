// PASSES: tfl-legalize-tensorlist
// A list that is made, grown and stacked.
func.func @main(%shape: tensor<1xi32>, %most: tensor<i32>, %x: tensor<2xf32>) -> tensor<?x2xf32> {
  %0 = "tf.EmptyTensorList"(%shape, %most) : (tensor<1xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  %1 = "tf.TensorListPushBack"(%0, %x) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  %2 = "tf.TensorListStack"(%1, %shape) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<1xi32>) -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}
// -----
// One op that TFLite lacks keeps all lists of the module as they are.
func.func @sum(%a: tensor<!tf_type.variant<tensor<2xf32>>>, %b: tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<!tf_type.variant<tensor<2xf32>>> {
  %0 = "tf.AddN"(%a, %b) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  return %0 : tensor<!tf_type.variant<tensor<2xf32>>>
}
func.func @resize(%a: tensor<!tf_type.variant<tensor<2xf32>>>, %size: tensor<i32>) -> tensor<!tf_type.variant<tensor<2xf32>>> {
  %0 = "tf.TensorListResize"(%a, %size) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  return %0 : tensor<!tf_type.variant<tensor<2xf32>>>
}
