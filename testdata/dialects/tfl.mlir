// The rules of TFLite's ops.

// Quantized types agree if they are stored alike, but an op that moves data keeps their scale.

func.func @mul(%a: tensor<2x!quant.uniform<i8:f32, 0.5>>, %b: tensor<2x!quant.uniform<i8:f32, 0.25>>) {
  %0 = "tfl.mul"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<2x!quant.uniform<i8:f32, 0.25>>) -> tensor<2x!quant.uniform<i8:f32, 0.25>>
  return
}

func.func @mul_2(%a: tensor<2x!quant.uniform<i8:f32, 0.5>>, %b: tensor<2xf32>) {
  // expected-error @+1 {{must agree in element type}}
  %0 = "tfl.mul"(%a, %b) {fused_activation_function = "NONE"} : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<2xf32>) -> tensor<2xf32>
  return
}

func.func @relu(%a: tensor<2x!quant.uniform<i8:f32, 0.5>>) {
  %0 = "tfl.relu"(%a) : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<i8:f32, 0.25>>
  return
}

func.func @relu_2(%a: tensor<2x!quant.uniform<i8:f32, 0.5>>) {
  // expected-error @+1 {{this operand's element type}}
  %0 = "tfl.relu"(%a) : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2xf32>
  return
}

func.func @reshape(%a: tensor<2x!quant.uniform<i8:f32, 0.5>>, %b: tensor<1xi32>) {
  // expected-error @+1 {{cannot change how values are quantized}}
  %0 = "tfl.reshape"(%a, %b) : (tensor<2x!quant.uniform<i8:f32, 0.5>>, tensor<1xi32>) -> tensor<2x!quant.uniform<i8:f32, 0.25>>
  return
}

// Layers

func.func @conv_2d(%a: tensor<1x9x9x4xf32>, %b: tensor<6x3x3x4xf32>, %c: none) {
  %0 = "tfl.conv_2d"(%a, %b, %c) {fused_activation_function = "NONE", padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32} : (tensor<1x9x9x4xf32>, tensor<6x3x3x4xf32>, none) -> tensor<1x4x4x6xf32>
  return
}

func.func @conv_2d_2(%a: tensor<1x9x9x4xf32>, %b: tensor<6x3x3x4xf32>, %c: none) {
  // expected-error @+1 {{6}}
  %0 = "tfl.conv_2d"(%a, %b, %c) {fused_activation_function = "NONE", padding = "VALID", stride_h = 2 : i32, stride_w = 2 : i32, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32} : (tensor<1x9x9x4xf32>, tensor<6x3x3x4xf32>, none) -> tensor<1x4x4x4xf32>
  return
}

func.func @fully_connected(%a: tensor<2x3x4xf32>, %b: tensor<5x4xf32>, %c: none) {
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", weights_format = "DEFAULT", keep_num_dims = false} : (tensor<2x3x4xf32>, tensor<5x4xf32>, none) -> tensor<6x5xf32>
  return
}

func.func @fully_connected_2(%a: tensor<2x3x4xf32>, %b: tensor<5x7xf32>, %c: none) {
  // expected-error @+1 {{input elements}}
  %0 = "tfl.fully_connected"(%a, %b, %c) {fused_activation_function = "NONE", weights_format = "DEFAULT", keep_num_dims = false} : (tensor<2x3x4xf32>, tensor<5x7xf32>, none) -> tensor<6x5xf32>
  return
}

func.func @prelu(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{no batch}}
  %0 = "tfl.prelu"(%a, %b) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

func.func @blockwise_dequantize(%a: tensor<4x6xi8>, %b: tensor<4x2xf32>, %c: none) {
  // expected-error @+1 {{a size}}
  %0 = "tfl.blockwise_dequantize"(%a, %b, %c) {block_shape = [1, 4], symmetric = true} : (tensor<4x6xi8>, tensor<4x2xf32>, none) -> tensor<4x6xf32>
  return
}

// Data movement

func.func @concatenation(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{the result is `tensor<2x7xf32>`}}
  %0 = "tfl.concatenation"(%a, %b) {axis = -1 : i32, fused_activation_function = "NONE"} : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x8xf32>
  return
}

func.func @pack(%a: tensor<2xf32>) {
  // expected-error @+1 {{`values_count` is 2}}
  %0 = "tfl.pack"(%a) {axis = 0 : i32, values_count = 2 : i32} : (tensor<2xf32>) -> tensor<*xf32>
  return
}

func.func @unpack(%a: tensor<1x3xf32>) {
  // expected-error @+1 {{the result is `tensor<3xf32>`}}
  %0 = "tfl.unpack"(%a) {axis = 0 : i32, num = 1 : i32} : (tensor<1x3xf32>) -> tensor<1xf32>
  return
}

func.func @split_v(%a: tensor<9xf32>) {
  %b = arith.constant dense<[2, -1]> : tensor<2xi32>
  %c = arith.constant dense<0> : tensor<i32>
  %0:2 = "tfl.split_v"(%a, %b, %c) {num_splits = 2 : i32} : (tensor<9xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<2xf32>, tensor<7xf32>)
  return
}

func.func @split(%b: tensor<8xf32>) {
  %a = arith.constant dense<0> : tensor<i32>
  // expected-error @+1 {{the result is `tensor<4xf32>`}}
  %0:2 = "tfl.split"(%a, %b) {num_splits = 2 : i32} : (tensor<i32>, tensor<8xf32>) -> (tensor<4xf32>, tensor<3xf32>)
  return
}

func.func @slice(%a: tensor<8xf32>) {
  %b = arith.constant dense<[5]> : tensor<1xi32>
  %c = arith.constant dense<[4]> : tensor<1xi32>
  // expected-error @+1 {{overruns}}
  %0 = "tfl.slice"(%a, %b, %c) : (tensor<8xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xf32>
  return
}

func.func @transpose(%a: tensor<2x3xf32>) {
  %b = arith.constant dense<[1, -1]> : tensor<2xi32>
  // expected-error @+1 {{permutation}}
  %0 = "tfl.transpose"(%a, %b) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<*xf32>
  return
}

func.func @pad(%a: tensor<2x3xf32>, %b: tensor<3x2xi32>) {
  // expected-error @+1 {{number of paddings}}
  %0 = "tfl.pad"(%a, %b) : (tensor<2x3xf32>, tensor<3x2xi32>) -> tensor<*xf32>
  return
}

func.func @scatter_nd(%a: tensor<4x1xi32>, %b: tensor<4x3xf32>) {
  %c = arith.constant dense<[8, 2]> : tensor<2xi32>
  // expected-error @+1 {{trailing sizes}}
  %0 = "tfl.scatter_nd"(%a, %b, %c) : (tensor<4x1xi32>, tensor<4x3xf32>, tensor<2xi32>) -> tensor<8x2xf32>
  return
}

func.func @gather(%a: tensor<2x2x!tf_type.string>, %b: tensor<1xi32>) {
  // expected-error @+1 {{only from a vector}}
  %0 = "tfl.gather"(%a, %b) {axis = 0 : i32} : (tensor<2x2x!tf_type.string>, tensor<1xi32>) -> tensor<1x2x!tf_type.string>
  return
}

// -----

func.func @statistics(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{`axisStats` must be}}
  %0 = "quantfork.stats"(%x) {layerStats = dense<0.0> : tensor<2xf32>, axisStats = dense<0.0> : tensor<2x2xf32>, axis = 1} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @quantized_axis_moves(%x: tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>, %shape: tensor<3xi32>) {
  %0 = "tfl.reshape"(%x, %shape) : (tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>, tensor<3xi32>) -> tensor<1x2x3x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
  return
}

// -----

func.func @bitcast(%x: tensor<4x3xi8>, %y: tensor<4x8xi8>) {
  // expected-error @+1 {{not a multiple of 4}}
  %0 = "tfl.bitcast"(%x) : (tensor<4x3xi8>) -> tensor<4xi32>
  // expected-warning @+1 {{the ratio of the widths}}
  %1 = "tfl.bitcast"(%y) : (tensor<4x8xi8>) -> tensor<4x2xi32>
  return
}
