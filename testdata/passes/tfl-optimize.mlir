// PASSES: tfl-optimize
// The scale goes into the weights and the bias, and the activation into the layer.
func.func @layer(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %b = arith.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %v = arith.constant dense<[2.0, 0.5]> : tensor<2xf32>
  %y = "tfl.fully_connected"(%x, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %scaled = "tfl.mul"(%y, %v) {fused_activation_function = "NONE"} : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %z = "tfl.relu"(%scaled) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %z : tensor<3x2xf32>
}

// -----
// A shift and a division after a convolution; then a sum that comes after its activation.
func.func @convolution(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %w = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %b = arith.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %v = arith.constant dense<[2.0, 0.5]> : tensor<2xf32>
  %y = "tfl.conv_2d"(%x, %w, %b) {fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %shifted = "tfl.sub"(%y, %v) {fused_activation_function = "NONE"} : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %divided = "tfl.div"(%shifted, %v) {fused_activation_function = "NONE"} : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %z = "tfl.relu6"(%divided) : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %late = "tfl.add"(%z, %v) {fused_activation_function = "NONE"} : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %late : tensor<1x2x2x2xf32>
}

// -----
// A result with two uses is left alone.
func.func @shared(%x: tensor<1x2x2x2xf32>) -> (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) {
  %w = arith.constant dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>
  %b = arith.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %v = arith.constant dense<[2.0, 0.5]> : tensor<2xf32>
  %y = "tfl.conv_2d"(%x, %w, %b) {fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %z = "tfl.mul"(%y, %v) {fused_activation_function = "NONE"} : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %y, %z : tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>
}

// -----
// PASSES: tfl-optimize --fast-math
// A shift before a convolution goes into the bias only if there is no padding.
func.func @shifted_input(%x: tensor<1x1x4x1xf32>) -> (tensor<1x1x2x1xf32>, tensor<1x1x4x1xf32>) {
  %w = arith.constant dense<[[[[1.0], [2.0], [3.0]]]]> : tensor<1x1x3x1xf32>
  %b = arith.constant dense<1.0> : tensor<1xf32>
  %c = arith.constant dense<2.0> : tensor<f32>
  %d = arith.constant dense<3.0> : tensor<f32>
  %p = "tfl.add"(%x, %c) {fused_activation_function = "NONE"} : (tensor<1x1x4x1xf32>, tensor<f32>) -> tensor<1x1x4x1xf32>
  %q = "tfl.add"(%x, %d) {fused_activation_function = "NONE"} : (tensor<1x1x4x1xf32>, tensor<f32>) -> tensor<1x1x4x1xf32>
  %valid = "tfl.conv_2d"(%p, %w, %b) {fused_activation_function = "NONE", padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32} : (tensor<1x1x4x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x2x1xf32>
  %same = "tfl.conv_2d"(%q, %w, %b) {fused_activation_function = "NONE", padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32} : (tensor<1x1x4x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x4x1xf32>
  return %valid, %same : tensor<1x1x2x1xf32>, tensor<1x1x4x1xf32>
}

// -----
// PASSES: tfl-optimize
// A pad that adds what SAME would.
func.func @padded(%x: tensor<1x1x4x1xf32>) -> tensor<1x1x4x1xf32> {
  %w = arith.constant dense<[[[[1.0], [2.0], [3.0]]]]> : tensor<1x1x3x1xf32>
  %b = arith.constant dense<1.0> : tensor<1xf32>
  %amounts = arith.constant dense<[[0, 0], [0, 0], [1, 1], [0, 0]]> : tensor<4x2xi32>
  %p = "tfl.pad"(%x, %amounts) : (tensor<1x1x4x1xf32>, tensor<4x2xi32>) -> tensor<1x1x6x1xf32>
  %y = "tfl.conv_2d"(%p, %w, %b) {fused_activation_function = "NONE", padding = "VALID", stride_h = 1 : i32, stride_w = 1 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32} : (tensor<1x1x6x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x4x1xf32>
  return %y : tensor<1x1x4x1xf32>
}

// -----
// PASSES: tfl-optimize --fast-math
// A scale and a shift before a fully connected layer.
func.func @scaled_input(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %b = arith.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %v = arith.constant dense<[2.0, 0.5]> : tensor<2xf32>
  %scaled = "tfl.mul"(%x, %v) {fused_activation_function = "NONE"} : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %shifted = "tfl.add"(%scaled, %v) {fused_activation_function = "NONE"} : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %y = "tfl.fully_connected"(%shifted, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// -----
// PASSES: tfl-optimize
// Activations that are straight by pieces. A slope above 1 makes no leaky relu.
func.func @straight(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %low = arith.constant dense<-1.0> : tensor<f32>
  %high = arith.constant dense<1.0> : tensor<f32>
  %slope = arith.constant dense<0.25> : tensor<f32>
  %steep = arith.constant dense<2.0> : tensor<f32>
  %above = "tfl.maximum"(%x, %low) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %clamped = "tfl.minimum"(%above, %high) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %leak = "tfl.mul"(%x, %slope) {fused_activation_function = "NONE"} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %leaky = "tfl.maximum"(%leak, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %more = "tfl.mul"(%x, %steep) {fused_activation_function = "NONE"} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %other = "tfl.maximum"(%more, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %clamped, %leaky, %other : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

// -----
// Hard swish and the logistic function.
func.func @smooth(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %one = arith.constant dense<1.0> : tensor<f32>
  %three = arith.constant dense<3.0> : tensor<f32>
  %sixth = arith.constant dense<0.166666672> : tensor<f32>
  %gate = "tfl.add"(%x, %three) {fused_activation_function = "RELU6"} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %gated = "tfl.mul"(%x, %gate) {fused_activation_function = "NONE"} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %swish = "tfl.mul"(%gated, %sixth) {fused_activation_function = "NONE"} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %minus = "tfl.neg"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %e = "tfl.exp"(%minus) : (tensor<4xf32>) -> tensor<4xf32>
  %sum = "tfl.add"(%e, %one) {fused_activation_function = "NONE"} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %logistic = "tfl.div"(%one, %sum) {fused_activation_function = "NONE"} : (tensor<f32>, tensor<4xf32>) -> tensor<4xf32>
  return %swish, %logistic : tensor<4xf32>, tensor<4xf32>
}

// -----
// A softmax along the last axis.
func.func @softmax(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %last = arith.constant dense<1> : tensor<1xi32>
  %top = "tfl.reduce_max"(%x, %last) {keep_dims = true} : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %shifted = "tfl.sub"(%x, %top) {fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %e = "tfl.exp"(%shifted) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %total = "tfl.sum"(%e, %last) {keep_dims = true} : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %y = "tfl.div"(%e, %total) {fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----
// An L2 normalization.
func.func @norm(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %last = arith.constant dense<1> : tensor<1xi32>
  %epsilon = arith.constant dense<1.0e-12> : tensor<f32>
  %squares = "tfl.square"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %total = "tfl.sum"(%squares, %last) {keep_dims = true} : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %safe = "tfl.maximum"(%total, %epsilon) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %inverse = "tfl.rsqrt"(%safe) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %y = "tfl.mul"(%x, %inverse) {fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----
// One whose guard is too large to be dropped.
func.func @guarded_norm(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %last = arith.constant dense<1> : tensor<1xi32>
  %epsilon = arith.constant dense<1.0e-02> : tensor<f32>
  %squares = "tfl.square"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %total = "tfl.sum"(%squares, %last) {keep_dims = true} : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %safe = "tfl.maximum"(%total, %epsilon) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %inverse = "tfl.rsqrt"(%safe) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %y = "tfl.mul"(%x, %inverse) {fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----
// Cheaper ops.
func.func @cheaper(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %two = arith.constant dense<2.0> : tensor<f32>
  %four = arith.constant dense<4.0> : tensor<f32>
  %square = "tfl.pow"(%x, %two) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %quarter = "tfl.div"(%x, %four) {fused_activation_function = "NONE"} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %square, %quarter : tensor<4xf32>, tensor<4xf32>
}

// -----
// Ops that move no data become one reshape, and an activation moves ahead of it.
func.func @movement(%x: tensor<2x1x3xf32>) -> tensor<2x3xf32> {
  %order = arith.constant dense<[1, 0, 2]> : tensor<3xi32>
  %t = "tfl.transpose"(%x, %order) : (tensor<2x1x3xf32>, tensor<3xi32>) -> tensor<1x2x3xf32>
  %s = "tfl.squeeze"(%t) {squeeze_dims = [0]} : (tensor<1x2x3xf32>) -> tensor<2x3xf32>
  %y = "tfl.relu"(%s) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----
// Transposes go into a product.
func.func @product(%a: tensor<2x3x4xf32>, %b: tensor<2x5x4xf32>) -> tensor<2x3x5xf32> {
  %order = arith.constant dense<[0, 2, 1]> : tensor<3xi32>
  %t = "tfl.transpose"(%b, %order) : (tensor<2x5x4xf32>, tensor<3xi32>) -> tensor<2x4x5xf32>
  %y = "tfl.batch_matmul"(%a, %t) {adj_x = false, adj_y = false} : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  return %y : tensor<2x3x5xf32>
}

// -----
// A layer keeps the batch that reshapes flatten and restore.
func.func @batch(%x: tensor<3x4x2xf32>, %w: tensor<5x2xf32>, %b: tensor<5xf32>) -> tensor<3x4x5xf32> {
  %flat = arith.constant dense<[12, 2]> : tensor<2xi32>
  %full = arith.constant dense<[3, 4, 5]> : tensor<3xi32>
  %rows = "tfl.reshape"(%x, %flat) : (tensor<3x4x2xf32>, tensor<2xi32>) -> tensor<12x2xf32>
  %y = "tfl.fully_connected"(%rows, %w, %b) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<12x2xf32>, tensor<5x2xf32>, tensor<5xf32>) -> tensor<12x5xf32>
  %z = "tfl.reshape"(%y, %full) : (tensor<12x5xf32>, tensor<3xi32>) -> tensor<3x4x5xf32>
  return %z : tensor<3x4x5xf32>
}

// -----
// A product with a one-hot is a lookup, with zeros for an index that is out of range.
func.func @lookup(%ids: tensor<3xi32>, %bias: none) -> tensor<3x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %depth = arith.constant dense<2> : tensor<i32>
  %on = arith.constant dense<1.0> : tensor<f32>
  %off = arith.constant dense<0.0> : tensor<f32>
  %hot = "tfl.one_hot"(%ids, %depth, %on, %off) {axis = -1 : i32} : (tensor<3xi32>, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<3x2xf32>
  %y = "tfl.fully_connected"(%hot, %w, %bias) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (tensor<3x2xf32>, tensor<2x2xf32>, none) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// -----
// A gather of a run of rows is a slice.
func.func @rows(%x: tensor<5x2xf32>) -> tensor<3x2xf32> {
  %ids = arith.constant dense<[[1], [2], [3]]> : tensor<3x1xi32>
  %y = "tfl.gather_nd"(%x, %ids) : (tensor<5x2xf32>, tensor<3x1xi32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}
// -----
// PASSES: tfl-optimize
func.func @ones_that_may_stretch(%x: tensor<*xf32>, %y: tensor<?x4xf32>) -> (tensor<*xf32>, tensor<?x4xf32>) {
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  %kept = tfl.mul(%x, %ones) {fused_activation_function = "NONE"} : (tensor<*xf32>, tensor<4xf32>) -> tensor<*xf32>
  %dropped = tfl.mul(%y, %ones) {fused_activation_function = "NONE"} : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xf32>
  return %kept, %dropped : tensor<*xf32>, tensor<?x4xf32>
}

// -----
// A size of 1 in `%x` would grow to that of `%y`, so only the last sum goes.
func.func @operands_that_may_stretch(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %true = arith.constant dense<true> : tensor<i1>
  %chosen = "tfl.select_v2"(%true, %x, %y) : (tensor<i1>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %zero = tfl.sub %y, %y {fused_activation_function = "NONE"} : tensor<?xf32>
  %kept = tfl.add %x, %zero {fused_activation_function = "NONE"} : tensor<?xf32>
  %dropped = tfl.add %y, %zero {fused_activation_function = "NONE"} : tensor<?xf32>
  return %chosen, %kept, %dropped : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}
