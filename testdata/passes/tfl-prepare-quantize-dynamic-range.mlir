// PASSES: tfl-prepare-quantize-dynamic-range{min-elements-for-weights=4 enable-custom-op-quantization=Mine=1}
// The weights are marked for int8, and the op is told to quantize its input as it runs.
func.func @f(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense<[[127.0, 3.0], [-5.0, 60.0]]> : tensor<2x2xf32>
  %y = "tfl.batch_matmul"(%x, %w) : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// -----

// Users that want the same parameters share a pair of casts. Statistics go, and other operands stay floats.
!t = tensor<2x2xf32>
func.func @f(%x: !t, %ids: tensor<2xi32>) -> (!t, !t, !t, !t) {
  %w = "tfl.pseudo_const"() {value = dense<[[127.0, 3.0], [-254.0, 60.0]]> : !t} : () -> !t
  %seen = "quantfork.stats"(%x) {layerStats = dense<[0.0, 1.0]> : tensor<2xf32>} : (!t) -> !t
  %a = "tfl.embedding_lookup"(%ids, %w) : (tensor<2xi32>, !t) -> !t
  %b = "tfl.gather"(%w, %ids) {axis = 0 : i32} : (!t, tensor<2xi32>) -> !t
  %c = "tfl.custom"(%w, %w) {custom_code = "Mine", custom_option = #tfl<const_bytes : "0x">} : (!t, !t) -> !t
  %d = "tfl.batch_matmul"(%w, %seen) : (!t, !t) -> !t
  return %a, %b, %c, %d : !t, !t, !t, !t
}

// -----

// Small weights and infinite ones stay floats, and one small weight keeps all of a sequence LSTM's so.
!w = tensor<2x2xf32>
!v = tensor<2xf32>
!s = tensor<1x2xf32>
!x = tensor<1x1x2xf32>
func.func @f(%x: !x, %state: !s) -> (!x, tensor<1x1xf32>, !s) {
  %n = "tfl.no_value"() {value} : () -> none
  %w = arith.constant dense<1.0> : !w
  %v = arith.constant dense<1.0> : !v
  %column = arith.constant dense<1.0> : tensor<2x1xf32>
  %infinite = arith.constant dense<0x7F800000> : !w
  %a = "tfl.unidirectional_sequence_lstm"(%x, %w, %w, %w, %w, %w, %w, %w, %w, %v, %v, %v, %v, %v, %v, %v, %n, %n, %state, %state, %n, %n, %n, %n)
    {fused_activation_function = "TANH", time_major = false}
    : (!x, !w, !w, !w, !w, !w, !w, !w, !w, !v, !v, !v, !v, !v, !v, !v, none, none, !s, !s, none, none, none, none) -> !x
  %b = "tfl.batch_matmul"(%state, %column) : (!s, tensor<2x1xf32>) -> tensor<1x1xf32>
  %c = "tfl.batch_matmul"(%state, %infinite) : (!s, !w) -> !s
  return %a, %b, %c : !x, tensor<1x1xf32>, !s
}

// -----

// PASSES: tfl-prepare-quantize-dynamic-range{enable-float16-quantization}
// Every constant is halved and clamped, but for the return.
!t = tensor<2xf32>
func.func @f(%x: !t) -> (!t, !t) {
  %c = arith.constant dense<[0.1, -1.0e9]> : !t
  %y = tfl.add %x, %c {fused_activation_function = "NONE"} : !t
  return %y, %c : !t, !t
}

// -----

// PASSES: tfl-prepare-quantize-dynamic-range{enable-custom-op-quantization=Mine}
func.func @f() {
  return
}
