//! A client of the real program.

use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::URI;

pub(crate) struct Editor {
    pub(crate) server: Child,
    output: BufReader<ChildStdout>,
    pub(crate) text: String,
    uri: String,
    version: i32,
    requests: i32,
}

impl Editor {
    pub(crate) fn open(text: &str) -> Editor {
        Editor::with(json!({}), URI, text)
    }

    pub(crate) fn with(capabilities: Value, uri: &str, text: &str) -> Editor {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mlir-analyzer"));
        let mut server =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor =
            Editor { server, output, text: text.into(), uri: uri.into(), version: 1, requests: 0 };
        let answer = editor.request("initialize", json!({"capabilities": capabilities}));
        assert_eq!(answer["result"]["capabilities"]["textDocumentSync"]["change"], 2);
        editor.notify("initialized", json!({}));
        let document = json!({"uri": uri, "languageId": "mlir", "version": 1, "text": text});
        editor.notify("textDocument/didOpen", json!({"textDocument": document}));
        editor
    }

    pub(crate) fn send(&mut self, body: &str) {
        write!(self.server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub(crate) fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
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

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(
            &json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string(),
        );
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    pub(crate) fn diagnostics(&mut self) -> Value {
        let version = self.version;
        self.wait_for(|message| message["params"]["version"] == version)["params"]["diagnostics"]
            .take()
    }

    pub(crate) fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()})
    }

    pub(crate) fn range_of(&self, needle: &str) -> Value {
        let start = self.text.find(needle).unwrap();
        json!({"start": self.position(start), "end": self.position(start + needle.len())})
    }

    pub(crate) fn at(&self, needle: &str) -> Value {
        json!({"textDocument": {"uri": self.uri}, "position": self.range_of(needle)["start"]})
    }

    pub(crate) fn replace(&mut self, old: &str, new: &str) {
        let start = self.text.find(old).unwrap();
        self.edit(start..start + old.len(), new);
    }

    pub(crate) fn edit(&mut self, range: Range<usize>, new: &str) {
        let (start, end) = (self.position(range.start), self.position(range.end));
        let changes = json!([{"range": {"start": start, "end": end}, "text": new}]);
        self.text.replace_range(range, new);
        self.version += 1;
        let document = json!({"uri": self.uri, "version": self.version});
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
    }

    /// The result of a request about `needle`, which takes `more` parameters too.
    pub(crate) fn ask(&mut self, method: &str, needle: &str, more: Value) -> Value {
        let mut params = self.at(needle);
        params["range"] = self.range_of(needle);
        params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let mut answer = self.request(method, params);
        answer.get_mut("result").map(Value::take).unwrap_or_else(|| answer["error"].take())
    }

    /// Waits for the server to make a request, and answers it.
    pub(crate) fn serve(&mut self, method: &str, result: Value) -> Value {
        let mut request = self.wait_for(|message| message["method"] == method);
        self.send(&json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string());
        request["params"].take()
    }

    pub(crate) fn hover(&mut self, needle: &str) -> String {
        self.request("textDocument/hover", self.at(needle))["result"]["contents"]["value"]
            .as_str()
            .unwrap()
            .into()
    }

    pub(crate) fn preview(&mut self, needle: &str, pipeline: &str) -> Value {
        self.ask("mlirAnalyzer/preview", needle, json!({"pipeline": pipeline}))
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}
