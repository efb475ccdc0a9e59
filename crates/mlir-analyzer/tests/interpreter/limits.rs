//! Runs that must be refused, or must end soon.

use itertools::Itertools;
use mlir_analyzer_interpreter::{Limits, RunOptions, run};

use crate::parse;

/// The results of `@main`, or its fault, with a megabyte of memory unless it is `roomy`.
fn outcome(text: &str, roomy: bool) -> String {
    let bytes = if roomy { Limits::default().bytes } else { 1 << 20 };
    let options =
        RunOptions { limits: Limits { bytes, ..Limits::default() }, ..Default::default() };
    let runs = run(&parse(text), mlir_analyzer::bundled().registry(), &options).unwrap();
    runs[0].results.as_ref().map_or_else(ToString::to_string, |all| all.iter().join(", "))
}

/// `$N` is a scalar integer, `$L` a TensorList and `$A` any tensor of floats.
fn main_of(ops: &str) -> String {
    let ops = ops.replace("$N", "tensor<i32>").replace("$L", "tensor<!tf_type.variant>");
    format!("func.func @main() {{\n{}\nreturn }}", ops.replace("$A", "tensor<*xf32>"))
}

#[test]
fn calls_that_double_at_each_level_are_refused_before_they_run() {
    let level = |at: u32| {
        let call = format!("call @f{}() : () -> ()\n", at + 1);
        format!("func.func @f{at}() {{\n{call}{call}return }}\n")
    };
    let program = |depth: u32| {
        let levels = (0..depth).map(level).join("");
        main_of("call @f0() : () -> ()") + &levels + &format!("func.func @f{depth}() {{ return }}")
    };
    assert_eq!(outcome(&program(70), true), "`func.func`: the run takes more than 200000000 steps");
    assert_eq!(outcome(&program(8), true), "");
}

#[test]
fn a_shape_operand_cannot_have_any_length() {
    let ops = r#"%x = arith.constant dense<1.0> : tensor<f32>
        %s = arith.constant dense<1> : tensor<100000000xi32>
        %y = "tf.Reshape"(%x, %s) : (tensor<f32>, tensor<100000000xi32>) -> $A"#;
    assert_eq!(outcome(&main_of(ops), true), "`tf.Reshape`: 100000000 axes are more than 4096");
}

#[test]
fn the_unset_items_of_live_lists_count_as_memory() {
    let lists = |count: usize| {
        let reserve = |at| format!("%{at} = \"tf.TensorListReserve\"(%n, %n) : ($N, $N) -> $L\n");
        let length = |at| format!("%n{at} = \"tf.TensorListLength\"(%{at}) : ($L) -> $N\n");
        let ops = (0..count).map(reserve).chain((0..count).map(length)).join("");
        outcome(&main_of(&format!("%n = arith.constant dense<4000> : $N\n{ops}")), false)
    };
    assert_eq!(lists(2), "");
    assert!(lists(9).ends_with("over 1048576 bytes of memory"), "{}", lists(9));
}

#[test]
fn small_tensors_count_for_more_than_their_elements() {
    let ops = r#"%x = arith.constant dense<1.0> : tensor<20000x1xf32>
        %n = arith.constant dense<1> : tensor<20000xi32>
        %y = "tf.ReverseSequence"(%x, %n) {seq_dim = 1} : (tensor<20000x1xf32>, tensor<20000xi32>) -> $A"#;
    assert!(outcome(&main_of(ops), false).ends_with("over 1048576 bytes of memory"));
}

#[test]
fn a_list_with_only_its_last_item_set_is_stacked_in_one_pass() {
    let ops = r#"%n = arith.constant dense<100000> : $N
        %last = arith.constant dense<99999> : $N
        %x = arith.constant dense<7.0> : tensor<f32>
        %empty = "tf.TensorListReserve"(%n, %n) : ($N, $N) -> $L
        %list = "tf.TensorListSetItem"(%empty, %last, %x) : ($L, $N, tensor<f32>) -> $L
        %all = "tf.TensorListStack"(%list, %n) : ($L, $N) -> tensor<100000xf32>
        %y = "tf.Gather"(%all, %last) : (tensor<100000xf32>, $N) -> tensor<f32>
        check.expect_eq %y, %x : tensor<f32>"#;
    assert_eq!(outcome(&main_of(ops), true), "");
}

#[test]
fn a_false_claim_stops_the_run() {
    let ensure = r#"%x = arith.constant dense<1.0> : tensor<2x3xf32>
        %y = "tf.EnsureShape"(%x) {shape = #tf_type.shape<?x4>} : (tensor<2x3xf32>) -> $A"#;
    let stack = r#"%n = arith.constant dense<3> : $N
        %s = arith.constant dense<1> : tensor<1xi32>
        %list = "tf.TensorListReserve"(%s, %n) : (tensor<1xi32>, $N) -> $L
        %y = "tf.TensorListStack"(%list, %s) {num_elements = 4} : ($L, tensor<1xi32>) -> $A"#;
    for ops in [ensure, stack] {
        assert_eq!(outcome(&main_of(&ops.replace('4', "3")), true), "");
    }
    assert!(outcome(&main_of(ensure), true).starts_with("`tf.EnsureShape`: "));
    assert_eq!(outcome(&main_of(stack), true), "`tf.TensorListStack`: the list has 3 items, not 4");
}
