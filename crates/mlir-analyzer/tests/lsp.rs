//! Drives the real program over standard input and output, as an editor does.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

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

struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    text: String,
    version: i32,
    requests: i32,
}

impl Editor {
    fn open(text: &str) -> Editor {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mlir-analyzer"));
        let mut server =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Editor { server, output, text: text.into(), version: 1, requests: 0 };
        let answer = editor.request("initialize", json!({"capabilities": {}}));
        assert_eq!(answer["result"]["capabilities"]["textDocumentSync"]["change"], 2);
        editor.notify("initialized", json!({}));
        let document = json!({"uri": URI, "languageId": "mlir", "version": 1, "text": text});
        editor.notify("textDocument/didOpen", json!({"textDocument": document}));
        editor
    }

    fn send(&mut self, body: &str) {
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                assert_ne!(self.output.read_line(&mut header).unwrap(), 0, "the server has ended");
            }
            let mut body = vec![0; header.trim().rsplit(' ').next().unwrap().parse().unwrap()];
            self.output.read_exact(&mut body).unwrap();
            let message = serde_json::from_slice(&body).unwrap();
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(
            &json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string(),
        );
        self.wait_for(|message| message["id"] == id)
    }

    fn diagnostics(&mut self) -> Value {
        let version = self.version;
        self.wait_for(|message| message["params"]["version"] == version)["params"]["diagnostics"]
            .take()
    }

    fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()})
    }

    fn range_of(&self, needle: &str) -> Value {
        let start = self.text.find(needle).unwrap();
        json!({"start": self.position(start), "end": self.position(start + needle.len())})
    }

    fn at(&self, needle: &str) -> Value {
        json!({"textDocument": {"uri": URI}, "position": self.range_of(needle)["start"]})
    }

    fn replace(&mut self, old: &str, new: &str) {
        let changes = json!([{"range": self.range_of(old), "text": new}]);
        (self.text, self.version) = (self.text.replacen(old, new, 1), self.version + 1);
        let document = json!({"uri": URI, "version": self.version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
    }

    fn hover(&mut self, needle: &str) -> String {
        self.request("textDocument/hover", self.at(needle))["result"]["contents"]["value"]
            .as_str()
            .unwrap()
            .into()
    }

    fn preview(&mut self, needle: &str, pipeline: &str) -> Value {
        let mut params = self.at(needle);
        params["pipeline"] = pipeline.into();
        self.request("mlirAnalyzer/preview", params)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}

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
        "```mlir\n%sum: tensor<*xf32>\n```\n\nInferred: `tensor<2x5xf32>`"
    );
    assert_eq!(editor.hover("%no, %yes :"), "```mlir\n%no: tensor<f32>\n```\n\nLive when: `~*%p`");
    // The second edit comes after a character that takes two UTF-16 units.
    editor.replace("%x: tensor<2x3", "%x: tensor<7x3");
    editor.replace("(tensor<2x3", "(tensor<7x3");
    assert!(editor.hover("%sum :").ends_with("`tensor<7x5xf32>`"));
}

#[test]
fn a_use_leads_to_its_definition() {
    let mut editor = Editor::open(MODEL);
    let answer = editor.request("textDocument/definition", editor.at("%bias)"));
    assert_eq!(answer["result"]["range"], editor.range_of("%bias"));
}

#[test]
fn a_preview_keeps_names_and_is_refused_for_broken_text() {
    let mut editor = Editor::open(MODEL);
    let passes = editor.request("mlirAnalyzer/passes", editor.at("%sum"));
    let changing: Vec<_> =
        passes["result"].as_array().unwrap().iter().filter(|it| it["changes"] == true).collect();
    assert!(changing.iter().any(|pass| pass["name"] == "tf-fused-kernel-matcher"));
    let preview = &editor.preview("%sum", "tf-fused-kernel-matcher")["result"];
    assert_eq!(preview["subject"], "@dense");
    assert!(preview["before"].as_str().unwrap().contains("%sum = \"tf.BiasAdd\"(%product, %bias)"));
    assert!(
        preview["after"].as_str().unwrap().contains("%sum = \"tf._FusedMatMul\"(%x, %w, %bias)")
    );
    editor.replace("(%x, %w)", "(%x %w)");
    assert!(
        editor.preview("%sum", "tf-fused-kernel-matcher")["error"]["message"]
            .as_str()
            .unwrap()
            .starts_with("line 2")
    );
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
