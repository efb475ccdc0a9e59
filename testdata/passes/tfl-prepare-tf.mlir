// PASSES: tfl-prepare-tf
// The filter's output channels come first, and the bias is zero until a sum is fused into it.
func.func @convolve(%x: tensor<1x4x4x3xf32>, %w: tensor<2x2x3x5xf32>) -> tensor<1x2x2x5xf32> {
  %y = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 2, 2, 1]} : (tensor<1x4x4x3xf32>, tensor<2x2x3x5xf32>) -> tensor<1x2x2x5xf32>
  %z = "tf.Identity"(%y) : (tensor<1x2x2x5xf32>) -> tensor<1x2x2x5xf32>
  return %z : tensor<1x2x2x5xf32>
}

// -----
func.func @depthwise(%x: tensor<1x4x4x3xf32>, %w: tensor<2x2x3x2xf32>) -> tensor<1x3x3x6xf32> {
  %y = "tf.DepthwiseConv2dNative"(%x, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<1x4x4x3xf32>, tensor<2x2x3x2xf32>) -> tensor<1x3x3x6xf32>
  return %y : tensor<1x3x3x6xf32>
}

// -----
func.func @channels_first(%x: tensor<1x3x4x4xf32>, %w: tensor<2x2x3x5xf32>, %b: tensor<5xf32>) -> tensor<1x5x4x3xf32> {
  %y = "tf.Conv2D"(%x, %w) {data_format = "NCHW", padding = "EXPLICIT", explicit_paddings = [0, 0, 0, 0, 1, 0, 0, 2], strides = [1, 1, 1, 2]} : (tensor<1x3x4x4xf32>, tensor<2x2x3x5xf32>) -> tensor<1x5x4x3xf32>
  %z = "tf.BiasAdd"(%y, %b) {data_format = "NCHW"} : (tensor<1x5x4x3xf32>, tensor<5xf32>) -> tensor<1x5x4x3xf32>
  return %z : tensor<1x5x4x3xf32>
}

// -----
func.func @dilated(%x: tensor<1x5x5x1xf32>, %w: tensor<3x3x1x2xf32>) -> tensor<1x5x5x2xf32> {
  %blocks = "tf.Const"() {value = dense<2> : tensor<2xi32>} : () -> tensor<2xi32>
  %pads = "tf.Const"() {value = dense<[[2, 3], [2, 3]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %crops = "tf.Const"() {value = dense<[[0, 1], [0, 1]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %batched = "tf.SpaceToBatchND"(%x, %blocks, %pads) : (tensor<1x5x5x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x5x5x1xf32>
  %y = "tf.Conv2D"(%batched, %w) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<4x5x5x1xf32>, tensor<3x3x1x2xf32>) -> tensor<4x3x3x2xf32>
  %z = "tf.BatchToSpaceND"(%y, %blocks, %crops) : (tensor<4x3x3x2xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x5x5x2xf32>
  return %z : tensor<1x5x5x2xf32>
}

// -----
// A batch norm is expanded unless its statistics are used.
func.func @norms(%x: tensor<2x1x1x2xf32>, %v: tensor<2xf32>) -> (tensor<2x1x1x2xf32>, tensor<2xf32>) {
  %variance = "tf.Const"() {value = dense<[3.0, 15.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %a:6 = "tf.FusedBatchNormV3"(%x, %v, %v, %v, %variance) {epsilon = 1.0 : f32, is_training = false} : (tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  %b:6 = "tf.FusedBatchNormV3"(%a#0, %v, %v, %v, %v) {is_training = true} : (tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  %c:6 = "tf.FusedBatchNormV3"(%x, %v, %v, %v, %v) {is_training = true} : (tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  return %b#0, %c#1 : tensor<2x1x1x2xf32>, tensor<2xf32>
}

// -----
// An identity that changes a returned type leaves a cast.
func.func @spectrum(%x: tensor<3x8xf32>) -> tensor<*xcomplex<f32>> {
  %length = "tf.Const"() {value = dense<8> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = "tf.RFFT"(%x, %length) : (tensor<3x8xf32>, tensor<1xi32>) -> tensor<3x5xcomplex<f32>>
  %z = "tf.StopGradient"(%y) : (tensor<3x5xcomplex<f32>>) -> tensor<*xcomplex<f32>>
  return %z : tensor<*xcomplex<f32>>
}
// -----
// PASSES: tfl-prepare-tf
!image = tensor<1x4294967297x2x2xf32>
func.func @size_beyond_32_bits(%x: !image, %b: tensor<4294967297xf32>) -> !image {
  %y = "tf.BiasAdd"(%x, %b) {data_format = "NCHW"} : (!image, tensor<4294967297xf32>) -> !image
  return %y : !image
}
