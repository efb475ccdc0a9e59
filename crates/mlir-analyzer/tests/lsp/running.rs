//! The Run lens.

use serde_json::{Value, json};

use super::editor::Editor;

fn lens(editor: &mut Editor, title: &str) -> Value {
    let lenses = editor.ask("textDocument/codeLens", "func", json!({}));
    let mut commands = lenses.as_array().unwrap().iter().map(|it| &it["command"]);
    let found = commands.find(|it| it["title"].as_str().is_some_and(|it| it.starts_with(title)));
    found.unwrap_or_else(|| panic!("no `{title}` in {lenses}")).clone()
}

fn click(editor: &mut Editor, title: &str) {
    let command = lens(editor, title);
    editor.send(&json!({"jsonrpc": "2.0", "id": title, "method": "workspace/executeCommand", "params": command}).to_string());
}

#[test]
fn a_run_shows_ranges_and_the_first_nan_until_an_edit() {
    let mut editor = Editor::open(
        "module @m { func.func @main() -> tensor<2xf32> {
          %x = stablehlo.constant dense<[4.0, -1.0]> : tensor<2xf32>
          %root = stablehlo.sqrt %x : tensor<2xf32>
          return %root : tensor<2xf32>
        }}",
    );
    click(&mut editor, "Run");
    let marked = editor.wait_for(|it| it["params"]["diagnostics"][0]["code"] == "run-failed");
    assert_eq!(marked["params"]["diagnostics"][0]["range"]["start"]["line"], 2);
    assert_eq!(
        editor.ask("textDocument/inlayHint", "%root =", json!({}))[0]["label"],
        " [2, 1 NaN]"
    );
    lens(&mut editor, "Run again: `stablehlo.sqrt` makes a NaN on line 3");
    editor.replace("-1.0", "1.0");
    assert_eq!(editor.diagnostics(), json!([]));
    assert_eq!(editor.ask("textDocument/inlayHint", "%root =", json!({})), json!([]));
    lens(&mut editor, "Run again: the last run is out of date");
}

#[test]
fn an_endless_run_can_be_cancelled() {
    let mut editor = Editor::open("func.func @main() {\n cf.br ^a\n^a:\n cf.br ^a\n}");
    for title in ["Run", "Running… Cancel"] {
        click(&mut editor, title);
        editor.wait_for(|it| it["id"] == title);
    }
    assert_eq!(lens(&mut editor, "Run")["title"], "Run");
}
