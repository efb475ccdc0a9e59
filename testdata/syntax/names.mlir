func.func @scopes(%x: f32, %p: i1) -> f32 {
  %early = arith.negf %late : f64 // expected-error {{used before it is defined}}
  %late = arith.negf %x : f64 // expected-error {{has the type `f32`, but is used as `f64`}}
  return %x : f32
}
// -----
func.func @paths(%x: f32, %p: i1) -> f32 {
  cf.cond_br %p, ^left, ^join
^left:
  %y = arith.negf %x : f32
  cf.br ^join
^join:
  return %y : f32 // expected-error {{not defined on every path}}
}
// -----
func.func @twice(%x: f32) {
  %x = arith.constant 1.0 : f32 // expected-error {{`%x` is defined twice}}
  cf.br ^nowhere // expected-error {{no block `^nowhere`}}
}
func.func private @twice() // expected-error {{`@twice` is defined twice}}
// -----
%outer = arith.constant 1.0 : f32
func.func @isolated() -> f32 {
  call @isolatde() : () -> () // expected-error {{`@isolatde` is not defined}}
  return %outer : f32 // expected-error {{defined outside `func.func`}}
}
// -----
// In the region of an unknown op, a value may be used before it is defined.
"toy.graph"() ({
  %a = "toy.node"(%b) : (i32) -> i32
  %b = "toy.node"(%a) : (i32) -> i32
}) : () -> ()
// -----
// Unknown custom syntax binds names, has regions, and may run over several lines.
func.func @loose(%x: tensor<4xf32>) -> tensor<4xf32> {
  %size = toy.size %x : index
  %y = toy.loop (%i = %size) with(%x as %item: !toy.ref<*>{%size})
      "toy.policy"() {eager} : 1 {
    %z = toy.step %i, %item [%item.ctl]
    yield %z
  }
  %w = toy.copy %absent : tensor<4xf32> // expected-error {{`%absent` is not defined}}
  return %y : tensor<4xf32>
}
// -----
module {
  func.return // expected-error {{belongs directly inside `func.func`}}
  func.func private @next()
}
// -----
func.return // expected-error {{belongs directly inside `func.func`}}
