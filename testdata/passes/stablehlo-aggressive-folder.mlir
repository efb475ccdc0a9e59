// PASSES: stablehlo-aggressive-folder
// Arithmetic on constants becomes a constant.
func.func @main() -> tensor<3x2xf32> {
  %a = stablehlo.constant dense<[[1.0, 4.0, 9.0], [16.0, 25.0, 36.0]]> : tensor<2x3xf32>
  %0 = stablehlo.sqrt %a : tensor<2x3xf32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}
// -----
// What devices do not agree on is left to them.
func.func @undefined() -> (tensor<2xi32>, tensor<2xf32>, tensor<2xi8>) {
  %i = stablehlo.constant dense<[7, 0]> : tensor<2xi32>
  %f = stablehlo.constant dense<[-1.0, 300.0]> : tensor<2xf32>
  %0 = stablehlo.remainder %i, %i : tensor<2xi32>
  %1 = stablehlo.log %f : tensor<2xf32>
  %2 = stablehlo.convert %f : (tensor<2xf32>) -> tensor<2xi8>
  return %0, %1, %2 : tensor<2xi32>, tensor<2xf32>, tensor<2xi8>
}
// -----
// A splat folds at any size.
func.func @splats(%x: tensor<1xi32>) -> (tensor<1000000x1000000xf32>, tensor<6xi32>) {
  %half = stablehlo.constant dense<0.5> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %half, dims = [] : (tensor<f32>) -> tensor<1000000x1000000xf32>
  %1 = stablehlo.add %0, %0 : tensor<1000000x1000000xf32>
  %a = stablehlo.constant dense<4> : tensor<2xi32>
  %b = stablehlo.constant dense<4> : tensor<3xi32>
  %2 = stablehlo.concatenate %x, %a, %b, dim = 0 : (tensor<1xi32>, tensor<2xi32>, tensor<3xi32>) -> tensor<6xi32>
  return %1, %2 : tensor<1000000x1000000xf32>, tensor<6xi32>
}
// -----
// An index out of range takes the last branch.
func.func @branch(%x: tensor<f32>) -> tensor<f32> {
  %index = stablehlo.constant dense<-3> : tensor<i32>
  %0 = "stablehlo.case"(%index) ({
    stablehlo.return %x : tensor<f32>
  }, {
    %1 = stablehlo.negate %x : tensor<f32>
    stablehlo.return %1 : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %0 : tensor<f32>
}
// -----
// PASSES: stablehlo-aggressive-folder{fold-op-element-limit=2 optimize-float=false}
func.func @limited() -> (tensor<2xi32>, tensor<3xi32>, tensor<f32>) {
  %a = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
  %b = stablehlo.constant dense<[1, 2, 3]> : tensor<3xi32>
  %c = stablehlo.constant dense<2.0> : tensor<f32>
  %0 = stablehlo.negate %a : tensor<2xi32>
  %1 = stablehlo.negate %b : tensor<3xi32>
  %2 = stablehlo.negate %c : tensor<f32>
  return %0, %1, %2 : tensor<2xi32>, tensor<3xi32>, tensor<f32>
}
// -----
// PASSES: stablehlo-aggressive-folder{assume-no-undeclared-side-effects}
func.func private @step(tensor<i32>) -> tensor<i32>
func.func @never(%x: tensor<i32>) -> tensor<i32> {
  %no = stablehlo.constant dense<false> : tensor<i1>
  %0 = stablehlo.while(%i = %x) : tensor<i32>
   cond {
    stablehlo.return %no : tensor<i1>
  } do {
    %1 = func.call @step(%i) : (tensor<i32>) -> tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }
  return %0 : tensor<i32>
}
