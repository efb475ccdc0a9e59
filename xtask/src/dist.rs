//! `cargo xtask dist`: the packages that a release has.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use crate::root;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// What to build [default: all, or with --server only the extension]
    packages: Vec<Package>,
    /// Put this mlir-analyzer program into the extension, and build none
    #[arg(long, value_name = "PATH")]
    server: Option<PathBuf>,
    /// The platform that it runs on, as VS Code names it, such as darwin-arm64 [default: this one]
    #[arg(long, requires = "server")]
    target: Option<String>,
    /// Where to put the packages [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// For a quick try: do not optimize, and pack the crates as they are, without building them
    #[arg(long)]
    debug: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Package {
    /// The library and its parts, for a Rust registry
    Crates,
    /// The program, for pip
    Wheel,
    /// The VS Code extension, with the program inside
    Vsix,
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

/// Runs a command of cargo's in this checkout.
fn cargo(command: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root()).args([command, "--locked", "--target-dir", "target"]);
    cargo
}

pub(crate) fn run(options: Options) -> Result<ExitCode> {
    let out = std::path::absolute(options.out.clone().unwrap_or(root().join("target/dist")))?;
    std::fs::create_dir_all(&out)?;
    let packages = match &options.packages[..] {
        [] if options.server.is_some() => &[Package::Vsix],
        [] => Package::value_variants(),
        named => named,
    };
    for package in packages {
        match package {
            Package::Crates => crates(&options, &out)?,
            Package::Wheel => wheel(&options, &out)?,
            Package::Vsix => vsix(&options, &out)?,
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn crates(options: &Options, out: &Path) -> Result<()> {
    let unchecked = options.debug.then_some(["--no-verify", "--allow-dirty"]).into_iter().flatten();
    complete(
        cargo("package")
            .args(["--workspace", "--exclude", "xtask", "--exclude", "mlir-analyzer-python"])
            .args(unchecked),
    )?;
    let ending = format!("-{}.crate", env!("CARGO_PKG_VERSION"));
    for entry in root().join("target/package").read_dir()? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().ends_with(&ending) {
            std::fs::copy(entry.path(), out.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn wheel(options: &Options, out: &Path) -> Result<()> {
    let mut maturin = Command::new("maturin");
    maturin.current_dir(root()).args(["build", "--out"]).arg(out);
    complete(maturin.args((!options.debug).then_some("--release")))
        .context("the wheel is built by maturin, which `pip install maturin` installs")
}

fn build_server(debug: bool) -> Result<PathBuf> {
    let (profile, folder) = if debug { ("dev", "debug") } else { ("release", "release") };
    complete(cargo("build").args(["--package", "mlir-analyzer", "--profile", profile]))?;
    Ok(root().join(format!("target/{folder}/mlir-analyzer{EXE_SUFFIX}")))
}

fn vsix(options: &Options, out: &Path) -> Result<()> {
    let target = options.target.clone().map_or_else(own_platform, Ok)?;
    let server = options.server.clone().map_or_else(|| build_server(options.debug), Ok)?;
    let output = out.join(format!("mlir-analyzer-{target}.vsix"));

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
    std::fs::copy(root().join("LICENSE"), extension.join("LICENSE"))?;
    std::fs::write(extension.join("ThirdPartyNotices.txt"), crate::notices::notices(npm())?)?;
    complete(npm().args(["run", "package", "--", "--target", &target, "--out"]).arg(&output))
}
