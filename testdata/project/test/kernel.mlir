// The `toy` dialect is found in ../include.
toy.kernel @sum(%box: !toy.box<f32>, %x: f32, %wire: !toy.w8) {
  %content = toy.unbox %box : <f32>
  %sum = add %content, %x : f32
  %packed = toy.pack %sum, %box : f32, !toy.box<f32> -> !toy.box<f64>
  %again = toy.unbox %packed : !toy.box<f64>
  toy.pack %again, %x : (f64, f32) -> f32
  toy.probe %wire : w8
  done
}
