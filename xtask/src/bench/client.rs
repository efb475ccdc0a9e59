//! A language client with one document.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const URI: &str = "file:///bench.mlir";

pub(super) struct Client {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// Counts both requests and versions.
    count: u64,
    /// The answers that have come, each with its time.
    answers: HashMap<u64, (Instant, Value)>,
    /// For a server that must be sent the whole text at each change.
    lines: Option<Vec<String>>,
}

impl Client {
    pub(super) fn start(server: &mut Command) -> Result<Client> {
        let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let input = server.stdin.take().context("the server has no input")?;
        let output = BufReader::new(server.stdout.take().context("the server has no output")?);
        let mut client =
            Client { server, input, output, count: 0, answers: HashMap::new(), lines: None };
        let (id, _) =
            client.send_request("initialize", json!({"capabilities": {}, "rootUri": null}))?;
        let (_, answer) = client.answer(id)?;
        client.lines =
            (answer["result"]["capabilities"]["textDocumentSync"]["change"] != 2).then(Vec::new);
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
            let message: Value = serde_json::from_slice(&body)?;
            if let Some(id) = message["id"].as_u64().filter(|_| message["method"].is_null()) {
                self.answers.insert(id, (Instant::now(), message.clone()));
            }
            if is_wanted(&message) {
                return Ok(message);
            }
        }
    }

    /// Gives its id, and the time at which sending began.
    pub(super) fn send_request(
        &mut self,
        method: &str,
        mut params: Value,
    ) -> Result<(u64, Instant)> {
        self.count += 1;
        params["textDocument"] = json!({"uri": URI});
        Ok((self.count, self.send(&json!({"id": self.count, "method": method, "params": params}))?))
    }

    pub(super) fn answer(&mut self, id: u64) -> Result<(Instant, Value)> {
        if !self.answers.contains_key(&id) {
            self.until(|it| it["id"] == id && it["method"].is_null())?;
        }
        self.answers.remove(&id).context("the answer is lost")
    }

    /// The time until the answer, which must not be empty.
    pub(super) fn ask(&mut self, method: &str, params: Value) -> Result<Duration> {
        let (id, start) = self.send_request(method, params)?;
        let (end, answer) = self.answer(id)?;
        ensure!(!answer["result"].is_null(), "`{method}` gave {answer}");
        Ok(end - start)
    }

    /// The time until the diagnostics, which must have an error just if the text `is_broken`.
    fn diagnosed(&mut self, method: &str, mut params: Value, is_broken: bool) -> Result<Duration> {
        self.count += 1;
        let version = self.count;
        params["textDocument"]["uri"] = URI.into();
        params["textDocument"]["version"] = version.into();
        let start = self.send(&json!({"method": method, "params": params}))?;
        let found = self.until(|it| it["params"]["version"] == version)?;
        let mut all = found["params"]["diagnostics"].as_array().into_iter().flatten();
        ensure!(all.any(|it| it["severity"] == 1) == is_broken, "the diagnostics are wrong");
        Ok(start.elapsed())
    }

    pub(super) fn open(&mut self, text: &str) -> Result<Duration> {
        let document = json!({"textDocument": {"languageId": "mlir", "text": text}});
        self.lines.iter_mut().for_each(|lines| *lines = text.lines().map(Into::into).collect());
        self.diagnosed("textDocument/didOpen", document, false)
    }

    pub(super) fn lines(start: usize, end: usize) -> Value {
        json!({"start": {"line": start, "character": 0}, "end": {"line": end, "character": 0}})
    }

    /// Replaces `count` lines.
    pub(super) fn replace(
        &mut self,
        line: usize,
        count: usize,
        new: &[&str],
        is_broken: bool,
    ) -> Result<Duration> {
        let change = match &mut self.lines {
            Some(lines) => {
                lines.splice(line..line + count, new.iter().map(|&it| it.into()));
                json!({"text": lines.join("\n")})
            }
            None => {
                let text: String = new.iter().flat_map(|it| [it, "\n"]).collect();
                json!({"range": Client::lines(line, line + count), "text": text})
            }
        };
        self.diagnosed("textDocument/didChange", json!({"contentChanges": [change]}), is_broken)
    }

    /// By its name in the system's status of the server.
    pub(super) fn megabytes(&self, name: &str) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.id()))
            .context("memory is measured on Linux only")?;
        let kilobytes = status.split(name).nth(1).and_then(|it| it.split_whitespace().next());
        Ok(kilobytes.context("the system gives no resident size")?.parse::<f64>()? / 1024.0)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}
