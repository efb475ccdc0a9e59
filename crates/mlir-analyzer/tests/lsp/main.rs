//! Drives the real program over standard input and output, as an editor does.

mod damage;
mod editor;
mod logs;
mod passes;
mod protocol;
mod robustness;
mod running;
#[cfg(unix)]
mod tools;
#[cfg(unix)]
mod workspace;

use serde_json::{Value, json};

use self::editor::Editor;

const URI: &str = "untitled:model.mlir";
const MODEL: &str = r#"func.func @dense(%x: tensor<2x3xf32>, %w: tensor<3x5xf32>, %bias: tensor<5xf32>) -> tensor<*xf32> {
  %product = "tf.MatMul"(%x, %w) {note = "🙂"} : (tensor<2x3xf32>, tensor<3x5xf32>) -> tensor<*xf32>
  %sum = "tf.BiasAdd"(%product, %bias) : (tensor<*xf32>, tensor<5xf32>) -> tensor<*xf32>
  return %sum : tensor<*xf32>
}
func.func @choose(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %out = tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : tensor<f32>
    %either, %which, %c1 = tf_executor.Merge %no, %yes : tensor<f32>
    tf_executor.fetch %either : tensor<f32>
  }
  return %out : tensor<f32>
}
"#;

#[test]
fn diagnostics_follow_edits_and_offer_their_fix() {
    let mut editor = Editor::open(MODEL);
    assert_eq!(editor.diagnostics(), json!([]));
    editor.replace("(%product,", "(%prodcut,");
    let (found, range) = (editor.diagnostics(), editor.range_of("%prodcut"));
    assert_eq!(
        (&found[0]["code"], &found[0]["range"], &found[1]),
        (&json!("undefined-value"), &range, &Value::Null)
    );
    let params =
        json!({"textDocument": {"uri": URI}, "range": range, "context": {"diagnostics": []}});
    let actions = editor.request("textDocument/codeAction", params);
    assert_eq!(
        actions["result"][0]["edit"]["changes"][URI],
        json!([{"range": range, "newText": "%product"}])
    );
    editor.replace("%prodcut", "%product");
    assert_eq!(editor.diagnostics(), json!([]));
}

#[test]
fn hovers_give_the_type_the_shape_and_when_a_value_is_live() {
    let mut editor = Editor::open(MODEL);
    assert_eq!(
        editor.hover("%sum :"),
        "```mlir\n%sum: tensor<*xf32>\n```\n\nInferred: `tensor<2x5xf32>`  \nSize: `40 B, 10 elements`  \nUses: `1, by func.return`"
    );
    assert!(editor.hover("%no, %yes :").contains("Live when: `~*%p`"));
    // The second edit comes after a character that takes two UTF-16 units.
    editor.replace("%x: tensor<2x3", "%x: tensor<7x3");
    editor.replace("(tensor<2x3", "(tensor<7x3");
    assert!(editor.hover("%sum :").contains("`tensor<7x5xf32>`"));
}

#[test]
fn a_use_leads_to_its_definition() {
    let mut editor = Editor::open(MODEL);
    let answer = editor.request("textDocument/definition", editor.at("%bias)"));
    assert_eq!(answer["result"]["range"], editor.range_of("%bias"));
}

#[test]
fn the_server_outlives_bad_messages_and_exits_when_told() {
    let mut editor = Editor::open(MODEL);
    editor.send("{not json");
    assert_eq!(editor.wait_for(|message| message.get("error").is_some())["error"]["code"], -32700);
    let far = json!({"textDocument": {"uri": URI}, "position": {"line": 999, "character": 999}});
    assert_eq!(editor.request("textDocument/hover", far).get("result"), Some(&Value::Null));
    assert_eq!(editor.request("shutdown", Value::Null).get("result"), Some(&Value::Null));
    editor.notify("exit", Value::Null);
    let _open = editor.server.stdin.take();
    assert!(editor.server.wait().unwrap().success());
}
