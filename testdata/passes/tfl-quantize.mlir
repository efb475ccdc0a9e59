// PASSES: tfl-quantize{ops-blocklist=tfl.relu6 locs-blocklist=kept}
// The op between the casts works on the quantized values.
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !q) -> !q {
  %real = "tfl.dequantize"(%x) : (!q) -> tensor<4xf32>
  %y = "tfl.relu"(%real) : (tensor<4xf32>) -> tensor<4xf32>
  %stored = "tfl.quantize"(%y) {qtype = !q} : (tensor<4xf32>) -> !q
  return %stored : !q
}

// -----

// A constant is stored as integers, rounded and clamped, for the ops that take it so, and stays exact for the others.
!t = tensor<2x2xf32>
!q = tensor<2x2x!quant.uniform<u8:f32:1, {0.5:10, 2.0}>>
func.func @f(%x: !q) -> (tensor<2x2xi1>, !t) {
  %c = arith.constant dense<[[1.25, 3.0], [-9.0, 600.0]]> : !t
  %stored = "tfl.quantize"(%c) {qtype = !q, volatile} : (!t) -> !q
  %rounded = "tfl.dequantize"(%stored) : (!q) -> !t
  %real = "tfl.dequantize"(%x) : (!q) -> !t
  %less = tfl.less(%real, %rounded) : (!t, !t) -> tensor<2x2xi1>
  %power = tfl.pow %real, %rounded : !t
  return %less, %power : tensor<2x2xi1>, !t
}

// -----

// What keeps an op to floats.
!t = tensor<4xf32>
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
!other = tensor<4x!quant.uniform<i8:f32, 0.25>>
func.func @f(%x: !q, %y: !t) -> (!q, !q, !q, !other, !t) {
  %real = "tfl.dequantize"(%x) : (!q) -> !t
  %a = "tfl.relu6"(%real) : (!t) -> !t
  %b = "tfl.relu"(%real) : (!t) -> !t loc("kept")
  %c = tfl.add %real, %y {fused_activation_function = "NONE"} : !t
  %d = "tfl.maximum"(%real, %real) : (!t, !t) -> !t
  %e = "tfl.abs"(%real) : (!t) -> !t
  %qa = "tfl.quantize"(%a) {qtype = !q} : (!t) -> !q
  %qb = "tfl.quantize"(%b) {qtype = !q} : (!t) -> !q
  %qc = "tfl.quantize"(%c) {qtype = !q} : (!t) -> !q
  %qd = "tfl.quantize"(%d) {qtype = !other} : (!t) -> !other
  return %qa, %qb, %qc, %qd, %e : !q, !q, !q, !other, !t
}

// -----

// An unused part of a split is quantized as the others, and a custom op may keep its float result. Each runs once.
!t = tensor<2xf32>
!whole = tensor<4x!quant.uniform<i8:f32, 0.5>>
!half = tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !whole, %axis: tensor<i32>) -> (!half, !t) {
  %real = "tfl.dequantize"(%x) : (!whole) -> tensor<4xf32>
  %parts:2 = "tfl.split"(%axis, %real) {num_splits = 2 : i32} : (tensor<i32>, tensor<4xf32>) -> (!t, !t)
  %first = "tfl.quantize"(%parts#0) {qtype = !half} : (!t) -> !half
  %y = "tfl.custom"(%real) {custom_code = "Mine", custom_option = #tfl<const_bytes : "0x">, _output_quantized = true,
    _support_output_type_float_in_quantized_op = true, _output_types = [f32]} : (tensor<4xf32>) -> !t
  return %first, %y : !half, !t
}

// -----

// A huge splat stays one, and is refused if its channels differ.
!t = tensor<2x1000000000000xf32>
!same = tensor<2x1000000000000x!quant.uniform<i8:f32, 0.5>>
!each = tensor<2x1000000000000x!quant.uniform<i8:f32:0, {0.5, 1.0}>>
func.func @f() -> (!same, !each) {
  %c = arith.constant dense<3.0> : !t
  %a = "tfl.quantize"(%c) {qtype = !same} : (!t) -> !same
  %b = "tfl.quantize"(%c) {qtype = !each} : (!t) -> !each
  return %a, %b : !same, !each
}

// -----

// PASSES: tfl-prepare-quantize-dynamic-range{min-elements-for-weights=4},tfl-quantize{enable-dynamic-range-quantization}
// Ops with a hybrid kernel take the stored weights; a gather takes them dequantized.
!t = tensor<2x2xf32>
func.func @f(%x: !t, %ids: tensor<2xi32>) -> (!t, !t, !t) {
  %w = arith.constant dense<[[127.0, 3.0], [-254.0, 60.0]]> : !t
  %a = "tfl.batch_matmul"(%x, %w) : (!t, !t) -> !t
  %b = "tfl.gather"(%w, %ids) {axis = 0 : i32} : (!t, tensor<2xi32>) -> !t
  %c = "tfl.embedding_lookup"(%ids, %w) : (tensor<2xi32>, !t) -> !t
  return %a, %b, %c : !t, !t, !t
}

// -----

// PASSES: tfl-prepare-quantize-dynamic-range{min-elements-for-weights=4},tfl-quantize{enable-dynamic-range-quantization enable-weight-only-quantization}
!t = tensor<2x2xf32>
func.func @f(%x: !t) -> !t {
  %w = arith.constant dense<[[127.0, 3.0], [-5.0, 60.0]]> : !t
  %y = "tfl.batch_matmul"(%x, %w) : (!t, !t) -> !t
  return %y : !t
}

// -----

// PASSES: tfl-quantize{numeric-verify whole-model-verify error-tolerance=2}
// The float ops form a model of their own, with a copy of the op that has no quantized kernel.
!t = tensor<4xf32>
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @f(%x: !q) -> !t {
  %0 = "tfl.dequantize"(%x) : (!q) -> !t
  %1 = "tfl.abs"(%0) : (!t) -> !t
  %2 = "tfl.quantize"(%1) {qtype = !q} : (!t) -> !q
  %3 = "tfl.dequantize"(%2) : (!q) -> !t
  %4 = "tfl.sin"(%3) : (!t) -> !t
  %5 = "tfl.quantize"(%4) {qtype = !q} : (!t) -> !q
  %6 = "tfl.dequantize"(%5) : (!q) -> !t
  %7 = "tfl.relu"(%6) : (!t) -> !t
  %8 = "tfl.quantize"(%7) {qtype = !q} : (!t) -> !q
  %9 = "tfl.dequantize"(%8) : (!q) -> !t
  return %9 : !t
}

// -----

// PASSES: tfl-quantize{qdq-conversion-mode=Strict}
// A fake quant with no scale asks for the hybrid kernel, also through padding; without one, the weights are only stored.
!t = tensor<2x2xf32>
!row = tensor<1x2xf32>
!q = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
func.func private @simulate(!row) -> !row
func.func @f(%x: !row) -> (!t, !row) {
  %margins = arith.constant dense<[[0, 1], [0, 0]]> : tensor<2x2xi32>
  %w = arith.constant dense<1.0> : !t
  %stored = "tfl.quantize"(%w) {qtype = !q} : (!t) -> !q
  %rounded = "tfl.dequantize"(%stored) : (!q) -> !t
  %marked = stablehlo.composite "quant.fake_quant" %x {decomposition = @simulate,
    composite_attributes = {dtype = "i8", narrow_range = false, scale = dense<> : tensor<0xf64>}} : (!row) -> !row
  %padded = "tfl.pad"(%marked, %margins) : (!row, tensor<2x2xi32>) -> !t
  %a = "tfl.batch_matmul"(%padded, %rounded) : (!t, !t) -> !t
  %b = "tfl.batch_matmul"(%x, %rounded) : (!row, !t) -> !row
  return %a, %b : !t, !row
}

// -----

// Two casts in a row become one.
!a = tensor<4x!quant.uniform<i8:f32, 0.5>>
!b = tensor<4x!quant.uniform<i8:f32, 0.25>>
func.func @f(%x: !a) -> !b {
  %real = "tfl.dequantize"(%x) : (!a) -> tensor<4xf32>
  %y = "tfl.quantize"(%real) {qtype = !b} : (tensor<4xf32>) -> !b
  return %y : !b
}
