// PASSES: tf-einsum
// Attention scores: the keys are transposed, and the rest is a batched product.
func.func @f(%q: tensor<2x5x8xf32>, %k: tensor<2x7x8xf32>) -> tensor<2x5x7xf32> {
  %s = "tf.Einsum"(%q, %k) {equation = "bqd,bkd->bqk"} : (tensor<2x5x8xf32>, tensor<2x7x8xf32>) -> tensor<2x5x7xf32>
  return %s : tensor<2x5x7xf32>
}

// -----

// One operand is summed and then transposed.
func.func @f(%x: tensor<2x3x4xf32>) -> tensor<4x2xf32> {
  %y = "tf.Einsum"(%x) {equation = "...bc->c..."} : (tensor<2x3x4xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// -----

// The left factor keeps its rank, but not its shape.
func.func @f(%x: tensor<2x3xf32>, %y: tensor<2x3x4xf32>) -> tensor<4xf32> {
  %z = "tf.Einsum"(%x, %y) {equation = "ab,abc->c"} : (tensor<2x3xf32>, tensor<2x3x4xf32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}

// -----

// Shapes with two unknown sizes are computed, and a batch that broadcasts is read from the product.
func.func @f(%x: tensor<1x?x?x3xf32>, %y: tensor<?x3x4xf32>) -> tensor<?x?x?x4xf32> {
  %z = "tf.Einsum"(%x, %y) {equation = "...hwc,...cd->...hwd"} : (tensor<1x?x?x3xf32>, tensor<?x3x4xf32>) -> tensor<?x?x?x4xf32>
  return %z : tensor<?x?x?x4xf32>
}

// -----

// A diagonal, and a label that is summed in one operand alone.
func.func @f(%x: tensor<3x3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %d = "tf.Einsum"(%x) {equation = "ii->i"} : (tensor<3x3xf32>) -> tensor<3xf32>
  %s = "tf.Einsum"(%x, %x) {equation = "ij,jk->i"} : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3xf32>
  return %d, %s : tensor<3xf32>, tensor<3xf32>
}
