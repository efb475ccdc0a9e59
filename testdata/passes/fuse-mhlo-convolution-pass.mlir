// PASSES: fuse-mhlo-convolution-pass
// The factor of each feature moves into the filter.
func.func @main(%x: tensor<1x8x1xf32>) -> tensor<1x8x2xf32> {
  %filter = mhlo.constant dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>
  %scale = mhlo.constant dense<[0.5, 3.0]> : tensor<2xf32>
  %0 = mhlo.convolution(%x, %filter) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x1xf32>, tensor<1x1x2xf32>) -> tensor<1x8x2xf32>
  %1 = "mhlo.broadcast_in_dim"(%scale) {broadcast_dimensions = dense<2> : tensor<1xi64>} : (tensor<2xf32>) -> tensor<1x8x2xf32>
  %2 = mhlo.multiply %0, %1 : tensor<1x8x2xf32>
  return %2 : tensor<1x8x2xf32>
}
// -----
// With the features second, the last axis is a position, and its factors must stay.
func.func @features_second(%x: tensor<1x1x2xf32>) -> (tensor<1x2x2xf32>, tensor<1x2x2xf32>) {
  %filter = stablehlo.constant dense<[[[1.0]], [[2.0]]]> : tensor<2x1x1xf32>
  %scale = stablehlo.constant dense<[0.5, 3.0]> : tensor<2xf32>
  %0 = stablehlo.convolution(%x, %filter) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x2xf32>, tensor<2x1x1xf32>) -> tensor<1x2x2xf32>
  %1 = stablehlo.broadcast_in_dim %scale, dims = [1] : (tensor<2xf32>) -> tensor<1x2x2xf32>
  %2 = stablehlo.multiply %0, %1 : tensor<1x2x2xf32>
  %3 = stablehlo.convolution(%x, %filter) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x2xf32>, tensor<2x1x1xf32>) -> tensor<1x2x2xf32>
  %4 = stablehlo.broadcast_in_dim %scale, dims = [2] : (tensor<2xf32>) -> tensor<1x2x2xf32>
  %5 = stablehlo.multiply %3, %4 : tensor<1x2x2xf32>
  return %2, %5 : tensor<1x2x2xf32>, tensor<1x2x2xf32>
}
