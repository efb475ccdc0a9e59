// PASSES: tf-shape-inference{input-arg-shapes=5,2,3}
// Given shapes and constants flow through a call, and other dialects get a cast.
module attributes {tf.versions = {producer = 1 : i32}} {
  func.func @main(%x: tensor<?x2x3xf32>) -> tensor<*xf32> {
    %shape = "tf.Const"() {value = dense<[-1, 6]> : tensor<2xi32>} : () -> tensor<2xi32>
    %y = "tf.PartitionedCall"(%x, %shape) {f = @reshape} : (tensor<?x2x3xf32>, tensor<2xi32>) -> tensor<*xf32>
    "my.use"(%y) : (tensor<*xf32>) -> ()
    return %y : tensor<*xf32>
  }
  func.func private @reshape(%x: tensor<*xf32>, %shape: tensor<2xi32>) -> tensor<*xf32> {
    %y = "tf.Reshape"(%x, %shape) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
    return %y : tensor<*xf32>
  }
}

// -----

// A shape of another rank is refused.
module attributes {tf.versions = {producer = 1 : i32}} {
  func.func @main(%x: tensor<?x2xf32>) { return }
}

// -----

// PASSES: tf-shape-inference
// A list holds what a loop writes to it.
module attributes {tf.versions = {producer = 1 : i32}} {
  func.func @f(%any: tensor<i32>, %row: tensor<4xf32>, %p: tensor<i1>) -> tensor<*xf32> {
    %empty = "tf.EmptyTensorList"(%any, %any) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
    %full = "tf.WhileRegion"(%empty) ({
    ^bb0(%list: tensor<!tf_type.variant>):
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, {
    ^bb0(%list: tensor<!tf_type.variant>):
      %more = "tf.TensorListPushBack"(%list, %row) : (tensor<!tf_type.variant>, tensor<4xf32>) -> tensor<!tf_type.variant>
      "tf.Yield"(%more) : (tensor<!tf_type.variant>) -> ()
    }) {is_stateless = true} : (tensor<!tf_type.variant<tensor<*xf32>>>) -> tensor<!tf_type.variant>
    %rows = "tf.TensorListStack"(%full, %any) : (tensor<!tf_type.variant>, tensor<i32>) -> tensor<*xf32>
    return %rows : tensor<*xf32>
  }
}

// -----

// A shared branch keeps its arguments, and recursion ends.
module attributes {tf.versions = {producer = 1 : i32}} {
  func.func @f(%p: tensor<i1>, %x: tensor<2xf32>) -> tensor<*xf32> {
    %y = "tf.If"(%p, %x) {then_branch = @g, else_branch = @g, is_stateless = true} : (tensor<i1>, tensor<2xf32>) -> tensor<*xf32>
    return %y : tensor<*xf32>
  }
  func.func @g(%x: tensor<*xf32>) -> tensor<*xf32> {
    %y = "tf.PartitionedCall"(%x) {f = @g} : (tensor<*xf32>) -> tensor<*xf32>
    return %y : tensor<*xf32>
  }
}

// -----

// PASSES: tf-shape-inference
// A host computation has the shapes of the function that it holds as text.
module attributes {tf.versions = {producer = 1000 : i32}} {
  func.func @f(%x: tensor<3x5xf32>) -> tensor<*xf32> {
    %y = "tf._XlaHostComputeMlir"(%x) {send_key = "s", recv_key = "r", host_mlir_module = "module { func.func @host_func(%a: tensor<*xf32>) -> tensor<*xf32> { %b = \22tf.Exp\22(%a) : (tensor<*xf32>) -> tensor<*xf32> return %b : tensor<*xf32> } }"} : (tensor<3x5xf32>) -> tensor<*xf32>
    return %y : tensor<*xf32>
  }
}

// -----

// The operands of a convolution differ in rank.
!one = tensor<1xi32>
module attributes {tf.versions = {producer = 1000 : i32}} {
  func.func @f(%x: tensor<1x4x2xf32>, %w: tensor<1x1x2x2xf32>, %steps: !one, %edge: tensor<1x2xi32>, %groups: tensor<i32>) -> tensor<*xf32> {
    %y = "tf.XlaConvV2"(%x, %w, %steps, %edge, %steps, %steps, %groups) {dimension_numbers = "", precision_config = ""} : (tensor<1x4x2xf32>, tensor<1x1x2x2xf32>, !one, tensor<1x2xi32>, !one, !one, tensor<i32>) -> tensor<*xf32> // expected-warning {{ranks}}
    return %y : tensor<*xf32>
  }
}
