// PASSES: tfl-target-annotation{device-specs=gpu}
// The GPU has a sine, but no floor.
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = "tfl.sin"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %z = "tfl.floor"(%y) : (tensor<4xf32>) -> tensor<4xf32>
  return %z : tensor<4xf32>
}

// -----

// The GPU takes casts, but no other op on quantized values. Constants, and ops that opt out, get nothing.
!t = tensor<2x2xf32>
!i = tensor<2x2x!quant.uniform<i8:f32, 0.5>>
!u = tensor<2x2x!quant.uniform<u8:f32, 0.5>>
func.func @f(%x: !t, %u: !u) -> (!i, !u, !t, !t) {
  %w = "tfl.pseudo_qconst"() {qtype = !i, value = dense<1> : tensor<2x2xi8>} : () -> !i
  %q = "tfl.quantize"(%x) {qtype = !i} : (!t) -> !i
  %a = "tfl.relu"(%q) : (!i) -> !i
  %b = "tfl.relu"(%u) : (!u) -> !u
  %c = "tfl.batch_matmul"(%x, %w) : (!t, !i) -> !t
  %d = "tfl.relu"(%x) {tac.skip_target_annotation} : (!t) -> !t
  return %a, %b, %c, %d : !i, !u, !t, !t
}

// -----

// PASSES: tfl-target-annotation{device-specs=TPU}
func.func @f() {
  return
}
