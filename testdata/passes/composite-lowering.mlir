// PASSES: composite-lowering
// The composite's name says which op it is.
func.func private @gelu(tensor<8xf32>) -> tensor<8xf32>
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = stablehlo.composite "aten.gelu.default" %x {composite_attributes = {approximate = "tanh"}, decomposition = @gelu} : (tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
// -----
// The last windows stick out of the padding. SAME would start the second pool's windows elsewhere.
func.func private @pool3(tensor<1x2x4x4xf32>) -> tensor<1x2x3x3xf32>
func.func private @pool2(tensor<1x2x4x4xf32>) -> tensor<1x2x2x2xf32>
func.func @pools(%x: tensor<1x2x4x4xf32>) -> (tensor<1x2x3x3xf32>, tensor<1x2x2x2xf32>) {
  %0 = stablehlo.composite "aten.avg_pool2d.default" %x {composite_attributes = {ceil_mode = true, count_include_pad = true, divisor_override = "py_None", kernel_size = dense<3> : tensor<2xi64>, padding = dense<1> : tensor<2xi64>, stride = dense<2> : tensor<2xi64>}, decomposition = @pool3} : (tensor<1x2x4x4xf32>) -> tensor<1x2x3x3xf32>
  %1 = stablehlo.composite "aten.avg_pool2d.default" %x {composite_attributes = {ceil_mode = false, count_include_pad = false, divisor_override = "py_None", kernel_size = dense<3> : tensor<2xi64>, padding = dense<1> : tensor<2xi64>, stride = dense<2> : tensor<2xi64>}, decomposition = @pool2} : (tensor<1x2x4x4xf32>) -> tensor<1x2x2x2xf32>
  return %0, %1 : tensor<1x2x3x3xf32>, tensor<1x2x2x2xf32>
}
// -----
// A leading scalar is a size of the program, and no input of the op.
func.func private @resize(tensor<i32>, tensor<?x3x2x2xf32>) -> tensor<?x3x4x6xf32>
func.func @resized(%batch: tensor<i32>, %x: tensor<?x3x2x2xf32>) -> tensor<?x3x4x6xf32> {
  %0 = mhlo.composite "odml.upsample_bilinear2d" %batch, %x {composite_attributes = {align_corners = true, is_nchw_op = true, size = dense<[4, 6]> : tensor<2xi64>}, decomposition = @resize} : (tensor<i32>, tensor<?x3x2x2xf32>) -> tensor<?x3x4x6xf32>
  return %0 : tensor<?x3x4x6xf32>
}
