module {
  tosa.variable @counts = dense<1> : tensor<2xi32>
  tosa.variable @history : tensor<?x2xi32>
  func.func @flow(%arg0: tensor<i1>, %arg1: tensor<?xf32>) {
    %0 = tosa.cond_if %arg0 (%arg2 = %arg1) : tensor<i1> (tensor<?xf32>) -> tensor<?xf32> {
    ^bb0(%arg2: tensor<?xf32>):
      tosa.yield %arg2 : tensor<?xf32>
    } else {
    ^bb0(%arg2: tensor<?xf32>):
      tosa.yield %arg2 : tensor<?xf32>
    }
    %1 = tosa.while_loop (%arg2 = %arg1) : (tensor<?xf32>) -> tensor<?xf32> {
      tosa.yield %arg0 : tensor<i1>
    } do {
    ^bb0(%arg2: tensor<?xf32>):
      tosa.yield %arg2 : tensor<?xf32>
    }
    %2 = tosa.variable_read @counts : tensor<2xi32>
    return
  }
}
// -----
module {
  func.func @layers(%arg0: tensor<1x8x8x3xf32>, %arg1: tensor<4x3x3x3xf32>, %arg2: tensor<4xf32>, %arg3: tensor<1xf32>, %arg4: tensor<3x3x3x2xf32>, %arg5: tensor<6xf32>) {
    %0 = tosa.conv2d %arg0, %arg1, %arg2, %arg3, %arg3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x8x8x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x6x4xf32>
    %1 = tosa.depthwise_conv2d %arg0, %arg4, %arg5, %arg3, %arg3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x8x8x3xf32>, tensor<3x3x3x2xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x6x6xf32>
    %2 = tosa.max_pool2d %arg0 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x8x8x3xf32>) -> tensor<1x4x4x3xf32>
    %3 = tosa.clamp %arg2 {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32, nan_mode = IGNORE} : (tensor<4xf32>) -> tensor<4xf32>
    return
  }
}
// -----
module {
  func.func @layout(%arg0: tensor<2x3x4xf32>, %arg1: tensor<2x4x5xf32>, %arg2: tensor<1xf32>, %arg3: tensor<2x6xi32>) {
    %0 = tosa.const_shape  {values = dense<[6, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %1 = tosa.reshape %arg0, %0 : (tensor<2x3x4xf32>, !tosa.shape<2>) -> tensor<6x4xf32>
    %2 = tosa.transpose %arg0 {perms = array<i32: 2, 0, 1>} : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
    %3 = tosa.reduce_max %arg0 {axis = 1 : i32} : (tensor<2x3x4xf32>) -> tensor<2x1x4xf32>
    %4 = tosa.argmax %arg0 {axis = 2 : i32} : (tensor<2x3x4xf32>) -> tensor<2x3xi32>
    %5 = tosa.concat %arg0, %3 {axis = 1 : i32} : (tensor<2x3x4xf32>, tensor<2x1x4xf32>) -> tensor<2x4x4xf32>
    %6 = tosa.matmul %arg0, %arg1, %arg2, %arg2 : (tensor<2x3x4xf32>, tensor<2x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x5xf32>
    %7 = tosa.gather %arg0, %arg3 : (tensor<2x3x4xf32>, tensor<2x6xi32>) -> tensor<2x6x4xf32>
    %8 = tosa.add %arg0, %3 : (tensor<2x3x4xf32>, tensor<2x1x4xf32>) -> tensor<2x3x4xf32>
    return
  }
}
