// PASSES: tfl-lower-lists
// A list becomes a tensor with a row for each item.
!list = tensor<!tf_type.variant<tensor<2xf32>>>
func.func @main(%x: tensor<2xf32>, %i: tensor<i32>) -> tensor<3x2xf32> {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %empty = "tf.TensorListReserve"(%shape, %three) : (tensor<1xi32>, tensor<i32>) -> !list
  %list = "tf.TensorListSetItem"(%empty, %i, %x) : (!list, tensor<i32>, tensor<2xf32>) -> !list
  %rows = "tf.TensorListStack"(%list, %shape) : (!list, tensor<1xi32>) -> tensor<3x2xf32>
  return %rows : tensor<3x2xf32>
}

// -----
// One that grows and shrinks has an open length.
!list = tensor<!tf_type.variant<tensor<2xf32>>>
func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<?x2xf32>, tensor<2xf32>, tensor<i32>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %four = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %a = "tf.EmptyTensorList"(%shape, %four) : (tensor<1xi32>, tensor<i32>) -> !list
  %b = "tf.TensorListPushBack"(%a, %x) : (!list, tensor<2xf32>) -> !list
  %c = "tf.TensorListPushBack"(%b, %y) : (!list, tensor<2xf32>) -> !list
  %d, %last = "tf.TensorListPopBack"(%c, %shape) : (!list, tensor<1xi32>) -> (!list, tensor<2xf32>)
  %e = "tf.TensorListResize"(%d, %four) : (!list, tensor<i32>) -> !list
  %rows = "tf.TensorListStack"(%e, %shape) : (!list, tensor<1xi32>) -> tensor<?x2xf32>
  %length = "tf.TensorListLength"(%d) : (!list) -> tensor<i32>
  return %rows, %last, %length : tensor<?x2xf32>, tensor<2xf32>, tensor<i32>
}

// -----
// Refused: the items have no static shape.
!list = tensor<!tf_type.variant<tensor<?xf32>>>
func.func @main(%shape: tensor<1xi32>, %n: tensor<i32>) -> tensor<?x?xf32> {
  %list = "tf.TensorListReserve"(%shape, %n) : (tensor<1xi32>, tensor<i32>) -> !list
  %rows = "tf.TensorListStack"(%list, %shape) : (!list, tensor<1xi32>) -> tensor<?x?xf32>
  return %rows : tensor<?x?xf32>
}
