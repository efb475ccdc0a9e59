// PASSES: tf-layout-optimization{force-data-format=NHWC},canonicalize
// Only the transposes at the two ends remain.
!x = tensor<1x2x4x5xf32>
!w = tensor<3x3x2x2xf32>
func.func @f(%x: !x, %w: !w) -> !x {
  %0 = "tf.Conv2D"(%x, %w) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME"} : (!x, !w) -> !x
  %1 = "tf.Relu"(%0) : (!x) -> !x
  %2 = "tf.Conv2D"(%1, %w) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME"} : (!x, !w) -> !x
  return %2 : !x
}
