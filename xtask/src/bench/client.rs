//! A language client with one document.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const URI: &str = "untitled:bench.mlir";

pub(super) struct Client {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// Counts both requests and versions.
    count: u64,
}

impl Client {
    pub(super) fn start(mut server: Command) -> Result<Client> {
        let mut server = server.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let input = server.stdin.take().context("the server has no input")?;
        let output = BufReader::new(server.stdout.take().context("the server has no output")?);
        let mut client = Client { server, input, output, count: 0 };
        client.ask("initialize", json!({"capabilities": {}}))?;
        client.send(&json!({"method": "initialized", "params": {}}))?;
        Ok(client)
    }

    /// Gives the time at which sending began.
    fn send(&mut self, message: &Value) -> Result<Instant> {
        let body = format!(r#"{{"jsonrpc":"2.0",{}"#, &message.to_string()[1..]);
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let start = Instant::now();
        self.input.write_all(framed.as_bytes())?;
        Ok(start)
    }

    fn until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                ensure!(self.output.read_line(&mut header)? > 0, "the server has ended");
            }
            let length = header.split_whitespace().nth(1).context("a message has no length")?;
            let mut body = vec![0; length.parse()?];
            self.output.read_exact(&mut body)?;
            let message = serde_json::from_slice(&body)?;
            if is_wanted(&message) {
                return Ok(message);
            }
        }
    }

    /// The time until the answer, which must not be empty.
    pub(super) fn ask(&mut self, method: &str, mut params: Value) -> Result<Duration> {
        self.count += 1;
        params["textDocument"] = json!({"uri": URI});
        let id = self.count;
        let start = self.send(&json!({"id": id, "method": method, "params": params}))?;
        let answer = self.until(|it| it["id"] == id && it["method"].is_null())?;
        ensure!(!answer["result"].is_null(), "`{method}` gave {answer}");
        Ok(start.elapsed())
    }

    /// The time until the diagnostics, which must have no error.
    fn diagnosed(&mut self, method: &str, mut params: Value) -> Result<Duration> {
        self.count += 1;
        let version = self.count;
        params["textDocument"]["uri"] = URI.into();
        params["textDocument"]["version"] = version.into();
        let start = self.send(&json!({"method": method, "params": params}))?;
        let found = self.until(|it| it["params"]["version"] == version)?;
        let mut all = found["params"]["diagnostics"].as_array().into_iter().flatten();
        ensure!(all.all(|it| it["severity"] != 1), "the file has errors");
        Ok(start.elapsed())
    }

    pub(super) fn open(&mut self, text: &str) -> Result<Duration> {
        let document = json!({"textDocument": {"languageId": "mlir", "text": text}});
        self.diagnosed("textDocument/didOpen", document)
    }

    pub(super) fn change(&mut self, change: Value) -> Result<Duration> {
        self.diagnosed("textDocument/didChange", json!({"contentChanges": [change]}))
    }

    pub(super) fn close(&mut self) -> Result<()> {
        let params = json!({"textDocument": {"uri": URI}});
        self.send(&json!({"method": "textDocument/didClose", "params": params}))?;
        self.until(|it| it["params"]["diagnostics"] == json!([])).map(drop)
    }

    pub(super) fn resident_megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.id()))
            .context("memory is measured on Linux only")?;
        let kilobytes = status.split("VmRSS:").nth(1).and_then(|it| it.split_whitespace().next());
        Ok(kilobytes.context("the system gives no resident size")?.parse::<f64>()? / 1024.0)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}
