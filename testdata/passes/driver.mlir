// PASSES: tf-broadcast-fold
// Constants are merged and hoisted in reverse.
func.func @f(%x: i32) {
  %a = arith.constant 1 : i32
  "my.use"(%a) : (i32) -> ()
  %b = arith.constant 2 : i32
  %c = arith.constant 3 : i32
  %again = arith.constant 1 : i32
  %sum = arith.addi %b, %x : i32
  "my.region"() ({
    %inner = arith.constant 1 : i32
    "my.use"(%inner, %sum, %c, %again) : (i32, i32, i32, i32) -> ()
  }) : () -> ()
  return
}

// -----

// Dead ops blocks and arguments go but unknown ops stay.
func.func @f(%x: i32, %p: i1) -> i32 {
  %dead = arith.muli %x, %x : i32
  %unknown = "my.op"() : () -> i32
  cf.cond_br %p, ^end(%dead, %x : i32, i32), ^end(%x, %x : i32, i32)
^never:
  cf.br ^end(%x, %x : i32, i32)
^end(%unused: i32, %y: i32):
  return %y : i32
}
