// PASSES: sccp
// The loop only ever multiplies 1 by itself.
func.func @f(%n: index) -> index {
  %one = arith.constant 1 : index
  %y = scf.for %i = %one to %n step %one iter_args(%product = %one) -> index {
    %next = arith.muli %product, %product : index
    scf.yield %next : index
  }
  return %y : index
}

// -----

// A private function sees what its calls pass, and a dead branch adds nothing.
func.func @main(%x: i32) -> (i32, i32) {
  %yes = arith.constant true
  %y = call @pick(%yes, %x) : (i1, i32) -> i32
  %z = call @public(%yes, %x) : (i1, i32) -> i32
  return %y, %z : i32, i32
}
func.func private @pick(%p: i1, %x: i32) -> i32 {
  %seven = arith.constant 7 : i32
  cf.cond_br %p, ^end(%seven : i32), ^end(%x : i32)
^end(%y: i32):
  return %y : i32
}
func.func @public(%p: i1, %x: i32) -> i32 {
  %y = scf.if %p -> i32 {
    %seven = arith.constant 7 : i32
    scf.yield %seven : i32
  } else {
    scf.yield %x : i32
  }
  return %y : i32
}
