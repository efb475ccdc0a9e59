// PASSES: quant-insert-main-function
// The signature becomes private, and the new @main calls it.
module attributes {tf_saved_model.semantics} {
  func.func @serve(%x: tensor<f32> {tf_saved_model.index_path = ["x"]}) -> (tensor<f32> {tf_saved_model.index_path = ["y"]})
      attributes {tf.entry_function = {inputs = "x:0", outputs = "y:0"}, tf_saved_model.exported_names = ["serve"]} {
    return %x : tensor<f32>
  }
}

// -----

// Names that repeat get their function's before them, an old @main gives way, and a node's unused output is filled in.
!t = tensor<f32>
module attributes {tf_saved_model.semantics} {
  func.func @main(%x: !t {tf_saved_model.index_path = ["x"], my.note}) -> (!t {tf_saved_model.index_path = ["y"]})
      attributes {tf.entry_function = {inputs = "x:0", outputs = "first:1"}, tf_saved_model.exported_names = ["a"]} {
    return %x : !t
  }
  func.func @other(%x: !t {tf_saved_model.index_path = ["x"]}) -> (!t {tf_saved_model.index_path = ["y"]})
      attributes {tf.entry_function = {inputs = "x:0", outputs = "second"}, tf_saved_model.exported_names = ["b"], my.like = [@main]} {
    return %x : !t
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  func.func @serve(%x: tensor<f32> {tf_saved_model.index_path = ["x"]})
      attributes {tf.entry_function = {inputs = "x:0,y:0"}, tf_saved_model.exported_names = ["serve"]} {
    return
  }
}

// -----

func.func @f() {
  return
}
