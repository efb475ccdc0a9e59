//! Previews, lenses and lit tests, with the real passes.

use expect_test::expect;
use serde_json::{Value, json};

use crate::{Editor, MODEL, URI};

const FUSE: &str = "tf-fused-kernel-matcher";
const COMMENTED: &str = r#"module {
    func.func @f(%x: i32, %p: i1) -> i32 {  // The header.
        // Nothing.
        %zero = arith.constant   0 : i32
        %same = arith.addi %x, %zero : i32  // Folds away.

        %first = arith.muli  %x,  %x : i32  // Stays as it is.
        %again = arith.muli %x, %x : i32
        %kept = scf.if %p -> i32 {
            // Inside.
            %sum = "my.op"(%same, %again) : (i32, i32) -> i32 loc("a.py":1:2)  // Changes.
            scf.yield %sum : i32
        } else {
            scf.yield %first : i32
        }
        // The end.
        return %kept : i32
    }
}
"#;

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

#[test]
fn a_preview_keeps_names_and_is_refused_for_broken_text() {
    let mut editor = Editor::open(MODEL);
    let preview = editor.preview("%sum", FUSE);
    assert_eq!(preview["subject"], "@dense");
    assert!(MODEL.starts_with(text(&preview["before"])));
    assert!(text(&preview["after"]).contains("%sum = \"tf._FusedMatMul\"(%x, %w, %bias)"));
    editor.replace("(%x, %w)", "(%x %w)");
    assert!(text(&editor.preview("%sum", FUSE)["message"]).starts_with("line 2"));
}

#[test]
fn a_preview_keeps_comments_and_untouched_lines_and_steps_through_a_pipeline() {
    let mut editor = Editor::open(COMMENTED);
    let whole = editor.preview("%zero", "cse,canonicalize");
    expect![[r#"
        module {
            func.func @f(%x: i32, %p: i1) -> i32 {  // The header.
                // Nothing.
                // Folds away.

                %first = arith.muli  %x,  %x : i32  // Stays as it is.
                %kept = scf.if %p -> i32 {
                    // Inside.
                    %sum = "my.op"(%x, %first) : (i32, i32) -> i32 loc("a.py":1:2)  // Changes.
                    scf.yield %sum : i32
                } else {
                    scf.yield %first : i32
                }
                // The end.
                return %kept : i32
            }
        }
    "#]]
    .assert_eq(&format!("module {{\n{}}}\n", text(&whole["after"])));
    let [first, second] = [0, 1].map(|step| {
        editor.ask(
            "mlirAnalyzer/preview",
            "%zero",
            json!({"pipeline": "cse,canonicalize", "step": step}),
        )
    });
    assert_eq!((&first["before"], &first["after"]), (&whole["before"], &second["before"]));
    assert_eq!((&second["after"], &second["edits"]), (&whole["after"], &whole["edits"]));
    assert_ne!(first["after"], second["after"]);
}

#[test]
fn inlined_values_get_names_of_their_own() {
    let program = "func.func @main(%x: f32) -> f32 {
  // The call.
  %z = call @twice(%x) : (f32) -> f32
  %y = arith.negf %z : f32
  return %y : f32
}

// The callee.
func.func private @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}
";
    let preview = Editor::open(program).preview("%y", "inline");
    assert_eq!(preview["subject"], "module");
    expect![[r#"
        func.func @main(%x: f32) -> f32 {
          %0 = arith.addf %x, %x : f32
          // The call.
          %y = arith.negf %0 : f32
          return %y : f32
        }

        // The callee.
    "#]]
    .assert_eq(text(&preview["after"]));
}

#[test]
fn a_preview_is_called_the_same_only_if_both_sides_ran() {
    let program = "func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  %y = call @g(%same) : (i32) -> i32
  return %y : i32
}
func.func private @g(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}";
    let mut editor = Editor::open(program);
    let validate = |editor: &mut Editor, pipeline: &str| {
        editor.ask("mlirAnalyzer/validate", "%same", json!({"pipeline": pipeline}))
    };
    for pipeline in ["canonicalize", "inline"] {
        let expected = json!({"verdict": "same", "detail": "@f ran on 2 random inputs"});
        assert_eq!(validate(&mut editor, pipeline), expected);
    }
    editor.replace("arith.muli %x, %x : i32", "\"my.op\"(%x) : (i32) -> i32");
    let unknown = validate(&mut editor, "canonicalize");
    assert!(
        unknown["verdict"] == "notChecked" && text(&unknown["detail"]).contains("my.op"),
        "{unknown}"
    );
}

#[test]
fn a_pattern_that_nearly_matched_says_why() {
    let mut editor = Editor::open(MODEL);
    editor
        .replace("  return %sum", "  \"my.use\"(%product) : (tensor<*xf32>) -> ()\n  return %sum");
    let preview = editor.preview("%sum", FUSE);
    assert_eq!(preview["before"], preview["after"]);
    expect!["the MatMul's result has 2 uses"].assert_eq(text(&preview["remarks"][0]["message"]));
}

#[test]
fn a_lens_names_the_passes_that_would_change_its_function() {
    let mut editor = Editor::open(&format!(
        "module attributes {{tf.versions = {{producer = 9 : i32}}}} {{\n{MODEL}}}"
    ));
    let lenses = editor.ask("textDocument/codeLens", "func", json!({}));
    let last = lenses.as_array().unwrap().last().unwrap();
    assert_eq!((&lenses[0]["command"]["title"], &last["command"]), (&json!("Graph"), &Value::Null));
    let resolved = editor.request("codeLens/resolve", last.clone());
    assert!(text(&resolved["result"]["command"]["title"]).starts_with("Preview: "));
    let passes = editor.ask("mlirAnalyzer/passes", "%sum", json!({}));
    let changes = |name: &str| {
        &passes.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["changes"]
    };
    assert_eq!([FUSE, "tf-shape-inference", "tf-broadcast-fold"].map(changes), [true, true, false]);
}

#[test]
fn passes_that_only_remove_dead_ops_are_named_last() {
    let dead = "  %dead = \"tf.Neg\"(%bias) : (tensor<5xf32>) -> tensor<5xf32>\n  return %sum";
    let passes = Editor::open(&MODEL.replace("  return %sum", dead)).ask(
        "mlirAnalyzer/passes",
        "%sum",
        json!({}),
    );
    let changing: Vec<_> =
        passes.as_array().unwrap().iter().filter(|it| it["changes"] == true).collect();
    let place = |name: &str| changing.iter().position(|it| it["name"] == name).unwrap();
    assert!([FUSE, "canonicalize", "tf-einsum"].map(place).is_sorted(), "{changing:?}");
}

#[test]
fn any_editor_gets_previews_through_code_actions() {
    let abilities = json!({
        "window": {"showDocument": {"support": true}},
        "textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}},
    });
    let mut editor = Editor::with(abilities, URI, MODEL);
    let actions =
        editor.ask("textDocument/codeAction", "%sum", json!({"context": {"diagnostics": []}}));
    let titled = |verb: &str| {
        actions
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["title"] == format!("{verb} {FUSE}"))
            .unwrap()
            .clone()
    };
    let applied = editor.request("codeAction/resolve", titled("Apply"));
    assert!(
        text(&applied["result"]["edit"]["changes"][URI][0]["newText"]).contains("_FusedMatMul")
    );

    let command = titled("Preview")["command"].take();
    editor.send(&json!({"jsonrpc": "2.0", "id": 0, "method": "workspace/executeCommand", "params": command}).to_string());
    let shown = editor.serve("window/showDocument", json!({"success": true}));
    let path = text(&shown["uri"]).strip_prefix("file://").unwrap();
    assert!(std::fs::read_to_string(path).unwrap().contains("\n+  %sum = \"tf._FusedMatMul\""));

    editor.replace("%bias", "%b");
    assert_eq!(editor.request("codeAction/resolve", titled("Apply"))["error"]["code"], -32801);
    editor.request("shutdown", Value::Null);
    assert!(!std::path::Path::new(path).exists());
}

#[test]
fn a_run_line_runs_built_in_passes_on_its_chunk() {
    let test = "// RUN: tf-opt %s -split-input-file \\
// RUN:   --pass-pipeline='builtin.module(func.func(cse))' | FileCheck %s
// RUN: echo this is no tool of ours
// RUN: mlir-opt %s -no-such-pass

// -----
func.func @f(%x: i32) -> (i32, i32) {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %x, %x : i32
  return %a, %b : i32, i32
}
";
    let mut editor = Editor::open(test);
    let lenses = editor.ask("textDocument/codeLens", "func", json!({}));
    let commands: Vec<_> =
        lenses.as_array().unwrap()[..2].iter().map(|it| it["command"].clone()).collect();
    assert_eq!(
        [&commands[0]["title"], &commands[1]["title"]],
        ["Run: cse", "Name mlir-opt to run this test"]
    );
    let good = editor.request("mlirAnalyzer/runLit", commands[0]["arguments"][0].clone());
    assert!(text(&good["result"]).contains("return %0, %0 : i32, i32"));
    assert_eq!(
        editor.ask("mlirAnalyzer/runLit", "func.func @f", json!({"run": 1}))["message"],
        "`no-such-pass` is no pass of ours; name the program for `mlir-opt` in the editor's setting `mlir-analyzer.tools`"
    );
}
