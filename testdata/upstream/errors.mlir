func.func @f(%f: f32) {
  // expected-error @+1 {{`f16` must be wider than `f32`}}
  %0 = arith.extf %f : f32 to f16
  return
}
// -----
func.func @f(%n: i8) {
  // expected-error @+1 {{must be of `index`}}
  %0 = arith.index_cast %n : i8 to i64
  return
}
// -----
func.func @f() {
  // expected-error @+1 {{an integer constant is signless}}
  %0 = arith.constant 1 : si8
  return
}
// -----
func.func @f(%c: vector<2xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{must agree in shape}}
  %0 = arith.select %c, %v, %v : vector<2xi1>, vector<4xf32>
  return
}
// -----
func.func @f() {
  // expected-error @+1 {{two numbers of `f32`}}
  %0 = complex.constant [1.0, 2.0] : complex<f32>
  return
}
// -----
func.func @f(%f: f32) {
  // expected-error @+1 {{`^next` takes `i32`}}
  cf.br ^next(%f : f32)
^next(%n: i32):
  return
}
// -----
func.func @f(%i: index, %f: f32) {
  // expected-error @+1 {{must give `f32` as value 0, not `index`}}
  %0 = scf.for %j = %i to %i step %i iter_args(%x = %f) -> f32 {
    scf.yield %j : index
  }
  return
}
// -----
func.func @f(%c: i1, %f: f32) {
  // expected-error @+1 {{needs an `else` region}}
  %0 = scf.if %c -> f32 {
    scf.yield %f : f32
  }
  return
}
// -----
func.func @f(%i: index) {
  // expected-error @+1 {{two cases have the same value}}
  scf.index_switch %i case 1 { scf.yield } case 1 { scf.yield } default { }
  return
}
// -----
func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{an index for each of its 2 dimensions}}
  %0 = affine.load %m[0] : memref<4x4xf32>
  return
}
// -----
func.func @f(%i: index) {
  // expected-error @+1 {{takes 1 dimension and 1 symbol}}
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%i, %i)
  return
}
// -----
func.func @f(%t: tensor<4x6xf32>) {
  // expected-error @+1 {{must be 24, the product of its group}}
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<4x6xf32> into tensor<20xf32>
  return
}
// -----
func.func @f(%t: tensor<8xf32>) {
  // expected-error @+1 {{reaches index 8}}
  %0 = tensor.extract_slice %t[2] [4] [2] : tensor<8xf32> to tensor<4xf32>
  return
}
// -----
func.func @f(%t: tensor<8xf32>) {
  // expected-error @+1 {{only axes of size 1 may be dropped}}
  %0 = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<3xf32>
  return
}
// -----
func.func @f() {
  // expected-error @+1 {{one for each dynamic entry}}
  %0 = tensor.empty() : tensor<?xf32>
  return
}
// -----
func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @+1 {{must be `tensor<4x3xf32>`}}
  %0 = tensor.concat dim(0) %t, %t : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<5x3xf32>
  return
}
// -----
func.func @f(%m: memref<8x8xf32>) {
  // expected-error @+1 {{strided<[8, 1], offset: 10>}}
  %0 = memref.subview %m[1, 2] [4, 4] [1, 1] : memref<8x8xf32> to memref<4x4xf32>
  return
}
// -----
func.func @f() {
  // expected-error @+1 {{a power of two}}
  %0 = memref.alloc() {alignment = 24} : memref<4xf32>
  return
}
// -----
memref.global "private" @table : memref<2xf32>
func.func @f() {
  // expected-error @+1 {{must be `memref<2xf32>`}}
  %0 = memref.get_global @table : memref<3xf32>
  return
}
// -----
func.func @f(%a: memref<2x3xf32>, %b: memref<4x5xf32>, %c: memref<2x5xf32>) {
  // expected-error @+1 {{the loops cover 3 elements along axis 0}}
  linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<4x5xf32>) outs(%c : memref<2x5xf32>)
  return
}
// -----
func.func @f(%a: memref<8xf32>, %b: memref<3xf32>, %c: memref<7xf32>) {
  // expected-error @+1 {{the loops cover 9 elements}}
  linalg.conv_1d ins(%a, %b : memref<8xf32>, memref<3xf32>) outs(%c : memref<7xf32>)
  return
}
// -----
func.func @f(%a: memref<2xf32>) {
  // expected-error @+1 {{takes 2 inputs and one output}}
  linalg.add ins(%a : memref<2xf32>) outs(%a : memref<2xf32>)
  return
}
// -----
func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{must be `tensor<3x2xf32>`}}
  %0 = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%a : tensor<2x3xf32>) permutation = [1, 0]
  return
}
// -----
func.func @f(%a: tensor<7xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{needs a `padding_value`}}
  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %b : tensor<7xf32> -> tensor<2x4xf32>
  return
}
// -----
func.func @f(%v: vector<3xf32>) {
  // expected-error @+1 {{does not broadcast}}
  %0 = vector.broadcast %v : vector<3xf32> to vector<2x4xf32>
  return
}
// -----
func.func @f(%v: vector<3xf32>) {
  // expected-error @+1 {{index 3 is outside}}
  %0 = vector.extract %v[3] : f32 from vector<3xf32>
  return
}
// -----
func.func @f(%v: vector<3xi32>) {
  // expected-error @+1 {{does not combine values of `i32`}}
  %0 = vector.reduction <maximumf>, %v : vector<3xi32> into i32
  return
}
// -----
func.func @f(%m: memref<4x4xf32>, %i: index, %f: f32) {
  // expected-error @+1 {{an index for each}}
  %0 = vector.transfer_read %m[%i], %f : memref<4x4xf32>, vector<4xf32>
  return
}
// -----
func.func @f(%t: tensor<2xf32>, %m: memref<2xf32>) {
  // expected-error @+1 {{`writable`}}
  bufferization.materialize_in_destination %t in %m : (tensor<2xf32>, memref<2xf32>) -> ()
  return
}
// -----
func.func @f(%s: !shape.shape) {
  // expected-error @+1 {{may hold an error}}
  %0 = shape.rank %s : !shape.shape -> index
  return
}
// -----
func.func @f(%f: f32) {
  // expected-error @+1 {{must be `f16`}}
  %0 = quant.qcast %f : f32 to !quant.uniform<i8:f16, 2.0>
  return
}
// -----
func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @+1 {{`axis` is 2, but the rank is 2}}
  %0 = tosa.reduce_sum %t {axis = 2 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  return
}
// -----
func.func @f(%t: tensor<1x8x8x3xf32>) {
  // expected-error @+1 {{along axis 2 there are 4 windows}}
  %0 = tosa.max_pool2d %t {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x8x8x3xf32>) -> tensor<1x4x5x3xf32>
  return
}
// -----
ml_program.global private @limit(1 : i32) : i32
func.func @f(%n: i32) {
  // expected-error @+1 {{not `mutable`}}
  ml_program.global_store @limit = %n : i32
  return
}
// -----
// The operands of a broken op are not taken for names that it defines again.
func.func @f(%a: memref<2xf32>) {
  // expected-error @+1 {{expected a type}}
  linalg.generic {indexing_maps = [], iterator_types = []} outs(%a : memerf<2xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----
tosa.variable @counts = dense<1> : tensor<2x3xi32>
func.func @variable_named_by_a_string() {
  %read = tosa.variable_read @counts : tensor<2xi32> // expected-error {{must have the same shape}}
  return
}
