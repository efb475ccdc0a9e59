//! Clients that misbehave.

use std::io::Write;

use serde_json::json;

use crate::{Editor, MODEL, URI};

fn assert_serves(editor: &mut Editor) {
    assert!(editor.hover("%sum :").contains("`tensor<2x5xf32>`"));
}

#[test]
fn malformed_messages_change_nothing() {
    let mut editor = Editor::open(MODEL);
    let bodies = [
        "",
        "null",
        "[]",
        "{}",
        &"[".repeat(100_000),
        r#"{"id": {}, "method": 7}"#,
        r#"{"jsonrpc": "2.0", "id": 900, "result": null}"#,
        r#"{"jsonrpc": "2.0", "id": 901, "method": "initialize", "params": {"capabilities": {}}}"#,
        r#"{"jsonrpc": "2.0", "id": 902, "method": "textDocument/hover", "params": [1]}"#,
        r#"{"jsonrpc": "2.0", "id": 903, "method": "textDocument/didOpen"}"#,
        r#"{"jsonrpc": "2.0", "method": "textDocument/hover"}"#,
        r#"{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": {"a": "\ud800"}}"#,
        r#"{"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": 904}}"#,
    ];
    bodies.iter().for_each(|body| editor.send(body));
    let debris = b"\xFF\0 noise\r\n\r\nContent-Length: -1\r\n\r\nContent-Length: 2\r\n\r\n\xFF\xFE";
    editor.server.stdin.as_mut().unwrap().write_all(debris).unwrap();
    assert_serves(&mut editor);
}

#[test]
fn a_range_beyond_the_text_stands_for_its_end() {
    let mut editor = Editor::open(MODEL);
    let place = |line: u32, character: u32| json!({"line": line, "character": character});
    let reversed = json!({"start": place(u32::MAX, u32::MAX), "end": place(999, 0)});
    let changes = json!([{"range": reversed, "text": "}"}]);
    for uri in [URI, "untitled:never-opened"] {
        let document = json!({"uri": uri, "version": 2});
        let params = json!({"textDocument": document, "contentChanges": changes});
        editor.notify("textDocument/didChange", params);
    }
    let found = editor.wait_for(|message| message["params"]["version"] == 2)["params"].take();
    assert_eq!(found["diagnostics"][0]["range"]["start"], place(MODEL.lines().count() as u32, 0));
}

#[test]
fn a_flood_of_edits_ends_in_the_right_text() {
    let mut editor = Editor::open(MODEL);
    for _ in 0..500 {
        editor.replace("(%product,", "({%prodcut,");
        editor.replace("({%prodcut,", "(%product,");
    }
    assert_eq!(editor.diagnostics(), json!([]));
    assert_serves(&mut editor);
}

#[test]
fn the_server_ends_with_a_client_that_dies_in_the_middle_of_a_message() {
    let mut editor = Editor::open(MODEL);
    let mut input = editor.server.stdin.take().unwrap();
    input.write_all(b"Content-Length: 999999999999\r\n\r\n{").unwrap();
    drop(input);
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}
