//! `mlir-analyzer dialect`.

use std::path::PathBuf;
use std::process::{self, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use mlir_analyzer_driver::SETTINGS_FILE;
use mlir_analyzer_schema::import_tablegen;

use super::{Status, files, output, report};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Write a definition file from a dialect's TableGen source
    Import(Import),
}

#[derive(clap::Args)]
pub(super) struct Import {
    /// A .td file, or what `llvm-tblgen --dump-json` made of it (`-` for standard input)
    file: PathBuf,
    /// A folder in which TableGen looks for includes
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// The dialect to import, if the source defines the ops of several
    #[arg(long, value_name = "NAME")]
    dialect: Option<String>,
    /// Where to write, or `-` for standard output [default: NAME.dialect]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The TableGen program to run [default: llvm-tblgen in DIR/../bin, or else on the PATH]
    #[arg(long, value_name = "PROGRAM")]
    tblgen: Option<PathBuf>,
}

pub(super) fn run(Command::Import(import): &Command) -> Result<Status> {
    let json = match import.file.extension() {
        Some(extension) if extension == "td" => dump_json(import)?,
        _ => Some(files::read_bytes(&import.file)?),
    };
    // TableGen has said what is wrong with its input.
    let Some(json) = json else { return Ok(Status::InputAtFault) };
    let (name, text) = match definitions(&json, import.dialect.as_deref()) {
        Ok(imported) => imported,
        Err(error) => {
            report::complain(&error.context(format!("cannot import `{}`", import.file.display())));
            return Ok(Status::InputAtFault);
        }
    };
    let output = import
        .output
        .clone()
        .unwrap_or_else(|| format!("{}.dialect", name.replace(['/', '\\'], "_")).into());
    output::write(&output, &text)?;
    if !files::is_standard_stream(&output) {
        report::tell(&format!(
            "Wrote the `{name}` dialect. To use it, list it in {SETTINGS_FILE}:\n\n    dialects = [{output:?}]"
        ));
    }
    Ok(Status::Fine)
}

fn definitions(json: &[u8], wanted: Option<&str>) -> Result<(String, String)> {
    let json =
        serde_json::from_slice(json).context("it is neither a .td file nor TableGen's JSON")?;
    let mut dialects = import_tablegen(&json, wanted)?;
    if dialects.len() > 1 {
        let names: Vec<&str> = dialects.iter().map(|dialect| &*dialect.name).collect();
        bail!("it defines ops of {}; choose one with --dialect", names.join(", "));
    }
    let dialect = dialects.pop().context("it defines no ops")?;
    mlir_analyzer::bundled()
        .new_registry()
        .add(dialect.text.clone())
        .map_err(|errors| anyhow!("the result would not load: {}", errors[0]))?;
    Ok((dialect.name.to_string(), dialect.text))
}

fn dump_json(import: &Import) -> Result<Option<Vec<u8>>> {
    files::read_bytes(&import.file)?;
    let program =
        import.tblgen.clone().or_else(|| tblgen_beside(&import.include)).or_else(tblgen_on_path);
    let program = program
        .context("`llvm-tblgen` is not on the PATH; name it with --tblgen, or pass its JSON")?;
    let mut command = process::Command::new(&program);
    command.arg("--dump-json").arg(&import.file).stderr(Stdio::inherit());
    for folder in import.include.iter().chain([&import.file.with_file_name(".")]) {
        command.arg("-I").arg(folder);
    }
    let output = command.output().with_context(|| format!("cannot run `{}`", program.display()))?;
    Ok(output.status.success().then_some(output.stdout))
}

/// That of the installation whose includes are used: an older one cannot read them.
fn tblgen_beside(includes: &[PathBuf]) -> Option<PathBuf> {
    let program = format!("../bin/llvm-tblgen{}", std::env::consts::EXE_SUFFIX);
    includes.iter().map(|folder| folder.join(&program)).find(|path| path.is_file())
}

/// Distributions name it with a version, of which the newest is taken.
fn tblgen_on_path() -> Option<PathBuf> {
    let version = |path: &PathBuf| match path.file_stem()?.to_str()?.strip_prefix("llvm-tblgen")? {
        "" => Some(u32::MAX),
        suffix => suffix.strip_prefix('-')?.parse().ok(),
    };
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    let programs =
        folders.iter().rev().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    programs.map(|entry| entry.path()).filter(|path| version(path).is_some()).max_by_key(version)
}
