// PASSES: tfl-prepare-composite-funcs-tf
// Whatever the body was, it becomes the op that the function says it implements.
func.func @main(%table: tensor<9x4xf32>, %ids: tensor<2xi32>) -> tensor<2x4xf32> attributes {tf._implements = "embedding_matmul"} {
  %0 = "tf.Gather"(%table, %ids) : (tensor<9x4xf32>, tensor<2xi32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
// -----
func.func private @layer(tensor<2x5x3xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<3x16xf32>, tensor<4x16xf32>, tensor<16xf32>) -> (tensor<2x4xf32>, tensor<2x5x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<f32>) attributes {tf.api_implements = "lstm_1", tf.go_backwards = true, tf.time_major = false}
// -----
func.func private @layer(tensor<2x5x3xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<3x16xf32>, tensor<4x16xf32>, tensor<16xf32>) -> (tensor<2x4xf32>, tensor<2x5x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<f32>) attributes {tf.api_implements = "lstm_1", tf.go_backwards = true, tf.time_major = false}
func.func @uses_the_cell(%x: tensor<2x5x3xf32>, %h: tensor<2x4xf32>, %c: tensor<2x4xf32>, %w: tensor<3x16xf32>, %r: tensor<4x16xf32>, %b: tensor<16xf32>) -> tensor<2x4xf32> {
  %0:5 = call @layer(%x, %h, %c, %w, %r, %b) : (tensor<2x5x3xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<3x16xf32>, tensor<4x16xf32>, tensor<16xf32>) -> (tensor<2x4xf32>, tensor<2x5x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<f32>)
  return %0#3 : tensor<2x4xf32>
}
// -----
func.func private @cell(tensor<1x3xf32>, tensor<5x8xf32>, tensor<8xf32>, tensor<f32>) -> tensor<1x2xf32> attributes {tf._implements = "LSTMCellSimple"}
// -----
func.func private @blur(tensor<4xf32>) -> tensor<4xf32> attributes {tf._implements = #tf_type.func<@Blur, {mode = "box", radius = 300, sigma = 1.5 : f32, tfl_fusable_op = true}>}
func.func private @unpool(tensor<1x2x2x1xf32>, tensor<1x2x2x1xi32>) -> tensor<1x4x6x1xf32> attributes {tf._implements = #tf_type.func<@"addons:MaxUnpooling2D", {padding = "VALID", pool_size = [2, 3], strides = [2, 3]}>}
func.func private @best(tensor<9x4xf32>, tensor<9xf32>, tensor<i32>, tensor<f32>, tensor<f32>, tensor<i1>) -> (tensor<3xi32>, tensor<i32>) attributes {tf._implements = "non_max_suppression_padded_v2"}
func.func private @warp(tensor<4x4xf32>, tensor<1x4x4x2xf32>) -> tensor<4x4xf32> attributes {tf._implements = "addons:DenseImageWarp"}
// -----
func.func private @blur(tensor<4xf32>) -> tensor<4xf32> attributes {tf._implements = #tf_type.func<@Blur, {radii = [1, 2], tfl_fusable_op = true}>}
// -----
// PASSES: tfl-prepare-composite-funcs-tf{fuse-tftext}
func.func private @words(tensor<?x!tf_type.string>) -> (tensor<?x!tf_type.string>, tensor<?xi64>) attributes {tf._implements = #tf_type.func<@"tftext:WhitespaceTokenizer", {}>}
func.func private @pairs(tensor<?x!tf_type.string>) -> tensor<?x!tf_type.string> attributes {tf._implements = #tf_type.func<@"tftext:Ngrams", {axis = -1, reduction_type = "STRING_JOIN", string_separator = " ", width = 2}>}
