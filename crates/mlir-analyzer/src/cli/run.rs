//! `mlir-analyzer run`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use mlir_analyzer_ide::Options;
use mlir_analyzer_interpreter::{Limits, RunOptions, Tensor};

use super::files::Input;
use super::{Status, output, report};
use crate::Array;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    given: Given,
    /// A folder in which to write each result as FUNCTION.N.npy
    #[arg(long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    watching: super::watching::Watching,
}

// What every command that runs a program takes.
#[derive(clap::Args)]
pub(super) struct Given {
    /// The function to run [default: main, or else each that takes no arguments]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// A NumPy array for the next argument, or an .npz of arguments by name; without any, all are invented
    #[arg(long, value_name = "FILE.npy")]
    input: Vec<PathBuf>,
    /// Take the constants that `dense_resource` names from this NumPy archive
    #[arg(long, value_name = "FILE.npz")]
    weights: Option<PathBuf>,
    /// Invent the values that --input leaves open, from this seed, which also decides random numbers
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop a function after this many steps; one is an op, or 256 elements of its work
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,
    /// Stop a function whose tensors need more memory than this
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().bytes.div_ceil(1 << 20))]
    max_memory: usize,
}

impl Given {
    pub(super) fn open(&self, file: &Path) -> Result<Input> {
        Input::open_with_weights(file, self.weights.as_deref(), Options::default())
    }

    pub(super) fn options(&self, input: &Input) -> Result<RunOptions> {
        let bytes = self.max_memory.saturating_mul(1 << 20);
        Ok(RunOptions {
            entry: self.entry.clone(),
            inputs: read_inputs(input, self.entry.as_deref(), &self.input)?,
            seed: self.seed,
            limits: Limits { steps: self.max_steps, bytes, ..Limits::default() },
        })
    }
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    mlir_analyzer_interpreter::printing::listen(|line| {
        _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{line}\n"))
    });
    let (watch, input) = (arguments.watching.watch()?, arguments.given.open(&arguments.file)?);
    let (document, options) = (&input.file.document, arguments.given.options(&input)?);
    let executed =
        mlir_analyzer_driver::execute_watching(document, document.chunks(), &options, &watch)?;
    arguments.watching.report(&input, &executed)?;
    report::show(&input, &executed.diagnostics)?;
    let invented = executed.invented.iter().map(String::as_str).collect();
    report::note_names("the results rest on invented values", invented);
    if executed.results.iter().all(|(_, results)| results.is_empty()) {
        let names = executed.results.iter().map(|(name, _)| name.as_str()).collect();
        report::note_names("these ran to their ends, and give no result", names);
    }
    let mut text = String::new();
    for (function, results) in &executed.results {
        for (index, result) in results.iter().enumerate() {
            writeln!(text, "{function} result {index} = {result}")?;
        }
    }
    if arguments.watching.traces_to_output() {
        output::log(&text)?
    } else {
        output::print(&text)?
    }
    if let Some(folder) = arguments.output.as_ref().filter(|_| executed.diagnostics.is_empty()) {
        save(folder, &executed.results)?;
    }
    Ok(Status::faulty_if(!executed.diagnostics.is_empty()))
}

pub(super) fn read_inputs(
    input: &Input,
    entry: Option<&str>,
    paths: &[PathBuf],
) -> Result<Vec<Tensor>> {
    let read = |path: &PathBuf| {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read `{}`", path.display()))?;
        Ok((path.display().to_string(), bytes))
    };
    let files = paths.iter().map(read).collect::<Result<_>>()?;
    mlir_analyzer_driver::read_inputs(&input.file.document, entry, files)
        .map_err(anyhow::Error::msg)
}

/// Writes nothing unless every result has a file of its own, and can be an array.
fn save(folder: &Path, results: &[(String, Vec<Tensor>)]) -> Result<()> {
    let mut arrays = std::collections::BTreeMap::new();
    for (function, results) in results {
        let stem = function[1..].replace(|it: char| !it.is_alphanumeric() && it != '-', "_");
        for (index, result) in results.iter().enumerate() {
            let array = Array(result.clone())
                .to_npy()
                .with_context(|| format!("cannot save result {index} of `{function}`"))?;
            let is_new = arrays.insert(format!("{stem}.{index}.npy"), array).is_none();
            anyhow::ensure!(is_new, "two functions would both write `{stem}.{index}.npy`");
        }
    }
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot make `{}`", folder.display()))?;
    arrays.iter().try_for_each(|(name, array)| output::write_file(&folder.join(name), array))
}
