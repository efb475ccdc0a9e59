// PASSES: tf-saved-model-freeze-unwritten-tensors
// Both tensors are mutable, but only one is written.
!variable = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "step", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "sum", type = tensor<f32>, value = dense<5.0> : tensor<f32>} : () -> ()
  func.func @main(%step: !variable {tf_saved_model.bound_input = @step}, %sum: !variable {tf_saved_model.bound_input = @sum})
      -> (tensor<f32> {tf_saved_model.index_path = []}) attributes {tf_saved_model.exported_names = ["main"]} {
    %a = "tf.ReadVariableOp"(%step) : (!variable) -> tensor<f32>
    "tf.AssignAddVariableOp"(%sum, %a) : (!variable, tensor<f32>) -> ()
    %b = "tf.ReadVariableOp"(%sum) : (!variable) -> tensor<f32>
    return %b : tensor<f32>
  }
}
