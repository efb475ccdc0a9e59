//! Messages on standard input and output. tower-lsp's own loop ends at the first malformed message
//! and outlives `exit` while standard input is open, so its service is driven from here.

use std::io::{self, BufRead, Read, Write};
use std::sync::LazyLock;

use futures::{SinkExt, StreamExt};
use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_service::Service;

use crate::lane::STACK_BYTES;
use crate::server;

/// Serves one client, and tells whether it asked for a shutdown before it left. `give_back`
/// is called when much memory has been freed, which an allocator may keep until it is told.
pub fn serve(catalog: &mlir_analyzer_ide::Catalog, give_back: fn()) -> io::Result<bool> {
    let (sender, mut messages) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(Some(frame)) = read_frame(&mut input) {
            if sender.send(parse(&frame)).is_err() {
                return;
            }
        }
    });
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(STACK_BYTES)
        .build()?;
    let is_orderly = runtime.block_on(async {
        let (mut service, socket) = server::service(catalog, give_back);
        let (outgoing, mut answers) = socket.split();
        tokio::spawn(outgoing.for_each(async |request| write_frame(&request)));
        let mut is_shut_down = false;
        let mut running = tokio::task::JoinSet::new();
        while let Some(message) = messages.recv().await {
            match message.map_err(|_| (Id::Null, Error::parse_error())).and_then(classify) {
                Ok(Incoming::Request(request)) if request.method() == "exit" => break,
                Ok(Incoming::Request(request))
                    if request.method().starts_with("$/") && request.id().is_some() =>
                {
                    // tower-lsp would never answer.
                    request.id().into_iter().for_each(|id| {
                        write_frame(&Response::from_error(id.clone(), Error::method_not_found()))
                    });
                }
                Ok(Incoming::Request(request)) => {
                    is_shut_down |= request.method() == "shutdown";
                    if std::future::poll_fn(|cx| service.poll_ready(cx)).await.is_err() {
                        break;
                    }
                    let response = service.call(request);
                    running.spawn(async {
                        response.await.ok().flatten().iter().for_each(write_frame)
                    });
                    while running.try_join_next().is_some() {}
                }
                Ok(Incoming::Response(response)) => _ = answers.send(response).await,
                Err((id, error)) => write_frame(&Response::from_error(id, error)),
            }
        }
        // A client that has asked for a shutdown may not have waited for the answers.
        while is_shut_down && running.join_next().await.is_some() {}
        running.shutdown().await;
        is_shut_down
    });
    // The requests are cancelled by now, and need a moment to end the programs that they run.
    runtime.shutdown_timeout(std::time::Duration::from_millis(200));
    Ok(is_orderly)
}

enum Incoming {
    Request(Request),
    Response(Response),
}

/// An editor's text may hold half of a surrogate pair, which no Rust string can. It becomes U+FFFD,
/// which has the same length in UTF-16.
fn parse(frame: &[u8]) -> serde_json::Result<Value> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        let half = |range| format!(r"\\u[dD][{range}][[:xdigit:]]{{2}}");
        let pattern = format!(r"(\\\\|{}{})|{}", half("89abAB"), half("c-fC-F"), half("89a-fA-F"));
        Regex::new(&pattern).expect("the pattern is valid")
    });
    serde_json::from_slice(frame).or_else(|_| {
        let kept =
            |found: &Captures<'_>| found.get(1).map_or(r"\ufffd", |it| it.as_str()).to_owned();
        serde_json::from_str(&ESCAPES.replace_all(&String::from_utf8_lossy(frame), kept))
    })
}

fn classify(mut message: Value) -> Result<Incoming, (Id, Error)> {
    // The protocol has clients list kinds of their own here, which tower-lsp refuses. None is needed.
    if let Some(kinds) =
        message.pointer_mut("/params/capabilities/textDocument/foldingRange/foldingRangeKind")
    {
        kinds.take();
    }
    let id: Option<Id> = message.get("id").and_then(|id| serde_json::from_value(id.clone()).ok());
    let Some(method) = message.get("method").and_then(Value::as_str).map(str::to_owned) else {
        let response = serde_json::from_value(message);
        return response
            .map(Incoming::Response)
            .map_err(|_| (id.unwrap_or(Id::Null), Error::invalid_request()));
    };
    // Some clients send null or empty parameters with `shutdown`, which takes none.
    let params = message
        .get_mut("params")
        .map(Value::take)
        .filter(|params| !params.is_null() && method != "shutdown");
    let mut request = Request::build(method);
    if let Some(id) = id {
        request = request.id(id);
    }
    if let Some(params) = params {
        request = request.params(params);
    }
    Ok(Incoming::Request(request.finish()))
}

/// `None` at the end of the input. Lines before a `Content-Length` header are passed over.
fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length: Option<u64> = None;
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match (line.rsplit_once("content-length:"), length) {
            (Some((_, digits)), _) => length = digits.trim().parse().ok(),
            (None, Some(length)) if line.trim().is_empty() => {
                // The header alone is not trusted with a large allocation.
                let mut body = Vec::with_capacity(length.min(1 << 28) as usize);
                input.take(length).read_to_end(&mut body)?;
                return Ok(Some(body));
            }
            _ => {}
        }
    }
}

/// A client that has gone is noticed when its input ends.
fn write_frame(message: &impl Serialize) {
    if let Ok(body) = serde_json::to_string(message) {
        let mut out = io::stdout().lock();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let _ = out.write_all(frame.as_bytes()).and_then(|()| out.flush());
    }
}
