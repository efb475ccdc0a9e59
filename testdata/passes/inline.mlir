// PASSES: inline
// The callee takes the place of its call, and then goes.
func.func @main(%x: i32) -> i32 {
  %y = call @square(%x) : (i32) -> i32
  return %y : i32
}
func.func private @square(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

// -----

// TensorFlow's calls get casts where types differ; recursion stays.
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "tf.PartitionedCall"(%x) {f = @outer} : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
func.func private @outer(%x: tensor<*xf32>) -> tensor<*xf32> {
  %y = func.call @endless(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
func.func private @endless(%x: tensor<*xf32>) -> tensor<*xf32> {
  %y = func.call @endless(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// PASSES: inline{default-pipeline=}
// A callee of several blocks splits the block of its call.
func.func @main(%p: i1, %x: i32) -> i32 {
  %y = call @pick(%p, %x) : (i1, i32) -> i32
  %z = arith.addi %y, %x : i32
  return %z : i32
}
func.func private @pick(%p: i1, %x: i32) -> i32 {
  cf.cond_br %p, ^same, ^squared
^same:
  return %x : i32
^squared:
  %y = arith.muli %x, %x : i32
  return %y : i32
}
