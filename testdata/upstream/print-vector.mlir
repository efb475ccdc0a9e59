#map = affine_map<(d0, d1) -> (0, d0)>
module {
  func.func @memory(%arg0: memref<?x?xf32>, %arg1: tensor<?xf32>, %arg2: index, %arg3: f32, %arg4: vector<4xf32>, %arg5: vector<4xi1>, %arg6: vector<4xi32>) {
    %0 = vector.mask %arg5, %arg4 { vector.transfer_read %arg1[%arg2], %arg3 : tensor<?xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
    vector.transfer_write %arg4, %arg0[%arg2, %arg2], %arg5 {in_bounds = [true]} : vector<4xf32>, memref<?x?xf32>
    %1 = vector.transfer_read %arg0[%arg2, %arg2], %arg3, %arg5 {permutation_map = #map} : memref<?x?xf32>, vector<2x4xf32>
    %2 = vector.maskedload %arg0[%arg2, %arg2], %arg5, %arg4 : memref<?x?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    %3 = vector.gather %arg1[%arg2] [%arg6], %arg5, %arg4 : tensor<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.store %arg4, %arg0[%arg2, %arg2] : memref<?x?xf32>, vector<4xf32>
    vector.print %arg3 : f32 punctuation <comma>
    vector.print str "done"
    return
  }
}
// -----
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @values(%arg0: vector<4xf32>, %arg1: vector<2x4xf32>, %arg2: f32, %arg3: index, %arg4: vector<2xf32>) {
    %0 = vector.outerproduct %arg4, %arg0, %arg1 {kind = #vector.kind<add>} : vector<2xf32>, vector<4xf32>
    %1 = vector.contract {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %arg1, %arg0, %arg4 : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
    %2 = vector.shuffle %arg0, %arg4 [0, -1, 5] : vector<4xf32>, vector<2xf32>
    %3 = vector.extract %arg1[1, %arg3] : f32 from vector<2x4xf32>
    %4 = vector.insert %arg0, %arg1 [0] : vector<4xf32> into vector<2x4xf32>
    %5 = vector.extract_strided_slice %arg1 {offsets = [1, 1], sizes = [1, 3], strides = [1, 1]} : vector<2x4xf32> to vector<1x3xf32>
    %6 = vector.insert_strided_slice %arg4, %arg1 {offsets = [1, 2], strides = [1]} : vector<2xf32> into vector<2x4xf32>
    %7 = vector.multi_reduction <add>, %arg1, %arg4 [1] : vector<2x4xf32> to vector<2xf32>
    %8 = vector.reduction <maxnumf>, %arg0, %arg2 : vector<4xf32> into f32
    %dest, %accumulated_value = vector.scan <add>, %arg1, %arg0 {inclusive = true, reduction_dim = 0 : i64} : vector<2x4xf32>, vector<4xf32>
    %9:2 = vector.to_elements %arg4 : vector<2xf32>
    %10 = vector.interleave %arg4, %arg4 : vector<2xf32> -> vector<4xf32>
    %11 = vector.bitcast %arg1 : vector<2x4xf32> to vector<2x8xi16>
    %12 = vector.transpose %arg1, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
    %13 = vector.constant_mask [1, 3] : vector<2x4xi1>
    return
  }
}
