// The rules of TensorFlow's ops.

// A reference counts as what it refers to, but cannot be made from it.

func.func @add_v2(%a: tensor<2x!tf_type.f32ref>, %b: tensor<2xf32>) {
  %0 = "tf.AddV2"(%a, %b) : (tensor<2x!tf_type.f32ref>, tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @add_v2_2(%a: tensor<2xf16>, %b: tensor<2xf32>) {
  // expected-error @+1 {{must agree in element type}}
  %0 = "tf.AddV2"(%a, %b) : (tensor<2xf16>, tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @identity(%a: tensor<2x!tf_type.int32ref>) {
  %0 = "tf.Identity"(%a) : (tensor<2x!tf_type.int32ref>) -> tensor<?xi32>
  return
}

func.func @identity_2(%a: tensor<2xi32>) {
  // expected-error @+1 {{cannot be passed on}}
  %0 = "tf.Identity"(%a) : (tensor<2xi32>) -> tensor<2x!tf_type.int32ref>
  return
}

func.func @tanh(%a: tensor<2xf32>) {
  // expected-error @+1 {{must agree in shape}}
  %0 = "tf.Tanh"(%a) : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// Layers

func.func @conv2d(%a: tensor<1x9x9x4xf32>, %b: tensor<3x3x2x6xf32>) {
  %0 = "tf.Conv2D"(%a, %b) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x9x9x4xf32>, tensor<3x3x2x6xf32>) -> tensor<1x4x4x6xf32>
  return
}

func.func @conv2d_2(%a: tensor<1x9x9x4xf32>, %b: tensor<3x3x4x6xf32>) {
  // expected-error @+1 {{4}}
  %0 = "tf.Conv2D"(%a, %b) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x9x9x4xf32>, tensor<3x3x4x6xf32>) -> tensor<1x5x5x6xf32>
  return
}

func.func @conv2d_3(%a: tensor<1x9x9x4xf32>, %b: tensor<3x3x3x6xf32>) {
  // expected-error @+1 {{input channels}}
  %0 = "tf.Conv2D"(%a, %b) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<1x9x9x4xf32>, tensor<3x3x3x6xf32>) -> tensor<*xf32>
  return
}

func.func @conv2d_4(%a: tensor<*xf32>, %b: tensor<*xf32>) {
  // expected-error @+1 {{`strides` needs 4 positive numbers}}
  %0 = "tf.Conv2D"(%a, %b) {padding = "SAME", strides = [1, 0, 1, 1]} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

func.func @bias_add(%a: tensor<1x6x4x4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{length of the bias}}
  %0 = "tf.BiasAdd"(%a, %b) {data_format = "NCHW"} : (tensor<1x6x4x4xf32>, tensor<4xf32>) -> tensor<*xf32>
  return
}

func.func @batch_mat_mul_v2(%a: tensor<7x1x2x3xf32>, %b: tensor<5x3x4xf32>) {
  %0 = "tf.BatchMatMulV2"(%a, %b) : (tensor<7x1x2x3xf32>, tensor<5x3x4xf32>) -> tensor<7x5x2x4xf32>
  return
}

func.func @batch_mat_mul_v2_2(%a: tensor<7x3x2xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{the result is `tensor<7x2x4xf32>`}}
  %0 = "tf.BatchMatMulV2"(%a, %b) {adj_x = true} : (tensor<7x3x2xf32>, tensor<3x4xf32>) -> tensor<7x3x4xf32>
  return
}

func.func @uniform_quantize(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<i32>) {
  // expected-error @+1 {{for each channel}}
  %0 = "tf.UniformQuantize"(%a, %b, %c) {quantization_axis = 0, quantization_min_val = -128, quantization_max_val = 127} : (tensor<4xf32>, tensor<4xf32>, tensor<i32>) -> tensor<4x!tf_type.qint8>
  return
}

func.func @fake_quant_with_min_max_args(%a: tensor<4xf32>) {
  // expected-error @+1 {{is empty}}
  %0 = "tf.FakeQuantWithMinMaxArgs"(%a) {min = 2.0 : f32, max = 1.0 : f32} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

func.func @softmax(%a: tensor<f32>) {
  // expected-error @+1 {{rank 1 or more}}
  %0 = "tf.Softmax"(%a) : (tensor<f32>) -> tensor<f32>
  return
}

// Shapes

func.func @reshape(%a: tensor<4x6xf32>) {
  %b = arith.constant dense<[-1, 3]> : tensor<2xi32>
  %0 = "tf.Reshape"(%a, %b) : (tensor<4x6xf32>, tensor<2xi32>) -> tensor<8x3xf32>
  return
}

func.func @reshape_2(%a: tensor<4x6xf32>) {
  %b = arith.constant dense<[-1, 5]> : tensor<2xi32>
  // expected-error @+1 {{do not fit}}
  %0 = "tf.Reshape"(%a, %b) : (tensor<4x6xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

func.func @reshape_3(%a: tensor<4x6xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{do not fit}}
  %0 = "tf.Reshape"(%a, %b) : (tensor<4x6xf32>, tensor<2xi32>) -> tensor<5x5xf32>
  return
}

func.func @transpose(%a: tensor<2x3x4xf32>) {
  %b = arith.constant dense<[-1, 0, 1]> : tensor<3xi32>
  %0 = "tf.Transpose"(%a, %b) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  return
}

func.func @transpose_2(%a: tensor<2x3x4xf32>) {
  %b = arith.constant dense<[2, 0, 1]> : tensor<3xi32>
  // expected-error @+1 {{the result is `tensor<4x2x3xf32>`}}
  %0 = "tf.Transpose"(%a, %b) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<3x4x2xf32>
  return
}

func.func @concat_v2(%a: tensor<2x3xf32>, %b: tensor<2x5xf32>, %c: tensor<4x5xf32>, %d: tensor<i32>) {
  // expected-error @+1 {{off the joined axis}}
  %0 = "tf.ConcatV2"(%a, %b, %c, %d) : (tensor<2x3xf32>, tensor<2x5xf32>, tensor<4x5xf32>, tensor<i32>) -> tensor<*xf32>
  return
}

func.func @pack(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{axis}}
  %0 = "tf.Pack"(%a, %b) {axis = 2} : (tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

func.func @unpack(%a: tensor<3x2xf32>) {
  // expected-error @+1 {{number of results}}
  %0:2 = "tf.Unpack"(%a) : (tensor<3x2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return
}

func.func @split(%b: tensor<4x5xf32>) {
  %a = arith.constant dense<1> : tensor<i32>
  // expected-error @+1 {{split}}
  %0:2 = "tf.Split"(%a, %b) : (tensor<i32>, tensor<4x5xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

func.func @split_v(%a: tensor<9xf32>) {
  %b = arith.constant dense<[4, 4]> : tensor<2xi32>
  %c = arith.constant dense<0> : tensor<i32>
  // expected-error @+1 {{add up to 8}}
  %0:2 = "tf.SplitV"(%a, %b, %c) : (tensor<9xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

func.func @tile(%a: tensor<2x3xf32>) {
  %b = arith.constant dense<[2, 1]> : tensor<2xi32>
  // expected-error @+1 {{the result is `tensor<4x3xf32>`}}
  %0 = "tf.Tile"(%a, %b) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x6xf32>
  return
}

func.func @shape(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{the result is `tensor<2xi32>`}}
  %0 = "tf.Shape"(%a) : (tensor<2x3xf32>) -> tensor<3xi32>
  return
}

func.func @select(%a: tensor<3xi1>, %b: tensor<2x3xf32>, %c: tensor<2x3xf32>) {
  // expected-error @+1 {{lengths of the condition}}
  %0 = "tf.Select"(%a, %b, %c) : (tensor<3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

func.func @bitcast(%a: tensor<5x4xi8>) {
  %0 = "tf.Bitcast"(%a) : (tensor<5x4xi8>) -> tensor<5xi32>
  return
}

func.func @bitcast_2(%a: tensor<5x3xi8>) {
  // expected-error @+1 {{ratio of the widths}}
  %0 = "tf.Bitcast"(%a) : (tensor<5x3xi8>) -> tensor<5xi32>
  return
}

func.func @broadcast_gradient_args() {
  %a = arith.constant dense<[5, 1]> : tensor<2xi32>
  %b = arith.constant dense<[3]> : tensor<1xi32>
  // expected-error @+1 {{the result is `tensor<1xi32>`}}
  %0:2 = "tf.BroadcastGradientArgs"(%a, %b) : (tensor<2xi32>, tensor<1xi32>) -> (tensor<1xi32>, tensor<2xi32>)
  return
}

// Indices

func.func @slice(%a: tensor<8xf32>) {
  %b = arith.constant dense<[6]> : tensor<1xi32>
  %c = arith.constant dense<[3]> : tensor<1xi32>
  // expected-error @+1 {{overruns}}
  %0 = "tf.Slice"(%a, %b, %c) : (tensor<8xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xf32>
  return
}

func.func @strided_slice(%a: tensor<8xf32>, %b: tensor<1xi32>, %c: tensor<1xi32>) {
  %d = arith.constant dense<[0]> : tensor<1xi32>
  // expected-error @+1 {{cannot be 0}}
  %0 = "tf.StridedSlice"(%a, %b, %c, %d) : (tensor<8xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return
}

func.func @gather_v2(%a: tensor<4x5x6xf32>, %b: tensor<4x5xi32>) {
  %c = arith.constant dense<1> : tensor<i32>
  // expected-error @+1 {{among the 2 batch dimensions}}
  %0 = "tf.GatherV2"(%a, %b, %c) {batch_dims = 2} : (tensor<4x5x6xf32>, tensor<4x5xi32>, tensor<i32>) -> tensor<*xf32>
  return
}

func.func @dynamic_stitch(%b: tensor<2x7xf32>) {
  %a = arith.constant dense<[0, 2]> : tensor<2xi32>
  // expected-error @+1 {{no index names row 1}}
  %0 = "tf.DynamicStitch"(%a, %b) : (tensor<2xi32>, tensor<2x7xf32>) -> tensor<*xf32>
  return
}

func.func @unsorted_segment_sum(%a: tensor<6x2xf32>, %b: tensor<5xi32>, %c: tensor<i32>) {
  // expected-error @+1 {{start of the data}}
  %0 = "tf.UnsortedSegmentSum"(%a, %b, %c) : (tensor<6x2xf32>, tensor<5xi32>, tensor<i32>) -> tensor<*xf32>
  return
}

func.func @space_to_batch_nd(%a: tensor<1x7x1xf32>) {
  %b = arith.constant dense<[3]> : tensor<1xi32>
  %c = arith.constant dense<[[1, 0]]> : tensor<1x2xi32>
  // expected-error @+1 {{padded spatial size}}
  %0 = "tf.SpaceToBatchND"(%a, %b, %c) : (tensor<1x7x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<*xf32>
  return
}

func.func @batch_to_space(%a: tensor<4x2x2x1xf32>) {
  %b = arith.constant dense<0> : tensor<2x2xi32>
  %0 = "tf.BatchToSpace"(%a, %b) {block_size = 2} : (tensor<4x2x2x1xf32>, tensor<2x2xi32>) -> tensor<1x4x4x1xf32>
  return
}

func.func @batch_to_space_2(%a: tensor<6x2x2x1xf32>, %b: tensor<2x2xi32>) {
  // expected-error @+1 {{batch size}}
  %0 = "tf.BatchToSpace"(%a, %b) {block_size = 2} : (tensor<6x2x2x1xf32>, tensor<2x2xi32>) -> tensor<*xf32>
  return
}

// Resources and runtimes

func.func @var_handle_op() {
  // expected-error @+1 {{the one type that it holds}}
  %0 = "tf.VarHandleOp"() : () -> tensor<!tf_type.resource>
  return
}

func.func @pw_stream_results(%a: tensor<f32>) {
  // expected-error @+1 {{2 items for 1 operand}}
  "tf.PwStreamResults"(%a) {names = ["a", "b"]} : (tensor<f32>) -> ()
  return
}

func.func @tpupartitioned_input_v2(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{make 4 inputs}}
  %0 = "tf.TPUPartitionedInputV2"(%a, %b) {partition_dims = [4]} : (tensor<2xf32>, tensor<2xf32>) -> tensor<8xf32>
  return
}

func.func @xla_host_compute_mlir() {
  // expected-error @+1 {{no function `@host_func`}}
  "tf._XlaHostComputeMlir"() {send_key = "", recv_key = "", host_mlir_module = "module {}"} : () -> ()
  return
}

func.func @xla_set_dynamic_dimension_size(%a: tensor<4xf32>, %c: tensor<i32>) {
  %b = arith.constant dense<1> : tensor<i32>
  // expected-error @+1 {{dimension}}
  %0 = "tf.XlaSetDynamicDimensionSize"(%a, %b, %c) : (tensor<4xf32>, tensor<i32>, tensor<i32>) -> tensor<?xf32>
  return
}

// Control flow

func.func @if(%a: tensor<i1>, %b: tensor<?xf32>) {
  %0 = "tf.If"(%a, %b) {then_branch = @pair, else_branch = @pair, is_stateless = true} : (tensor<i1>, tensor<?xf32>) -> tensor<*xf32>
  return
}

func.func @if_2(%a: tensor<i1>, %b: tensor<3xf32>) {
  // expected-error @+1 {{the arguments of `@pair` have `tensor<2xf32>`}}
  %0 = "tf.If"(%a, %b) {then_branch = @pair, else_branch = @pair, is_stateless = true} : (tensor<i1>, tensor<3xf32>) -> tensor<*xf32>
  return
}

func.func @case(%a: tensor<i32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{those of `@test`}}
  %0 = "tf.Case"(%a, %b) {branches = [@pair, @test], is_stateless = true} : (tensor<i32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @while(%a: tensor<2xf32>) {
  %0 = "tf.While"(%a) {cond = @test, body = @pair, is_stateless = true} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @while_2(%a: tensor<2xf32>) {
  // expected-error @+1 {{the body's results}}
  %0 = "tf.While"(%a) {cond = @test, body = @test, is_stateless = true} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @partitioned_call() {
  // expected-error @+1 {{takes 1 value, but is given 0}}
  "tf.PartitionedCall"() {f = @pair} : () -> ()
  return
}

func.func @legacy_call() {
  // expected-error @+1 {{is not defined}}
  "tf.LegacyCall"() {f = @absent} : () -> ()
  return
}

func.func @xla_reduce_window(%a: tensor<4xf32>, %b: tensor<f32>, %c: tensor<1xi32>, %d: tensor<1xi32>, %e: tensor<1xi32>, %f: tensor<1xi32>, %g: tensor<1x2xi32>) {
  // expected-error @+1 {{must take 2 values}}
  %0 = "tf.XlaReduceWindow"(%a, %b, %c, %d, %e, %f, %g) {computation = @pair} : (tensor<4xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<*xf32>
  return
}

func.func private @pair(tensor<2xf32>) -> tensor<2xf32>
func.func private @test(tensor<2xf32>) -> tensor<i1>

// -----

func.func @regions(%p: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{branch 1}}
  %0 = "tf.IfRegion"(%p) ({
    "tf.Yield"(%x) : (tensor<2xf32>) -> ()
  }, {
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<2xf32>
  return
}

// -----

func.func @condition(%x: tensor<2xf32>) {
  // expected-error @+1 {{must yield a `tensor<i1>`}}
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<2xf32>):
    "tf.Yield"(%a) : (tensor<2xf32>) -> ()
  }, {
  ^bb0(%a: tensor<2xf32>):
    "tf.Yield"(%a) : (tensor<2xf32>) -> ()
  }) {is_stateless = true} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// expected-error @+1 {{are in `tf_type`}}
func.func private @former(tensor<!tf.string>)

// -----

// expected-error @+1 {{holds tensors}}
func.func private @subtype(!tf_type.resource<f32>)

// -----

// expected-error @+1 {{there is no type `!tf_type.strng`}}
func.func private @slip(tensor<!tf_type.strng>, tensor<!tf_type.future<1>>)
