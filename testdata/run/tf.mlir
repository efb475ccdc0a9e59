// Every function runs, and its checks hold.

func.func @a_fused_convolution_with_channels_first() {
  %x = arith.constant dense<[[[[1.0, 2.0, 3.0]], [[10.0, 20.0, 30.0]]]]> : tensor<1x2x1x3xf32>
  %w = arith.constant dense<[[[[1.0], [0.0]], [[0.0], [-0.1]]]]> : tensor<1x2x2x1xf32>
  %bias = arith.constant dense<0.5> : tensor<1xf32>
  %y = "tf._FusedConv2D"(%x, %w, %bias) {TArgs = [f32], data_format = "NCHW", fused_ops = ["BiasAdd", "Relu"], num_args = 1 : i64,
      operandSegmentSizes = array<i32: 1, 1, 1, 0>, padding = "SAME", strides = [1, 1, 1, 1]}
    : (tensor<1x2x1x3xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>) -> tensor<1x1x1x3xf32>
  check.expect_almost_eq_const %y, dense<[[[[0.0, 0.0, 3.5]]]]> : tensor<1x1x1x3xf32>
  return
}

func.func @handles_of_one_name_share_a_variable() {
  %first = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<2xf32>>>
  %second = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<2xf32>>>
  %start = arith.constant dense<[4.0, 8.0]> : tensor<2xf32>
  %rate = arith.constant dense<0.25> : tensor<f32>
  "tf.AssignVariableOp"(%first, %start) : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<2xf32>) -> ()
  "tf.ResourceApplyGradientDescent"(%first, %rate, %start) : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<f32>, tensor<2xf32>) -> ()
  %now = "tf.ReadVariableOp"(%second) : (tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<2xf32>
  check.expect_eq_const %now, dense<[3.0, 6.0]> : tensor<2xf32>
  return
}

func.func @an_item_that_was_never_set_is_zero() {
  %shape = arith.constant dense<2> : tensor<1xi32>
  %two = arith.constant dense<2> : tensor<i32>
  %item = arith.constant dense<[5, 6]> : tensor<2xi32>
  %empty = "tf.TensorListReserve"(%shape, %two) : (tensor<1xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<2xi32>>>
  %list = "tf.TensorListPushBack"(%empty, %item) : (tensor<!tf_type.variant<tensor<2xi32>>>, tensor<2xi32>) -> tensor<!tf_type.variant<tensor<2xi32>>>
  %all = "tf.TensorListStack"(%list, %shape) : (tensor<!tf_type.variant<tensor<2xi32>>>, tensor<1xi32>) -> tensor<3x2xi32>
  check.expect_eq_const %all, dense<[[0, 0], [0, 0], [5, 6]]> : tensor<3x2xi32>
  return
}

func.func @each_replica_pushes_its_own_value() {
  %one = arith.constant dense<1> : tensor<i32>
  %two = arith.constant dense<2> : tensor<i32>
  %stack = "tf.StackV2"(%two) {elem_type = i32} : (tensor<i32>) -> tensor<!tf_type.resource>
  %doubled:2 = tf_device.replicate([%one, %two] as %x: tensor<i32>) {n = 2 : i32} {
    %pushed = "tf.StackPushV2"(%stack, %x) : (tensor<!tf_type.resource>, tensor<i32>) -> tensor<i32>
    %sum = "tf.AddV2"(%pushed, %x) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tf_device.return %sum : tensor<i32>
  }
  %top = "tf.StackPopV2"(%stack) : (tensor<!tf_type.resource>) -> tensor<i32>
  check.expect_eq %top, %two : tensor<i32>
  check.expect_eq %doubled#0, %two : tensor<i32>
  return
}

func.func private @double_until(%start: tensor<i32>, %limit: tensor<i32>, %enabled: tensor<i1>) -> (tensor<i32>, tensor<i32>) {
  %result:2 = tf_executor.graph {
    %back, %token, %c0 = tf_executor.NextIteration.Source : tensor<i32>
    %skipped, %taken, %c1 = tf_executor.Switch %start, %enabled : tensor<i32>
    %first, %c2 = tf_executor.Enter %taken frame "loop" : tensor<i32>
    %bound, %c3 = tf_executor.Enter %limit frame "loop" constant : tensor<i32>
    %x, %from, %c4 = tf_executor.Merge %first, %back : tensor<i32>
    %less, %c5 = tf_executor.island wraps "tf.Less"(%x, %bound) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %again, %c6 = tf_executor.LoopCond %less : tensor<i1>
    %done, %body, %c7 = tf_executor.Switch %x, %again : tensor<i32>
    %twice, %c8 = tf_executor.island wraps "tf.AddV2"(%body, %body) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tf_executor.NextIteration.Sink[%token] %twice : tensor<i32>
    %last, %c9 = tf_executor.Exit %done : tensor<i32>
    %after = tf_executor.ControlTrigger %c9
    %either, %which, %c10 = tf_executor.Merge %last, %skipped, %after : tensor<i32>
    tf_executor.fetch %either, %which : tensor<i32>, tensor<i32>
  }
  return %result#0, %result#1 : tensor<i32>, tensor<i32>
}

func.func @a_graph_loops_or_passes_a_dead_tensor_through_its_loop() {
  %three = arith.constant dense<3> : tensor<i32>
  %limit = arith.constant dense<20> : tensor<i32>
  %true = arith.constant dense<true> : tensor<i1>
  %false = arith.constant dense<false> : tensor<i1>
  %looped:2 = call @double_until(%three, %limit, %true) : (tensor<i32>, tensor<i32>, tensor<i1>) -> (tensor<i32>, tensor<i32>)
  check.expect_eq_const %looped#0, dense<24> : tensor<i32>
  %skipped:2 = call @double_until(%three, %limit, %false) : (tensor<i32>, tensor<i32>, tensor<i1>) -> (tensor<i32>, tensor<i32>)
  check.expect_eq_const %skipped#0, dense<3> : tensor<i32>
  check.expect_eq_const %skipped#1, dense<1> : tensor<i32>
  return
}
