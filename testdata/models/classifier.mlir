// A small image classifier as TensorFlow exports one: nearly every shape is unknown.
module attributes {tf.versions = {producer = 2474 : i32}} {
  func.func @main(%images: tensor<?x28x28x1xf32>, %filter: tensor<3x3x1x8xf32>, %bias: tensor<8xf32>, %weights: tensor<1352x10xf32>) -> tensor<*xf32> {
    %conv = "tf.Conv2D"(%images, %filter) {padding = "VALID", strides = [1, 1, 1, 1]} : (tensor<?x28x28x1xf32>, tensor<3x3x1x8xf32>) -> tensor<*xf32>
    %biased = "tf.BiasAdd"(%conv, %bias) : (tensor<*xf32>, tensor<8xf32>) -> tensor<*xf32>
    %active = "tf.Relu"(%biased) : (tensor<*xf32>) -> tensor<*xf32>
    %pooled = "tf.MaxPool"(%active) {ksize = [1, 2, 2, 1], padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<*xf32>) -> tensor<*xf32>
    %features = call @flatten(%pooled) : (tensor<*xf32>) -> tensor<*xf32>
    %logits = "tf.MatMul"(%features, %weights) : (tensor<*xf32>, tensor<1352x10xf32>) -> tensor<*xf32>
    return %logits : tensor<*xf32>
  }

  func.func private @flatten(%maps: tensor<*xf32>) -> tensor<*xf32> {
    %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %rest = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
    %sizes = "tf.Shape"(%maps) : (tensor<*xf32>) -> tensor<?xi32>
    %batch = "tf.GatherV2"(%sizes, %zero, %zero) : (tensor<?xi32>, tensor<i32>, tensor<i32>) -> tensor<i32>
    %target = "tf.Pack"(%batch, %rest) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
    %rows = "tf.Reshape"(%maps, %target) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
    return %rows : tensor<*xf32>
  }
}
