// One slip gives one error, and what follows it is still checked.
func.func @unclosed_dictionary(%x: f32) -> f32 {
  %a = arith.addf %x, %x { : f32 // expected-error {{expected an attribute's name}}
  %b = arith.mulf %a, %a : f32
  %c = arith.mulf %b, %nothing : f32 // expected-error {{`%nothing` is not defined}}
  return %c : f32
}
// -----
func.func @unclosed_string(%x: f32) -> f32 {
  // expected-error @+1 {{this string does not end on its line}}
  %a = "toy.op"(%x) {note = "oops} : (f32) -> f32
  %b = arith.mulf %a, %a : f32
  return %b : f32
}
// -----
func.func @unclosed_region(%x: f32, %n: index) -> f32 {
  %sum = scf.for %i = %n to %n step %n iter_args(%acc = %x) -> f32 { // expected-error {{never closed}}
    %next = arith.addf %acc, %x : f32
    scf.yield %next : f32
  return %sum : f32
}
func.func @next(%x: f32) -> f32 {
  return %sum : f32 // expected-error {{`%sum` is not defined}}
}
// -----
func.func @unclosed_function(%x: f32) -> f32 { // expected-error {{never closed}}
  return %x : f32
func.func @next(%x: f32) -> f32 {
  %y = call @unclosed_function(%x) : (f32) -> f32
  return %y : f32
}
// -----
func.func @stray_brace(%x: f32) -> f32 {
  %y = arith.negf %x : f32
  } // expected-error {{closes nothing}}
  return %y : f32
}
// -----
func.func @broken_signature(%x: tesnor<2xf32>, %y: f32) -> f32 { // expected-error {{found `tesnor`}}
  %z = arith.addf %y, %y : f32
  return %z : f32
}
func.func @caller(%y: f32) {
  call @broken_signature(%y) : (f32) -> ()
  return
}
// -----
func.func @half_typed(%x: f32, %) -> f32 { // expected-error {{expected a value}}
  return %x : f32
}
func.func @caller(%y: f32) {
  %z = call @half_typed(%y, %y) : (f32, f32) -> f32
  return
}
// -----
func.func @misspelt(%x: f32) -> f32 {
  %y = arith.adf %x, %x : f32 // expected-error {{there is no op `arith.adf`}}
  %z = "arith.mulff"(%y, %y) : (f32, f32) -> f32 // expected-warning {{not a known op}}
  return %z : f32
}
// -----
!broken = tensor<4xf33> // expected-error {{expected a type}}
func.func private @uses_it(!broken)
func.func private @lacks_one(!missing) // expected-error {{the alias `!missing` is not defined}}
// -----
"toy.literals"() {a = 256 : i8} : () -> () // expected-error {{does not fit in `i8`}}
"toy.literals"() {a = dense<[1, 2]> : tensor<3xi8>} : () -> () // expected-error {{have the shape [2]}}
"toy.literals"() {a = dense<"0x0102"> : tensor<3xi8>} : () -> () // expected-error {{2 bytes are not}}
"toy.literals"() {a = 1 : f32} : () -> () // expected-error {{has a decimal point}}
"toy.literals"() {a, a} : () -> () // expected-error {{given twice}}
"toy.literals"() {a = affine_map<(i, j) -> (i * j)>} : () -> () // expected-error {{not affine}}
// -----
%x = аrith.constant 1 : i32 // expected-error {{found the character U+0430}}
