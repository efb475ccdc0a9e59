// PASSES: tf-lower
// A softmax becomes five simple ops.
func.func @f(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = "tf.Softmax"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// Element-wise formulas.
!v = tensor<6xf32>
func.func @f(%x: !v, %y: !v) -> (!v, !v, !v, !v, !v, !v, tensor<6xi1>) {
  %0 = "tf.AddN"(%x, %y, %x, %y, %x) : (!v, !v, !v, !v, !v) -> !v
  %1 = "tf.SquaredDifference"(%x, %y) : (!v, !v) -> !v
  %2 = "tf.TruncateDiv"(%x, %y) : (!v, !v) -> !v
  %3 = "tf.Xdivy"(%x, %y) : (!v, !v) -> !v
  %4 = "tf.Round"(%x) : (!v) -> !v
  %5 = "tf.Selu"(%x) : (!v) -> !v
  %6 = "tf.IsFinite"(%x) : (!v) -> tensor<6xi1>
  return %0, %1, %2, %3, %4, %5, %6 : !v, !v, !v, !v, !v, !v, tensor<6xi1>
}

// -----

// A narrow float is widened for the series.
func.func @f(%x: tensor<4xf16>) -> tensor<4xf16> {
  %y = "tf.Lgamma"(%x) : (tensor<4xf16>) -> tensor<4xf16>
  return %y : tensor<4xf16>
}

// -----

// With constant bounds, the nudged range folds.
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = "tf.FakeQuantWithMinMaxArgs"(%x) {min = -0.3 : f32, max = 2.0 : f32, num_bits = 4, narrow_range = true} : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// Blocks go to the batch and come back.
func.func @f(%x: tensor<1x5x3xf32>) -> tensor<1x5x3xf32> {
  %block = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %edge = "tf.Const"() {value = dense<[[1, 0]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %b = "tf.SpaceToBatchND"(%x, %block, %edge) : (tensor<1x5x3xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<2x3x3xf32>
  %y = "tf.BatchToSpaceND"(%b, %block, %edge) : (tensor<2x3x3xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<1x5x3xf32>
  return %y : tensor<1x5x3xf32>
}

// -----

// Rearrangements. Shifts along one axis add up.
!m = tensor<3x4xf32>
func.func @f(%x: !m, %image: tensor<1x2x2x1xf32>) -> (!m, !m, tensor<1x3x4x1xf32>) {
  %shifts = "tf.Const"() {value = dense<[3, -6]> : tensor<2xi64>} : () -> tensor<2xi64>
  %axes = "tf.Const"() {value = dense<[1, -1]> : tensor<2xi64>} : () -> tensor<2xi64>
  %0 = "tf.Roll"(%x, %shifts, %axes) : (!m, tensor<2xi64>, tensor<2xi64>) -> !m
  %order = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %1 = "tf.DynamicStitch"(%order, %x) : (tensor<3xi32>, !m) -> !m
  %size = "tf.Const"() {value = dense<[3, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %2 = "tf.ResizeNearestNeighbor"(%image, %size) : (tensor<1x2x2x1xf32>, tensor<2xi32>) -> tensor<1x3x4x1xf32>
  return %0, %1, %2 : !m, !m, tensor<1x3x4x1xf32>
}

// -----

// An update is lowered only if its indices are distinct, and it may overwrite an infinity.
!v = tensor<5xf32>
!i = tensor<2x1xi32>
func.func @f(%x: !v, %any: !i, %new: tensor<2xf32>) -> (!v, !v) {
  %distinct = "tf.Const"() {value = dense<[[3], [0]]> : !i} : () -> !i
  %0 = "tf.TensorScatterUpdate"(%x, %distinct, %new) : (!v, !i, tensor<2xf32>) -> !v
  %1 = "tf.TensorScatterUpdate"(%x, %any, %new) : (!v, !i, tensor<2xf32>) -> !v
  return %0, %1 : !v, !v
}

// -----

// PASSES: tf-lower{pre-hlo-patterns=false}
// The softmaxes stay.
func.func @f(%x: tensor<2x3xf32>, %classes: tensor<2xi32>) -> tensor<2xf32> {
  %loss, %gradient = "tf.SparseSoftmaxCrossEntropyWithLogits"(%x, %classes) : (tensor<2x3xf32>, tensor<2xi32>) -> (tensor<2xf32>, tensor<2x3xf32>)
  return %loss : tensor<2xf32>
}

// -----

// One logit stands for all the classes.
func.func @f(%x: tensor<2x1xf32>, %labels: tensor<2x3xf32>) -> tensor<2xf32> {
  %loss, %gradient = "tf.SoftmaxCrossEntropyWithLogits"(%x, %labels) : (tensor<2x1xf32>, tensor<2x3xf32>) -> (tensor<2xf32>, tensor<2x3xf32>)
  return %loss : tensor<2xf32>
}
// -----
// PASSES: tf-lower
!image = tensor<1x1000000x1000000x1xf32>
func.func @too_many_pixels(%image: !image) -> tensor<1x3x4x1xf32> {
  %size = "tf.Const"() {value = dense<[3, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %small = "tf.ResizeNearestNeighbor"(%image, %size) : (!image, tensor<2xi32>) -> tensor<1x3x4x1xf32>
  return %small : tensor<1x3x4x1xf32>
}
