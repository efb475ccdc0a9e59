// PASSES: tf-tensor-list-ops-decomposition
// Reading a list is a slice of its buffer.
!list = tensor<!tf_type.variant<tensor<2xf32>>>
func.func @main(%rows: tensor<3x2xf32>, %shape: tensor<1xi32>) -> tensor<2xf32> {
  %second = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %list = "tf.TensorListFromTensor"(%rows, %shape) : (tensor<3x2xf32>, tensor<1xi32>) -> !list
  %row = "tf.TensorListGetItem"(%list, %second, %shape) : (!list, tensor<i32>, tensor<1xi32>) -> tensor<2xf32>
  return %row : tensor<2xf32>
}

// -----

// The size travels through a loop and a call, and only the rows that were pushed are stacked.
!i = tensor<i32>
!list = tensor<!tf_type.variant<tensor<2xf32>>>
func.func @main(%x: tensor<2xf32>) -> tensor<?x2xf32> {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %most = "tf.Const"() {value = dense<5> : !i} : () -> !i
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %empty = "tf.EmptyTensorList"(%shape, %most) : (tensor<1xi32>, !i) -> !list
  %full = "tf.WhileRegion"(%empty) ({
  ^bb0(%list: !list):
    %length = "tf.TensorListLength"(%list) : (!list) -> !i
    %more = "tf.Less"(%length, %three) : (!i, !i) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%list: !list):
    %longer = func.call @push(%list, %x) : (!list, tensor<2xf32>) -> !list
    "tf.Yield"(%longer) : (!list) -> ()
  }) {is_stateless = true} : (!list) -> !list
  %all = "tf.TensorListStack"(%full, %shape) : (!list, tensor<1xi32>) -> tensor<?x2xf32>
  return %all : tensor<?x2xf32>
}
func.func private @push(%list: !list, %x: tensor<2xf32>) -> !list {
  %longer = "tf.TensorListPushBack"(%list, %x) : (!list, tensor<2xf32>) -> !list
  return %longer : !list
}

// -----

// A list cannot leave the program.
!list = tensor<!tf_type.variant<tensor<2xf32>>>
func.func @main(%rows: tensor<3x2xf32>, %shape: tensor<1xi32>) -> !list {
  %list = "tf.TensorListFromTensor"(%rows, %shape) : (tensor<3x2xf32>, tensor<1xi32>) -> !list
  return %list : !list
}

// -----

// What is stacked from a call's result is a plain tensor.
!rows = tensor<3x2xf32>
!list = tensor<!tf_type.variant<tensor<2xf32>>>
func.func @main(%rows: !rows, %shape: tensor<1xi32>) -> !rows {
  %list = call @wrap(%rows, %shape) : (!rows, tensor<1xi32>) -> !list
  %all = "tf.TensorListStack"(%list, %shape) : (!list, tensor<1xi32>) -> !rows
  %y = "tf.Neg"(%all) : (!rows) -> !rows
  return %y : !rows
}
func.func private @wrap(%rows: !rows, %shape: tensor<1xi32>) -> !list {
  %list = "tf.TensorListFromTensor"(%rows, %shape) : (!rows, tensor<1xi32>) -> !list
  return %list : !list
}
