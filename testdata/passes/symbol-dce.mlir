// PASSES: symbol-dce
// Two private functions that only call each other go.
func.func @main() {
  return
}
func.func private @ping() {
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  call @ping() : () -> ()
  return
}

// -----

// Syntax that is not known may refer to any symbol that it spells.
func.func private @kernel() {
  return
}
func.func private @spare()
func.func @main() {
  my.launch @kernel
  return
}
