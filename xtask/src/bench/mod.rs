//! Measures a long session of the language server on one file.

mod client;

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use self::client::Client;

/// At how many places each request is timed.
const PLACES: usize = 15;
const VISIBLE_LINES: usize = 60;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A file with no errors, which has `arith.addf` or `stablehlo.add` ops
    file: PathBuf,
    /// How many edits are made before memory is measured again
    #[arg(long, default_value_t = 10_000)]
    edits: usize,
    /// The program to measure [default: this checkout's]
    #[arg(long)]
    tool: Option<PathBuf>,
}

/// An addition, with a line that can be put before it and taken out again.
struct Place {
    line: usize,
    /// Of its first operand.
    column: usize,
    /// From the `=` on.
    operation: String,
}

fn position(line: usize, character: usize) -> Value {
    json!({"line": line, "character": character})
}

fn lines(start: usize, end: usize) -> Value {
    json!({"start": position(start, 0), "end": position(end, 0)})
}

impl Place {
    fn all(text: &str) -> Vec<Place> {
        let place = |(line, text): (usize, &str)| {
            let equals = text.find("= arith.addf %").or_else(|| text.find("= stablehlo.add %"))?;
            let column = equals + text[equals..].find('%')? + 1;
            Some(Place { line, column, operation: text[equals..].into() })
        };
        text.lines().enumerate().filter_map(place).collect()
    }

    fn add(&self, client: &mut Client, number: usize) -> Result<Duration> {
        let text = format!("%added{number} {}\n", self.operation);
        client.change(json!({"range": lines(self.line, self.line), "text": text}))
    }

    fn remove(&self, client: &mut Client) -> Result<Duration> {
        client.change(json!({"range": lines(self.line, self.line + 1), "text": ""}))
    }

    fn requests(&self) -> [(&'static str, Value); 4] {
        let at = position(self.line + 1, self.column);
        let visible = json!({"range": lines(self.line, self.line + VISIBLE_LINES)});
        [
            ("textDocument/completion", json!({"position": at})),
            ("textDocument/inlayHint", visible.clone()),
            ("textDocument/semanticTokens/range", visible),
            ("mlirAnalyzer/preview", json!({"position": at, "pipeline": "cse"})),
        ]
    }
}

fn show_time(what: &str, time: Duration) {
    println!("{what:48} {:10.1} ms", time.as_secs_f64() * 1e3);
}

fn show_memory(what: &str, client: &Client) -> Result<()> {
    client.resident_megabytes().map(|size| println!("{what:48} {size:10.0} MB"))
}

/// The median time of each request, made straight after an edit.
fn time_requests(client: &mut Client, places: &[Place]) -> Result<()> {
    let mut times = places[0].requests().map(|(method, _)| (method, Vec::new()));
    for place in places.iter().step_by(places.len().div_ceil(PLACES)) {
        place.add(client, 0)?;
        for ((method, params), (_, times)) in place.requests().into_iter().zip(&mut times) {
            times.push(client.ask(method, params)?);
        }
        place.remove(client)?;
    }
    for (method, mut times) in times {
        times.sort();
        show_time(method, times[times.len() / 2]);
    }
    Ok(())
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let text = std::fs::read_to_string(&options.file)?;
    let places = Place::all(&text);
    ensure!(!places.is_empty(), "the file has no addition to edit");
    let start = || Client::start(options.tool.as_ref().map_or_else(crate::analyzer, Command::new));

    let mut client = start()?;
    show_time("open", client.open(&text)?);
    show_memory("memory when open", &client)?;
    let mut random = fastrand::Rng::with_seed(0);
    for number in 0..options.edits / 2 {
        let place = &places[random.usize(..places.len())];
        place.add(&mut client, number)?;
        place.remove(&mut client)?;
    }
    show_memory(&format!("memory after {} edits", options.edits), &client)?;
    client.close()?;
    show_memory("memory after closing", &client)?;

    let mut client = start()?;
    client.open(&text)?;
    time_requests(&mut client, &places)?;
    let renamed = json!({"text": text.replace('%', "%n")});
    show_time("the whole text again, with every value renamed", client.change(renamed)?);
    Ok(ExitCode::SUCCESS)
}
