// PASSES: tfl-legalize-hlo
// A dense layer, as JAX exports it.
func.func @main(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>, %b: tensor<4xf32>) -> tensor<2x4xf32> {
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %1 = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<4xf32>) -> tensor<2x4xf32>
  %2 = stablehlo.add %0, %1 : tensor<2x4xf32>
  %3 = stablehlo.tanh %2 : tensor<2x4xf32>
  return %3 : tensor<2x4xf32>
}
// -----
// The summed axes are paired as they are listed, and a broadcast may reorder axes.
func.func @axes(%x: tensor<2x3x3xf32>, %y: tensor<3x3xf32>) -> (tensor<2xf32>, tensor<3x2x3xf32>) {
  %0 = stablehlo.dot_general %x, %y, contracting_dims = [2, 1] x [0, 1] : (tensor<2x3x3xf32>, tensor<3x3xf32>) -> tensor<2xf32>
  %1 = stablehlo.broadcast_in_dim %y, dims = [2, 0] : (tensor<3x3xf32>) -> tensor<3x2x3xf32>
  return %0, %1 : tensor<2xf32>, tensor<3x2x3xf32>
}
// -----
func.func @dynamic_rows(%x: tensor<?x3xf32>, %w: tensor<3x4xf32>) -> tensor<?x4xf32> {
  %0 = "mhlo.dot"(%x, %w) : (tensor<?x3xf32>, tensor<3x4xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}
// -----
// TFLite's nearest ops differ for negative numbers, and for bounds that cross.
func.func @signs(%i: tensor<8xi32>, %f: tensor<8xf32>, %g: tensor<8xf32>) -> (tensor<8xi32>, tensor<8xi32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
  %divisors = stablehlo.constant dense<[3, -3, 5, -5, 2, -2, 7, -7]> : tensor<8xi32>
  %counts = stablehlo.constant dense<[0, 1, 2, 3, 8, 16, 30, 31]> : tensor<8xi32>
  %0 = stablehlo.remainder %i, %divisors : tensor<8xi32>
  %1 = stablehlo.shift_right_logical %i, %counts : tensor<8xi32>
  %2 = stablehlo.remainder %f, %g : tensor<8xf32>
  %3 = stablehlo.cbrt %f : tensor<8xf32>
  %4 = stablehlo.clamp %f, %3, %g : tensor<8xf32>
  return %0, %1, %2, %3, %4 : tensor<8xi32>, tensor<8xi32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
}
// -----
func.func @modulo(%x: tensor<i32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %seven = stablehlo.constant dense<7> : tensor<i32>
  %rest = stablehlo.remainder %x, %seven : tensor<i32>
  %inexact = stablehlo.compare NE, %rest, %zero, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %negative = stablehlo.compare LT, %rest, %zero, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %wraps = stablehlo.and %inexact, %negative : tensor<i1>
  %wrapped = stablehlo.add %seven, %rest : tensor<i32>
  %0 = stablehlo.select %wraps, %wrapped, %rest : tensor<i1>, tensor<i32>
  return %0 : tensor<i32>
}
// -----
func.func @reductions(%x: tensor<3x5xi32>, %init: tensor<i32>) -> (tensor<5xi32>, tensor<3xi32>, tensor<3xi32>) {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0] : (tensor<3x5xi32>, tensor<i32>) -> tensor<5xi32>
  %1 = stablehlo.reduce(%x init: %init) applies stablehlo.xor across dimensions = [1] : (tensor<3x5xi32>, tensor<i32>) -> tensor<3xi32>
  %least = stablehlo.constant dense<-2147483648> : tensor<i32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %indices = stablehlo.iota dim = 1 : tensor<3x5xi32>
  %2:2 = stablehlo.reduce(%x init: %least), (%indices init: %zero) across dimensions = [1] : (tensor<3x5xi32>, tensor<3x5xi32>, tensor<i32>, tensor<i32>) -> (tensor<3xi32>, tensor<3xi32>)
   reducer(%a: tensor<i32>, %b: tensor<i32>) (%i: tensor<i32>, %j: tensor<i32>) {
    %wins = stablehlo.compare GT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %tie = stablehlo.compare EQ, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %earlier = stablehlo.compare LT, %i, %j : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %wins_tie = stablehlo.and %tie, %earlier : tensor<i1>
    %keeps = stablehlo.or %wins, %wins_tie : tensor<i1>
    %value = stablehlo.select %wins, %a, %b : tensor<i1>, tensor<i32>
    %index = stablehlo.select %keeps, %i, %j : tensor<i1>, tensor<i32>
    stablehlo.return %value, %index : tensor<i32>, tensor<i32>
  }
  return %0, %1, %2#1 : tensor<5xi32>, tensor<3xi32>, tensor<3xi32>
}
// -----
func.func @pools(%x: tensor<1x4x4x2xf32>) -> (tensor<1x4x4x2xf32>, tensor<1x3x2x2xf32>, tensor<1x4x4x2xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %ones = stablehlo.constant dense<1.0> : tensor<1x4x4x1xf32>
  %sums = "stablehlo.reduce_window"(%x, %zero) <{padding = dense<[[0, 0], [1, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 3, 2, 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<1x4x4x2xf32>, tensor<f32>) -> tensor<1x4x4x2xf32>
  %counts = "stablehlo.reduce_window"(%ones, %zero) <{padding = dense<[[0, 0], [1, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 3, 2, 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<1x4x4x1xf32>, tensor<f32>) -> tensor<1x4x4x1xf32>
  %divisor = stablehlo.broadcast_in_dim %counts, dims = [0, 1, 2, 3] : (tensor<1x4x4x1xf32>) -> tensor<1x4x4x2xf32>
  %0 = stablehlo.divide %sums, %divisor : tensor<1x4x4x2xf32>
  %1 = "stablehlo.reduce_window"(%x, %least) <{padding = dense<[[0, 0], [2, 0], [0, 0], [0, 0]]> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<1x4x4x2xf32>, tensor<f32>) -> tensor<1x3x2x2xf32>
  %2 = "stablehlo.reduce_window"(%x, %zero) <{padding = dense<[[0, 0], [0, 0], [3, 0], [0, 0]]> : tensor<4x2xi64>, window_dimensions = array<i64: 1, 1, 4, 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<1x4x4x2xf32>, tensor<f32>) -> tensor<1x4x4x2xf32>
  return %0, %1, %2 : tensor<1x4x4x2xf32>, tensor<1x3x2x2xf32>, tensor<1x4x4x2xf32>
}
// -----
func.func @convolutions(%x: tensor<1x5x5x2xf32>, %k: tensor<3x3x2x2xf32>, %d: tensor<1x2x2x4xf32>) -> (tensor<1x2x4x3xf32>, tensor<1x3x4x4xf32>, tensor<1x10x10x3xf32>, tensor<1x5x5x3xf32>) {
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f], window = {stride = [2, 1]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x5x5x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x2x4x3xf32>
  %1 = stablehlo.convolution(%x, %d) dim_numbers = [b, 0, 1, f]x[i, 0, 1, o]->[b, 0, 1, f], window = {rhs_dilate = [2, 1]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<1x5x5x2xf32>, tensor<1x2x2x4xf32>) -> tensor<1x3x4x4xf32>
  %2 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f], window = {pad = [[2, 1], [1, 1]], lhs_dilate = [2, 2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x5x5x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x10x10x3xf32>
  %3 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f], window = {pad = [[1, 1], [0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x5x5x2xf32>, tensor<3x3x2x2xf32>) -> tensor<1x5x5x3xf32>
  return %0, %1, %2, %3 : tensor<1x2x4x3xf32>, tensor<1x3x4x4xf32>, tensor<1x10x10x3xf32>, tensor<1x5x5x3xf32>
}
// -----
// Two rows from each table of a batch, with the index vectors first.
func.func @gather(%tables: tensor<4x2x3xf32>) -> tensor<2x2x3xf32> {
  %starts = stablehlo.constant dense<[[2, 1]]> : tensor<1x2xi32>
  %0 = "stablehlo.gather"(%tables, %starts) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 2], operand_batching_dims = [1], start_indices_batching_dims = [1], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 2, 1, 3>}> : (tensor<4x2x3xf32>, tensor<1x2xi32>) -> tensor<2x2x3xf32>
  return %0 : tensor<2x2x3xf32>
}
// -----
func.func @slices(%x: tensor<2x3x2x2x2x2xf32>, %y: tensor<6xf32>, %at: tensor<ui8>) -> (tensor<2x1x2x2x2x1xf32>, tensor<2xf32>) {
  %0 = stablehlo.slice %x [0:2, 1:2, 0:2, 0:2, 0:2, 1:2] : (tensor<2x3x2x2x2x2xf32>) -> tensor<2x1x2x2x2x1xf32>
  %1 = stablehlo.dynamic_slice %y, %at, sizes = [2] : (tensor<6xf32>, tensor<ui8>) -> tensor<2xf32>
  return %0, %1 : tensor<2x1x2x2x2x1xf32>, tensor<2xf32>
}
// -----
func.func @control(%index: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {
  %0 = "stablehlo.case"(%index) ({
    stablehlo.return %x : tensor<f32>
  }, {
    %1 = stablehlo.custom_call @custom_call.blur(%x) {backend_config = "r=2"} : (tensor<f32>) -> tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}
// -----
func.func @impossible(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.round_nearest_afz %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
// -----
// PASSES: tfl-legalize-hlo
func.func @integer_powers(%x: tensor<2xi32>, %n: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %three = stablehlo.constant dense<3> : tensor<2xi32>
  %cube = stablehlo.power %x, %three : tensor<2xi32>
  %any = stablehlo.power %x, %n : tensor<2xi32>
  return %cube, %any : tensor<2xi32>, tensor<2xi32>
}
// -----
func.func @negative_power(%x: tensor<2xi32>) -> tensor<2xi32> {
  %n = stablehlo.constant dense<[2, -1]> : tensor<2xi32>
  %y = stablehlo.power %x, %n : tensor<2xi32>
  return %y : tensor<2xi32>
}
// -----
func.func @too_long_to_count() -> (tensor<16777217xf32>, tensor<4294967296xi32>) {
  %floats = stablehlo.iota dim = 0 : tensor<16777217xf32>
  %integers = stablehlo.iota dim = 0 : tensor<4294967296xi32>
  return %floats, %integers : tensor<16777217xf32>, tensor<4294967296xi32>
}
