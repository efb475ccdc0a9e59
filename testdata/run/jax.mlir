// Every function runs, and its checks hold.

sdy.mesh @mesh = <["d"=2]>

func.func @devices_exchange_their_shards() {
  %x = stablehlo.constant dense<[1, 2, 30, 40]> : tensor<4xi32>
  %r:2 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"d"}]>] out_shardings=[<@mesh, [{}]>, <@mesh, [{"d"}]>] manual_axes={"d"} (%part: tensor<2xi32>) {
    %sum = "stablehlo.all_reduce"(%part) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> ({
    ^bb0(%a: tensor<i32>, %b: tensor<i32>):
      %c = stablehlo.add %a, %b : tensor<i32>
      stablehlo.return %c : tensor<i32>
    }) : (tensor<2xi32>) -> tensor<2xi32>
    %moved = "stablehlo.collective_permute"(%part) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2xi32>) -> tensor<2xi32>
    sdy.return %sum, %moved : tensor<2xi32>, tensor<2xi32>
  } : (tensor<4xi32>) -> (tensor<2xi32>, tensor<4xi32>)
  check.expect_eq_const %r#0, dense<[31, 42]> : tensor<2xi32>
  check.expect_eq_const %r#1, dense<[0, 0, 1, 2]> : tensor<4xi32>
  return
}

func.func @integers_divide_by_zero() {
  %a = stablehlo.constant dense<[7, -7]> : tensor<2xi32>
  %b = stablehlo.constant dense<[0, 2]> : tensor<2xi32>
  %quotient = stablehlo.divide %a, %b : tensor<2xi32>
  check.expect_eq_const %quotient, dense<[-1, -3]> : tensor<2xi32>
  %rest = stablehlo.remainder %a, %b : tensor<2xi32>
  check.expect_eq_const %rest, dense<[7, -1]> : tensor<2xi32>
  return
}

func.func @narrow_sums_do_not_stall() {
  %ones = stablehlo.constant dense<1.0> : tensor<512xbf16>
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %sum = stablehlo.reduce(%ones init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<512xbf16>, tensor<bf16>) -> tensor<bf16>
  check.expect_eq_const %sum, dense<512.0> : tensor<bf16>
  return
}

// The first blocks of both generators, for a key and a counter of zero.
func.func @random_bits() {
  %state = stablehlo.constant dense<0> : tensor<2xui64>
  %next, %fry = stablehlo.rng_bit_generator %state, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2xui32>)
  check.expect_eq_const %fry, dense<[0x6b200159, 0x99ba4efe]> : tensor<2xui32>
  check.expect_eq_const %next, dense<[0, 1]> : tensor<2xui64>
  %unused, %philox = stablehlo.rng_bit_generator %state, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2xui32>)
  check.expect_eq_const %philox, dense<[0x6627e8d5, 0xe169c58d]> : tensor<2xui32>
  return
}

func.func @factorizations() {
  %a = stablehlo.constant dense<[[1.0, 2.0], [2.0, 4.0]]> : tensor<2x2xf32>
  %lu:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%a) : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xi32>, tensor<i32>)
  check.expect_eq_const %lu#0, dense<[[2.0, 4.0], [0.5, 0.0]]> : tensor<2x2xf32>
  check.expect_eq_const %lu#1, dense<2> : tensor<2xi32>
  check.expect_eq_const %lu#2, dense<2> : tensor<i32>
  %eigen:3 = stablehlo.custom_call @lapack_ssyevd_ffi(%a) {mhlo.backend_config = {mode = 86 : ui8, uplo = 76 : ui8}} : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xf32>, tensor<i32>)
  check.expect_almost_eq_const %eigen#1, dense<[0.0, 5.0]> : tensor<2xf32>
  return
}
