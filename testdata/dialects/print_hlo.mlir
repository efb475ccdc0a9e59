module {
  func.func @elementwise(%arg0: tensor<4xf32>, %arg1: tensor<?xf32>, %arg2: tensor<i1>) {
    %0 = stablehlo.add %arg0, %arg0 : tensor<4xf32>
    %1 = stablehlo.add %arg0, %arg1 : (tensor<4xf32>, tensor<?xf32>) -> tensor<4xf32>
    %2 = stablehlo.complex %arg0, %arg0 : tensor<4xcomplex<f32>>
    %3 = stablehlo.select %arg2, %arg0, %arg0 : tensor<i1>, tensor<4xf32>
    %4 = stablehlo.compare LT, %arg0, %arg0, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %5 = stablehlo.reduce_precision %arg0, format = e5m10 : tensor<4xf32>
    %6 = stablehlo.tanh %arg0 {result_accuracy = #stablehlo.result_accuracy<rtol = 5.000000e-01, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<4xf32>
    %c = stablehlo.constant dense<1> : tensor<i8>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f16>
    %7 = chlo.broadcast_add %arg0, %arg1 : (tensor<4xf32>, tensor<?xf32>) -> tensor<4xf32>
    %values, %indices = chlo.top_k(%arg0, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
    return
  }
}
// -----
module {
  func.func @moves(%arg0: tensor<6x8xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<?x8xf32, #stablehlo.bounds<6, ?>>) {
    %0 = stablehlo.slice %arg0 [1:5:2, 0:8] : (tensor<6x8xf32>) -> tensor<2x8xf32>
    %1 = stablehlo.concatenate %arg0, %0, dim = 0 : (tensor<6x8xf32>, tensor<2x8xf32>) -> tensor<8x8xf32>
    %2 = stablehlo.dynamic_slice %arg0, %arg2, %arg2, sizes = [1, 2] : (tensor<6x8xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
    %3 = stablehlo.pad %arg0, %arg1, low = [1, 0], high = [0, -1], interior = [0, 1] : (tensor<6x8xf32>, tensor<f32>) -> tensor<7x14xf32>
    %4 = "stablehlo.gather"(%arg0, %arg2) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 1, 8>}> : (tensor<6x8xf32>, tensor<i32>) -> tensor<8xf32>
    %5 = stablehlo.tuple %arg0, %arg1 : tuple<tensor<6x8xf32>, tensor<f32>>
    %6 = stablehlo.get_tuple_element %5[1] : (tuple<tensor<6x8xf32>, tensor<f32>>) -> tensor<f32>
    %7:2 = stablehlo.optimization_barrier %arg0, %arg1 : tensor<6x8xf32>, tensor<f32>
    %8 = stablehlo.after_all  : !stablehlo.token
    %9 = stablehlo.custom_call @"my kernel"(%arg3) {has_side_effect = true} : (tensor<?x8xf32, #stablehlo.bounds<6, ?>>) -> tensor<f32>
    return
  }
}
// -----
module {
  func.func @products(%arg0: tensor<2x9x3xf32>, %arg1: tensor<3x3x4xf32>, %arg2: tensor<2x3x5xf32>) {
    %0 = stablehlo.dot_general %arg0, %arg2, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [HIGH, DEFAULT] : (tensor<2x9x3xf32>, tensor<2x3x5xf32>) -> tensor<2x9x5xf32>
    %1 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [2] x [0], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false> : (tensor<2x9x3xf32>, tensor<3x3x4xf32>) -> tensor<2x9x3x4xf32>
    %2 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0], window = {stride = [2], pad = [[1, 1]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x9x3xf32>, tensor<3x3x4xf32>) -> tensor<2x4x5xf32>
    %3 = mhlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {rhs_dilate = [2], reverse = [0]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x9x3xf32>, tensor<3x3x4xf32>) -> tensor<2x5x4xf32>
    return
  }
}
// -----
module {
  func.func @regions(%arg0: tensor<4xf32>, %arg1: tensor<f32>, %arg2: tensor<i1>) {
    %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.maximum across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    %1:2 = mhlo.reduce(%arg0 init: %arg1), (%arg0 init: %arg1) across dimensions = [0] : (tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
     reducer(%arg3: tensor<f32>, %arg5: tensor<f32>) (%arg4: tensor<f32>, %arg6: tensor<f32>)  {
      mhlo.return %arg5, %arg4 : tensor<f32>, tensor<f32>
    }
    %2:2 = stablehlo.while(%iterArg = %arg0, %iterArg_0 = %arg2) : tensor<4xf32>, tensor<i1>
    cond {
      stablehlo.return %iterArg_0 : tensor<i1>
    } do {
      stablehlo.return %iterArg, %iterArg_0 : tensor<4xf32>, tensor<i1>
    }
    %3:2 = chlo.scan(%arg0) inits (%arg1) dimension=0  attributes {is_reverse = true} {
    ^bb0(%input: tensor<f32>, %carry: tensor<f32>):
      stablehlo.return %carry, %input : tensor<f32>, tensor<f32>
    } : (tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)
    return
  }
}
// -----
module {
  func.func private @attributes(!stablehlo.future<tensor<f32>>, !mhlo.async_bundle<tensor<f32>, tensor<i1>>) attributes {a = #mhlo.cross_program_prefetch<parameter = 1, indices = [0], offset = 0>, b = #stablehlo.mesh<axes=[<name = "x", size = 2>]>, c = #stablehlo.axis_ref<name = "x", sub_axis_info = (1)2>, d = #mhlo.type_extensions<bounds = [3, ?]>, e = #mhlo.rng_algorithm<PHILOX>, f = #stablehlo.scatter<>}
}
