// PASSES: quant-prepare-quantize{post-training-quantize enable-per-channel-quantization}
// The input's parameters pass on through the squeeze.
func.func @f(%x: tensor<1x4xf32>) -> tensor<4xf32> {
  %seen = "quantization.stats"(%x) {layerStats = dense<[-1.0, 3.0]> : tensor<2xf32>} : (tensor<1x4xf32>) -> tensor<1x4xf32>
  %y = "tf.Squeeze"(%seen) : (tensor<1x4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// The name of a composite tells its filter and bias. New casts are of the dialect that the function has.
!t = tensor<*xf32>
func.func private @composite_conv2d_with_bias_fn(!t, !t, !t) -> !t
func.func @f(%x: !t) -> !t {
  %w = "tf.Const"() {value = dense<[[[[1.27, -2.54]]]]> : tensor<1x1x1x2xf32>} : () -> tensor<1x1x1x2xf32>
  %b = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %seen = "quantfork.stats"(%x) {layerStats = dense<[0.0, 2.55]> : tensor<2xf32>} : (!t) -> !t
  %y = "tf.PartitionedCall"(%seen, %w, %b) {f = @composite_conv2d_with_bias_fn, _tfl_quant_trait = "fully_quantizable"}
    : (!t, tensor<1x1x1x2xf32>, tensor<2xf32>) -> !t
  return %y : !t
}

// -----

// PASSES: quant-prepare-quantize
// An argument with no cast lies in [0, 255]. A value is quantized from floats, and not from other integers.
!t = tensor<2xf32>
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !t, %y: !t, %c: tensor<2xi1>) -> !t {
  %q = "quantization.qcast"(%x) : (!t) -> !q
  %a = "quantization.dcast"(%q) : (!q) -> !t
  %picked = "tf.SelectV2"(%c, %a, %y) : (tensor<2xi1>, !t, !t) -> !t
  return %picked : !t
}
