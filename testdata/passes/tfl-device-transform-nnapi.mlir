// PASSES: tfl-device-transform-nnapi
// The mean of a whole image is a pool with one window.
func.func @f(%x: tensor<1x7x5x3xf32>) -> tensor<1x1x1x3xf32> {
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %y = "tfl.mean"(%x, %axes) {keep_dims = true} : (tensor<1x7x5x3xf32>, tensor<2xi32>) -> tensor<1x1x1x3xf32>
  return %y : tensor<1x1x1x3xf32>
}

// -----

// The scale changes in a step of its own. A window needs a size.
!a = !quant.uniform<i8:f32, 0.5>
!b = !quant.uniform<i8:f32, 0.25>
func.func @f(%x: tensor<?x2x2x3x!a>, %any: tensor<1x?x2x3xf32>) -> (tensor<?x3x!b>, tensor<1x3xf32>) {
  %axes = arith.constant dense<[1, 2]> : tensor<2xi32>
  %y = "tfl.mean"(%x, %axes) {keep_dims = false} : (tensor<?x2x2x3x!a>, tensor<2xi32>) -> tensor<?x3x!b>
  %z = "tfl.mean"(%any, %axes) {keep_dims = false} : (tensor<1x?x2x3xf32>, tensor<2xi32>) -> tensor<1x3xf32>
  return %y, %z : tensor<?x3x!b>, tensor<1x3xf32>
}

// -----

// A pack and a squared difference, of floats only.
!t = tensor<?x2xf32>
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !t, %y: !t, %q: !q) -> (tensor<?x2x2xf32>, !q) {
  %a = tfl.squared_difference %x, %y : !t
  %b = "tfl.pack"(%a, %y) {axis = 1 : i32, values_count = 2 : i32} : (!t, !t) -> tensor<?x2x2xf32>
  %c = tfl.squared_difference %q, %q : !q
  return %b, %c : tensor<?x2x2xf32>, !q
}
