// A small classifier. Few of its shapes are written; the rest are inferred.
func.func @main(%images: tensor<?x28x28x1xf32>) -> tensor<*xf32> {
  %filter = "tf.Const"() {value = dense<0.1> : tensor<3x3x1x8xf32>} : () -> tensor<3x3x1x8xf32>
  %bias = "tf.Const"() {value = dense<0.5> : tensor<8xf32>} : () -> tensor<8xf32>
  %conv = "tf.Conv2D"(%images, %filter) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<?x28x28x1xf32>, tensor<3x3x1x8xf32>) -> tensor<*xf32>
  %biased = "tf.BiasAdd"(%conv, %bias) : (tensor<*xf32>, tensor<8xf32>) -> tensor<*xf32>
  %active = "tf.Relu"(%biased) : (tensor<*xf32>) -> tensor<*xf32>
  %axes = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %pooled = "tf.Mean"(%active, %axes) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
  %scores = "tf.Softmax"(%pooled) : (tensor<*xf32>) -> tensor<*xf32>
  return %scores : tensor<*xf32>
}
