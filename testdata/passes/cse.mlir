// PASSES: cse
// The second sum is the first, though its operands are swapped.
func.func @f(%a: i32, %b: i32) -> i32 {
  %first = arith.addi %a, %b : i32
  %second = arith.addi %b, %a : i32
  %y = arith.muli %first, %second : i32
  return %y : i32
}

// -----

// Reads agree until something may write; random numbers and new buffers never do.
!var = tensor<!tf_type.resource<tensor<f32>>>
func.func @state(%v: !var, %shape: tensor<0xi32>) -> (tensor<f32>, tensor<f32>, tensor<f32>, memref<1xf32>, memref<1xf32>) {
  %first = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
  %again = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
  %one = "tf.RandomUniform"(%shape) : (tensor<0xi32>) -> tensor<f32>
  %other = "tf.RandomUniform"(%shape) : (tensor<0xi32>) -> tensor<f32>
  "tf.AssignVariableOp"(%v, %other) : (!var, tensor<f32>) -> ()
  %after = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
  %m = memref.alloc() : memref<1xf32>
  %n = memref.alloc() : memref<1xf32>
  "my.use"(%one) : (tensor<f32>) -> ()
  return %first, %again, %after, %m, %n : tensor<f32>, tensor<f32>, tensor<f32>, memref<1xf32>, memref<1xf32>
}

// -----

// Only an op that dominates can stand for another.
func.func @blocks(%p: i1, %a: i32) -> i32 {
  %outer = arith.muli %a, %a : i32
  cf.cond_br %p, ^left, ^right
^left:
  %l = arith.addi %outer, %a : i32
  return %l : i32
^right:
  %inner = arith.muli %a, %a : i32
  %r = arith.addi %inner, %a : i32
  return %r : i32
}
