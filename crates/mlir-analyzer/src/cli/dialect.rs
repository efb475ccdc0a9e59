//! `mlir-analyzer dialect`.

use std::path::Path;
use std::path::PathBuf;
use std::process::{self, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use mlir_analyzer_driver::SETTINGS_FILE;
use mlir_analyzer_driver::read_tablegen;
use mlir_analyzer_schema::import_tablegen;
use mlir_analyzer_tablegen::Records;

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
    /// Have this llvm-tblgen read the file, for syntax that is newer than ours
    #[arg(long, value_name = "PROGRAM")]
    tblgen: Option<PathBuf>,
}

pub(super) fn run(Command::Import(import): &Command) -> Result<Status> {
    let (name, text) = match records(import)?
        .and_then(|records| definitions(&records, import.dialect.as_deref()))
    {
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

/// The inner error is the input's fault.
fn records(import: &Import) -> Result<Result<Records>> {
    let bytes = files::read_bytes(&import.file)
        .with_context(|| format!("cannot read `{}`", import.file.display()))?;
    let json = match &import.tblgen {
        _ if import.file.extension().is_none_or(|it| it != "td") => bytes,
        Some(program) => dump_json(program, import)?,
        None => {
            let (records, errors) = read_tablegen(&import.file, &import.include);
            let errors: Vec<_> = errors.iter().map(ToString::to_string).collect();
            return Ok(if errors.is_empty() {
                Ok(records)
            } else {
                Err(anyhow!("\n{}", errors.join("\n")))
            });
        }
    };
    let records = serde_json::from_slice(&json).ok().and_then(|json| Records::from_json(&json));
    Ok(records.context("it is neither valid TableGen nor the output of `llvm-tblgen --dump-json`"))
}

fn definitions(records: &Records, wanted: Option<&str>) -> Result<(String, String)> {
    let mut dialects = import_tablegen(records, wanted)?;
    if dialects.len() > 1 {
        let names: Vec<&str> = dialects.iter().map(|dialect| &*dialect.name).collect();
        bail!("it defines ops of {}; choose one with --dialect", names.join(", "));
    }
    let dialect = dialects.pop().context("it defines no ops")?;
    super::catalog()
        .new_registry()
        .add(dialect.text.clone())
        .map_err(|errors| anyhow!("the result would not load: {}", errors[0]))?;
    Ok((dialect.name.to_string(), dialect.text))
}

/// Nothing, if the program has said what is wrong with its input.
fn dump_json(program: &Path, import: &Import) -> Result<Vec<u8>> {
    let mut command = process::Command::new(program);
    command.arg("--dump-json").arg(&import.file).stderr(Stdio::inherit());
    for folder in import.include.iter().chain([&import.file.with_file_name(".")]) {
        command.arg("-I").arg(folder);
    }
    let output = command.output().with_context(|| format!("cannot run `{}`", program.display()))?;
    Ok(if output.status.success() { output.stdout } else { Vec::new() })
}
