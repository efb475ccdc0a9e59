// Short texts that stand for huge lists or ranks get a quick answer, and no false error.

func.func @splat_shape(%x: tensor<1xf32>) {
  %s = "tf.Const"() {value = dense<1> : tensor<16000000xi32>} : () -> tensor<16000000xi32>
  %0 = "tf.Reshape"(%x, %s) : (tensor<1xf32>, tensor<16000000xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @short_splat_is_still_read(%x: tensor<8xf32>) {
  %s = "tf.Const"() {value = dense<2> : tensor<3xi32>} : () -> tensor<3xi32>
  // expected-error @+1 {{the result is `tensor<2x2x2xf32>`}}
  %0 = "tf.Reshape"(%x, %s) : (tensor<8xf32>, tensor<3xi32>) -> tensor<1x2x4xf32>
  return
}

// -----

// MLIR's test of shapes ignores bounds, so only inference warns; HLO's heeds them.
func.func @bounds(%x: tensor<?xf32, #stablehlo.bounds<3>>, %y: tensor<5xf32>) {
  // expected-warning @+1 {{written and inferred shapes differ}}
  %0 = "tf.Identity"(%x) : (tensor<?xf32, #stablehlo.bounds<3>>) -> tensor<5xf32>
  // expected-error @+1 {{differ}}
  %1 = stablehlo.add %x, %y : (tensor<?xf32, #stablehlo.bounds<3>>, tensor<5xf32>) -> tensor<5xf32>
  return
}
