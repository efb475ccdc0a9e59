//! `check --target tflite`.

mod common;

use serde_json::Value;

use self::common::{folder, run};

/// The Flex delegate has `Tan`, and lacks `Acos`.
const MIXED: &str = r#"func.func @main(%x: tensor<2xf32>, %axis: tensor<i32>) -> tensor<4xf32> {
  %a = "tf.Tan"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %b = "tf.Acos"(%a) : (tensor<2xf32>) -> tensor<2xf32>
  %c = "tf.Reciprocal"(%b) : (tensor<2xf32>) -> tensor<2xf32>
  %d = "tf.ConcatV2"(%c, %c, %axis) : (tensor<2xf32>, tensor<2xf32>, tensor<i32>) -> tensor<4xf32>
  return %d : tensor<4xf32>
}"#;

fn report(text: &str, settings: &str, flags: &str) -> Vec<Value> {
    let folder = folder(&[("a.mlir", text), ("mlir-analyzer.toml", settings)]);
    let out = run(folder, format!("check --format json a.mlir {flags}").trim()).out;
    let found: Vec<Value> = serde_json::from_str(&out).unwrap();
    found.into_iter().filter(|it| it["severity"] != "hint").collect()
}

/// The line and the code of each diagnostic.
fn marks(text: &str, settings: &str, flags: &str) -> String {
    let mark = |it: &Value| format!("{} {}", it["line"], it["code"].as_str().unwrap());
    let marks: Vec<_> = report(text, settings, flags).iter().map(mark).collect();
    marks.join(", ").replace("tflite-", "")
}

#[test]
fn the_switches_decide_what_becomes_of_an_op() {
    assert_eq!(marks(MIXED, "", ""), "");
    for (flags, expected) in [
        ("", "2 unsupported, 3 unsupported, 5 unsupported"),
        ("--select-tf-ops", "2 flex, 3 unsupported, 5 flex"),
        ("--select-tf-ops --select-user-tf-ops Other,Acos", "2 flex, 3 flex, 5 flex"),
        ("--select-user-tf-ops Acos --allow-custom-ops", "2 custom, 3 custom, 5 custom"),
        ("--select-tf-ops --allow-custom-ops", "2 flex, 3 custom, 5 flex"),
    ] {
        assert_eq!(marks(MIXED, "", &format!("--target tflite {flags}")), expected, "{flags}");
    }
}

#[test]
fn settings_ask_for_the_report_and_flags_add_to_them() {
    let settings = "[tflite]\nselect-tf-ops = true\n[severity]\ntflite-flex = 'off'";
    assert_eq!(marks(MIXED, settings, ""), "3 unsupported");
    assert_eq!(marks(MIXED, settings, "--target tflite --allow-custom-ops"), "3 custom");
    let misspelt = folder(&[("a.mlir", MIXED), ("mlir-analyzer.toml", "[tflite]\nselect = true")]);
    assert_eq!(run(misspelt, "check a.mlir").status, 2);
}

#[test]
fn a_note_says_why_the_op_was_refused() {
    let found = report(MIXED, "[tflite]", "");
    assert_eq!(found[2]["message"], "`tf.ConcatV2` is neither a custom op nor a flex op");
    assert_eq!(found[2]["notes"][0], "it is no builtin op because the axis is not a constant");
}

#[test]
fn the_whole_pipeline_has_the_last_word_on_a_function_that_is_called() {
    let text = r#"func.func @main(%x: tensor<2xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %y = "tf.PartitionedCall"(%x, %axis) {f = @twice} : (tensor<2xf32>, tensor<i32>) -> tensor<4xf32>
  %n = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %z = "tf.PartitionedCall"(%n, %axis) {f = @twice} : (tensor<2xf32>, tensor<i32>) -> tensor<4xf32>
  return %y, %z : tensor<4xf32>, tensor<4xf32>
}
func.func private @twice(%x: tensor<2xf32>, %axis: tensor<i32>) -> tensor<4xf32> {
  %a = "tf.Acos"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %y = "tf.ConcatV2"(%a, %a, %axis) : (tensor<2xf32>, tensor<2xf32>, tensor<i32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func private @unused(%x: tensor<2xf32>) -> tensor<2xf32> {
  %a = "tf.Acos"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %a : tensor<2xf32>
}"#;
    assert_eq!(marks(text, "[tflite]", ""), "9 unsupported");
}

#[test]
fn what_freezing_may_mend_is_no_error() {
    let text = r#"func.func @main(%x: tensor<1x2xf32>, %v: tensor<*x!tf_type.resource>) -> tensor<*xf32> {
  %w = "tf.ReadVariableOp"(%v) : (tensor<*x!tf_type.resource>) -> tensor<*xf32>
  %t = "tf.Tan"(%w) : (tensor<*xf32>) -> tensor<*xf32>
  %y = "tf.MatMul"(%x, %t) : (tensor<1x2xf32>, tensor<*xf32>) -> tensor<*xf32>
  %z = "tf.Tan"(%y) : (tensor<*xf32>) -> tensor<*xf32>
  return %z : tensor<*xf32>
}"#;
    assert_eq!(marks(text, "[tflite]", ""), "4 unchecked, 5 unsupported");
}

#[test]
fn an_op_of_tflite_that_no_kernel_runs_is_reported_unless_the_file_is_broken() {
    let text = r#"func.func @main(%x: tensor<2xf64>) -> tensor<2xf64> {
  %y = "tfl.sin"(%x) : (tensor<2xf64>) -> tensor<2xf64>
  return %y : tensor<2xf64>
}"#;
    assert_eq!(marks(text, "[tflite]", ""), "2 unsupported");
    assert_eq!(marks(&text.replace("return %y", "return %z"), "[tflite]", ""), "3 undefined-value");
}

#[test]
fn what_the_writer_refuses_is_reported() {
    let text = r#"func.func @main(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %a = stablehlo.add %x, %x : tensor<3x3xf32>
  %b = stablehlo.cholesky %a, lower = true : tensor<3x3xf32>
  %c = math.exp %b : tensor<3x3xf32>
  %d = call @main(%c) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  return %d : tensor<3x3xf32>
}"#;
    assert_eq!(marks(text, "[tflite]", ""), "3 unsupported, 4 unsupported, 5 unsupported");
}
