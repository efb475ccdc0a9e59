//! The user's own programs. Scripts stand in for them, so that these tests need no LLVM.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::editor::Editor;

const TEST: &str = "// RUN: my-opt %s -split-input-file -cse | FileCheck %s

// Twice the same.
// CHECK: stale
func.func @f(%x: i32) -> (i32, i32) {
  // It stays.
  %first = arith.muli %x,   %x : i32
  %second = arith.muli %x, %x : i32 // CHECK-NEXT: stale
  return %first, %second : i32, i32
}

func.func @unrelated() {
  return
}
";

/// Our own `opt`, which also records what it is sent.
const OPT: &str =
    r#"tee -a "$(dirname "$0")/sent" | "$OURS" opt "$@" $(case "$1" in -*) echo -;; esac)"#;

fn with_tools(text: &str, scripts: &[(&str, &str)]) -> (Editor, TempDir) {
    let (folder, mut tools) = (TempDir::new().unwrap(), json!({}));
    for (name, script) in scripts {
        let (path, ours) = (folder.path().join(name), env!("CARGO_BIN_EXE_mlir-analyzer"));
        std::fs::write(&path, format!("#!/bin/sh\nOURS='{ours}'\n{script}\n")).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
        tools[name] = json!(path);
    }
    let uri = format!("file://{}/test.mlir", folder.path().display());
    let mut editor = Editor::with(json!({}), &uri, text);
    let settings = json!({"settings": {"tools": tools, "toolTimeLimit": 20}});
    editor.notify("workspace/didChangeConfiguration", settings);
    (editor, folder)
}

fn preview(editor: &mut Editor) -> Value {
    editor.ask("mlirAnalyzer/preview", "%first", json!({"tool": "my-opt", "pipeline": "cse"}))
}

#[test]
fn a_preview_keeps_the_text_sends_one_function_and_is_memoized() {
    let (mut editor, folder) = with_tools(TEST, &[("my-opt", OPT)]);
    let sent = || std::fs::read_to_string(folder.path().join("sent"));
    editor.ask("textDocument/codeLens", "func", json!({}));
    editor.ask("mlirAnalyzer/tests", "func", json!({}));
    assert!(sent().is_err());
    assert_eq!(
        preview(&mut editor)["after"],
        "func.func @f(%x: i32) -> (i32, i32) {
  // It stays.
  %first = arith.muli %x,   %x : i32
  // CHECK-NEXT: stale
  return %first, %first : i32, i32
}
"
    );
    let before = sent().unwrap();
    assert!(!before.contains("unrelated"));
    editor.replace("It stays.", "It stays\n  // here.");
    assert!(preview(&mut editor)["after"].as_str().unwrap().contains("// here."));
    let params = json!({"tool": "my-opt", "pipeline": "cse"});
    assert_eq!(editor.ask("mlirAnalyzer/validate", "%first", params)["verdict"], "same");
    assert_eq!(sent().unwrap(), before);
}

#[test]
fn errors_and_crashes_are_at_their_lines() {
    let error = "echo '<stdin>:2:3: error: no good' >&2; exit 1";
    let crash = "echo 'Assertion failed' >&2; kill -KILL $$";
    for (script, start) in [(error, "line 7: no good"), (crash, "line 5: `my-opt` crashed")] {
        let (mut editor, _folder) = with_tools(TEST, &[("my-opt", script)]);
        let message = preview(&mut editor)["message"].take();
        assert!(message.as_str().unwrap().starts_with(start), "{message}");
    }
}

#[test]
fn a_program_is_stopped_at_the_time_limit() {
    let (mut editor, folder) = with_tools(TEST, &[("my-opt", "sleep 600")]);
    let settings = json!({"tools": {"my-opt": folder.path().join("my-opt")}, "toolTimeLimit": 0.2});
    editor.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
    assert!(preview(&mut editor)["message"].as_str().unwrap().contains("ran for over 0.2 s"));
}

#[test]
fn a_failed_check_is_marked_beside_the_nearest_output() {
    let check = r#"echo "$1:4:11: error: CHECK: expected string not found in input
<stdin>:3:5: note: possible intended match here" >&2; exit 1"#;
    let (mut editor, _folder) = with_tools(TEST, &[("my-opt", OPT), ("FileCheck", check)]);
    let outcome = editor.ask("mlirAnalyzer/runTest", "%first", json!({}));
    assert_eq!(outcome["status"], "failed");
    assert_eq!(outcome["failures"][0]["range"], editor.range_of("stale"));
    assert_eq!(outcome["failures"][0]["actual"], "%0 = arith.muli %arg0, %arg0 : i32");
}

#[test]
fn a_test_with_a_program_that_is_not_named_does_not_pass() {
    let (mut editor, _folder) = with_tools(TEST, &[("my-opt", OPT)]);
    assert_eq!(editor.ask("mlirAnalyzer/runTest", "%first", json!({}))["status"], "skipped");
}

#[test]
fn checks_are_written_with_the_names_of_the_values() {
    let (mut editor, _folder) = with_tools(TEST, &[("my-opt", OPT), ("FileCheck", "true")]);
    let edits = editor.ask("mlirAnalyzer/updateChecks", "%first", json!({}))["edits"].take();
    let mut lines: Vec<_> = TEST.split_inclusive('\n').collect();
    for edit in edits.as_array().unwrap().iter().rev() {
        let [start, end] = ["start", "end"].map(|it| edit["range"][it]["line"].as_u64().unwrap());
        lines.splice(start as usize..end as usize, [edit["newText"].as_str().unwrap()]);
    }
    assert_eq!(
        lines[2..].concat(),
        "// Twice the same.
// CHECK-LABEL: func.func @f(
// CHECK-SAME:      %[[X:.*]]: i32) -> (i32, i32) {
// CHECK-NEXT:    %[[FIRST:.*]] = arith.muli %[[X]], %[[X]] : i32
// CHECK-NEXT:    return %[[FIRST]], %[[FIRST]] : i32, i32
// CHECK-NEXT:  }
func.func @f(%x: i32) -> (i32, i32) {
  // It stays.
  %first = arith.muli %x,   %x : i32
  %second = arith.muli %x, %x : i32
  return %first, %second : i32, i32
}

// CHECK-LABEL: func.func @unrelated(
// CHECK-SAME:      ) {
// CHECK-NEXT:    return
// CHECK-NEXT:  }
func.func @unrelated() {
  return
}
"
    );
}

#[test]
fn a_command_that_writes_a_file_waits_for_the_user() {
    let text = TEST.replace("| FileCheck %s", "> %S/written");
    let (mut editor, folder) = with_tools(&text, &[("my-opt", OPT)]);
    let live = editor.ask("mlirAnalyzer/runLit", "%first", json!({"live": true}));
    assert_eq!(live["data"]["unconfirmed"][0], "my-opt %s -split-input-file -cse > %S/written");
    for (answer, is_written) in [("Cancel", false), ("Run", true)] {
        let (method, params) = ("mlirAnalyzer/runTest", editor.at("%first"));
        editor.send(
            &json!({"jsonrpc": "2.0", "id": answer, "method": method, "params": params})
                .to_string(),
        );
        editor.serve("window/showMessageRequest", json!({"title": answer}));
        editor.wait_for(|message| message["id"] == answer);
        assert_eq!(folder.path().join("written").exists(), is_written);
    }
}

#[test]
fn a_variable_has_a_definition_and_can_be_renamed() {
    let mut editor = Editor::open(
        "// RUN: my-opt %s | FileCheck %s
// CHECK: %[[A:.*]] = one %[[B:.*]]
// CHECK: two %[[A]], %[[B]]
// CHECK: %[[A:.+]] = three [[#N:]]
// CHECK: four %[[A]] [[#N+1]]
",
    );
    let mut line =
        |at| editor.ask("textDocument/definition", at, json!({}))["range"]["start"]["line"].take();
    assert_eq!([line("A]],"), line("A]] [[#"), line("N+1")], [1, 3, 3]);
    let mut rename = |name| editor.ask("textDocument/rename", "A]],", json!({"newName": name}));
    assert_eq!(rename("C")["changes"][crate::URI].as_array().unwrap().len(), 2);
    assert_eq!(rename("B")["message"], "`B` is in use already");
}

#[test]
fn a_preview_loses_no_comment_and_takes_no_printing_flag() {
    let text = "func.func @f(%p: i1) {\n  // Before.\n  scf.if %p { // Beside.\n    %first = arith.constant 1 : i32 // Within.\n    // Last.\n  }\n  return\n}\n";
    let (mut editor, _folder) = with_tools(text, &[("my-opt", OPT)]);
    let params = json!({"tool": "my-opt", "pipeline": "-canonicalize -mlir-elide-elementsattrs-if-larger=1"});
    let preview = editor.ask("mlirAnalyzer/preview", "%first", params);
    let after = preview["after"].as_str().unwrap();
    assert!(
        !after.contains("scf.if")
            && ["Before", "Beside", "Within", "Last"].iter().all(|it| after.contains(it)),
        "{after}"
    );
    assert_eq!(preview["steps"], json!(["canonicalize"]));
}

#[test]
fn a_fault_of_the_whole_file_fails_the_chunk_that_has_it() {
    let text = "// RUN: my-opt %s -split-input-file | FileCheck %s\n// CHECK: @f\nfunc.func private @f()\n// -----\n// CHECK: @g\nfunc.func private @g()\n";
    let (mut editor, _folder) = with_tools(
        text,
        &[("my-opt", "true"), ("FileCheck", r#"case "$*" in *allow-empty*) ;; *) exit 2;; esac"#)],
    );
    let statuses = ["private @f", "private @g"]
        .map(|it| editor.ask("mlirAnalyzer/runTest", it, json!({}))["status"].take());
    assert_eq!(statuses, ["failed", "passed"]);
}

#[test]
fn a_numeric_variable_is_renamed_within_another_ones_definition() {
    let mut editor =
        Editor::open("// RUN: FileCheck %s\n// CHECK: [[#NUM:]] [[#M:NUM+1]] [[X:.*]]\n");
    let mut renamed = |name| {
        let mut params = editor.at("NUM:");
        params["newName"] = json!(name);
        editor.request("textDocument/rename", params)["result"]["changes"][crate::URI]
            .as_array()
            .map(Vec::len)
    };
    assert_eq!([renamed("K"), renamed("X")], [Some(2), None]);
}
