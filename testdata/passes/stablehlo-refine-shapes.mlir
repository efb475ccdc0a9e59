// PASSES: stablehlo-refine-shapes
// Sizes become constants in the callee.
func.func @main(%a: tensor<3xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %x = stablehlo.negate %a : (tensor<3xf32>) -> tensor<?xf32>
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %y = call @twice(%n, %x) : (tensor<i32>, tensor<?xf32>) -> tensor<?xf32>
  %z = call @twice(%n, %x) : (tensor<i32>, tensor<?xf32>) -> tensor<?xf32>
  return %y, %z : tensor<?xf32>, tensor<?xf32>
}
func.func private @twice(%n: tensor<i32>, %x: tensor<?xf32>) -> tensor<?xf32> {
  %double = stablehlo.add %n, %n : tensor<i32>
  %shape = stablehlo.reshape %double : (tensor<i32>) -> tensor<1xi32>
  %y = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// Calls that disagree fail the pass.
func.func @main(%a: tensor<3xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %x = stablehlo.negate %a : (tensor<3xf32>) -> tensor<?xf32>
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %y = call @twice(%n, %x) : (tensor<i32>, tensor<?xf32>) -> tensor<?xf32>
  %z = call @twice(%n, %y) : (tensor<i32>, tensor<?xf32>) -> tensor<?xf32>
  return %y, %z : tensor<?xf32>, tensor<?xf32>
}
func.func private @twice(%n: tensor<i32>, %x: tensor<?xf32>) -> tensor<?xf32> {
  %double = stablehlo.add %n, %n : tensor<i32>
  %shape = stablehlo.reshape %double : (tensor<i32>) -> tensor<1xi32>
  %y = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// A value that another dialect uses keeps its type.
func.func @f(%a: tensor<3xf32>) -> tensor<?xf32> {
  %kept = stablehlo.negate %a : (tensor<3xf32>) -> tensor<?xf32>
  "my.use"(%kept) : (tensor<?xf32>) -> ()
  %refined = stablehlo.abs %a : (tensor<3xf32>) -> tensor<?xf32>
  return %refined : tensor<?xf32>
}

// -----
// PASSES: stablehlo-refine-shapes
// In JAX's exports, calls that differ get copies.
module attributes {jax.uses_shape_polymorphism = true} {
  func.func @main(%a: tensor<2xf32>, %b: tensor<3xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
    %x = stablehlo.abs %a : (tensor<2xf32>) -> tensor<?xf32>
    %y = stablehlo.abs %b : (tensor<3xf32>) -> tensor<?xf32>
    %0 = call @minus(%x) : (tensor<?xf32>) -> tensor<?xf32>
    %1 = call @minus(%y) : (tensor<?xf32>) -> tensor<?xf32>
    return %0, %1 : tensor<?xf32>, tensor<?xf32>
  }
  func.func private @minus(%x: tensor<?xf32>) -> tensor<?xf32> {
    %0 = stablehlo.negate %x : tensor<?xf32>
    return %0 : tensor<?xf32>
  }
}
