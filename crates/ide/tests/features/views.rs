use expect_test::expect;
use itertools::Itertools;
use mlir_analyzer_ide::{self as ide, Document, TextSize};

use crate::{MODEL, at, check};

pub(crate) const BRANCHES: &str = r#"func.func @main(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %out = tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : tensor<f32>
    %neg, %c1 = tf_executor.island wraps "tf.Neg"(%no) : (tensor<f32>) -> tensor<f32>
    %never, %c2 = tf_executor.island(%c1) wraps "tf.Abs"(%yes) : (tensor<f32>) -> tensor<f32>
    %either, %which, %c3 = tf_executor.Merge %neg, %yes : tensor<f32>
    tf_executor.fetch %either : tensor<f32>
  }
  return %out : tensor<f32>
}
"#;

fn slice(document: &Document, offset: TextSize) -> String {
    ide::slice(document, offset).unwrap_or_else(|why| why)
}

#[test]
fn a_slice_has_the_writes_and_the_callees_that_its_value_needs() {
    let text = "func.func @f(%n: index, %x: f32, %other: i1) {
  %cell = memref.alloca() : memref<f32>
  %unrelated = arith.negf %x : f32
  memref.store %x, %cell[] : memref<f32>
  scf.for %i = %n to %n step %n {
    %old = memref.load %cell[] : memref<f32>
    $0%new = func.call @step(%old, %i) : (f32, index) -> f32
  }
  return
}
func.func private @step(f32, index) -> f32
func.func private @unused()
";
    check(
        text,
        slice,
        expect![[r#"
        module {
          func.func @main(%x: f32, %i: index) -> f32 {
            %cell = memref.alloca() : memref<f32>
            memref.store %x, %cell[] : memref<f32>
            %old = memref.load %cell[] : memref<f32>
            %new = call @step(%old, %i) : (f32, index) -> f32
            return %new : f32
          }
          func.func private @step(f32, index) -> f32
        }
    "#]],
    );
    check(
        &at(BRANCHES, "tf.Neg"),
        slice,
        expect![[r#"
        module {
          func.func @main(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
            %0 = tf_executor.graph {
              %no, %yes, %c0 = tf_executor.Switch %x, %p : tensor<f32>
              %neg, %c1 = tf_executor.island wraps "tf.Neg"(%no) : (tensor<f32>) -> tensor<f32>
              tf_executor.fetch %neg : tensor<f32>
            }
            return %0 : tensor<f32>
          }
        }
    "#]],
    );
    check(
        &at(MODEL, "%x"),
        slice,
        expect!["only the result of an op in a function can be sliced out"],
    );
}

#[test]
fn a_diff_shows_no_renumbering() {
    let old = "#map = affine_map<(d0) -> (d0)>
func.func @f(%arg0: f32) -> f32 {
  %0 = arith.negf %arg0 {m = #map} : f32
  %1 = arith.addf %0, %0 : f32
  %2 = arith.mulf %1, %0 : f32
  cf.br ^bb1
^bb1:
  return %2 : f32
}
";
    let new = "#map1 = affine_map<(d0) -> (d0)>
func.func @f(%x: f32) -> f32 {
  %0 = arith.constant 2.0 : f32
  %1 = arith.negf %x {m = #map1} : f32
  %2 = arith.divf %1, %0 : f32
  %3 = arith.mulf %2, %1 : f32
  cf.br ^bb7
^bb7:
  return %3 : f32
}
";
    let diff = |it: &Document, _| {
        ide::unified_diff(old, &ide::renumbered_like(&it.alike(old), it), ["a", "b"])
    };
    check(
        new,
        diff,
        expect![[r#"
        --- a
        +++ b
        @@ -1,7 +1,8 @@
         #map = affine_map<(d0) -> (d0)>
         func.func @f(%arg0: f32) -> f32 {
        +  %new_0 = arith.constant 2.0 : f32
           %0 = arith.negf %arg0 {m = #map} : f32
        -  %1 = arith.addf %0, %0 : f32
        +  %1 = arith.divf %0, %new_0 : f32
           %2 = arith.mulf %1, %0 : f32
           cf.br ^bb1
         ^bb1:
    "#]],
    );
}

#[test]
fn each_dump_is_compared_with_the_last_state_of_its_own_code() {
    let log = "// -----// IR Dump After Inliner (inline) //----- //
#map = affine_map<(d0) -> (d0)>
module {
  func.func @f(%arg0: f32) -> f32 {
    %0 = arith.negf %arg0 : f32
    %1 = math.exp %arg0 {m = #map} : f32
    return %1 : f32
  }
  func.func private @g()
}

some tool's chatter
// -----// IR Dump After Canonicalizer (canonicalize) //----- //
func.func @f(%arg0: f32) -> f32 {
  %0 = math.exp %arg0 {m = affine_map<(d0) -> (d0)>} : f32
  return %0 : f32
}

// -----// IR Dump After SymbolDCE (symbol-dce) ('builtin.module' operation) //----- //
#map1 = affine_map<(d0) -> (d0)>
module {
  func.func @f(%arg0: f32) -> f32 {
    %0 = math.exp %arg0 {m = #map1} : f32
    return %0 : f32
  }
}
";
    let timeline = |document: &Document, _| {
        let (dumps, outline) = (ide::dumps(document), ide::outline(document));
        let step = |(index, item): (usize, &ide::OutlineItem)| {
            let diff = ide::compare_dump(document, &dumps[..=index])
                .map(|it| ide::unified_diff(&it.before, &it.after, ["", ""]));
            let changes = diff
                .iter()
                .flat_map(|it| it.lines().skip(2))
                .filter(|it| it.starts_with(['-', '+']));
            [format!("{} {}", item.name, item.detail).trim()].into_iter().chain(changes).join("\n")
        };
        outline.iter().enumerate().map(step).join("\n")
    };
    check(
        log,
        timeline,
        expect![[r#"
        1. After inline
        2. After canonicalize @f
        -  %0 = arith.negf %arg0 : f32
        3. After symbol-dce
        -  func.func private @g()"#]],
    );
}
