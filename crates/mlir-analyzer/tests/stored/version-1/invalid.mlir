func.func @f(%s: tensor<f32>, %x: tensor<4xf32>, %y: tensor<5xi32>, %n: i32) {
  %0 = toy.abs %s : tensor<f32> // expected-error {{must be a "real" tensor}}
  %1 = toy.abs %x {bias = 1.0 : f32} : tensor<4xf32> // expected-error {{of type f64}}
  %2 = toy.pool SAME %x [] rough : tensor<4xf32> -> tensor<4xi8> // expected-error {{same element type}}
  %3 = toy.pool SAME %x [] rough : tensor<4xf32> -> tensor<f32> // expected-error {{same rank}}
  %4 = toy.pool SAME %x [] rough {stride = 10} : tensor<4xf32> -> tensor<4xf32> // expected-error {{a digit}}
  %5 = toy.pool SAME %x [] rough {level = 1 : i32} : tensor<4xf32> -> tensor<4xf32> // expected-error {{Level}}
  %6 = "toy.constant"() : () -> i8 // expected-error {{needs the attribute `value`}}
  %7 = "toy.shapes"(%x, %y) : (tensor<4xf32>, tensor<5xi32>) -> tensor<4xf32> // expected-error {{agree in shape}}
  %8 = "toy.elements"(%x, %y) : (tensor<4xf32>, tensor<5xi32>) -> tensor<4xf32> // expected-error {{agree in element type}}
  %9 = "toy.types"(%x, %y) : (tensor<4xf32>, tensor<5xi32>) -> tensor<4xf32> // expected-error {{agree in type}}
  %10 = "toy.stretch"(%x, %y) : (tensor<4xf32>, tensor<5xi32>) -> tensor<4xf32> // expected-error {{does not broadcast}}
  "toy.kinds"() {p = []} : () -> () // expected-error {{of length 1 or more}}
  "toy.kinds"() {q = array<i64: 1>} : () -> () // expected-error {{of length 2}}
  "toy.kinds"() {m = @a::@b} : () -> () // expected-error {{flat symbol}}
  "toy.choose"(%n) ({}) : (i32) -> () // expected-error {{cannot have 0 blocks}}
  toy.end // expected-error {{belongs directly inside `toy.choose`}}
}
