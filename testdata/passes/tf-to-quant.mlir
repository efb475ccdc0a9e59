// PASSES: tf-to-quant
// The range from -1 to 3 becomes a scale and a zero point.
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %min = arith.constant dense<-1.0> : tensor<f32>
  %max = arith.constant dense<3.0> : tensor<f32>
  %y = "tf.FakeQuantWithMinMaxVars"(%x, %min, %max) : (tensor<4xf32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// Each channel gets its own, in the least storage that holds the bits. Constant weights keep their casts when they fold.
!t = tensor<1x2xf32>
!b = tensor<2xf32>
func.func @f() -> !t {
  %w = arith.constant dense<[[0.4, 2.9]]> : !t
  %min = arith.constant dense<[-7.0, 0.0]> : !b
  %max = arith.constant dense<[7.0, 28.0]> : !b
  %same = "tf.Identity"(%max) : (!b) -> !b
  %y = "tf.FakeQuantWithMinMaxVarsPerChannel"(%w, %min, %same) {num_bits = 4, narrow_range = true} : (!t, !b, !b) -> !t
  return %y : !t
}

// -----

// The bounds must be known and finite, and the result used once.
!t = tensor<4xf32>
!s = tensor<f32>
func.func @f(%x: !t, %unknown: !s) -> (!t, !t, !t, !t) {
  %zero = arith.constant dense<0.0> : !s
  %one = arith.constant dense<1.0> : !s
  %infinity = arith.constant dense<0x7F800000> : !s
  %a = "tf.FakeQuantWithMinMaxVars"(%x, %zero, %unknown) : (!t, !s, !s) -> !t
  %b = "tf.FakeQuantWithMinMaxVars"(%x, %zero, %infinity) : (!t, !s, !s) -> !t
  %c = "tf.FakeQuantWithMinMaxVars"(%x, %zero, %one) : (!t, !s, !s) -> !t
  return %a, %b, %c, %c : !t, !t, !t, !t
}
