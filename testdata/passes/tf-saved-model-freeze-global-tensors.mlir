// PASSES: tf-saved-model-freeze-global-tensors
// The global and its argument go.
!var = tensor<!tf_type.resource<tensor<2xf32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "w", type = tensor<2xf32>, value = dense<[1.5, 2.5]> : tensor<2xf32>} : () -> ()
  func.func @f(%w: !var {tf_saved_model.bound_input = @w}) -> (tensor<2xf32> {tf_saved_model.index_path = []})
      attributes {tf_saved_model.exported_names = ["f"]} {
    %y = "tf.ReadVariableOp"(%w) : (!var) -> tensor<2xf32>
    return %y : tensor<2xf32>
  }
}

// -----

// One function reads two globals in turn, so it can have the value of neither.
!var = tensor<!tf_type.resource<tensor<f32>>>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "a", type = tensor<f32>, value = dense<1.0> : tensor<f32>} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "b", type = tensor<f32>, value = dense<2.0> : tensor<f32>} : () -> ()
  func.func @f(%a: !var {tf_saved_model.bound_input = @a}, %b: !var {tf_saved_model.bound_input = @b})
      attributes {tf_saved_model.exported_names = ["f"]} {
    call @show(%a) : (!var) -> ()
    call @show(%b) : (!var) -> ()
    return
  }
  func.func private @show(%v: !var) {
    %y = "tf.ReadVariableOp"(%v) : (!var) -> tensor<f32>
    "tf.OutfeedEnqueue"(%y) : (tensor<f32>) -> ()
    return
  }
}
