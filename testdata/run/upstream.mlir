// Every function that takes nothing runs, and its checks hold.

func.func @the_op_gives_an_integer_its_sign() {
  %a = arith.constant dense<[-7, 7]> : tensor<2xi8>
  %b = arith.constant dense<2> : tensor<2xi8>
  %floor = arith.floordivsi %a, %b : tensor<2xi8>
  check.expect_eq_const %floor, dense<[-4, 3]> : tensor<2xi8>
  %unsigned = arith.divui %a, %b : tensor<2xi8>
  check.expect_eq_const %unsigned, dense<[124, 3]> : tensor<2xi8>
  %above = arith.cmpi ugt, %a, %b : tensor<2xi8>
  %mask = arith.extsi %above : tensor<2xi1> to tensor<2xi8>
  check.expect_eq_const %mask, dense<-1> : tensor<2xi8>
  %even = arith.addi %above, %above : tensor<2xi1>
  check.expect_eq_const %even, dense<false> : tensor<2xi1>
  return
}

func.func @nans_are_unordered() {
  %a = arith.constant dense<[0x7FC00000, 1.0]> : tensor<2xf32>
  %b = arith.constant dense<2.0> : tensor<2xf32>
  %ordered = arith.cmpf one, %a, %b : tensor<2xf32>
  check.expect_eq_const %ordered, dense<[false, true]> : tensor<2xi1>
  %unordered = arith.cmpf uge, %a, %b : tensor<2xf32>
  check.expect_eq_const %unordered, dense<[true, false]> : tensor<2xi1>
  %number = arith.minnumf %a, %b : tensor<2xf32>
  check.expect_eq_const %number, dense<[2.0, 1.0]> : tensor<2xf32>
  return
}

func.func private @gcd(%first: index, %second: index) -> index {
  %zero = arith.constant 0 : index
  cf.br ^test(%first, %second : index, index)
^test(%a: index, %b: index):
  %done = arith.cmpi eq, %b, %zero : index
  cf.cond_br %done, ^exit(%a : index), ^step
^step:
  %rest = arith.remui %a, %b : index
  cf.br ^test(%b, %rest : index, index)
^exit(%result: index):
  return %result : index
}

func.func @loops_branches_and_calls() {
  %one = arith.constant 1 : index
  %five = arith.constant 5 : index
  %factorial = scf.for %i = %one to %five step %one iter_args(%product = %one) -> index {
    %next = arith.muli %product, %i : index
    scf.yield %next : index
  }
  %power = scf.while (%x = %one) : (index) -> index {
    %small = arith.cmpi slt, %x, %factorial : index
    scf.condition(%small) %x : index
  } do {
  ^bb0(%x: index):
    %twice = arith.addi %x, %x : index
    scf.yield %twice : index
  }
  %common = func.call @gcd(%factorial, %power) : (index, index) -> index
  %all = tensor.from_elements %factorial, %power, %common : tensor<3xindex>
  check.expect_eq_const %all, dense<[24, 32, 8]> : tensor<3xindex>
  return
}

func.func @slices_and_padding() {
  %table = tensor.generate {
  ^bb0(%i: index, %j: index):
    %product = arith.muli %i, %j : index
    tensor.yield %product : index
  } : tensor<3x4xindex>
  %row = tensor.extract_slice %table[2, 1] [1, 2] [1, 2] : tensor<3x4xindex> to tensor<2xindex>
  %padded = tensor.pad %row low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<2xindex> to tensor<4xindex>
  check.expect_eq_const %padded, dense<[0, 2, 6, 3]> : tensor<4xindex>
  %sizes = shape.shape_of %table : tensor<3x4xindex> -> tensor<2xindex>
  check.expect_eq_const %sizes, dense<[3, 4]> : tensor<2xindex>
  return
}
