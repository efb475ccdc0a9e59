// PASSES: tf-layout-assignment{force-data-format=NCHW}
// The pool works on channels first, between two transposes.
func.func @f(%x: tensor<1x4x6x3xf32>) -> tensor<1x2x2x3xf32> {
  %y = "tf.MaxPool"(%x) {ksize = [1, 2, 3, 1], strides = [1, 2, 3, 1], padding = "VALID"} : (tensor<1x4x6x3xf32>) -> tensor<1x2x2x3xf32>
  return %y : tensor<1x2x2x3xf32>
}

// -----

// The sizes of an input follow the format, and those of a filter do not. A matrix has no format.
!x = tensor<1x4x5x2xf32>
!w = tensor<1x1x2x2xf32>
func.func @f(%x: !x, %w: !w, %m: tensor<3x2xf32>, %b: tensor<2xf32>) -> (!x, !w, tensor<3x2xf32>) {
  %xs = "tf.Shape"(%x) : (!x) -> tensor<4xi32>
  %ws = "tf.Shape"(%w) : (!w) -> tensor<4xi32>
  %dx = "tf.Conv2DBackpropInput"(%xs, %w, %x) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<4xi32>, !w, !x) -> !x
  %dw = "tf.Conv2DBackpropFilter"(%x, %ws, %x) {strides = [1, 1, 1, 1], padding = "SAME"} : (!x, tensor<4xi32>, !x) -> !w
  %n = "tf.BiasAdd"(%m, %b) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %dx, %dw, %n : !x, !w, tensor<3x2xf32>
}

// -----

// PASSES: tf-layout-assignment
// Tensor cores take f16 with channels last, and an op on the CPU stays as it is.
!x = tensor<1x2x4x4xf16>
!w = tensor<3x3x2x2xf16>
module attributes {tf.devices = {"/device:GPU:0" = #tf_type.gpu_device_metadata<cc_major = 8, cc_minor = 0>}} {
  func.func @f(%x: !x, %w: !w) -> !x {
    %0 = "tf.Conv2D"(%x, %w) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME"} : (!x, !w) -> !x
    %1 = "tf.Conv2D"(%0, %w) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME", device = "/device:CPU:0"} : (!x, !w) -> !x
    return %1 : !x
  }
}
