module {
  memref.global "private" constant @table : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]> {alignment = 64 : i64}
  memref.global @scratch : memref<5xf32> = uninitialized
  func.func @buffers(%arg0: memref<8x?xf32>, %arg1: index, %arg2: f32, %arg3: memref<1xi32>, %arg4: memref<64xi8>) {
    %0 = memref.get_global @table : memref<2xf32>
    %alloc = memref.alloc(%arg1) {alignment = 16 : i64} : memref<?x4xf32>
    %subview = memref.subview %alloc[2, 1] [3, 1] [2, 1] : memref<?x4xf32> to memref<3xf32, strided<[8], offset: 9>>
    %cast = memref.cast %subview : memref<3xf32, strided<[8], offset: 9>> to memref<?xf32, strided<[?], offset: ?>>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [2, %arg1], strides: [%arg1, 1] : memref<?x4xf32> to memref<2x?xf32>
    %view = memref.view %arg4[%arg1][%arg1] : memref<64xi8> to memref<?x2xf32>
    %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) : memref<8x?xf32> to memref<?x8xf32, strided<[1, ?]>>
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0 : memref<8x?xf32> -> memref<f32>, index, index, index, index, index
    %1 = memref.alloca_scope  -> (f32) {
      memref.alloca_scope.return %arg2 : f32
    }
    %2 = memref.atomic_rmw addf %arg2, %arg0[%arg1, %arg1] : (f32, memref<8x?xf32>) -> f32
    %3 = memref.generic_atomic_rmw %arg0[%arg1, %arg1] : memref<8x?xf32> {
    ^bb0(%arg5: f32):
      memref.atomic_yield %arg5 : f32
    }
    %4 = memref.realloc %0(%arg1) : memref<2xf32> to memref<?xf32>
    %collapse_shape = memref.collapse_shape %alloc [[0, 1]] : memref<?x4xf32> into memref<?xf32>
    memref.prefetch %arg0[%arg1, %arg1], write, locality<1>, instr : memref<8x?xf32>
    memref.dma_start %arg0[%arg1, %arg1], %alloc[%arg1, %arg1], %arg1, %arg3[%arg1], %arg1, %arg1 : memref<8x?xf32>, memref<?x4xf32>, memref<1xi32>
    memref.dma_wait %arg3[%arg1], %arg1 : memref<1xi32>
    return
  }
}
