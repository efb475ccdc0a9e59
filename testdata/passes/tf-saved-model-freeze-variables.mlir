// PASSES: tf-saved-model-freeze-variables{seed=1}
// With no file, the weights of a traced function get seeded values.
!var = tensor<!tf_type.resource<tensor<2x2xf32>>>
func.func @f(%x: tensor<1x2xf32>, %kernel: !var) -> tensor<1x2xf32> {
  %w = "tf.ReadVariableOp"(%kernel) : (!var) -> tensor<2x2xf32>
  %y = "tf.MatMul"(%x, %w) : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// -----

// A handle is followed around a loop. A variable that is written, by whichever handle, stays.
!f = tensor<f32>
!var = tensor<!tf_type.resource<!f>>
func.func @f(%x: !f) -> !f {
  %limit = "tf.VarHandleOp"() {shared_name = "limit"} : () -> !var
  %total = "tf.VarHandleOp"() {shared_name = "total"} : () -> !var
  %r:2 = "tf.While"(%limit, %x) {cond = @below, body = @step, is_stateless = false} : (!var, !f) -> (!var, !f)
  %old = "tf.ReadVariableOp"(%total) : (!var) -> !f
  %same = "tf.VarHandleOp"() {shared_name = "total"} : () -> !var
  "tf.AssignVariableOp"(%same, %r#1) : (!var, !f) -> ()
  return %old : !f
}
func.func private @below(%v: !var, %x: !f) -> tensor<i1> {
  %limit = "tf.ReadVariableOp"(%v) : (!var) -> !f
  %b = "tf.Less"(%x, %limit) : (!f, !f) -> tensor<i1>
  return %b : tensor<i1>
}
func.func private @step(%v: !var, %x: !f) -> (!var, !f) {
  %copy = "tf.Identity"(%v) : (!var) -> !var
  %y = "tf.Exp"(%x) : (!f) -> !f
  return %copy, %y : !var, !f
}

// -----

// Shapes that the program leaves open get stand-ins.
!var = tensor<*x!tf_type.resource>
!any = tensor<*xf32>
func.func @f(%x: tensor<1x4x4x2xf32>, %kernel: !var, %bias: !var) -> !any
    attributes {tf.entry_function = {inputs = "x,kernel,bias", outputs = "y"}} {
  %w = "tf.ReadVariableOp"(%kernel) : (!var) -> !any
  %b = "tf.ReadVariableOp"(%bias) : (!var) -> !any
  %c = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x4x4x2xf32>, !any) -> !any
  %y = "tf.BiasAdd"(%c, %b) : (!any, !any) -> !any
  return %y : !any
}

// -----

// PASSES: tf-saved-model-freeze-variables
// There is nowhere to take a value from.
func.func @f(%v: tensor<!tf_type.resource>) -> tensor<f32> {
  %y = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<f32>
  return %y : tensor<f32>
}
