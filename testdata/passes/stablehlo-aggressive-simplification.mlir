// PASSES: stablehlo-aggressive-simplification
// Adding zero does nothing, and two transposes are one.
func.func @main(%x: tensor<2x3x4xf32>) -> tensor<4x3x2xf32> {
  %zero = stablehlo.constant dense<-0.0> : tensor<2x3x4xf32>
  %0 = stablehlo.add %zero, %x : tensor<2x3x4xf32>
  %1 = stablehlo.transpose %0, dims = [1, 0, 2] : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %2 = stablehlo.transpose %1, dims = [2, 0, 1] : (tensor<3x2x4xf32>) -> tensor<4x3x2xf32>
  return %2 : tensor<4x3x2xf32>
}
// -----
// Integers cancel and absorb. Floats do not, since they may be infinite.
func.func @arithmetic(%i: tensor<3xui8>, %f: tensor<3xf32>) -> (tensor<3xui8>, tensor<3xui8>, tensor<3xi1>, tensor<3xf32>, tensor<3xf32>) {
  %ones = stablehlo.constant dense<255> : tensor<3xui8>
  %zero = stablehlo.constant dense<0.0> : tensor<3xf32>
  %0 = stablehlo.and %ones, %i : tensor<3xui8>
  %1 = stablehlo.xor %0, %i : tensor<3xui8>
  %2 = stablehlo.compare LT, %ones, %i, UNSIGNED : (tensor<3xui8>, tensor<3xui8>) -> tensor<3xi1>
  %3 = stablehlo.subtract %f, %f : tensor<3xf32>
  %4 = stablehlo.multiply %f, %zero : tensor<3xf32>
  return %0, %1, %2, %3, %4 : tensor<3xui8>, tensor<3xui8>, tensor<3xi1>, tensor<3xf32>, tensor<3xf32>
}
// -----
// What an op that goes says of its result is kept.
func.func @annotations(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.tanh %x {mhlo.frontend_attributes = {a = "1"}} : tensor<4xf32>
  %1 = stablehlo.convert %0 {mhlo.frontend_attributes = {b = "2"}, mhlo.sharding = "{replicated}"} : tensor<4xf32>
  return %1 : tensor<4xf32>
}
// -----
// A slice takes only the pieces that it reaches, and constant starts are clamped.
func.func @slices(%a: tensor<2xf32>, %b: tensor<3xf32>, %c: tensor<4xf32>) -> (tensor<3xf32>, tensor<2xf32>) {
  %0 = stablehlo.concatenate %a, %b, %c, dim = 0 : (tensor<2xf32>, tensor<3xf32>, tensor<4xf32>) -> tensor<9xf32>
  %1 = stablehlo.slice %0 [3:8:2] : (tensor<9xf32>) -> tensor<3xf32>
  %start = stablehlo.constant dense<18446744073709551615> : tensor<ui64>
  %2 = stablehlo.dynamic_slice %c, %start, sizes = [2] : (tensor<4xf32>, tensor<ui64>) -> tensor<2xf32>
  return %1, %2 : tensor<3xf32>, tensor<2xf32>
}
// -----
func.func @broadcasts(%x: tensor<2x3xf32>) -> (tensor<2x1x3xf32>, tensor<3x2xf32>, tensor<?x2x3xf32>, tensor<2x0xf32>) {
  %0 = stablehlo.broadcast_in_dim %x, dims = [0, 2] : (tensor<2x3xf32>) -> tensor<2x1x3xf32>
  %1 = stablehlo.broadcast_in_dim %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %shape = stablehlo.constant dense<[5, 2, 3]> : tensor<3xi32>
  %2 = stablehlo.dynamic_broadcast_in_dim %x, %shape, dims = [1, 2] : (tensor<2x3xf32>, tensor<3xi32>) -> tensor<?x2x3xf32>
  %3 = stablehlo.slice %x [0:2, 1:1] : (tensor<2x3xf32>) -> tensor<2x0xf32>
  return %0, %1, %2, %3 : tensor<2x1x3xf32>, tensor<3x2xf32>, tensor<?x2x3xf32>, tensor<2x0xf32>
}
// -----
func.func @window_of_fixed_size(%x: tensor<9xf32>, %start: tensor<1xi32>) -> tensor<2xf32> {
  %size = stablehlo.constant dense<2> : tensor<1xi32>
  %step = stablehlo.constant dense<1> : tensor<1xi32>
  %limit = stablehlo.add %size, %start : tensor<1xi32>
  %0 = stablehlo.real_dynamic_slice %x, %start, %limit, %step : (tensor<9xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
// -----
// The first reduction loses its unused input. In the second, the used result needs the other one.
func.func @unused_lanes(%a: tensor<5xi32>, %b: tensor<5xi32>, %init: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %0:2 = stablehlo.reduce(%a init: %init), (%b init: %init) across dimensions = [0] : (tensor<5xi32>, tensor<5xi32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
   reducer(%p: tensor<i32>, %q: tensor<i32>) (%r: tensor<i32>, %s: tensor<i32>) {
    %sum = stablehlo.add %p, %q : tensor<i32>
    %most = stablehlo.maximum %r, %s : tensor<i32>
    stablehlo.return %sum, %most : tensor<i32>, tensor<i32>
  }
  %1:2 = stablehlo.reduce(%a init: %init), (%b init: %init) across dimensions = [0] : (tensor<5xi32>, tensor<5xi32>, tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
   reducer(%p: tensor<i32>, %q: tensor<i32>) (%r: tensor<i32>, %s: tensor<i32>) {
    %sum = stablehlo.add %p, %q : tensor<i32>
    %most = stablehlo.maximum %p, %q : tensor<i32>
    stablehlo.return %sum, %most : tensor<i32>, tensor<i32>
  }
  return %0#1, %1#1 : tensor<i32>, tensor<i32>
}
// -----
func.func @invariant(%step: tensor<f32>) -> (tensor<f32>, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %0:3 = stablehlo.while(%s = %step, %i = %zero, %sum = %step) : tensor<f32>, tensor<i32>, tensor<f32>
   cond {
    %more = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %larger = stablehlo.add %sum, %s : tensor<f32>
    stablehlo.return %s, %next, %larger : tensor<f32>, tensor<i32>, tensor<f32>
  }
  return %0#2, %0#1 : tensor<f32>, tensor<i32>
}
