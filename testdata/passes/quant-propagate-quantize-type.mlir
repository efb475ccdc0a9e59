// PASSES: quant-propagate-quantize-type
// Only the rows that are picked are dequantized.
func.func @f(%table: tensor<9x4xi8>, %ids: tensor<2xi32>) -> tensor<2x4xf32> {
  %real = "tf.PartitionedCall"(%table) {f = @composite_dequantize} : (tensor<9x4xi8>) -> tensor<9x4xf32>
  %rows = "tf.Gather"(%real, %ids) : (tensor<9x4xf32>, tensor<2xi32>) -> tensor<2x4xf32>
  %y = "tf.Relu"(%rows) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}
func.func private @composite_dequantize(%x: tensor<*xi8>) -> tensor<*xf32> {
  %y = "tf.Cast"(%x) : (tensor<*xi8>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// A scale can follow a product. A zero point cannot, and nothing follows a result that is returned.
!t = tensor<2x2xf32>
func.func @f(%x: !t, %w: tensor<2x2xi8>) -> (!t, !t) {
  %scaled = "tf.PartitionedCall"(%w) {f = @composite_dequantize_scale} : (tensor<2x2xi8>) -> !t
  %shifted = "tf.PartitionedCall"(%w) {f = @composite_dequantize_shift} : (tensor<2x2xi8>) -> !t
  %again = "tf.PartitionedCall"(%w) {f = @composite_dequantize_scale} : (tensor<2x2xi8>) -> !t
  %a = "tf.XlaDotV2"(%x, %scaled) {dimension_numbers = "\0A\01\01\12\01\00", precision_config = ""} : (!t, !t) -> !t
  %b = "tf.XlaDotV2"(%x, %shifted) {dimension_numbers = "\0A\01\01\12\01\00", precision_config = ""} : (!t, !t) -> !t
  %c = "tf.XlaDotV2"(%x, %again) {dimension_numbers = "\0A\01\01\12\01\00", precision_config = ""} : (!t, !t) -> !t
  %sum = "tf.AddV2"(%a, %b) : (!t, !t) -> !t
  return %sum, %c : !t, !t
}
func.func private @composite_dequantize_scale(%x: tensor<*xi8>) -> tensor<*xf32> {
  %scale = "tf.Const"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %real = "tf.Cast"(%x) : (tensor<*xi8>) -> tensor<*xf32>
  %y = "tf.Mul"(%real, %scale) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
func.func private @composite_dequantize_shift(%x: tensor<*xi8>) -> tensor<*xf32> {
  %zero = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %real = "tf.Cast"(%x) : (tensor<*xi8>) -> tensor<*xf32>
  %y = "tf.Sub"(%real, %zero) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// -----

// A function whose only call comes to pass floats takes floats itself.
!t = tensor<2x2xf32>
func.func @f(%x: !t, %w: tensor<2x2xi8>) -> !t {
  %real = "tf.PartitionedCall"(%w) {f = @composite_dequantize} : (tensor<2x2xi8>) -> !t
  %a = "tf.XlaDotV2"(%x, %real) {dimension_numbers = "\0A\01\01\12\01\00", precision_config = ""} : (!t, !t) -> !t
  %y = "tf.Relu"(%a) : (!t) -> !t
  return %y : !t
}
func.func private @composite_dequantize(%x: tensor<*xi8>) -> tensor<*xf32> {
  %scale = "tf.Const"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %real = "tf.Cast"(%x) : (tensor<*xi8>) -> tensor<*xf32>
  %y = "tf.Mul"(%real, %scale) : (tensor<*xf32>, tensor<f32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
