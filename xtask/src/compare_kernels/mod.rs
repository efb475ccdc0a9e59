//! Compares the interpreter with TensorFlow and LiteRT, on the small models in `models/`.

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A Python that has tensorflow and ai-edge-litert
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
    /// The mlir-analyzer to test [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    tool: Option<PathBuf>,
    /// The same seed gives the same inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Compare only the models whose names contain this
    #[arg(default_value = "")]
    filter: String,
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let tool = options.tool.as_ref().map_or_else(crate::analyzer, Command::new);
    let mut python = Command::new(&options.python);
    python.arg("-B").arg(crate::root().join("xtask/src/compare_kernels/compare.py"));
    python
        .arg(options.seed.to_string())
        .arg(&options.filter)
        .arg(tool.get_program())
        .args(tool.get_args());
    let status = python.env("TF_CPP_MIN_LOG_LEVEL", "3").status();
    let status = status.with_context(|| format!("cannot run `{}`", options.python.display()))?;
    Ok(ExitCode::from(u8::from(!status.success())))
}
