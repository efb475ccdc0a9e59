//! Every request, at random places in randomly damaged files. A panic shows as an internal error.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{Editor, MODEL, URI};

const INTERNAL_ERROR: i64 = -32603;
const INVALID_PARAMS: i64 = -32602;
const METHOD_NOT_FOUND: i64 = -32601;

const REQUESTS: &str = "definition references documentHighlight documentSymbol prepareCallHierarchy \
    foldingRange selectionRange documentLink hover inlayHint semanticTokens/full semanticTokens/full/delta \
    semanticTokens/range completion signatureHelp prepareRename rename formatting rangeFormatting codeAction codeLens";
const VIEWS: &str = "passes preview validate runLit diffDump slice graph";
const FILES: [&str; 6] = [
    MODEL,
    include_str!("../../../../testdata/models/classifier.mlir"),
    include_str!("../../../../testdata/upstream/print-control-flow.mlir"),
    include_str!("../../../../testdata/dialects/print_tf.mlir"),
    include_str!("../../../../testdata/syntax/print.mlir"),
    include_str!("../../../../testdata/syntax/recovery.mlir"),
];
const DEBRIS: [&str; 24] = [
    "", "", "", "{", "}", "(", ")", "<", ">", "\"", "%", "%x", "^bb1", "@", "#", "!", ":", "\n",
    "\r\n", "é🙂", " // note\n", "\n// -----\n// RUN: opt-opt -cse\n",
    "\n// -----// IR Dump After X (x) //----- //\n", " loc(\"a.py\":1:2)",
];

fn place(rng: &mut Rng, text: &str) -> usize {
    text.floor_char_boundary(rng.usize(0..=text.len()))
}

fn damage(rng: &mut Rng, editor: &mut Editor) {
    let start = place(rng, &editor.text);
    let end = editor.text.floor_char_boundary(start + rng.choice([0, 0, 1, 3, 40]).unwrap());
    // No position lies within a line's end.
    if ![start, end].iter().any(|&at| editor.text[..at].ends_with('\r')) {
        editor.edit(start..end, rng.choice(DEBRIS).unwrap());
    }
}

/// One object has the parameters of every request.
fn parameters(rng: &mut Rng, editor: &Editor) -> Value {
    let mut ends = [(); 2].map(|()| place(rng, &editor.text));
    ends.sort_unstable();
    let [position, start, end] =
        [place(rng, &editor.text), ends[0], ends[1]].map(|it| editor.position(it));
    json!({
        "textDocument": {"uri": URI}, "position": position, "positions": [position],
        "range": {"start": if rng.bool() { &position } else { &start }, "end": end},
        "context": {"includeDeclaration": true, "diagnostics": [], "triggerKind": 1, "isRetrigger": false},
        "options": {"tabSize": 2, "insertSpaces": true}, "newName": "fresh", "previousResultId": "0", "query": "a",
        "pipeline": rng.choice(["canonicalize", "cse,inline", "tf-shape-inference"]), "neighbourhood": rng.bool(),
    })
}

fn send(editor: &mut Editor, method: &str, params: Value) -> Value {
    let mut answer = editor.request(method, params.clone());
    let is_fault = [INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND]
        .iter()
        .any(|&it| answer["error"]["code"] == it);
    assert!(!is_fault, "{method} with {params} gave {answer} for\n{}", editor.text);
    answer["result"].take()
}

/// The requests that take an item of an earlier answer.
fn follow_up(rng: &mut Rng, editor: &mut Editor, method: &str, result: &Value) {
    let Some(item) = result.as_array().and_then(|items| rng.choice(items)).cloned() else { return };
    match method {
        "codeAction" => _ = send(editor, "codeAction/resolve", item),
        "codeLens" => _ = send(editor, "codeLens/resolve", item),
        "prepareCallHierarchy" => {
            send(editor, "callHierarchy/incomingCalls", json!({"item": item}));
            send(editor, "callHierarchy/outgoingCalls", json!({"item": item}));
        }
        _ => {}
    }
}

#[test]
fn no_request_panics() {
    let rounds = std::env::var("DAMAGE_ROUNDS").map_or(6, |it| it.parse().unwrap());
    let abilities =
        json!({"textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}}});
    let (mut rng, mut editor) = (Rng::with_seed(5), Editor::with(abilities, URI, ""));
    let mut answered = std::collections::BTreeSet::new();
    for file in FILES.iter().cycle().take(rounds) {
        editor.edit(0..editor.text.len(), file);
        for _ in 0..10 {
            let params = parameters(&mut rng, &editor);
            send(&mut editor, "workspace/symbol", params.clone());
            let requests = REQUESTS.split_whitespace().map(|it| ("textDocument", it));
            for (prefix, method) in requests.chain(VIEWS.split(' ').map(|it| ("mlirAnalyzer", it)))
            {
                let result = send(&mut editor, &format!("{prefix}/{method}"), params.clone());
                follow_up(&mut rng, &mut editor, method, &result);
                answered.extend((!result.is_null()).then_some(method));
            }
            damage(&mut rng, &mut editor);
        }
    }
    assert!(answered.len() >= 25, "only {answered:?} had anything to say");
}
