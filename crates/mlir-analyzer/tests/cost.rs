//! FLOPs through calls and loops, and the Python lines that they and diagnostics belong to.

mod common;

use common::{folder, run};

const SCAN: &str = r#"
func.func @main(%x: tensor<?x8xf32>, %w: tensor<8x8xf32>, %limit: tensor<i32>) -> tensor<?x8xf32> {
  %first = stablehlo.constant dense<2> : tensor<i32>
  %loop:2 = stablehlo.while(%i = %first, %h = %x) : tensor<i32>, tensor<?x8xf32>
  cond {
    %ten = stablehlo.constant dense<12> : tensor<i32>
    %more = stablehlo.compare LT, %i, %ten : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %y = func.call @layer(%x, %w) : (tensor<?x8xf32>, tensor<8x8xf32>) -> tensor<?x8xf32> loc("jit(f)/rnn/call")
    stablehlo.return %next, %y : tensor<i32>, tensor<?x8xf32>
  }
  return %loop#1 : tensor<?x8xf32>
}
func.func private @layer(%a: tensor<?x8xf32>, %b: tensor<8x8xf32>) -> tensor<?x8xf32> {
  %0 = stablehlo.dot %a, %b : (tensor<?x8xf32>, tensor<8x8xf32>) -> tensor<?x8xf32>
    loc("cell/dot"(callsite("/v/site-packages/flax/linear.py":9:1 at callsite("net.py":3:1 at "net.py":20:1))))
  return %0 : tensor<?x8xf32>
}"#;

fn said(text: &str, command: &str) -> String {
    let done = run(folder(&[("a.mlir", text)]), command);
    done.out + &done.err
}

#[test]
fn flops_count_through_loops_and_calls_in_the_callers_sizes() {
    for (by, name) in [("op", "stablehlo.dot"), ("line", "net.py:3"), ("scope", "rnn/cell")] {
        let summary = said(SCAN, &format!("shapes a.mlir --summary --by {by}"));
        assert!(
            summary.contains(&format!("1280 * dim(%x, 0) 100.0%         10  {name}\n")),
            "{summary}"
        );
    }
    assert!(said(SCAN, "shapes a.mlir --summary --arg main:0=4x8").contains("FLOPs: 5120\n"));
}

#[test]
fn a_loop_of_unknown_length_and_recursion_are_named() {
    let summary = said(&SCAN.replace("%i, %ten", "%i, %limit"), "shapes a.mlir --summary");
    assert!(
        summary.contains("FLOPs: at least 128 * dim(%x, 0)\n    how often line 4 "),
        "{summary}"
    );
    let summary =
        said("func.func @f() {\n  call @f() : () -> ()\n  return\n}", "shapes a.mlir --summary");
    assert!(summary.contains("FLOPs: at least 0\n    how often line 2 "), "{summary}");
}

#[test]
fn a_convolution_counts_no_product_with_padding() {
    let convolution = "func.func @f(%x: tensor<1x4x2xf32>, %k: tensor<3x2x5xf32>) {
      %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 1]]}
        {batch_group_count = 1, feature_group_count = 1} : (tensor<1x4x2xf32>, tensor<3x2x5xf32>) -> tensor<1x4x5xf32>
      return
    }";
    assert!(
        said(convolution, "shapes a.mlir --summary")
            .contains(&format!("FLOPs: {}\n", 2 * (3 * 4 - 2) * 2 * 5))
    );
}

#[test]
fn a_diagnostic_names_the_python_line() {
    let broken = SCAN.replace(
        "dot %a, %b : (tensor<?x8xf32>, tensor<8x8xf32>) -> tensor<?x8xf32>",
        "dot %a, %b : (tensor<?x8xf32>, tensor<8x8xf32>) -> tensor<?x7xf32>",
    );
    assert!(said(&broken, "check a.mlir").contains("the op comes from net.py:3, in cell"));
    assert!(
        said(&broken, "check a.mlir --format json")
            .contains(r#""source":{"file":"net.py","line":3,"scope":"cell"}"#)
    );
}

#[test]
fn a_structured_op_counts_its_loops_if_it_sums_products() {
    let text = "func.func @main(%a: memref<8x16xf32>, %b: memref<16x4xf32>, %c: memref<8x4xf32>) {
      linalg.matmul ins(%a, %b : memref<8x16xf32>, memref<16x4xf32>) outs(%c : memref<8x4xf32>)
      linalg.mul ins(%c, %c : memref<8x4xf32>, memref<8x4xf32>) outs(%c : memref<8x4xf32>)
      linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, 0)>], iterator_types = [\"parallel\", \"reduction\"]}
        ins(%a, %a : memref<8x16xf32>, memref<8x16xf32>) outs(%c : memref<8x4xf32>) {
      ^bb0(%x: f32, %y: f32, %sum: f32):
        %p = arith.mulf %x, %y : f32
        %s = arith.addf %sum, %p : f32
        linalg.yield %s : f32
      }
      return
    }";
    let said = run(folder(&[("a.mlir", text)]), "shapes a.mlir --summary");
    assert!(said.out.contains(&format!("FLOPs: {}", 2 * (8 * 16 * 4 + 8 * 16))), "{said:?}");
}
