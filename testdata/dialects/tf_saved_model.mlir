// The rules of saved models.

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "w", is_mutable, type = tensor<2xf32>, value = dense<0.0> : tensor<2xf32>} : () -> ()
  func.func @serve(%x: tensor<f32> {tf_saved_model.index_path = [0]}, %w: tensor<!tf_type.resource<tensor<2xf32>>> {tf_saved_model.bound_input = @w}) attributes {tf_saved_model.exported_names = ["serve"]} {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {sym_name = "w", is_mutable, type = tensor<2xf32>, value = dense<0.0> : tensor<2xf32>} : () -> ()
  // expected-error @+1 {{is bound as}}
  func.func @serve(%w: tensor<2xf32> {tf_saved_model.bound_input = @w}) attributes {tf_saved_model.exported_names = ["serve"]} {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  // expected-error @+1 {{argument 0}}
  func.func @serve(%x: tensor<f32>) attributes {tf_saved_model.exported_names = ["serve"]} {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  // The attribute may be left over, so a public function is no error.
  func.func @helper() {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  func.func @one() attributes {tf_saved_model.exported_names = ["serve"]} {
    return
  }
  // expected-error @+1 {{is taken}}
  func.func @two() attributes {tf_saved_model.exported_names = ["serve"]} {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  // expected-error @+1 {{needs a static shape}}
  "tf_saved_model.global_tensor"() {sym_name = "w", type = tensor<?xf32>, value = dense<0.0> : tensor<2xf32>} : () -> ()
}

// -----

module attributes {tf_saved_model.semantics} {
  // expected-error @+1 {{is not defined}}
  "tf_saved_model.session_initializer"() {initializers = [@absent]} : () -> ()
}

// -----

// Outside a saved model, the names are only left over.
func.func @serve() attributes {tf_saved_model.exported_names = ["serve"]} {
  return
}
