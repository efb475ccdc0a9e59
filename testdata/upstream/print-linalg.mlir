#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
module {
  func.func @named(%arg0: tensor<2x3xf16>, %arg1: tensor<3x4xf16>, %arg2: tensor<2x4xf32>, %arg3: tensor<1x9x9x2xi8>, %arg4: tensor<3x3x2x4xi8>, %arg5: tensor<1x4x4x4xi32>, %arg6: i32, %arg7: f32, %arg8: tensor<2x2xi32>, %arg9: tensor<1x3x3x4xi32>) {
    %0 = linalg.fill ins(%arg7 : f32) outs(%arg2 : tensor<2x4xf32>) -> tensor<2x4xf32>
    %1 = linalg.matmul ins(%arg0, %arg1 : tensor<2x3xf16>, tensor<3x4xf16>) outs(%0 : tensor<2x4xf32>) -> tensor<2x4xf32>
    %2 = linalg.conv_2d_nhwc_hwcf_q {strides = dense<2> : tensor<2xi64>} ins(%arg3, %arg4, %arg6, %arg6 : tensor<1x9x9x2xi8>, tensor<3x3x2x4xi8>, i32, i32) outs(%arg5 : tensor<1x4x4x4xi32>) -> tensor<1x4x4x4xi32>
    %3 = linalg.pooling_nhwc_max_unsigned ins(%2, %arg8 : tensor<1x4x4x4xi32>, tensor<2x2xi32>) outs(%arg9 : tensor<1x3x3x4xi32>) -> tensor<1x3x3x4xi32>
    %4 = linalg.elementwise kind=#linalg.elementwise_kind<add> ins(%arg2, %arg2 : tensor<2x4xf32>, tensor<2x4xf32>) outs(%arg2 : tensor<2x4xf32>) -> tensor<2x4xf32>
    %5 = linalg.contract indexing_maps = [#map, #map1, #map2] ins(%arg0, %arg1 : tensor<2x3xf16>, tensor<3x4xf16>) outs(%arg2 : tensor<2x4xf32>) -> tensor<2x4xf32>
    return
  }
}
// -----
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @regions(%arg0: tensor<2x4xf32>, %arg1: tensor<2xf32>, %arg2: tensor<4x2xf32>, %arg3: f32, %arg4: tensor<2x2x3xf32>) {
    %0 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<2x4xf32>) outs(%arg1 : tensor<2xf32>) attrs =  {tag} {
    ^bb0(%in: f32, %out: f32):
      %2 = linalg.index 1 : index
      linalg.yield %in : f32
    } -> tensor<2xf32>
    %mapped = linalg.map { arith.addf } ins(%arg0, %arg0 : tensor<2x4xf32>, tensor<2x4xf32>) outs(%arg0 : tensor<2x4xf32>)
    %reduced = linalg.reduce ins(%arg0 : tensor<2x4xf32>) outs(%arg1 : tensor<2xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %2 = arith.subf %in, %init : f32
        linalg.yield %2 : f32
      }
    %transposed = linalg.transpose ins(%arg0 : tensor<2x4xf32>) outs(%arg2 : tensor<4x2xf32>) permutation = [1, 0] 
    %broadcasted = linalg.broadcast ins(%arg1 : tensor<2xf32>) outs(%arg2 : tensor<4x2xf32>) dimensions = [0] 
    %pack = linalg.pack %arg0 padding_value(%arg3 : f32) inner_dims_pos = [1] inner_tiles = [3] into %arg4 : tensor<2x4xf32> -> tensor<2x2x3xf32>
    %1 = linalg.softmax dimension(1) ins(%arg0 : tensor<2x4xf32>) outs(%arg0 : tensor<2x4xf32>) -> tensor<2x4xf32>
    return
  }
}
