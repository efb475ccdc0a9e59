//! Encodings, settings, progress and deltas.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Editor, MODEL, URI};

#[test]
fn columns_are_bytes_for_a_client_that_offers_utf8() {
    let text = "\"my.op\"() {a = \"🙂\", b = #missing} : () -> ()";
    let column = |abilities| {
        Editor::with(abilities, URI, text).diagnostics()[0]["range"]["start"]["character"].take()
    };
    assert_eq!(
        column(json!({"general": {"positionEncodings": ["utf-8"]}})),
        text.find('#').unwrap()
    );
    assert_eq!(column(json!({})), text.find('#').unwrap() - 2);
}

#[test]
fn a_delta_turns_the_last_tokens_into_the_new_ones() {
    let mut editor = Editor::open(MODEL);
    let full =
        |editor: &mut Editor| editor.ask("textDocument/semanticTokens/full", "func", json!({}));
    let old = full(&mut editor);
    editor.replace("  return %sum", "  %c = arith.constant 1 : i8\n  return %sum");
    let previous = json!({"previousResultId": old["resultId"]});
    let edit =
        editor.ask("textDocument/semanticTokens/full/delta", "func", previous)["edits"][0].take();
    let [start, count] = ["start", "deleteCount"].map(|it| edit[it].as_u64().unwrap() as usize);
    let mut data = old["data"].as_array().unwrap().clone();
    data.splice(start..start + count, edit["data"].as_array().unwrap().clone());
    assert_eq!((count, Value::from(data)), (0, full(&mut editor)["data"].take()));
}

#[test]
fn the_editors_settings_take_effect_when_they_change() {
    let mut editor = Editor::open(MODEL);
    let hints = |editor: &mut Editor| editor.ask("textDocument/inlayHint", "%sum = ", json!({}));
    assert_eq!(hints(&mut editor)[0]["label"], ": tensor<2x5xf32>");
    let settings = json!({"mlir-analyzer": {"inlayHints": {"shapes": false}}});
    editor.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
    assert_eq!(hints(&mut editor), json!([]));
    editor.notify(
        "workspace/didChangeConfiguration",
        json!({"settings": {"python": {"lint": true}}}),
    );
    assert_eq!(hints(&mut editor), json!([]), "another server's settings");
}

#[test]
fn hovers_have_the_clients_format_and_no_needless_escapes() {
    let text = "func.func @f(%x: i32) {\n  %y = arith.addi %x, %x : i32\n  return\n}";
    let hover = |format| {
        let kinds = json!({"foldingRangeKind": {"valueSet": ["comment", "cell"]}});
        let abilities =
            json!({"textDocument": {"hover": {"contentFormat": [format]}, "foldingRange": kinds}});
        Editor::with(abilities, URI, text).ask("textDocument/hover", "arith.addi", json!({}))["contents"].take()
    };
    let plain = "arith.addi(lhs, rhs) -> (result)\n\nAdds integers.";
    assert_eq!(
        (
            &hover("plaintext")["kind"],
            &hover("plaintext")["value"].as_str().unwrap()[..plain.len()]
        ),
        (&json!("plaintext"), plain)
    );
    assert!(hover("markdown")["value"].as_str().unwrap().contains("```\n\nAdds integers."));
}

#[test]
fn an_unknown_optional_request_is_answered() {
    assert_eq!(Editor::open(MODEL).request("$/unheardOf", json!({}))["error"]["code"], -32601);
}

#[test]
fn half_a_surrogate_pair_keeps_its_place_in_the_document() {
    let mut editor = Editor::open(MODEL);
    let document = json!({"uri": "untitled:half", "languageId": "mlir", "version": 1, "text": "\"my.op\"() {a = \"HALF\\\\ud800\", b = #missing} : () -> ()"});
    let message = json!({"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": document}});
    editor.send(&message.to_string().replace("HALF", r"\ud83d\ud83d\ude42\ude42"));
    let published = editor.wait_for(|it| it["params"]["uri"] == "untitled:half");
    assert_eq!(published["params"]["diagnostics"][0]["range"]["start"]["character"], 34);
}

#[test]
fn a_name_of_two_letters_is_mended_too() {
    let mut editor = Editor::open(MODEL);
    editor.replace("return %sum", "return %sm");
    assert!(editor.diagnostics()[0]["message"].as_str().unwrap().contains("`%sum`"));
}

#[test]
fn nodes_that_never_run_and_unused_islands_are_greyed() {
    let mut editor = Editor::open(MODEL);
    let nodes = [
        r#"%never, %c2 = tf_executor.island wraps "tf.AddV2"(%no, %yes) : (tensor<f32>, tensor<f32>) -> tensor<f32>"#,
        r#"%unused, %c3 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>"#,
        r#"%c4 = tf_executor.island wraps "tf.Assert"(%p) : (tensor<i1>) -> ()"#,
    ];
    editor.replace("tf_executor.fetch", &format!("{}\ntf_executor.fetch", nodes.join("\n")));
    let all = editor.diagnostics();
    let greyed: Vec<_> = all
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["tags"] == json!([1]))
        .map(|it| it["range"].clone())
        .collect();
    assert_eq!(greyed, [editor.range_of(nodes[0]), editor.range_of(nodes[1])]);
}

#[test]
fn passes_are_offered_for_the_codes_dialects_and_for_the_last_step() {
    let mut editor = Editor::open(
        "func.func @f(%x: i32) -> i32 {\n  %a = arith.muli %x, %x : i32\n  %b = arith.muli %x, %x : i32\n  %c = arith.subi %a, %b : i32\n  return %c : i32\n}",
    );
    let mut offered = |more| {
        let all = editor.ask("mlirAnalyzer/passes", "%c =", more);
        all.as_array()
            .unwrap()
            .iter()
            .filter(|it| it["changes"] == true)
            .map(|it| it["name"].to_string())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(offered(json!({})), r#""cse""#);
    let next = offered(json!({"pipeline": "cse"}));
    assert!(next.contains("canonicalize") && !next.contains("cse"), "{next}");
}

#[test]
fn what_tflite_lacks_is_reported_while_the_setting_is_on() {
    let mut editor = Editor::open(
        "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = \"tf.Erf\"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}",
    );
    assert_eq!(editor.diagnostics(), json!([]));
    let mut with = |tflite: Value| {
        editor.notify("workspace/didChangeConfiguration", json!({"settings": {"tflite": tflite}}));
        editor.diagnostics()
    };
    assert_eq!(with(json!({"enable": true}))[0]["range"]["start"]["line"], 1);
    assert_eq!(with(json!({"enable": false})), json!([]));
}

#[test]
fn files_on_disk_give_definitions_and_link_targets() {
    let folder = TempDir::new().unwrap();
    let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
    write("model.py", "");
    let root = format!("file://{}", folder.path().display());
    let text = "%x = \"toy.stop\"() : () -> i1 loc(fused[\"model.py\":12:4, \"gone.py\":1:1])";
    let mut editor = Editor::with(json!({}), &format!("{root}/a.mlir"), text);
    assert_eq!(editor.diagnostics(), json!([]));
    let links = editor.ask("textDocument/documentLink", "%x", json!({}));
    assert_eq!(
        (&links[0]["target"], &links[1]),
        (&json!(format!("{root}/model.py#L12,4")), &Value::Null)
    );
    assert_eq!(
        editor.ask("textDocument/definition", "model", json!({}))["range"]["start"]["line"],
        11
    );

    write("toy.dialect", "version 1\ndialect toy\nop stop\n");
    write("mlir-analyzer.toml", "dialects = [\"toy.dialect\"]");
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert_eq!(editor.diagnostics()[0]["code"], "arity");
}

#[test]
fn long_work_is_reported_and_a_long_file_is_highlighted_by_range() {
    let abilities = json!({
        "window": {"workDoneProgress": true},
        "textDocument": {"semanticTokens": {"requests": {"range": true}, "tokenTypes": [], "tokenModifiers": [], "formats": []}},
    });
    let mut editor = Editor::with(abilities, URI, &format!("// {}\n{MODEL}", "-".repeat(1 << 20)));
    let token = editor.serve("window/workDoneProgress/create", Value::Null)["token"].take();
    for kind in ["begin", "end"] {
        let report = editor.wait_for(|message| message["method"] == "$/progress");
        assert_eq!(
            (&report["params"]["token"], &report["params"]["value"]["kind"]),
            (&token, &json!(kind))
        );
    }
    assert_eq!(editor.ask("textDocument/semanticTokens/full", "func", json!({}))["code"], -32802);
    assert_eq!(editor.ask("textDocument/semanticTokens/range", "%sum", json!({}))["data"][2], 4);
}

#[test]
fn the_settings_choose_the_severity() {
    let folder = TempDir::new().unwrap();
    let settings = "severity.unused-value = 'error'";
    std::fs::write(folder.path().join("mlir-analyzer.toml"), settings).unwrap();
    let uri = format!("file://{}/a.mlir", folder.path().display());
    let found = Editor::with(json!({}), &uri, "%x = arith.constant 1 : i8").diagnostics();
    assert_eq!((&found[0]["code"], &found[0]["severity"]), (&json!("unused-value"), &json!(1)));
}
