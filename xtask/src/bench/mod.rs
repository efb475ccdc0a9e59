//! Measures the language server and the command line on large files, beside LLVM's tools if those
//! are installed.

mod client;
mod queries;
mod session;
mod workloads;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use self::client::Client;
use self::session::Place;

/// At how many places each kind of edit is timed. The peer takes seconds for one.
const PLACES: usize = 15;

type Figures = Vec<(&'static str, f64)>;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Workloads, or files with no errors that have `arith.addf` or `stablehlo.add` ops
    #[arg(default_values = workloads::NAMES)]
    inputs: Vec<String>,
    /// The size of a workload
    #[arg(long, default_value_t = 20.0, value_name = "MB")]
    size: f64,
    /// How many edits are made before memory is measured again; 0 leaves out the long session
    #[arg(long, default_value_t = 10_000)]
    edits: usize,
    /// Measure searches by structure instead
    #[arg(long)]
    queries: bool,
    /// The program to measure [default: this checkout's]
    #[arg(long)]
    tool: Option<PathBuf>,
    /// The folder with `mlir-lsp-server` and `mlir-opt`
    #[arg(long, default_value = "/usr/lib/llvm-22/bin")]
    peer: PathBuf,
}

/// The best of some runs, in milliseconds.
fn time(command: &mut Command, runs: usize) -> Result<f64> {
    (0..runs).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
        ensure!(status.success(), "{command:?} has failed");
        Ok(best.min(start.elapsed().as_secs_f64() * 1e3))
    })
}

/// `check` and `opt` are the arguments for each, before the file.
fn cold(program: &Path, [check, opt]: [&[&str]; 2], text: &Path, runs: usize) -> Result<Figures> {
    let bytecode = tempfile::NamedTempFile::with_suffix(".mlirbc")?;
    time(
        Command::new(program)
            .args(opt)
            .arg(text)
            .args(["--emit-bytecode", "-o"])
            .arg(bytecode.path()),
        1,
    )?;
    let run = |first: &[&str], file: &Path, last: &[&str]| {
        time(Command::new(program).args(first).arg(file).args(last), runs)
    };
    Ok(vec![
        ("check, ms", run(check, text, &[])?),
        ("check of bytecode, ms", run(check, bytecode.path(), &[])?),
        ("canonicalize and cse, ms", run(opt, text, &["--canonicalize", "--cse"])?),
    ])
}

fn measure(input: &str, tool: &Path, options: &Options) -> Result<()> {
    let text = match workloads::make(input, (options.size * 1e6) as usize) {
        Some(text) => text,
        None => std::fs::read_to_string(input)
            .with_context(|| format!("{input} is no workload and no file"))?,
    };
    let (places, file) = (Place::all(&text), tempfile::NamedTempFile::with_suffix(".mlir")?);
    ensure!(!places.is_empty(), "{input} has no addition to edit");
    std::fs::write(&file, &text)?;
    if options.queries {
        return queries::measure(input, file.path(), tool, &options.peer);
    }

    let mut client = Client::start(Command::new(tool).arg("lsp"))?;
    let mut ours = session::edits(&mut client, &text, &places, PLACES)?;
    if options.edits > 0 {
        ours.extend(session::long(&mut client, &places, options.edits)?);
    }
    drop(client);
    ours.extend(cold(tool, [&["check"], &["opt"]], file.path(), 3)?);

    // The peer may be absent, or lack the file's dialects.
    let peer = || {
        let mut client = Client::start(
            Command::new(options.peer.join("mlir-lsp-server")).stderr(Stdio::null()),
        )?;
        let figures = session::edits(&mut client, &text, &places, 1)?;
        drop(client);
        // It cannot only check, and bytecode is the cheapest that it writes.
        let cold =
            cold(&options.peer.join("mlir-opt"), [&["--emit-bytecode"], &[]], file.path(), 1)?;
        anyhow::Ok([figures, cold].concat())
    };
    let theirs =
        peer().inspect_err(|error| println!("{input}: no figures for LLVM's tools: {error}"));
    for (name, figure) in ours {
        let other = theirs.iter().flatten().find(|(other, _)| *other == name);
        let beside = other.map_or(String::new(), |(_, other)| {
            format!("  LLVM {other:8.0}  {:6.1} times", other / figure)
        });
        println!("{input:8} {name:38} {figure:8.1}{beside}");
    }
    Ok(())
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let tool = options.tool.clone().map_or_else(crate::built_analyzer, Ok)?;
    options.inputs.iter().try_for_each(|input| measure(input, &tool, options))?;
    Ok(ExitCode::SUCCESS)
}
