//! Reduces a model with one guilty op, with `mlir-analyzer reduce` and with LLVM's `mlir-reduce`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use anyhow::{Context, Result};

const GUILTY: &str = "math.tanh";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The size of the model
    #[arg(long, default_value_t = 4000)]
    ops: usize,
    /// How long each tool may take
    #[arg(long, default_value_t = 300, value_name = "SECONDS")]
    patience: u32,
    /// The program to measure [default: this checkout's]
    #[arg(long)]
    tool: Option<PathBuf>,
    /// The folder with `mlir-reduce`
    #[arg(long, default_value = "/usr/lib/llvm-22/bin")]
    peer: PathBuf,
}

/// Each op uses the last one and an earlier one, so none is dead.
fn model(ops: usize) -> Result<String> {
    let (ty, mut random) = ("tensor<8x16xf32>", fastrand::Rng::with_seed(1));
    let mut text = format!("func.func @main(%0: {ty}) -> {ty} {{\n");
    for at in 1..=ops {
        let (last, other) = (at - 1, random.usize(at.saturating_sub(30)..at));
        let name = ["addf", "mulf", "subf", "divf"][random.usize(..4)];
        match at == ops * 5 / 8 {
            true => writeln!(text, "  %{at} = {GUILTY} %{last} : {ty}")?,
            false => writeln!(text, "  %{at} = arith.{name} %{last}, %{other} : {ty}")?,
        }
    }
    Ok(text + &format!("  return %{ops} : {ty}\n}}\n"))
}

fn measure(title: &str, command: &str, folder: &Path, patience: u32) -> Result<()> {
    let [runs, result] = ["runs", "out.mlir"].map(|name| folder.join(name));
    [&runs, &result].into_iter().try_for_each(|file| std::fs::write(file, ""))?;
    let start = Instant::now();
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("timeout {patience} {command}")).current_dir(folder);
    let status = shell.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    let (time, text) = (start.elapsed().as_secs_f64(), std::fs::read_to_string(result)?);
    let ops = text.lines().filter(|it| !matches!(it.trim(), "" | "}")).count();
    let left = match (text.contains(GUILTY), status.code()) {
        (true, _) => ops.to_string(),
        (_, Some(124)) => "no result in time".into(),
        _ => format!("no result ({status})"),
    };
    println!("| {title} | {left} | {} | {time:.1} |", runs.metadata()?.len());
    Ok(())
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let tool = options.tool.clone().map_or_else(crate::built_analyzer, Ok)?;
    let tool = tool.canonicalize().context("cannot find the program")?;
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    std::fs::write(folder.join("in.mlir"), model(options.ops)?)?;
    // For `mlir-reduce`, a file is interesting if the test fails.
    for (name, not) in [("ours", ""), ("theirs", "! ")] {
        std::fs::write(
            folder.join(name),
            format!("#!/bin/sh\necho >> runs\n{not}grep -q {GUILTY} \"$1\"\n"),
        )?;
        Command::new("chmod").arg("+x").arg(folder.join(name)).status()?;
    }
    println!("| Tool | Ops left | Runs | Seconds |\n|---|---|---|---|");
    let ours = format!("'{}' reduce in.mlir --test './ours {{}}' -o out.mlir", tool.display());
    measure("`mlir-analyzer reduce`", &ours, folder, options.patience)?;
    let peer = options.peer.join("mlir-reduce");
    if peer.is_file() {
        let flags = "--reduction-tree='traversal-mode=0 test=./theirs'";
        let theirs = format!("'{}' in.mlir {flags} -o out.mlir", peer.display());
        measure("`mlir-reduce --reduction-tree`", &theirs, folder, options.patience)?;
    }
    Ok(ExitCode::SUCCESS)
}
