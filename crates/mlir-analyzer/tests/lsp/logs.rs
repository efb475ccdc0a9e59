//! A log with prefixes, as the editor has it.

use serde_json::{Value, json};

use crate::{Editor, URI};

const LOG: &str = "#8 1.2 größe 🙂 building
#8 1.2 // -----// IR Dump After A (a) //----- //
#8 1.2 func.func @f(%x: f32) -> f32 {
#8 1.2   %y = math.exp %x : f32
#8 1.2   return %y : f32
#8 1.2 }
#8 10.5 // -----// IR Dump After B (b) //----- //
#8 10.5 func.func @f(%x: f32) -> f32 {
#8 10.5   %z = math.log %x : f32
#8 10.5   return %z : f32
#8 10.5 }
";

#[test]
fn a_log_keeps_its_positions_through_edits_and_has_histories() {
    let mut editor = Editor::open(LOG);
    assert_eq!(editor.diagnostics(), json!([]));
    let params = editor.at("math.log");
    let events = editor.request("mlirAnalyzer/history", params)["result"].clone();
    assert_eq!(
        (&events[0]["what"], &events[0]["range"]),
        (&json!("first seen"), &editor.range_of("math.exp"))
    );
    assert_eq!((&events[1]["what"], &events[1]["title"]), (&json!("replaced"), &json!("After b")));
    editor.replace(" building", "\n#8 1.2 done");
    assert_eq!(editor.diagnostics(), json!([]));
    editor.replace("return %z", "return %nope");
    let found = editor.diagnostics();
    assert_eq!(found[0]["range"], editor.range_of("%nope"));
    editor.replace("%nope", "%z");
    let params =
        json!({"textDocument": {"uri": URI}, "options": {"tabSize": 2, "insertSpaces": true}});
    let edits = editor.request("textDocument/formatting", params)["result"].clone();
    assert!(edits == json!([]) || edits == Value::Null, "{edits}");
}
