// PASSES: hlo-to-tfl
// A padded convolution in JAX's layouts.
func.func @main(%x: tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32> {
  %w = stablehlo.constant dense<[[[[1.0]], [[2.0]]]]> : tensor<1x2x1x1xf32>
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[0, 0], [0, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x2x1xf32>, tensor<1x2x1x1xf32>) -> tensor<1x2x2x1xf32>
  return %y : tensor<1x2x2x1xf32>
}

// -----
// One axis, features first, a spread input and a negative padding.
func.func @main(%x: tensor<1x2x4xf32>, %w: tensor<3x2x2xf32>) -> tensor<1x3x7xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[-1, 2]], lhs_dilate = [2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x4xf32>, tensor<3x2x2xf32>) -> tensor<1x3x7xf32>
  return %y : tensor<1x3x7xf32>
}

// -----
// Sums of padded windows along the last axis.
func.func @main(%x: tensor<2x5xf32>) -> tensor<2x3xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {window_dimensions = array<i64: 1, 3>, window_strides = array<i64: 1, 2>, padding = dense<[[0, 0], [1, 1]]> : tensor<2x2xi64>}
      : (tensor<2x5xf32>, tensor<f32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----
// Three branches, with functions of CHLO and halves in them.
func.func @main(%i: tensor<i32>, %x: tensor<8xf32>, %h: tensor<8xf16>) -> tensor<8xf32> {
  %y = "stablehlo.case"(%i) ({
    %a = chlo.erf %x : tensor<8xf32> -> tensor<8xf32>
    stablehlo.return %a : tensor<8xf32>
  }, {
    %b = chlo.sinh %x : tensor<8xf32> -> tensor<8xf32>
    stablehlo.return %b : tensor<8xf32>
  }, {
    %c = stablehlo.multiply %h, %h : tensor<8xf16>
    %d = stablehlo.convert %c : (tensor<8xf16>) -> tensor<8xf32>
    stablehlo.return %d : tensor<8xf32>
  }) : (tensor<i32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
