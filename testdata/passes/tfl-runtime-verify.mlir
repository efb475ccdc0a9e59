// PASSES: tfl-runtime-verify
// No kernel takes the cosine of doubles.
func.func @element(%x: tensor<4xf64>) -> tensor<4xf64> {
  %y = "tfl.cos"(%x) : (tensor<4xf64>) -> tensor<4xf64>
  return %y : tensor<4xf64>
}
// -----
// Each op is reported: for its indices, for broadcasting, and for its rank.
func.func @several(%x: tensor<2x2x2x2x2x2xf32>, %one: tensor<f32>, %axes: tensor<1xi64>) {
  %sum = "tfl.sum"(%x, %axes) {keep_dims = true} : (tensor<2x2x2x2x2x2xf32>, tensor<1xi64>) -> tensor<*xf32>
  %pow = "tfl.pow"(%x, %one) : (tensor<2x2x2x2x2x2xf32>, tensor<f32>) -> tensor<2x2x2x2x2x2xf32>
  %product = "tfl.batch_matmul"(%x, %x) : (tensor<2x2x2x2x2x2xf32>, tensor<2x2x2x2x2x2xf32>) -> tensor<*xf32>
  "test.use"(%sum, %pow, %product) : (tensor<*xf32>, tensor<2x2x2x2x2x2xf32>, tensor<*xf32>) -> ()
  return
}
// -----
// Equal shapes need no broadcasting, and quantized types count by their storage.
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @supported(%x: tensor<2x2x2x2x2x2xf32>, %q: !q) -> (tensor<2x2x2x2x2x2xf32>, !q) {
  %pow = tfl.pow %x, %x : tensor<2x2x2x2x2x2xf32>
  %relu = "tfl.relu6"(%q) : (!q) -> !q
  return %pow, %relu : tensor<2x2x2x2x2x2xf32>, !q
}
