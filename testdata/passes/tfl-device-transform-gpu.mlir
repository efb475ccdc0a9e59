// PASSES: tfl-device-transform-gpu
// The GPU has no subtraction.
func.func @f(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %z = tfl.sub %x, %y {fused_activation_function = "RELU"} : tensor<4xf32>
  return %z : tensor<4xf32>
}

// -----

// A split becomes slices, which get four dimensions. Its axis shows in the shapes.
!half = tensor<2x3xf32>
func.func @f(%x: tensor<2x6xf32>, %axis: tensor<i32>) -> (!half, !half) {
  %parts:2 = "tfl.split"(%axis, %x) {num_splits = 2 : i32} : (tensor<i32>, tensor<2x6xf32>) -> (!half, !half)
  return %parts#0, %parts#1 : !half, !half
}

// -----

// A pack along the last axis joins columns.
func.func @f(%x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<3x2xf32> {
  %z = "tfl.pack"(%x, %y) {axis = -1 : i32, values_count = 2 : i32} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3x2xf32>
  return %z : tensor<3x2xf32>
}

// -----

// A dense layer becomes a convolution, and that gets a bias.
func.func @f(%x: tensor<2x3x4xf32>, %w: tensor<5x12xf32>) -> tensor<2x5xf32> {
  %none = "tfl.no_value"() {value} : () -> none
  %y = "tfl.fully_connected"(%x, %w, %none) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}
    : (tensor<2x3x4xf32>, tensor<5x12xf32>, none) -> tensor<2x5xf32>
  return %y : tensor<2x5xf32>
}

// -----

// What stays.
func.func @f(%i: tensor<4xi32>, %any: tensor<?xf32>, %sizes: tensor<2xi32>) -> (tensor<4xi32>, tensor<?xf32>, tensor<?xf32>) {
  %axis = arith.constant dense<0> : tensor<i32>
  %a = tfl.sub %i, %i {fused_activation_function = "NONE"} : tensor<4xi32>
  %b = "tfl.concatenation"(%any, %any) {axis = 0 : i32, fused_activation_function = "NONE"} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %c:2 = "tfl.split_v"(%any, %sizes, %axis) {num_splits = 2 : i32} : (tensor<?xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<?xf32>, tensor<?xf32>)
  return %a, %b, %c#0 : tensor<4xi32>, tensor<?xf32>, tensor<?xf32>
}
