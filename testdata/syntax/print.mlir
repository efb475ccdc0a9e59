// Every builtin type and attribute.
#map = affine_map<(d0, d1)[s0] -> (d0 floordiv 2 + s0, d1 mod 4 - 1)>
#set = affine_set<(d0) : (d0 - 1 >= 0, d0 * 2 == 0)>
module {
  %0:4 = "toy.scalars"() : () -> (ui4, si128, index, f8E4M3FN)
  %1:4 = "toy.others"(%0#1) : (si128) -> (none, complex<bf16>, tuple<i1, tuple<>>, (i1) -> ((f32) -> ()))
  %2:3 = "toy.tensors"() : () -> (tensor<*xf32>, tensor<0x?xi8, "tag">, vector<2x[4]xf16>)
  %3:3 = "toy.buffers"() : () -> (memref<4x4xf32, #map, 1>, memref<?xf32, strided<[?], offset: 2>>, memref<*xi1>)
  "toy.numbers"() <{a = -1 : i8, b = 255 : ui8, c = true}> {d = 1.500000e+00 : f16, e = 0x7FC00000 : f32, flag} : () -> ()
  "toy.lists"() {a = [1, 2.000000e+00, "x\22\0A", @a::@"b c", i32, {k = 1 : index}], b = array<i1: true, false>, c = array<f32>} : () -> ()
  "toy.dense"() {a = dense<[[1, 2], [3, 4]]> : tensor<2x2xi4>, b = dense<(1.000000e+00,0.000000e+00)> : tensor<3xcomplex<f32>>, c = dense<> : tensor<0xi1>} : () -> ()
  "toy.elsewhere"() {a = dense_resource<blob> : tensor<1xi32>, b = sparse<[[0, 1]], 5> : tensor<2x2xi32>, c = dense<["a", "b"]> : tensor<2x!toy.text>} : () -> ()
  "toy.rest"() {a = #set, b = distinct[0]<>, c = #toy.opaque<{x -> y}> : i32, d = #toy<"quoted">} : () -> ()
  "toy.blocks"() ({
  ^bb0(%arg0: i32):
    "toy.branch"(%arg0)[^bb1, ^bb2] : (i32) -> ()
  ^bb1:  // pred: ^bb0
    "toy.branch"()[^bb2] : () -> ()
  ^bb2(%4: i32):  // 2 preds: ^bb0, ^bb1
    "toy.end"() : () -> ()
  }, {
  }) : () -> ()
}
{-#
  dialect_resources: {
    builtin: {
      blob: "0x0400000007000000"
    }
  }
#-}
