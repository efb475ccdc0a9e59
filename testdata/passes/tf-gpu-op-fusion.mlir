// PASSES: tf-gpu-op-fusion
// The end of a residual block becomes one op.
!x = tensor<1x2x2x3xf32>
!c = tensor<3xf32>
func.func @f(%x: !x, %skip: !x, %p: !c) -> !x {
  %v = "tf.Exp"(%p) : (!c) -> !c
  %n:6 = "tf.FusedBatchNormV3"(%x, %p, %p, %p, %v) {is_training = false} : (!x, !c, !c, !c, !c) -> (!x, !c, !c, !c, !c, !c)
  %sum = "tf.AddV2"(%skip, %n#0) : (!x, !x) -> !x
  %y = "tf.Relu"(%sum) : (!x) -> !x
  return %y : !x
}

// -----

// A side input does not broadcast, and the Relu stays outside if the sum has another user.
!x = tensor<1x2x2x3xf32>
!c = tensor<3xf32>
func.func @f(%x: !x, %p: !c) -> (!x, !x, !x) {
  %n:6 = "tf.FusedBatchNormV3"(%x, %p, %p, %p, %p) {is_training = false} : (!x, !c, !c, !c, !c) -> (!x, !c, !c, !c, !c, !c)
  %wide = "tf.AddV2"(%n#0, %p) : (!x, !c) -> !x
  %y = "tf.Relu"(%wide) : (!x) -> !x
  %m:6 = "tf.FusedBatchNormV3"(%x, %p, %p, %p, %p) {is_training = false} : (!x, !c, !c, !c, !c) -> (!x, !c, !c, !c, !c, !c)
  %sum = "tf.AddV2"(%m#0, %x) : (!x, !x) -> !x
  %z = "tf.Relu"(%sum) : (!x) -> !x
  return %y, %sum, %z : !x, !x, !x
}
