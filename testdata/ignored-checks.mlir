// RUN: my-opt %s | FileCheck %s --check-prefixes=CHECK,FAST

// CHECK-LABEL: func.func @f
// FAST-NEXT: fine
// COM: CHECK NEXT: turned off
// TODO-CHECK: turned off
// Check that prose is left alone: it is.
// CHECK that this is prose too.
// expected-warning @+1 {{passes over}}
// CHECK NEXT: return
// expected-warning @+1 {{passes over}}
// CHEK: return
// expected-warning @+1 {{has no colon}}
// CHECK-SAME %x
// expected-warning @+1 {{has the prefix `SLOW`}}
// SLOW-LABEL: func.func @f
// SLOW: reported once
func.func @f() {
  return
}
