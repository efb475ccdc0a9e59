// PASSES: tfl-raise-target-subgraphs
// The GPU's two ops become one function, and the CPU's another.
!t = tensor<4xf32>
func.func @f(%x: !t) -> !t {
  %a = "tfl.sin"(%x) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %b = "tfl.cos"(%a) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %c = "tfl.floor"(%b) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  return %c : !t
}

// -----

// The cosine joins the sine, so the floor moves after both. The exponential needs the floor, and cannot join.
!t = tensor<4xf32>
func.func @f(%x: !t) -> (!t, !t) {
  %a = "tfl.sin"(%x) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %b = "tfl.floor"(%a) : (!t) -> !t
  %c = "tfl.cos"(%x) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %d = "tfl.exp"(%b) {tac.device = "GPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  return %c, %d : !t, !t
}

// -----

// Effects keep their order: the write stays between the two reads.
!t = tensor<4xf32>
!r = tensor<!tf_type.resource>
func.func @f(%x: !t, %r: !r) -> (!t, !t, !t) {
  %before = "tfl.read_variable"(%r) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!r) -> !t
  "tfl.assign_variable"(%r, %x) : (!r, !t) -> ()
  %floor = "tfl.floor"(%x) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!t) -> !t
  %after = "tfl.read_variable"(%r) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (!r) -> !t
  return %before, %floor, %after : !t, !t, !t
}

// -----

// PASSES: tfl-raise-target-subgraphs{skip-raise-cpu-ops ignore-inference-type}
// The body of the CPU's branch is raised in turn.
!t = tensor<4xf32>
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @f(%c: tensor<i1>, %x: !t, %q: !q) -> !t {
  %y = "tfl.if"(%c) ({
    %real = "tfl.dequantize"(%q) {tac.device = "GPU", tac.inference_type = "QUANTIZED_INT8"} : (!q) -> !t
    %power = tfl.pow %x, %real {tac.device = "GPU", tac.inference_type = "FLOAT"} : !t
    "tfl.yield"(%power) : (!t) -> ()
  }, {
    "tfl.yield"(%x) : (!t) -> ()
  }) {tac.device = "CPU", tac.inference_type = "FLOAT"} : (tensor<i1>) -> !t
  return %y : !t
}
