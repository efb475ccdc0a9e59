// PASSES: tfl-legalize-saved-state
// The tensor's value is assigned before the first run.
!variable = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "last", type = tensor<f32>, value = dense<5.0> : tensor<f32>} : () -> ()
  func.func @main(%x: tensor<f32> {tf_saved_model.index_path = [0]}, %last: !variable {tf_saved_model.bound_input = @last})
      attributes {tf_saved_model.exported_names = ["main"]} {
    "tfl.assign_variable"(%last, %x) : (!variable, tensor<f32>) -> ()
    return
  }
}
