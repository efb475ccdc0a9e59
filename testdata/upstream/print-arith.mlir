module {
  func.func @casts(%arg0: f32, %arg1: vector<4xi8>, %arg2: tensor<2x?xf16>, %arg3: index, %arg4: memref<2xi32>) {
    %c-3_i8 = arith.constant -3 : i8
    %c1 = arith.constant 1 : index
    %true = arith.constant true
    %cst = arith.constant dense<1.500000e+00> : vector<[4]xf32>
    %0 = arith.addf %arg0, %arg0 fastmath<nnan,ninf> : f32
    %1 = arith.muli %arg1, %arg1 overflow<nsw, nuw> : vector<4xi8>
    %2 = arith.extsi %arg1 : vector<4xi8> to vector<4xi32>
    %3 = arith.truncf %arg0 to_nearest_even : f32 to f16
    %4 = arith.extf %arg2 : tensor<2x?xf16> to tensor<2x?xf32>
    %5 = arith.cmpi ult, %arg1, %1 : vector<4xi8>
    %6 = arith.select %5, %arg1, %1 : vector<4xi1>, vector<4xi8>
    %7 = arith.select %true, %arg2, %arg2 : tensor<2x?xf16>
    %8 = arith.index_cast %arg4 : memref<2xi32> to memref<2xindex>
    %9 = arith.bitcast %arg0 : f32 to i32
    %sum, %overflow = arith.addui_extended %arg1, %arg1 : vector<4xi8>, vector<4xi1>
    %10 = arith.divsi %9, %9 exact : i32
    %vscale = vector.vscale
    %c1_vscale = arith.muli %vscale, %c1 : index
    %sin, %cos = math.sincos %arg0 : f32
    %11 = math.fpowi %arg0, %9 : f32, i32
    %cst_0 = complex.constant [1.000000e+00 : f32, 2.000000e+00 : f32] : complex<f32>
    %12 = complex.abs %cst_0 : complex<f32>
    %13 = complex.bitcast %cst_0 : complex<f32> to i64
    %idx3 = index.constant 3
    %14 = index.cmp slt(%idx3, %arg3)
    %15 = ub.poison : f32
    %16 = quant.qcast %arg0 : f32 to !quant.uniform<i8:f32, 2.000000e+00>
    %17 = quant.scast %16 : !quant.uniform<i8:f32, 2.000000e+00> to i8
    return
  }
}
