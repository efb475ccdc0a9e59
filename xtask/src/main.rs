//! The project's own tasks, run as `cargo xtask`.

mod bench;
mod bench_reduce;
mod compare_kernels;
mod compare_shapes;
mod compare_tablegen;
mod dist;
mod fuzz_seeds;
mod notices;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure edits, cold runs and memory on large files, beside LLVM's tools
    Bench(bench::Options),
    /// Reduce a model with one guilty op, beside LLVM's mlir-reduce
    BenchReduce(bench_reduce::Options),
    /// Build mlir-analyzer and check MLIR files with it
    Check {
        /// Paths, and flags of `mlir-analyzer check` [default: testdata/]
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Compare the interpreter with TensorFlow and LiteRT on small models
    CompareKernels(compare_kernels::Options),
    /// Compare inferred shapes with TensorFlow's and StableHLO's on random ops
    CompareShapes(compare_shapes::Options),
    /// Compare the records of .td files with those that llvm-tblgen makes
    CompareTablegen(compare_tablegen::Options),
    /// Build the crates, the wheel and the VS Code extension
    Dist(dist::Options),
    /// Give each target in fuzz/ a first corpus
    FuzzSeeds,
}

fn root() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}

/// Builds this checkout's mlir-analyzer and runs it.
fn analyzer() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--release", "--package", "mlir-analyzer", "--manifest-path"]);
    cargo.arg(root().join("Cargo.toml")).arg("--");
    cargo
}

/// Builds it and gives its path, so that no time of cargo's is measured with it.
fn built_analyzer() -> Result<PathBuf> {
    built(&[])
}

/// The program of the main crate that `target` names in cargo's words.
fn built(target: &[&str]) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--release", "--package", "mlir-analyzer", "--message-format=json"])
        .args(target);
    let output =
        cargo.current_dir(root()).stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    let messages =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    messages
        .flatten()
        .find_map(|it| it["executable"].as_str().map(PathBuf::from))
        .context("the build has failed")
}

fn check(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    if arguments.is_empty() {
        arguments.push(root().join("testdata").into());
    }
    let status = analyzer().arg("check").args(arguments).status();
    Ok(ExitCode::from(status.context("cannot run cargo")?.code().map_or(2, |code| code as u8)))
}

fn main() -> Result<ExitCode> {
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::BenchReduce(options) => bench_reduce::run(&options),
        Task::Check { arguments } => check(arguments),
        Task::Dist(options) => dist::run(options),
        Task::CompareTablegen(options) => compare_tablegen::run(&options),
        Task::FuzzSeeds => fuzz_seeds::run(),
        Task::CompareKernels(options) => compare_kernels::run(&options),
        Task::CompareShapes(options) => compare_shapes::run(&options),
    }
}
