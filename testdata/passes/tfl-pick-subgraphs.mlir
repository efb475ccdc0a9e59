// PASSES: tfl-pick-subgraphs
// The call goes to the cheaper copy.
func.func @main() -> tensor<4xf32> {
  %y = call @on_cpu() {tac.interface_name = "g"} : () -> tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func private @on_cpu() -> tensor<4xf32>
  attributes {tac.cost = 9.0 : f32, tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "g"}
func.func private @on_gpu() -> tensor<4xf32>
  attributes {tac.cost = 2.0 : f32, tac.device = "GPU", tac.inference_type = "FLOAT", tac.interface_name = "g"}

// -----

// Moving 16 bytes costs 90, which is more than the GPU saves on the first call, and less than on the second.
!t = tensor<4xf32>
func.func @main() -> !t {
  %a = call @a_gpu() {tac.interface_name = "a"} : () -> !t
  %b = call @b_cpu() {tac.interface_name = "b"} : () -> !t
  %y = call @c_cpu(%a, %b) {tac.interface_name = "c"} : (!t, !t) -> !t
  return %y : !t
}
func.func private @a_cpu() -> !t attributes {tac.cost = 90.0 : f32, tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "a"}
func.func private @a_gpu() -> !t attributes {tac.cost = 1.0 : f32, tac.device = "GPU", tac.inference_type = "FLOAT", tac.interface_name = "a"}
func.func private @b_cpu() -> !t attributes {tac.cost = 92.0 : f32, tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "b"}
func.func private @b_gpu() -> !t attributes {tac.cost = 1.0 : f32, tac.device = "GPU", tac.inference_type = "FLOAT", tac.interface_name = "b"}
func.func private @c_cpu(!t, !t) -> !t attributes {tac.cost = 1.0 : f32, tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "c"}

// -----

// Two users want the first call on their own devices.
!t = tensor<4xf32>
func.func @main() -> (!t, !t) {
  %a = call @a_cpu() {tac.interface_name = "a"} : () -> !t
  %b = call @b_cpu(%a) {tac.interface_name = "b"} : (!t) -> !t
  %c = call @c_gpu(%a) {tac.interface_name = "c"} : (!t) -> !t
  return %b, %c : !t, !t
}
func.func private @a_cpu() -> !t attributes {tac.cost = 1.0 : f32, tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "a"}
func.func private @a_gpu() -> !t attributes {tac.cost = 1.0 : f32, tac.device = "GPU", tac.inference_type = "FLOAT", tac.interface_name = "a"}
func.func private @b_cpu(!t) -> !t attributes {tac.cost = 1.0 : f32, tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "b"}
func.func private @c_gpu(!t) -> !t attributes {tac.cost = 1.0 : f32, tac.device = "GPU", tac.inference_type = "FLOAT", tac.interface_name = "c"}

// -----

func.func @main() {
  call @g() {tac.interface_name = "g"} : () -> ()
  return
}
func.func private @g() attributes {tac.device = "CPU", tac.inference_type = "FLOAT", tac.interface_name = "g"}

// -----

// PASSES: tfl-target-annotation{device-specs=GPU},tfl-raise-target-subgraphs,tfl-get-alternative-subgraph{device-specs=GPU},tfl-compute-cost,tfl-pick-subgraphs,symbol-dce
// The whole pipeline: the subtraction starts on the CPU, and its rewritten copy joins the sine on the GPU.
!t = tensor<100xf32>
func.func @main(%x: !t) -> !t {
  %a = "tfl.sin"(%x) : (!t) -> !t
  %b = tfl.sub %x, %a {fused_activation_function = "NONE"} : !t
  return %b : !t
}
