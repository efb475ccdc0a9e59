func.func @elements(%x: tensor<4xf32>, %h: tensor<4xf16>, %b: tensor<?xf32, #stablehlo.bounds<3>>) {
  // expected-error@+1 {{must be compatible with}}
  %0 = stablehlo.multiply %x, %h : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  // expected-error@+1 {{differ}}
  %1 = stablehlo.add %x, %b : (tensor<4xf32>, tensor<?xf32, #stablehlo.bounds<3>>) -> tensor<4xf32>
  // expected-error@+1 {{must hold `f32`}}
  %2 = stablehlo.abs %x : (tensor<4xf32>) -> tensor<4xf16>
  // expected-error@+1 {{RFFT takes}}
  %3 = stablehlo.fft %h, type = RFFT, length = [4] : (tensor<4xf16>) -> tensor<3xcomplex<f32>>
  // expected-error@+1 {{ratio of the widths}}
  %4 = stablehlo.bitcast_convert %x : (tensor<4xf32>) -> tensor<f64>
  // expected-error@+1 {{takes a tolerance}}
  %5 = stablehlo.sine %x {result_accuracy = #stablehlo.result_accuracy<ulps = 1, mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<4xf32>
  return
}

// -----

func.func @shapes(%x: tensor<2x3xf32>, %z: tensor<f32>) {
  // expected-error@+1 {{do not fit the shape}}
  %0 = stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<5xf32>
  // expected-error@+1 {{must be static}}
  %1 = stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<?xf32>
  // expected-error@+1 {{overruns axis 1}}
  %2 = stablehlo.slice %x [0:2, 1:4] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  // expected-error@+1 {{repeated}}
  %3 = stablehlo.transpose %x, dims = [0, 0] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  // expected-error@+1 {{contracted sizes differ: 3 and 2}}
  %4 = stablehlo.dot %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  // expected-error@+1 {{square matrix}}
  %5 = stablehlo.cholesky %x : tensor<2x3xf32>
  // expected-error@+1 {{cannot take 4 of 3}}
  %v, %i = chlo.top_k(%x, k = 4) : tensor<2x3xf32> -> (tensor<2x4xf32>, tensor<2x4xi32>)
  // expected-error@+1 {{must have rank 1}}
  %7 = "mhlo.transpose"(%x) {permutation = dense<[[1, 0]]> : tensor<1x2xi64>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @regions(%x: tensor<4xi32>, %z: tensor<i32>, %p: tensor<i1>) {
  // expected-error@+1 {{cannot be promoted}}
  %0 = "stablehlo.reduce"(%x, %z) ({
  ^bb0(%a: tensor<i8>, %b: tensor<i8>):
    stablehlo.return %a : tensor<i8>
  }) {dimensions = array<i64: 0>} : (tensor<4xi32>, tensor<i32>) -> tensor<i8>
  // expected-error@+1 {{comparison's results}}
  %1 = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    stablehlo.return %a : tensor<i32>
  }) : (tensor<4xi32>) -> tensor<4xi32>
  // expected-error@+1 {{branch 1}}
  %2 = "stablehlo.if"(%p) ({
    stablehlo.return %x : tensor<4xi32>
  }, {
    stablehlo.return %z : tensor<i32>
  }) : (tensor<i1>) -> tensor<4xi32>
  // expected-error@+1 {{condition's results}}
  %3 = stablehlo.while(%s = %z) : tensor<i32> cond {
    stablehlo.return %s : tensor<i32>
  } do {
    stablehlo.return %s : tensor<i32>
  }
  return
}

// -----

func.func @processes(%x: tensor<4xf32>, %t: !stablehlo.token) {
  // expected-error@+1 {{lacks the id 1}}
  %0 = "stablehlo.all_reduce"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) {replica_groups = dense<[[0, 2]]> : tensor<1x2xi64>} : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error@+1 {{not a multiple of 4}}
  %1 = "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (tensor<4xf32>) -> tensor<6xf32>
  // expected-error@+1 {{repeated in the targets}}
  %2 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1], [2, 1]]> : tensor<2x2xi64>} : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error@+1 {{type must be 2}}
  %3 = "stablehlo.send"(%x, %t) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, is_host_transfer = true} : (tensor<4xf32>, !stablehlo.token) -> !stablehlo.token
  return
}

// -----

func.func @calls(%x: tensor<4xf32>) {
  // expected-error@+1 {{dictionary if}}
  %0 = stablehlo.custom_call @f(%x) {backend_config = {}} : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error@+1 {{exactly one alias}}
  %1 = stablehlo.custom_call @f(%x) : (tensor<4xf32>) -> memref<4xf32>
  // expected-error@+1 {{has a namespace}}
  %2 = stablehlo.composite "plain" %x {decomposition = @calls} : (tensor<4xf32>) -> tensor<4xf32>
  // expected-error@+1 {{those of the decomposition}}
  %3 = stablehlo.composite "my.op" %x {decomposition = @calls} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
!shifted = !quant.uniform<i8:f32, 0.5:3>
!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @quantized(%q: tensor<2x2x!q>, %s: tensor<2x2x!shifted>, %r: tensor<2x2x!rows>) {
  // expected-error@+1 {{operand's scales}}
  %0 = stablehlo.reshape %q : (tensor<2x2x!q>) -> tensor<4x!shifted>
  // expected-error@+1 {{not its quantized one}}
  %1 = stablehlo.transpose %r, dims = [1, 0] : (tensor<2x2x!rows>) -> tensor<2x2x!rows>
  // expected-error@+1 {{zero points must be 0}}
  %2 = stablehlo.dot_general %q, %s, contracting_dims = [1] x [0] : (tensor<2x2x!q>, tensor<2x2x!shifted>) -> tensor<2x2x!q>
  // expected-error@+1 {{exactly if an operand is}}
  %3 = stablehlo.add %q, %r : (tensor<2x2x!q>, tensor<2x2x!rows>) -> tensor<2x2x!q>
  // expected-error@+1 {{per-tensor}}
  %4 = stablehlo.negate %r : tensor<2x2x!rows>
  return
}

// -----

func.func @syntax(%x: tensor<4xf32>, %z: tensor<f32>) {
  // expected-error@+1 {{commutative}}
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.subtract across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  // expected-error@+1 {{e8m23}}
  %1 = stablehlo.reduce_precision %x, format = e5 : tensor<4xf32>
  // expected-error@+1 {{needs both `b` and `f`}}
  %2 = stablehlo.abs %x {a = #stablehlo.conv<[b, 0]x[0, i, o]->[b, 0, f]>} : tensor<4xf32>
  // expected-error@+1 {{given twice}}
  %3 = stablehlo.abs %x {a = #stablehlo.channel_handle<type = 1, type = 2>} : tensor<4xf32>
  // expected-error@+1 {{a bound for each size}}
  %4 = stablehlo.abs %x : (tensor<4xf32>) -> tensor<4xf32, #stablehlo.bounds<4>>
  return
}

// -----

// IREE's `check` is another dialect than StableHLO's.
func.func @either_check(%x: tensor<i32>) {
  check.expect_eq(%x, %x) : tensor<i32>
  check.expect_true(%x) : tensor<i32>
  check.expect_eq_const %x, dense<1> : tensor<i32>
  return
}
