#map = affine_map<(d0)[s0] -> (d0, s0)>
#map1 = affine_map<(d0) -> (d0, 3)>
#set = affine_set<(d0)[s0] : (d0 - s0 >= 0)>
module {
  func.func @loops(%arg0: memref<?x8xf32>, %arg1: index, %arg2: f32, %arg3: memref<1xi32>) {
    %0 = affine.for %arg4 = max #map(%arg1)[%arg1] to %arg1 step 2 iter_args(%arg5 = %arg2) -> (f32) {
      affine.yield %arg5 : f32
    }
    affine.for %arg4 = 0 to 10 {
      %5 = affine.load %arg0[%arg4 + 1, symbol(%arg1)] : memref<?x8xf32>
      affine.store %5, %arg0[0, %arg4 floordiv 2] : memref<?x8xf32>
      affine.prefetch %arg0[%arg4, 0], read, locality<3>, data : memref<?x8xf32>
      %6 = affine.vector_load %arg0[%arg4, 0] : memref<?x8xf32>, vector<4xf32>
      affine.vector_store %6, %arg0[%arg4, 4] : memref<?x8xf32>, vector<4xf32>
      affine.dma_start %arg0[%arg4, 0], %arg0[0, %arg4], %arg3[0], %arg1 : memref<?x8xf32>, memref<?x8xf32>, memref<1xi32>
      affine.dma_wait %arg3[0], %arg1 : memref<1xi32>
      affine.if #set(%arg4)[%arg1] {
      } else {
        affine.store %5, %arg0[0, %arg4] : memref<?x8xf32>
      }
    }
    %1 = affine.parallel (%arg4, %arg5) = (0, max(%arg1, 1)) to (min(10, %arg1), 20) step (2, 1) reduce ("addf") -> (f32) {
      affine.yield %arg2 : f32
    }
    %2 = affine.min #map1(%arg1)
    %3:2 = affine.delinearize_index %arg1 into (4, %arg1) : index, index
    %4 = affine.linearize_index disjoint [%arg1, %arg1] by (4, %arg1) : index
    return
  }
}
