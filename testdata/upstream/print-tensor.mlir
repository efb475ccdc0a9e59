module {
  func.func @tensors(%arg0: tensor<4x6xf32>, %arg1: tensor<?x6xf32>, %arg2: index, %arg3: f32, %arg4: tensor<3x1xindex>, %arg5: tensor<1xi32>) {
    %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
    %expanded = tensor.expand_shape %arg1 [[0, 1], [2]] output_shape [%arg2, 2, 6] : tensor<?x6xf32> into tensor<?x2x6xf32>
    %extracted_slice = tensor.extract_slice %arg0[1, %arg2] [1, 3] [1, 2] : tensor<4x6xf32> to tensor<3xf32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %arg1[%arg2, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<?x6xf32>
    %padded = tensor.pad %arg0 nofold low[1, %arg2] high[2, 0] {
    ^bb0(%arg6: index, %arg7: index):
      tensor.yield %arg3 : f32
    } : tensor<4x6xf32> to tensor<7x?xf32>
    %concat = tensor.concat dim(1) %arg0, %arg1 : (tensor<4x6xf32>, tensor<?x6xf32>) -> tensor<4x12xf32>
    %gather = tensor.gather %arg0[%arg4] gather_dims([0]) : (tensor<4x6xf32>, tensor<3x1xindex>) -> tensor<3x6xf32>
    %scatter = tensor.scatter %gather into %arg0[%arg4] scatter_dims([0]) unique : (tensor<3x6xf32>, tensor<4x6xf32>, tensor<3x1xindex>) -> tensor<4x6xf32>
    %from_elements = tensor.from_elements %arg3, %arg3 : tensor<2xf32>
    %splat = tensor.splat %arg3[%arg2] : tensor<?x5xf32>
    %reshape = tensor.reshape %arg0(%arg5) : (tensor<4x6xf32>, tensor<1xi32>) -> tensor<24xf32>
    %0 = bufferization.alloc_tensor(%arg2) size_hint=%arg2 : tensor<?xf32>
    %1 = bufferization.to_buffer %arg0 read_only : tensor<4x6xf32> to memref<4x6xf32>
    %2 = bufferization.to_tensor %1 restrict : memref<4x6xf32> to tensor<4x6xf32>
    bufferization.materialize_in_destination %arg1 in writable %1 : (tensor<?x6xf32>, memref<4x6xf32>) -> ()
    %3 = bufferization.dealloc retain (%1 : memref<4x6xf32>)
    return
  }
}
