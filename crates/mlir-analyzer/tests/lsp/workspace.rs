//! What the server knows of files that are not open.

use serde_json::{Value, json};

use crate::editor::Editor;

/// An editor on the test of a copy of `testdata/project`, beside which is `other.ttir`.
fn open() -> (Editor, tempfile::TempDir) {
    let (folder, source) = (
        tempfile::TempDir::with_prefix("project").unwrap(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/project"),
    );
    for name in ["include/toy/Base.td", "include/toy/Ops.td", "test/kernel.mlir"] {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::copy(format!("{source}/{name}"), folder.path().join(name)).unwrap();
    }
    let text = std::fs::read_to_string(folder.path().join("test/kernel.mlir")).unwrap();
    std::fs::write(folder.path().join("other.ttir"), text.replace("@sum", "@elsewhere")).unwrap();
    let root = format!("file://{}", folder.path().display());
    let mut editor = Editor::with(json!({}), &format!("{root}/test/kernel.mlir"), &text);
    let event = json!({"added": [{"uri": root, "name": ""}], "removed": []});
    editor.notify("workspace/didChangeWorkspaceFolders", json!({"event": event}));
    (editor, folder)
}

fn files(places: &Value) -> Vec<&str> {
    let uris = places
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it.get("location").unwrap_or(it)["uri"].as_str().unwrap());
    uris.map(|uri| uri.rsplit('/').next().unwrap()).collect()
}

#[test]
fn an_op_and_a_type_lead_to_their_tablegen() {
    let (mut editor, _folder) = open();
    assert!(editor.hover("add %content").contains("Both operands have one type."));
    assert!(editor.hover("!toy.box").contains("Parameter"));
    for (needle, line) in [("add %content", 21), ("!toy.box", 7)] {
        let place = editor.request("textDocument/definition", editor.at(needle))["result"].take();
        assert!(
            place["uri"].as_str().unwrap().ends_with("Ops.td")
                && place["range"]["start"]["line"] == line,
            "{place}"
        );
    }
}

#[test]
fn symbols_and_ops_are_found_in_the_folder_as_it_is_now() {
    let (mut editor, folder) = open();
    assert_eq!(
        files(&editor.request("workspace/symbol", json!({"query": "elsew"}))["result"]),
        ["other.ttir"]
    );
    let mut params = editor.at("toy.probe");
    params["context"] = json!({"includeDeclaration": true});
    assert_eq!(
        files(&editor.request("textDocument/references", params)["result"]),
        ["kernel.mlir", "other.ttir"]
    );

    std::fs::rename(folder.path().join("other.ttir"), folder.path().join("moved.mlir")).unwrap();
    editor.replace("add %content", "add %x");
    let mut query = |pattern| editor.request("mlirAnalyzer/query", json!({"pattern": pattern}));
    assert_eq!(files(&query("toy.add(toy.unbox, *)")["result"]), ["moved.mlir"]);
    assert!(query("toy.add(")["error"]["message"].as_str().unwrap().contains("column 9"));
}

#[test]
fn a_projects_types_are_completed() {
    let (mut editor, _folder) = open();
    editor.replace("%x: f32,", "%x: !toy. ,");
    let answer = editor.request("textDocument/completion", editor.at(" , %wire")).to_string();
    assert!(answer.contains("\"!toy.token\"") && answer.contains("\"!toy.box\""), "{answer}");
}
