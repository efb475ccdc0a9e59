// PASSES: tfl-prepare-quantize{post-training-quantize quantize-signed}
// The input's statistics become parameters, and tanh has a fixed range.
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %seen = "quantfork.stats"(%x) {layerStats = dense<[-1.0, 3.0]> : tensor<2xf32>} : (tensor<4xf32>) -> tensor<4xf32>
  %y = "tfl.tanh"(%seen) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// A filter has a scale for each channel, and a bias their products with the input's. The second bias would
// overflow, so its op gets a coarser copy of the filter.
!t = tensor<1x2xf32>
func.func @f(%x: !t) -> (!t, !t) {
  %seen = "quantfork.stats"(%x) {layerStats = dense<[0.0, 0.255]> : tensor<2xf32>} : (!t) -> !t
  %w = "tfl.pseudo_const"() {value = dense<[[1.27, -0.5], [0.1, -2.54]]> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %small = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %large = arith.constant dense<[1.0, 1.0e6]> : tensor<2xf32>
  %a = "tfl.fully_connected"(%seen, %w, %small) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!t, tensor<2x2xf32>, tensor<2xf32>) -> !t
  %b = "tfl.fully_connected"(%seen, %w, %large) {fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"} : (!t, tensor<2x2xf32>, tensor<2xf32>) -> !t
  return %a, %b : !t, !t
}

// -----

// Ops that only move values need the statistics of one value alone: the input's, or the result's if there are several inputs.
!t = tensor<2xf32>
func.func @f(%x: !t, %y: !t) -> tensor<1x4xf32> {
  %a = "quantfork.stats"(%x) {layerStats = dense<[0.0, 1.0]> : !t} : (!t) -> !t
  %b = "quantfork.stats"(%y) {layerStats = dense<[-2.0, 0.0]> : !t} : (!t) -> !t
  %joined = "tfl.concatenation"(%a, %b) {axis = 0 : i32, fused_activation_function = "NONE"} : (!t, !t) -> tensor<4xf32>
  %c = "quantfork.stats"(%joined) {layerStats = dense<[-2.0, 1.0]> : !t} : (tensor<4xf32>) -> tensor<4xf32>
  %shape = arith.constant dense<[1, 4]> : tensor<2xi32>
  %row = "tfl.reshape"(%c, %shape) : (tensor<4xf32>, tensor<2xi32>) -> tensor<1x4xf32>
  %d = "quantfork.stats"(%row) {layerStats = dense<[-3.0, 3.0]> : !t} : (tensor<1x4xf32>) -> tensor<1x4xf32>
  return %d : tensor<1x4xf32>
}

// -----

// Ranges that are too wide, too narrow or not finite.
!t = tensor<2xf32>
func.func @f(%x: !t, %y: !t, %z: !t) -> (!t, !t, !t) {
  %a = "quantfork.stats"(%x) {layerStats = dense<[0.0, 51.0]> : !t} : (!t) -> !t
  %b = "quantfork.stats"(%y) {layerStats = dense<0.0> : !t} : (!t) -> !t
  %c = "quantfork.stats"(%z) {layerStats = dense<[0.0, 0x7F800000]> : !t} : (!t) -> !t
  return %a, %b, %c : !t, !t, !t
}

// -----

// An LSTM with neither an input gate nor a layer norm, and an SVDF.
!w = tensor<1x1xf32>
!v = tensor<1xf32>
!r = tensor<2xf32>
func.func @lstm(%x: !w) -> !w {
  %n = "tfl.no_value"() {value} : () -> none
  %w = arith.constant dense<1.27> : !w
  %b = arith.constant dense<0.5> : !v
  %zero = arith.constant dense<0.0> : !w
  %input = "quantfork.stats"(%x) {layerStats = dense<[0.0, 2.55]> : !r} : (!w) -> !w
  %state = "quantfork.stats"(%zero) {layerStats = dense<[-1.0, 0.5]> : !r} : (!w) -> !w
  %cell = "quantfork.stats"(%zero) {layerStats = dense<[-5.0, 3.0]> : !r} : (!w) -> !w
  %y = "tfl.lstm"(%input, %n, %w, %w, %w, %n, %w, %w, %w, %n, %n, %n, %n, %b, %b, %b, %w, %b, %state, %cell, %n, %n, %n, %n) ({})
    {fused_activation_function = "TANH", effective_hidden_scale_intermediate = tensor<!quant.calibrated<f32<-1.0:1.0>>>}
    : (!w, none, !w, !w, !w, none, !w, !w, !w, none, none, none, none, !v, !v, !v, !w, !v, !w, !w, none, none, none, none) -> !w
  %seen = "quantfork.stats"(%y) {layerStats = dense<[-0.5, 1.55]> : !r} : (!w) -> !w
  return %seen : !w
}
func.func @svdf(%x: !w, %s: !w) -> !w {
  %features = arith.constant dense<1.27> : !w
  %times = arith.constant dense<2.0> : !w
  %b = arith.constant dense<0.5> : !v
  %input = "quantfork.stats"(%x) {layerStats = dense<[0.0, 2.55]> : !r} : (!w) -> !w
  %state = "quantfork.stats"(%s) {layerStats = dense<[-4.0, 1.0]> : !r} : (!w) -> !w
  %y = "tfl.svdf"(%input, %features, %times, %b, %state) {fused_activation_function = "RELU", rank = 1 : i32} : (!w, !w, !w, !v, !w) -> !w
  return %y : !w
}

// -----

// PASSES: tfl-prepare-quantize{quantize-signed}
// Unsigned casts become signed. The first maximum requantizes %y, which the second takes as it is.
!t = tensor<2xf32>
!coarse = tensor<2x!quant.uniform<u8:f32, 0.5:100>>
!fine = tensor<2x!quant.uniform<u8:f32, 0.25>>
func.func @f(%x: !t, %y: !t) -> (!t, !t) {
  %qx = "tfl.quantize"(%x) {qtype = !coarse} : (!t) -> !coarse
  %a = "tfl.dequantize"(%qx) : (!coarse) -> !t
  %qy = "tfl.quantize"(%y) {qtype = !fine} : (!t) -> !fine
  %b = "tfl.dequantize"(%qy) : (!fine) -> !t
  %floor = arith.constant dense<1.0> : !t
  %first = "tfl.maximum"(%a, %b) : (!t, !t) -> !t
  %second = "tfl.maximum"(%b, %floor) : (!t, !t) -> !t
  return %first, %second : !t, !t
}

// -----

// A result with a fixed range is requantized to the one that its cast asks for, and returned through that cast.
!t = tensor<2xf32>
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !t) -> (!t, !t) {
  %y = "tfl.logistic"(%x) : (!t) -> !t
  %q = "tfl.quantize"(%y) {qtype = !q} : (!t) -> !q
  %back = "tfl.dequantize"(%q) : (!q) -> !t
  return %y, %back : !t, !t
}

// -----

// PASSES: tfl-prepare-quantize
// An unsigned concatenation rescales its inputs itself, to a range that holds them all.
!t = tensor<2xf32>
!a = tensor<2x!quant.uniform<u8:f32, 1.0:255>>
!b = tensor<2x!quant.uniform<u8:f32, 1.0>>
func.func @f(%x: !a, %y: !b) -> tensor<4xf32> {
  %a = "tfl.dequantize"(%x) : (!a) -> !t
  %b = "tfl.dequantize"(%y) : (!b) -> !t
  %joined = "tfl.concatenation"(%a, %b) {axis = 0 : i32, fused_activation_function = "NONE"} : (!t, !t) -> tensor<4xf32>
  return %joined : tensor<4xf32>
}

// -----

// Scales for each row are not handed to the columns of a transpose. A huge splat is not expanded.
!q = tensor<2x2x!quant.uniform<i8:f32:0, {1.0, 2.0}>>
func.func @f(%x: !q) -> (tensor<2x2xf32>, tensor<1000000x1000000xf32>) {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %huge = arith.constant dense<2.55> : tensor<1000000x1000000xf32>
  %a = "tfl.dequantize"(%x) : (!q) -> tensor<2x2xf32>
  %y = "tfl.transpose"(%a, %swap) : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return %y, %huge : tensor<2x2xf32>, tensor<1000000x1000000xf32>
}

// -----

// @main needs a range for each argument.
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}

// -----

// PASSES: tfl-prepare-quantize{input-ranges=|,-1|1.55}
func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  return %x, %y : tensor<2xf32>, tensor<2xf32>
}

// -----

// PASSES: tfl-prepare-quantize{input-ranges=1|0}
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}

// -----

// PASSES: tfl-prepare-quantize{activation-number-of-bits=16}
func.func @f() {
  return
}

// -----

// PASSES: tfl-prepare-quantize{qdq-conversion-mode=Static}
// The quantized axis follows a transpose and a reshape, unless that merges it with another.
!q = tensor<2x3x!quant.uniform<i8:f32:0, {1.0, 2.0}>>
func.func @f(%x: tensor<2x3xf32>) -> (tensor<3x1x2xf32>, tensor<6xf32>) {
  %swap = arith.constant dense<[1, 0]> : tensor<2xi32>
  %longer = arith.constant dense<[3, 1, 2]> : tensor<3xi32>
  %flat = arith.constant dense<6> : tensor<1xi32>
  %q = "tfl.quantize"(%x) {qtype = !q} : (tensor<2x3xf32>) -> !q
  %a = "tfl.dequantize"(%q) : (!q) -> tensor<2x3xf32>
  %t = "tfl.transpose"(%a, %swap) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %y = "tfl.reshape"(%t, %longer) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<3x1x2xf32>
  %z = "tfl.reshape"(%a, %flat) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<6xf32>
  return %y, %z : tensor<3x1x2xf32>, tensor<6xf32>
}
