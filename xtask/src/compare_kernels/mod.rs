//! Compares the interpreter with TensorFlow and LiteRT, on the small models in `models/`, and
//! takes the networks in `road/` from Keras and JAX to LiteRT.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A Python that has tensorflow, jax and ai-edge-litert
    #[arg(long, value_name = "PATH", default_value = "python3")]
    python: PathBuf,
    /// Another Python for jax
    #[arg(long, value_name = "PATH")]
    jax_python: Option<PathBuf>,
    /// Another Python for running the written models with ai-edge-litert
    #[arg(long, value_name = "PATH")]
    litert_python: Option<PathBuf>,
    /// The mlir-analyzer to test [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    tool: Option<PathBuf>,
    /// The same seed gives the same inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Compare only the models whose names contain this; `road` for the networks that are written
    #[arg(default_value = "")]
    filter: String,
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let tool = options.tool.as_ref().map_or_else(crate::analyzer, Command::new);
    let tool: Vec<_> = std::iter::once(tool.get_program()).chain(tool.get_args()).collect();
    let seed = OsString::from(options.seed.to_string());
    let mut agree = true;
    if options.filter != ROAD {
        let arguments = [&[&*seed, options.filter.as_ref()], &tool[..]].concat();
        agree &= script(&options.python, "compare.py", &arguments)?;
    }
    if options.filter.is_empty() || options.filter == ROAD {
        let [jax, litert] = [&options.jax_python, &options.litert_python]
            .map(|it| it.as_ref().unwrap_or(&options.python));
        let exports = tempfile::tempdir()?;
        let folder = exports.path().as_os_str();
        agree &= script(&options.python, "road/export_keras.py", &[&seed, folder])?;
        agree &= script(jax, "road/export_jax.py", &[&seed, folder])?;
        agree &= script(litert, "road/ship.py", &[&[folder], &tool[..]].concat())?;
    }
    Ok(ExitCode::from(u8::from(!agree)))
}

const ROAD: &str = "road";

/// Whether it succeeded.
fn script(python: &Path, name: &str, arguments: &[&OsStr]) -> Result<bool> {
    let mut command = Command::new(python);
    command.arg("-B").arg(crate::root().join("xtask/src/compare_kernels").join(name));
    let status = command.args(arguments).env("TF_CPP_MIN_LOG_LEVEL", "3").status();
    Ok(status.with_context(|| format!("cannot run `{}`", python.display()))?.success())
}
