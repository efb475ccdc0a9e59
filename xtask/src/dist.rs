//! `cargo xtask dist`: the VS Code extension, with the server inside.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};

use crate::root;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Package this mlir-analyzer program, and build none
    #[arg(long, value_name = "PATH")]
    server: Option<PathBuf>,
    /// The platform that it runs on, as VS Code names it, such as darwin-arm64 [default: this one]
    #[arg(long, requires = "server")]
    target: Option<String>,
    /// Where to write the package [default: target/dist/mlir-analyzer-TARGET.vsix]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn own_platform() -> Result<String> {
    let system = match OS {
        "linux" if cfg!(target_env = "musl") => "alpine",
        "linux" => "linux",
        "macos" => "darwin",
        "windows" => "win32",
        other => bail!("VS Code does not run on {other}"),
    };
    let processor = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => bail!("VS Code does not run on {other}"),
    };
    Ok(format!("{system}-{processor}"))
}

fn complete(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

fn build_server() -> Result<PathBuf> {
    let (mut cargo, target) = (Command::new(env!("CARGO")), root().join("target"));
    cargo.current_dir(root()).args([
        "build",
        "--release",
        "--locked",
        "--package",
        "mlir-analyzer",
    ]);
    complete(cargo.arg("--target-dir").arg(&target))?;
    Ok(target.join(format!("release/mlir-analyzer{EXE_SUFFIX}")))
}

pub(crate) fn run(options: Options) -> Result<ExitCode> {
    let target = options.target.map_or_else(own_platform, Ok)?;
    let server = options.server.map_or_else(build_server, Ok)?;
    let default = || root().join(format!("target/dist/mlir-analyzer-{target}.vsix"));
    let output = std::path::absolute(options.output.unwrap_or_else(default))?;
    std::fs::create_dir_all(output.with_file_name(""))?;

    let extension = root().join("editors/code");
    let inside = extension.join("server");
    if inside.exists() {
        std::fs::remove_dir_all(&inside)?;
    }
    std::fs::create_dir(&inside)?;
    let name = if target.starts_with("win32") { "mlir-analyzer.exe" } else { "mlir-analyzer" };
    std::fs::copy(&server, inside.join(name))
        .with_context(|| format!("cannot copy `{}`", server.display()))?;

    let npm = || {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        npm.current_dir(&extension);
        npm
    };
    if !extension.join("node_modules").exists() {
        complete(npm().args(["ci", "--no-audit", "--no-fund"]))?;
    }
    complete(npm().args(["run", "package", "--", "--target", &target, "--out"]).arg(&output))?;
    Ok(ExitCode::SUCCESS)
}
