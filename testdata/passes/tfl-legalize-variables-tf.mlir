// PASSES: tfl-legalize-variables-tf
// The variable keeps its name.
func.func @count(%step: tensor<f32>) -> tensor<f32> {
  %total = "tf.VarHandleOp"() {container = "", shared_name = "total"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  "tf.AssignVariableOp"(%total, %step) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %now = "tf.ReadVariableOp"(%total) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %now : tensor<f32>
}

// -----
// No kernel keeps strings in a variable.
func.func @name(%name: tensor<!tf_type.resource<tensor<!tf_type.string>>>) -> tensor<!tf_type.string> {
  %now = "tf.ReadVariableOp"(%name) : (tensor<!tf_type.resource<tensor<!tf_type.string>>>) -> tensor<!tf_type.string>
  return %now : tensor<!tf_type.string>
}
