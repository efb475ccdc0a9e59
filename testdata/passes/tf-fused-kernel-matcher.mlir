// PASSES: tf-fused-kernel-matcher
// A product, its bias and its activation become one op.
!t = tensor<*xf32>
func.func @f(%x: !t, %w: !t, %b: !t) -> (!t, !t) {
  %product = "tf.MatMul"(%x, %w) : (!t, !t) -> !t
  %sum = "tf.BiasAdd"(%product, %b) : (!t, !t) -> !t
  %y = "tf.Elu"(%sum) : (!t) -> !t
  return %y, %x : !t, !t
}

// -----

// An activation joins only if it alone uses the sum.
!t = tensor<*xbf16>
func.func @f(%x: !t, %w: !t, %b: !t) -> (!t, !t) {
  %product = "tf.MatMul"(%x, %w) : (!t, !t) -> !t
  %sum = "tf.BiasAdd"(%product, %b) : (!t, !t) -> !t
  %y = "tf.Elu"(%sum) : (!t) -> !t
  return %y, %sum : !t, !t
}

// -----

// A convolution fuses on a CPU.
!t = tensor<*xf32>
func.func @f(%x: !t, %w: !t, %b: !t) -> (!t, !t) {
  %product = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1], device = "/device:CPU:0"} : (!t, !t) -> !t
  %sum = "tf.BiasAdd"(%product, %b) : (!t, !t) -> !t
  %y = "tf.Elu"(%sum) : (!t) -> !t
  return %y, %x : !t, !t
}

// -----

// On a GPU it needs a Relu.
!t = tensor<*xf32>
func.func @f(%x: !t, %w: !t, %b: !t) -> (!t, !t) {
  %product = "tf.Conv2D"(%x, %w) {padding = "SAME", strides = [1, 1, 1, 1], device = "/job:a/device:GPU:0"} : (!t, !t) -> !t
  %sum = "tf.BiasAdd"(%product, %b) : (!t, !t) -> !t
  %y = "tf.Elu"(%sum) : (!t) -> !t
  return %y, %x : !t, !t
}

// -----

// A second use of the product is given as the reason.
!t = tensor<*xf32>
func.func @f(%x: !t, %w: !t, %b: !t) -> (!t, !t) {
  %product = "tf.MatMul"(%x, %w) : (!t, !t) -> !t
  %sum = "tf.BiasAdd"(%product, %b) : (!t, !t) -> !t
  %y = "tf.Elu"(%sum) : (!t) -> !t
  return %y, %product : !t, !t
}
