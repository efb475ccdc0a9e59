func.func @a_constant_may_be_in_the_resource_section() {
  %weights = stablehlo.constant dense_resource<weights> : tensor<2xi16>
  check.expect_eq_const %weights, dense<[258, -1]> : tensor<2xi16>
  return
}

func.func @elided_constants_of_one_type_are_seeded_alike() {
  %first = stablehlo.constant dense_resource<__elided__> : tensor<8xf32>
  %second = stablehlo.constant dense_resource<__elided__> : tensor<8xf32>
  check.expect_eq %first, %second : tensor<8xf32>
  return
}

{-#
  dialect_resources: {
    builtin: {
      weights: "0x020000000201FFFF"
    }
  }
#-}
