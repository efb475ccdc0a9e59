// PASSES: canonicalize
// Constants are evaluated, and ops that change nothing go.
func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> {
  %half = "tf.Const"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %one = "tf.AddV2"(%half, %half) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %same = "tf.Mul"(%one, %x) : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  %minus = "tf.Neg"(%same) : (tensor<2xf32>) -> tensor<2xf32>
  %y = "tf.Add"(%x, %minus) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// Rewrites that upstream makes, and that would change the result.
func.func @rounded(%x: tensor<2xf32>, %n: tensor<2xi32>) -> (tensor<2xf32>, tensor<2xi32>) {
  %root = "tf.Sqrt"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %whole = "tf.TruncateDiv"(%x, %root) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %once = "tf.Reciprocal"(%n) : (tensor<2xi32>) -> tensor<2xi32>
  %twice = "tf.Reciprocal"(%once) : (tensor<2xi32>) -> tensor<2xi32>
  return %whole, %twice : tensor<2xf32>, tensor<2xi32>
}
func.func @adjoint(%a: tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>> {
  %y = "tf.BatchMatMulV2"(%a, %a) {adj_x = true} : (tensor<2x2xcomplex<f32>>, tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>>
  return %y : tensor<2x2xcomplex<f32>>
}

// -----

// Static sizes are cut from a shape; a result that would be large is not folded.
func.func @shapes(%x: tensor<?x5x7xf32>) -> (tensor<2xi32>, tensor<4096xf32>) {
  %shape = "tf.Shape"(%x) : (tensor<?x5x7xf32>) -> tensor<3xi32>
  %back = "tf.Const"() {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %zero = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %tail = "tf.StridedSlice"(%shape, %back, %zero, %back) : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %pair = "tf.Const"() {value = dense<[1.0, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %often = "tf.Const"() {value = dense<2048> : tensor<1xi32>} : () -> tensor<1xi32>
  %long = "tf.Tile"(%pair, %often) : (tensor<2xf32>, tensor<1xi32>) -> tensor<4096xf32>
  return %tail, %long : tensor<2xi32>, tensor<4096xf32>
}

// -----

// Columns that are each scaled are scaled together.
func.func @columns(%a: tensor<3x1xf32>, %b: tensor<3x1xf32>, %s: tensor<f32>, %t: tensor<f32>) -> tensor<3x2xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %left = "tf.Sub"(%s, %a) : (tensor<f32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %right = "tf.Sub"(%t, %b) : (tensor<f32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %y = "tf.ConcatV2"(%left, %right, %axis) : (tensor<3x1xf32>, tensor<3x1xf32>, tensor<i32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// -----

// A graph of one island is its ops, a decided branch is its region, and a loop carries only what changes.
func.func @control(%limit: tensor<i32>, %start: tensor<i32>) -> tensor<*xi32> {
  %y = tf_executor.graph {
    %z, %done = tf_executor.island {
      %yes = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
      %picked = "tf.IfRegion"(%yes) ({
        %end:2 = "tf.WhileRegion"(%limit, %start) ({
        ^bb0(%n: tensor<i32>, %i: tensor<i32>):
          %more = "tf.Less"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
          "tf.Yield"(%more) : (tensor<i1>) -> ()
        }, {
        ^bb0(%n: tensor<i32>, %i: tensor<i32>):
          %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
          %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
          "tf.Yield"(%n, %next) : (tensor<i32>, tensor<i32>) -> ()
        }) {is_stateless = true} : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
        "tf.Yield"(%end#1) : (tensor<i32>) -> ()
      }, {
        "tf.Yield"(%start) : (tensor<i32>) -> ()
      }) {is_stateless = true} : (tensor<i1>) -> tensor<*xi32>
      tf_executor.yield %picked : tensor<*xi32>
    }
    tf_executor.fetch %z : tensor<*xi32>
  }
  return %y : tensor<*xi32>
}

// -----

// TFLite: a zero bias is left out, and an activation keeps an op that would otherwise do nothing.
func.func @lite(%x: tensor<1x2xf32>, %w: tensor<3x2xf32>) -> tensor<1x3xf32> {
  %zeros = "tfl.pseudo_const"() {value = dense<0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %product = "tfl.fully_connected"(%x, %w, %zeros) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<1x2xf32>, tensor<3x2xf32>, tensor<3xf32>) -> tensor<1x3xf32>
  %same = tfl.sub(%product, %zeros) {fused_activation_function = "NONE"} : (tensor<1x3xf32>, tensor<3xf32>) -> tensor<1x3xf32>
  %y = tfl.add(%same, %zeros) {fused_activation_function = "RELU"} : (tensor<1x3xf32>, tensor<3xf32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// -----

// Adding 0.0 would turn -0.0 into 0.0, so it stays.
func.func @scalars(%x: f32, %n: index, %t: tensor<4x?xf32>) -> (f32, index, index) {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %kept = arith.addf %x, %zero : f32
  %gone = arith.subf %kept, %zero : f32
  %rows = tensor.dim %t, %c0 : tensor<4x?xf32>
  %once = scf.for %i = %c0 to %c1 step %rows iter_args(%sum = %n) -> index {
    %more = arith.addi %sum, %rows : index
    scf.yield %more : index
  }
  %total = arith.addi %once, %c1 : index
  %loop:2 = scf.for %i = %c0 to %n step %c1 iter_args(%step = %rows, %sum = %c0) -> (index, index) {
    %more = arith.addi %sum, %step : index
    scf.yield %step, %more : index, index
  }
  %same = arith.cmpi sle, %n, %n : index
  cf.cond_br %same, ^end(%loop#1 : index), ^end(%n : index)
^end(%last: index):
  return %gone, %total, %last : f32, index, index
}
