// PASSES: tfl-legalize-tf
// A product becomes a fully connected layer; `tf.Acos` has no counterpart, and stays.
func.func @layer(%x: tensor<2x3xf32>, %w: tensor<4x3xf32>) -> tensor<2x4xf32> {
  %product = "tf.MatMul"(%x, %w) {transpose_b = true} : (tensor<2x3xf32>, tensor<4x3xf32>) -> tensor<2x4xf32>
  %gate = "tf.Sigmoid"(%product) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %angle = "tf.Acos"(%gate) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %angle : tensor<2x4xf32>
}

// -----
// Indices become i32, and a bound past the end is clamped, not wrapped.
func.func @indices(%x: tensor<4x6xf32>, %axis: tensor<1xi64>) -> (tensor<*xf32>, tensor<3x6xf32>) {
  %sum = "tf.Sum"(%x, %axis) : (tensor<4x6xf32>, tensor<1xi64>) -> tensor<*xf32>
  %one = "tf.Const"() {value = dense<1> : tensor<1xi64>} : () -> tensor<1xi64>
  %end = "tf.Const"() {value = dense<9223372036854775807> : tensor<1xi64>} : () -> tensor<1xi64>
  %rest = "tf.StridedSlice"(%x, %one, %end, %one) : (tensor<4x6xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<3x6xf32>
  return %sum, %rest : tensor<*xf32>, tensor<3x6xf32>
}

// -----
// An axis must be constant, and a kernel must take the elements.
func.func @refused(%x: tensor<2xf32>, %axis: tensor<i32>, %wide: tensor<2xf64>) -> (tensor<4xf32>, tensor<2xf64>) {
  %joined = "tf.ConcatV2"(%x, %x, %axis) : (tensor<2xf32>, tensor<2xf32>, tensor<i32>) -> tensor<4xf32>
  %sine = "tf.Sin"(%wide) : (tensor<2xf64>) -> tensor<2xf64>
  return %joined, %sine : tensor<4xf32>, tensor<2xf64>
}

// -----
// A pool with its channels first gets transposes; one over the channels stays.
func.func @pools(%x: tensor<1x2x4x6xf32>) -> (tensor<1x2x2x2xf32>, tensor<1x2x4x3xf32>) {
  %first = "tf.MaxPool"(%x) {data_format = "NCHW", ksize = [1, 1, 2, 3], strides = [1, 1, 2, 3], padding = "VALID"} : (tensor<1x2x4x6xf32>) -> tensor<1x2x2x2xf32>
  %across = "tf.MaxPool"(%x) {ksize = [1, 1, 1, 2], strides = [1, 1, 1, 2], padding = "VALID"} : (tensor<1x2x4x6xf32>) -> tensor<1x2x4x3xf32>
  return %first, %across : tensor<1x2x2x2xf32>, tensor<1x2x4x3xf32>
}

// -----
// TensorFlow's own lowerings lead to ops that convert.
func.func @stepping_stones(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %inverse = "tf.Reciprocal"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  %soft = "tf.Softsign"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return %inverse, %soft : tensor<3xf32>, tensor<3xf32>
}

// -----
// Above rank 4, the kernel of `pow` does not broadcast.
func.func @broadcast(%x: tensor<2x1x2x1x2xf32>, %y: tensor<2xf32>, %z: tensor<?xf32>) -> (tensor<2x1x2x1x2xf32>, tensor<2x1x2x1x2xf32>) {
  %static = "tf.Pow"(%x, %y) : (tensor<2x1x2x1x2xf32>, tensor<2xf32>) -> tensor<2x1x2x1x2xf32>
  %dynamic = "tf.Pow"(%x, %z) : (tensor<2x1x2x1x2xf32>, tensor<?xf32>) -> tensor<2x1x2x1x2xf32>
  return %static, %dynamic : tensor<2x1x2x1x2xf32>, tensor<2x1x2x1x2xf32>
}

// -----
func.func @convolutions(%x: tensor<1x2x2x3xf32>, %w: tensor<2x2x5x3xf32>, %v: tensor<1x3x3x3x1xf32>, %k: tensor<1x2x3x1x4xf32>) -> (tensor<1x4x4x5xf32>, tensor<1x3x2x1x4xf32>) {
  %sizes = "tf.Const"() {value = dense<[1, 4, 4, 5]> : tensor<4xi32>} : () -> tensor<4xi32>
  %spread = "tf.Conv2DBackpropInput"(%sizes, %w, %x) {padding = "VALID", strides = [1, 2, 2, 1]} : (tensor<4xi32>, tensor<2x2x5x3xf32>, tensor<1x2x2x3xf32>) -> tensor<1x4x4x5xf32>
  %volume = "tf.Conv3D"(%v, %k) {padding = "VALID", strides = [1, 1, 1, 1, 1]} : (tensor<1x3x3x3x1xf32>, tensor<1x2x3x1x4xf32>) -> tensor<1x3x2x1x4xf32>
  return %spread, %volume : tensor<1x4x4x5xf32>, tensor<1x3x2x1x4xf32>
}

// -----
// Only a width that TFLite stores becomes a real quantization, and only a range that is given.
func.func @fake_quant(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %low = arith.constant dense<-0.5> : tensor<f32>
  %high = arith.constant dense<1.984375> : tensor<f32>
  %byte = "tf.FakeQuantWithMinMaxArgs"(%x) {min = -1.0 : f32, max = 2.984375 : f32} : (tensor<4xf32>) -> tensor<4xf32>
  %odd = "tf.FakeQuantWithMinMaxVars"(%x, %low, %high) {num_bits = 3} : (tensor<4xf32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
  %given = "tf.QuantizeAndDequantizeV4"(%x, %low, %high) {range_given = true} : (tensor<4xf32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
  %open = "tf.QuantizeAndDequantizeV4"(%x, %low, %high) : (tensor<4xf32>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
  return %byte, %odd, %given, %open : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
