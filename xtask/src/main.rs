//! The project's own tasks, run as `cargo xtask`.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build mlir-analyzer and check MLIR files with it
    Check {
        /// Paths, and flags of `mlir-analyzer check` [default: testdata/]
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn root() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}

fn check(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    if arguments.is_empty() {
        arguments.push(root().join("testdata").into());
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--release", "--package", "mlir-analyzer", "--manifest-path"]);
    let status =
        cargo.arg(root().join("Cargo.toml")).args(["--", "check"]).args(arguments).status();
    Ok(ExitCode::from(status.context("cannot run cargo")?.code().map_or(2, |code| code as u8)))
}

fn main() -> Result<ExitCode> {
    match Task::parse() {
        Task::Check { arguments } => check(arguments),
    }
}
