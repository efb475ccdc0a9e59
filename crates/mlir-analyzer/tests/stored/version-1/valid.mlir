func.func @formats(%x: tensor<4xf32>, %m: tensor<4xi1>, %i: index, %n: i32, %z: complex<f32>, %b: memref<2xi8>) {
  %0 = toy.abs %x {bias = 1.0} : tensor<4xf32>
  %1 = toy.negate %0 {bias = 1.0 : f32} : tensor<4xf32>
  %2 = toy.add %0, %1 : tensor<4xf32>
  %3 = toy.opaque whatever %2
  %4 = toy.pool SAME %x [] rough : tensor<4xf32> -> tensor<2xf32>
  %5 = toy.pool VALID %x masked %m [%i, %i] exact checks <sign,inf,nan> side left {level = 6 : i32} : tensor<4xf32> -> tensor<2xf32>
  %6:3 = toy.relate %x, %x, %m, %m, %z, %b : tensor<4xf32>, tensor<4xf32>, tensor<4xi1>, tensor<4xi1>, complex<f32>, memref<2xi8>
  %7 = toy.constant 3 : i8
  %8 = toy.slice %x(1, %i) : tensor<4xf32> to tensor<?xf32> rounded #toy.rounding<up>
  toy.foreign %x : tensor<4xf32> whatever
  toy.groups (%n, %n), (%n)
  %9:3 = "toy.split"(%x) {resultSegmentSizes = array<i32: 1, 2>} : (tensor<4xf32>) -> (i1, i1, i1)
  %10 = toy.loose %n, %n : i32
  toy.choose %n {} {
    %11 = toy.call @id(%n) : (i32) -> i32
  }, {
  }
  return
}
"toy.function"() <{sym_name = "id", function_type = (i32) -> i32}> ({
^start(%n: i32):
  %c = toy.constant true
  toy.branch %c ^end, ^end
^end:
  "other.return"(%n) : (i32) -> ()
}) : () -> ()
toy.library @library attributes {note} {
  groups (%later)
  %later = constant 1 : i32
}
!q = !quant.uniform<i8:f32, 0.5>
func.func @constraints() {
  %a:13 = "other.values"() : () -> (i32, ui8, f32, index, none, tensor<2xi1>, i7, si8, ui16, () -> (), !toy.token, i1, i1)
  "toy.scalars"(%a#0, %a#1, %a#2, %a#3, %a#4, %a#5, %a#6, %a#7, %a#8, %a#9, %a#10, %a#11, %a#12) : (i32, ui8, f32, index, none, tensor<2xi1>, i7, si8, ui16, () -> (), !toy.token, i1, i1) -> ()
  %b:6 = "other.values"() : () -> (complex<f32>, memref<2xf32>, vector<2xi8>, tuple<i1>, tuple<tuple<i1>>, tensor<1x!quant.uniform<i8:f32:0, {0.5}>>)
  "toy.containers"(%b#0, %b#1, %b#2, %b#2, %b#3, %b#1, %b#4, %b#1) : (complex<f32>, memref<2xf32>, vector<2xi8>, vector<2xi8>, tuple<i1>, memref<2xf32>, tuple<tuple<i1>>, memref<2xf32>) -> ()
  %q = "other.values"() : () -> !q
  "toy.quantized_values"(%q, %q, %b#5) : (!q, !q, tensor<1x!quant.uniform<i8:f32:0, {0.5}>>) -> ()
  "toy.kinds"() {a, b = true, c = "", d = {}, e = affine_map<() -> ()>, f = affine_set<(d0) : (d0 >= 0)>, g = loc(unknown), h = 1, i = dense<1> : tensor<i8>, j = 1 : i8, k = 1.0, l = @library::@x, m = @id, n = tensor<f32>, o = dense<1> : tensor<si64>, p = [9], q = array<i64: 1, 2>, r = #other.layout<x>, s = 1 : index} : () -> ()
  return
}
